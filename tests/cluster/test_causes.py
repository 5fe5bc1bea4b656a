"""Causes of failure, read from real objects on a real API server; and the advice given, followed."""

import re

import pytest

from lab.cluster import shipped_rules
from lab.stand_in import objects
from lab.stand_in.catalog import Catalog, Release, chain
from tests.support.advice import follow_advice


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
    olm.catalog = olm.catalog.with_changed("alpha.v1.0.0", channels=())
    olm.publish("alpha")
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
    assert wavegate.writes_but_events() == []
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
    wavegate("approve", "--dry-run", "--grace=0").ends(3, "already serves this namespace from namespace elsewhere")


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
    assert wavegate.writes_but_events() == []
    follow_advice(cluster, refusal)
    with olm.running():
        wavegate("approve").ends(0, "alpha.v1.1.0 is running")


def test_a_dangling_reference_is_cleared_with_the_operator_left_running(cluster, olm, wavegate):
    olm.install("alpha.v1.0.0")
    olm.lose_plan("alpha")
    olm.pin("alpha", "alpha.v1.1.0")
    olm.settle()
    follow_advice(cluster, wavegate("approve", "--grace=0").ends(3, "no longer exists"))
    assert olm.phases() == {"alpha.v1.0.0": "Succeeded"}
    with olm.running():
        wavegate("approve").ends(0, "alpha.v1.1.0 is running")


@pytest.mark.parametrize(("pin", "words"), [("op.v1.1.1", "is half done"), ("op.v1.0.0", "op.v1.1.0 is broken")])
def test_a_half_done_upgrade_is_left_forwards_or_backwards(cluster, olm, wavegate, pin, words):
    fixed = Release("op", "1.1.1", "op.v1.1.1", "op.v1.1.0")
    olm.catalog = Catalog([*chain("op", "1.0.0", "1.1.0", fault="never-starts"), fixed])
    olm.install("op.v1.0.0")
    olm.approve("op.v1.1.0")
    olm.pin("op", pin)
    olm.settle()
    follow_advice(cluster, wavegate("approve", "--grace=0").ends(3, words, "CSV op.v1.1.0 is Installing"))
    olm.subscribe("op", pin)
    with olm.running():
        wavegate("approve").ends(0, f"{pin} is running")


def test_a_failed_pull_is_not_taken_for_unpacking_and_only_failed_jobs_are_deleted(cluster, olm, wavegate):
    olm.catalog = Catalog(chain("op", "1.0.0", fault="cannot-be-pulled"))
    olm.subscribe("op", "op.v1.0.0")
    olm.settle()
    jobs = cluster.api.within("olm")
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "extract", "image": "opm"}]}}
    for name, count in (("failed", "failed"), ("unpacked", "succeeded")):
        labels = {"operatorframework.io/bundle-unpack-ref": name}
        jobs.create("Job", name, metadata={"labels": labels}, spec={"template": pod})
        jobs.set_status("Job", name, **{count: 1})
    follow_advice(cluster, wavegate("approve", "--grace=0").ends(3, "could not unpack a bundle", "DeadlineExceeded"))
    assert list(jobs.all("Job")) == ["unpacked"]


def test_a_newer_copy_keeps_a_first_install_from_putting_older_crds_over_its_own(olm, wavegate):
    olm.subscribe("alpha", "alpha.v1.0.0")
    olm.settle()
    copy = objects.csv(olm.catalog.releases["alpha.v1.2.0"])
    copy["metadata"]["labels"] = {"olm.copiedFrom": "openshift-operators"}
    olm.api.add(copy)
    wavegate("approve", "--grace=0").ends(
        3, "alpha.v1.2.0", "namespace openshift-operators", "installed-elsewhere=warn"
    )
    assert olm.approved() == []


def test_openshifts_own_subscription_is_not_one_to_edit(olm, wavegate):
    olm.install("gamma.v0.1.0")
    olm.api.patch("Subscription", "gamma", metadata={"annotations": {"ingress.operator.openshift.io/owned": ""}})
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()
    assert "startingCSV" not in wavegate("approve", "--grace=0").ends(3, "a namespace of its own").verdict
    assert "startingCSV" not in wavegate("pending", "--format=human").ends(0).stdout
