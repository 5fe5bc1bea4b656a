"""The offers as a table, and as data."""

from collections.abc import Iterator, Sequence

from wavegate.core.results import as_document
from wavegate.core.text import aligned, one_line, redact
from wavegate.steps.approve.pending.offers import Group, Offer, Orphan

_HEADINGS = ("SUBSCRIPTION", "INSTALLED", "PINNED", "OFFERED", "EDIT")
_MOST_DIFF_LINES = 40


def table(groups: Sequence[Group], orphans: Sequence[Orphan]) -> str:
    blocks = [list(_lines(group)) for group in sorted(groups, key=lambda each: not each.plan)]
    if orphans:
        rows = (f"  {one_line(f'{each.namespace}/{each.csv}; to remove it: {each.removal}')}" for each in orphans)
        blocks.append(["Running with no Subscription, and so with no upgrades", *rows])
    return "\n".join("".join(f"{line}\n" for line in each) for each in blocks)


def data(groups: Sequence[Group], orphans: Sequence[Orphan]) -> dict[str, object]:
    return {
        "plans": [
            {
                "namespace": group.namespace,
                "name": group.plan,
                "subscriptions": [_offer_data(offer) for offer in group.offers],
                "others": [other._asdict() for other in group.others],
                "findings": as_document(group.findings),
                "differences": {heading: list(map(redact, lines)) for heading, lines in group.differences.items()},
            }
            for group in groups
            if group.plan
        ],
        "withoutPlan": [
            {"namespace": group.namespace, **_offer_data(offer)}
            for group in groups
            if not group.plan
            for offer in group.offers
        ],
        "orphans": [each._asdict() for each in orphans],
    }


def _offer_data(offer: Offer) -> dict[str, object]:
    fields = offer._asdict()
    fields["newerChannels"] = fields.pop("newer_channels")
    return fields


def _lines(group: Group) -> Iterator[str]:
    yield f"InstallPlan {group.namespace}/{group.plan}" if group.plan else f"No plan pending in {group.namespace}"
    for line in aligned([_HEADINGS, *map(_row, group.offers)]):
        yield f"  {line}"
    for offer in group.offers:
        if offer.head:
            yield "  " + one_line(_channel_line(offer))
    for other in group.others:
        yield "  " + one_line(f"Also in the plan: {other.csv} ({other.reason})")
    for finding in group.findings:
        yield f"  {finding.level.upper()}  {one_line(finding.message)} [{finding.title}]"
    for heading, lines in group.differences.items():
        yield f"  {one_line(heading)}"
        yield from (f"    {one_line(line)}" for line in lines[:_MOST_DIFF_LINES])
        if len(lines) > _MOST_DIFF_LINES:
            yield f"    and {len(lines) - _MOST_DIFF_LINES} more lines; --format yaml has them all"


def _channel_line(offer: Offer) -> str:
    line = f"{offer.name}: the head of channel {offer.channel} is {offer.head}"
    newer = ", ".join(f"{name} ({head})" for name, head in offer.newer_channels.items())
    return f"{line}; newer channels: {newer}" if newer else line


def _row(offer: Offer) -> tuple[str, ...]:
    advice = " ".join(filter(None, (offer.edit and f"startingCSV: {offer.edit}", offer.note and f"({offer.note})")))
    return tuple(text or "-" for text in (offer.name, offer.installed, offer.pinned, offer.offered, advice))
