"""An analyzer's outcomes, and the ways in which it picks one."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from wavegate.core.results import Level
from wavegate.core.scalars import parse_boolean

COMPARISONS: Mapping[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "===": operator.eq,
    "!=": operator.ne,
    "!==": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class CheckOutcome(NamedTuple):
    level: Level
    message: str
    when: str = ""
    uri: str = ""
    title: str = ""
    """Left empty, the result takes the title of its check."""


def first_that_holds(
    outcomes: list[CheckOutcome],
    holds: Callable[[str], bool],
    *,
    found: str,
    otherwise: Level | None = None,
    context: object = None,
) -> CheckOutcome:
    """Go through the outcomes as written. An empty `when` always holds.

    `found` says what the cluster has. With a `context`, the spec's message is a template over it.
    """
    if not outcomes:
        raise ValueError("it has no outcomes")
    for outcome in outcomes:
        if not outcome.when or holds(outcome.when):
            if context is not None:
                outcome = rendered(outcome, context)
            return outcome._replace(message=outcome.message or found)
    # If the spec says what passing takes, that was not met. If it only lists faults, none was found.
    unmet = any(outcome.level is Level.PASS for outcome in outcomes)
    return CheckOutcome(otherwise or (Level.FAIL if unmet else Level.WARN), f"No outcome matched: {found}")


def when_none_matches(outcomes: list[CheckOutcome], found: str) -> CheckOutcome:
    """For analyzers that give a result for each object that matches: listing only faults, they pass by finding none."""
    if not outcomes:
        raise ValueError("it has no outcomes")
    for outcome in outcomes:
        if outcome.when:
            split_equality(outcome.when)
    unmet = any(outcome.level is Level.PASS and outcome.when for outcome in outcomes)
    return CheckOutcome(Level.FAIL if unmet else Level.PASS, found)


def by_presence(
    outcomes: list[CheckOutcome], *, present: bool, default: str, absent: tuple[Level, Level]
) -> CheckOutcome:
    """`when` is ignored. `absent` ranks fail and warn, for a spec that lists both."""
    last = {outcome.level: outcome for outcome in outcomes}
    fallback = CheckOutcome(Level.PASS if present else Level.FAIL, default)
    chosen = next((last[level] for level in ((Level.PASS,) if present else absent) if level in last), fallback)
    return chosen._replace(message=chosen.message or default)


def split_equality(when: str) -> tuple[bool, str]:
    """Read `NAME`, `== NAME` or `!= NAME` as whether it asks for equality, and the name."""
    match = re.fullmatch(r"(={0,3}|!==?)\s*([^\s=!<>]+)", when)
    if match is None:
        raise ValueError(f"{when!r} is not a condition such as '== NAME' or '!= NAME'")
    return not match[1].startswith("!"), match[2]


def split_comparison(when: str, example: str) -> tuple[str, Callable[[Any, Any], bool], str]:
    """Read `SUBJECT OP VALUE`. The subject may be empty."""
    match = re.fullmatch(r"([^\s<>=!]*)\s*([<>=!]+)\s*(.+)", when)
    if match is None or match[2] not in COMPARISONS:
        raise ValueError(f"{when!r} is not a condition such as {example!r}")
    return match[1], COMPARISONS[match[2]], match[3]


def compares_counts(counts: Mapping[str, int]) -> Callable[[str], bool]:
    """Conditions of the form `NAME OP INTEGER`."""

    def holds(when: str) -> bool:
        example = f"{next(iter(counts))} > 0".strip()
        subject, compare, value = split_comparison(when, example)
        if subject not in counts or not is_integer(value):
            names = f"; it can count {', '.join(counts)}" if len(counts) > 1 else ""
            raise ValueError(f"{when!r} is not a condition such as {example!r}{names}")
        return compare(counts[subject], int(value))

    return holds


def is_integer(text: str) -> bool:
    return re.fullmatch(r"[-+]?[0-9]{1,20}", text) is not None


def by_truth(
    outcomes: list[CheckOutcome], *, result: bool, found: str, otherwise: Level | None = None, context: object = None
) -> CheckOutcome:
    """`when` is true or false. Left out, it is true on a pass and false on the others."""
    spelt_out = [each._replace(when=each.when or str(each.level is Level.PASS)) for each in outcomes]
    return first_that_holds(
        spelt_out, lambda when: parse_boolean(when) is result, found=found, otherwise=otherwise, context=context
    )


def rendered(outcome: CheckOutcome, context: object) -> CheckOutcome:
    return outcome._replace(message=filled_in(outcome.message, context))


def filled_in(message: str, context: object) -> str:
    """A message only describes the verdict, so a fault in it must not change that."""
    if "{{" not in message:
        return message
    from wavegate.formats.go_templates.execution import render

    try:
        return render(message, context).strip()
    except ValueError as error:
        return f"{message} ({error})"
