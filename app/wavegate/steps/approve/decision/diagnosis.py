"""Why OLM has made no plan for the target."""

import re

from wavegate.core.text import listing, suggestion
from wavegate.steps.approve.decision import acceptance, ordering, remedies
from wavegate.steps.approve.decision.findings import Finding, Situation, refuse_if_it_lasts
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription

_ORPHAN = r"clusterserviceversion (\S+) exists and is not referenced by a subscription"


def why_no_plan(situation: Situation, subscription: Subscription, target: str) -> Finding:
    """The causes are ordered so that one which flickers cannot restart the grace period of one which stands."""
    snapshot = situation.snapshot
    finding = (
        operator_group_problem(snapshot)
        or _deleted_csv(snapshot, subscription)
        or _other_offer(snapshot, subscription, target)
        or _unpack_failure(subscription)
        or _unhealthy_catalog(subscription)
        or _resolution_failure(snapshot, subscription)
        or _silence(snapshot, subscription, target)
    )
    if condition := subscription.conditions.get("BundleUnpacking"):
        detail = f": {condition.message}" if condition.message else ""
        return finding._replace(message=f"OLM is unpacking a bundle{detail}", fix="")
    return finding


def is_unpacking(snapshot: Snapshot) -> bool:
    return any("BundleUnpacking" in each.conditions for each in snapshot.subscriptions.values()) or any(
        plan.unpacking for plan in snapshot.plans.values()
    )


def operator_group_problem(snapshot: Snapshot) -> Finding | None:
    """Counted directly, because with any number but one OLM stops and says nothing."""
    groups = snapshot.operator_groups
    if "operator_groups" in snapshot.unreadable or len(groups) == 1:
        return None
    if not groups:
        return refuse_if_it_lasts(
            "no OperatorGroup",
            f"namespace {snapshot.namespace} has no OperatorGroup",
            "add one, in the Subscription's sync wave or an earlier one",
        )
    return refuse_if_it_lasts(
        "several OperatorGroups",
        f"namespace {snapshot.namespace} has {len(groups)} OperatorGroups ({listing(groups)})",
        "OLM needs exactly one: delete the others",
    )


def orphan(snapshot: Snapshot, csv_name: str) -> Finding:
    return refuse_if_it_lasts(
        f"orphan {csv_name}",
        f"CSV {csv_name} is an orphan: it exists, but no Subscription owns it, and OLM never adopts one",
        remedies.delete_orphan(snapshot, csv_name),
    )


def _deleted_csv(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    installed = subscription.installed_csv
    if not installed or snapshot.has_csv(subscription, installed):
        return None
    plan = snapshot.plans.get(subscription.plan_name)
    return refuse_if_it_lasts(
        "deleted CSV",
        f"its CSV {installed} was deleted, and OLM does not install it again",
        remedies.refresh_plan(snapshot, plan.name)
        if plan and plan.approvable
        else remedies.resubscribe(snapshot, subscription),
    )


def _other_offer(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding | None:
    offer, installed = subscription.current_csv, subscription.installed_csv
    if not offer or offer in (target, installed):
        return None
    refresh = remedies.refresh_plan(snapshot, subscription.plan_name)
    versions = f"{installed or 'nothing'} is installed and {target} is pinned, but OLM offers {offer}"
    if not installed:
        message, fix = f"{versions}, from a plan made before the pin changed", refresh
    elif acceptance.is_between(snapshot, subscription, offer):
        message, fix = f"{versions}, which lies between them", acceptance.why_not_hop(snapshot, subscription)
    elif ordering.is_before(snapshot, subscription, target, offer):
        message = f"{versions}, which is past the pin"
        fix = f"set startingCSV: {offer}, or use a channel or catalog that ends at the pin"
    else:
        message, fix = versions, f"check the pin's spelling, or set startingCSV: {offer}"
    if installed and _is_frozen(snapshot):
        stale = f"OLM does not look again while a plan is pending, so if the catalog or channel has changed, {refresh}"
        fix = f"{fix}. {stale}" if fix else stale
    if not snapshot.request.stepping:
        message += _entries_if_pin_is_absent(snapshot, subscription)
    return refuse_if_it_lasts(f"offer {offer}", message, fix)


def _is_frozen(snapshot: Snapshot) -> bool:
    return all(each.state == "UpgradePending" and each.plan_name for each in snapshot.subscriptions.values())


def _unpack_failure(subscription: Subscription) -> Finding | None:
    # Given grace like the rest: the condition may be left from the pin that this sync has just corrected.
    if failure := subscription.conditions.get("BundleUnpackFailed"):
        return refuse_if_it_lasts("unpack", f"OLM could not unpack a bundle ({failure.reason}): {failure.message}")
    return None


def _unhealthy_catalog(subscription: Subscription) -> Finding | None:
    condition = subscription.conditions.get("CatalogSourcesUnhealthy")
    if subscription.catalog_healthy or (condition is None and subscription.catalog_healthy is None):
        return None
    detail = f": {condition.message}" if condition else ""
    return refuse_if_it_lasts(
        "catalog",
        f"its catalog {subscription.catalog} is unhealthy or missing{detail}",
        "check source and sourceNamespace, and the CatalogSource's pod",
    )


def _resolution_failure(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    if (failure := subscription.conditions.get("ResolutionFailed")) is None:
        return None
    owned = {name for each in snapshot.subscriptions.values() for name in (each.current_csv, each.installed_csv)}
    # OLM says the same of a CSV that is merely being replaced.
    owned |= {csv.bundle.replaces for csv in snapshot.csvs.values()}
    if orphans := sorted(set(re.findall(_ORPHAN, failure.message)) - owned):
        return orphan(snapshot, orphans[0])
    return refuse_if_it_lasts(
        # Not the message: the order of its clauses changes from one write to the next.
        f"resolution {failure.reason}",
        f"OLM cannot resolve the namespace ({failure.reason}): {failure.message}"
        + _entries_if_pin_is_absent(snapshot, subscription),
    )


def _silence(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding:
    installed = subscription.installed_csv
    entries = _entries_if_pin_is_absent(snapshot, subscription)
    if failure := subscription.conditions.get("InstallPlanFailed"):
        return refuse_if_it_lasts("plan failed", f"InstallPlan {subscription.plan_name} failed: {failure.message}")
    if target and subscription.current_csv == target and subscription.plan_name:
        return refuse_if_it_lasts(
            "plan spent",
            f"OLM wants {target}, but has no pending InstallPlan for it",
            remedies.resubscribe(snapshot, subscription),
        )
    if installed:
        return refuse_if_it_lasts(
            "no upgrade",
            f"{installed} is installed and so far OLM offers no upgrade to {target}{entries}",
            "check that the channel has a path from one to the other",
        )
    unchecked = snapshot.unreadable.get("operator_groups")
    return refuse_if_it_lasts(
        "no plan",
        f"OLM has made no InstallPlan{f' for {target}' if target else ''} yet{entries}",
        f"check that the namespace has exactly one OperatorGroup, which was not checked: {unchecked}"
        if unchecked
        else "check that OLM's catalog-operator is running, and read its log",
    )


def _entries_if_pin_is_absent(snapshot: Snapshot, subscription: Subscription) -> str:
    channel, pin = snapshot.channel_of(subscription), subscription.pin
    if channel.unknown or not pin or pin in channel.versions:
        return ""
    return f"; the pin is not in the channel{suggestion(pin, channel.versions)}, which has: {listing(channel.versions)}"
