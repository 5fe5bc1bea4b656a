"""Everything that can stop an install before its first write."""

from collections.abc import Iterator, Mapping, Sequence

from wavegate.core.results import Level, Result
from wavegate.core.wording import Wording
from wavegate.kube.client import Client
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import RawObject
from wavegate.rules import crd_safety
from wavegate.rules.severities import Concern, Severities, as_results
from wavegate.steps.providers import permissions, validation
from wavegate.steps.providers.cluster_state import ClusterState
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.kinds import CRD
from wavegate.steps.providers.planning import Package


def as_clusterctl_does(
    cluster: ClusterState, packages: Sequence[Package], contracts: Mapping[Installed, str], core: str, stored: str
) -> Iterator[validation.Problem]:
    yield from validation.duplicates([*cluster.installed, *(each.entry for each in packages if each.entry)])
    yield from validation.contracts(contracts, core, stored)
    for package in packages:
        yield from validation.crd_names(package.label, (each.manifest for each in package.documents))


def of_live_crds(
    client: Client, cluster: ClusterState, packages: Sequence[Package], severities: Severities, wording: Wording
) -> Iterator[Result]:
    """`clusterctl delete` leaves CRDs and their objects behind, and so a first install may be an upgrade of them."""
    replacing = [
        manifest
        for package in packages
        for _, manifest in package.documents
        if manifest["kind"] == CRD and manifest["metadata"]["name"] in cluster.crds
    ]
    for manifest, (deleting, concerns) in in_parallel(client, _compare, replacing):
        title = f"CRD {manifest['metadata']['name']}"
        if deleting:
            yield Result(Level.FAIL, title, "it is being deleted; run again once it is gone")
        yield from as_results(title, concerns, severities, wording)


def _compare(client: Client, manifest: RawObject) -> tuple[bool, list[Concern]]:
    live = client.find(permissions.CRDS, "", manifest["metadata"]["name"])
    return ("deletionTimestamp" in live["metadata"], crd_safety.compare(live, manifest)) if live else (False, [])
