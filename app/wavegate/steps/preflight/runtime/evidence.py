"""What checks read: the cluster, and the collectors' files."""

from collections.abc import Sequence

from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.errors import CollectionError, NotRunError
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.cluster import ClusterReader
from wavegate.steps.preflight.runtime.collector import Collector, Job
from wavegate.steps.preflight.runtime.context import CollectorContext


class Evidence(ClusterReader):
    def __init__(
        self,
        context: CollectorContext,
        jobs: Sequence[Job],
        held_back: Sequence[Collector],
        scope: Sequence[str],
        excluded: frozenset[str],
    ) -> None:
        super().__init__(context, scope, excluded)
        self._jobs = jobs
        self._held_back = held_back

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
            from wavegate.steps.preflight.runtime.cluster_files import matching

            # A collector's reading of a log is the fuller one.
            available = matching(self, pattern) | available
        if any(path.startswith(f"{pattern}/") for path in available):
            raise CollectionError(f"{pattern} is a folder, not a file")
        return {path: available[path] for path in sorted(available) if paths.matches(pattern, path)}

    def collected_paths(self) -> Sequence[str]:
        everything = (path for job in self._jobs for path in job.result()[0])
        return sorted(path for path in everything if not path.startswith(paths.POD_LOGS))


def _combined(collector: Collector, path: str, earlier: bytes, later: bytes) -> bytes:
    if collector.combine:
        return collector.combine(earlier, later)
    if earlier != later:
        raise CollectionError(f"two collectors wrote {path} differently; give each its own collectorName")
    return later
