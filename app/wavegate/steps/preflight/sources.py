"""What several analyzers ask of the cluster or of the collectors."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from wavegate.core.text import listing
from wavegate.formats import json_shapes
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.catalogue import LIST
from wavegate.steps.preflight.checks import CollectionError, Files, Source
from wavegate.steps.preflight.evidence import Evidence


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


def server_version(evidence: Evidence) -> RawObject:
    return evidence.once("version", lambda: evidence.client("clusterInfo").get_path("/version"))


def api_groups(evidence: Evidence) -> list[RawObject]:
    found = evidence.once("groups", lambda: evidence.client().get_path("/apis"))
    json_shapes.check(found, {"groups": [{"name": str, "versions": [{"groupVersion": str}]}]}, "the answer to /apis")
    return list(found["groups"])


def named(permission: Permission, namespace: str, name: str) -> Source[RawObject | None]:
    return Source(lambda evidence: evidence.find(permission, namespace, name), (permission,))


def everything(permission: Permission) -> Source[list[RawObject]]:
    """For kinds of which a cluster has few."""
    return Source(lambda evidence: evidence.list(Query(permission), lambda raw: raw), (permission,))


def files(*patterns: str, at_least_one: str = "") -> Source[Files]:
    """`at_least_one` makes it an error to find none, and says which collector should have made one."""

    def collect(evidence: Evidence) -> Files:
        for pattern in patterns:
            if found := evidence.files(pattern):
                return found
        if at_least_one:
            raise CollectionError(f"{patterns[0]} was not collected; it takes {at_least_one}. {inventory(evidence)}")
        return {}

    return Source(collect, files=patterns)


def json_file(*patterns: str, shape: Any, made_by: str) -> Source[Any]:
    """The shape is checked, because a `data` collector can put anything at any path."""
    source = files(*patterns, at_least_one=made_by)

    def collect(evidence: Evidence) -> Any:
        if len(found := source.collect(evidence)) > 1:
            raise CollectionError(f"it could mean any of {listing(found)}")
        [(path, text)] = found.items()
        return json_shapes.loads(text, shape, path)

    return source._replace(collect=collect)


def failure_in(record: RawObject, key: str = "error") -> str:
    """Why a collector got no answer, if it got none."""
    return f"{record.get(key)} ({record['detail']})" if "detail" in record else str(record.get(key, ""))


def inventory(evidence: Evidence) -> str:
    return f"Collected: {listing(evidence.collected_paths(), limit=20) or 'nothing'}"


SERVER_VERSION = Source(lambda evidence: str(server_version(evidence).get("gitVersion", "")))
API_GROUPS = Source(lambda evidence: frozenset(group["name"] for group in api_groups(evidence)))
NODES = Source(
    lambda evidence: evidence.once("nodes", lambda: evidence.list(Query(LIST["Node"], page_size=100), parse_node)),
    (LIST["Node"],),
)
