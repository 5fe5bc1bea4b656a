"""Finds goals that can all be written."""

from typing import NamedTuple

from wavegate.gitops.bump.choosing import Choice, choose
from wavegate.gitops.bump.edits import Moves, edits_for
from wavegate.gitops.bump.subjects import Subject
from wavegate.gitops.editing import EditError
from wavegate.gitops.model.files import Edits, Files
from wavegate.gitops.model.kustomize import Build


class Plan(NamedTuple):
    choices: dict[Subject, Choice]
    edits: Edits


def plan(subjects: list[Subject], policy: str, files: Files, builds: list[Build], scope: str) -> Plan:
    """An operator whose lines cannot be edited is left alone. It may hold others back, so all choose again."""
    while True:
        choices = choose(subjects, policy)
        moves = {each: choice.goal for each, choice in choices.items() if each.is_changed_by(choice.goal)}
        try:
            return Plan(choices, edits_for(moves, files, builds, scope))
        except EditError as error:
            problems = dict.fromkeys(moves, str(error))
        at_fault: dict[Subject, str] = {}
        for group in _sharing_lines(moves):
            try:
                edits_for(group, files, builds, scope)
            except EditError as error:
                at_fault |= dict.fromkeys(group, str(error))
        for subject, problem in (at_fault or problems).items():
            subject.left_alone = f"{moves[subject].pin} is not written, as {problem}"


def _sharing_lines(moves: Moves) -> list[Moves]:
    """Split the moves into the smallest groups that can be made on their own."""
    groups: list[tuple[set[object], list[Subject]]] = []
    for subject, goal in moves.items():
        lines: set[object] = {(each, subject.operator.pin) for each in subject.mentions}
        if goal.channel != subject.operator.channel:
            lines.add(subject.channel_place)
        members = [subject]
        for group in [each for each in groups if each[0] & lines]:
            groups.remove(group)
            lines |= group[0]
            members += group[1]
        groups.append((lines, members))
    return [{each: moves[each] for each in members} for _, members in groups]
