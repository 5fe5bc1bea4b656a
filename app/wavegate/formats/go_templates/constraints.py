"""semverCompare, whose constraints are Helm's and not troubleshoot's ranges: `>=1.25-0`, `^1.2`, `~1.2.3`, `1 - 2`."""

import re
from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version

if TYPE_CHECKING:
    from semver import Version

_TERM = (
    r"(>=|=>|<=|=<|!=|~>|[<>=~^]|) ?v?((?:[0-9]{1,9}|[xX*])(?:\.(?:[0-9]{1,9}|[xX*])){0,2})(-[-.\w]+)?(?:\+[-.\w]+)?"
)
_LONGEST = 512


def semver_compare(constraint: str, text: str) -> bool:
    if (version := parse_version(text)) is None:
        raise ValueError(f"{text!r} is not a version")
    if len(constraint) > _LONGEST:
        raise ValueError(f"a version constraint is longer than the limit of {_LONGEST} characters")
    spaced = " ".join(constraint.replace(",", " ").split())
    holds = False
    for alternative in re.sub(r"([^\s|]+) - ([^\s|]+)", r">=\1 <=\2", spaced).split("||"):
        terms = re.findall(_TERM, alternative)
        if not terms or re.sub(_TERM, "", alternative).strip():
            raise ValueError(f"{constraint!r} is not a version constraint")
        # A pre-release counts only where the constraint names one, hence the customary -0.
        if not version.prerelease or any(suffix for _, _, suffix in terms):
            holds = holds or all(_meets(version, *term) for term in terms)
    return holds


def _meets(version: "Version", operator: str, release: str, suffix: str) -> bool:
    given = [int(part) for part in re.split(r"[xX*]", release)[0].split(".") if part]
    lowest = ".".join(map(str, [*given, 0, 0, 0][:3])) + suffix

    def shares(count: int) -> bool:
        return [version.major, version.minor, version.patch][:count] == given[:count]

    order = version.compare(lowest)
    # With a number left out, it stands for the whole series.
    equal = order == 0 if len(given) == 3 else order >= 0 and shares(len(given))
    if operator in ("~", "~>"):
        return order >= 0 and shares(min(len(given), 2))
    if operator == "^":
        return order >= 0 and shares(next((index + 1 for index, part in enumerate(given) if part), len(given)))
    if operator == "!=":
        return not equal
    if equal:
        return operator not in ("<", ">")
    return ("<" if order < 0 else ">") in operator
