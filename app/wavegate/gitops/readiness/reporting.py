"""Assessments as results, as a list of edits for people, and as data."""

from collections.abc import Sequence

from wavegate.core.results import Level, Result
from wavegate.core.text import one_line
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.readiness.judging import Assessment, Change, Status

_LEVELS = {
    Status.READY: Level.PASS,
    Status.EDITS: Level.WARN,
    Status.NOT_CHECKED: Level.FAIL,
    Status.BLOCKED: Level.FAIL,
}
WORDS = {Status.READY: "ready", Status.EDITS: "to edit", Status.NOT_CHECKED: "not checked", Status.BLOCKED: "blocked"}


def result_of(assessment: Assessment) -> Result:
    level = _LEVELS[assessment.status]
    if level is Level.PASS and assessment.notes:
        level = Level.WARN
    message = "; ".join([f"{WORDS[assessment.status]}: {assessment.reason}", *assessment.notes])
    return Result(level, _title(assessment.operator), message)


def _title(operator: Operator) -> str:
    return f"{operator.subscription.title} in {operator.build.title}"


def edits_text(assessments: Sequence[Assessment], openshift: str) -> str:
    """An operator's edits are numbered through both lists, as each needs its own sync, in that order."""
    lines = []
    for is_after, word in ((False, "Before"), (True, "After")):
        section = []
        for each in assessments:
            own = [(number, change) for number, change in enumerate(each.changes, 1) if change.is_after is is_after]
            section += [f"  {one_line(_title(each.operator))}"] if own else []
            section += [line for number, change in own for line in _lines(number, change)]
        if section:
            lines += [f"{word} the upgrade to OpenShift {openshift}:", *section, ""]
    return "".join(f"{line}\n" for line in lines)


def _lines(number: int, change: Change) -> list[str]:
    # Unquoted, a channel such as 3.20 would be a number.
    fields = [f'channel: "{change.channel}"'] if change.channel else []
    fields += [f"startingCSV: {change.pin}"] if change.pin else []
    lines = [f"    {number}. {one_line(f'{change.place}: set ' + ' and '.join(fields))}"]
    if change.hops[1:] or (change.hops and not change.pin):
        lines.append(f"       {one_line('it goes to ' + ' -> '.join(change.hops))}")
    if change.advice:
        lines.append(f"       {one_line(change.advice)}")
    return lines


def data_of(assessment: Assessment) -> dict[str, object]:
    operator = assessment.operator
    return {
        "root": operator.build.root,
        "namespace": str(operator.subscription.namespace),
        "subscription": str(operator.subscription.name),
        "package": str(operator.package),
        "channel": str(operator.channel),
        "pin": str(operator.pin),
        "status": assessment.status.value,
        "reason": assessment.reason,
        "before": [_change_data(each) for each in assessment.changes if not each.is_after],
        "after": [_change_data(each) for each in assessment.changes if each.is_after],
        "notes": list(assessment.notes),
    }


def _change_data(change: Change) -> dict[str, object]:
    return {
        "file": change.place.file,
        "line": change.place.line,
        "channel": change.channel or None,
        "pin": change.pin or None,
        "hops": list(change.hops),
        "settings": change.settings,
    }
