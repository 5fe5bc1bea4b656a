"""The examples, applied under stand-ins for the roles of OpenShift GitOps, on a cluster with the policy."""

import re
import shutil

import pytest
import yaml

from lab import ROOT
from lab.api import Api, ApiError
from lab.cluster import control_plane, shipped_rules
from lab.processes import eventually
from lab.stand_in import crds, gitops_operator
from tests.support.gitops import built, subscription, write

OLM, RBAC = "operators.coreos.com", "rbac.authorization.k8s.io"
WRITE = ["get", "list", "watch", "create", "update", "patch", "delete"]
MANAGED = ("openshift-logging", "openshift-operators", "openshift-gitops")


def rule(groups, resources, verbs=WRITE):
    return {"apiGroups": groups, "resources": resources, "verbs": verbs}


ADMIN = [
    rule([""], ["serviceaccounts", "configmaps", "secrets", "pods", "events"]),
    rule(["batch", "networking.k8s.io", RBAC], ["jobs", "networkpolicies", "roles", "rolebindings"]),
    # As in OLM's aggregate-olm-edit and aggregate-olm-view.
    rule([OLM], ["subscriptions"]),
    rule([OLM], ["installplans", "clusterserviceversions"], ["delete"]),
    rule([OLM], ["installplans", "clusterserviceversions", "operatorgroups"], WRITE[:3]),
    rule([f"packages.{OLM}"], ["packagemanifests"], WRITE[:3]),
]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its own, as the examples name their namespaces."""
    with control_plane(tmp_path_factory.mktemp("appliers")) as started:
        crds.install(started.api)
        started.kubectl("apply", "-f", ROOT / "manifests/steering")
        for name in (*MANAGED, "openshift-marketplace", "team-gitops", "team", "widgets"):
            started.new_namespace(name)
        started.grant("openshift-gitops", "default-instance", gitops_operator.CLUSTER_RULES, cluster_wide=True)
        # The GitOps operator gives an instance this in its own namespace.
        started.grant("openshift-gitops", "default-instance", ADMIN)
        yield started


def example(name):
    manifests = yaml.safe_load_all(built(ROOT / "kustomize/examples" / name))
    return [each for each in manifests if each["kind"] != "ClusterLogForwarder"]


def apply(cluster, user, manifests, *flags):
    user = f"--as=system:serviceaccount:{user}"
    cluster.kubectl(user, "apply", "--validate=false", *flags, "-f", "-", stdin=yaml.safe_dump_all(manifests))


def test_a_namespace_scoped_instance_needs_the_grant_and_no_more(cluster):
    account, namespace = "team-argocd-application-controller", "team"
    user = f"team-gitops:{account}"
    cluster.grant("team-gitops", account, ADMIN, within=namespace)
    own = [each for each in example("with-preflights") if each["metadata"].get("namespace") == "openshift-logging"]
    for each in own:
        each["metadata"]["namespace"] = namespace
    with pytest.raises(RuntimeError, match="not currently held"):
        apply(cluster, user, own, "--dry-run=server")
    cluster.kubectl("-n", namespace, "apply", "-f", ROOT / "manifests/argocd/namespace-grant.yaml")
    attributes = {"namespace": namespace, "group": OLM, "resource": "installplans", "verb": "patch"}
    review = {"spec": {"user": f"system:serviceaccount:{user}", "resourceAttributes": attributes}}
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: cluster.api.call("POST", reviews, review)["status"]["allowed"], "the grant")
    apply(cluster, user, own)


def granted_instance(cluster, namespace):
    account = f"{namespace}-application-controller"
    cluster.new_namespace(namespace)
    for rules in (ADMIN, shipped_rules("manifests/argocd/namespace-grant.yaml")):
        cluster.grant("team-gitops", account, rules, within=namespace)
    return account


def operator(folder, namespace, *components):
    shutil.copytree(ROOT / "kustomize", folder / "wavegate")
    listed = [f"wavegate/components/{each}" for each in ("approve", *components)]
    kustomization = {"resources": ["operator.yaml"], "components": listed}
    write(folder, {"operator.yaml": subscription("widgets", namespace), "kustomization.yaml": kustomization})
    return list(yaml.safe_load_all(built(folder)))


@pytest.mark.parametrize(("namespace", "components"), [("approving", []), ("replanning", ["replan"])])
def test_the_policy_confines_the_hook_and_not_the_instance_that_made_it(cluster, tmp_path, namespace, components):
    account = granted_instance(cluster, namespace)
    user = f"team-gitops:{account}"
    manifests = operator(tmp_path, namespace, *components)
    apply(cluster, user, manifests)

    hook, instance = (
        Api(cluster.url, cluster.ca_file, cluster.token(*each), namespace)
        for each in ((namespace, "wavegate-widgets"), ("team-gitops", account))
    )
    change = {"spec": {"channel": "other"}}

    def hook_is_denied():
        try:
            hook.call("PATCH", hook.path("Subscription", "widgets?dryRun=All"), change)
        except ApiError as error:
            return "a wavegate hook may change nothing of a Subscription" in str(error)
        return False

    eventually(hook_is_denied, "the policy")
    instance.patch("Subscription", "widgets", **change)
    assert instance.get("Subscription", "widgets")["spec"]["channel"] == "other"
    instance.delete("Subscription", "widgets")
    apply(cluster, user, manifests)
    assert list(instance.all("Subscription")) == ["widgets"]


def test_to_steer_a_namespace_scoped_instance_also_needs_the_rule_in_the_manual(cluster, tmp_path):
    namespace = "steering"
    account = granted_instance(cluster, namespace)
    user = f"team-gitops:{account}"
    manifests = operator(tmp_path, namespace, "steer")
    with pytest.raises(
        RuntimeError, match=r'(?s)not currently held.*wavegate-constraint"\], Verbs:\["create" "patch"\]'
    ):
        apply(cluster, user, manifests, "--dry-run=server")
    [more] = re.findall(r"^- .*escalate.*", (ROOT / "docs/permissions.md").read_text(), re.MULTILINE)
    cluster.grant("team-gitops", account, yaml.safe_load(more), within=namespace)
    apply(cluster, user, manifests)


@pytest.mark.parametrize("name", ["with-preflights", "several-operators", "presync-gate"])
def test_the_default_instance_may_apply_it(cluster, name):
    manifests = example(name)
    for each in manifests:
        if each["metadata"].get("labels", {}).get("argocd.argoproj.io/managed-by") == "openshift-gitops":
            cluster.grant("openshift-gitops", "default-instance", ADMIN, within=each["metadata"]["name"])
    apply(cluster, "openshift-gitops:default-instance", manifests)
