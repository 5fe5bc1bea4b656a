"""The stand-in's catalog: packages with one channel each."""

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
    skips: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    fault: str = ""
    """`never-starts`, `cluster-too-old` or `drops-stored-version`."""
    spec: Mapping[str, Any] = MappingProxyType({})
    """Fields of the CSV's spec. `permissions` and `clusterPermissions` are lists of rules."""
    objects: tuple[Object, ...] = ()
    """What else the bundle holds."""
    properties: tuple[Object, ...] = ()


class Catalog:
    def __init__(self, releases: Iterable[Release]) -> None:
        self.releases = {release.name: release for release in releases}

    def channel(self, package: str) -> list[Release]:
        """The head first."""
        return [release for release in reversed(self.releases.values()) if release.package == package]

    def upgrade_from(self, installed: str, package: str) -> Release | None:
        """Of all that could replace it, OLM takes the one nearest the head."""
        return next((each for each in self.channel(package) if installed in (each.replaces, *each.skips)), None)


def chain(package: str, *versions: str, requires: tuple[str, ...] = (), fault: str = "") -> list[Release]:
    """Versions that each replace the one before. The fault is the last one's."""
    names = [f"{package}.v{version}" for version in versions]
    return [
        Release(package, version, name, replaces, requires=requires, fault=fault if name == names[-1] else "")
        for version, name, replaces in zip(versions, names, ["", *names], strict=False)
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
        Release("beta", "1.2.10", "beta.v1.2.10", "beta.v1.2.1", skips=("beta.v1.2.0",)),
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
