"""Groups a namespace's Manual Subscriptions by the plan that would move them."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.rules.severities import Severity
from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, ordering, plan_checks, remedies, stepping
from wavegate.steps.approve.decision.snapshot import EMPTY, Bundle, Plan, Snapshot, Subscription, dependencies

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
