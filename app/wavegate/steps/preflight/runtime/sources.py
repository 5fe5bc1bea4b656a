"""What several analyzers ask of the cluster or of the collectors."""

from typing import Any

from wavegate.core.text import listing
from wavegate.formats import json_shapes
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.errors import CollectionError
from wavegate.steps.preflight.model.nodes import parse_node
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.check import Source
from wavegate.steps.preflight.runtime.evidence import Evidence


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


SERVER_VERSION = Source(lambda evidence: str(evidence.server_version().get("gitVersion", "")))
API_GROUPS = Source(lambda evidence: frozenset(group["name"] for group in evidence.api_groups()))
NODES = Source(
    lambda evidence: evidence.once("nodes", lambda: evidence.list(Query(LIST["Node"], page_size=100), parse_node)),
    (LIST["Node"],),
)
