"""Turning text from a cluster or a file into text that is safe and pleasant to show."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

MASK = "***"

_CUT = b" ... "
_URI_PASSWORD = re.compile(r"(://[^/\s:@]*:|https?://)[^/\s]+@")


def redact(text: str) -> str:
    """Mask the password of any URI, and all of a web login, where a token may stand for the user."""
    return _URI_PASSWORD.sub(rf"\1{MASK}@", text) if "@" in text else text


def passwords_in(connection_string: str) -> list[str]:
    """From a URL, a Go DSN or a list of key=value, however malformed the rest is."""
    value = "[^;]+" if ";" in connection_string else r"'[^']*'|[^\s&]+"
    found = re.findall(rf"(?i)(?:password|pwd|token|key|secret|signature)\s*=\s*({value})", connection_string)
    if login := re.match(r"(?:\w+://)?[^:@/]*:(?!//)(.*)@", connection_string):
        found.append(login[1])
    return [spelling for each in found for spelling in (each, unquote(each))]


def concealing(text: str, secrets: Iterable[str], shortest: int = 4) -> str:
    """Mask known secrets. A very short one would mask ordinary words, and give itself away by that."""
    for secret in sorted((each.strip() for each in secrets), key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, MASK)
    return text


def one_line(text: str) -> str:
    """Fold white space, and spell out any character that a terminal would act on rather than show."""
    folded = " ".join(redact(text).split())
    if folded.isprintable():
        return folded
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in folded)


def shorten(text: str, limit: int = 600) -> str:
    # Redacted first: a URI that is cut before its @ no longer shows which part is the password.
    return text if len(text) <= limit else redact(text)[: limit - 3] + "..."


def abridged(text: str, most_bytes: int) -> str:
    """Cut from the middle, as a verdict starts with its object and ends with its fix."""
    data, half = text.encode(), most_bytes // 2
    if len(data) <= most_bytes:
        return text
    return (data[: half - len(_CUT)] + _CUT + data[-half:]).decode(errors="ignore")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], limit: int = 10) -> str:
    """Join names with commas, counting those past the limit."""
    items = list(names)
    shown = ", ".join(items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def aligned(rows: Iterable[Iterable[str]]) -> list[str]:
    """Give the lines of a table for a terminal."""
    cells = [[one_line(each) for each in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return ` (did you mean X?)`, or nothing when no known word is close."""
    from difflib import get_close_matches

    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return f" (did you mean {by_lower[close[0]]}?)" if close else ""
