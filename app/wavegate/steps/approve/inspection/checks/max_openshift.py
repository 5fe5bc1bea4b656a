"""An operator can block the next minor upgrade of OpenShift."""

import re
from collections.abc import Collection, Iterator

from wavegate.core.text import listing
from wavegate.rules.severities import Concern, Rule
from wavegate.steps.approve import permissions
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents

_SAME_RELEASE = {(4, 23): (5, 0)}


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    bundle = contents.bundle
    if not bundle.max_openshift:
        return
    # Discovery is open to all, so it tells another distribution from a missing permission.
    if cluster.client.find_path(f"/apis/{permissions.CLUSTER_VERSIONS.resource.api_version}") is None:
        return
    status = (cluster.client.find(permissions.CLUSTER_VERSIONS, "", "version") or {}).get("status") or {}
    version = (status.get("desired") or {}).get("version")
    if version and (concern := blocks_upgrade(bundle.name, bundle.max_openshift, version)):
        yield concern


def blocks_upgrade(csv_name: str, maxima: Collection[str], openshift: str) -> Concern | None:
    limit, current = _limit(min(maxima)), _minor(openshift)
    if len(maxima) > 1 or limit is None:
        why = "which OLM cannot read, and that"
    elif current is None or limit > current:
        return None
    else:
        why = "which"
    return Concern(
        Rule.MAX_OPENSHIFT_VERSION,
        f"CSV {csv_name}",
        f"has olm.maxOpenShiftVersion {listing(sorted(maxima))}, {why} will block the next minor upgrade "
        f"of OpenShift {openshift}",
    )


def allows(maxima: Collection[str], openshift: str) -> bool:
    """Tell whether a cluster with this CSV installed may be upgraded to the release."""
    if not maxima:
        return True
    limit, target = _limit(min(maxima)), _minor(openshift)
    return len(maxima) == 1 and limit is not None and target is not None and limit >= target


def _limit(text: str) -> tuple[int, int] | None:
    """OLM calls a value with a patch number or a suffix invalid."""
    return _minor(text) if re.fullmatch(r"v?[0-9]+\.[0-9]+(\.0+)?", text.strip()) else None


def _minor(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"v?([0-9]{1,9})\.([0-9]{1,9})(\..*)?", text.strip())
    release = (int(match[1]), int(match[2])) if match else None
    return _SAME_RELEASE.get(release, release) if release else None
