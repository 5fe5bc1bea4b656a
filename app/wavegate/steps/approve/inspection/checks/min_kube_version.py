"""A CSV can ask for a newer Kubernetes. OLM notices only after the approval."""

from collections.abc import Iterator

from wavegate.formats.semantic_version import parse_version
from wavegate.rules.severities import Concern, Rule
from wavegate.rules.versions import is_full_version, parse_release
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    minimum = contents.needs.min_kube_version
    if minimum and (concern := too_old(contents.bundle.name, minimum, cluster.server_version)):
        yield concern


def too_old(csv_name: str, minimum: str, server: str) -> Concern | None:
    wanted, actual = parse_version(minimum), parse_release(server)
    if wanted is None or not is_full_version(minimum):
        detail = f"has minKubeVersion {minimum!r}, which OLM can never meet, as it is not MAJOR.MINOR.PATCH"
        return Concern(Rule.MIN_KUBE_VERSION, f"CSV {csv_name}", detail, "pin another version")
    if actual is None:
        return Concern(Rule.NOT_CHECKED, f"minKubeVersion of {csv_name}", f"was not checked: the cluster is {server!r}")
    if actual >= wanted:
        return None
    detail = f"has minKubeVersion {minimum}, but the cluster is {server}"
    return Concern(Rule.MIN_KUBE_VERSION, f"CSV {csv_name}", detail, "upgrade the cluster first")
