"""Reading and ordering versions."""

import re
from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version

if TYPE_CHECKING:
    from semver import Version

_VERSION_IN_NAME = r"(?:^|\.)v?([0-9]+\.[0-9]+\.[0-9]+)([-+.].*)?$"
_RELEASE_IN_NAME = r"-v([0-9]+\.[0-9]+\.[0-9]+)(?:-(.+))?$"
_REBUILD_SUFFIX = r"-(0\.[0-9]{10}\.p)$"


def is_full_version(text: str) -> bool:
    """Tell whether this is a version with all three numbers and no spaces, as a tag is."""
    return bool(re.fullmatch(r"v?[0-9]+\.[0-9]+\.[0-9]\S*", text)) and parse_version(text) is not None


def parse_release(text: str) -> "Version | None":
    """Read a version without its suffix, which semver takes for a pre-release: v1.29.0-gke.100 is not below 1.29.0."""
    return parse_version(text.partition("+")[0].partition("-")[0])


def with_release(version: str, release: str) -> str:
    """Spell a bundle's `release` as build metadata, which such a bundle may not have, and which sorts the same way."""
    return f"{version}+{release}" if version and release else version


def release_in_name(csv_name: str, package: str, version: str) -> str:
    """A bundle that has a `release` must be named PACKAGE-vVERSION-RELEASE."""
    start = f"{package}-v{version}-"
    return csv_name.removeprefix(start) if csv_name.startswith(start) else ""


def version_in_name(csv_name: str) -> "Version | None":
    """Guess the version from a CSV's name. Names are free text, so this is a last resort."""
    match = re.search(_VERSION_IN_NAME, csv_name)
    if match is None:
        rebuild = re.search(_RELEASE_IN_NAME, csv_name)
        return parse_version(with_release(rebuild[1], rebuild[2] or "")) if rebuild else None
    release, suffix = match[1], match[2] or ""
    if suffix.startswith("."):
        # A fourth part comes after its base, as build metadata does in `compare`.
        suffix = "+" + suffix[1:]
    # A name cannot hold the plus sign of a Red Hat rebuild, which is newer than its base.
    return parse_version(release + re.sub(_REBUILD_SUFFIX, r"+\1", suffix))


def release_of(version: "Version") -> tuple[int, int, int]:
    return version.major, version.minor, version.patch


def changes_major(installed: "Version", target: "Version") -> bool:
    """Tell whether the major version differs, in either direction. 0.x to 0.y is no change."""
    return installed.major != target.major


def compare(left: "Version", right: "Version") -> int:
    """Order as semver does, then break ties on build metadata, as OLM does for rebuilds."""
    left_build, right_build = _build_key(left), _build_key(right)
    return left.compare(right) or (left_build > right_build) - (left_build < right_build)


def is_surely_before(first: "Version", second: "Version", *, are_listed_in_order: bool) -> bool:
    """Tell whether the first is an earlier release than the second, or an earlier build of it.

    Semver ranks 1.2.0-1 below 1.2.0, yet in a catalog it may be the hotfix that follows it. So suffixes count only
    where they differ in nothing but their numbers, as Red Hat's timestamps do, and the channel has them in that order.
    """
    if compare(first, second) >= 0:
        return False
    if release_of(first) != release_of(second) or first.prerelease == second.prerelease:
        return True
    suffixes = first.prerelease or "", second.prerelease or ""
    shapes = [re.sub("[0-9]+", "0", each) for each in suffixes]
    numbers = [list(map(int, re.findall("[0-9]+", each))) for each in suffixes]
    return are_listed_in_order and shapes[0] == shapes[1] and numbers[0] < numbers[1]


def _build_key(version: "Version") -> list[tuple[bool, int, str]]:
    parts = version.build.split(".") if version.build else []
    return [(False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts]
