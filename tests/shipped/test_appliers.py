"""The examples, applied under stand-ins for the roles of OpenShift GitOps, on a cluster with the policy."""

import re

import pytest
import yaml

from lab import ROOT
from lab.api import Api, ApiError
from lab.cluster import control_plane
from lab.processes import eventually
from lab.stand_in import crds, gitops_operator
from tests.shipped.set_up import SET_UP, built_hook, may
from tests.support.gitops import built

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
        started.kubectl("apply", "-k", SET_UP / "kubernetes")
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


def test_a_namespace_scoped_instance_needs_the_grant_and_the_patch_and_is_not_confined(cluster, tmp_path):
    account, namespace = "team-argocd-application-controller", "team"
    user = f"team-gitops:{account}"
    cluster.grant("team-gitops", account, ADMIN, within=namespace)
    [patch] = re.findall(r"```yaml\n(patches:\n[^`]*RoleBinding[^`]*)```", (ROOT / "docs/install.md").read_text())
    manifests = built_hook(tmp_path / "patched", namespace, own_lines=patch)
    assert {each["metadata"]["namespace"] for each in manifests} == {namespace}
    with pytest.raises(RuntimeError, match="not currently held"):
        apply(cluster, user, manifests, "--dry-run=server")
    cluster.kubectl("-n", namespace, "apply", "-f", ROOT / "manifests/argocd/namespace-grant.yaml")
    eventually(lambda: may(cluster, user, "patch", "installplans", namespace), "the grant")
    with pytest.raises(RuntimeError, match=r'"clusterrolebindings" .* at the cluster scope'):
        apply(cluster, user, built_hook(tmp_path / "as-shipped", namespace), "--dry-run=server")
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
    assert may(cluster, f"{namespace}:wavegate-widgets", "delete", "installplans", namespace)
    instance.patch("Subscription", "widgets", **change)
    assert instance.get("Subscription", "widgets")["spec"]["channel"] == "other"
    instance.delete("Subscription", "widgets")
    apply(cluster, user, manifests)
    assert list(instance.all("Subscription")) == ["widgets"]


@pytest.mark.parametrize("name", ["with-preflights", "several-operators", "presync-gate"])
def test_the_default_instance_may_apply_it(cluster, name):
    manifests = example(name)
    for each in manifests:
        if each["metadata"].get("labels", {}).get("argocd.argoproj.io/managed-by") == "openshift-gitops":
            cluster.grant("openshift-gitops", "default-instance", ADMIN, within=each["metadata"]["name"])
    apply(cluster, "openshift-gitops:default-instance", manifests)
