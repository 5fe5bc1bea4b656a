"""Chooses every operator's goal: each starts at its newest version, and gives way until nothing conflicts."""

from typing import NamedTuple

from wavegate.gitops.bump import conflicts, limits
from wavegate.gitops.bump.limits import Limit, Obstacle
from wavegate.gitops.bump.subjects import Goal, Subject


class Held(NamedTuple):
    csv: str
    reason: str


class Choice(NamedTuple):
    goal: Goal
    held: dict[Limit, Held]
    """For each kind of limit, the newest version that it keeps out."""


class _Descent:
    """One operator's goals, from the newest down to the one that it has already."""

    def __init__(self, subject: Subject, floor: Goal, policy: str) -> None:
        self.subject, self.floor, self.policy = subject, floor, policy
        self.held: dict[Limit, Held] = {}
        package = subject.package if subject.is_asked_for and not subject.left_alone else None
        self._remaining = iter(limits.newer_than(subject, package, floor) if package else ())

    def next_goal(self) -> Goal:
        subject, package = self.subject, self.subject.package
        for pin in self._remaining:
            assert package is not None
            obstacle = limits.obstacle_to_version(subject, package, pin, self.policy)
            if obstacle is None:
                goal = limits.goal_at(subject, subject.wanted_channel, pin)
                if (obstacle := limits.obstacle_to_sync(subject, package, goal)) is None:
                    return goal
            self.hold(pin, obstacle)
        return self.floor

    def hold(self, pin: str, obstacle: Obstacle) -> None:
        limit, reason = obstacle
        if limit not in self.held:
            self.held[limit] = Held(pin, reason())


def choose(subjects: list[Subject], policy: str) -> dict[Subject, Choice]:
    ties = list(conflicts.ties_among(subjects))
    floors = {each: limits.goal_at(each, each.operator.channel, each.operator.pin) for each in subjects}
    # A second run starts from this one's result, so go on until that leads nowhere further.
    while True:
        descents = {each: _Descent(each, floors[each], policy) for each in subjects}
        goals = _settled(descents, ties)
        if goals == floors:
            return {each: Choice(goals[each], descents[each].held) for each in subjects}
        floors = goals


def _settled(descents: dict[Subject, _Descent], ties: list[conflicts.Tie]) -> dict[Subject, Goal]:
    goals = {subject: descent.next_goal() for subject, descent in descents.items()}

    def gives_way(tie: conflicts.Tie) -> bool:
        moving = [each for each in (tie.one, tie.other) if goals[each] != descents[each].floor]
        if not moving or (conflict := tie.check(tie.one, tie.other, goals)) is None:
            return False
        subject = conflict.culprit if conflict.culprit in moving else moving[0]
        descents[subject].hold(goals[subject].pin, (conflict.limit, lambda: conflict.reason))
        goals[subject] = descents[subject].next_goal()
        return True

    while sum(map(gives_way, ties)):
        pass
    return goals
