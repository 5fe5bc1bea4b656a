"""The health check for Argo CD, on the Lua version that Argo CD embeds."""

import itertools
import time

import pytest

from lab.health import of
from tests.support import recordings
from tests.support.recordings import SCENES
from wavegate.rules import marks
from wavegate.steps.approve import parsing

MISSING = "no operators found with name a.v1 in channel stable of package a in the catalog referenced by subscription a"
PINS_NOT_IN_THE_CATALOG = {"pin-edited-before-approval": {"alpha.v1.0.O"}, "pin-not-in-catalog": {"solo.v9.9.9"}}


def health(subscription):
    status, message = of(subscription)
    assert message
    return status


def recorded(events):
    """Each state of each Subscription, with its health."""
    objects = (event.get("object") or {} for event in events)
    states = [(each, health(each)) for each in objects if each.get("kind") == "Subscription"]
    assert states
    return states


def having(kind, **more):
    return {"conditions": [{"type": kind, "status": "True", **more}]}


def unresolved(*clauses):
    return having("ResolutionFailed", message=f"constraints not satisfiable: {', '.join(clauses)}")


@pytest.mark.parametrize(
    ("spec", "status", "expected"),
    [
        ({}, {"installedCSV": "a.v1", "currentCSV": "a.v2", "state": "UpgradePending"}, "Healthy"),
        ({}, {"installedCSV": "a.v1", **unresolved("anything")}, "Healthy"),
        ({}, None, "Progressing"),
        ({}, {"currentCSV": "a.v1"}, "Progressing"),
        ({"installPlanApproval": "Automatic"}, {"installedCSV": "a.v1", "currentCSV": "a.v2"}, "Progressing"),
        ({}, unresolved(MISSING, "subscription a exists"), "Degraded"),
        ({}, unresolved("subscription a exists", MISSING), "Degraded"),
        ({"channel": "edited"}, unresolved(MISSING, "subscription a exists"), "Progressing"),
        ({"channel": None, "startingCSV": None}, having("ResolutionFailed"), "Progressing"),
        ({}, {"installedCSV": "a.v1", **having("InstallPlanFailed")}, "Degraded"),
        ({}, having("InstallPlanFailed", status="False"), "Progressing"),
        ({}, having("BundleUnpackFailed", reason="BundleUnpackFailed"), "Progressing"),
        ({"startingCSV": "a.v2"}, {"installedCSV": "a.v1", **having("BundleUnpackFailed")}, "Healthy"),
        (
            {"installPlanApproval": "Automatic"},
            {"installedCSV": "a.v1", "currentCSV": "a.v2", **having("InstallPlanPending", reason="RequiresApproval")},
            "Healthy",
        ),
        ({}, having("BundleUnpackFailed", reason="EnsureInstallPlanFailed"), "Progressing"),
        ({}, {"installedCSV": "a.v1", **having("BundleUnpackFailed", reason="BundleUnpackFailed")}, "Healthy"),
    ],
)
def test_a_pinned_operator_may_rest_and_only_its_own_failure_degrades_it(spec, status, expected):
    usual = {"name": "a", "channel": "stable", "installPlanApproval": "Manual", "startingCSV": "a.v1"}
    assert health({"metadata": {"name": "a"}, "spec": usual | spec, "status": status}) == expected


def minutes_ago(minutes):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - minutes * 60))


def hooked(*words, pin="a.v1", installed="a.v1", image="i:1", idle=0, applied=True, **status):
    """As git has it, and then as the hook's words and later syncs have changed it."""
    annotations = {marks.HOOKED: "true", marks.IMAGE: image}
    for each in words:
        annotations |= each
    edits = [
        {"manager": "argocd-controller", "operation": "Apply" if applied else "Update", "time": minutes_ago(idle + 60)},
        {"manager": "wavegate", "time": minutes_ago(idle)},
        {"manager": "catalog", "subresource": "status", "time": minutes_ago(0)},
        {"manager": "timeless"},
    ]
    annotations = {key: value for key, value in annotations.items() if value}
    return {
        "metadata": {"name": "a", "annotations": annotations, "managedFields": edits},
        "spec": {"name": "a", "installPlanApproval": "Manual" if pin else "Automatic", "startingCSV": pin},
        "status": {"installedCSV": installed, "currentCSV": installed, **status},
    }


def later(*words, **state):
    """Its times must be those of the test, not of its collection."""
    return lambda: hooked(*words, **state)


WORKING, FAILED = marks.working("busy", "now"), marks.failed("refused: no")
PASSED, SYNC = marks.passed(marks.Marks(image="i:1").goal("a.v1")), {marks.HOOKED: "true"}


@pytest.mark.parametrize(
    ("make", "expected", "words"),
    [
        (later(installed=None), "Progressing", "waiting for the wavegate hook; nothing is installed"),
        (later(WORKING), "Progressing", "is working: busy"),
        (later(WORKING, PASSED, idle=600), "Healthy", "a.v1 is installed"),
        (later(WORKING, PASSED, **having("InstallPlanFailed")), "Healthy", "a.v1 is installed"),
        (later(idle=600), "Healthy", "a.v1 is installed"),
        (later(PASSED, FAILED), "Degraded", "refused: no"),
        (later(FAILED, SYNC), "Progressing", "waiting"),
        (later(FAILED, SYNC, PASSED), "Healthy", "a.v1 is installed"),
        (later(PASSED, pin="a.v2"), "Progressing", "a.v1 is installed and a.v2 is pinned"),
        (later(PASSED, pin="a.v2", installed="a.v2"), "Progressing", "waiting"),
        (later(PASSED, image="i:2"), "Progressing", "waiting"),
        (later(PASSED, installed="a.v2"), "Degraded", "git pins a.v1, but a.v2 is installed"),
        (later(installed="a.v2", idle=600), "Degraded", "a.v2 is installed and a.v1 is pinned"),
        (later(pin="a.v2", idle=5), "Progressing", "waiting"),
        (later(pin="a.v2", idle=6.1), "Degraded", "no word from the wavegate hook for 6 minutes"),
        (later(WORKING, idle=6.1), "Degraded", "its last words: busy"),
        (later(pin="a.v2", image="", idle=19), "Progressing", "waiting"),
        (later(pin="a.v2", image="", idle=20.1), "Degraded", "for 20 minutes"),
        (later(PASSED, pin="", installed="a.v2", idle=600), "Healthy", "a.v2 is installed"),
        (later(pin="", currentCSV="a.v2", idle=600), "Healthy", "a.v1 is installed"),
        (later(applied=False), "Progressing", "waiting"),
        (later(PASSED, applied=False), "Healthy", "a.v1 is installed"),
        (later(FAILED, SYNC, pin=""), "Progressing", "waiting"),
    ],
)
def test_with_a_hook_it_is_healthy_only_once_the_hook_has_passed(make, expected, words):
    status, message = of(make())
    assert (status, words in message) == (expected, True), message


def test_a_hook_speaks_exactly_when_the_check_waits_for_it():
    histories = [(), (WORKING,), (WORKING, SYNC), (FAILED,), (FAILED, SYNC), (PASSED,)]
    pins, versions, images = ("a.v1", "a.v2", ""), ("a.v1", "a.v2", None), ("i:1", "i:2", "")
    for words, pin, installed, image, applied in itertools.product(histories, pins, versions, images, (True, False)):
        state = {"pin": pin, "installed": installed, "image": image, "applied": applied}
        parsed = parsing.subscription(hooked(*words, **state))
        assert parsed.awaits_hook == (health(hooked(*words, **state)) != "Healthy"), (words, state)
        if installed and pin in ("", installed):
            assert health(hooked(*words, marks.passed(parsed.marks.goal(pin)), **state)) == "Healthy"


def child(sync="Synced", health="Healthy", phase="Succeeded", revision="v1", synced="old", more=(), **fields):
    source = {"repoURL": "r", "targetRevision": "v1"}
    status = {
        "sync": {"status": sync, "revision": "new", "comparedTo": {"source": source}},
        "health": {"status": health},
        "operationState": {"phase": phase, "message": "why", "syncResult": {"revision": synced}},
        "resources": [{"status": sync}],
        **dict(more),
    }
    wanted = source | {"targetRevision": revision, "directory": {"recurse": False}}
    return {"spec": {"source": wanted}, "status": status, **fields}


@pytest.mark.parametrize(
    ("application", "expected"),
    [
        (child(), "Healthy"),
        (child(status=None), "Progressing"),
        (child(revision="v2"), "Progressing"),
        (child(sync="OutOfSync"), "Progressing"),
        (child(sync="OutOfSync", synced="new"), "Healthy"),
        (child(sync="OutOfSync", more={"resources": [{"status": "OutOfSync", "requiresPruning": True}]}), "Healthy"),
        (child(sync="Unknown", more={"conditions": [{"type": "ComparisonError"}]}), "Degraded"),
        (child(sync="Unknown", revision="v2", more={"conditions": [{"type": "ComparisonError"}]}), "Progressing"),
        (child(status={"conditions": [{"type": "InvalidSpecError"}]}), "Degraded"),
        (child(phase="Running"), "Progressing"),
        (child(health="Degraded", phase="Running"), "Progressing"),
        (child(health="Degraded", phase="Failed", operation={"sync": {}}), "Progressing"),
        (child(health="Degraded"), "Degraded"),
        (child(sync="OutOfSync", phase="Failed"), "Degraded"),
    ],
)
def test_a_child_application_is_healthy_only_when_its_sync_has_ended_green(application, expected):
    assert of(application, "application-health")[0] == expected


def has_a_failed_plan(subscription):
    conditions = subscription.get("status", {}).get("conditions", ())
    return any((each["type"], each["status"]) == ("InstallPlanFailed", "True") for each in conditions)


@pytest.mark.parametrize("name", SCENES)
def test_in_the_recordings_only_a_failed_plan_or_a_pin_that_is_not_in_the_catalog_is_ever_degraded(trace, name):
    degraded = [each for each, answer in recorded(trace(name)) if answer == "Degraded"]
    pins = {each["spec"].get("startingCSV") for each in degraded if not has_a_failed_plan(each)}
    assert pins == PINS_NOT_IN_THE_CATALOG.get(name, set())


@pytest.mark.own_recordings
def test_a_plan_that_real_olm_gave_up_on_is_degraded():
    states = recorded(recordings.trace("drops-stored-version"))
    assert {answer for each, answer in states if has_a_failed_plan(each)} == {"Degraded"}


@pytest.mark.parametrize("name", SCENES)
def test_in_the_recordings_a_manual_subscription_is_healthy_exactly_while_it_is_installed(trace, name):
    for each, answer in recorded(trace(name)):
        if each["spec"].get("installPlanApproval") == "Manual" and not has_a_failed_plan(each):
            assert (answer == "Healthy") == ("installedCSV" in each.get("status", {}))
