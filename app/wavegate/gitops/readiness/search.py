"""Finds the fewest edits that bring an operator through a cluster's upgrade, and into the next catalog."""

import heapq
import itertools
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from semver import Version

from wavegate.gitops.catalogs import groups, passage
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.operators import Approver
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.readiness.platform import Platform


class Side(NamedTuple):
    """The cluster before its upgrade, or after it."""

    package: Package
    platform: Platform


class Position(NamedTuple):
    is_after: bool
    channel: str
    csv: str


class Edit(NamedTuple):
    """What one sync does."""

    start: Position
    end: Position
    hops: list[str]


class Problem(NamedTuple):
    before: Side
    after: Side
    start: Position
    approvers: tuple[Approver, ...]
    is_pinned: bool
    """Otherwise only the channel can be chosen, and OLM goes to its end."""
    group: Manifest | None
    namespace: str

    def side(self, position: Position) -> Side:
        return self.after if position.is_after else self.before

    def stops_upgrade(self, csv_name: str) -> str:
        """Either catalog's word counts, as a limit may have been added to only one."""
        for package in (self.before.package, self.after.package):
            release = package.releases.get(csv_name)
            if release and (
                why := self.after.platform.too_new_for(release) or self.after.platform.too_old_for(release)
            ):
                return why
        return ""

    def stops_install(self, side: Side, csv_name: str) -> str:
        release = side.package.releases[csv_name]
        misfit = groups.misfit(release, self.group, self.namespace)
        return side.platform.too_old_for(release) or (misfit and f"{csv_name} {misfit}")


class _Cost(NamedTuple):
    """What to have least of, weightiest first."""

    dead_ends: int = 0
    edits: int = 0
    without_channel: int = 0
    """Until a missing channel is changed, OLM resolves nothing in the namespace."""
    strangeness: int = 0
    deprecated: int = 0
    early_edits: int = 0
    majors: int = 0
    unoffered: int = 0
    """What OLM offers by itself is its vendor's choice, as a rule the latest patch."""

    def plus(self, other: "_Cost") -> "_Cost":
        return _Cost(*map(operator.add, self, other))


def edits_for(problem: Problem) -> list[Edit] | None:
    """None if there is no way. Of ways that cost the same, the one to the lowest versions is taken."""
    order = itertools.count()
    waiting: list[tuple[_Cost, list[Version], int, Position, list[Edit]]] = [(_Cost(), [], -1, problem.start, [])]
    seen = set()
    while waiting:
        cost, versions, _, position, edits = heapq.heappop(waiting)
        if position in seen:
            continue
        seen.add(position)
        if _is_settled(problem, position):
            return edits
        if not position.is_after and not problem.stops_upgrade(position.csv):
            crossing = _Cost(without_channel=not problem.after.package.is_usable(position.channel))
            heapq.heappush(
                waiting, (cost.plus(crossing), versions, next(order), position._replace(is_after=True), edits)
            )
        for edit in _edits_from(problem, position, seen):
            version = problem.side(position).package.versions[edit.end.csv]
            total = cost.plus(_cost_of(problem, edit))
            heapq.heappush(waiting, (total, [*versions, version], next(order), edit.end, [*edits, edit]))
    return None


def _is_settled(problem: Problem, position: Position) -> bool:
    package = problem.after.package
    is_listed = package.is_usable(position.channel) and position.csv in package.entries_of(position.channel)
    return position.is_after and is_listed and not problem.stops_upgrade(position.csv)


def _edits_from(problem: Problem, start: Position, seen: set[Position]) -> Iterator[Edit]:
    side = problem.side(start)
    for channel in filter(side.package.is_usable, dict.fromkeys([start.channel, *sorted(side.package.channels)])):
        graph, entries = side.package.graph(channel), side.package.entries_of(channel)
        offered = graph.offered(start.csv)
        if not offered and start.csv not in entries:
            continue
        for csv_name in entries if problem.is_pinned else [start.csv, *offered][-1:]:
            end = start._replace(channel=channel, csv=csv_name)
            if end in seen or (problem.is_pinned and graph.is_behind(csv_name, start.csv)):
                continue
            hops = passage.hops(problem.approvers, graph, start.csv, csv_name) if problem.is_pinned else offered
            if hops is not None and not any(problem.stops_install(side, each) for each in hops):
                yield Edit(start, end, hops)


def _cost_of(problem: Problem, edit: Edit) -> _Cost:
    package, (_, channel, csv_name) = problem.side(edit.end).package, edit.end
    graph = package.graph(channel)
    return _Cost(
        dead_ends=edit.end.is_after and graph.is_dead_end(edit.start.csv, csv_name),
        edits=1,
        strangeness=_strangeness(edit.start.channel, channel, package),
        deprecated=csv_name in package.release_deprecations or channel in package.channel_deprecations,
        early_edits=not edit.end.is_after,
        majors=passage.crosses_major(graph, [edit.start.csv, *edit.hops]),
        unoffered=csv_name not in (edit.start.csv, *graph.offered(edit.start.csv)),
    )


def _strangeness(old: str, new: str, package: Package) -> int:
    """From `stable-3.9`, `stable-3.10` is the natural next channel, then the default, and only then `candidate`."""
    if new == old:
        return 0
    if re.sub("[0-9]+", "0", new) == re.sub("[0-9]+", "0", old):
        return 1
    return 2 if new == package.default_channel else 3
