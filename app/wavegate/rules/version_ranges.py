"""Version ranges as troubleshoot.sh writes them: `>= 1.27.0 < 1.31.0 || 1.33.x`."""

import re
from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version
from wavegate.rules.versions import compare, parse_release

if TYPE_CHECKING:
    from semver import Version

_TERM = r"\s*(<=|>=|==|!=|<|>|=|!|)\s*([0-9][^\s<>=!]*)\s*"
_ACCEPTED_SIGNS = {
    "<": (-1,),
    "<=": (-1, 0),
    ">": (1,),
    ">=": (0, 1),
    "": (0,),
    "=": (0,),
    "==": (0,),
    "!": (-1, 1),
    "!=": (-1, 1),
}


def parse_with_suffix(text: str) -> "Version | None":
    """A suffix that semver cannot read is left off."""
    return parse_version(text) or parse_release(text)


def in_range(version: "Version", expression: str) -> bool:
    """Terms side by side must all hold; `||` separates alternatives. Raises ValueError if any term is malformed."""
    alternatives = []
    for alternative in " ".join(expression.split()).split("||"):
        terms = re.findall(_TERM, alternative)
        if not terms or re.sub(_TERM, "", alternative):
            raise ValueError(f"{expression!r} is not a version range such as '>= 1.29.0' or '1.30.x'")
        alternatives.append([_sign(version, bound) in _ACCEPTED_SIGNS[operator] for operator, bound in terms])
    return any(all(terms_hold) for terms_hold in alternatives)


def _sign(version: "Version", bound: str) -> int:
    """Whether the version is below (-1), at (0) or above (1) the bound. A wildcard stands for a whole series.

    A suffix counts only if the bound has one: 4.20.0-okd-scos.3 is at 4.20.0, and below 4.20.0-okd-scos.10.
    """
    if series := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9})|\.x)?\.x", bound):
        wanted = tuple(int(part) for part in series.groups() if part)
        actual = (version.major, version.minor)[: len(wanted)]
        return (actual > wanted) - (actual < wanted)
    exact = parse_version(bound) if re.match(r"[0-9]+\.[0-9]+\.[0-9]", bound) else None
    if exact is None:
        raise ValueError(f"{bound!r} is not a version such as 1.29.0 or 1.29.x")
    if exact.prerelease or exact.build:
        return compare(version, exact) if exact.build else version.compare(exact)
    return version.finalize_version().compare(exact)
