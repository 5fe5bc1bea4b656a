"""A stand-in for the operator of OpenShift GitOps: the rights that it gives its default instance."""

import contextlib
from collections.abc import Iterator

from lab.api import Object
from lab.cluster import Cluster
from lab.processes import repeating

_ACCOUNT = "openshift-gitops-application-controller"
_MANAGED = "argocd.argoproj.io/managed-by"

CLUSTER_RULES: list[Object] = [
    {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]},
    {"apiGroups": ["operators.coreos.com", "rbac.authorization.k8s.io"], "resources": ["*"], "verbs": ["*"]},
    {"apiGroups": [""], "resources": ["namespaces", "configmaps"], "verbs": ["*"]},
]


@contextlib.contextmanager
def default_instance(cluster: Cluster, home: str) -> Iterator[str]:
    """Give its token. It becomes `admin` of each namespace that is labelled for it."""
    cluster.grant(home, _ACCOUNT, CLUSTER_RULES, cluster_wide=True)
    cluster.grant(home, _ACCOUNT, [{"apiGroups": ["argoproj.io"], "resources": ["*"], "verbs": ["*"]}])
    granted: set[str] = set()

    def follow_labels() -> None:
        for name, namespace in cluster.api.all("Namespace").items():
            if namespace["metadata"]["labels"].get(_MANAGED) == "openshift-gitops" and name not in granted:
                granted.add(name)
                subject = {"kind": "ServiceAccount", "name": _ACCOUNT, "namespace": home}
                role = {"kind": "ClusterRole", "name": "admin"}
                cluster.api.within(name).create("RoleBinding", _ACCOUNT, roleRef=role, subjects=[subject])

    with repeating(follow_labels, 0.2):
        yield cluster.token(home, _ACCOUNT)
