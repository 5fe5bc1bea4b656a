"""Reads the cluster on demand, in place of troubleshoot's clusterInfo and clusterResources collectors."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from wavegate.core.text import listing
from wavegate.formats import json_shapes
from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.model.errors import CollectionError
from wavegate.steps.preflight.runtime.context import CollectorContext

T = TypeVar("T")

_API_GROUPS = {"groups": [{"name": str, "versions": [{"groupVersion": str}]}]}


class ClusterReader:
    def __init__(self, context: CollectorContext, scope: Sequence[str], excluded: frozenset[str]) -> None:
        self.context = context
        self.scope = tuple(scope)
        """The namespaces that "all" stands for. Empty for the whole cluster."""
        self._excluded = excluded
        self._remembered: dict[object, Any] = {}

    def server_version(self) -> RawObject:
        return self.once("version", lambda: self.client("clusterInfo").get_path("/version"))

    def api_groups(self) -> Sequence[RawObject]:
        found = self.once("groups", lambda: self.client().get_path("/apis"))
        json_shapes.check(found, _API_GROUPS, "the answer to /apis")
        return tuple(found["groups"])

    def client(self, default_collector: str = "clusterResources") -> Client:
        if default_collector in self._excluded:
            raise CollectionError(f"the spec excludes the {default_collector} collector")
        return self.context.client

    def once(self, key: object, fetch: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = fetch()
        remembered: T = self._remembered[key]
        return remembered

    def list(self, query: Query, parse: Callable[[RawObject], T], namespaces: Sequence[str] | None = None) -> list[T]:
        """List in the query's namespace, or in each of `namespaces`. An empty sequence means all that are in scope."""
        where = [query.namespace] if namespaces is None else dict.fromkeys(namespaces or self.scope or [""])
        return [
            item for namespace in where for item in self.client().list(query._replace(namespace=namespace), parse).items
        ]

    def find(self, permission: Permission, namespace: str, name: str) -> RawObject | None:
        """Find one object by listing, which is the verb that roles written for troubleshoot grant."""
        escaped = name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
        found = self.list(Query(permission, namespace, fields=f"metadata.name={escaped}"), lambda raw: raw)
        return next((raw for raw in found if raw["metadata"]["name"] == name), None)

    def describe(self, namespaces: Sequence[str]) -> str:
        chosen = namespaces or self.scope
        return f"in {listing(chosen)}" if chosen else "in the cluster"
