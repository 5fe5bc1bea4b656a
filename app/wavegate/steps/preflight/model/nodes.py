"""The little that checks need of a Node, as a large cluster's Nodes do not fit in memory."""

import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from wavegate.kube.resources import RawObject


class ClusterNode(NamedTuple):
    name: str
    labels: Mapping[str, str]
    annotation_keys: tuple[str, ...]
    provider_id: str
    taints: tuple[tuple[str, str], ...]
    """Key and effect."""
    capacity: Mapping[str, str]
    allocatable: Mapping[str, str]
    conditions: Mapping[str, str]
    architecture: str
    os_image: str
    runtime: str


NodeTest = Callable[[ClusterNode], bool]


def parse_node(raw: RawObject) -> ClusterNode:
    metadata, spec, status = raw["metadata"], raw.get("spec") or {}, raw.get("status") or {}
    info = status.get("nodeInfo") or {}
    return ClusterNode(
        name=metadata.get("name", ""),
        labels=_shared(metadata.get("labels")),
        annotation_keys=tuple(metadata.get("annotations") or ()),
        provider_id=spec.get("providerID", ""),
        taints=tuple((taint["key"], taint["effect"]) for taint in spec.get("taints") or ()),
        capacity=_shared(status.get("capacity")),
        allocatable=_shared(status.get("allocatable")),
        conditions=_shared({each["type"]: each["status"] for each in status.get("conditions") or ()}),
        architecture=info.get("architecture", ""),
        os_image=info.get("osImage", ""),
        runtime=info.get("containerRuntimeVersion", "").partition("://")[0],
    )


def _shared(mapping: dict[str, str] | None) -> dict[str, str]:
    """Thousands of nodes repeat the same few strings."""
    return {sys.intern(key): sys.intern(value) for key, value in (mapping or {}).items()}
