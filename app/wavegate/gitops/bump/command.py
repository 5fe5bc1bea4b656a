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
from wavegate.gitops.bump import committed, from_catalogs, markdown, outcome, planning, survey
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.model.files import Files, checkout_of, scope_of, walk
from wavegate.gitops.model.repository import without_our_copies
from wavegate.steps.context import Report


def run(settings: Settings, report: Report, deadline: Deadline) -> None:
    scope = _scope(settings)
    # The whole checkout is read, as an overlay elsewhere in it may share a line or a namespace with one here.
    top = checkout_of(scope)
    write = settings[bump.WRITE] and not settings[options.DRY_RUN]
    with writing.recovered(top, report, will_write=write):
        _bump(settings, report, deadline, scope, top, write=write)


def _bump(settings: Settings, report: Report, deadline: Deadline, scope: str, top: str, *, write: bool) -> None:
    files = Files()
    paths = survey.without_catalogs(without_our_copies(walk(top), scope), settings[bump.CATALOG], scope)
    repository = survey.read(paths, files)
    subjects = survey.subjects_in(repository, paths, files)
    unread = survey.unread_in(repository, scope)
    if not (inside := [each for each in subjects if survey.is_in(each, scope)]):
        hint = f"; {unread[0].what} is {unread[0].reason}" if unread else ""
        raise UsageError(f"{scope}: holds no Subscription{hint}")
    survey.ask_for(inside, settings[bump.ONLY], settings[bump.TO_CHANNEL])
    if not any(each.is_asked_for for each in inside):
        raise UsageError(f"{scope}: holds no Manual Subscription, so no pin has any effect")

    if settings[bump.FROM_CLUSTER]:
        _learn_from_cluster(subjects, settings, deadline)
    else:
        committed.start_from_head(subjects, top)
        from_catalogs.learn(subjects, settings[bump.CATALOG])
    plan = planning.plan(subjects, settings[bump.POLICY], files, repository.builds, scope)
    bumps, left = outcome.bumps_in(plan.choices), [*outcome.left_in(plan.choices), *unread]
    diff = writing.diff(plan.edits, files, top)
    report.results += _results(bumps, left)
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
        for each in report.results:
            (log.warning if each.level is Level.WARN else log.info)(each.line)
    asked = sum(each.is_asked_for for each in subjects)
    report.summaries.append(f"{'bumped' if write else '--write would bump'} {len(bumps)} of {asked} Subscriptions")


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
