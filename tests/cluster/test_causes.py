"""Causes of failure, read from real objects on a real API server; and the advice given, followed."""

import re
import shlex

import pytest

from lab.cluster import shipped_rules
from lab.stand_in import objects


def follow_advice(cluster, run):
    for command in run.verdict[run.verdict.index("kubectl ") :].split(" && "):
        cluster.kubectl(*shlex.split(command)[1:])


def test_a_wrong_name_lists_the_right_ones(olm, wavegate):
    olm.subscribe("alpha", "alpha.v1.0.0")
    wavegate("approve", "alpah", "--grace=0").ends(3, "did you mean alpha?", "the namespace has: alpha")


def test_operator_groups_are_counted(olm, wavegate):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.add_operator_group("second")
    wavegate("approve", "--grace=0").ends(3, "2 OperatorGroups (operators, second)")
    for name in ("operators", "second"):
        olm.api.delete("OperatorGroup", name)
    wavegate("approve", "--grace=0").ends(3, "no OperatorGroup")

    run = wavegate("approve")
    run.logs("no OperatorGroup")
    olm.add_operator_group()
    with olm.running():
        run.ends(0)


def test_an_unhealthy_catalog(olm, wavegate):
    olm.subscribe("solo", "solo.v1.0.0")
    health = {"catalogSourceRef": {"name": "lab", "namespace": "olm"}, "healthy": False, "lastUpdated": objects.now()}
    olm.api.set_status("Subscription", "solo", catalogHealth=[health], lastUpdated=objects.now())
    wavegate("approve", "--grace=0").ends(3, "catalog olm/lab is unhealthy")


def test_a_pin_that_is_not_in_the_catalog_lists_what_is(olm, wavegate):
    olm.subscribe("alpha", "alpha.v1.0.O")
    olm.settle()
    wavegate("approve", "--grace=0").ends(3, "no operators found", "has: alpha.v1.2.0, alpha.v1.1.0, alpha.v1.0.0")


def test_a_running_pin_that_left_the_catalog_is_a_warning(olm, wavegate):
    olm.install("alpha.v1.0.0")
    olm.api.delete("PackageManifest", "alpha")
    olm.api.add(objects.package_manifest(olm.catalog.channel("alpha")[:2]))
    wavegate("approve").ends(0, "has left its channel")
    wavegate("approve", "--fail-on-warn").ends(4, "has left its channel")


def test_a_failed_plan_shows_its_message_at_once(olm, wavegate):
    olm.install("dropper.v1.0.0")
    olm.pin("dropper", "dropper.v1.1.0")
    with olm.running():
        run = wavegate("approve")
        run.logs("risk of data loss")
    olm.api.set_status("InstallPlan", olm.plan_for("dropper.v1.1.0"), phase="Failed")
    run.ends(3, "failed", "risk of data loss")


def test_an_unmet_requirement(olm, wavegate):
    olm.subscribe("future", "future.v1.0.0")
    olm.settle()
    olm.approve("future.v1.0.0")
    olm.settle()
    wavegate("approve", "--grace=0").ends(3, "minKubeVersion (1.99.0)")


def test_an_operator_that_never_starts_times_out_with_its_pods_reason(olm, wavegate, with_role):
    olm.install("broken.v1.0.0")
    spec = {"serviceAccountName": wavegate.account, "containers": [{"name": "operator", "image": "absent"}]}
    olm.api.create("Pod", "broken-1", metadata={"labels": {"app": "broken"}}, spec=spec)
    state = {"name": "operator", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}}
    olm.api.set_status("Pod", "broken-1", containerStatuses=[state])
    without_pods = with_role([rule for rule in shipped_rules() if rule["resources"] != ["pods"]])
    runs = [command("approve", "--timeout=5") for command in (wavegate, without_pods)]
    runs[0].ends(5, "broken.v1.0.0 is Installing", "pod broken-1 is waiting: ImagePullBackOff: no such image")
    runs[1].ends(5, "its pods were not checked: may not list pods")


def test_an_operator_that_is_not_upgradeable_holds_the_approval_until_it_is(olm, wavegate):
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.1.0")
    busy = {
        "type": "Upgradeable",
        "status": "False",
        "reason": "Migrating",
        "message": "3 of 9",
        "lastTransitionTime": objects.now(),
    }
    olm.api.create("OperatorCondition", "alpha.v1.0.0", spec={})
    olm.api.set_status("OperatorCondition", "alpha.v1.0.0", conditions=[busy])
    wavegate("approve", "--grace=0").ends(3, "not Upgradeable: Migrating: 3 of 9")
    assert wavegate.writes() == []
    run = wavegate("approve")
    run.logs("not Upgradeable")
    olm.api.patch("OperatorCondition", "alpha.v1.0.0", spec={"overrides": [{**busy, "status": "True"}]})
    run.logs("approved")


@pytest.mark.parametrize(
    ("verb", "resource"), [("list", "subscriptions"), ("list", "installplans"), ("patch", "installplans")]
)
def test_a_missing_permission_names_verb_resource_and_namespace(olm, with_role, verb, resource):
    rules = [
        {**rule, "resources": [each], "verbs": [one for one in rule["verbs"] if (one, each) != (verb, resource)]}
        for rule in shipped_rules()
        for each in rule["resources"]
    ]
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()
    with_role(rules)("approve").ends(
        3, f"may not {verb} {resource}.operators.coreos.com in namespace {olm.api.namespace}"
    )


def test_a_copied_csv_is_not_the_operator(olm, wavegate):
    copy = objects.csv(olm.catalog.releases["solo.v1.0.0"])
    copy["metadata"]["labels"] = {"olm.copiedFrom": "elsewhere"}
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()
    olm.api.add(copy)
    olm.api.set_status("ClusterServiceVersion", "solo.v1.0.0", phase="Succeeded")
    wavegate("approve", "--dry-run").ends(0, "would approve")


def edit_the_pin_before_approval(olm):
    olm.subscribe("alpha", "alpha.v1.0.0")
    olm.settle()
    olm.pin("alpha", "alpha.v1.1.0")


def make_the_subscription_again(olm):
    olm.install("alpha.v1.1.0")
    olm.api.delete("Subscription", "alpha")
    olm.subscribe("alpha", "alpha.v1.1.0")


def delete_the_csv(olm):
    olm.install("alpha.v1.1.0")
    olm.api.delete("ClusterServiceVersion", "alpha.v1.1.0")


def upgrade_from_a_failed_csv(olm):
    olm.install("alpha.v1.0.0")
    olm.api.set_status("ClusterServiceVersion", "alpha.v1.0.0", phase="Failed", reason="InstallCheckFailed")
    olm.pin("alpha", "alpha.v1.1.0")
    olm.approve("alpha.v1.1.0")


@pytest.mark.parametrize(
    "mishap", [edit_the_pin_before_approval, make_the_subscription_again, delete_the_csv, upgrade_from_a_failed_csv]
)
def test_the_printed_command_frees_a_frozen_olm(cluster, olm, wavegate, mishap):
    mishap(olm)
    olm.settle()
    refusal = wavegate("approve", "--grace=0").ends(3)
    assert re.search(r"kubectl -n \S+ delete", refusal.verdict)
    assert wavegate.writes() == []
    follow_advice(cluster, refusal)
    with olm.running():
        wavegate("approve").ends(0, "alpha.v1.1.0 is running")
