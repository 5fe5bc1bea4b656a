"""Replays watch events recorded from real OLM. The approvals in them were made by others, some wrongly on purpose."""

import pytest

from tests.support.scenes import GRACE, Timeline, check, scene
from tests.support.shared import TRACES, shared, trace
from wavegate.steps.approve import parsing

PARSERS = {"Subscription": parsing.subscription, "InstallPlan": parsing.plan, "ClusterServiceVersion": parsing.csv}


def replay(name, until=float("inf"), **settings):
    """Yields (time, snapshot, decision) after each event, and once more long after the last."""
    objects, timeline = {}, Timeline()
    groups = () if name == "no-operator-group" else ("og",)
    for event in trace(name):
        if event["t"] > until:
            break
        raw, now = event["object"], event["t"]
        objects[raw["kind"], raw["metadata"]["name"]] = (
            None if event["type"] == "DELETED" else PARSERS[raw["kind"]](raw)
        )
        snapshot = scene(*objects.values(), operator_groups=groups, **settings)
        yield now, snapshot, timeline.at(now, snapshot)
    yield now + GRACE + 1, snapshot, timeline.at(now + GRACE + 1, snapshot)


def approvals(name, **settings):
    plans = [decision.approval.plan for _, _, decision in replay(name, **settings) if decision.approval]
    return [" ".join(plan.bundles) for plan in {plan.name: plan for plan in plans}.values()]


# What git asked for at some moment while it was pending and current; and the answer at the end.
EXPECTED = {
    "automatic-beside-manual": (["solo.v1.0.0"], "done"),
    "both-bumped-split-refs": (
        # The third matches git for the instant between the two edits.
        ["alpha.v1.0.0", "alpha.v1.0.0 gamma.v0.1.0", "alpha.v1.1.0 gamma.v0.1.0", "alpha.v1.1.0 gamma.v0.2.0"],
        "done",
    ),
    "cluster-too-old": (["future.v1.0.0"], "refuse", "minKubeVersion (1.99.0)"),
    "dependency": (["helper.v3.0.0 needy.v1.0.0"], "done"),
    "drops-stored-version": (["dropper.v1.1.0"], "wait", "risk of data loss"),
    "failed-predecessor": (["delta.v0.1.0", "delta.v0.2.0"], "done"),
    "first-install": (["alpha.v1.0.0"], "done"),
    "never-starts": (["broken.v1.0.0"], "wait", "waiting for deployment broken"),
    "no-operator-group": ([], "refuse", "no OperatorGroup"),
    "one-hop": (["alpha.v1.1.0"], "done", "alpha.v1.2.0 is on offer"),
    "overshoot": ([], "refuse", "git is behind"),
    "pin-edited-before-approval": (["alpha.v1.0.0", "alpha.v1.1.0"], "done"),
    "pin-not-in-catalog": ([], "refuse", "no operators found with name solo.v9.9.9"),
    "shared-plan": ([], "refuse", "git is behind"),
    "stale-plan-approved": (
        ["alpha.v1.0.0", "alpha.v1.0.0 broken.v1.0.0", "alpha.v1.1.0 broken.v1.0.0"],
        "wait",
        "git is behind",
        "waiting for deployment broken",
    ),
    "two-hops": ([], "done"),
}


def test_every_recording_is_replayed():
    assert sorted(path.stem for path in shared("olm/traces").iterdir()) == TRACES == sorted(EXPECTED)


@pytest.mark.parametrize("name", TRACES)
def test_the_plans_it_would_approve_and_its_last_word(name):
    expected, *last_word = EXPECTED[name]
    *_, (_, _, last) = replay(name)
    check(last, *last_word)
    assert approvals(name) == expected


@pytest.mark.parametrize("name", TRACES)
def test_at_no_moment_is_anything_but_a_pin_approved_or_called_done(name):
    for _, snapshot, decision in replay(name):
        pins = {each.pin for each in snapshot.subscriptions.values() if each.manual}
        if decision.approval:
            assert decision.approval.plan.bundles.keys() <= pins | {"helper.v3.0.0"}
        if decision.answer == "done":
            assert all(snapshot.csvs[pin].phase == "Succeeded" for pin in pins)


@pytest.mark.parametrize("name", ["both-bumped-split-refs", "dependency", "first-install", "one-hop"])
def test_a_healthy_install_is_never_refused(name):
    assert "refuse" not in {decision.answer for _, _, decision in replay(name)}


@pytest.mark.parametrize(
    ("name", "until", "settings", "fragments"),
    [
        ("overshoot", 34, {}, ["beta.v1.2.0 is installed and beta.v1.2.1 is pinned, but OLM offers beta.v1.2.10"]),
        ("overshoot", 34, {"step": "unchecked"}, ["past the pin"]),
        ("shared-plan", 28, {}, ["also holds gamma.v0.2.0, but Subscription gamma pins gamma.v0.1.0"]),
        ("pin-edited-before-approval", 100, {}, ["delete installplan install-t7vbz"]),
        ("failed-predecessor", 71, {}, ["delete clusterserviceversion delta.v0.1.0"]),
    ],
)
def test_left_alone_at_the_critical_moment_it_refuses(name, until, settings, fragments):
    *_, (_, _, last) = replay(name, until, **settings)
    check(last, "refuse", *fragments)


def test_a_named_automatic_subscription_gets_its_manual_plans():
    assert approvals("automatic-beside-manual", names=("delta",)) == ["delta.v0.1.0", "delta.v0.2.0"]


def test_done_is_not_called_in_the_instant_before_an_upgraded_csv_flaps():
    def pinned_at_the_hop(snapshot):
        return snapshot._replace(subscriptions={"alpha": snapshot.subscriptions["alpha"]._replace(pin="alpha.v1.1.0")})

    timeline = Timeline()
    done = [
        now
        for now, snapshot, _ in replay("two-hops", 29.5)
        if timeline.at(now, pinned_at_the_hop(snapshot)).answer == "done"
    ]
    assert 25.3 <= min(done) <= 29.5
