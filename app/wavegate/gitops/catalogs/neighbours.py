"""How the operators of one namespace bear on each other: one may require another, or a range of its versions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.catalogs.model import Catalogs, Package, Release
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.manifests import may_share_namespace
from wavegate.rules import olm_ranges


class Neighbour(NamedTuple):
    operator: Operator
    package: Package | None
    """None if no catalog has its package and channel."""

    @property
    def release(self) -> Release | None:
        """Of its pin. An Automatic one follows its channel to the head."""
        if self.package is None:
            return None
        own = self.operator
        return self.package.releases.get(own.pin if own.is_manual else self.package.graph(own.channel).head)


def operators_near(operator: Operator, everyone: Sequence[Operator]) -> list[Operator]:
    """Another root counts if it names the namespace, unless it has this operator too, and so is another cluster's."""
    namespace = operator.subscription.namespace
    other_clusters = {each.build for each in everyone if each.package == operator.package}
    found = []
    for each in everyone:
        if each.build is operator.build:
            is_near = may_share_namespace(each.subscription.namespace, namespace)
        else:
            is_near = bool(namespace) and each.subscription.namespace == namespace and each.build not in other_clusters
        if is_near and each.package != operator.package:
            found.append(each)
    return found


def neighbours_of(operator: Operator, everyone: Sequence[Operator], catalogs: Catalogs) -> list[Neighbour]:
    found = []
    for each in operators_near(operator, everyone):
        package = catalogs.package(each.source, each.package)
        found.append(Neighbour(each, package if package and package.is_usable(each.channel) else None))
    return found


def range_conflicts(operator: Operator, release: Release, neighbours: Sequence[Neighbour]) -> Iterator[str]:
    """Name the required ranges that two pins of one root cannot both meet. OLM then plans nothing."""
    for neighbour in neighbours:
        other = neighbour.release
        if other is None or not neighbour.operator.is_manual or neighbour.operator.build is not operator.build:
            continue
        for needing, provider in ((release, other), (other, release)):
            versions = needing.required_ranges.get(provider.bundle.package)
            if versions and not olm_ranges.holds(versions, provider.version):
                yield (
                    f"{needing.bundle.name} requires package {provider.bundle.package} {versions}, "
                    f"but the repository has {provider.bundle.name}"
                )


def dependency_doubts(package: Package, start: str, hops: Sequence[str], neighbours: Sequence[Neighbour]) -> list[str]:
    """Say what could make OLM leave these hops, which were found without regard to dependencies."""
    others = [release for each in neighbours if (release := each.release)]
    doubts: dict[str, str] = {}
    # From the pin back, so that a requirement of several hops is told once, of the last.
    for release in (package.releases[each] for each in reversed(hops)):
        for requirement in _unmet(release, others):
            doubts.setdefault(requirement, f"{release.bundle.name} requires {requirement}")
        for other in others:
            for requirement in _left(other, package.releases.get(start), release):
                doubts.setdefault(
                    requirement,
                    f"{other.bundle.name} requires {requirement}, which {release.bundle.name} does not meet",
                )
    return list(doubts.values())


def _unmet(release: Release, others: list[Release]) -> Iterator[str]:
    for name, versions in release.required_ranges.items():
        pinned = [each for each in others if each.bundle.package == name]
        if not pinned:
            yield f"package {name} {versions}, whose version is not set beside it"
        elif outside := [each.bundle.name for each in pinned if not olm_ranges.holds(versions, each.version)]:
            yield f"package {name} {versions}, but the repository has {listing(outside)}"
    provided = {name for each in (release, *others) for name in each.bundle.provides}
    if missing := sorted(release.bundle.requires - provided - release.required_ranges.keys()):
        yield f"{listing(missing, limit=3)}, which no operator beside it provides"


def _left(other: Release, before: Release | None, after: Release) -> Iterator[str]:
    versions = other.required_ranges.get(after.bundle.package)
    if versions and not olm_ranges.holds(versions, after.version):
        yield f"package {after.bundle.package} {versions}"
    if before:
        yield from sorted(other.bundle.requires & (before.bundle.provides - after.bundle.provides))
