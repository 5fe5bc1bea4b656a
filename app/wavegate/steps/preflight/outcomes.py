"""The ways in which an analyzer picks one of its outcomes."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from wavegate.core.results import Level
from wavegate.steps.preflight.checks import Outcome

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


def first_that_holds(
    outcomes: list[Outcome], holds: Callable[[str], bool], *, found: str, otherwise: Level | None = None
) -> Outcome:
    """Go through the outcomes as written. An empty `when` always holds. `found` says what the cluster has."""
    if not outcomes:
        raise ValueError("it has no outcomes")
    for outcome in outcomes:
        if not outcome.when or holds(outcome.when):
            return outcome._replace(message=outcome.message or found)
    # If the spec says what passing takes, that was not met. If it only lists faults, none was found.
    unmet = any(outcome.level is Level.PASS for outcome in outcomes)
    return Outcome(otherwise or (Level.FAIL if unmet else Level.WARN), f"No outcome matched: {found}")


def by_presence(outcomes: list[Outcome], *, present: bool, default: str, absent: tuple[Level, Level]) -> Outcome:
    """`when` is ignored. `absent` ranks fail and warn, for a spec that lists both."""
    last = {outcome.level: outcome for outcome in outcomes}
    fallback = Outcome(Level.PASS if present else Level.FAIL, default)
    chosen = next((last[level] for level in ((Level.PASS,) if present else absent) if level in last), fallback)
    return chosen._replace(message=chosen.message or default)


def split_equality(when: str) -> tuple[bool, str]:
    """Read `NAME`, `== NAME` or `!= NAME` as whether it asks for equality, and the name."""
    match = re.fullmatch(r"(={0,3}|!==?)\s*([^\s=!<>]+)", when)
    if match is None:
        raise ValueError(f"{when!r} is not a condition such as '== NAME' or '!= NAME'")
    return not match[1].startswith("!"), match[2]
