"""Where OLM can take an installed operator, by its resolver's own rules, and where a hook would."""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, cmp_to_key
from itertools import accumulate, pairwise
from typing import NamedTuple

from semver import Version

from wavegate.core.text import listing
from wavegate.rules import olm_ranges
from wavegate.rules.steps import ListedChannel
from wavegate.rules.versions import compare, release_of, version_in_name

_FAR = 2
"""A hook treats the entry just before its pin apart, so only from this many past OLM's offer are all pins alike."""

_Release = tuple[float, ...]


class Entry(NamedTuple):
    """One CSV in a channel, with the versions that it upgrades from."""

    name: str
    replaces: str = ""
    skips: tuple[str, ...] = ()
    skip_range: str = ""


class Route(NamedTuple):
    hops: list[str]
    """Each CSV after the first, up to the last. Empty if there is no route, or nowhere to go."""
    needs_steering: bool = False


class BrokenChannelError(ValueError):
    """With such a channel, OLM can resolve nothing in the namespace."""


def targets_of(entries: Sequence[Entry]) -> list[Entry]:
    """List the entries that an upgrade can end at, from the channel's head down its chain of `replaces`."""
    by_name = {each.name: each for each in entries}
    skipped = {name for each in entries for name in each.skips}
    heads = sorted(by_name.keys() - skipped - {each.replaces for each in entries})
    if len(heads) != 1:
        raise BrokenChannelError(f"has {len(heads)} heads ({listing(heads)})" if heads else "has no head")
    chain = {heads[0]: by_name[heads[0]]}
    current = by_name[heads[0]]
    while current.replaces in by_name:
        if current.replaces in chain:
            raise BrokenChannelError(f"has a cycle at {current.replaces}")
        current = by_name[current.replaces]
        chain[current.name] = current
    return [each for each in chain.values() if each.name not in skipped]


class UpgradeGraph:
    def __init__(
        self,
        channels: Sequence[Sequence[Entry]],
        versions: Mapping[str, Version],
        withdrawn: Collection[str] = (),
        barred: Collection[str] = (),
    ) -> None:
        """Take one channel or, for a Subscription that names none, all of them with the default first.

        OLM neither installs nor lists what is `withdrawn`. What is `barred` it lists, but cannot install here.
        """
        chains = [[each for each in targets_of(entries) if each.name not in withdrawn] for entries in channels]
        self._chains = [[each.name for each in chain] for chain in chains if chain]
        if not self._chains:
            raise BrokenChannelError("has only bundles with the property olm.deprecated")
        self._targets = [each for chain in chains for each in chain if each.name not in barred]
        self._entries = [each for entries in channels for each in entries]
        self._listed = {each.name for each in self._entries if each.name not in withdrawn}
        self._versions = versions
        self._successors: dict[str, dict[str, None]] = {}
        self._offered: dict[str, list[str]] = {}
        self._forebears: dict[str, set[str]] = {}
        self._trunks: dict[tuple[str, bool, bool], tuple[list[str], list[int]]] = {}

    @property
    def head(self) -> str:
        return self._chains[0][0]

    @cached_property
    def targets(self) -> Collection[str]:
        """The CSVs that an upgrade can end at, nearest the head first."""
        return dict.fromkeys(each.name for each in self._targets)

    def version_of(self, csv_name: str) -> Version | None:
        """An installed CSV need not be in the catalog, and then only its name tells."""
        return self._versions.get(csv_name) or version_in_name(csv_name)

    def successors(self, installed: str) -> Collection[str]:
        """Give what can replace a CSV, nearest the head first. OLM offers the first, and any other if steered."""
        if installed not in self._successors:
            near = {*self._naming.get(installed, ())}
            if version := self.version_of(installed):
                near.update(self._spanning(release_of(version)))
            entries = (self._targets[index] for index in sorted(near))
            names = (each.name for each in entries if each.name != installed and self.edge(installed, each))
            self._successors[installed] = dict.fromkeys(names)
        return self._successors[installed]

    def offer(self, installed: str) -> str:
        return next(iter(self.successors(installed)), "")

    def edge(self, installed: str, entry: Entry) -> str:
        """Name the field of the entry that lets it replace this CSV. Empty if none does."""
        if entry.replaces == installed:
            return "replaces"
        if installed in entry.skips:
            return "skips"
        version = self.version_of(installed)
        if entry.skip_range and version is not None and olm_ranges.holds(entry.skip_range, version):
            return f"skipRange {entry.skip_range}"
        return ""

    def reason_for(self, installed: str, successor: str) -> str:
        return next(filter(None, (self.edge(installed, each) for each in self._by_name[successor])), "")

    def closed_to(self, installed: str) -> list[str]:
        """List the entries that have an edge from this CSV, but to which OLM never upgrades."""
        closed = (each for each in self._entries if each.name not in self.targets and each.name != installed)
        return [each.name for each in closed if self.edge(installed, each)]

    def skipping(self, csv_name: str) -> list[str]:
        return [each.name for each in self._entries if csv_name in each.skips]

    def offered(self, installed: str) -> list[str]:
        """List the hops that OLM takes unaided, to the channel's end."""
        if installed not in self._offered:
            passed, current = {installed: None}, installed
            while (current := self.offer(current)) and current not in passed:
                passed[current] = None
            self._offered[installed] = list(passed)[1:]
        return self._offered[installed]

    def is_behind(self, csv_name: str, other: str) -> bool:
        """Tell whether the other replaces or skips this CSV, directly or not, whatever the numbers say.

        A `skipRange` does not count. It compares numbers, so it can lead back from a rebuild or a new numbering.
        """

        def superseded_by(name: str) -> Iterable[str]:
            return (one for each in self._by_name.get(name, ()) for one in (each.replaces, *each.skips) if one)

        if other not in self._forebears:
            self._forebears[other] = set(_search(other, superseded_by)) - {other}
        return csv_name in self._forebears[other]

    def ahead_of(self, csv_name: str) -> list[str]:
        """List the targets between a CSV and the head, nearest the head first. Not each need have a route."""
        found: list[str] = []
        # Of several channels, one whose head can be upgraded further is the older.
        for chain in sorted(self._chains, key=lambda each: bool(self.successors(each[0]))):
            ways_in = [csv_name] if csv_name in chain else _search(csv_name, self.successors)
            found += chain[: max((index + 1 for index, each in enumerate(chain) if each in ways_in), default=0)]
        return [each for each in dict.fromkeys(found) if each != csv_name and not self.is_behind(each, csv_name)]

    def is_dead_end(self, installed: str, csv_name: str) -> bool:
        """Tell whether an upgrade to this CSV gives up the last route to a head."""
        return not self.leads_on(csv_name) and self.leads_on(installed)

    def leads_on(self, csv_name: str) -> bool:
        """Tell whether it is a head, or has a route to one."""
        return csv_name in self._leading_on or any(self.route(csv_name, chain[0]).hops for chain in self._chains)

    def reachable_from(self, *csv_names: str) -> set[str]:
        """They count too."""
        return set(_search("", lambda name: self.successors(name) if name else csv_names)) - {""}

    def route(self, installed: str, pin: str) -> Route:
        """Give the unaided route if it comes to the pin, and otherwise a shortest one."""
        offered = self.offered(installed)
        if pin in offered:
            return Route(offered[: offered.index(pin) + 1])
        hops = _path(_search(installed, self.successors, pin), pin)
        return Route(hops, needs_steering=bool(hops))

    def hops_of_a_hook(self, installed: str, pin: str, *, step: bool = True, steer: bool = True) -> list[str]:
        """List the CSVs that a hook with these settings would approve. They end at the pin only if it gets there."""
        hops = self._shared_start(installed, pin, step=step, steer=steer)
        current = hops[-1] if hops else installed
        while current != pin and (current := self._next_hop(current, pin, step=step, steer=steer)):
            if current in hops:
                break
            hops.append(current)
        return hops

    def pins_of_a_hook(self, installed: str, pin: str, *, step: bool = True, steer: bool = True) -> list[str]:
        """List pins that lead a hook to this one, with a sync for each, and none going back. Empty if none do."""

        def reaches(start: str, end: str) -> bool:
            hops = self.hops_of_a_hook(start, end, step=step, steer=steer)
            return hops[-1:] == [end] and (self._is_rising(start, end) or not self.is_behind(end, start))

        def next_pins(start: str) -> Iterable[str]:
            return (each for each in (pin, *self.successors(start)) if reaches(start, each))

        way = _path(_search(installed, next_pins, pin), pin)
        if not step:
            return way
        pins = [installed]
        while way:
            pins.append(next(each for each in reversed(way) if reaches(pins[-1], each)))
            way = way[way.index(pins[-1]) + 1 :]
        return pins[1:]

    def _next_hop(self, installed: str, pin: str, *, step: bool, steer: bool) -> str:
        offer, successors = self.offer(installed), self.successors(installed)
        if offer in ("", pin):
            return offer
        if self._is_rising(installed, offer, pin):
            if pin in successors:
                return pin if steer else ""
            # The rule then reads only the entries on the way, and takes one hop for all pins far enough past the offer.
            start, end = self._place_of(installed), min(self._place_of(pin), self._place_of(offer) + _FAR)
            listing = ListedChannel(self._in_order[max(start, 0) : end + 1][::-1], [self.head], self._versions_of)
            pin = self._in_order[end]
        else:
            listing = self._listing
        is_step = step and listing.is_step(installed, offer, pin)
        # With one successor, asking OLM for another step only comes back to its offer.
        if is_step and (not steer or len(successors) == 1 or listing.is_cautious(installed, offer, pin)):
            return offer
        if not steer or listing.is_behind(installed, pin):
            return ""
        for choice in map(set, listing.choices(installed, pin, offer) if step else [[pin]]):
            if allowed := [each for each in successors if each in choice]:
                return allowed[0]
        return ""

    def _shared_start(self, installed: str, pin: str, *, step: bool, steer: bool) -> list[str]:
        """Give the first hops: while the pin is far, those toward the head. So to ask of all pins is linear."""
        if not self._is_rising(installed, pin):
            return []
        if (installed, step, steer) not in self._trunks:
            hops, horizons, current = [], [], installed
            while self._is_rising(current, offer := self.offer(current)):
                following = self._next_hop(current, self.head, step=step, steer=steer)
                if not self._is_rising(current, following):
                    break
                hops.append(current := following)
                horizons.append(self._place_of(offer) + _FAR)
            self._trunks[installed, step, steer] = hops, list(accumulate(horizons, max))
        hops, horizons = self._trunks[installed, step, steer]
        return hops[: bisect_right(horizons, self._place_of(pin))]

    def _is_rising(self, installed: str, *later: str) -> bool:
        """Tell whether the channel's numbers are in its order, and these entries of it come after the installed CSV."""
        version = self.version_of(installed)
        if not self._in_order or version is None or any(each not in self._listed for each in later):
            return False
        return all(release_of(version) < release_of(self._versions[each]) for each in later)

    def _place_of(self, csv_name: str) -> int:
        """One that is not listed is at the entry before it."""
        version = self.version_of(csv_name)
        assert version is not None
        return bisect_right(self._in_order, release_of(version), key=lambda each: release_of(self._versions[each])) - 1

    @cached_property
    def _in_order(self) -> list[str]:
        """The listed entries, the lowest first. Empty unless each is another release, and they rise up to the head."""
        if len(self._chains) > 1 or any(each not in self._versions for each in self._listed):
            return []
        releases = {each: release_of(self._versions[each]) for each in self._listed}
        names = sorted(releases, key=releases.__getitem__)
        is_rising = all(releases[later] > releases[earlier] for later, earlier in pairwise(self._chains[0]))
        return names if is_rising and names[-1] == self.head and len(set(releases.values())) == len(names) else []

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for each in self._entries:
            found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def _naming(self) -> dict[str, list[int]]:
        """The targets that replace or skip each CSV."""
        found: dict[str, list[int]] = {}
        for index, each in enumerate(self._targets):
            for name in (each.replaces, *each.skips):
                found.setdefault(name, []).append(index)
        return found

    def _spanning(self, release: _Release) -> Iterator[int]:
        """Give the targets whose skipRange may hold this release, without looking at all of a long channel."""
        for position in range(bisect_left(self._spans, (release,)), len(self._spans)):
            if self._lowest_from[position] > release:
                return
            _, lowest, index = self._spans[position]
            if lowest <= release:
                yield index

    @cached_property
    def _lowest_from(self) -> list[_Release]:
        """For each of the spans, the lowest release that it or a later one holds."""
        return list(accumulate((lowest for _, lowest, _ in reversed(self._spans)), min))[::-1]

    @cached_property
    def _spans(self) -> list[tuple[_Release, _Release, int]]:
        """The highest and the lowest release that each target's skipRange may hold, in order."""
        spans = {index: olm_ranges.span(each.skip_range) for index, each in enumerate(self._targets) if each.skip_range}
        return sorted(
            (release_of(highest) if highest else (math.inf,), release_of(lowest) if lowest else (), index)
            for index, (lowest, highest) in spans.items()
        )

    @cached_property
    def _leading_on(self) -> set[str]:
        """The heads, and what plainly leads to one."""
        found = {chain[0] for chain in self._chains}
        for each in self._targets:
            if each.name in found:
                found.update((each.replaces, *each.skips))
        return found

    @cached_property
    def _listing(self) -> ListedChannel:
        names = (each for each in self._by_name if each in self._listed)
        known = {each: version for each in names if (version := self.version_of(each))}
        by_version = cmp_to_key(compare)
        entries = sorted(known, key=lambda name: by_version(known[name]), reverse=True)
        return ListedChannel(entries, [chain[0] for chain in self._chains], self._versions_of)

    def _versions_of(self, first: str, second: str) -> tuple[Version, Version] | None:
        left, right = self.version_of(first), self.version_of(second)
        return None if left is None or right is None else (left, right)


def _search(start: str, following: Callable[[str], Iterable[str]], goal: str = "") -> dict[str, str]:
    """Go breadth first until the goal is found. Gives each name that was found, with the one that led to it."""
    came_from, waiting = {start: ""}, deque([start])
    while waiting:
        current = waiting.popleft()
        for name in following(current):
            if name not in came_from:
                came_from[name] = current
                waiting.append(name)
            if name == goal:
                return came_from
    return came_from


def _path(came_from: Mapping[str, str], goal: str) -> list[str]:
    """Leaves out the start."""
    path = []
    while came_from.get(goal):
        path.append(goal)
        goal = came_from[goal]
    return path[::-1]
