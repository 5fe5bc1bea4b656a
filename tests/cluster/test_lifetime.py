"""Holding an approval for the cluster's health, backing a version out, and what a removal leaves."""

import json

import pytest

from lab.stand_in import crds
from lab.stand_in.catalog import Catalog, Release
from tests.support.specs import preflight


def test_checks_hold_only_an_approval_and_only_until_they_pass(cluster, olm, admin, tmp_path):
    (spec := tmp_path / "health.yaml").write_text(preflight("clusterOperators: {}"))
    olm.install("alpha.v1.0.0")
    with crds.with_a_degraded_operator(cluster.api) as cure:
        admin("approve", "--before-approval", spec).ends(0)
        olm.pin("alpha", "alpha.v1.1.0")
        reason = "degraded: image-registry (StorageError: the bucket is gone)"
        assert reason in admin("approve", "--before-approval", spec, "--dry-run").ends(0).messages("warn")[0]
        admin("approve", "--before-approval", spec, "--timeout=6").ends(5, "is held until", reason)
        with olm.running():
            waiting = admin("approve", "--before-approval", spec, "--steady=0")
            waiting.logs(reason)
            assert olm.approved() == [["alpha.v1.0.0"]]
            cure()
            waiting.ends(0)
    assert olm.phases() == {"alpha.v1.1.0": "Succeeded"}


def test_a_spec_that_is_missing_is_bad_input_also_with_nothing_to_approve(olm, admin, tmp_path):
    olm.install("alpha.v1.0.0")
    admin("approve", "--before-approval", tmp_path / "absent").ends(2, "absent")


@pytest.mark.parametrize(
    ("stored", "has_plan", "words", "has_commands"),
    [
        ("v1", True, "which has every stored CRD version", True),
        ("v2", True, "going back is not safe, as objects are stored as", False),
        ("v2", False, "see that it has", True),
    ],
)
def test_a_pin_that_is_moved_back_is_told_the_way_back(cluster, olm, admin, stored, has_plan, words, has_commands):
    group = f"{olm.api.namespace}.example.com"
    cluster.api.add(crds.accepting_anything("Widget", f"{group}/{stored}", "widgets"))
    owned = {
        "customresourcedefinitions": {"owned": [{"name": f"widgets.{group}", "kind": "Widget", "version": stored}]}
    }
    api = {"type": "olm.gvk", "value": {"group": group, "version": "v1", "kind": "Widget"}}
    old = Release("op", "1.0.0", "op.v1.0.0", properties=(api,))
    olm.catalog = Catalog([old, Release("op", "1.1.0", "op.v1.1.0", old.name, spec=owned)])
    olm.install(old.name)
    olm.approve("op.v1.1.0")
    olm.settle()
    if not has_plan:
        olm.api.delete("InstallPlan", olm.plan_for(old.name))
    verdict = admin("approve").ends(3, "git is behind the cluster", "set startingCSV: op.v1.1.0", words).verdict
    assert ("delete clusterserviceversion op.v1.1.0" in verdict) == has_commands
    assert olm.phases() == {"op.v1.1.0": "Succeeded"}


def test_pending_lists_an_operator_whose_subscription_is_gone(olm, admin):
    olm.install("solo.v1.0.0")

    def orphans():
        listed = json.loads(admin("pending", "-A").ends(0).stdout)["orphans"]
        return [each["csv"] for each in listed if each["namespace"] == olm.api.namespace]

    assert orphans() == []
    olm.api.delete("Subscription", "solo")
    assert orphans() == ["solo.v1.0.0"]
    assert "delete clusterserviceversion solo.v1.0.0" in admin("pending", "--format=human").ends(0).stdout
