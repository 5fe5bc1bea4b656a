"""What an operator asks of the cluster's version."""

import re
from collections.abc import Collection

from wavegate.core.text import listing
from wavegate.formats.semantic_version import parse_version
from wavegate.rules.severities import Concern, Rule
from wavegate.rules.versions import is_full_version, parse_release

_SAME_RELEASE = {(4, 23): (5, 0)}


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


def _limit(text: str) -> tuple[int, int] | None:
    """OLM calls a value with a patch number or a suffix invalid."""
    return _minor(text) if re.fullmatch(r"v?[0-9]+\.[0-9]+(\.0+)?", text.strip()) else None


def _minor(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"v?([0-9]{1,9})\.([0-9]{1,9})(\..*)?", text.strip())
    release = (int(match[1]), int(match[2])) if match else None
    return _SAME_RELEASE.get(release, release) if release else None
