"""What a catalog says of its packages, and what to say of something that it lacks."""

import functools
from collections.abc import Collection
from typing import NamedTuple

from semver import Version

from wavegate.core.text import listing, suggestion
from wavegate.rules.upgrade_graph import BrokenChannelError, Entry, UpgradeGraph
from wavegate.rules.versions import version_in_name
from wavegate.steps.approve.decision.snapshot import Bundle, Needs


class Release(NamedTuple):
    bundle: Bundle
    """Its name, what it provides and requires, and its `olm.maxOpenShiftVersion`."""
    version: Version
    needs: Needs
    """Its `minKubeVersion` and install modes."""
    required_ranges: tuple[tuple[str, str], ...] = ()
    """Each package that it requires by name, with the versions that will do."""


class CatalogPackage:
    def __init__(self, name: str) -> None:
        self.name = name
        self.default_channel = ""
        self.channels: dict[str, list[Entry]] = {}
        self.channel_places: dict[str, str] = {}
        self.releases: dict[str, Release] = {}
        self.deprecation = ""
        self.channel_deprecations: dict[str, str] = {}
        self.release_deprecations: dict[str, str] = {}
        self.bundle_files: dict[str, str] = {}
        """Where each bundle is written, for the few whose long texts are needed."""
        self.is_from_image = False
        self.withdrawn: set[str] = set()
        """The bundles with the property `olm.deprecated`. Unlike a notice, that makes OLM refuse them."""
        self._entries: dict[str, dict[str, None]] = {}
        self._graphs: dict[tuple[str, frozenset[str]], UpgradeGraph] = {}

    @functools.cached_property
    def versions(self) -> dict[str, Version]:
        return {name: release.version for name, release in self.releases.items()}

    @functools.cached_property
    def required_packages(self) -> set[str]:
        return {name for release in self.releases.values() for name, _ in release.required_ranges}

    def version_of(self, csv_name: str) -> Version | None:
        return self.versions.get(csv_name) or version_in_name(csv_name)

    def entries_of(self, channel: str) -> Collection[str]:
        """Name a channel's CSVs, or those of all channels for the empty name. A first install can be any of them."""
        if channel not in self._entries:
            names = (entry.name for name in self._chosen(channel) for entry in self.channels[name])
            self._entries[channel] = dict.fromkeys(each for each in names if each not in self.withdrawn)
        return self._entries[channel]

    def graph(self, channel: str, barred: frozenset[str] = frozenset()) -> UpgradeGraph:
        """The channel must exist, or be the empty name. Raises BrokenChannelError as OLM would fail."""
        if (channel, barred) not in self._graphs:
            channels = [self.channels[name] for name in self._chosen(channel)]
            self._graphs[channel, barred] = UpgradeGraph(channels, self.versions, self.withdrawn, barred)
        return self._graphs[channel, barred]

    def is_ahead(self, csv_name: str, other: str, channels: Collection[str]) -> bool:
        """Tell whether the edges of any of these channels put this CSV after the other, whatever the numbers say."""
        return any(csv_name in self.graph(each).ahead_of(other) for each in channels if self.is_usable(each))

    def deprecated(self, channel: str, csv_name: str) -> dict[str, str]:
        """Give the catalog's notice for each of the package, the channel and the CSV that has one."""
        channel = channel or self.default_channel
        notices = {
            f"package {self.name}": self.deprecation,
            f"channel {channel} of {self.name}": self.channel_deprecations.get(channel, ""),
            csv_name: self.release_deprecations.get(csv_name, ""),
        }
        return {what: notice for what, notice in notices.items() if notice}

    def deprecations_of(self, channel: str, csv_name: str) -> list[str]:
        return [f"{what} is deprecated: {notice}" for what, notice in self.deprecated(channel, csv_name).items()]

    def is_usable(self, channel: str) -> bool:
        """Tell whether the channel exists, and OLM can put it in order."""
        try:
            return bool(self._chosen(channel) and self.graph(channel))
        except BrokenChannelError:
            return False

    def why_no_channel(self, channel: str) -> str:
        """Empty if it is usable."""
        if channel and channel not in self.channels:
            hint, known = suggestion(channel, self.channels), listing(sorted(self.channels), limit=20)
            return f"package {self.name} has no channel {channel}{hint}, only {known}"
        try:
            self.graph(channel)
        except BrokenChannelError as error:
            which = f"channel {channel}" if channel else "a channel"
            return f"{which} of package {self.name} {error}, so OLM cannot use it"
        return ""

    def why_no_csv(self, channel: str, csv_name: str) -> str:
        """Empty if the channel has it."""
        entries = self.entries_of(channel)
        if csv_name in entries:
            return ""
        if csv_name in self.withdrawn:
            return f"{csv_name} has the property olm.deprecated, so OLM never installs it"
        if others := [each for each in self.channels if csv_name in self.entries_of(each)]:
            return f"{csv_name} is not in channel {channel}, but in {listing(sorted(others))}"
        where = f"channel {channel}" if channel else f"package {self.name}"
        return f"{csv_name} is not in {where}{suggestion(csv_name, entries)}"

    def _chosen(self, channel: str) -> list[str]:
        if channel:
            return [channel] if channel in self.channels else []
        return sorted(self.channels, key=lambda name: (name != self.default_channel, name))


class Catalog(NamedTuple):
    packages: dict[str, CatalogPackage]
    """Only those that were asked for."""
    package_names: set[str]
    """Of every package in it."""

    def why_no_package(self, name: str) -> str:
        """Empty if it has it."""
        if name in self.packages:
            return ""
        return f"the catalog has no package {name}{suggestion(name, self.package_names)}"


@functools.cache
def newer_channels(package: CatalogPackage, channel: str) -> list[str]:
    """List the channels that end later than this one, by an edge or else by their numbers, the nearest first."""
    if not (channel and package.is_usable(channel)):
        return []
    own = package.graph(channel)

    def is_newer(name: str) -> bool:
        other = package.graph(name)
        if other.head in package.entries_of(channel) or own.route(other.head, own.head).hops:
            return False
        return package.versions[other.head] > package.versions[own.head] or bool(other.route(own.head, other.head).hops)

    found = [each for each in sorted(package.channels) if package.is_usable(each) and is_newer(each)]
    return sorted(found, key=lambda each: package.versions[package.graph(each).head])


@functools.cache
def open_channels(package: CatalogPackage, channel: str, csv_name: str) -> list[str]:
    """List the newer channels whose head it can come to, by any way through its own channel and the newer ones."""
    newer, found = newer_channels(package, channel), set[str]()
    reached = {*package.graph(channel).reachable_from(csv_name)} if newer else set()
    while opened := [each for each in newer if each not in found and any(map(package.graph(each).leads_on, reached))]:
        found.update(opened)
        for graph in map(package.graph, opened):
            reached |= graph.reachable_from(*reached)
    return [each for each in newer if each in found]
