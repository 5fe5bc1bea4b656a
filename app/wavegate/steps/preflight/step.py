"""The `preflight` step."""

from collections.abc import Sequence
from typing import Any

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import listing
from wavegate.kube.client import Client
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.steps.context import Context, Step
from wavegate.steps.preflight import loading, spec
from wavegate.steps.preflight.checks import Check, Outcome, Source


def prepare(paths: Sequence[str]) -> Step:
    if not paths:
        raise UsageError("preflight: name at least one spec file or folder")
    checks = [check for document in loading.load(paths) for check in spec.checks_in(document)]
    if not checks:
        raise UsageError(f"{listing(paths)}: every analyzer is excluded, so nothing would be checked")
    return lambda context: _run(context, checks)


def _run(context: Context, checks: list[Check]) -> None:
    collected: dict[Source[Any], Any] = {}
    results = []
    for check in checks:
        context.report.pending[check.title] = "not run: its data had not been read"
        outcome = _outcome(check, context.client, collected)
        del context.report.pending[check.title]
        result = Result(outcome.level, check.title, outcome.message, outcome.uri, check.strict)
        results.append(result)
        context.report.results.append(result)
        write = log.info if result.level is Level.PASS else log.warning
        write(f"preflight {result.level}: {result.line}", outcome=result.level.value)
    context.report.summaries.append(f"{len(at_level(results, Level.PASS))} of {len(results)} preflight checks passed")


def _outcome(check: Check, client: Client, collected: dict[Source[Any], Any]) -> Outcome:
    """An unreachable API is not caught: that says nothing about the cluster, and the Job should try again."""
    try:
        for source in check.sources:
            if source not in collected:
                collected[source] = source.collect(client)
        return check.judge(*(collected[source] for source in check.sources))
    except (ForbiddenError, NotFoundError, ValueError) as error:
        return Outcome(Level.FAIL, f"could not be checked: {error}")
