"""Whether a database or a bucket answered, and with which version."""

import re
from functools import partial

from wavegate.core.results import Level
from wavegate.core.scalars import parse_boolean
from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.outcomes import CheckOutcome, first_that_holds, split_comparison
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_json, failure_in


def _build(kind: str, spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    collector = spec["collectorName"].text() or kind

    def judge(connection: RawObject) -> CheckOutcome:
        error = failure_in(connection)
        found = "not connected"
        if connection["isConnected"]:
            found = f"connected, version {connection.get('version') or 'unknown'}"
        outcome = first_that_holds(outcomes, lambda when: _holds(when, connection), found=found)
        if error and outcome.level is Level.FAIL:
            return outcome._replace(message=f"{outcome.message} {error}")
        return outcome

    source = collected_json(
        paths.literal(paths.join(kind, f"{collector}.json")),
        shape={"isConnected": bool, "version?": str},
        made_by=f"a {kind} collector of that name",
    )
    return PreflightCheck(collector, (source,), judge)


def _holds(when: str, connection: RawObject) -> bool:
    subject, compare, value = split_comparison(when, "connected == false")
    if subject == "connected":
        return compare(connection["isConnected"], parse_boolean(value))
    if subject != "version":
        raise ValueError(f"{when!r} is about neither connected nor version")
    if not connection["isConnected"]:
        raise ValueError(f"there is no version without a connection: {failure_in(connection)}")
    return compare(_numbers(connection.get("version") or ""), _numbers(value.replace("x", "0")))


def _numbers(version: str) -> list[int]:
    """Four numbers. What follows them is a vendor's name, and no pre-release: 10.11.6-MariaDB."""
    if (match := re.match(r"v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,3})(?![0-9.])", version)) is None:
        raise ValueError(f"{version!r} is not a version")
    return [*map(int, match[1].split(".")), 0, 0, 0][:4]


clickhouse, mssql, mysql, postgres, redis, s3_status = (
    partial(_build, kind) for kind in ("clickhouse", "mssql", "mysql", "postgres", "redis", "s3Status")
)
