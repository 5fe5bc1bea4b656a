"""What an analyzer makes of its part of a spec: the sources to read, and a function that judges them."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from wavegate.core.text import listing
from wavegate.formats import json_shapes
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.nodes import parse_node
from wavegate.steps.preflight.model.outcomes import CheckOutcome
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.cluster import ClusterReader
from wavegate.steps.preflight.runtime.collector import CollectionError, Collector, CollectorContext, Job

T = TypeVar("T")


class EvidenceSource(NamedTuple, Generic[T]):
    """Something that a check reads. It is fetched only if a check does."""

    collect: Callable[["Evidence"], T]
    permissions: tuple[Permission, ...] = ()
    files: tuple[str, ...] = ()
    """The patterns of the collected files that it reads."""


class PreflightCheck(NamedTuple):
    title: str
    sources: tuple[EvidenceSource[Any], ...]
    judge: Callable[..., CheckOutcome | Sequence[CheckOutcome]]
    """A pure function of what the sources collected, in their order. Raises ValueError when it cannot decide."""
    strict: bool = False


class NotRunError(Exception):
    """The check reads a collector that a dry run leaves out."""


class Evidence(ClusterReader):
    """What checks read: the cluster, and the collectors' files."""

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

    def inventory(self) -> str:
        everything = (path for job in self._jobs for path in job.result()[0])
        shown = sorted(path for path in everything if not path.startswith(paths.POD_LOGS))
        return f"Collected: {listing(shown, limit=20) or 'nothing'}"


def _combined(collector: Collector, path: str, earlier: bytes, later: bytes) -> bytes:
    if collector.combine:
        return collector.combine(earlier, later)
    if earlier != later:
        raise CollectionError(f"two collectors wrote {path} differently; give each its own collectorName")
    return later


def collected_files(*patterns: str, at_least_one: str = "") -> EvidenceSource[Files]:
    """`at_least_one` makes it an error to find none, and says which collector should have made one."""

    def collect(evidence: Evidence) -> Files:
        for pattern in patterns:
            if found := evidence.files(pattern):
                return found
        if at_least_one:
            raise CollectionError(f"{patterns[0]} was not collected; it takes {at_least_one}. {evidence.inventory()}")
        return {}

    return EvidenceSource(collect, files=patterns)


def collected_json(*patterns: str, shape: Any, made_by: str) -> EvidenceSource[Any]:
    """The shape is checked, because a `data` collector can put anything at any path."""
    source = collected_files(*patterns, at_least_one=made_by)

    def collect(evidence: Evidence) -> Any:
        if len(found := source.collect(evidence)) > 1:
            raise CollectionError(f"it could mean any of {listing(found)}")
        [(path, text)] = found.items()
        return json_shapes.loads(text, shape, path)

    return source._replace(collect=collect)


def failure_in(record: RawObject, key: str = "error") -> str:
    """Why a collector got no answer, if it got none."""
    return f"{record.get(key)} ({record['detail']})" if "detail" in record else str(record.get(key, ""))


SERVER_VERSION = EvidenceSource(lambda evidence: str(evidence.server_version().get("gitVersion", "")))
API_GROUPS = EvidenceSource(lambda evidence: frozenset(group["name"] for group in evidence.api_groups()))
NODES = EvidenceSource(
    lambda evidence: evidence.once("nodes", lambda: evidence.list(Query(LIST["Node"], page_size=100), parse_node)),
    (LIST["Node"],),
)
