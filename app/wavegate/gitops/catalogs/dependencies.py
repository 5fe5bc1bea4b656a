"""How the operators of one namespace bear on each other: one may require another, or a range of its versions."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.catalogs import hook_limits
from wavegate.gitops.catalogs.model import CatalogPackage, Release
from wavegate.gitops.catalogs.moves import Move, Obstacle, ObstacleKind
from wavegate.rules import olm_ranges


class _Way(NamedTuple):
    """The versions that a pinned neighbour runs during the sync."""

    package: CatalogPackage
    csv_names: tuple[str, ...]


class Barred(NamedTuple):
    names: frozenset[str]
    obstacles: dict[str, Obstacle]


def barred(package: CatalogPackage, neighbours: Sequence[Move]) -> Barred:
    """Find the versions that OLM cannot install at any moment of the sync."""
    return _barred(package, _ways(package, neighbours))


@functools.cache
def _barred(package: CatalogPackage, ways: tuple[_Way, ...]) -> Barred:
    found = {}
    for other, csv_names in ways:
        for name in package.releases:
            clashes = (_clash(package, name, other, each) for each in csv_names)
            if all(clashes) and (last := _clash(package, name, other, csv_names[-1])):
                found[name] = last
    return Barred(frozenset(found), found)


def clash_of_pins(move: Move, neighbours: Sequence[Move]) -> Obstacle | None:
    package, _, pin, _ = move.after
    assert package is not None
    ways = _ways(package, neighbours) if move.is_pinned else ()
    return next(filter(None, (_clash(package, pin, each.package, each.csv_names[-1]) for each in ways)), None)


def lags_behind(one: CatalogPackage, own: str, other: CatalogPackage, theirs: str) -> bool:
    """Tell whether the two do not fit together, and a later version of the first is the cure."""
    of_mine, of_theirs = _unmet_range(one, own, other, theirs), _unmet_range(other, theirs, one, own)
    return bool((of_mine and of_mine.too_new) or (of_theirs and not of_theirs.too_new))


def _ways(package: CatalogPackage, neighbours: Sequence[Move]) -> tuple[_Way, ...]:
    found = []
    for each in neighbours:
        other, channel, pin, _ = each.after
        if (
            other
            and each.is_pinned
            and (other.name in package.required_packages or package.name in other.required_packages)
        ):
            start = each.before.csv if each.before else pin
            hops = (
                hook_limits.hops(each.approvers, other.graph(channel), start, pin) if other.is_usable(channel) else ()
            )
            found.append(_Way(other, tuple(dict.fromkeys([start, *(hops or ()), pin]))))
    return tuple(found)


def _clash(one: CatalogPackage, own: str, other: CatalogPackage, theirs: str) -> Obstacle | None:
    return _unmet_range(one, own, other, theirs) or _unmet_range(other, theirs, one, own)


def _unmet_range(needing: CatalogPackage, own: str, provider: CatalogPackage, theirs: str) -> Obstacle | None:
    release, version = needing.releases.get(own), provider.version_of(theirs)
    for name, wanted in release.required_ranges if release else ():
        if name == provider.name and version is not None and not olm_ranges.holds(wanted, version):
            _, highest = olm_ranges.span(wanted)
            reason = f"{own} requires {name} {wanted}, which {theirs} does not meet; choose pins that fit together"
            return Obstacle(
                ObstacleKind.DEPENDENCY, reason.__str__, too_new=provider if highest and highest <= version else None
            )
    return None


def doubts(move: Move, hops: Sequence[str], neighbours: Sequence[Move]) -> Iterator[tuple[ObstacleKind, str]]:
    """OLM may install or move another operator to meet a requirement, or take another route."""
    package = move.after.package
    assert package is not None
    for other, csv_names in _ways(package, neighbours):
        # Steering lets a neighbour stay, or go to its pin.
        ends = csv_names[0], csv_names[-1]
        if lone := next((hop for hop in hops if all(_clash(package, hop, other, each) for each in ends)), ""):
            yield (
                ObstacleKind.NOT_CHECKED,
                f"{lone} fits only a version that {other.name} passes through; pin both there first",
            )
    others = list(filter(None, map(_release_of, neighbours)))
    before = package.releases.get(move.before.csv) if move.before else None
    found: dict[str, str] = {}
    # From the pin back, so that a requirement of several hops is told once, of the last.
    for release in (package.releases[each] for each in reversed(hops)):
        provided = {name for each in (release, *others) for name in each.bundle.provides}
        for name in sorted(release.bundle.requires - provided):
            found.setdefault(name, f"{release.bundle.name} requires {name}, which no operator beside it provides")
        for each in others if before else ():
            if before and (lost := each.bundle.requires & (before.bundle.provides - release.bundle.provides)):
                reason = f"{each.bundle.name} requires {listing(sorted(lost))}, which {release.bundle.name} drops"
                found.setdefault(each.bundle.name, reason)
    for neighbour in (each for each in neighbours if not each.is_pinned):
        provider, head = neighbour.after.package, _release_of(neighbour)
        if provider and head and (clash := _clash(package, hops[-1], provider, head.bundle.name)):
            found[provider.name] = clash.explain()
    yield from ((ObstacleKind.DEPENDENCY, f"OLM may not take this route: {each}") for each in list(found.values())[:3])


def _release_of(neighbour: Move) -> Release | None:
    """One with no pin follows its channel to the head."""
    package, channel, pin, _ = neighbour.after
    if not (package and package.is_usable(channel)):
        return None
    return package.releases.get(pin if neighbour.is_pinned else package.graph(channel).head)
