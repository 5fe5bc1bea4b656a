"""The stand-in's catalog: packages, in one or more channels and sources."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from lab.api import Object

NAME = "lab"
NAMESPACE = "olm"
CHANNEL = "stable"


class Release(NamedTuple):
    package: str
    version: str
    name: str
    replaces: str = ""
    skip_range: tuple[str, ...] = ()
    """The CSVs that its skipRange includes. Unlike those in a real `skips`, they can still be upgraded to."""
    requires: tuple[str, ...] = ()
    fault: str = ""
    """`never-starts`, `crashes`, `cannot-be-pulled`, `pull-backs-off`, `cluster-too-old` or `drops-stored-version`."""
    spec: Mapping[str, Any] = MappingProxyType({})
    """Fields of the CSV's spec. `permissions` and `clusterPermissions` are lists of rules."""
    objects: tuple[Object, ...] = ()
    """What else the bundle holds."""
    properties: tuple[Object, ...] = ()
    channels: tuple[str, ...] = (CHANNEL,)
    """With none, it has been withdrawn."""
    sources: tuple[str, ...] = (NAME,)
    """The CatalogSources that have it."""
    requires_at_least: Mapping[str, str] = MappingProxyType({})
    """The oldest CSV that will do, for some of the packages that it requires."""
    release: str = ""
    """What tells rebuilds of one version apart."""
    skipped: bool = False
    """Whether another entry `skips` it, so that no upgrade ends there."""


class Catalog:
    def __init__(self, releases: Iterable[Release]) -> None:
        self.releases = {release.name: release for release in releases}

    def channel(self, package: str, channel: str = CHANNEL, source: str = NAME) -> list[Release]:
        """The head first."""
        return [
            each._replace(sources=(source,))
            for each in reversed(self.releases.values())
            if each.package == package and channel in each.channels and source in each.sources
        ]

    def channels(self, package: str, source: str = NAME) -> dict[str, list[Release]]:
        names = sorted({name for each in self.releases.values() for name in each.channels})
        return {name: entries for name in names if (entries := self.channel(package, name, source))}

    def is_at_least(self, csv_name: str, oldest: str) -> bool:
        names = list(self.releases)
        return csv_name in names[names.index(oldest) :]

    def with_changed(self, csv_name: str, **fields: Any) -> "Catalog":
        return Catalog(each._replace(**fields) if each.name == csv_name else each for each in self.releases.values())


def chain(package: str, *versions: str, requires: tuple[str, ...] = (), fault: str = "") -> list[Release]:
    """Versions that each replace the one before. The fault is the last one's."""
    names = [f"{package}.v{version}" for version in versions]
    return [
        Release(package, version, name, replaces, requires=requires, fault=fault if name == names[-1] else "")
        for version, name, replaces in zip(versions, names, ["", *names], strict=False)
    ]


def leaping(package: str, *versions: str) -> list[Release]:
    """Versions that each upgrade from all before them, as with Red Hat's skipRange. OLM offers only the last."""
    releases = chain(package, *versions)
    return [
        each._replace(skip_range=tuple(one.name for one in releases[:index])) for index, each in enumerate(releases)
    ]


def crd(plural: str, version: str = "v1", scope: str = "Namespaced", **spec_schema: Any) -> Object:
    schema = {"type": "object", "properties": {"spec": {"type": "object", **spec_schema}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.lab.example.com"},
        "spec": {
            "group": "lab.example.com",
            "scope": scope,
            "names": {"kind": plural.removesuffix("s").title(), "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
        },
    }


STANDARD = Catalog(
    [
        *chain("alpha", "1.0.0", "1.1.0", "1.2.0"),
        *chain("beta", "1.2.0", "1.2.1"),
        Release("beta", "1.2.10", "beta.v1.2.10", "beta.v1.2.1", skip_range=("beta.v1.2.0",)),
        *chain("gamma", "0.1.0", "0.2.0"),
        *chain("delta", "0.1.0", "0.2.0"),
        *chain("leap", "1.9.0", "2.0.0"),
        *chain("solo", "1.0.0"),
        *chain("helper", "3.0.0"),
        *chain("needy", "1.0.0", requires=("helper",)),
        *chain("broken", "1.0.0", fault="never-starts"),
        Release("future", "1.0.0", "future.v1.0.0", fault="cluster-too-old", spec={"minKubeVersion": "1.99.0"}),
        Release("dropper", "1.0.0", "dropper.v1.0.0", objects=(crd("droppers"),)),
        Release(
            "dropper",
            "1.1.0",
            "dropper.v1.1.0",
            "dropper.v1.0.0",
            fault="drops-stored-version",
            objects=(crd("droppers", "v2"),),
        ),
    ]
)
