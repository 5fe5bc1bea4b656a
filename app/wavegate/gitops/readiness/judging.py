"""Decides whether one operator is ready for a cluster's upgrade, and puts what it needs into words."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from wavegate.core.text import listing, shorten
from wavegate.gitops.catalogs import absence, groups, passage
from wavegate.gitops.catalogs.model import Catalogs, Package
from wavegate.gitops.catalogs.neighbours import dependency_doubts, neighbours_of
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Place
from wavegate.gitops.readiness import search
from wavegate.gitops.readiness.platform import Platform
from wavegate.gitops.readiness.search import Edit, Position, Problem, Side


class Upgrade(NamedTuple):
    """All that is known of the repository and of the two releases."""

    builds: Sequence[Build]
    operators: Sequence[Operator]
    catalogs: Catalogs
    next_catalogs: Catalogs
    current: Platform
    target: Platform


class Status(StrEnum):
    READY = "ready"
    EDITS = "edits"
    BLOCKED = "blocked"
    NOT_CHECKED = "not-checked"


class Change(NamedTuple):
    """One edit as its reader makes it. The channel and the pin are empty if they stay."""

    is_after: bool
    place: Place
    channel: str
    pin: str
    hops: list[str]
    settings: list[str]
    advice: str


class Assessment(NamedTuple):
    operator: Operator
    status: Status
    reason: str
    changes: Sequence[Change] = ()
    notes: Sequence[str] = ()
    """What is assumed, or could make the answer untrue."""


def assess(operator: Operator, upgrade: Upgrade) -> Assessment:
    found = _assess(operator, upgrade)
    gaps = [
        f"{gap.what} at {gap.place} was not evaluated" for gap in operator.build.unevaluated if gap.may_change_objects
    ]
    return found._replace(notes=list(dict.fromkeys([*found.notes, *gaps])))


def _assess(operator: Operator, upgrade: Upgrade) -> Assessment:
    if (next_catalog := upgrade.next_catalogs.serving(operator.source)) is None:
        return Assessment(operator, Status.NOT_CHECKED, absence.of_source(operator.source, "--next-catalog"))
    if (catalog := upgrade.catalogs.serving(operator.source)) is None:
        return Assessment(operator, Status.NOT_CHECKED, absence.of_source(operator.source, "--catalog"))
    if (following := next_catalog.packages.get(operator.package)) is None:
        if operator.package not in catalog.packages:
            return Assessment(
                operator, Status.BLOCKED, f"now and after the upgrade, {absence.of_package(catalog, operator.package)}"
            )
        reason = f"the next catalog has no package {operator.package}; wait for it, change the source, or remove it"
        return Assessment(operator, Status.BLOCKED, reason)

    package = catalog.packages.get(operator.package) or Package(operator.package)
    is_pinned = operator.is_manual and bool(operator.pin)
    if not (is_pinned or package.is_usable(operator.channel)):
        lack = absence.of_package(catalog, package.name) or absence.of_channel(package, operator.channel)
        reason = f"it is not held at a pin, and today {lack}"
        return Assessment(
            operator, Status.NOT_CHECKED if following.is_usable(operator.channel) else Status.BLOCKED, reason
        )
    problem = Problem(
        Side(package, upgrade.current),
        Side(following, upgrade.target),
        Position(
            is_after=False,
            channel=operator.channel,
            csv=operator.pin if is_pinned else package.graph(operator.channel).head,
        ),
        operator.approvers,
        is_pinned,
        groups.group_of(operator, upgrade.builds),
        operator.subscription.namespace,
    )
    return _planned(operator, problem, upgrade)


def _planned(operator: Operator, problem: Problem, upgrade: Upgrade) -> Assessment:
    csv_name = problem.start.csv
    notes = list(_assumptions(operator, problem))
    obstacles = "; ".join(_obstacles(problem))
    if (edits := search.edits_for(problem)) is None:
        return Assessment(operator, Status.BLOCKED, f"{obstacles}; {_dead_end(problem)}", notes=notes)

    changes: list[Change] = []
    for edit in edits:
        catalogs = upgrade.next_catalogs if edit.end.is_after else upgrade.catalogs
        neighbours = neighbours_of(operator, upgrade.operators, catalogs)
        notes += dependency_doubts(problem.side(edit.end).package, edit.start.csv, edit.hops, neighbours)
        if problem.is_pinned or edit.start.channel != edit.end.channel:
            changes.append(_change(operator, problem, edit, is_first_after=not any(each.is_after for each in changes)))
    notes += _notes_on_the_end(problem, edits[-1].end if edits else problem.start, operator, upgrade)
    if changes:
        if problem.is_pinned and not operator.approvers:
            notes.append("no hook is known to approve it; one with the default settings is assumed")
        return Assessment(operator, Status.EDITS, obstacles, changes, notes)
    reason = f"the next catalog has {csv_name} in {_channel(operator.channel)}"
    if edits:
        reason = f"OLM goes from {csv_name} to {edits[-1].end.csv} after the upgrade"
    # An unpinned Manual one may have been left at any version.
    is_known = problem.is_pinned or not operator.is_manual
    return Assessment(operator, Status.READY if is_known else Status.NOT_CHECKED, reason, notes=notes)


def _channel(name: str) -> str:
    return f"channel {name}" if name else "its package"


def _assumptions(operator: Operator, problem: Problem) -> Iterator[str]:
    csv_name = problem.start.csv
    if not problem.is_pinned:
        kind = "has no pin" if operator.is_manual else "is Automatic"
        yield f"it {kind}, so it is taken to be at its channel's head, {csv_name}"
    elif csv_name not in problem.before.package.releases and csv_name not in problem.after.package.releases:
        yield f"neither catalog has {csv_name}, so its olm.maxOpenShiftVersion is not known; check the pin"


def _obstacles(problem: Problem) -> Iterator[str]:
    """Say why the Subscription cannot stay as it is."""
    package, (_, channel, csv_name) = problem.after.package, problem.start
    if why := problem.stops_upgrade(csv_name):
        yield why
    if channel and channel not in package.channels:
        # Nothing is misspelt, so the nearest name would mislead.
        yield f"the next catalog has no channel {channel}, only {listing(sorted(package.channels), limit=20)}"
    elif why := absence.of_channel(package, channel):
        yield f"in the next catalog, {why}"
    elif csv_name not in package.entries_of(channel):
        yield f"the next catalog has no {csv_name} in {_channel(channel)}"


def _dead_end(problem: Problem) -> str:
    if not passage.steers(problem.approvers) and search.edits_for(problem._replace(approvers=())) is not None:
        cause, cure = passage.switched_off(problem.approvers, ["steer"])
        return f"OLM offers no version that will do, and {cause}; {cure}"
    csv_name = problem.start.csv
    # A version that stops the upgrade must be left before it.
    sides = [problem.before] if problem.stops_upgrade(csv_name) else [problem.before, problem.after]
    for side in sides:
        for channel in filter(side.package.is_usable, side.package.channels):
            for name in side.package.graph(channel).offered(csv_name):
                if why := problem.stops_install(side, name):
                    return f"no upgrade gets round that: {why}"
    if len(sides) == 1:
        return (
            f"today's catalog has no upgrade to a version that allows {problem.after.platform.openshift} and leads on"
        )
    return "no upgrades, in any channel, lead to a version that the next catalog has and that allows the new release"


def _change(operator: Operator, problem: Problem, edit: Edit, *, is_first_after: bool) -> Change:
    start, end = edit.start, edit.end
    channel = end.channel if end.channel != start.channel else ""
    pin = end.csv if problem.is_pinned and end.csv != start.csv else ""
    # The plan that is pending was made from the catalog and the channel of the time.
    planned_from = problem.before if is_first_after else problem.side(start)
    pending = passage.offer_of(planned_from.package, start.channel, start.csv)
    settings: dict[str, None] = {}
    advice = []
    for approver in operator.approvers if pin else ():
        needed = list(passage.stops(approver, problem.side(end).package, end.channel, start.csv, edit.hops))
        if passage.stale_plan([approver], pending, edit.hops[0]):
            needed.append("steer")
        settings |= dict.fromkeys(needed)
        advice.append(passage.advice(approver, needed))
    place = operator.subscription.at(operator.pin if pin else operator.channel)
    ways = "; ".join(dict.fromkeys(filter(None, advice)))
    return Change(end.is_after, place, channel, pin, edit.hops, list(settings), ways)


def _notes_on_the_end(problem: Problem, end: Position, operator: Operator, upgrade: Upgrade) -> Iterator[str]:
    package = problem.after.package
    for what, notice in package.deprecations_of(end.channel, end.csv):
        yield f"in the next catalog, {what} is deprecated: {shorten(notice)}"
    offered = {name for each in upgrade.next_catalogs.by_source.values() for name in each.package_names}
    if missing := sorted(package.releases[end.csv].required_ranges.keys() - offered):
        yield f"{end.csv} requires {listing(missing)}, which no next catalog has"
