"""The operators as `bump` weighs them: what git, the catalogs and the flags say of each."""

import os
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.results import Result
from wavegate.core.text import suggestion
from wavegate.gitops import revision
from wavegate.gitops.catalogs import history
from wavegate.gitops.catalogs.forecast import Move, Position, why_no_route
from wavegate.gitops.catalogs.operators import Operator, OperatorNeighbours, operators_in
from wavegate.gitops.catalogs.packages import CatalogPackage
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.catalogs.platforms import Platform
from wavegate.gitops.model import annotations
from wavegate.gitops.model.files import FileView, folder_of, is_within
from wavegate.gitops.model.manifests import FOLLOWS, Place, is_number
from wavegate.gitops.model.repository import Repository


class PinGoal(NamedTuple):
    channel: str
    pin: str


class Spot(NamedTuple):
    """Where a pin or a channel is written."""

    place: Place
    start: int
    """In bytes."""
    text: str
    """The whole value, or only the version of a pin that a template puts together."""


class Subject:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.pin_spots: list[Spot] = []
        """The pin's own, and each copy that an approver has of it."""
        self.channel_spots: list[Spot] = []
        self.has_unsure_spots = False
        """Whether they only hold the same text, and it could not be tried which of them count."""
        self.neighbours: list[Subject] = []
        self.installed = operator.pin
        self.is_committed = True
        self.is_remembered = True
        """Whether a later run could tell what is installed, once the pin is edited."""
        self.subscribed_channel = operator.channel
        """The one that the cluster follows before the sync."""
        self.wanted_channel = operator.channel
        self.follows = ""
        """The root or overlay from which it is promoted."""
        self.leaders: list[Subject] = []
        self.promoted_pin = ""
        """What they have committed."""
        self.package: CatalogPackage | None = None
        """None if nothing is known of its upgrades."""
        self.platform: Platform | None = None
        self.is_asked_for = False
        self.left_alone = ""
        """Why its lines must stay as they are."""
        self.refusal = ""
        """Why its hook would refuse the plan that a cluster has for it."""
        self.findings: tuple[Result, ...] = ()

    @property
    def name(self) -> str:
        subscription = self.operator.subscription
        return f"{subscription.namespace}/{subscription.name}".removeprefix("/")

    @property
    def title(self) -> str:
        return f"{self.name} in {self.operator.build.title}"

    @property
    def present(self) -> PinGoal:
        return PinGoal(self.operator.channel, self.operator.pin)

    @property
    def may_move(self) -> bool:
        return self.is_asked_for and not self.left_alone and self.package is not None

    def move_to(self, goal: PinGoal) -> Move:
        """To an Automatic Subscription, its startingCSV matters only in a first install."""
        operator, before = self.operator, Position(self.package, self.subscribed_channel, self.installed)
        after = Position(self.package, *goal)
        start = before if operator.is_manual else None
        return Move(start, after, operator.approvers, operator.group, operator.is_pinned, self.platform)


def subjects_in(repository: Repository) -> list[Subject]:
    operators = operators_in(repository.builds)
    subjects, neighbours = {each: Subject(each) for each in operators}, OperatorNeighbours(operators)
    for operator, subject in subjects.items():
        subject.left_alone = _doubt(operator)
        subject.neighbours = [subjects[each] for each in neighbours.of(operator)]
    return list(subjects.values())


def _doubt(operator: Operator) -> str:
    if operator.policy:
        return f"{operator.policy.title} declares it, and has it approved in its own way"
    if operator.is_manual and not operator.pin:
        return "it has no pin; set spec.startingCSV to the installed CSV"
    in_root = (one for each in operator.build.kustomizations for one in annotations.mistakes_in(each))
    if mistake := next(chain(annotations.mistakes_on(operator.subscription), in_root), None):
        return mistake.text
    if is_number(operator.channel):
        return f"YAML reads its channel {operator.channel} as a number; quote it"
    if gap := next(iter(operator.build.gaps), None):
        return f"{gap.what} at {gap.place} was not evaluated, and may bear on the pin"
    for hook in (each for each in operator.unclear_hooks if not each.script):
        return f"{hook.job.title} may expect the present pin, but {hook.unknown or hook.fault}"
    return ""


def is_in(subject: Subject, scope: str) -> bool:
    """An overlay elsewhere counts if it takes its pin from here."""
    operator = subject.operator
    return any(is_within(each, scope) for each in (operator.build.root, operator.subscription.at(operator.pin).file))


def ask_for(subjects: list[Subject], only: Sequence[str], channels: Sequence[str]) -> None:
    for subject in [each for name in only for each in _named(subjects, name, "--only")] or subjects:
        subject.is_asked_for = subject.operator.is_manual
    for name, _, channel in (each.partition("=") for each in channels):
        for subject in _named(subjects, name, "--to-channel"):
            if only and subject.operator.is_manual and not subject.is_asked_for:
                raise UsageError(f"--to-channel: --only leaves out {subject.name}")
            subject.wanted_channel = channel


def _named(subjects: list[Subject], word: str, flag: str) -> list[Subject]:
    names = {each: (each.name, each.operator.subscription.name, each.operator.package) for each in subjects}
    found = [each for each in subjects if word in names[each]]
    if not found:
        hint = suggestion(word, [name for own in names.values() for name in own])
        raise UsageError(f"{flag}: there is no Subscription or package {word}{hint}")
    if not any(each.operator.is_manual for each in found):
        raise UsageError(f"{flag}: {word} is not Manual, so OLM upgrades it whatever its pin")
    return found


def start_from_head(subjects: list[Subject], top: str) -> None:
    """Take the committed pins for the installed ones, so that an edit which no sync has seen is not built upon."""
    try:
        if not (os.path.exists(os.path.join(top, ".git")) and revision.has_commits(top)):
            for subject in subjects:
                subject.is_remembered = subject.is_committed = False
            return
        changed = set(revision.uncommitted(top))
        touched = {each for each in subjects if each.operator.is_manual and _depends_on(each, changed)}
        pasts = history.compare([each.operator for each in subjects], top, "HEAD").pasts if touched else []
    except UsageError as error:
        raise UsageError(f"bump starts from the pins at HEAD, as lint --base does: {error}") from error
    for subject, past in (pair for pair in zip(subjects, pasts, strict=False) if pair[0] in touched):
        courses = {(each.pin, each.channel, each.source) for each in past.operators if each.is_manual}
        [(pin, channel, source)] = courses if len(courses) == 1 else [("", "", "")]
        if pin and source == subject.operator.source:
            subject.installed, subject.subscribed_channel = pin, channel
        else:
            subject.is_committed = False
            subject.left_alone = subject.left_alone or "it has changes that are not committed yet; commit them first"


def _depends_on(subject: Subject, changed: set[str]) -> bool:
    # git names a changed submodule by its folder.
    paths = set(subject.operator.build.files)
    while changed and changed.isdisjoint(paths) and (above := set(map(folder_of, paths))) != paths:
        paths = above
    return not changed.isdisjoint(paths)


def learn_from_catalogs(catalogs: Catalogs, subjects: list[Subject]) -> None:
    for subject in subjects:
        operator = subject.operator
        if not (catalog := catalogs.of(operator)):
            problem = f"not checked: {catalogs.why_none(operator)}"
        elif package := catalog.packages.get(operator.package):
            problem = package.why_no_channel(subject.wanted_channel)
            if problem and subject.wanted_channel != operator.channel and not subject.follows:
                raise UsageError(f"--to-channel: {problem}")
            subject.package, subject.platform = package, catalogs.platform
            problem = problem or _lost_pin(subject, package)
        else:
            problem = catalog.why_no_package(operator.package)
        subject.left_alone = subject.left_alone or problem


def _lost_pin(subject: Subject, package: CatalogPackage) -> str:
    """A catalog may drop a version that still has upgrades. One with none must not pass for the newest."""
    channel, pin = subject.present
    if not subject.operator.is_pinned or subject.wanted_channel != channel:
        return ""
    graph = package.graph(channel)
    if pin in graph.targets or graph.successors(pin):
        return ""
    if pin not in package.releases:
        return f"{package.why_no_csv(channel, pin)}, and nothing there upgrades from it"
    return why_no_route(package, channel, pin, graph.head)


def learn_from_leaders(subjects: list[Subject], files: FileView) -> None:
    """Promotion: a root that follows another gets only what that one has committed."""
    by_root: dict[tuple[str, str], list[Subject]] = {}
    by_part: dict[tuple[str, str], list[Subject]] = {}
    for subject in subjects:
        build, package = subject.operator.build, subject.operator.package
        by_root.setdefault((build.root, package), []).append(subject)
        for part in build.kustomizations:
            by_part.setdefault((part.path, package), []).append(subject)
    for subject in subjects:
        operator = subject.operator
        followed = annotations.followed_by(operator.subscription, operator.build, files)
        if not (operator.is_manual and followed):
            continue
        subject.follows, key = followed.path, (followed.path, operator.package)
        # What it follows may be no root, but a part of another cluster's.
        same = by_root.get(key) or [
            each for each in by_part.get(key, ()) if followed.follower not in each.operator.build.files
        ]
        leaders = [each for each in same if each.name == subject.name] or same
        committed = {PinGoal(each.subscribed_channel, each.installed) for each in leaders if each.operator.is_pinned}
        if not all(each.is_committed for each in leaders):
            problem = f"has {operator.package} in no commit"
        elif len(committed) != 1:
            problem = f"has {'several pins' if committed else 'no pin'} for {operator.package}"
        else:
            [(subject.wanted_channel, subject.promoted_pin)], problem = committed, ""
            subject.leaders = leaders
        if problem:
            subject.left_alone = subject.left_alone or f"{FOLLOWS} names {followed.text}, which {problem}"
