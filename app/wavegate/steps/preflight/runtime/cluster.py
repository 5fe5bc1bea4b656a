"""Reads the cluster on demand, in place of troubleshoot's clusterInfo and clusterResources collectors."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from wavegate.core.retry import TransientError
from wavegate.core.text import listing
from wavegate.formats import json_shapes
from wavegate.kube import discovery
from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.model.builtin_kinds import Listable
from wavegate.steps.preflight.runtime.collector import CollectionError, CollectorContext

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

    def api_versions(self, group: str = "") -> Sequence[str]:
        """List the API versions of one group or of all, each group's preferred one first."""
        groups = [each for each in self.api_groups() if group in ("", each["name"])]
        versions = [version["groupVersion"] for each in groups for version in each["versions"]]
        return versions if group else ["v1", *versions]

    def resource_list(self, api_version: str, *, lenient: bool = False) -> RawObject:
        """`lenient` is for a search of all groups, which one aggregated API that is down must not hold up."""

        def fetch() -> RawObject:
            client = self.client().briefly() if lenient else self.client()
            try:
                return discovery.resource_list(client, api_version)
            except TransientError:
                if lenient:
                    return {}
                raise

        return self.once(("resources", api_version, lenient), fetch)

    def listables(self, api_version: str, *, lenient: bool = False) -> Sequence[Listable]:
        return [
            Listable.of(api_version, each["name"], each["kind"], namespaced=each["namespaced"])
            for each in self.resource_list(api_version, lenient=lenient).get("resources") or ()
            if "list" in each["verbs"]
        ]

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
