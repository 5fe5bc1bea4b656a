"""distribution: which Kubernetes this is, by the traces that each leaves. Several can be true at once."""

from collections.abc import Sequence

from wavegate.core import log
from wavegate.core.results import Level
from wavegate.core.text import listing, suggestion
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model.nodes import ClusterNode, NodeTest
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds, split_equality
from wavegate.steps.preflight.runtime.check import API_GROUPS, NODES, PreflightCheck


def _provider(prefix: str) -> NodeTest:
    return lambda node: node.provider_id.startswith(f"{prefix}:")


def _label(*keys: str, value: str | None = None) -> NodeTest:
    return lambda node: any(key in node.labels and value in (None, node.labels[key]) for key in keys)


_ON_A_NODE: dict[str, NodeTest] = {
    "aks": _label("kubernetes.azure.com/role"),
    "digitalocean": _provider("digitalocean"),
    "dockerdesktop": lambda node: node.os_image == "Docker Desktop",
    "eks": _provider("aws"),
    "embeddedcluster": _label("kots.io/embedded-cluster-role"),
    "gke": _provider("gce"),
    "ibm": _provider("ibm"),
    "ibmcloud": _provider("ibm"),
    "k0s": _label("node.k0sproject.io/role"),
    "k3s": _label("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type", value="k3s"),
    "kind": _provider("kind"),
    "kurl": _label("kurl.sh/cluster", value="true"),
    "microk8s": _label("microk8s.io/cluster", value="true"),
    "minikube": _label("minikube.k8s.io/version"),
    "oke": _label("oci.oraclecloud.com/fault-domain"),
    "rke2": lambda node: "rke2.io/node-args" in node.annotation_keys,
    "tanzu": _label("run.tanzu.vmware.com/kubernetesDistributionVersion"),
}
_BY_API_GROUP = {
    # apps.openshift.io is absent where the DeploymentConfig capability is turned off.
    "openshift": {"apps.openshift.io", "config.openshift.io"},
    "tanzu": {"run.tanzu.vmware.com"},
}
_KNOWN = _ON_A_NODE.keys() | _BY_API_GROUP.keys()
_is_control_plane = _label("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane")


def build(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    names = {_normalised(outcome.when.lstrip("=! ")) for outcome in outcomes if outcome.when}
    for name in sorted(names - _KNOWN):
        log.warning(f"{spec.place}: {name} is no known distribution{suggestion(name, _KNOWN)}; it never matches")

    def judge(groups: frozenset[str], nodes: Sequence[ClusterNode] = ()) -> CheckOutcome:
        found = _detect(groups, nodes)

        def holds(when: str) -> bool:
            equal, name = split_equality(when)
            return _normalised(name) in _KNOWN and (_normalised(name) in found) is equal

        described = f"the distribution is {listing(sorted(found)) or 'none of those named'}"
        return first_that_holds(outcomes, holds, found=described, otherwise=Level.WARN)

    # A spec that only asks about OpenShift needs no cluster-wide permission.
    needed = (API_GROUPS,) if names.isdisjoint(_ON_A_NODE) else (API_GROUPS, NODES)
    return PreflightCheck("Kubernetes Distribution", needed, judge)


def _detect(groups: frozenset[str], nodes: Sequence[ClusterNode]) -> set[str]:
    found = {name for name, evidence in _ON_A_NODE.items() if any(map(evidence, nodes))}
    found |= {name for name, served in _BY_API_GROUP.items() if served & groups}
    # EKS hides its control plane; a cluster on AWS that shows one is somebody's own.
    return found - {"eks"} if any(map(_is_control_plane, nodes)) else found


def _normalised(name: str) -> str:
    return name.lower().replace("-", "")
