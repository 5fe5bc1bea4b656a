"""Paths and patterns of collected files. As in Go, a wildcard stops at a slash."""

import posixpath
from fnmatch import fnmatchcase

Files = dict[str, bytes]
"""Contents by their path in what troubleshoot calls the bundle. They are never written to disk."""

POD_LOGS = "cluster-resources/pods/logs"
"""Whichever collector reads a log, troubleshoot keeps it here. The collector's own path is a link."""


def join(*parts: str) -> str:
    return posixpath.normpath("/" + "/".join(parts)).lstrip("/")


def is_pattern(text: str) -> bool:
    return any(char in text for char in "*?[")


def literal(text: str) -> str:
    """The pattern that matches only this text."""
    return "".join(f"[{char}]" if char in "*?[" else char for char in text)


def matches(pattern: str, path: str) -> bool:
    patterns, names = pattern.split("/"), path.split("/")
    return len(patterns) == len(names) and all(map(segment_matches, patterns, names))


def may_overlap(first: str, second: str) -> bool:
    """Whether a path could match both patterns. It errs toward yes."""
    return first.count("/") == second.count("/") and all(map(_segments_overlap, first.split("/"), second.split("/")))


def segment_matches(pattern: str, name: str) -> bool:
    return fnmatchcase(name, pattern.replace("[^", "[!"))


def _segments_overlap(first: str, second: str) -> bool:
    if is_pattern(first) and is_pattern(second):
        return True
    return segment_matches(first, second) if is_pattern(first) else segment_matches(second, first)
