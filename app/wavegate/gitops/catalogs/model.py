"""What a catalog says of its packages."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from semver import Version

from wavegate.rules.upgrade_graph import BrokenChannelError, Entry, UpgradeGraph
from wavegate.steps.approve.decision.snapshot import Bundle, Needs


class Release(NamedTuple):
    bundle: Bundle
    """Its name, what it provides and requires, and its `olm.maxOpenShiftVersion`."""
    version: Version
    needs: Needs
    """Its `minKubeVersion` and install modes."""
    required_ranges: Mapping[str, str]
    """The versions that will do, for each package that it requires by name."""


class Package:
    def __init__(self, name: str) -> None:
        self.name = name
        self.default_channel = ""
        self.channels: dict[str, list[Entry]] = {}
        self.channel_places: dict[str, str] = {}
        self.releases: dict[str, Release] = {}
        self.deprecation = ""
        self.channel_deprecations: dict[str, str] = {}
        self.release_deprecations: dict[str, str] = {}
        self._graphs: dict[str, UpgradeGraph] = {}

    @cached_property
    def versions(self) -> dict[str, Version]:
        return {name: release.version for name, release in self.releases.items()}

    def entries_of(self, channel: str) -> list[str]:
        """Name a channel's CSVs, or those of all channels for the empty name. A first install can be any of them."""
        return list(dict.fromkeys(entry.name for name in self._chosen(channel) for entry in self.channels[name]))

    def channels_with(self, csv_name: str) -> list[str]:
        return [name for name in self.channels if csv_name in self.entries_of(name)]

    def graph(self, channel: str) -> UpgradeGraph:
        """The channel must exist, or be the empty name. Raises BrokenChannelError as OLM would fail."""
        if channel not in self._graphs:
            self._graphs[channel] = UpgradeGraph([self.channels[name] for name in self._chosen(channel)], self.versions)
        return self._graphs[channel]

    def deprecations_of(self, channel: str, csv_name: str) -> list[tuple[str, str]]:
        """List which of the package, the channel and the CSV are deprecated, each with the catalog's notice."""
        channel = channel or self.default_channel
        notices = {
            f"package {self.name}": self.deprecation,
            f"channel {channel} of {self.name}": self.channel_deprecations.get(channel, ""),
            csv_name: self.release_deprecations.get(csv_name, ""),
        }
        return [(what, notice) for what, notice in notices.items() if notice]

    def is_usable(self, channel: str) -> bool:
        """Tell whether the channel exists, and OLM can put it in order."""
        try:
            return bool(self._chosen(channel) and self.graph(channel))
        except BrokenChannelError:
            return False

    def _chosen(self, channel: str) -> list[str]:
        if channel:
            return [channel] if channel in self.channels else []
        return sorted(self.channels, key=lambda name: (name != self.default_channel, name))


class Catalog(NamedTuple):
    packages: dict[str, Package]
    """Only those that were asked for."""
    package_names: set[str]
    """Of every package in it."""


class Catalogs(NamedTuple):
    by_source: Mapping[str, Catalog]
    """The one under the empty name serves every other source."""

    @property
    def sources(self) -> Collection[str]:
        return self.by_source.keys()

    def serving(self, source: str) -> Catalog | None:
        """None means that a Subscription of this source cannot be checked."""
        return self.by_source.get(source) or self.by_source.get("")

    def package(self, source: str, name: str) -> Package | None:
        catalog = self.serving(source)
        return catalog.packages.get(name) if catalog else None
