"""Finds the fewest edits that bring each operator through a cluster's upgrade, and that fit its neighbours'."""

import heapq
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from semver import Version

from wavegate.gitops.catalogs.forecast import (
    Move,
    Obstacle,
    Position,
    clash_of_pins,
    crosses_major,
    forecast,
    lags_behind,
)
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.catalogs.packages import CatalogPackage
from wavegate.gitops.catalogs.platforms import Platform

_MOST_ROUNDS = 10


class Side(NamedTuple):
    """The cluster while it runs one release."""

    package: CatalogPackage
    platform: Platform


class Stage(NamedTuple):
    side: int
    channel: str
    csv: str


class Edit(NamedTuple):
    """What one sync does."""

    start: Stage
    end: Stage
    hops: list[str]


class UpgradeProblem(NamedTuple):
    sides: tuple[Side, ...]
    """From the release that runs now to the target, which may be the same."""
    start: Stage
    operator: Operator
    """Unless it is pinned, only its channel can be chosen, and OLM goes to that one's end."""
    may_rest_at: Callable[[Stage], bool] = lambda _: True
    """Whether its neighbours allow this to be its last stage on that release."""
    keeps_to_versions: bool = True
    """Whether the range in its annotation counts."""

    @property
    def before(self) -> Side:
        return self.sides[0]

    @property
    def after(self) -> Side:
        return self.sides[-1]

    def side(self, stage: Stage) -> Side:
        return self.sides[stage.side]

    def is_after(self, stage: Stage) -> bool:
        return stage.side == len(self.sides) - 1

    def stops_upgrade(self, csv_name: str, to_side: int = -1) -> str:
        """Any catalog's word counts, as a limit may have been added to only one."""
        platform = self.sides[to_side].platform
        for release in (each.package.releases.get(csv_name) for each in self.sides):
            if release and (why := platform.too_new_for(release) or platform.too_old_for(release)):
                return why
        return ""

    def move(self, start: Stage, end: Stage) -> Move:
        before, after = (Position(self.side(each).package, each.channel, each.csv) for each in (start, end))
        return Move(before, after, self.operator.approvers, self.operator.group, self.operator.is_pinned)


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


def fewest_edits(problem: UpgradeProblem) -> list[Edit] | None:
    """None if there is no way. Of ways that cost the same, the one to the lowest versions is taken."""
    order, ends, seen = itertools.count(), _Ends(problem), set[Stage]()
    waiting: list[tuple[_Cost, list[Version], int, Stage, list[Edit], _Cost | None]] = []
    waiting.append((_Cost(), [], next(order), problem.start, [], None))
    while waiting:
        cost, versions, _, stage, edits, spent = heapq.heappop(waiting)
        if spent is not None:
            for edit in ends.edits_from(stage, len(edits) + 1):
                version = problem.side(stage).package.versions[edit.end.csv]
                total = spent.plus(_cost_of(problem, edit))
                heapq.heappush(waiting, (total, [*versions, version], next(order), edit.end, [*edits, edit], None))
        elif stage not in seen:
            seen.add(stage)
            if _is_settled(problem, stage):
                return edits
            if _may_upgrade(problem, stage):
                upgraded = stage._replace(side=stage.side + 1)
                total = cost.plus(_Cost(without_channel=not problem.side(upgraded).package.is_usable(stage.channel)))
                heapq.heappush(waiting, (total, versions, next(order), upgraded, edits, None))
            # Its own edits are many, so they wait until nothing is left that is cheaper than the least of them.
            least = cost.plus(_Cost(edits=1, early_edits=not problem.is_after(stage)))
            heapq.heappush(waiting, (least, versions, next(order), stage, edits, cost))
    return None


def _may_upgrade(problem: UpgradeProblem, stage: Stage) -> bool:
    if problem.is_after(stage):
        return False
    return not problem.stops_upgrade(stage.csv, stage.side + 1) and problem.may_rest_at(stage)


def _is_settled(problem: UpgradeProblem, stage: Stage) -> bool:
    package = problem.after.package
    is_listed = package.is_usable(stage.channel) and stage.csv in package.entries_of(stage.channel)
    return problem.is_after(stage) and is_listed and not problem.stops_upgrade(stage.csv) and problem.may_rest_at(stage)


class _Ends:
    """Lists the edits from a stage, but for those to where fewer edits have led."""

    def __init__(self, problem: UpgradeProblem) -> None:
        self._problem = problem
        self._fewest = {problem.start: 0}
        self._open: dict[tuple[Side, str, int], list[Stage]] = {}
        self._too_new = {
            side: {name for name, each in side.package.releases.items() if side.platform.too_old_for(each)}
            for side in problem.sides
        }

    def edits_from(self, start: Stage, count: int) -> Iterator[Edit]:
        side = self._problem.side(start)
        for channel in filter(side.package.is_usable, dict.fromkeys([start.channel, *sorted(side.package.channels)])):
            graph, here = side.package.graph(channel), start._replace(channel=channel)
            if not self._problem.operator.is_pinned:
                ends = [here._replace(csv=[start.csv, *graph.offered(start.csv)][-1])]
            elif (ends := self._open_ends(side, here, count)) and not graph.successors(start.csv):
                ends = [here]
            for end in (each for each in ends if each != start):
                hops, obstacle = forecast(self._problem.move(start, end))
                is_too_new = self._too_new[side] and not self._too_new[side].isdisjoint(hops)
                # A setting can be changed for one sync.
                if not is_too_new and (obstacle is None or obstacle.settings):
                    self._fewest.setdefault(end, count)
                    yield Edit(start, end, hops)

    def _may_be_pinned(self, side: Side, csv_name: str) -> bool:
        problem, version = self._problem, side.package.versions.get(csv_name)
        is_held = problem.keeps_to_versions and version is not None and not problem.operator.allows(version)
        return csv_name not in self._too_new[side] and (csv_name == problem.start.csv or not is_held)

    def _open_ends(self, side: Side, here: Stage, count: int) -> list[Stage]:
        if (key := (side, here.channel, count)) not in self._open:
            graph, first = side.package.graph(here.channel), self._problem.start.csv
            names = (each for each in side.package.entries_of(here.channel) if self._may_be_pinned(side, each))
            ends = (here._replace(csv=each) for each in names if not graph.is_behind(each, first))
            self._open[key] = [each for each in ends if self._fewest.get(each, count) >= count]
        return self._open[key]


def _cost_of(problem: UpgradeProblem, edit: Edit) -> _Cost:
    package, (_, channel, csv_name) = problem.side(edit.end).package, edit.end
    graph = package.graph(channel)
    return _Cost(
        dead_ends=problem.is_after(edit.end) and graph.is_dead_end(edit.start.csv, csv_name),
        edits=1,
        strangeness=_strangeness(edit.start.channel, channel, package),
        deprecated=csv_name in package.release_deprecations or channel in package.channel_deprecations,
        early_edits=not problem.is_after(edit.end),
        majors=crosses_major(package, [edit.start.csv, csv_name]),
        unoffered=csv_name != edit.start.csv and csv_name not in graph.offered(edit.start.csv),
    )


def _strangeness(old: str, new: str, package: CatalogPackage) -> int:
    """From `stable-3.9`, `stable-3.10` is the natural next channel, then the default, and only then `candidate`."""
    if new == old:
        return 0
    if re.sub("[0-9]+", "0", new) == re.sub("[0-9]+", "0", old):
        return 1
    return 2 if new == package.default_channel else 3


class UpgradeCourse:
    """One operator's way through the upgrade."""

    def __init__(self, problem: UpgradeProblem) -> None:
        self.problem = problem
        self.edits = fewest_edits(problem)
        """None if there is no way."""
        self.neighbours: list[UpgradeCourse] = []

    def edits_on(self, side: int) -> list[Edit]:
        return [each for each in self.edits or () if each.end.side == side]

    def rest_on(self, side: int) -> Stage:
        """Give where it is once the edits on that release are made."""
        ends = [self.problem.start, *(each.end for each in self.edits or () if each.end.side <= side)]
        return ends[-1]._replace(side=side)

    def beside(self, edit: Edit) -> list[Move]:
        """Give what its neighbours do in the same sync. Each release's first edits go together, then the second."""
        side = edit.end.side
        number, moves = self.edits_on(side).index(edit), []
        for other in self.neighbours:
            resting = Edit(other.rest_on(side), other.rest_on(side), [])
            start, end, _ = next(iter(other.edits_on(side)[number:]), resting)
            moves.append(other.problem.move(start, end))
        return moves

    def clashes(self) -> Iterator[Obstacle]:
        stages = (self.rest_on(side) for side in range(len(self.problem.sides)))
        return filter(None, (_clash(self, each) for each in stages))


def reconcile(courses: Sequence[UpgradeCourse]) -> None:
    """Each that clashes seeks a way that fits its neighbours', or else only catches up and lets them follow."""
    # Those that must move anyway go first, so that the others may stay where they are.
    movable = sorted((each for each in courses if each.edits is not None), key=lambda each: not each.edits)
    for _ in range(_MOST_ROUNDS):
        earlier = [each.edits for each in movable]
        for course in movable:
            if any(course.clashes()):
                found = (_way_with(course, rule) for rule in (_fits, _keeps_up))
                course.edits = next((each for each in found if each is not None), course.edits)
        if earlier == [each.edits for each in movable]:
            return


def _way_with(course: UpgradeCourse, rule: Callable[[UpgradeCourse, Stage], bool]) -> list[Edit] | None:
    return fewest_edits(course.problem._replace(may_rest_at=partial(rule, course)))


def _clash(course: UpgradeCourse, stage: Stage) -> Obstacle | None:
    others = [each.problem.move(each.rest_on(stage.side), each.rest_on(stage.side)) for each in course.neighbours]
    return clash_of_pins(course.problem.move(stage, stage), others)


def _fits(course: UpgradeCourse, stage: Stage) -> bool:
    return _clash(course, stage) is None


def _keeps_up(course: UpgradeCourse, stage: Stage) -> bool:
    package = course.problem.side(stage).package
    return not any(
        lags_behind(package, stage.csv, each.problem.side(stage).package, each.rest_on(stage.side).csv)
        for each in course.neighbours
        if each.problem.operator.is_pinned
    )
