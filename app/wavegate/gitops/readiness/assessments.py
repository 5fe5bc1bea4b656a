"""Decides whether each operator is ready for a cluster's upgrade, and puts what it needs into words."""

import dataclasses
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.catalogs.forecast import Move, Position, doubts, forecast, switched_off
from wavegate.gitops.catalogs.operators import Operator, OperatorNeighbours
from wavegate.gitops.catalogs.packages import CatalogPackage
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.catalogs.platforms import Platform
from wavegate.gitops.model.manifests import VERSIONS, Place
from wavegate.gitops.readiness import search
from wavegate.gitops.readiness.search import Edit, Side, Stage, UpgradeCourse, UpgradeProblem


class Era(NamedTuple):
    """The time in which the cluster runs one release."""

    platform: Platform
    catalogs: Catalogs | None
    """None for a release in between whose catalogs are not known. No edit is planned there."""


class Status(StrEnum):
    READY = "ready"
    EDITS = "edits"
    BLOCKED = "blocked"
    NOT_CHECKED = "not-checked"


class Change(NamedTuple):
    """One edit as its reader makes it. The channel and the pin are empty if they stay."""

    side: int
    """Which of the releases runs when it is made."""
    place: Place
    channel: str
    pin: str
    hops: list[str]
    settings: list[str]
    advice: str
    """What would stop its sync, and the remedy."""


class Assessment(NamedTuple):
    operator: Operator
    status: Status
    reason: str
    changes: Sequence[Change] = ()
    notes: Sequence[str] = ()
    """What is assumed, or could make the answer untrue."""
    packages: Sequence[CatalogPackage] = ()
    """What its changes were planned on, one for each release."""


def assess(operators: Sequence[Operator], eras: Sequence[Era]) -> list[Assessment]:
    found = {each: _problem_of(each, eras) for each in operators}
    courses = {key: UpgradeCourse(each) for key, each in found.items() if isinstance(each, UpgradeProblem)}
    neighbours = OperatorNeighbours(operators)
    for operator, course in courses.items():
        course.neighbours = [courses[each] for each in neighbours.of(operator) if each in courses]
    search.reconcile(list(courses.values()))
    last = eras[-1].catalogs
    offered = {name for each in (last.by_key.values() if last else ()) for name in each.package_names}
    return [each if isinstance(each, Assessment) else _planned(courses[key], offered) for key, each in found.items()]


def _problem_of(operator: Operator, eras: Sequence[Era]) -> UpgradeProblem | Assessment:
    """Or its assessment, if there is nothing to plan."""
    catalogs = [each.catalogs for each in eras if each.catalogs]
    catalog, next_catalog = catalogs[0].of(operator), catalogs[-1].of(operator)
    if not (catalog and next_catalog):
        lack = catalogs[-1].why_none(operator) or catalogs[0].why_none(operator)
        return Assessment(operator, Status.NOT_CHECKED, lack)
    if (following := next_catalog.packages.get(operator.package)) is None:
        if operator.package not in catalog.packages:
            return Assessment(
                operator, Status.BLOCKED, f"now and after the upgrade, {catalog.why_no_package(operator.package)}"
            )
        reason = f"the next catalog has no package {operator.package}; wait for it, change the source, or remove it"
        return Assessment(operator, Status.BLOCKED, reason)

    sides = tuple(
        Side((each.catalogs and each.catalogs.package_of(operator)) or CatalogPackage(operator.package), each.platform)
        for each in eras
    )
    package = sides[0].package
    if not (operator.is_pinned or package.is_usable(operator.channel)):
        lack = catalog.why_no_package(package.name) or package.why_no_channel(operator.channel)
        status = Status.NOT_CHECKED if following.is_usable(operator.channel) else Status.BLOCKED
        return Assessment(operator, status, f"it is not held at a pin, and today {lack}")
    csv_name = operator.pin if operator.is_pinned else package.graph(operator.channel).head
    return UpgradeProblem(sides, Stage(0, operator.channel, csv_name), operator)


def _planned(course: UpgradeCourse, offered: set[str]) -> Assessment:
    """`offered` are the packages of the target's catalogs."""
    problem, edits = course.problem, course.edits
    operator, csv_name = problem.operator, problem.start.csv
    notes, obstacles = list(_assumptions(problem)), list(_obstacles(problem))
    if edits is None:
        return Assessment(operator, Status.BLOCKED, "; ".join([*obstacles, _dead_end(problem)]), notes=notes)
    if clash := next(course.clashes(), None):
        reason = f"no way was found on which it fits its neighbours: {clash.explain()}"
        return Assessment(operator, Status.BLOCKED, "; ".join([*obstacles, reason]), notes=notes)

    changes: list[Change] = []
    for edit in edits:
        change = _change(course, edit, changes)
        notes += (text for _, text in doubts(problem.move(edit.start, edit.end), edit.hops, course.beside(edit)))
        if operator.is_pinned or edit.start.channel != edit.end.channel:
            changes.append(change)
    end = edits[-1].end if edits else problem.start
    # A first install needs its startingCSV, Automatic or not, so a cluster that is rebuilt would fail.
    if (written := _starting_csv(operator, changes)) and written not in problem.after.package.entries_of(end.channel):
        if operator.pin != csv_name:
            obstacles.append(f"the next catalog has no {written}, its startingCSV, in {_channel(end.channel)}")
        is_early = not any(each.side for each in changes) and end.csv in problem.before.package.entries_of(end.channel)
        side = 0 if is_early else len(problem.sides) - 1
        changes.append(Change(side, operator.subscription.at(operator.pin), "", end.csv, [], [], ""))
    notes = list(dict.fromkeys([*notes, *_notes_on_the_end(problem, end, offered)]))
    if changes:
        if operator.is_pinned and not operator.approvers:
            notes.append("no hook is known to approve it; one with the default settings is assumed")
        reason, packages = "; ".join(obstacles) or "a neighbour needs it", [each.package for each in problem.sides]
        return Assessment(operator, Status.EDITS, reason, changes, notes, packages)
    reason = f"the next catalog has {csv_name} in {_channel(operator.channel)}"
    if edits:
        reason = f"OLM goes from {csv_name} to {end.csv} after the upgrade"
    # An unpinned Manual one may have been left at any version.
    is_known = operator.is_pinned or not operator.is_manual
    return Assessment(operator, Status.READY if is_known else Status.NOT_CHECKED, reason, notes=notes)


def _starting_csv(operator: Operator, changes: list[Change]) -> str:
    return next((each.pin for each in reversed(changes) if each.pin), operator.pin)


def _channel(name: str) -> str:
    return f"channel {name}" if name else "its package"


def _assumptions(problem: UpgradeProblem) -> Iterator[str]:
    operator, csv_name = problem.operator, problem.start.csv
    if not operator.is_pinned:
        kind = "has no pin" if operator.is_manual else "is Automatic"
        yield f"it {kind}, so it is taken to be at its channel's head, {csv_name}"
    elif csv_name not in problem.before.package.releases and csv_name not in problem.after.package.releases:
        yield f"neither catalog has {csv_name}, so its olm.maxOpenShiftVersion is not known; check the pin"


def _obstacles(problem: UpgradeProblem) -> Iterator[str]:
    """Say why the Subscription cannot stay as it is."""
    package, (_, channel, csv_name) = problem.after.package, problem.start
    if why := problem.stops_upgrade(csv_name):
        yield why
    if channel and channel not in package.channels:
        # Nothing is misspelt, so the nearest name would mislead.
        yield f"the next catalog has no channel {channel}, only {listing(sorted(package.channels), limit=20)}"
    elif why := package.why_no_channel(channel):
        yield f"in the next catalog, {why}"
    elif csv_name not in package.entries_of(channel):
        yield f"the next catalog has no {csv_name} in {_channel(channel)}"


def _dead_end(problem: UpgradeProblem) -> str:
    wanted = problem.operator.subscription.annotation(VERSIONS)
    if wanted and (edits := search.fewest_edits(problem._replace(keeps_to_versions=False))):
        return f"it must go to {edits[-1].end.csv}, but {VERSIONS} is {wanted}; widen that range"
    approvers = problem.operator.approvers
    usual = problem._replace(operator=dataclasses.replace(problem.operator, approvers=()))
    if not all(each.target.steer for each in approvers) and search.fewest_edits(usual) is not None:
        cause, cure = switched_off(approvers, ["steer"])
        return f"OLM offers no version that will do, and {cause}; {cure}"
    csv_name = problem.start.csv
    # A version that stops the upgrade must be left before it.
    is_stopped = bool(problem.stops_upgrade(csv_name))
    sides = problem.sides[:-1] if is_stopped else problem.sides
    for side in sides:
        for channel in filter(side.package.is_usable, side.package.channels):
            for name in side.package.graph(channel).offered(csv_name):
                first = Move(None, Position(side.package, channel, name), group=problem.operator.group)
                misfit = forecast(first).obstacle
                if why := side.platform.too_old_for(side.package.releases[name]) or (misfit and misfit.explain()):
                    return f"no upgrade gets round that: {why}"
    if is_stopped:
        return (
            f"today's catalog has no upgrade to a version that allows {problem.after.platform.openshift} and leads on"
        )
    return "no upgrades, in any channel, lead to a version that the next catalog has and that allows the new release"


def _change(course: UpgradeCourse, edit: Edit, earlier: list[Change]) -> Change:
    problem, (start, end, hops) = course.problem, edit
    operator = problem.operator
    channel = end.channel if end.channel != start.channel else ""
    if operator.is_pinned:
        pin = end.csv if end.csv != start.csv else ""
    else:
        is_dead = operator.pin and _starting_csv(operator, earlier) not in problem.side(end).package.entries_of(channel)
        pin = end.csv if is_dead else ""
    # The plan that is pending was made from the catalog of the time.
    move = problem.move(start._replace(side=max((each.side for each in earlier), default=0)), end)
    obstacle = forecast(move, course.beside(edit)).obstacle
    settings, advice = (list(obstacle.settings), obstacle.explain()) if obstacle else ([], "")
    place = operator.subscription.at(operator.pin if pin else operator.channel)
    return Change(end.side, place, channel, pin, hops, settings, advice)


def _notes_on_the_end(problem: UpgradeProblem, end: Stage, offered: set[str]) -> Iterator[str]:
    package = problem.after.package
    for notice in package.deprecations_of(end.channel, end.csv):
        yield f"in the next catalog, {notice}"
    if missing := sorted({name for name, _ in package.releases[end.csv].required_ranges} - offered):
        yield f"{end.csv} requires {listing(missing)}, which no next catalog has"
