"""How the operators of one namespace bear on each other: they share each InstallPlan, and may need each other."""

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
    installed: str
    """Its pin, or the one before if the same change moves it."""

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
        found.append(Neighbour(each, package if package and package.is_usable(each.channel) else None, each.pin))
    return found


def unwanted_offer(neighbour: Neighbour, plans: int, *, steps: bool) -> str:
    """Name what OLM would put into one of the next plans for a Manual neighbour, and a hook would not approve."""
    own = neighbour.operator
    if neighbour.package is None or not (own.is_manual and own.pin):
        return ""
    offered = neighbour.package.graph(own.channel).offered(neighbour.installed)
    wanted = offered[: offered.index(own.pin) + 1] if steps and own.pin in offered else [own.pin]
    return next((each for each in offered[:plans] if each not in wanted), "")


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
