"""The health check for Argo CD, on the Lua version that Argo CD embeds."""

import pytest
import yaml

from lab import ROOT
from lab.health import of
from tests.support.shared import TRACES, trace
from wavegate.gitops.model.manifests import HOOKED

[SCRIPT] = yaml.safe_load((ROOT / "manifests/argocd/subscription-health.yaml").read_text())["data"].values()
MISSING = "no operators found with name a.v1 in channel stable of package a in the catalog referenced by subscription a"
PINS_NOT_IN_THE_CATALOG = {"pin-edited-before-approval": {"alpha.v1.0.O"}, "pin-not-in-catalog": {"solo.v9.9.9"}}


def health(subscription):
    status, message = of(subscription, SCRIPT)
    assert message
    return status


def recorded(name):
    """Each state of each Subscription, with its health."""
    objects = (event.get("object") or {} for event in trace(name))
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
    hooked = {"name": "a", "annotations": {HOOKED: "true"}}
    assert health({"metadata": hooked, "spec": usual | spec, "status": status}) == "Healthy"


def test_the_argocd_resource_holds_the_same_check():
    resource = yaml.safe_load((ROOT / "manifests/argocd/subscription-health-argocd.yaml").read_text())
    assert resource["spec"] == {
        "resourceHealthChecks": [{"group": "operators.coreos.com", "kind": "Subscription", "check": SCRIPT}]
    }


@pytest.mark.parametrize("name", TRACES)
def test_in_the_recordings_only_a_pin_that_is_not_in_the_catalog_is_ever_degraded(name):
    degraded = {each["spec"].get("startingCSV") for each, answer in recorded(name) if answer == "Degraded"}
    assert degraded == PINS_NOT_IN_THE_CATALOG.get(name, set())


@pytest.mark.parametrize("name", TRACES)
def test_in_the_recordings_a_manual_subscription_is_healthy_exactly_while_it_is_installed(name):
    for each, answer in recorded(name):
        if each["spec"].get("installPlanApproval") == "Manual":
            assert (answer == "Healthy") == ("installedCSV" in each.get("status", {}))
