"""Reading and ordering versions."""

import re
from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version

if TYPE_CHECKING:
    from semver import Version

_VERSION_IN_NAME = r"(?:^|\.)v?([0-9]+\.[0-9]+\.[0-9]+)([-+.].*)?$"
_REBUILD_SUFFIX = r"-(0\.[0-9]{10}\.p)$"


def is_full_version(text: str) -> bool:
    """With all three numbers and no spaces, as a tag is."""
    return bool(re.fullmatch(r"v?[0-9]+\.[0-9]+\.[0-9]\S*", text)) and parse_version(text) is not None


def parse_release(text: str) -> "Version | None":
    """Without a vendor's suffix, which semver would take for a pre-release: v1.29.0-gke.100 is not below 1.29.0."""
    return parse_version(text.partition("+")[0].partition("-")[0])


def version_in_name(csv_name: str) -> "Version | None":
    """Guess the version from a CSV's name. Names are free text, so this is a last resort."""
    match = re.search(_VERSION_IN_NAME, csv_name)
    if match is None:
        return None
    release, suffix = match[1], match[2] or ""
    if suffix.startswith("."):
        # A fourth part comes after its base, as build metadata does in `compare`.
        suffix = "+" + suffix[1:]
    # A name cannot hold the plus sign of a Red Hat rebuild, which is newer than its base.
    return parse_version(release + re.sub(_REBUILD_SUFFIX, r"+\1", suffix))


def release_of(version: "Version") -> tuple[int, int, int]:
    return version.major, version.minor, version.patch


def changes_major(installed: "Version", target: "Version") -> bool:
    """In either direction. 0.x to 0.y is no change."""
    return installed.major != target.major


def compare(left: "Version", right: "Version") -> int:
    """Order as semver does, then break ties on build metadata, as OLM does for rebuilds."""
    left_build, right_build = _build_key(left), _build_key(right)
    return left.compare(right) or (left_build > right_build) - (left_build < right_build)


def _build_key(version: "Version") -> list[tuple[bool, int, str]]:
    parts = version.build.split(".") if version.build else []
    return [(False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts]
