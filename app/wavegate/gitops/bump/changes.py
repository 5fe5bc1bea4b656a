"""Says of each operator how it moves, or what holds it back."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavegate.core.results import Level, Result, as_document
from wavegate.core.text import counted, listing
from wavegate.gitops.bump.goals import GoalChoice, Limit, neighbours_of
from wavegate.gitops.bump.subjects import PinGoal, Subject
from wavegate.gitops.catalogs.forecast import ObstacleKind, crosses_major, doubts, forecast, why_no_route
from wavegate.gitops.catalogs.packages import CatalogPackage, open_channels

_INTENDED = (Limit.POLICY, Limit.VERSIONS, Limit.FOLLOWS, Limit.DEPRECATED)


class Bump(NamedTuple):
    subject: Subject
    package: CatalogPackage
    goal: PinGoal
    hops: list[str]
    findings: list[Result]

    @property
    def is_major(self) -> bool:
        return crosses_major(self.package, [self.subject.installed, self.goal.pin])

    @property
    def deprecations(self) -> list[str]:
        return _deprecations(self.package, self.goal, self.hops)

    @property
    def results(self) -> list[Result]:
        old, new = self.subject.present, self.goal
        summary = f"{old.pin} to {new.pin}, in {counted(len(self.hops), 'hop')}"
        if new.channel != old.channel:
            summary += f", on channel {new.channel}"
        if self.is_major:
            summary += "; a new major version"
        title, notes = self.subject.title, [*self.deprecations, *(each.line for each in self.findings)]
        return [Result(Level.PASS, title, summary), *(Result(Level.WARN, title, each) for each in notes)]

    @property
    def data(self) -> dict[str, object]:
        return {
            "subscription": self.subject.name,
            "package": self.package.name,
            "root": self.subject.operator.build.title,
            "from": self.subject.present.pin,
            "to": self.goal.pin,
            "channel": self.goal.channel,
            "hops": self.hops,
            "major": self.is_major,
            "deprecations": self.deprecations,
            "findings": as_document(self.findings),
        }


class Left(NamedTuple):
    """A version that was not taken, or something that was not touched."""

    what: str
    csv: str
    reason: str
    is_intended: bool = False
    """Whether the user's own choice or the catalog is the cause, so that nothing needs mending."""

    @property
    def result(self) -> Result:
        message = f"{self.csv} is held back, as {self.reason}" if self.csv else self.reason
        return Result(Level.PASS if self.is_intended else Level.WARN, self.what, message)


def bumps_in(choices: dict[Subject, GoalChoice]) -> Iterator[Bump]:
    for subject, (goal, held) in choices.items():
        package = subject.package
        if not (package and subject.is_asked_for and goal != subject.present):
            continue
        move, neighbours = subject.move_to(goal), neighbours_of(subject, lambda each: choices[each].goal)
        hops, findings = forecast(move, neighbours).hops, list(subject.findings)
        findings += [
            Result(Level.WARN, str(kind), text)
            for kind, text in doubts(move, hops, neighbours)
            if kind is ObstacleKind.NOT_CHECKED
        ]
        is_limited = held.keys() & {Limit.SYNC, Limit.NEIGHBOUR, Limit.SHARED_LINE}
        if is_limited and not subject.is_remembered and package.graph(goal.channel).successors(goal.pin):
            message = f"with no git commit to go by, the next run takes {goal.pin} for installed and may go on"
            findings.append(Result(Level.WARN, "sync-first", f"{message}; sync before it"))
        yield Bump(subject, package, goal, hops, findings)


def left_in(choices: dict[Subject, GoalChoice]) -> Iterator[Left]:
    for subject, (goal, held) in choices.items():
        if not subject.is_asked_for:
            if goal != subject.present:
                reason = f"it is Automatic, and shares a line, so its startingCSV becomes {goal.pin}"
                yield Left(subject.title, "", reason, is_intended=True)
        elif subject.left_alone or not subject.package:
            yield Left(subject.title, "", f"left alone: {subject.left_alone}")
        else:
            for limit, (csv_name, reason) in held.items():
                yield Left(subject.title, csv_name, reason, limit in _INTENDED)
            if goal.channel != subject.wanted_channel and not subject.follows:
                yield Left(subject.title, "", _why_not_moved(subject, subject.package, is_held=bool(held)))
            elif not subject.follows and (newer := open_channels(subject.package, *goal)):
                reason = f"newer versions are in channel {listing(newer, limit=3)}; see --to-channel"
                yield Left(subject.title, "", reason, is_intended=True)
            if goal == subject.present:
                yield from (Left(subject.title, "", each) for each in _deprecations(subject.package, goal, ()))


def _why_not_moved(subject: Subject, package: CatalogPackage, *, is_held: bool) -> str:
    channel = subject.wanted_channel
    if is_held:
        return f"it stays off channel {channel}, as each newer version there is held back"
    head = package.graph(channel).head
    return f"it stays off channel {channel}: {why_no_route(package, channel, subject.installed, head)}"


def _deprecations(package: CatalogPackage, goal: PinGoal, hops: Sequence[str]) -> list[str]:
    notices = [each for name in (*hops, goal.pin) for each in package.deprecations_of(goal.channel, name)]
    return list(dict.fromkeys(notices))
