"""What the cluster already has: its CRDs, the installed providers and cert-manager."""

from typing import NamedTuple

from wavegate.core.errors import RefusedError
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.rules.versions import parse_release, release_of
from wavegate.steps.context import Context
from wavegate.steps.providers import cert_manager, inventory, permissions
from wavegate.steps.providers.applying import wait_for_crds

_OLDEST_KUBERNETES = (1, 20, 0)
_CLUSTERS = "clusters.cluster.x-k8s.io"


class ClusterState(NamedTuple):
    crds: frozenset[str]
    installed: list[inventory.Installed]
    cert_manager: cert_manager.State


def read(context: Context) -> ClusterState:
    client = context.client
    server = client.get_path("/version").get("gitVersion", "")
    if (version := parse_release(server)) and release_of(version) < _OLDEST_KUBERNETES:
        raise RefusedError(f"the cluster is {server}, and Cluster API needs Kubernetes 1.20 or newer")
    crds = client.list(Query(permissions.CRDS, metadata_only=True), _brief_metadata).items
    installed = []
    if crd := client.find(permissions.CRDS, "", str(inventory.RESOURCE)):
        inventory.require_usable(crd)
        # Until it is served, a list would answer 404.
        wait_for_crds(context, [crd])
        installed = inventory.read(client)
    return ClusterState(frozenset(each["name"] for each in crds), installed, cert_manager.state(client, crds))


def stored_contract(context: Context) -> str:
    """The installed core's contract is the version in which it stores Clusters. Asking here needs no repository."""
    crd = context.client.find(permissions.CRDS, "", _CLUSTERS)
    return str(next((each["name"] for each in crd["spec"]["versions"] if each["storage"]), "")) if crd else ""


def _brief_metadata(crd: RawObject) -> RawObject:
    return {key: crd["metadata"].get(key) for key in ("name", "labels", "annotations")}
