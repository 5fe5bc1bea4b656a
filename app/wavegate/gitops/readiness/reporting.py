"""Assessments as results, as a list of edits for people, and as data."""

from collections.abc import Sequence

from wavegate.core.results import Level, Result
from wavegate.core.text import one_line
from wavegate.gitops import markdown
from wavegate.gitops.markdown import code
from wavegate.gitops.readiness.assessments import Assessment, Change, Status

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
    return Result(level, assessment.operator.title, f"{WORDS[assessment.status]}: {_why(assessment)}")


def _headings(releases: Sequence[str]) -> list[str]:
    """One for each release on the way."""
    upgrade = f"the upgrade to OpenShift {releases[-1]}"
    if len(releases) == 1:
        return [f"After {upgrade}"]
    return [
        f"Before {upgrade}",
        *(f"On the way, while OpenShift {each} runs" for each in releases[1:-1]),
        f"After {upgrade}",
    ]


def edits_text(assessments: Sequence[Assessment], releases: Sequence[str]) -> str:
    """An operator's edits are numbered through all the lists, as each needs its own sync, in that order."""
    lines = []
    for side, heading in enumerate(_headings(releases)):
        section = []
        for each in assessments:
            own = _numbered(each, side)
            section += [f"  {one_line(each.operator.title)}"] if own else []
            section += [line for number, change in own for line in _lines(number, change)]
        if section:
            lines += [f"{heading}:", *section, ""]
    return "".join(f"{line}\n" for line in lines)


def _numbered(assessment: Assessment, side: int) -> list[tuple[int, Change]]:
    return [(number, change) for number, change in enumerate(assessment.changes, 1) if change.side == side]


def as_markdown(assessments: Sequence[Assessment], others: Sequence[Result], releases: Sequence[str]) -> str:
    """`others` are the results that are not an operator's assessment."""
    limit = markdown.LONGEST_BODY // (len(releases) + 2)
    rows = [(code(each.operator.title), WORDS[each.status], code(_why(each))) for each in assessments]
    parts = [f"## Readiness for OpenShift {releases[-1]}", markdown.table(("Operator", "Status", "Why"), rows, limit)]
    for side, heading in enumerate(_headings(releases)):
        edits = [
            (code(each.operator.title), str(number), *map(code, (str(one.place), one.channel, one.pin, one.advice)))
            for each in assessments
            for number, one in _numbered(each, side)
        ]
        if edits:
            headings = ("Operator", "Sync", "Where", "Channel", "Pin", "Note")
            parts += [f"### {heading}", markdown.table(headings, edits, limit)]
    if others:
        parts += ["### Also", markdown.within([f"- {code(each.line)}" for each in others], limit)]
    return "\n\n".join(parts) + "\n"


def _why(assessment: Assessment) -> str:
    return "; ".join([assessment.reason, *assessment.notes])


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


def data_of(assessment: Assessment, releases: Sequence[str]) -> dict[str, object]:
    operator, last = assessment.operator, len(releases) - 1
    changes = [(each.side, _change_data(each) | {"openshift": releases[each.side]}) for each in assessment.changes]
    return {
        "root": operator.build.root,
        **operator.data,
        "pin": str(operator.pin),
        "status": assessment.status.value,
        "reason": assessment.reason,
        "before": [each for side, each in changes if side == 0 < last],
        "between": [each for side, each in changes if 0 < side < last],
        "after": [each for side, each in changes if side == last],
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
