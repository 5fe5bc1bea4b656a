"""Each refusal names its cause and the way out."""

import pytest

from tests.support.scenes import (
    channel,
    check_refused_after_grace,
    check_refused_promptly,
    csv,
    in_the_end,
    plan,
    said,
    scene,
    sub,
)

A10, A11, A12 = "a.v1.0.0", "a.v1.1.0", "a.v1.2.0"
DELETE_PLAN = "kubectl -n ns delete installplan p"
GENERATED = sub("d-stable", current="d.v1.0.0", plan="p", manual=False, generated=True)


def unresolved(message):
    return sub("a", A11, conditions={"ResolutionFailed": ("ConstraintsNotSatisfiable", message)})


CASES = {
    "wrong name": (
        scene(sub("logging", A10), sub("loki"), names=("loging",)),
        "did you mean logging?",
        "logging, loki",
    ),
    "empty namespace": (scene(), "no Manual Subscription", "has: none"),
    "nothing pinned": (scene(sub("a"), sub("b", A10, manual=False)), "a (no startingCSV), b (Automatic)"),
    "being deleted": (scene(sub("a", A10, deleting=True), names=("a",)), "being deleted"),
    "no OperatorGroup": (scene(sub("a", A10), operator_groups=()), "no OperatorGroup"),
    "two OperatorGroups": (scene(sub("a", A10), operator_groups=("x", "y")), "2 OperatorGroups (x, y)"),
    "two OperatorGroups and a plan": (
        scene(sub("a", A10, current=A10, plan="p"), plan("p", A10), operator_groups=("x", "y")),
        "2 OperatorGroups",
    ),
    "unread OperatorGroups": (
        scene(sub("a", A10), operator_groups=(), unreadable={"operator_groups": "may not list"}),
        "not checked: may not list",
    ),
    "unhealthy catalog": (scene(sub("a", A10, catalog_healthy=False)), "catalog olm/lab is unhealthy"),
    "missing catalog": (
        scene(sub("a", A10, conditions={"CatalogSourcesUnhealthy": ("", "targeted catalogsource olm/lab missing")})),
        "targeted catalogsource",
    ),
    "someone else's catalog is unhealthy": (
        scene(sub("a", A10, catalog_healthy=True, conditions={"CatalogSourcesUnhealthy": ("", "other")})),
        "no InstallPlan",
    ),
    "pin not in the catalog": (
        scene(unresolved("no operators found with name a.v1.1.0"), channels={"a": channel(A12, A10)}),
        "no operators found with name",
        f"which has: {A12}, {A10}",
    ),
    "unpack failed": (scene(sub("a", A10, conditions={"BundleUnpackFailed": ("X", "pull failed")})), "pull failed"),
    "no edge": (scene(sub("a", A11, A10), csv(A10)), f"offers no upgrade to {A11}"),
    "orphan at the pin": (scene(sub("a", A10), csv(A10)), "orphan", f"delete clusterserviceversion {A10}"),
    "orphan at another version": (
        scene(unresolved(f"x, clusterserviceversion {A10} exists and is not referenced by a subscription"), csv(A10)),
        f"delete clusterserviceversion {A10}",
    ),
    "pin edited before approval": (scene(sub("a", A11, current=A10, plan="p"), plan("p", A10)), DELETE_PLAN),
    "stale plan hides a newer catalog": (scene(sub("a", A12, A10, A11, "p"), csv(A10), plan("p", A11)), DELETE_PLAN),
    "stale plan beside a generated Subscription": (
        scene(sub("a", A12, A10, A11, "p"), GENERATED, csv(A10), plan("p", A11)),
        "can freeze",
        f"d-stable olm.generated-by- && {DELETE_PLAN}",
    ),
    "CSV deleted with an upgrade pending": (
        scene(sub("a", A10, A10, A11, "p"), plan("p", A11)),
        "deleted",
        DELETE_PLAN,
    ),
    "CSV deleted at the head": (
        scene(sub("a", A10, A10, plan="p"), plan("p", A10, phase="Complete")),
        "kubectl -n ns delete subscription.operators.coreos.com a",
    ),
}


FINAL = {
    "two OperatorGroups",
    "two OperatorGroups and a plan",
    "pin not in the catalog",
    "orphan at the pin",
    "orphan at another version",
    "pin edited before approval",
    "stale plan hides a newer catalog",
    "stale plan beside a generated Subscription",
    "CSV deleted with an upgrade pending",
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_is_named(case):
    check = check_refused_promptly if case in FINAL else check_refused_after_grace
    check(*CASES[case])


def test_deleting_a_plan_is_not_advised_while_olm_is_still_resolving():
    settled_neighbour = sub("b", "b.v1.0.0", "b.v1.0.0"), csv("b.v1.0.0")
    assert "delete" not in said(
        in_the_end(scene(sub("a", A12, A10, A11, "p"), csv(A10), plan("p", A11), *settled_neighbour))
    )
