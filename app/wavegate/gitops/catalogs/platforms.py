"""Releases of OpenShift, and the versions of an operator that each rules out."""

import re
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.gitops.catalogs.packages import Release
from wavegate.steps.approve.inspection.checks import max_openshift, min_kube_version

_KUBERNETES_AT_ZERO = {4: 13, 5: 36}
"""Since 4.3, each minor release has had the next Kubernetes: 4.19 has 1.32. 5.0 is the same release as 4.23."""


class Platform(NamedTuple):
    """A release of OpenShift, and what it rules out."""

    openshift: str
    kubernetes_minor: int

    def too_old_for(self, release: Release) -> str:
        """The patch release of Kubernetes is not known, so it is taken to be the first."""
        name, minimum = release.bundle.name, release.needs.min_kube_version
        concern = minimum and min_kube_version.too_old(name, minimum, f"1.{self.kubernetes_minor}.0")
        return f"{name} {concern.detail} on OpenShift {self.openshift}" if concern else ""

    def rules_out(self, release: Release) -> str:
        """Like `too_old_for`, but only if no patch release would do."""
        is_same_minor = re.fullmatch(rf"v?1\.{self.kubernetes_minor}\.[0-9]+.*", release.needs.min_kube_version)
        return "" if is_same_minor else self.too_old_for(release)

    def too_new_for(self, release: Release) -> str:
        maxima = release.bundle.max_openshift
        if max_openshift.allows(maxima, self.openshift):
            return ""
        written = listing(sorted(maxima))
        return (
            f"{release.bundle.name} has olm.maxOpenShiftVersion {written}, which blocks the upgrade to {self.openshift}"
        )


def platforms_between(current: str, target: str) -> list[Platform]:
    """List every release from one X.Y to another. With no current release, it is the one before the target."""
    last = platform_of(target)
    first = platform_of(current) if current else _with_kubernetes(last.kubernetes_minor - 1)
    if first.kubernetes_minor > last.kubernetes_minor:
        raise UsageError(f"--current-openshift {current} must be an earlier release than --openshift {target}")
    between = map(_with_kubernetes, range(first.kubernetes_minor + 1, last.kubernetes_minor))
    return [last] if first.kubernetes_minor == last.kubernetes_minor else [first, *between, last]


def _with_kubernetes(minor: int) -> Platform:
    major = 5 if minor >= _KUBERNETES_AT_ZERO[5] else 4
    return Platform(f"{major}.{minor - _KUBERNETES_AT_ZERO[major]}", minor)


def platform_of(release: str) -> Platform:
    major, minor = map(int, release.split("."))
    return Platform(release, _KUBERNETES_AT_ZERO[major] + minor)
