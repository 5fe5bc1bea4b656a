"""A release of OpenShift, and what it rules out."""

import re
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.gitops.catalogs.model import Release
from wavegate.steps.approve.inspection.checks import max_openshift, min_kube_version

_KUBERNETES_AT_ZERO = {4: 13, 5: 36}
"""Since 4.3, each minor release has had the next Kubernetes: 4.19 has 1.32. 5.0 is the same release as 4.23."""


class Platform(NamedTuple):
    openshift: str
    kubernetes_minor: int

    def too_old_for(self, release: Release) -> str:
        """The patch release of Kubernetes is not known, so it is taken to be the first."""
        name, minimum = release.bundle.name, release.needs.min_kube_version
        concern = minimum and min_kube_version.too_old(name, minimum, f"1.{self.kubernetes_minor}.0")
        return f"{name} {concern.detail} on OpenShift {self.openshift}" if concern else ""

    def too_new_for(self, release: Release) -> str:
        maxima = release.bundle.max_openshift
        if max_openshift.allows(maxima, self.openshift):
            return ""
        written = listing(sorted(maxima))
        return (
            f"{release.bundle.name} has olm.maxOpenShiftVersion {written}, which blocks the upgrade to {self.openshift}"
        )


def platforms(current: str, target: str) -> tuple[Platform, Platform]:
    """Read the two flags. With no current release, it is the one before the target."""
    after = _parse("--openshift", target)
    if current:
        before = _parse("--current-openshift", current)
    else:
        minor = after.kubernetes_minor - 1
        major = 5 if minor >= _KUBERNETES_AT_ZERO[5] else 4
        before = Platform(f"{major}.{minor - _KUBERNETES_AT_ZERO[major]}", minor)
    if before.kubernetes_minor >= after.kubernetes_minor:
        raise UsageError(f"--current-openshift {current} must be an earlier release than --openshift {target}")
    return before, after


def _parse(flag: str, text: str) -> Platform:
    match = re.fullmatch(r"v?([45])\.([0-9]{1,2})(\.[0-9]+)?", text)
    if match is None or (int(match[1]), int(match[2])) < (4, 3):
        raise UsageError(f"{flag}: {text!r} is not a release of OpenShift from 4.3 on; write it as in 4.20")
    return Platform(f"{match[1]}.{int(match[2])}", _KUBERNETES_AT_ZERO[int(match[1])] + int(match[2]))
