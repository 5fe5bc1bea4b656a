"""The `bump` command."""

import os

from wavegate.config import options
from wavegate.config.commands import bump
from wavegate.config.endpoints import Endpoints
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError, WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops import writing
from wavegate.gitops.bump import markdown, outcome, survey
from wavegate.gitops.bump.planning import Planner
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs import reading
from wavegate.gitops.model import repository
from wavegate.gitops.model.files import checkout_of, is_within, scope_of
from wavegate.steps.context import Report


def run(settings: Settings, report: Report, deadline: Deadline) -> None:
    scope = _scope(settings)
    # The whole checkout is read, as an overlay elsewhere in it may share a line or a namespace with one here.
    top = checkout_of(scope)
    write = settings[bump.WRITE] and not settings[options.DRY_RUN]
    with writing.recovered(top, report, will_write=write):
        _bump(settings, report, deadline, scope, top, write=write)


def _bump(settings: Settings, report: Report, deadline: Deadline, scope: str, top: str, *, write: bool) -> None:
    read = repository.read(top)
    read.require_parsed(scope)
    subjects = survey.subjects_in(read)
    failed = [each for each in read.failed if is_within(each.root, scope)]
    unread = [
        outcome.Left(str(each.place), "", f"not read: {each.what}")
        for each in read.gaps
        if is_within(each.place.file, scope)
    ]
    inside = [each for each in subjects if survey.is_in(each, scope)]
    if not any(each.operator.is_manual for each in inside) and not failed:
        lack = "no Manual Subscription, so no pin has any effect" if inside else "no Subscription"
        raise UsageError(f"{scope}: holds {lack}" + (f"; {unread[0].what} is {unread[0].reason}" if unread else ""))
    survey.ask_for(inside, settings[bump.ONLY], settings[bump.TO_CHANNEL])

    if settings[bump.FROM_CLUSTER]:
        _learn_from_cluster(subjects, settings, deadline)
    else:
        survey.start_from_head(subjects, top)
        asked, everyone = [each.operator for each in inside if each.is_asked_for], [each.operator for each in subjects]
        survey.learn_from(
            reading.load_for(asked, settings[bump.CATALOG], others=everyone, is_whole=not read.failed), subjects
        )
    plan = Planner(read, subjects, scope, top).plan(settings[bump.POLICY])
    bumps, left = list(outcome.bumps_in(plan.choices)), [*outcome.left_in(plan.choices), *unread]
    diff = writing.diff(plan.edits, read.builder.files, top)
    report.results += [*(each.result for each in dict.fromkeys([*failed, *plan.stopped_by])), *_results(bumps, left)]
    report.data |= {
        "diff": diff,
        "written": False,
        "bumps": [each.data for each in bumps],
        "left": [{"what": each.what, "csv": each.csv, "reason": each.reason} for each in left],
    }
    if settings[options.FAIL_ON_WARN] and (warnings := at_level(report.results, Level.WARN)):
        raise WarnedError(f"stopped by a warning, with nothing written: {warnings[0].line}")

    if write:
        writing.write(plan.edits)
        report.data["written"] = True
    if settings[options.FORMAT] == "markdown":
        report.text = markdown.body(bumps, left)
    elif diff and not write:
        report.text = diff
        # The diff has stdout to itself.
        for each in () if at_level(report.results, Level.FAIL) else report.results:
            (log.warning if each.level is Level.WARN else log.info)(each.line)
    count = sum(each.is_asked_for for each in subjects)
    report.summaries.append(f"{'bumped' if write else '--write would bump'} {len(bumps)} of {count} Subscriptions")


def _scope(settings: Settings) -> str:
    if len(settings[bump.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to bump")
    catalogs, from_cluster = settings[bump.CATALOG], settings[bump.FROM_CLUSTER]
    if bool(catalogs) == from_cluster:
        raise UsageError("give either --catalog or --from-cluster")
    if settings[bump.TO_CHANNEL] and from_cluster:
        raise UsageError("--to-channel needs --catalog, as a cluster offers only what the present channel has")
    [path] = settings[bump.REPOSITORY]
    return scope_of(path)


def _learn_from_cluster(subjects: list[Subject], settings: Settings, deadline: Deadline) -> None:
    from wavegate.gitops.bump import from_cluster

    endpoints = Endpoints(os.environ, deadline)
    client = endpoints.client(settings)
    try:
        from_cluster.learn(subjects, client, settings[options.NAMESPACE] or endpoints.find(settings).namespace)
    finally:
        client.close()


def _results(bumps: list[outcome.Bump], left: list[outcome.Left]) -> list[Result]:
    results = []
    for each in bumps:
        title = f"{each.subscription} in {each.root}"
        results.append(Result(Level.PASS, title, each.summary))
        notes = (*each.deprecations, *(finding.line for finding in each.findings))
        results += [Result(Level.WARN, title, note) for note in notes]
    return [*results, *(each.result for each in left)]
