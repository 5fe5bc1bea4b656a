"""The `bump` command."""

import contextlib
import os

from wavegate.config import options
from wavegate.config.commands import offline
from wavegate.config.endpoints import Endpoints
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.gitops import finishing, writing
from wavegate.gitops.bump import changes
from wavegate.gitops.bump.changes import Bump, Left
from wavegate.gitops.bump.edits import BumpPlan, Planner, with_own_lines
from wavegate.gitops.bump.goals import choose
from wavegate.gitops.bump.subjects import (
    Subject,
    ask_for,
    is_in,
    learn_from_catalogs,
    learn_from_leaders,
    start_from_head,
    subjects_in,
)
from wavegate.gitops.catalogs import places
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.model import repository
from wavegate.gitops.model.annotations import followed_in
from wavegate.gitops.model.files import checkout_of, is_within, scope_of
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report


def run(settings: Settings, report: Report, deadline: Deadline) -> None:
    scope = _scope(settings)
    # The whole checkout is read, as an overlay elsewhere in it may share a line or a namespace with one here.
    top = checkout_of(scope)
    with writing.recovered(top, report, will_write=finishing.will_write(settings)):
        _bump(repository.read(top), scope, settings, report, deadline)


def _bump(read: Repository, scope: str, settings: Settings, report: Report, deadline: Deadline) -> None:
    read.require_parsed(scope)
    failed = [each for each in read.failed if is_within(each.root, scope)]
    unread = [
        Left(str(each.place), "", f"not read: {each.what}") for each in read.gaps if is_within(each.place.file, scope)
    ]
    subjects = subjects_in(read)
    inside = [each for each in subjects if is_in(each, scope)]
    if not any(each.operator.is_manual for each in inside) and not failed:
        lack = "no Manual Subscription, so no pin has any effect" if inside else "no Subscription"
        raise UsageError(f"{scope}: holds {lack}" + (f"; {unread[0].what} is {unread[0].reason}" if unread else ""))

    plan = with_own_lines(read, subjects, _Run(settings, deadline, scope).plan)
    bumps, left = list(changes.bumps_in(plan.choices)), [*changes.left_in(plan.choices), *unread]
    failures = [each.result for each in {each.title: each for each in (*failed, *plan.stopped_by)}.values()]
    report.results += failures
    report.results += [result for each in bumps for result in each.results]
    report.results += [each.result for each in left]
    report.data |= {
        "bumps": [each.data for each in bumps],
        "left": [{"what": each.what, "csv": each.csv, "reason": each.reason} for each in left],
    }

    # Before the writing, so that a run which is stopped while it reads bundles has changed nothing.
    body = _body(bumps, [*(Left(each.title, "", each.message) for each in failures), *left], settings)
    finishing.carry_out(plan.edits, read.top, settings, report, stops_at_a_warning=True, shows_diff=not body)
    if body:
        report.output = body
    bumped = "bumped" if finishing.will_write(settings) else "--write would bump"
    count = sum(each.is_asked_for for each in subjects)
    report.summaries.append(f"{bumped} {len(bumps)} of {count} Subscriptions")


class _Run:
    def __init__(self, settings: Settings, deadline: Deadline, scope: str) -> None:
        self._settings, self._deadline, self._scope = settings, deadline, scope
        self._catalogs: Catalogs | None = None

    def plan(self, read: Repository, subjects: list[Subject]) -> BumpPlan:
        settings, inside = self._settings, [each for each in subjects if is_in(each, self._scope)]
        ask_for(inside, settings[offline.ONLY], settings[offline.TO_CHANNEL])
        if not settings[offline.FROM_CLUSTER] or any(any(followed_in(each, read.files)) for each in read.builds):
            start_from_head(subjects, read.top)
        learn_from_leaders(subjects, read.files)
        if settings[offline.FROM_CLUSTER]:
            _learn_from_cluster(subjects, settings, self._deadline)
        else:
            asked = [each.operator for each in inside if each.is_asked_for]
            everyone = [each.operator for each in subjects]
            request = places.CatalogRequest(settings[offline.CATALOG], settings[offline.OPENSHIFT])
            self._catalogs = self._catalogs or places.load_for(
                asked, request, read.builds, others=everyone, is_whole=not read.failed
            )
            learn_from_catalogs(self._catalogs, subjects)
        return Planner(read, subjects, self._scope).plan(lambda: choose(subjects, settings[offline.POLICY]))


def _body(bumps: list[Bump], left: list[Left], settings: Settings) -> str:
    if settings[options.FORMAT] != "markdown":
        return ""
    from wavegate.gitops.bump import pull_request

    return pull_request.body(bumps, left, has_catalog=not settings[offline.FROM_CLUSTER])


def _scope(settings: Settings) -> str:
    if len(settings[offline.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to bump")
    catalogs, from_cluster = settings[offline.CATALOG], settings[offline.FROM_CLUSTER]
    if catalogs and from_cluster:
        raise UsageError("give either --catalog or --from-cluster")
    if settings[offline.TO_CHANNEL] and from_cluster:
        raise UsageError("--to-channel needs a catalog, as a cluster offers only what the present channel has")
    [path] = settings[offline.REPOSITORY]
    return scope_of(path)


def _learn_from_cluster(subjects: list[Subject], settings: Settings, deadline: Deadline) -> None:
    from wavegate.gitops.bump import from_cluster

    endpoints = Endpoints(os.environ, deadline)
    with contextlib.closing(endpoints.client(settings)) as client:
        from_cluster.learn(subjects, client, settings[options.NAMESPACE] or endpoints.find(settings).namespace)
