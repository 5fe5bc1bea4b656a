"""The chart under the real Helm, as a dependency, on a real kubelet, under Pod Security `restricted`."""

import pytest

from lab import images, node
from lab.stand_in import objects
from lab.stand_in.controller import StandIn
from lab.tools import tool
from tests.shipped.charts import helm, parent_chart, with_preflight
from tests.support.specs import WARNING, text_check
from wavegate.rules import marks

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
SUPPORTING = "serviceaccounts,secrets,roles,rolebindings,clusterroles,clusterrolebindings"
PAYLOAD = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "payload"}}
# Above the 100m of a real hook, at which starting up is most of a test's time.
UNHURRIED = {"resources": {"limits": {"cpu": "1"}}}


@pytest.fixture(scope="session", autouse=True)
def _helm_is_installed():
    """Before the cluster's network cuts off every other."""
    tool("helm")


@pytest.fixture(scope="module")
def cluster(cluster_with_node):
    node.load_image(cluster_with_node, images.BASE)
    # The approver's right to read bundles goes there.
    cluster_with_node.new_namespace("openshift-marketplace")
    return cluster_with_node


def deploy(cluster, api, chart, values, *command):
    place = (f"--kubeconfig={cluster.kubeconfig}", f"--namespace={api.namespace}")
    return helm(*(command or ["install"]), "shop", chart, *place, values={"wavegate": values | UNHURRIED})


def left_behind(cluster):
    return cluster.kubectl("get", SUPPORTING, "-A", "--selector=app.kubernetes.io/name=wavegate", "-o", "name").split()


def test_a_passing_preflight_lets_the_release_through_and_is_printed(cluster, tmp_path):
    api = cluster.new_namespace("passes", **RESTRICTED)
    cluster.new_namespace("away").create("Secret", "licence")
    values = with_preflight(
        text_check("hello.log", "hi there"),
        "secret: {namespace: away, secretName: licence, outcomes: [fail: {}, pass: {message: licensed}]}",
        "deploymentStatus: {namespace: absent, name: d, outcomes: [pass: {when: absent, message: no rival}]}",
        WARNING,
        collectors=[
            f"run: {{collectorName: hello, image: '{images.BASE}', command: [echo, hi there]}}",
            "secret: {namespace: away, name: licence}",
        ],
        allowWarnings=True,
    )
    done = deploy(cluster, api, parent_chart(tmp_path, PAYLOAD), values)
    assert done.returncode == 0, done.stdout
    for message in ("licensed", "no rival", "mind the gap"):
        assert message in done.stdout
    assert "payload" in api.all("ConfigMap")
    assert left_behind(cluster) == []


def test_a_failure_blocks_the_release_keeps_only_its_log_and_can_be_retried(cluster, tmp_path):
    api, chart = cluster.new_namespace("fails", **RESTRICTED), parent_chart(tmp_path, PAYLOAD)
    values = with_preflight("storageClass: {storageClassName: fast, outcomes: [fail: {message: too slow}, pass: {}]}")
    done = deploy(cluster, api, chart, values)
    assert done.returncode == 1
    assert "too slow" in done.stdout
    assert "too slow" in cluster.kubectl("-n", "fails", "logs", "job/shop-wavegate-preflight-check")
    assert "payload" not in api.all("ConfigMap")
    assert left_behind(cluster) == []

    cluster.api.create("StorageClass", "fast", provisioner="example.com/none")
    done = deploy(cluster, api, chart, values, "upgrade", "--install")
    assert done.returncode == 0, done.stdout
    assert "payload" in api.all("ConfigMap")
    assert left_behind(cluster) == []


def test_the_approver_holds_an_install_and_an_upgrade_until_the_pin_runs(cluster, tmp_path):
    olm = StandIn(cluster.new_namespace("operators", **RESTRICTED))
    olm.add_operator_group()
    olm.publish("alpha")
    heading = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription", "metadata": {"name": "alpha"}}
    with olm.running():
        for command, pin in (("install", "alpha.v1.0.0"), ("upgrade", "alpha.v1.1.0")):
            chart = parent_chart(tmp_path / pin, {**heading, "spec": objects.subscription_spec("alpha", pin)})
            done = deploy(cluster, olm.api, chart, {"approver": {"enabled": True, "expect": {"alpha": pin}}}, command)
            assert done.returncode == 0, done.stdout
            assert f"{pin} is running" in done.stdout
            assert olm.phases() == {pin: "Succeeded"}
    assert left_behind(cluster) == []


def test_a_chart_annotated_for_argo_cd_can_be_upgraded_after_a_refusal(cluster, tmp_path):
    """Helm 4 uses server-side apply, so a verdict in wavegate/hooked would be a conflict."""
    olm, pin = StandIn(cluster.new_namespace("hooked", **RESTRICTED)), "alpha.v1.0.0"
    olm.add_operator_group()
    olm.publish("alpha")
    notes = {marks.HOOKED: "true", marks.IMAGE: "{{ .Values.wavegate.image }}"}
    heading = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription"}
    spec = objects.subscription_spec("alpha", pin)
    chart = parent_chart(tmp_path, {**heading, "metadata": {"name": "alpha", "annotations": notes}, "spec": spec})

    approver = {"enabled": True, "subscriptions": ["alpha"]}
    mistaken = {"expect": {"alpha": "alpha.v9.0.0"}, "env": [{"name": "WAVEGATE_GRACE", "value": "5s"}]}
    with olm.running():
        done = deploy(cluster, olm.api, chart, {"approver": approver | mistaken})
        assert done.returncode == 1
        assert "alpha.v9.0.0 is expected" in done.stdout
        done = deploy(cluster, olm.api, chart, {"approver": approver | {"expect": {"alpha": pin}}}, "upgrade")
        assert done.returncode == 0, done.stdout
    assert olm.phases() == {pin: "Succeeded"}
    pod = olm.api.get("Job", "shop-wavegate-approver")["spec"]["template"]
    image = olm.api.get("Subscription", "alpha")["metadata"]["annotations"][marks.IMAGE]
    assert image == pod["spec"]["containers"][0]["image"]
    assert left_behind(cluster) == []
