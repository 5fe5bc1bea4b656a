"""The body of a pull request."""

from collections.abc import Iterable, Iterator, Mapping

from wavegate.core.text import listing
from wavegate.gitops.bump.differences import Differences
from wavegate.gitops.bump.outcome import Bump, Left
from wavegate.gitops.markdown import LONGEST_BODY, code, link, table, within

_LONGEST_TABLE = LONGEST_BODY // 7
_MOST_LINES = 20


def body(bumps: list[Bump], left: list[Left], differences: Mapping[tuple[str, str], Differences]) -> str:
    """`differences` are by the old and the new pin."""
    moves = _table(("Subscription", "Root", "From", "To", "Hops", "Notes"), map(_row, bumps))
    first = ["## Operator upgrades", moves if bumps else "No pin moves."]
    last = []
    if notices := [(code(each.subscription), code(text)) for each in bumps for text in each.deprecations]:
        last += ["### Deprecations", _table(("Subscription", "Notice"), notices)]
    findings = [(code(each.subscription), one.level.value, code(one.line)) for each in bumps for one in each.findings]
    if findings:
        last += ["### Findings", _table(("Subscription", "Level", "Finding"), findings)]
    if left:
        rows = [(code(each.what), code(each.csv), code(each.reason)) for each in left]
        last += ["### Left as it is", _table(("What", "Held back", "Why"), rows)]
    # What the hook would refuse comes first, in case not all fit.
    ordered = sorted(differences.items(), key=lambda pair: not pair[1].refusals)
    sections = ["\n".join([f"### {code(old)} to {code(new)}\n", *_lines(each), ""]) for (old, new), each in ordered]
    middle = within(sections, LONGEST_BODY - sum(map(len, (*first, *last)))).strip()
    return "\n\n".join(filter(None, (*first, middle, *last))) + "\n"


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return table(headings, rows, _LONGEST_TABLE)


def _row(bump: Bump) -> tuple[str, ...]:
    hops = str(len(bump.hops))
    if steps := bump.hops[:-1]:
        hops += f", by way of {listing(map(code, steps))}"
    notes = ["**A new major version**"] if bump.is_major else []
    if bump.channel != bump.old_channel:
        notes.append(f"From channel {code(bump.old_channel)} to {code(bump.channel)}")
    if bump.follows:
        notes.append(f"As {code(bump.follows)} has it")
    return (*map(code, (bump.subscription, bump.root, bump.old, bump.new)), hops, ". ".join(notes))


def _lines(found: Differences) -> Iterator[str]:
    lists = {
        "**The hook refuses this by default**": list(map(code, found.refusals)),
        "Changes to CRDs": list(map(code, found.crd_dangers)),
        "New cluster-wide permissions": list(map(code, found.permissions)),
        "APIs removed": list(map(code, found.apis_removed)),
        "APIs added": list(map(code, found.apis_added)),
        "Release notes": list(map(code, found.release_notes)),
        "Links": [f"{code(name)} {link(url)}" for name, url in found.links],
    }
    for title, items in lists.items():
        if items:
            yield f"- {title}:"
            yield from (f"  - {each}" for each in items[:_MOST_LINES])
            yield from [f"  - and {len(items) - _MOST_LINES} more"] if items[_MOST_LINES:] else ()
    if found.not_compared:
        yield f"- Permissions and CRDs were not compared: {code(found.not_compared)}"
    elif not (found.refusals or found.crd_dangers or found.permissions):
        yield "- No new cluster-wide permission, and no risky change to a CRD"
