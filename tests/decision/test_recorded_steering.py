"""Replays the hook steering real OLM. The stand-in runs no CEL, so only these show that OLM obeys the constraint.

When the constraint's text changes, they fail until the scenes are recorded anew: see tests/support/recordings.py.
Besides the stand-in's packages, the catalog had:

- forked, with the channels stable (1.0.0, then 1.1.0), fast (1.0.0, then 1.5.0) and apart (only 1.8.0);
- rebuilt, with 1.0.0 and then the releases 1 and 2 of 1.1.0, each with the skipRange <1.1.0.
"""

import json

import pytest

from tests.support.recordings import STEERED_SCENES, trace
from tests.support.replay import AS_SHIPPED, approvals, before, last_decision, replay, snapshots
from tests.support.scenes import check
from wavegate.steps.approve import constraint
from wavegate.steps.approve.bundles import PROPERTIES
from wavegate.steps.approve.decision.snapshot import CONSTRAINT

pytestmark = pytest.mark.own_recordings

# The hook's Subscription, what it must require, the plan in the way, and the plans that OLM made instead.
EXPECTED = {
    "steered-past-the-pin": ("beta", "beta at 1.2.1", "beta.v1.2.10", ["beta.v1.2.1"]),
    "steered-held-neighbour": (
        "alpha",
        "alpha at 1.1.0, gamma at 0.1.0",
        "alpha.v1.1.0 gamma.v0.2.0",
        ["alpha.v1.1.0"],
    ),
    "steered-changed-channel": (
        "forked",
        "forked at 1.5.0, gamma at 0.1.0",
        "forked.v1.1.0 gamma.v0.2.0",
        ["forked.v1.5.0"],
    ),
    "steered-to-a-rebuild": ("rebuilt", "rebuilt at 1.1.0+1", "rebuilt-v1.1.0-2", ["rebuilt-v1.1.0-1"]),
    "steered-with-no-route": ("forked", "forked at 1.8.0", "forked.v1.1.0", []),
}
WITH_A_ROUTE = [name for name, (*_, plans) in EXPECTED.items() if plans]


def hook_of(name):
    return {"names": (EXPECTED[name][0],), **AS_SHIPPED}


def is_constraint(event):
    return event["object"]["metadata"]["name"] == CONSTRAINT


def its_removal(event):
    return is_constraint(event) and "deletionTimestamp" in event["object"]["metadata"]


def plans(events, change):
    specs = [
        each["object"]["spec"] for each in events if (each["type"], each["object"]["kind"]) == (change, "InstallPlan")
    ]
    return [" ".join(sorted(spec["clusterServiceVersionNames"])) for spec in specs]


@pytest.mark.parametrize("name", STEERED_SCENES)
def test_todays_constraint_is_the_one_that_real_olm_obeyed(name):
    _, requirements, in_the_way, instead = EXPECTED[name]
    events = trace(name)
    earlier = before(is_constraint, events)
    under_it = before(its_removal, events)[len(earlier) :]
    assert plans(earlier + under_it, "DELETED") == [in_the_way]
    assert plans(under_it, "ADDED") == instead

    move = last_decision(earlier, **hook_of(name)).move
    assert move.summary == requirements
    today, recorded = constraint.manifest(move, None), under_it[0]["object"]
    properties = [json.loads(each["metadata"]["annotations"][PROPERTIES]) for each in (today, recorded)]
    assert properties[0] == properties[1]
    assert today["spec"] == recorded["spec"]


@pytest.mark.parametrize("name", WITH_A_ROUTE)
def test_it_approves_the_install_and_the_steered_plan_and_is_done_only_with_the_constraint_gone(name):
    events, pin = trace(name), EXPECTED[name][-1][0]
    *_, (_, installed) = snapshots(before(is_constraint, events))
    assert approvals(events, **hook_of(name)) == [" ".join(sorted(installed.csvs)), pin]
    for _, snapshot, decision in replay(events, **hook_of(name)):
        assert decision.answer != "refuse"
        if decision.answer == "done":
            assert snapshot.constraint is None
            assert not any(each.mark for each in snapshot.subscriptions.values())
    check(decision, "done", f"{pin} is running")


def test_real_olms_complaint_about_the_constraint_is_understood_as_no_route():
    name = "steered-with-no-route"
    decision = last_decision(before(its_removal, trace(name)), **hook_of(name))
    assert str(decision.move) == f"delete CSV {CONSTRAINT}"
    [refusal] = decision.memory.refusals.values()
    assert "no route from forked.v1.0.0 to forked.v1.8.0" in refusal
