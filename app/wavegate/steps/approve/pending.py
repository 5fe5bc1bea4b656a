"""The `pending` command: the upgrades on offer, grouped by the plan that would make them. It writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.results import Level, Result, as_document
from wavegate.core.text import aligned, counted, one_line, redact
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ForbiddenError, NotFoundError
from wavegate.rules.severities import Severities, Severity
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, ordering, plan_checks, remedies, stepping
from wavegate.steps.approve.decision.snapshot import EMPTY, Bundle, Plan, Request, Snapshot, Subscription, dependencies
from wavegate.steps.approve.observer import NOT_COPIED, Observer, no_olm
from wavegate.steps.context import Context, Step

_HEADINGS = ("SUBSCRIPTION", "INSTALLED", "PINNED", "OFFERED", "EDIT")
_MOST_DIFF_LINES = 40

OLMS_OWN_CSV = "packageserver"


class Orphan(NamedTuple):
    """An operator that runs on with no Subscription."""

    namespace: str
    csv: str
    removal: str


class Offer(NamedTuple):
    name: str
    installed: str
    pinned: str
    offered: str
    edit: str
    """The startingCSV to set."""
    note: str
    channel: str
    head: str
    newer_channels: Mapping[str, str]
    """The head of each channel that ends at a later version."""


class Other(NamedTuple):
    csv: str
    subscription: str
    reason: str


class Group(NamedTuple):
    namespace: str
    plan: str
    """Empty for the Subscriptions that no plan would move."""
    offers: list[Offer]
    others: tuple[Other, ...] = ()
    findings: tuple[Result, ...] = ()
    differences: Mapping[str, list[str]] = EMPTY


def prepare(namespace: str, severities: Severities) -> Step:
    """The empty namespace stands for all."""
    return lambda context: _run(context, namespace, Request(severities=severities, wording=context.wording))


def _run(context: Context, namespace: str, request: Request) -> None:
    client, report = context.client, context.report
    groups, orphans = [], []
    for name in [namespace] if namespace else _namespaces_of_interest(client):
        observer = Observer(client, name, request)
        groups += groups_in(observer)
        orphans += orphans_in(observer.as_watched())
    report.text, report.data = table(groups, orphans), data(groups, orphans)
    manual = sum(len(group.offers) for group in groups)
    offered = sum(bool(offer.offered) for group in groups for offer in group.offers)
    where = f"in namespace {namespace}" if namespace else "in all namespaces"
    without = f"; {counted(len(orphans), 'operator')} with no Subscription" if orphans else ""
    report.summaries.append(f"{offered} of {manual} Manual Subscriptions {where} have a version on offer{without}")
    findings = [each for group in groups for each in group.findings]
    report.stop_at_a_warning(Result(Level.WARN, each.title, each.message) for each in findings)


def _namespaces_of_interest(client: Client) -> list[str]:
    """Those with a Manual Subscription, or with a CSV that no Subscription names."""
    try:
        subscriptions = client.list(
            Query(permissions.SUBSCRIPTIONS), lambda raw: (raw["metadata"]["namespace"], parsing.subscription(raw))
        ).items
    except NotFoundError as error:
        raise no_olm() from error
    try:
        query = Query(permissions.CSVS, labels=NOT_COPIED, metadata_only=True)
        csvs = set(client.list(query, lambda raw: (raw["metadata"]["namespace"], raw["metadata"]["name"])).items)
    except ForbiddenError as error:
        log.warning(f"operators with no Subscription are not looked for everywhere: {error}")
        csvs = set()
    unnamed = csvs - {(namespace, each.installed_csv) for namespace, each in subscriptions}
    found = {namespace for namespace, name in unnamed if name != OLMS_OWN_CSV}
    return sorted(found | {namespace for namespace, each in subscriptions if each.manual})


def groups_in(observer: Observer) -> list[Group]:
    observer.read_everything()
    snapshot = observer.as_watched()
    for name in filter(None, by_plan(snapshot)):
        observer.inspect(snapshot.plans[name], with_differences=True)
    return grouped(observer.as_watched())


def orphans_in(snapshot: Snapshot) -> list[Orphan]:
    names = (each for each in sorted(snapshot.csvs) if each != OLMS_OWN_CSV and frozen.is_orphan(snapshot, each))
    return [Orphan(snapshot.namespace, each, remedies.delete_csvs(snapshot, [each])) for each in names]


def by_plan(snapshot: Snapshot) -> dict[str, list[Subscription]]:
    groups: dict[str, list[Subscription]] = {}
    for _, subscription in sorted(snapshot.subscriptions.items()):
        if subscription.manual:
            plans = [plan for plan in snapshot.plans_holding(_offered(snapshot, subscription)) if plan.approvable]
            chosen = max(plans, key=lambda plan: acceptance.is_current(snapshot, plan), default=None)
            if chosen is None and diagnosis.awaits_offer(snapshot, subscription):
                chosen = next((plan for _, plan in diagnosis.plans_for_others(snapshot, subscription)), None)
            groups.setdefault(chosen.name if chosen else "", []).append(subscription)
    return groups


def grouped(snapshot: Snapshot) -> list[Group]:
    groups = []
    for name, subscriptions in by_plan(snapshot).items():
        group = Group(snapshot.namespace, name, [_offer(snapshot, each, name) for each in subscriptions])
        if plan := snapshot.plans.get(name):
            inspection = snapshot.inspection_of(plan)
            group = group._replace(
                others=_others(snapshot, plan, subscriptions),
                findings=_findings(snapshot, plan),
                differences={
                    key: lines for key, lines in (inspection.differences if inspection else {}).items() if lines
                },
            )
        groups.append(group)
    return groups


def _offered(snapshot: Snapshot, subscription: Subscription) -> str:
    offer = subscription.current_csv
    return "" if snapshot.is_past_approval(subscription, offer) else offer


def _offer(snapshot: Snapshot, subscription: Subscription, plan_name: str) -> Offer:
    pin, installed, offered = subscription.pin, subscription.installed_csv, _offered(snapshot, subscription)
    edit = note = ""
    if subscription.managed_by:
        note = f"it belongs to {subscription.managed_by}"
    elif pin != installed and (missing := stepping.missing_pin(snapshot, subscription)):
        note = missing.removeprefix("; ")
    elif not offered:
        if installed and (not pin or ordering.is_downgrade(snapshot, subscription)):
            edit, note = installed, "git is behind the cluster" if pin else "it has no pin"
        elif snapshot.plan_installing(subscription.current_csv):
            note = f"{subscription.current_csv} is being installed"
        elif plan_name:
            note = "OLM offers nothing toward the pin, which may need this plan first"
        elif pin != installed:
            note = "OLM offers nothing toward the pin"
    elif offered == pin:
        note = "the offer is already pinned"
    elif stale := acceptance.why_offer_is_stale(snapshot, subscription):
        note = f"the offer is {stale}"
    else:
        edit = offered
        if stepping.is_between(snapshot, subscription, offered):
            note = "or keep the pin: the hook takes the offer as a step toward it"
        elif pin and not installed and plan_name:
            note = f"or {remedies.refresh_plan(snapshot, plan_name)}"
    channel = snapshot.channel_of(subscription)
    head = channel.every_head.get(channel.name, Bundle(""))
    newer = {name: each.name for name, each in sorted(channel.every_head.items()) if ordering.is_older(head, each)}
    channel_name = subscription.channel or channel.name
    return Offer(subscription.name, installed, pin, offered, edit, note, channel_name, head.name, newer)


def _others(snapshot: Snapshot, plan: Plan, listed: list[Subscription]) -> tuple[Other, ...]:
    needed_by = dependencies(plan.bundles.values(), plan.bundles.values())
    others = []
    for name, bundle in plan.bundles.items():
        owners = snapshot.owners_of(bundle)
        if not owners:
            reason = f"a dependency of {needed_by[name]}" if name in needed_by else "it has no Subscription"
            others.append(Other(name, "", reason))
        others += [
            Other(
                name,
                each.name,
                f"Subscription {each.name} " + (f"pins {each.pin or 'nothing'}" if each.manual else "is Automatic"),
            )
            for each in owners
            if each not in listed
        ]
    return tuple(others)


def _findings(snapshot: Snapshot, plan: Plan) -> tuple[Result, ...]:
    severities = snapshot.request.severities
    found = [
        Result(Level.FAIL if severities[each.rule] is Severity.REFUSE else Level.WARN, each.rule.value, each.statement)
        for each in plan_checks.concerns_about(snapshot, plan)
    ]
    if not acceptance.is_current(snapshot, plan):
        found.append(Result(Level.FAIL, "stale", f"it is out of date; {remedies.refresh_plan(snapshot, plan.name)}"))
    found += [
        Result(Level.WARN, "major", problem)
        for name, bundle in plan.bundles.items()
        for owner in snapshot.owners_of(bundle)
        if owner.installed_csv not in ("", name) and (problem := ordering.major_change(snapshot, owner, name))
    ]
    found += [Result(Level.WARN, "not-checked", why) for why in snapshot.unreadable.values()]
    return tuple(sorted(found, key=lambda result: result.level is not Level.FAIL))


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
