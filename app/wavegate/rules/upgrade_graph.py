"""Where OLM can take an installed operator, by its resolver's own rules. Dependencies are left out."""

from collections import deque
from collections.abc import Mapping, Sequence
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
        self._entries = [each.name for entries in channels for each in entries]
        self._heads = [chain[0].name for chain in chains]
        self._versions = versions
        self._successors: dict[str, list[str]] = {}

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

    def is_ahead(self, installed: str, csv_name: str) -> bool:
        """Tell whether upgrades lead to this CSV, and nearer the head, whatever the numbers say."""
        targets = self.targets
        is_nearer = csv_name in targets and installed not in targets[: targets.index(csv_name) + 1]
        return is_nearer and bool(self.route(installed, csv_name).hops)

    def route(self, installed: str, pin: str) -> Route:
        """Give the unaided route if it comes to the pin, and otherwise a shortest one."""
        offered = self.offered(installed)
        if pin in offered:
            return Route(offered[: offered.index(pin) + 1])
        routes: dict[str, list[str]] = {installed: []}
        waiting = deque([installed])
        while waiting and pin not in routes:
            current = waiting.popleft()
            for name in self.successors(current):
                if name not in routes:
                    routes[name] = [*routes[current], name]
                    waiting.append(name)
        hops = routes.get(pin, [])
        return Route(hops, needs_steering=bool(hops))

    def hops_of_a_hook(self, installed: str, pin: str, *, step: bool, steer: bool) -> list[str]:
        """List the CSVs that a hook with these settings would approve. They end at the pin only if it gets there."""
        hops: list[str] = []
        while installed != pin:
            installed = self._next_hop(installed, pin, step=step, steer=steer)
            if not installed or installed in hops:
                break
            hops.append(installed)
        return hops

    def settings_needed(
        self, installed: str, pin: str, *, step: bool = False, steer: bool = False
    ) -> tuple[str, ...] | None:
        """Name the fewest of `step` and `steer` that a hook lacks to get to the pin. None if they would not help."""
        for settings in ((), ("step",), ("steer",), ("step", "steer")):
            hops = self.hops_of_a_hook(
                installed, pin, step=step or "step" in settings, steer=steer or "steer" in settings
            )
            if [installed, *hops][-1] == pin:
                return settings
        return None

    def _next_hop(self, installed: str, pin: str, *, step: bool, steer: bool) -> str:
        listing, successors = self._listing, self.successors(installed)
        offer = next(iter(successors), "")
        if offer in ("", pin):
            return offer
        is_step = step and listing.is_step(installed, offer, pin)
        if is_step and (not steer or listing.is_cautious(installed, offer, pin)):
            return offer
        is_behind = listing.is_earlier_release(pin, installed) and not listing.is_of_an_old_numbering(installed)
        if not steer or is_behind:
            return ""
        for choice in listing.choices(installed, pin, offer) if step else [[pin]]:
            if allowed := [each for each in successors if each in choice]:
                return allowed[0]
        return ""

    @cached_property
    def _listing(self) -> Listing:
        known = {name: version for name in self._entries if (version := self.version_of(name))}
        entries = sorted(known, key=cmp_to_key(lambda first, second: compare(known[second], known[first])))
        return Listing(entries, self._heads, self._versions_of)

    def _versions_of(self, first: str, second: str) -> tuple[Version, Version] | None:
        left, right = self.version_of(first), self.version_of(second)
        return None if left is None or right is None else (left, right)
