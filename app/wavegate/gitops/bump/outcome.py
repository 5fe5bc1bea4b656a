"""What a plan comes to, for people and for programs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavegate.core.results import Level, Result, as_document
from wavegate.core.text import counted, listing
from wavegate.gitops.bump.choosing import GoalChoice, Limit, neighbours_of
from wavegate.gitops.bump.subjects import PinGoal, Subject
from wavegate.gitops.catalogs import hook_limits, outlook
from wavegate.gitops.catalogs.forecast import doubts, forecast
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.moves import ObstacleKind
from wavegate.gitops.catalogs.operators import OperatorGroup

_INTENDED = (Limit.POLICY, Limit.VERSIONS, Limit.FOLLOWS, Limit.DEPRECATED)


class Bump(NamedTuple):
    subscription: str
    package: CatalogPackage
    root: str
    follows: str
    installed: str
    group: OperatorGroup | None
    old: str
    new: str
    old_channel: str
    channel: str
    hops: tuple[str, ...]
    is_major: bool
    deprecations: list[str]
    findings: tuple[Result, ...]

    @property
    def summary(self) -> str:
        text = f"{self.old} to {self.new}, in {counted(len(self.hops), 'hop')}"
        if self.channel != self.old_channel:
            text += f", on channel {self.channel}"
        return f"{text}; a new major version" if self.is_major else text

    @property
    def data(self) -> dict[str, object]:
        return {
            "subscription": self.subscription,
            "package": self.package.name,
            "root": self.root,
            "from": self.old,
            "to": self.new,
            "channel": self.channel,
            "hops": list(self.hops),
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
        package, (channel, pin) = subject.package, subject.present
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
        is_major = hook_limits.crosses_major(package, [subject.installed, goal.pin])
        yield Bump(
            subscription=subject.name,
            package=package,
            root=subject.operator.build.title,
            follows=subject.follows,
            installed=subject.installed,
            group=subject.operator.group,
            old=pin,
            new=goal.pin,
            old_channel=channel,
            channel=goal.channel,
            hops=tuple(hops),
            is_major=is_major,
            deprecations=_deprecations(package, goal, hops),
            findings=tuple(findings),
        )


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
                yield Left(
                    subject.title, "", f"it stays off channel {subject.wanted_channel}: no version there will do"
                )
            elif not subject.follows and (newer := outlook.open_channels(subject.package, *goal)):
                reason = f"newer versions are in channel {listing(newer, limit=3)}; see --to-channel"
                yield Left(subject.title, "", reason, is_intended=True)
            if goal == subject.present:
                yield from (Left(subject.title, "", each) for each in _deprecations(subject.package, goal, ()))


def _deprecations(package: CatalogPackage, goal: PinGoal, hops: Sequence[str]) -> list[str]:
    notices = [each for name in (*hops, goal.pin) for each in package.deprecations_of(goal.channel, name)]
    return list(dict.fromkeys(notices))
