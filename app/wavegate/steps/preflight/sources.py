"""What analyzers can ask of the cluster."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight.checks import Source

_NODES = Permission(Resource("", "v1", "nodes"), ("list",))
_STORAGE_CLASSES = Permission(Resource("storage.k8s.io", "v1", "storageclasses"), ("list",))
_CRDS = Permission(Resource("apiextensions.k8s.io", "v1", "customresourcedefinitions"), ("list",))

PERMISSIONS = (_NODES, _STORAGE_CLASSES, _CRDS)


class ClusterNode(NamedTuple):
    labels: Mapping[str, str]
    annotation_keys: frozenset[str]
    provider_id: str
    taints: frozenset[tuple[str, str]]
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
        labels=metadata.get("labels") or {},
        annotation_keys=frozenset(metadata.get("annotations") or ()),
        provider_id=spec.get("providerID", ""),
        taints=frozenset((taint["key"], taint["effect"]) for taint in spec.get("taints") or ()),
        capacity=status.get("capacity") or {},
        allocatable=status.get("allocatable") or {},
        conditions={each["type"]: each["status"] for each in status.get("conditions") or ()},
        architecture=info.get("architecture", ""),
        os_image=info.get("osImage", ""),
        runtime=info.get("containerRuntimeVersion", "").partition("://")[0],
    )


def _server_version(client: Client) -> str:
    return str(client.get_path("/version").get("gitVersion", ""))


def _api_groups(client: Client) -> frozenset[str]:
    return frozenset(group["name"] for group in client.get_path("/apis").get("groups") or ())


def _nodes(client: Client) -> list[ClusterNode]:
    return client.list(Query(_NODES), parse_node).items


def _storage_classes(client: Client) -> dict[str, bool]:
    """Whether each is a default, by name."""

    def parse(raw: RawObject) -> tuple[str, bool]:
        annotations = raw["metadata"].get("annotations") or {}
        return raw["metadata"]["name"], annotations.get("storageclass.kubernetes.io/is-default-class") == "true"

    return dict(client.list(Query(_STORAGE_CLASSES), parse).items)


def crd_exists(name: str) -> Source[bool]:
    """Asks for the one name: all the CRDs of a cluster can be larger than the pod's memory."""
    query = Query(_CRDS, fields=f"metadata.name={name}")
    return Source(lambda client: name in client.list(query, lambda raw: raw["metadata"]["name"]).items, (_CRDS,))


SERVER_VERSION = Source(_server_version)
API_GROUPS = Source(_api_groups)
NODES = Source(_nodes, (_NODES,))
STORAGE_CLASSES = Source(_storage_classes, (_STORAGE_CLASSES,))
