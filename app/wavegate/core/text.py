"""Turning text from a cluster or a file into text that is safe and pleasant to show."""

import re
from collections.abc import Iterable

_URI_PASSWORD = re.compile(r"(://[^/\s:@]*:)[^/\s]+@")
_MASK = "***"


def redact(text: str) -> str:
    """Mask the password of any URI."""
    return _URI_PASSWORD.sub(rf"\1{_MASK}@", text)


def one_line(text: str) -> str:
    """Fold white space, and spell out any character that a terminal would act on rather than show."""
    folded = " ".join(redact(text).split())
    if folded.isprintable():
        return folded
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in folded)


def shorten(text: str, limit: int = 600) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listing(names: Iterable[str], limit: int = 10) -> str:
    """Join names with commas, counting those past the limit."""
    items = list(names)
    shown = ", ".join(items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return ` (did you mean X?)`, or nothing when no known word is close."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return f" (did you mean {by_lower[close[0]]}?)" if close else ""
