"""Where OLM can take an installed operator, by its resolver's own rules. Dependencies are left out."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, cmp_to_key
from typing import NamedTuple

from semver import Version

from wavegate.core.text import listing
from wavegate.rules import olm_ranges
from wavegate.rules.steps import Listing
from wavegate.rules.versions import compare, version_in_name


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
    def __init__(self, channels: Sequence[Sequence[Entry]], versions: Mapping[str, Version]) -> None:
        """Take one channel or, for a Subscription that names none, all of them with the default first."""
        chains = [targets_of(entries) for entries in channels]
        self._targets = [each for chain in chains for each in chain]
        self._chains = [[each.name for each in chain] for chain in chains]
        self._entries = [each for entries in channels for each in entries]
        self._versions = versions
        self._successors: dict[str, list[str]] = {}
        self._forebears: dict[str, set[str]] = {}
        self._next_hops: dict[tuple[str, str, bool, bool], str] = {}

    @property
    def head(self) -> str:
        return self._targets[0].name

    @property
    def targets(self) -> list[str]:
        """The CSVs that an upgrade can end at, nearest the head first."""
        return list(dict.fromkeys(each.name for each in self._targets))

    def is_target(self, csv_name: str) -> bool:
        return any(each.name == csv_name for each in self._targets)

    def version_of(self, csv_name: str) -> Version | None:
        """An installed CSV need not be in the catalog, and then only its name tells."""
        return self._versions.get(csv_name) or version_in_name(csv_name)

    def successors(self, installed: str) -> list[str]:
        """List what can replace a CSV, nearest the head first. OLM offers the first, and any other if steered."""
        if installed not in self._successors:
            names = (each.name for each in self._targets if each.name != installed and self.edge(installed, each))
            self._successors[installed] = list(dict.fromkeys(names))
        return self._successors[installed]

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
        return next(filter(None, (self.edge(installed, each) for each in self._targets if each.name == successor)), "")

    def offered(self, installed: str) -> list[str]:
        """List the hops that OLM takes unaided, to the channel's end."""
        passed = {installed: None}
        while (following := self.successors(installed)) and following[0] not in passed:
            installed = following[0]
            passed[installed] = None
        return list(passed)[1:]

    def is_behind(self, csv_name: str, other: str) -> bool:
        """Tell whether the other replaces or skips this CSV, directly or not, whatever the numbers say.

        A `skipRange` does not count. It compares numbers, so it can lead back from a rebuild or a new numbering.
        """
        if other not in self._forebears:
            self._forebears[other] = set(_search(other, lambda name: self._superseded.get(name, ()))) - {other}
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

        def leads_on(start: str) -> bool:
            return any(start == chain[0] or self.route(start, chain[0]).hops for chain in self._chains)

        return not leads_on(csv_name) and leads_on(installed)

    def route(self, installed: str, pin: str) -> Route:
        """Give the unaided route if it comes to the pin, and otherwise a shortest one."""
        offered = self.offered(installed)
        if pin in offered:
            return Route(offered[: offered.index(pin) + 1])
        hops = _path(_search(installed, self.successors, pin), pin)
        return Route(hops, needs_steering=bool(hops))

    def hops_of_a_hook(self, installed: str, pin: str, *, step: bool = True, steer: bool = True) -> list[str]:
        """List the CSVs that a hook with these settings would approve. They end at the pin only if it gets there."""
        hops: dict[str, None] = {}
        while installed != pin:
            key = installed, pin, step, steer
            if key not in self._next_hops:
                self._next_hops[key] = self._next_hop(installed, pin, step=step, steer=steer)
            installed = self._next_hops[key]
            if not installed or installed in hops:
                break
            hops[installed] = None
        return list(hops)

    def pins_of_a_hook(self, installed: str, pin: str, *, step: bool = True, steer: bool = True) -> list[str]:
        """List pins that lead a hook to this one, with a sync for each, and none going back. Empty if none do."""

        def reaches(start: str, end: str) -> bool:
            hops = self.hops_of_a_hook(start, end, step=step, steer=steer)
            return hops[-1:] == [end] and not self.is_behind(end, start)

        def next_pins(start: str) -> Iterable[str]:
            return (each for each in (pin, *self.successors(start)) if reaches(start, each))

        way = _path(_search(installed, next_pins, pin), pin)
        pins = [installed]
        while way:
            pins.append(next(each for each in reversed(way) if reaches(pins[-1], each)))
            way = way[way.index(pins[-1]) + 1 :]
        return pins[1:]

    def _next_hop(self, installed: str, pin: str, *, step: bool, steer: bool) -> str:
        listing, successors = self._listing, self.successors(installed)
        offer = next(iter(successors), "")
        if offer in ("", pin):
            return offer
        is_step = step and listing.is_step(installed, offer, pin)
        # With one successor, asking OLM for another step only comes back to its offer.
        if is_step and (not steer or len(successors) == 1 or listing.is_cautious(installed, offer, pin)):
            return offer
        if not steer or listing.is_behind(installed, pin):
            return ""
        for choice in listing.choices(installed, pin, offer) if step else [[pin]]:
            if allowed := [each for each in successors if each in choice]:
                return allowed[0]
        return ""

    @cached_property
    def _superseded(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for each in self._entries:
            found.setdefault(each.name, []).extend(filter(None, (each.replaces, *each.skips)))
        return found

    @cached_property
    def _listing(self) -> Listing:
        known = {each.name: version for each in self._entries if (version := self.version_of(each.name))}
        by_version = cmp_to_key(compare)
        entries = sorted(known, key=lambda name: by_version(known[name]), reverse=True)
        return Listing(entries, [chain[0] for chain in self._chains], self._versions_of)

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
