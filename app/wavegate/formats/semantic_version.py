"""Semantic versions, as people and Go's libraries write them."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semver import Version

_LONGEST = 256


def parse_version(text: str) -> "Version | None":
    """Read semver, allowing a leading `v` and a missing minor or patch number."""
    from semver import Version

    # 1.2-rc1 could be read in two ways.
    if len(text) > _LONGEST or not re.fullmatch(r"v?[0-9]+(\.[0-9]+(\.[0-9]+([-+][-+.0-9A-Za-z]+)?)?)?", text.strip()):
        return None
    try:
        return Version.parse(text.strip().removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None
