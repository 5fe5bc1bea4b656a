"""The stand-in for OLM, held against recordings of the real one: the same actions must give the same orderings."""

import itertools

import pytest

from tests.support import recordings, shared
from tests.support.recordings import SCENES

KINDS = ("Subscription", "InstallPlan", "ClusterServiceVersion")


def state_of(raw):
    """(what, its state). A plan goes by its contents, since names are random."""
    spec, status = raw["spec"], raw.get("status", {})
    if raw["kind"] == "InstallPlan":
        return "plan " + " ".join(sorted(spec["clusterServiceVersionNames"])), status.get("phase", "")
    if raw["kind"] == "Subscription":
        return f"sub {raw['metadata']['name']}", (status.get("currentCSV", ""), status.get("installedCSV", ""))
    return f"csv {raw['metadata']['name']}", status.get("phase", "")


def changes(states):
    last, found = {}, []
    for what, state in states:
        if last.get(what) != state:
            found.append((what, state))
        last[what] = state
    return found


def watched(events):
    return [event for event in events if event["object"]["kind"] in KINDS]


def recorded(events):
    pairs = [(state_of(event["object"]), event["type"]) for event in watched(events)]
    return changes((what, "gone" if kind == "DELETED" else state) for (what, state), kind in pairs)


def actions(events):
    """What people did in a recording, as calls on the stand-in."""
    before = {}
    for event in watched(events):
        raw = event["object"]
        kind, key, spec = raw["kind"], raw["metadata"]["name"], raw["spec"]
        old, before[kind, key] = before.get((kind, key)), spec
        if kind == "Subscription" and old is None and "annotations" not in raw["metadata"]:
            yield "subscribe", key, spec["startingCSV"], spec["installPlanApproval"]
        elif kind == "Subscription" and old and old["startingCSV"] != spec["startingCSV"]:
            yield "pin", key, spec["startingCSV"]
        elif kind == "InstallPlan" and event["type"] == "DELETED":
            yield "delete plan", *spec["clusterServiceVersionNames"]
        elif kind == "InstallPlan" and spec["approved"] and not old["approved"]:
            yield "approve", *spec["clusterServiceVersionNames"]
        elif kind == "InstallPlan" and raw.get("status", {}).get("phase") == "Failed":
            # Real OLM gives up after a minute, and the stand-in has no clock.
            yield "fail plan", *spec["clusterServiceVersionNames"]
        elif raw.get("status", {}).get("reason") == "InstallCheckFailed":
            yield ("delete csv" if event["type"] == "DELETED" else "fail csv"), key


def reenact(olm, name, events):
    states, present = [], set()

    def look():
        now = dict(state_of(raw) for kind in KINDS for raw in olm.api.all(kind).values())
        states.extend([*now.items(), *((what, "gone") for what in present - now.keys())])
        present.update(now)

    special = {
        "delete plan": lambda *csvs: olm.api.delete("InstallPlan", olm.plan_for(*csvs)),
        "fail plan": lambda *csvs: olm.api.set_status("InstallPlan", olm.plan_for(*csvs), phase="Failed"),
        "delete csv": lambda csv: olm.api.delete("ClusterServiceVersion", csv),
        "fail csv": lambda csv: olm.api.set_status(
            "ClusterServiceVersion", csv, phase="Failed", reason="InstallCheckFailed"
        ),
    }
    olm.pointers = False
    if name == "no-operator-group":
        olm.api.delete("OperatorGroup", "operators")
    for action, *arguments in actions(events):
        (special.get(action) or getattr(olm, action))(*arguments)
        look()
        olm.settle(look)
    return changes(states)


def history(timeline, what):
    return [state for each, state in timeline if each == what]


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(each in rest for each in part)


@pytest.mark.parametrize("name", SCENES)
def test_it_makes_the_same_plans_and_takes_each_object_the_same_way(olm, trace, name):
    real, ours = recorded(trace(name)), reenact(olm, name, trace(name))

    def plans(timeline):
        return [what for what, state in timeline if what.startswith("plan") and state == ""]

    # A recording may stop before OLM's last move.
    assert plans(ours)[: len(plans(real))] == plans(real)
    assert len(plans(ours)) <= len(plans(real)) + 1
    for what in dict(real):
        if what.startswith("csv"):
            # Real CSVs flap and retry between the same milestones.
            assert is_subsequence(history(ours, what), history(real, what)), what
            assert dict(ours)[what] == dict(real)[what], what
        else:
            assert history(ours, what)[: len(history(real, what))] == history(real, what), what


def csv_phases(name, *phases):
    return [(f"csv {name}", phase) for phase in phases]


AWKWARD = {
    "a plan has no status at first, and is pending before it is referenced": (
        "first-install",
        {},
        [("plan alpha.v1.0.0", ""), ("plan alpha.v1.0.0", "RequiresApproval"), ("sub alpha", ("alpha.v1.0.0", ""))],
    ),
    "installedCSV is set before the CSV has succeeded": (
        "shared-plan",
        {},
        [("sub gamma", ("gamma.v0.1.0", "gamma.v0.1.0")), ("csv gamma.v0.1.0", "Succeeded")],
    ),
    "installedCSV lags a CSV that has succeeded": (
        "overshoot",
        {"lag": 12},
        [("csv beta.v1.2.0", "Succeeded"), ("sub beta", ("beta.v1.2.0", "beta.v1.2.0"))],
    ),
    "a new CSV flaps once its predecessor is gone": (
        "two-hops",
        {"flap": True},
        [
            ("csv alpha.v1.2.0", "Succeeded"),
            ("csv alpha.v1.1.0", "gone"),
            *csv_phases("alpha.v1.2.0", "Failed", "Pending", "Succeeded"),
        ],
    ),
    "a stale plan brings an old CSV back": ("stale-plan-approved", {}, csv_phases("alpha.v1.0.0", "gone", "Pending")),
    "a successor waits until its failed predecessor is deleted": (
        "failed-predecessor",
        {},
        [
            ("sub delta", ("delta.v0.2.0", "delta.v0.2.0")),
            ("csv delta.v0.1.0", "gone"),
            ("csv delta.v0.2.0", "InstallReady"),
        ],
    ),
}


@pytest.mark.parametrize("claim", AWKWARD)
@pytest.mark.own_recordings
def test_it_produces_the_awkward_orderings(olm, claim):
    name, knobs, ordering = AWKWARD[claim]
    events = recordings.trace(name)
    vars(olm).update(knobs)
    assert is_subsequence(ordering, recorded(events))
    assert is_subsequence(ordering, reenact(olm, name, events))


def test_a_dependencys_subscription_appears_after_its_csv(olm, trace):
    ordering = [("csv helper.v3.0.0", "Pending"), ("sub helper-stable-lab-olm", ("", ""))]
    assert is_subsequence(ordering, reenact(olm, "dependency", trace("dependency")))
    # Real OLM makes them in either order, and in the project's own recording the Subscription came first.
    assert is_subsequence(ordering if trace is shared.trace else ordering[::-1], recorded(trace("dependency")))


def test_references_split_between_plans_as_they_do_in_the_recording(olm, trace):
    name = "both-bumped-split-refs"
    for action, *arguments in itertools.takewhile(lambda each: "gamma.v0.2.0" not in each, actions(trace(name))):
        getattr(olm, action)(*arguments)
        olm.settle()
    references = {name: each["status"]["installPlanRef"]["name"] for name, each in olm.api.all("Subscription").items()}
    assert references == {
        "alpha": olm.plan_for("alpha.v1.1.0", "gamma.v0.1.0"),
        "gamma": olm.plan_for("alpha.v1.1.0", "gamma.v0.2.0"),
    }


def test_resolution_failed_flickers_during_a_healthy_upgrade(olm):
    olm.install("alpha.v1.0.0")
    olm.approve("alpha.v1.1.0")
    failing = []
    olm.settle(lambda: failing.append("ResolutionFailed" in str(olm.api.get("Subscription", "alpha")["status"])))
    assert [state for state, _ in itertools.groupby(failing)] == [False, True, False]


def test_a_plan_patched_too_early_never_gets_a_status(olm):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.turn()
    [early] = olm.api.all("InstallPlan")
    olm.approve("solo.v1.0.0")
    olm.settle()
    assert "status" not in olm.api.get("InstallPlan", early)
    assert olm.plan_for("solo.v1.0.0") != early
