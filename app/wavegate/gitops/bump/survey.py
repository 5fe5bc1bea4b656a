"""Reads a repository's operators, and marks those that the user asks to move."""

import os
from collections.abc import Sequence

from wavegate.core.errors import UsageError
from wavegate.core.text import suggestion
from wavegate.gitops.bump import charts, distant_hooks
from wavegate.gitops.bump.mentions import mentions_of
from wavegate.gitops.bump.outcome import Left
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.catalogs.groups import group_of
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.catalogs.reading import split_argument
from wavegate.gitops.model.files import CHART, Files, canonical, is_within
from wavegate.gitops.model.repository import Repository, read_paths


def without_catalogs(paths: list[str], arguments: Sequence[str], scope: str) -> list[str]:
    """A catalog may lie in the checkout, and is far too large to be read as manifests."""
    catalogs = [canonical(split_argument(each)[1]) for each in arguments]
    apart = [each for each in catalogs if not is_within(scope, each)]
    return [path for path in paths if not any(is_within(path, each) for each in apart)]


def read(paths: list[str], files: Files) -> Repository:
    """Read the repository as `lint` does, and also those of its charts that are simple enough."""
    repository = read_paths(files, paths)
    folders, unread = list(repository.folders), []
    for gap in repository.unread:
        is_a_chart = os.path.basename(gap.place.file) == CHART
        builds = charts.builds_of(gap.place.file, files) if is_a_chart else []
        folders += builds
        if not builds:
            unread.append(
                gap._replace(what="a Helm chart whose templates do more than fill in values") if is_a_chart else gap
            )
    return repository._replace(folders=folders, unread=unread)


def subjects_in(repository: Repository, paths: list[str], files: Files) -> list[Subject]:
    hooks = [
        *distant_hooks.hooks_without_subscriptions(repository.builds),
        *distant_hooks.hooks_in_values(paths, files),
    ]
    subjects = []
    for own in operators_in(repository.builds):
        operator = distant_hooks.with_hooks(own, hooks)
        subject = Subject(operator, mentions_of(operator, files) if operator.pin else [])
        subject.left_alone = _doubt(operator)
        subject.group = group_of(operator, repository.builds)
        subjects.append(subject)
    return subjects


def is_in(subject: Subject, scope: str) -> bool:
    """An overlay elsewhere counts if it takes its pin from here."""
    operator = subject.operator
    return any(is_within(each, scope) for each in (operator.build.root, operator.subscription.at(operator.pin).file))


def ask_for(subjects: list[Subject], only: Sequence[str], channels: Sequence[str]) -> None:
    for subject in [each for name in only for each in _named(subjects, name, "--only")] or subjects:
        subject.is_asked_for = bool(only) or subject.operator.is_manual
    for name, _, channel in (each.partition("=") for each in channels):
        for subject in _named(subjects, name, "--to-channel"):
            if only and not subject.is_asked_for:
                raise UsageError(f"--to-channel: --only leaves out {subject.name}")
            subject.is_asked_for, subject.wanted_channel = True, channel


def unread_in(repository: Repository, scope: str) -> list[Left]:
    """List the parts that may hold further Subscriptions."""
    gaps = [gap for root in repository.roots if not root.is_component for gap in root.unevaluated]
    return [
        Left(str(gap.place), "", f"not read: {gap.what}")
        for gap in dict.fromkeys((*repository.unread, *gaps))
        if is_within(gap.place.file, scope)
    ]


def _named(subjects: list[Subject], word: str, flag: str) -> list[Subject]:
    names = {each: (each.name, each.operator.subscription.name, each.operator.package) for each in subjects}
    if found := [each for each in subjects if word in names[each]]:
        return found
    hint = suggestion(word, [name for own in names.values() for name in own])
    raise UsageError(f"{flag}: there is no Subscription or package {word}{hint}")


def _doubt(operator: Operator) -> str:
    if not operator.is_manual:
        return "it is not Manual, so OLM upgrades it whatever its pin"
    if not operator.pin:
        return "it has no pin; set spec.startingCSV to the installed CSV"
    for gap in operator.build.unevaluated:
        if gap.may_change_objects or gap.fails_kustomize:
            return f"{gap.what} at {gap.place} was not evaluated, and may bear on the pin"
    for hook in operator.unclear_hooks:
        if not hook.script:
            return f"{hook.job.title} may expect the present pin, but {hook.unknown or hook.fault}"
    return ""
