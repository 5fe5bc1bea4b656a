"""What checks read: the cluster, and the collectors' files."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from wavegate.core.text import listing
from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight import paths
from wavegate.steps.preflight.checks import CollectionError, Collector, Files
from wavegate.steps.preflight.collecting import Job
from wavegate.steps.preflight.site import Site

T = TypeVar("T")


class NotRunError(Exception):
    """The check reads a collector that a dry run leaves out."""


class Evidence:
    def __init__(
        self,
        site: Site,
        jobs: Sequence[Job],
        held_back: Sequence[Collector],
        scope: Sequence[str],
        excluded: frozenset[str],
    ) -> None:
        self.site = site
        self.scope = tuple(scope)
        """The namespaces that "all" stands for. Empty for the whole cluster."""
        self._jobs = jobs
        self._held_back = held_back
        self._excluded = excluded
        self._remembered: dict[object, Any] = {}

    def client(self, default_collector: str = "clusterResources") -> Client:
        if default_collector in self._excluded:
            raise CollectionError(f"the spec excludes the {default_collector} collector")
        return self.site.client

    def once(self, key: object, fetch: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = fetch()
        remembered: T = self._remembered[key]
        return remembered

    def list(self, query: Query, parse: Callable[[RawObject], T], namespaces: Sequence[str] | None = None) -> list[T]:
        """With `namespaces`, from each of them or, if there are none, from all in scope."""
        where = [query.namespace] if namespaces is None else dict.fromkeys(namespaces or self.scope or [""])
        return [
            item for namespace in where for item in self.client().list(query._replace(namespace=namespace), parse).items
        ]

    def find(self, permission: Permission, namespace: str, name: str) -> RawObject | None:
        """By listing, which is the verb that roles written for troubleshoot grant."""
        escaped = name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
        found = self.list(Query(permission, namespace, fields=f"metadata.name={escaped}"), lambda raw: raw)
        return next((raw for raw in found if raw["metadata"]["name"] == name), None)

    def files(self, pattern: str) -> Files:
        """Waits for every collector that could make such a file, and fails if one of them did."""
        for collector in self._held_back:
            if collector.may_write(pattern):
                raise NotRunError(f"a dry run does not run collector {collector.title}")
        available: Files = {}
        for job in self._jobs:
            if job.collector.may_write(pattern):
                files, failure = job.result()
                if failure:
                    raise CollectionError(f"collector {job.collector.title} failed: {failure}")
                for path, content in files.items():
                    is_contested = path in available and paths.matches(pattern, path)
                    available[path] = (
                        _combined(job.collector, path, available[path], content) if is_contested else content
                    )
        # Only when asked for by name: a stray wildcard must not list the whole cluster.
        if pattern.startswith(("cluster-info/", "cluster-resources/")):
            from wavegate.steps.preflight.collectors.cluster_files import matching

            # A collector's reading of a log is the fuller one.
            available = matching(self, pattern) | available
        if any(path.startswith(f"{pattern}/") for path in available):
            raise CollectionError(f"{pattern} is a folder, not a file")
        return {path: available[path] for path in sorted(available) if paths.matches(pattern, path)}

    def describe(self, namespaces: Sequence[str]) -> str:
        chosen = namespaces or self.scope
        return f"in {listing(chosen)}" if chosen else "in the cluster"

    def collected_paths(self) -> Sequence[str]:
        everything = (path for job in self._jobs for path in job.result()[0])
        return sorted(path for path in everything if not path.startswith(paths.POD_LOGS))


def _combined(collector: Collector, path: str, earlier: bytes, later: bytes) -> bytes:
    if collector.combine:
        return collector.combine(earlier, later)
    if earlier != later:
        raise CollectionError(f"two collectors wrote {path} differently; give each its own collectorName")
    return later
