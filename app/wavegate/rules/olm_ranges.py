"""Version ranges as OLM reads them, in `skipRange` and in dependencies: `>=1.2.0 <2.x || 3.0.0`.

Unlike in a preflight's range, a pre-release is below its release, and build metadata never counts.
"""

import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from semver import Version

_Term = tuple[Callable[[Any, Any], bool], Version]

_COMPARISONS = {
    **dict.fromkeys(("", "=", "=="), operator.eq),
    **dict.fromkeys(("!", "!="), operator.ne),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def holds(expression: str, version: Version) -> bool:
    """A range that does not parse holds nothing, as OLM passes over it."""
    return any(all(compare(version, bound) for compare, bound in terms) for terms in _alternatives(expression))


def is_valid(expression: str) -> bool:
    return bool(_alternatives(expression))


def span(expression: str) -> tuple[Version | None, Version | None]:
    """Give two versions outside which the range holds nothing. None where it may be open."""
    alternatives = _alternatives(expression)
    terms = alternatives[0] if len(alternatives) == 1 else []
    lower = [bound for compare, bound in terms if compare in (operator.eq, operator.gt, operator.ge)]
    upper = [bound for compare, bound in terms if compare in (operator.eq, operator.lt, operator.le)]
    return max(lower, default=None), min(upper, default=None)


@cache
def _alternatives(expression: str) -> list[list[_Term]]:
    # A space after an operator does not end the term.
    alternatives = [each.split() for each in re.sub(r"([<>=]) +", r"\1", expression).split(" || ")]
    try:
        return (
            [[term for word in words for term in _terms(word)] for words in alternatives] if all(alternatives) else []
        )
    except ValueError:
        return []


def _terms(word: str) -> list[_Term]:
    match = re.fullmatch(r"(<=|>=|==|!=|<|>|=|!|)([0-9].{0,255})", word)
    if match is None:
        raise ValueError(word)
    sign, bound = match.groups()
    series = re.fullmatch(r"([0-9]+)(?:\.([0-9]+)|\.x)?\.x", bound)
    if series is None:
        return [(_COMPARISONS[sign], Version.parse(bound))]
    first = Version(int(series[1]), int(series[2] or 0))
    # OLM's library takes 1.x.x for 1.0.x.
    beyond = first.bump_major() if bound.count(".") == 1 else first.bump_minor()
    by_sign: dict[str, list[_Term]] = {
        ">": [(operator.ge, beyond)],
        ">=": [(operator.ge, first)],
        "<": [(operator.lt, first)],
        "<=": [(operator.lt, beyond)],
    }
    if sign in ("!", "!="):
        # No version is both, but that is how the library expands it.
        return [(operator.lt, first), (operator.ge, beyond)]
    return by_sign.get(sign, [(operator.ge, first), (operator.lt, beyond)])
