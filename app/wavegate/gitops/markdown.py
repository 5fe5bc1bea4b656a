"""Markdown for a pull request, in which other people's text stays text."""

import re
from collections.abc import Iterable
from itertools import accumulate
from urllib.parse import quote

from wavegate.core.text import one_line, redact, shorten

LONGEST_BODY = 60_000
"""GitHub takes 65,536 characters."""


def table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]], limit: int = LONGEST_BODY) -> str:
    lines = [f"| {' | '.join(each)} |" for each in (headings, ("---",) * len(headings), *dict.fromkeys(rows))]
    return within(lines, limit)


def within(parts: list[str], limit: int) -> str:
    """Join as many as fit, a line apart, and count the rest."""
    fitting = sum(size <= limit for size in accumulate(len(each) + 1 for each in parts))
    rest = [f"\nAnd {len(parts) - fitting} more; `--format json` lists all."] if parts[fitting:] else []
    return "\n".join([*parts[:fitting], *rest])


def code(text: str) -> str:
    """Only in a code span does a forge make no link, mention or reference of a word.

    Forges differ on escapes within one, so what could end the span or the cell gives way to a lookalike.
    """
    plain = re.sub("[`|]", lambda found: "'" if found[0] == "`" else "\N{BROKEN BAR}", one_line(shorten(text)))
    return f"`{plain}`" if plain else ""


def link(url: str) -> str:
    """It shows where it leads. What is no web address stays text."""
    if len(url) > 500 or redact(url) != url or not url.startswith(("https://", "http://")):
        return code(url)
    return f"<{quote(url, safe=':/?#&=%+,;', errors='replace')}>"
