"""Replays watch events recorded from real OLM. tests/support/recordings.py says what was done in each scene."""

import pytest

from tests.support import recordings, shared
from tests.support.recordings import SCENES, STEERED_SCENES
from tests.support.replay import AS_SHIPPED, a_deletion, approval_of, approvals, before, last_decision, replay
from tests.support.scenes import Timeline, check

# For a hook that neither steps nor steers: what git asked for while it was pending and current, and the last answer.
EXPECTED = {
    "automatic-beside-manual": (["solo.v1.0.0"], "done"),
    "both-bumped-split-refs": (
        # The third matches git for the instant between the two edits.
        ["alpha.v1.0.0", "alpha.v1.0.0 gamma.v0.1.0", "alpha.v1.1.0 gamma.v0.1.0", "alpha.v1.1.0 gamma.v0.2.0"],
        "done",
    ),
    "cluster-too-old": (["future.v1.0.0"], "refuse", "minKubeVersion (1.99.0)"),
    "dependency": (["helper.v3.0.0 needy.v1.0.0"], "done"),
    "drops-stored-version": (["dropper.v1.0.0", "dropper.v1.1.0"], "refuse", "risk of data loss", "does not retry"),
    "failed-predecessor": (["delta.v0.1.0", "delta.v0.2.0"], "done"),
    "first-install": (["alpha.v1.0.0"], "done"),
    "never-starts": (["broken.v1.0.0"], "wait", "waiting for deployment broken"),
    "no-operator-group": ([], "refuse", "no OperatorGroup"),
    "one-hop": (["alpha.v1.0.0", "alpha.v1.1.0"], "done", "alpha.v1.2.0 is on offer"),
    "overshoot": (["beta.v1.2.0"], "refuse", "git is behind"),
    "pin-edited-before-approval": (["alpha.v1.0.0", "alpha.v1.1.0"], "done"),
    "pin-not-in-catalog": ([], "refuse", "no operators found with name solo.v9.9.9"),
    "shared-plan": (["gamma.v0.1.0"], "refuse", "git is behind"),
    "stale-plan-approved": (
        ["alpha.v1.0.0", "alpha.v1.0.0 broken.v1.0.0", "alpha.v1.1.0 broken.v1.0.0"],
        "wait",
        "git is behind",
        "waiting for deployment broken",
    ),
    "two-hops": (["alpha.v1.0.0", "alpha.v1.2.0"], "done"),
}
# In these of other people's recordings, plans were approved before OLM had referenced them. The first also ends early.
EXPECTED_OF_OTHERS = EXPECTED | {
    "drops-stored-version": (["dropper.v1.1.0"], "wait", "risk of data loss"),
    "one-hop": (["alpha.v1.1.0"], "done", "alpha.v1.2.0 is on offer"),
    "overshoot": ([], "refuse", "git is behind"),
    "shared-plan": ([], "refuse", "git is behind"),
    "two-hops": ([], "done"),
}


def settings_of(name):
    return {"operator_groups": ()} if name == "no-operator-group" else {}


def test_every_recording_is_replayed():
    assert sorted(path.stem for path in recordings.FOLDER.glob("*.jsonl")) == sorted(SCENES | STEERED_SCENES)
    assert SCENES.keys() == EXPECTED.keys()


def test_so_is_every_recording_of_other_people():
    assert sorted(path.stem for path in shared.shared("olm/traces").iterdir()) == sorted(SCENES)


@pytest.mark.parametrize("name", SCENES | STEERED_SCENES)
def test_packing_a_recording_again_changes_nothing(name):
    assert recordings.packed(recordings.trace(name)) == (recordings.FOLDER / f"{name}.jsonl").read_text()


@pytest.mark.parametrize("name", SCENES)
def test_the_plans_it_would_approve_and_its_last_word(trace, name):
    expected, *last_word = (EXPECTED if trace is recordings.trace else EXPECTED_OF_OTHERS)[name]
    check(last_decision(trace(name), **settings_of(name)), *last_word)
    assert approvals(trace(name), **settings_of(name)) == expected


@pytest.mark.parametrize("name", SCENES)
def test_at_no_moment_is_anything_but_a_pin_approved_or_called_done(trace, name):
    for _, snapshot, decision in replay(trace(name), **settings_of(name)):
        pins = {each.pin for each in snapshot.subscriptions.values() if each.manual}
        if decision.approval:
            assert decision.approval.plan.bundles.keys() <= pins | {"helper.v3.0.0"}
        if decision.answer == "done":
            assert all(snapshot.csvs[pin].phase == "Succeeded" for pin in pins)


@pytest.mark.parametrize("name", ["both-bumped-split-refs", "dependency", "first-install", "one-hop"])
def test_a_healthy_install_is_never_refused(trace, name):
    assert "refuse" not in {decision.answer for _, _, decision in replay(trace(name))}


@pytest.mark.own_recordings
def test_as_shipped_it_takes_two_hops_and_the_second_only_once_the_first_runs():
    events = recordings.trace("two-hops")
    assert approvals(events, **AS_SHIPPED) == ["alpha.v1.0.0", "alpha.v1.1.0", "alpha.v1.2.0"]
    for _, snapshot, decision in replay(events, **AS_SHIPPED):
        if decision.approval and "alpha.v1.2.0" in decision.approval.plan.bundles:
            assert snapshot.csvs["alpha.v1.1.0"].succeeded


@pytest.mark.parametrize(
    ("name", "moment", "settings", "fragment"),
    [
        (
            "overshoot",
            approval_of("beta.v1.2.10"),
            {},
            "beta.v1.2.0 is installed and beta.v1.2.1 is pinned, but OLM offers beta.v1.2.10",
        ),
        ("overshoot", approval_of("beta.v1.2.10"), {"step": "unchecked"}, "past the pin"),
        (
            "shared-plan",
            approval_of("delta.v0.1.0"),
            {},
            "also holds gamma.v0.2.0, but Subscription gamma pins gamma.v0.1.0",
        ),
        ("failed-predecessor", a_deletion, {}, "delete clusterserviceversion delta.v0.1.0"),
    ],
)
def test_left_alone_at_the_critical_moment_it_refuses(trace, name, moment, settings, fragment):
    check(last_decision(before(moment, trace(name)), **settings), "refuse", fragment)


def test_it_names_the_plan_whose_deletion_freed_olm(trace):
    events = trace("pin-edited-before-approval")
    deleted = next(filter(a_deletion, events))["object"]["metadata"]["name"]
    check(last_decision(before(a_deletion, events)), "refuse", f"delete installplan {deleted}")


def test_a_named_automatic_subscription_gets_its_manual_plans(trace):
    assert approvals(trace("automatic-beside-manual"), names=("delta",)) == ["delta.v0.1.0", "delta.v0.2.0"]


def test_done_is_not_called_in_the_instant_before_an_upgraded_csv_flaps(trace):
    states = [(now, snapshot) for now, snapshot, _ in replay(trace("two-hops"))]
    phases = [(now, name, csv.phase) for now, snapshot in states for name, csv in snapshot.csvs.items()]
    failed_at, hop = next((now, name) for now, name, phase in phases if phase == "Failed")
    recovered_at = next(now for now, *state in phases if now > failed_at and state == [hop, "Succeeded"])

    def pinned_at_the_hop(snapshot):
        alpha = snapshot.subscriptions["alpha"]._replace(pin=hop)
        # OLM was slow to set installedCSV, which would hide the flap. In other recordings it does so at once.
        if hop in snapshot.csvs:
            alpha = alpha._replace(installed_csv=hop)
        return snapshot._replace(subscriptions={"alpha": alpha})

    timeline = Timeline()
    done = [now for now, snapshot in states if timeline.at(now, pinned_at_the_hop(snapshot)).answer == "done"]
    assert min(done) >= recovered_at + 2
