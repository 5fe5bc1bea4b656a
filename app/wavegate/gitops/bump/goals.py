"""Chooses every operator's goal: each starts at its newest version, and gives way until nothing conflicts."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from wavegate.gitops.bump.subjects import PinGoal, Spot, Subject
from wavegate.gitops.catalogs.forecast import Move, ObstacleKind, doubts, forecast, what_is_given_up
from wavegate.gitops.model.manifests import DEAD_END, IGNORE, VERSIONS
from wavegate.rules.versions import release_of

_SHARED_NUMBERS = {"patch": 2, "minor": 1, "major": 0}
"""How many leading numbers of the version each policy keeps, the strictest first."""


class Limit(Enum):
    POLICY = auto()
    VERSIONS = auto()
    FOLLOWS = auto()
    DEPRECATED = auto()
    DEAD_END = auto()
    SYNC = auto()
    SHARED_LINE = auto()
    NEIGHBOUR = auto()


_Hold = tuple[Limit, Callable[[], str]]


class GoalChoice(NamedTuple):
    goal: PinGoal
    held: dict[Limit, tuple[str, str]]
    """For each kind of limit, the newest version that it keeps out, and the reason."""


def sharing_lines(subjects: list[Subject]) -> list[list[Subject]]:
    """Split them into the smallest teams whose pins can be edited on their own."""
    users: dict[Spot, list[Subject]] = {}
    for subject in subjects:
        for spot in subject.pin_spots:
            users.setdefault(spot, []).append(subject)
    teams, taken = [], set[Subject]()
    for first in (each for each in subjects if each not in taken):
        team = [first]
        taken.add(first)
        for spot in (one for each in team for one in each.pin_spots):
            more = [each for each in users.pop(spot, ()) if each not in taken]
            team += more
            taken.update(more)
        teams.append(team)
    return teams


class _Descent:
    """The pins of operators that share a line, from the newest down to the one that they have already."""

    def __init__(self, team: list[Subject], goals: dict[Subject, PinGoal], policy: str) -> None:
        # What holds a follower back is then only that it follows.
        self.team, self._goals, self._policy = sorted(team, key=lambda each: bool(each.follows)), goals, policy
        self.floors = {each: goals[each] for each in team}
        self.held: dict[Subject, dict[Limit, tuple[str, str]]] = {each: {} for each in team}
        self._leaders = [each for each in team if each.may_move]
        # Overlays may follow different channels.
        courses = {(each.package, each.wanted_channel, each.promoted_pin): each for each in self._leaders}
        self._remaining = iter(
            dict.fromkeys(pin for each in courses.values() for pin in _newer_than(each, goals[each]))
        )

    @property
    def is_moving(self) -> bool:
        return any(self._goals[each] != self.floors[each] for each in self.team)

    def step_down(self) -> None:
        for pin in self._remaining:
            holds = ((each, _hold(each, pin, self._policy)) for each in self.team)
            if (found := next(((each, hold) for each, hold in holds if hold), None)) is None:
                self._goals |= {each: _goal(each, pin) for each in self.team}
                return
            self.hold(found[0], pin, found[1])
        self._goals |= self.floors

    def hold(self, cause: Subject, pin: str, hold: _Hold) -> None:
        limit, explain = hold
        if limit in self.held[cause]:
            return
        self.held[cause][limit] = pin, (reason := explain())
        for each in (one for one in self._leaders if one is not cause):
            if limit in (Limit.POLICY, Limit.DEPRECATED):
                self.held[each].setdefault(limit, (pin, reason))
            else:
                shared = f"{cause.pin_spots[0].place} also serves {cause.title}, which cannot take it: {reason}"
                self.held[each].setdefault(Limit.SHARED_LINE, (pin, shared))


def choose(subjects: list[Subject], policy: str) -> dict[Subject, GoalChoice]:
    teams, goals = sharing_lines(subjects), {each: each.present for each in subjects}
    # A second run starts from this one's result, so go on until that leads nowhere further.
    while True:
        descents = [_Descent(each, goals, policy) for each in teams]
        by_subject = {subject: each for each in descents for subject in each.team}
        for each in descents:
            each.step_down()
        while sum(_gives_way(each, by_subject, goals) for each in subjects):
            pass
        if not any(each.is_moving for each in descents):
            return {each: GoalChoice(goals[each], by_subject[each].held[each]) for each in subjects}


def neighbours_of(subject: Subject, goal_of: Callable[[Subject], PinGoal]) -> list[Move]:
    return [each.move_to(goal_of(each)) for each in subject.neighbours]


def _gives_way(subject: Subject, descents: dict[Subject, _Descent], goals: dict[Subject, PinGoal]) -> bool:
    """If its neighbours' goals are in its way, have it or one of them aim lower."""
    if goals[subject] == subject.present or not subject.neighbours:
        return False
    obstacle = forecast(subject.move_to(goals[subject]), neighbours_of(subject, goals.__getitem__)).obstacle
    if obstacle is None:
        return False
    too_new = [each for each in subject.neighbours if obstacle.too_new and each.package is obstacle.too_new]
    for each in (one for one in (*too_new, subject, *subject.neighbours) if descents[one].is_moving):
        descents[each].hold(each, goals[each].pin, (Limit.NEIGHBOUR, obstacle.explain))
        descents[each].step_down()
        return True
    return False


def _newer_than(subject: Subject, floor: PinGoal) -> list[str]:
    """List the CSVs of the wanted channel that lie ahead of the floor, nearest the head first."""
    package, channel = subject.package, subject.wanted_channel
    if not (package and package.is_usable(channel)):
        return []
    found = package.graph(channel).ahead_of(subject.operator.pin)
    if floor.pin in found:
        found = found[: found.index(floor.pin)]
    elif floor.channel != channel and floor.pin in package.entries_of(channel):
        found = [*found, floor.pin]
    if not subject.follows:
        return found
    # If the catalog has no way there, the forecast says why.
    is_ahead = package.is_ahead(subject.operator.pin, subject.promoted_pin, [subject.operator.channel, channel])
    is_promoted = _goal(subject, subject.promoted_pin) != floor and not is_ahead
    return [subject.promoted_pin] if is_promoted else []


def _goal(subject: Subject, pin: str) -> PinGoal:
    return PinGoal(subject.wanted_channel, pin)


def _hold(subject: Subject, pin: str, policy: str) -> _Hold | None:
    """Find what keeps an operator from a version, were it alone in its namespace."""
    package, goal = subject.package, _goal(subject, pin)
    if goal == subject.present:
        return None
    if not package or subject.left_alone or (subject.operator.is_manual and not subject.is_asked_for):
        return Limit.SYNC, lambda: subject.left_alone or "it is not to move; give each a pin of its own"
    if subject.follows and pin != subject.promoted_pin:
        return Limit.FOLLOWS, lambda: f"it follows {subject.follows}, which has committed {subject.promoted_pin}"
    if pin != subject.operator.pin and subject.operator.is_manual and pin in package.versions:
        if not subject.operator.allows(package.versions[pin]):
            return (
                Limit.VERSIONS,
                lambda: f"{VERSIONS} is {subject.operator.subscription.annotation(VERSIONS)}",
            )
        if notice := package.release_deprecations.get(pin):
            return Limit.DEPRECATED, lambda: f"it is deprecated: {notice}"
        old, new = package.version_of(subject.installed), release_of(package.versions[pin])
        # A lower number does not tell how large the change is.
        is_higher = old is not None and release_of(old) <= new
        kept = [name for name, count in _SHARED_NUMBERS.items() if old and release_of(old)[:count] == new[:count]]
        # A person has merged what is promoted once already.
        if policy not in (allowing := kept if is_higher else ["major"]) and not subject.follows:
            return Limit.POLICY, lambda: f"the policy is {policy}; pass --policy {allowing[0]}"
    hops, obstacle = forecast(move := subject.move_to(goal))
    if obstacle:
        return Limit.SYNC, obstacle.explain
    stale = (
        "" if hops else next((text for kind, text in doubts(move, hops, ()) if kind is ObstacleKind.NOT_CHECKED), "")
    )
    if refusal := subject.refusal or stale:
        return Limit.SYNC, lambda: refusal
    if not subject.operator.accepts_dead_ends and (loss := what_is_given_up(move)):
        return Limit.DEAD_END, lambda: f'it {loss}; to accept that, annotate {IGNORE}: "{DEAD_END}: REASON"'
    return None
