"""What a plan comes to, for people and for programs."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.results import Level, Result, as_document
from wavegate.core.text import counted, listing
from wavegate.gitops.bump import conflicts, limits
from wavegate.gitops.bump.choosing import Choice
from wavegate.gitops.bump.limits import Limit
from wavegate.gitops.bump.subjects import Goal, Subject
from wavegate.gitops.catalogs import passage
from wavegate.gitops.catalogs.model import Package


class Bump(NamedTuple):
    subscription: str
    root: str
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


def bumps_in(choices: dict[Subject, Choice]) -> list[Bump]:
    found = []
    for subject, (goal, held) in choices.items():
        operator = subject.operator
        if subject.package and subject.is_changed_by(goal):
            findings = (*subject.findings, *_unchecked_neighbours(subject, list(choices)))
            if not subject.is_remembered and held.keys() & {Limit.HOOK, Limit.NEIGHBOUR, Limit.SHARED_LINE}:
                findings += _next_run(subject.package, goal)
            found.append(
                Bump(
                    subject.name,
                    operator.build.root,
                    operator.pin,
                    goal.pin,
                    operator.channel,
                    goal.channel,
                    goal.hops,
                    limits.is_major(subject, goal),
                    limits.deprecations(subject.package, goal),
                    findings,
                )
            )
    return found


def left_in(choices: dict[Subject, Choice]) -> Iterator[Left]:
    for subject, (goal, held) in choices.items():
        if not subject.is_asked_for:
            continue
        if subject.left_alone:
            yield Left(subject.title, "", f"left alone: {subject.left_alone}")
            continue
        for limit, each in held.items():
            yield Left(subject.title, each.csv, each.reason, limit in (Limit.POLICY, Limit.DEPRECATED))
        if goal.channel != subject.wanted_channel:
            yield Left(subject.title, "", f"it stays off channel {subject.wanted_channel}: no version there will do")
        elif newer := _newer_channels(subject, goal.channel):
            reason = f"newer versions are in channel {listing(newer, limit=3)}; see --to-channel"
            yield Left(subject.title, "", reason, is_intended=True)
        if subject.package and not subject.is_changed_by(goal):
            yield from (Left(subject.title, "", each) for each in limits.deprecations(subject.package, goal))


def _newer_channels(subject: Subject, channel: str) -> list[str]:
    package = subject.package
    if package is None or not (channel and package.is_usable(channel)):
        return []
    graphs = {name: package.graph(name) for name in sorted(package.channels) if package.is_usable(name)}

    def follows(later: str, earlier: str) -> bool:
        head = graphs[earlier].head
        return bool(graphs[later].ahead_of(head)) and not graphs[earlier].is_behind(graphs[later].head, head)

    newer = [name for name in graphs if follows(name, channel)]
    return sorted(newer, key=lambda name: sum(follows(each, name) for each in newer))


def _next_run(package: Package, goal: Goal) -> tuple[Result, ...]:
    if not package.graph(goal.channel).successors(goal.pin):
        return ()
    message = f"with no git commit to go by, the next run takes {goal.pin} for installed and may go on; sync before it"
    return (Result(Level.WARN, "sync-first", message),)


def _unchecked_neighbours(subject: Subject, subjects: list[Subject]) -> list[Result]:
    neighbours = [each.operator for each in conflicts.manual_neighbours(subject, subjects)]
    doubt = passage.doubt_of_neighbours(subject.operator, neighbours)
    return [Result(Level.WARN, "not-checked", doubt)] if doubt else []
