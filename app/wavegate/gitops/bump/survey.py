"""Learns from git and from catalogs what each operator is and could become, and marks those that are to move."""

import os
from collections.abc import Sequence

from wavegate.core.errors import UsageError
from wavegate.core.text import suggestion
from wavegate.gitops import revision
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs import history
from wavegate.gitops.catalogs.forecast import why_no_route
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.operators import Operator, OperatorNeighbours, operators_in
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.model import marks
from wavegate.gitops.model.files import folder_of, is_within
from wavegate.gitops.model.manifests import is_number
from wavegate.gitops.model.repository import Repository
from wavegate.rules import olm_ranges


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
    if (wanted := operator.subscription.annotation(marks.VERSIONS)) and not olm_ranges.is_valid(wanted):
        return f"its {marks.VERSIONS} is no range: {wanted}"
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


def learn_from(catalogs: Catalogs, subjects: list[Subject]) -> None:
    for subject in subjects:
        operator = subject.operator
        if not (catalog := catalogs.of(operator)):
            problem = f"not checked: {catalogs.why_none(operator)}"
        elif package := catalog.packages.get(operator.package):
            problem = package.why_no_channel(subject.wanted_channel)
            if problem and subject.wanted_channel != operator.channel and not subject.follows:
                raise UsageError(f"--to-channel: {problem}")
            subject.package = package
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
