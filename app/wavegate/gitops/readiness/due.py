"""The edits for the next sync: each operator's first, if that is for the release that runs now."""

from collections.abc import Sequence
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.bump import survey
from wavegate.gitops.bump.choosing import GoalChoice
from wavegate.gitops.bump.planning import Planner
from wavegate.gitops.bump.subjects import PinGoal, Subject
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.model import repository
from wavegate.gitops.model.files import Edits, canonical, checkout_of, scope_of
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.readiness.judging import Assessment


class Due(NamedTuple):
    edits: Edits
    top: str
    moved: int
    has_more: bool
    """Whether any operator needs a further sync on this release."""
    left: list[Result]


def due_edits(assessments: Sequence[Assessment], path: str, read: Repository) -> Due:
    """Give the edits for the next sync: each operator's first, if that is for the release that runs now."""
    scope = scope_of(path)
    top = checkout_of(scope)
    # An overlay elsewhere in the checkout may share a line with one here.
    if canonical(path) != top:
        read = repository.read(top)
    read.require_parsed(scope)
    subjects = survey.subjects_in(read)
    survey.start_from_head(subjects, top)
    now = {each.operator.key: [one for one in each.changes if one.side == 0] for each in assessments}
    goals: dict[Subject, PinGoal] = {}
    for subject in subjects:
        for change in now.pop(subject.operator.key, [])[:1]:
            goals[subject] = PinGoal(change.channel or subject.operator.channel, change.pin or subject.operator.pin)
            subject.is_asked_for, subject.wanted_channel = True, goals[subject].channel
            subject.package = CatalogPackage(subject.operator.package)
            subject.left_alone = subject.left_alone or change.advice or _why_too_soon(subject)

    def choose() -> dict[Subject, GoalChoice]:
        """The edits of one namespace were planned for one sync, so they are made together or not at all."""
        for each in goals:
            if waiting := next((one for one in each.neighbours if one in goals and one.left_alone), None):
                each.left_alone = each.left_alone or f"it goes together with {waiting.title}"
        return {each: GoalChoice(goal, {}) for each, goal in goals.items() if not each.left_alone}

    plan = Planner(read, subjects, scope).plan(choose)
    left = [
        Result(Level.FAIL, each.operator.title, f"not edited: {each.left_alone}") for each in goals if each.left_alone
    ]
    unseen = (each.operator for each in assessments if now.get(each.operator.key))
    left += [Result(Level.FAIL, each.title, f"not edited: it is no root of the checkout {top}") for each in unseen]
    has_more = any(each.changes[1:] and each.changes[1].side == 0 for each in assessments)
    return Due(plan.edits, top, len(plan.choices), has_more, left)


def _why_too_soon(subject: Subject) -> str:
    is_as_committed = subject.present == (subject.subscribed_channel, subject.installed)
    return "" if is_as_committed else "its last edit is not committed yet; commit and sync that first"
