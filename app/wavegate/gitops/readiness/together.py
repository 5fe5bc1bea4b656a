"""Plans the operators of a namespace together, as one may require a range of another's versions."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from wavegate.gitops.catalogs import dependencies
from wavegate.gitops.catalogs.moves import Move, Obstacle
from wavegate.gitops.readiness import search
from wavegate.gitops.readiness.search import Edit, Stage, UpgradeProblem

_MOST_ROUNDS = 10


class UpgradeCourse:
    """One operator's way through the upgrade."""

    def __init__(self, problem: UpgradeProblem) -> None:
        self.problem = problem
        self.edits = search.edits_for(problem)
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
    return search.edits_for(course.problem._replace(may_rest_at=partial(rule, course)))


def _clash(course: UpgradeCourse, stage: Stage) -> Obstacle | None:
    others = [each.problem.move(each.rest_on(stage.side), each.rest_on(stage.side)) for each in course.neighbours]
    return dependencies.clash_of_pins(course.problem.move(stage, stage), others)


def _fits(course: UpgradeCourse, stage: Stage) -> bool:
    return _clash(course, stage) is None


def _keeps_up(course: UpgradeCourse, stage: Stage) -> bool:
    package = course.problem.side(stage).package
    return not any(
        dependencies.lags_behind(package, stage.csv, each.problem.side(stage).package, each.rest_on(stage.side).csv)
        for each in course.neighbours
        if each.problem.operator.is_pinned
    )
