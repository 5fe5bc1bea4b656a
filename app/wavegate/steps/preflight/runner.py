"""The `preflight` step: loads the specs, starts their collectors, and judges each check in turn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import concealing
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Client
from wavegate.kube.errors import ApiError, UnauthorizedError
from wavegate.kube.resources import Permission
from wavegate.steps.context import Context, Step
from wavegate.steps.preflight import spec
from wavegate.steps.preflight.loading.origins import Loader, Origins
from wavegate.steps.preflight.model.outcomes import CheckOutcome
from wavegate.steps.preflight.runtime.check import Evidence, NotRunError, PreflightCheck
from wavegate.steps.preflight.runtime.collector import (
    Budget,
    CollectionError,
    Collector,
    CollectorContext,
    Job,
    TemporaryObjects,
    start_collectors,
)

_MOST_LOG_LINES_A_CHECK = 10


class PreflightOptions(NamedTuple):
    origins: Origins
    namespace: str = ""
    narrows: bool = False
    """Whether that namespace also stands for all of them."""
    logs_since: str = ""
    standalone: bool = False
    """Whether this is the `preflight` command, which gates nothing further."""
    is_quiet: bool = False
    """Whether to log no result, as it is run again and again."""


def prepare(options: PreflightOptions, connect: Callable[[], Client]) -> Step:
    merged = spec.merge(_load(options, connect))
    return lambda context: _run(context, options, merged)


def describe(options: PreflightOptions, connect: Callable[[], Client]) -> str:
    """Return the merged spec as YAML, once it is known to be sound."""
    documents = _load(options, connect)
    spec.merge(documents)
    return spec.merged_yaml(documents)


def permissions(options: PreflightOptions, own_namespace: str) -> list[Permission]:
    from wavegate.steps.preflight import rbac

    def no_cluster() -> Client:
        raise UsageError("a spec is to come from the cluster, so what it needs cannot be told; give it as a file")

    return rbac.of(spec.merge(_load(options, no_cluster)), own_namespace, options.namespace, narrows=options.narrows)


def _load(options: PreflightOptions, connect: Callable[[], Client]) -> list[Node]:
    def cluster() -> tuple[Client, str]:
        client = connect()
        return client, options.namespace or client.endpoint.namespace

    return Loader(options.origins, cluster).load()


def _run(context: Context, options: PreflightOptions, merged: spec.Spec) -> None:
    client, report = context.client, context.report
    report.name = report.name or merged.name
    if merged.is_switched_off:
        _record(context, [Result(Level.PASS, "Preflight", "Nothing was checked: everything in the spec is excluded")])
        report.summaries.append("nothing was checked")
        return
    secrets: list[str] = []
    namespace = options.namespace or client.endpoint.namespace
    shared = CollectorContext(client, namespace, options.logs_since, TemporaryObjects(client), Budget(), secrets.append)
    wanted = [each for each in merged.collectors if _is_wanted(each, merged)]
    held_back = [each for each in wanted if each.acts and context.dry_run]
    scope = merged.scope or ([namespace] if options.narrows else [])
    earlier = len(report.results)
    try:
        jobs = start_collectors([each for each in wanted if each not in held_back], shared)
        evidence = Evidence(shared, jobs, held_back, scope, merged.excluded)
        for check in merged.checks:
            report.pending[check.title] = "its data was still being collected"
            log.progress(f"checking {check.title}")
            results = [
                Result(each.level, each.title or check.title, concealing(each.message, secrets), each.uri, check.strict)
                for each in _outcomes(check, evidence)
            ]
            del report.pending[check.title]
            _record(context, results, is_quiet=options.is_quiet)
        _finish_collectors(context, jobs)
    finally:
        log.progress("")
        shared.temporary_objects.close()

    if len(report.results) == earlier:
        # With nothing behind it to gate, a spec that only collects has done its job.
        level = Level.PASS if options.standalone and not merged.has_analyzers else Level.WARN
        reason = "no analyzer had anything to read" if merged.has_analyzers else "the spec has only collectors"
        _record(context, [Result(level, "Preflight", f"Nothing was analysed: {reason}")])
        report.summaries.append("nothing was analysed")
    else:
        own = report.results[earlier:]
        report.summaries.append(f"{len(at_level(own, Level.PASS))} of {len(own)} preflight checks passed")


def _is_wanted(collector: Collector, merged: spec.Spec) -> bool:
    if merged.wants(collector):
        return True
    log.info(f"collector {collector.title} is skipped: no analyzer reads it")
    return False


def _outcomes(check: PreflightCheck, evidence: Evidence) -> Sequence[CheckOutcome]:
    """An unreachable API is not caught: that says nothing about the cluster, and the Job should try again."""
    try:
        outcomes = check.judge(*(source.collect(evidence) for source in check.sources))
    except NotRunError as error:
        return [CheckOutcome(Level.WARN, f"not checked: {error}")]
    except UnauthorizedError:
        raise
    except (ApiError, CollectionError, ValueError) as error:
        return [CheckOutcome(Level.FAIL, f"could not be checked: {error}")]
    except RecursionError:
        return [CheckOutcome(Level.FAIL, "could not be checked: its data is nested too deeply")]
    return [outcomes] if isinstance(outcomes, CheckOutcome) else outcomes


def _finish_collectors(context: Context, jobs: Sequence[Job]) -> None:
    for job in jobs:
        title = f"Collector {job.collector.title}"
        context.report.pending[title] = "it was still running"
        _, failure = job.result()
        del context.report.pending[title]
        if failure and job.collector.must_succeed:
            _record(context, [Result(Level.FAIL, title, failure)])
        elif failure:
            log.warning(f"{title} failed: {failure}")


def _record(context: Context, results: list[Result], *, is_quiet: bool = False) -> None:
    context.report.results += results
    if is_quiet:
        return
    for result in sorted(results, key=lambda each: each.level is Level.PASS)[:_MOST_LOG_LINES_A_CHECK]:
        write = log.info if result.level is Level.PASS else log.warning
        write(f"preflight {result.level}: {result.line}", outcome=result.level.value)
