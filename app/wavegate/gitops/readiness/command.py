"""Reads a repository and each release's catalogs, reports on each operator, and makes the edits that are due."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from wavegate.config import options
from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import counted, one_line
from wavegate.gitops import finishing, writing
from wavegate.gitops.bump.edits import BumpPlan, Planner, with_own_lines
from wavegate.gitops.bump.goals import GoalChoice, Limit
from wavegate.gitops.bump.subjects import PinGoal, Subject, learn_from_leaders, start_from_head, subjects_in
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.operators import Operator, OperatorKey, operators_in
from wavegate.gitops.catalogs.packages import CatalogPackage
from wavegate.gitops.catalogs.platforms import Platform, platforms_between
from wavegate.gitops.model import repository
from wavegate.gitops.model.files import canonical, checkout_of, scope_of
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.readiness import reporting
from wavegate.gitops.readiness.assessments import Assessment, Era, assess
from wavegate.rules.versions import version_in_name
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    paths = settings[offline.MANIFESTS]
    if len(paths) != 1 or not settings[offline.OPENSHIFT]:
        raise UsageError("write wavegate readiness PATH --openshift X.Y")
    if not settings[offline.WRITE]:
        _report(paths[0], settings, report)
        return
    if paths[0] == inputs.STDIN:
        raise UsageError("--write needs a folder or a file, not stdin")
    with writing.recovered(checkout_of(scope_of(paths[0])), report, will_write=finishing.will_write(settings)):
        _report(paths[0], settings, report)


def _report(path: str, settings: Settings, report: Report) -> None:
    platforms = platforms_between(settings[offline.CURRENT_OPENSHIFT], settings[offline.OPENSHIFT])
    releases, requests = [each.openshift for each in platforms], _requests(platforms, settings)
    reading.check_stdin_is_read_once([path], [one for each in requests if each for one in each.arguments])
    read = repository.read(path)
    others = [each.result for each in read.failed]
    others += [Result(Level.FAIL, str(each.place), f"not checked: {each.what}") for each in read.gaps]
    if not ((operators := operators_in(read.builds)) or others):
        raise UsageError(f"{path}: holds no Subscription")
    eras = [_era(each, request, operators, read) for each, request in zip(platforms, requests, strict=True)]

    assessments = assess(operators, eras)
    others = list(dict.fromkeys(others))
    report.data = {"openshift": releases[-1], "operators": [reporting.data_of(each, releases) for each in assessments]}
    counts = Counter(reporting.WORDS[each.status] for each in assessments)
    summary = f"for OpenShift {releases[-1]}, {', '.join(f'{count} {word}' for word, count in counts.items())}"
    diff = ""
    if settings[offline.WRITE]:
        top = checkout_of(scope := scope_of(path))
        # An overlay elsewhere in the checkout may share a line with one here.
        whole = read if canonical(path) == top else repository.read(top)
        plan, left = _due_edits(assessments, whole, scope)
        # An operator that needs an edit is itself a warning, so none can prevent the edits.
        diff = finishing.carry_out(plan.edits, top, settings, report, stops_at_a_warning=False, shows_diff=False)
        others += left
        made = "made" if finishing.will_write(settings) else "would make"
        summary += f"; {made} {counted(len(plan.choices), 'edit')} for OpenShift {releases[0]}"
        if any(each.changes[1:] and each.changes[1].side == 0 for each in assessments):
            summary += ", after whose sync there are more"
    results = [*map(reporting.result_of, assessments), *others]
    report.results += sorted(results, key=lambda each: list(Level).index(each.level), reverse=True)
    report.summaries.append(summary)
    if settings[options.FORMAT] == "markdown":
        report.output = reporting.as_markdown(assessments, others, releases)
        return
    report.text = reporting.edits_text(assessments, releases) + diff
    # A text takes the place of the results, unless one of them is a failure.
    if report.text and not at_level(results, Level.FAIL):
        report.text += "".join(f"{one_line(each.title)}\n  {one_line(each.message)}\n" for each in report.results)


def _requests(platforms: Sequence[Platform], settings: Settings) -> list[places.CatalogRequest | None]:
    """Where the others are given by hand, no registry is asked for a release in between."""
    now, between, following = (
        settings[each] for each in (offline.CATALOG, offline.BETWEEN_CATALOG, offline.NEXT_CATALOG)
    )
    if between and len(platforms) != 3:
        raise UsageError("--between-catalog needs a --current-openshift that is two releases before --openshift")
    last = places.CatalogRequest(following, platforms[-1].openshift, is_next=True)
    if len(platforms) == 1:
        return [last if following or not now else places.CatalogRequest(now, platforms[0].openshift)]
    is_wanted = between or not following or places.AUTO in following
    middle = [
        places.CatalogRequest(between, each.openshift, is_next=True) if is_wanted else None for each in platforms[1:-1]
    ]
    return [places.CatalogRequest(now, platforms[0].openshift), *middle, last]


def _era(release: Platform, request: places.CatalogRequest | None, operators: list[Operator], read: Repository) -> Era:
    is_whole = not (read.failed or read.gaps)
    return Era(release, places.load_for(operators, request, read.builds, is_whole=is_whole) if request else None)


def _due_edits(assessments: Sequence[Assessment], read: Repository, scope: str) -> tuple[BumpPlan, list[Result]]:
    """Plan each operator's first edit, if that is for the release that runs now. Also say which cannot be made."""
    read.require_parsed(scope)
    due = {each.operator.key: each for each in assessments if each.changes and each.changes[0].side == 0}
    subjects = subjects_in(read)
    plan = with_own_lines(read, subjects, partial(_plan, due, scope))
    made = {each: choice for each, choice in plan.choices.items() if choice.goal != each.present}
    done = {each.operator.key for each in made}
    waiting = {each.operator.key for each, choice in plan.choices.items() if choice.held}
    left = []
    for each in (one for one in subjects if one.operator.key in due.keys() - done):
        is_intended = any(one.operator.key in waiting for one in (each, *each.neighbours))
        level = Level.WARN if is_intended else Level.FAIL
        left.append(Result(level, each.operator.title, f"not edited: {each.left_alone}"))
    seen = {each.operator.key for each in subjects}
    unseen = (each.operator for each in assessments if each.operator.key in due.keys() - seen)
    left += [Result(Level.FAIL, each.title, f"not edited: it is no root of the checkout {read.top}") for each in unseen]
    return plan._replace(choices=made), left


def _plan(due: Mapping[OperatorKey, Assessment], scope: str, read: Repository, subjects: list[Subject]) -> BumpPlan:
    start_from_head(subjects, read.top)
    learn_from_leaders(subjects, read.files)
    goals: dict[Subject, PinGoal] = {}
    waiting: dict[Subject, GoalChoice] = {}
    for subject in subjects:
        subject.wanted_channel = subject.operator.channel
        if assessment := due.get(subject.operator.key):
            change = assessment.changes[0]
            goal = PinGoal(change.channel or subject.operator.channel, change.pin or subject.operator.pin)
            goals[subject], subject.is_asked_for, subject.wanted_channel = goal, True, goal.channel
            subject.package = CatalogPackage(subject.operator.package)
            subject.left_alone = subject.left_alone or change.advice or _why_too_soon(subject)
            if not subject.left_alone and (reason := _why_not_promoted(subject, goal, assessment.packages)):
                subject.left_alone = reason
                waiting[subject] = GoalChoice(subject.present, {Limit.FOLLOWS: (goal.pin, reason)})

    def choose() -> dict[Subject, GoalChoice]:
        """The edits of one namespace were planned for one sync, so they are made together or not at all."""
        for each in goals:
            if held := next((one for one in each.neighbours if one in goals and one.left_alone), None):
                each.left_alone = each.left_alone or f"it goes together with {held.title}"
        return waiting | {each: GoalChoice(goal, {}) for each, goal in goals.items() if not each.left_alone}

    return Planner(read, subjects, scope).plan(choose)


def _why_not_promoted(subject: Subject, goal: PinGoal, packages: Sequence[CatalogPackage]) -> str:
    """A follower may go as far as its leader has."""
    if not subject.follows or goal.pin in (subject.operator.pin, subject.promoted_pin):
        return ""
    channels = {goal.channel, *(each.subscribed_channel for each in subject.leaders)}
    if _is_earlier(goal.pin, subject.promoted_pin, packages, channels):
        return ""
    return f"it follows {subject.follows}, which has committed only {subject.promoted_pin}; upgrade that first"


def _is_earlier(pin: str, other: str, packages: Sequence[CatalogPackage], channels: set[str]) -> bool:
    if any(each.is_ahead(pin, other, channels) for each in packages):
        return False
    if any(each.is_ahead(other, pin, channels) for each in packages):
        return True
    # The leader may be at a version of a later release than these catalogs are for.
    own, theirs = version_in_name(pin), version_in_name(other)
    return own is not None and theirs is not None and own < theirs


def _why_too_soon(subject: Subject) -> str:
    is_as_committed = subject.present == (subject.subscribed_channel, subject.installed)
    return "" if is_as_committed else "its last edit is not committed yet; commit and sync that first"
