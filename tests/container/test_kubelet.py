"""The shipped manifests as real Jobs, on a real kubelet, under Pod Security `restricted`. OLM is the stand-in."""

import json
import re
import shutil

import pytest

from lab import ROOT, application, argocd, images
from lab.application import Application, Repository
from lab.cluster import shipped_rules
from lab.processes import eventually
from lab.stand_in import crds
from lab.stand_in.catalog import Catalog, chain
from lab.stand_in.controller import StandIn
from tests.support.command import Wavegate

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.fixture(scope="module")
def cluster(cluster_with_node):
    return cluster_with_node


def restricted(cluster, name):
    return StandIn(cluster.new_namespace(name, **RESTRICTED))


def finished(api, name="wavegate"):
    """The Job's final condition, and how its only pod's container ended."""

    def ending():
        conditions = api.get("Job", name).get("status", {}).get("conditions", [])
        return next((each for each in conditions if each["type"] in ("Complete", "Failed")), None)

    condition = eventually(ending, "the Job", seconds=120)
    [pod] = api.all("Pod").values()
    return condition, pod["status"]["containerStatuses"][0]["state"]["terminated"]


def test_the_base_completes_once_the_operator_runs(cluster):
    olm = restricted(cluster, "completes")
    # In Argo CD's order: the Job, and then the custom resources of its wave.
    cluster.kubectl("-n", "completes", "apply", "-k", ROOT / "kustomize/base")
    olm.add_operator_group()
    olm.subscribe("alpha", "alpha.v1.0.0")
    with olm.running(pace=0.1):
        condition, ended = finished(olm.api)
    assert (condition["type"], ended["exitCode"]) == ("Complete", 0), ended
    assert ended["message"].startswith("done: Subscription completes/alpha: alpha.v1.0.0 is running")
    assert (olm.approved(), olm.phases()) == ([["alpha.v1.0.0"]], {"alpha.v1.0.0": "Succeeded"})


def test_a_refusal_fails_the_job_at_its_first_attempt_and_says_why(cluster):
    olm = restricted(cluster, "refused")
    olm.add_operator_group()
    olm.install("alpha.v1.1.0")
    olm.pin("alpha", "alpha.v1.0.0")
    cluster.kubectl("-n", "refused", "apply", "-k", ROOT / "kustomize/base")
    condition, ended = finished(olm.api)
    assert (condition["type"], condition["reason"], ended["exitCode"]) == ("Failed", "PodFailurePolicy", 3)
    assert "exit code 3" in condition["message"]
    assert ended["message"] == (
        "refused: Subscription refused/alpha: git is behind the cluster: it pins alpha.v1.0.0, "
        "but alpha.v1.1.0 is installed, and OLM cannot downgrade; set startingCSV: alpha.v1.1.0; "
        "to get back to alpha.v1.0.0, remove the operator and sync again, which stops it until the pin is installed "
        "(its CRDs and custom resources stay): kubectl -n refused delete subscription.operators.coreos.com alpha && "
        "kubectl -n refused delete clusterserviceversion alpha.v1.1.0 --ignore-not-found"
    )
    assert cluster.kubectl("-n", "refused", "logs", "job/wavegate").splitlines()[-1].endswith(ended["message"])
    [event] = [each for each in olm.api.all("Event").values() if each["source"].get("component") == "wavegate"]
    assert (event["type"], event["involvedObject"]["kind"], event["message"]) == (
        "Warning",
        "Subscription",
        ended["message"],
    )


def test_the_verdict_is_the_last_line_of_the_log_as_all_of_it_goes_through_one_stream(cluster):
    olm = restricted(cluster, "ordered")
    olm.add_operator_group()
    olm.install("alpha.v1.2.0", "solo.v1.0.0")
    olm.pin("alpha", "alpha.v1.0.0")
    cluster.kubectl("-n", "ordered", "apply", "-k", ROOT / "kustomize/base")
    _, ended = finished(olm.api)
    log = cluster.kubectl("-n", "ordered", "logs", "job/wavegate").splitlines()
    assert "      solo.v1.0.0 is running" in log
    assert log[-1].endswith(ended["message"])
    # The order above is luck with two streams. The runtime's own file says which stream each line came from.
    [file] = (cluster.folder / "pod-logs").glob("ordered_*/wavegate/0.log")
    assert {line.split()[1] for line in file.read_text().splitlines()} == {"stderr"}


def test_a_container_that_really_crashes_is_not_called_running(cluster):
    olm = StandIn(cluster.new_namespace("crashing"))
    olm.add_operator_group()
    olm.install("solo.v1.0.0")
    labels = {"app": "solo"}
    container = {"name": "manager", "image": images.PAUSE, "command": ["/busybox", "sh", "-c", "sleep 3; exit 7"]}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    olm.api.create("Deployment", "solo", spec={"selector": {"matchLabels": labels}, "template": template})
    eventually(lambda: any(each["status"]["phase"] == "Running" for each in olm.api.all("Pod").values()), "the pod")
    cluster.grant("crashing", "hook", shipped_rules())
    wavegate = Wavegate(cluster.pod_environment("crashing", "hook"))
    try:
        wavegate("approve", "--timeout=12").ends(5, "pod solo-", "container manager ended with exit code 7", "restart")
    finally:
        wavegate.stop()
        olm.api.delete("Deployment", "solo")


@pytest.fixture(scope="module")
def argo_cd(cluster):
    cluster.kubectl("apply", "-k", ROOT / "kustomize/cluster/kubernetes")
    argocd.install(cluster)
    with argocd.running_for(cluster, cluster.admin_token):
        yield


@pytest.fixture
def examples(argo_cd, tmp_path):
    shutil.copytree(ROOT / "kustomize", tmp_path, dirs_exist_ok=True)
    return Repository(tmp_path)


def test_the_example_holds_the_custom_resources_wave_until_each_pinned_version_runs(cluster, examples):
    """Under the real Argo CD, with its preflights mounted, and under a UID that is assigned to it."""
    operator = examples.folder / "examples/one-operator/operator.yaml"
    in_the_lab = "channel: stable\n  source: lab\n  sourceNamespace: olm"
    operator.write_text(re.sub(r"(?s)channel: .*marketplace", in_the_lab, operator.read_text()))
    olm = restricted(cluster, "openshift-logging")
    kind = crds.accepting_anything("ClusterLogForwarder", "observability.openshift.io/v1", "clusterlogforwarders")
    olm.catalog = Catalog(each._replace(objects=(kind,)) for each in chain("cluster-logging", "6.6.0", "6.6.1"))
    olm.publish("cluster-logging")
    # What restricted-v2 adds on OpenShift.
    assigned = [
        {"op": "add", "path": f"/spec/template/spec/securityContext/{key}", "value": 1000710000}
        for key in ("runAsUser", "fsGroup")
    ]
    manifest = application.manifest("logging", examples, "examples/with-preflights")
    manifest["spec"]["source"]["kustomize"] = {"patches": [{"target": {"kind": "Job"}, "patch": json.dumps(assigned)}]}
    app, revision = Application(cluster.api, "logging"), examples.commit()
    with olm.running(pace=0.1):
        app.create(manifest)
        assert app.until(lambda each: each.has_synced(revision), "the first install").phase == "Succeeded"
        _, ended = finished(olm.api, "wavegate-cluster-logging")
        assert ended["message"].startswith("done: 2 of 2 preflight checks passed; Subscription"), ended
        assert "warning" not in ended["message"]
        forwarder = "/apis/observability.openshift.io/v1/namespaces/openshift-logging/clusterlogforwarders/collector"
        assert cluster.api.call("GET", forwarder)["metadata"]["creationTimestamp"] >= ended["finishedAt"]

        operator.write_text(operator.read_text().replace("v6.6.0", "v6.6.1"))
        revision = examples.commit()
        app.refresh()
        app.until(lambda each: each.has_synced(revision) and each.is_green, "the upgrade")
    assert olm.phases() == {"cluster-logging.v6.6.1": "Succeeded"}
    assert olm.approved() == [["cluster-logging.v6.6.0"], ["cluster-logging.v6.6.1"]]
    passed = olm.api.get("Subscription", "cluster-logging")["metadata"]["annotations"]["wavegate/passed"]
    assert passed.startswith("cluster-logging.v6.6.1 by registry.example.com/wavegate:")


def test_the_presync_example_installs_its_crds_and_then_stops_a_major_upgrade(cluster, examples):
    restricted(cluster, "openshift-gitops")
    app, revision = Application(cluster.api, "gate"), examples.commit()
    app.create(application.manifest("gate", examples, "examples/presync-gate", automated=None))
    app.press_sync(revision)
    assert app.until(lambda each: each.has_synced(revision), "the first sync").phase == "Succeeded"
    assert "widgets.example.com" in cluster.api.all("CustomResourceDefinition")
    cluster.api.patch("Namespace", "widgets", metadata={"annotations": {"example.com/version": "0.9.0"}})
    app.press_sync(revision)
    [failure] = app.until(lambda each: each.has_synced(revision), "the second sync").results
    assert "exit code 3" in failure
    assert cluster.api.get("Namespace", "widgets")["metadata"]["annotations"]["example.com/version"] == "0.9.0"


def test_the_plain_manifests_are_accepted_and_the_namespace_does_enforce(cluster):
    restricted(cluster, "plain")
    cluster.kubectl("-n", "plain", "apply", "--dry-run=server", "--warnings-as-errors", "-f", ROOT / "manifests")
    eventually(lambda: cluster.api.within("plain").all("ServiceAccount"), "the default account")
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        cluster.kubectl("-n", "plain", "run", "lax", "--image=none", "--dry-run=server")
