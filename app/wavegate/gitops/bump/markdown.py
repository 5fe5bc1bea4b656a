"""The body of a pull request."""

import re
from collections.abc import Iterable
from itertools import accumulate

from wavegate.core.text import listing, one_line, shorten
from wavegate.gitops.bump.outcome import Bump, Left

_LONGEST_TABLE = 15_000
"""There are up to four, and GitHub takes 65,536 characters."""


def body(bumps: list[Bump], left: list[Left]) -> str:
    blocks = ["## Operator upgrades"]
    if bumps:
        blocks.append(_table(("Subscription", "Root", "From", "To", "Hops", "Notes"), map(_row, bumps)))
    else:
        blocks.append("No pin moves.")
    if notices := [(_code(each.subscription), _code(text)) for each in bumps for text in each.deprecations]:
        blocks += ["### Deprecations", _table(("Subscription", "Notice"), notices)]
    findings = [
        (_code(each.subscription), finding.level.value, _code(finding.line))
        for each in bumps
        for finding in each.findings
    ]
    if findings:
        blocks += ["### Findings", _table(("Subscription", "Level", "Finding"), findings)]
    if left:
        rows = [(_code(each.what), _code(each.csv), _code(each.reason)) for each in left]
        blocks += ["### Left as it is", _table(("What", "Held back", "Why"), rows)]
    return "\n\n".join(blocks) + "\n"


def _row(bump: Bump) -> tuple[str, ...]:
    hops = str(len(bump.hops))
    if steps := bump.hops[:-1]:
        hops += f", by way of {listing(map(_code, steps))}"
    notes = ["**A new major version**"] if bump.is_major else []
    if bump.channel != bump.old_channel:
        notes.append(f"From channel {_code(bump.old_channel)} to {_code(bump.channel)}")
    return (*map(_code, (bump.subscription, bump.root, bump.old, bump.new)), hops, ". ".join(notes))


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [f"| {' | '.join(each)} |" for each in (headings, ("---",) * len(headings), *dict.fromkeys(rows))]
    fitting = sum(size <= _LONGEST_TABLE for size in accumulate(len(each) + 1 for each in lines))
    rest = [f"\nAnd {len(lines) - fitting} more; `--format json` lists all."] if lines[fitting:] else []
    return "\n".join([*lines[:fitting], *rest])


def _code(text: str) -> str:
    """Only in a code span does a forge make no link, mention or reference of a word.

    Forges differ on escapes within one, so what could end the span or the cell gives way to a lookalike.
    """
    plain = re.sub("[`|]", lambda found: "'" if found[0] == "`" else "\N{BROKEN BAR}", one_line(shorten(text)))
    return f"`{plain}`" if plain else ""
