"""Why OLM has made no plan for the target."""

import re
from enum import Enum, auto

from wavegate.core.text import listing
from wavegate.steps.approve.decision import acceptance, frozen, ordering, remedies, stepping
from wavegate.steps.approve.decision.findings import Finding, refuse_if_it_lasts
from wavegate.steps.approve.decision.snapshot import Plan, Snapshot, Subscription, dependencies

_OLMS_OWN_ADVICE = r"\.? (Auto-retry|Common causes|Manual retry).*"


class Silence(Enum):
    """What OLM is doing while it offers a Subscription nothing."""

    IDLE = auto()
    OFFERING_A_NEIGHBOUR = auto()
    AT_WORK_ON_THE_PIN = auto()
    UNPACKING = auto()
    """A bundle that may be an unwanted one."""
    FAILING_TO_UNPACK = auto()


def why_no_offer(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding:
    return (
        _unpack_failure(snapshot, subscription)
        or _unhealthy_catalog(subscription)
        or _resolution_failure(snapshot, subscription)
        or _no_word(snapshot, subscription, target)
    )


def is_resolving(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether OLM gets as far as choosing versions, or would but for a constraint."""
    if _unpack_failure(snapshot, subscription) or is_unpacking(snapshot):
        return True
    has_failed = "ResolutionFailed" in subscription.conditions and not subscription.blames_constraint
    return not has_failed and not _unhealthy_catalog(subscription)


def silence_of(snapshot: Snapshot, subscription: Subscription) -> Silence:
    """OLM does not say which bundle it unpacks, but that can be an unwanted one only if it has some to choose from."""
    is_failing = _unpack_failure(snapshot, subscription) or _unpacking_trouble(snapshot, subscription)
    if is_failing or is_unpacking(snapshot):
        others = [each for each in snapshot.subscriptions.values() if each is not subscription]
        is_pin_last = list(snapshot.channel_of(subscription).heads) == [subscription.pin]
        can_overshoot = subscription.installed_csv and not is_pin_last
        if not (can_overshoot or any(each.manual and each.installed_csv for each in others)):
            return Silence.AT_WORK_ON_THE_PIN
        return Silence.FAILING_TO_UNPACK if is_failing else Silence.UNPACKING
    if any(each.manual for each, _ in plans_for_others(snapshot, subscription)):
        return Silence.OFFERING_A_NEIGHBOUR
    return Silence.IDLE


def without_old_blame(snapshot: Snapshot) -> Snapshot:
    """Drop a failure whose cause is gone: an earlier constraint, or a CSV, if this run can wake OLM.

    OLM leaves it standing until it is woken, and all the while that it then unpacks a bundle.
    """
    constraint, may_wake = snapshot.constraint, snapshot.steers and not snapshot.request.dry_run
    subscriptions = dict(snapshot.subscriptions)
    for name, each in snapshot.subscriptions.items():
        is_of_earlier_constraint = constraint is not None and not each.blamed_rules <= constraint.rules
        if is_of_earlier_constraint or (may_wake and snapshot.gone_but_blamed(each)):
            conditions = {kind: detail for kind, detail in each.conditions.items() if kind != "ResolutionFailed"}
            subscriptions[name] = each._replace(conditions=conditions, blames_constraint=False)
    return snapshot._replace(subscriptions=subscriptions)


def unless_unpacking(snapshot: Snapshot, subscription: Subscription, finding: Finding) -> Finding:
    """While OLM is at work, that is the news. The finding keeps its cause, whose grace period is only paused."""
    if (
        "BundleUnpacking" not in subscription.conditions
        or not is_unpacking(snapshot)
        or snapshot.lacks_pin(subscription)
    ):
        return finding
    trouble = _unpacking_trouble(snapshot, subscription)
    return finding._replace(message="OLM is unpacking a bundle" + (f": {trouble}" if trouble else ""), fix="")


def _unpacking_trouble(snapshot: Snapshot, subscription: Subscription) -> str:
    condition = subscription.conditions.get("BundleUnpacking")
    return re.sub(_OLMS_OWN_ADVICE, "", condition.message) if condition and is_unpacking(snapshot) else ""


def is_unpacking(snapshot: Snapshot) -> bool:
    """OLM clears its conditions only after a success, so one that says "in progress" may be left from before."""
    if any(plan.unpacking for plan in snapshot.plans.values()):
        return True
    subscriptions = snapshot.subscriptions.values()
    # OLM often leaves it on the Subscription that it has just planned for. A real unpack is shown on all of them.
    if not any("BundleUnpacking" in each.conditions for each in subscriptions if not each.awaits_plan):
        return False
    # With either, OLM stops before it could unpack anything, or clear anything.
    if frozen.operator_group_problem(snapshot) or frozen.lost_generated_plan(snapshot):
        return False
    return not any(_has_failed_since_unpacking(snapshot, each) for each in subscriptions)


def _has_failed_since_unpacking(snapshot: Snapshot, subscription: Subscription) -> bool:
    if "BundleUnpackFailed" in subscription.conditions:
        return True
    if "ResolutionFailed" not in subscription.conditions:
        return False
    # A failure from the catalog's first seconds stays listed all through a slow pull. OLM appends new conditions.
    if not _came_before(subscription, "ResolutionFailed", "BundleUnpacking"):
        return True
    return _lacks_pin(snapshot, subscription) or bool(_orphans(snapshot, subscription))


def _came_before(subscription: Subscription, first: str, second: str) -> bool:
    order = list(subscription.conditions)
    return first in order and second in order and order.index(first) < order.index(second)


def _unpack_failure(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    failure = subscription.conditions.get("BundleUnpackFailed")
    if failure is None or _came_before(subscription, "BundleUnpackFailed", "ResolutionFailed"):
        return None
    fix = ""
    if failure.reason == "ErrorPreventedUnpacking":
        fix = "the bundle is invalid: pin another version"
    elif failure.reason != "EnsureInstallPlanFailed":
        fix = remedies.retry_unpacking(snapshot, subscription)
    # Given grace: the condition stays while OLM tries again, or unpacks the pin that this sync has just corrected.
    return refuse_if_it_lasts(
        "unpack",
        f"OLM could not unpack a bundle ({failure.reason}): {re.sub(_OLMS_OWN_ADVICE, '', failure.message)}",
        fix,
    )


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
    if orphans := _orphans(snapshot, subscription):
        return frozen.orphan(snapshot, orphans[0])
    missing = stepping.missing_pin(snapshot, subscription)
    if not missing and (gone := snapshot.gone_but_blamed(subscription)):
        message = f"OLM has not noticed that CSV {gone[0]} is gone, and plans nothing until it is woken"
        return refuse_if_it_lasts("asleep", message, remedies.wake_olm(snapshot, subscription))
    return refuse_if_it_lasts(
        # Not the message: the order of its clauses changes from one write to the next.
        f"resolution {failure.reason}",
        f"OLM cannot resolve the namespace ({failure.reason}): {failure.message}"
        + (missing or _pending_beside(snapshot, subscription)),
        "correct the pin or the channel" if missing else "",
        final=_lacks_pin(snapshot, subscription) and subscription.catalog_is_serving,
    )


def _lacks_pin(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether OLM and the package server, each of which may lag, agree that the catalog has no such thing."""
    message, channel = subscription.conditions["ResolutionFailed"].message, snapshot.channel_of(subscription)
    if f"no operators found in package {subscription.package} " in message:
        return bool(channel.unknown) and not channel.unreadable
    return "no operators found" in message and snapshot.lacks_pin(subscription)


def _orphans(snapshot: Snapshot, subscription: Subscription) -> list[str]:
    named = set(subscription.blamed_csvs)
    if snapshot.sees_csvs:
        named &= snapshot.csvs.keys()
    return sorted(name for name in named if frozen.is_orphan(snapshot, name))


def _no_word(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding:
    installed = subscription.installed_csv
    missing = stepping.missing_pin(snapshot, subscription)
    if failure := subscription.conditions.get("InstallPlanFailed"):
        return refuse_if_it_lasts("plan failed", f"InstallPlan {subscription.plan_name} failed: {failure.message}")
    if target and subscription.current_csv == target and subscription.plan_name:
        return refuse_if_it_lasts(
            "plan spent",
            f"OLM wants {target}, but has no pending InstallPlan for it",
            remedies.forget_plan(snapshot, [subscription]),
            final=frozen.stays_frozen(snapshot, subscription),
        )
    if installed:
        message = f"{installed} is installed and so far OLM offers no upgrade to {target}"
        if missing:
            fix = "correct the pin or the channel"
            return refuse_if_it_lasts("no upgrade", message + missing, fix, final=subscription.catalog_is_serving)
        fix = "check that the channel has a route from one to the other, as wavegate route does"
        if pending := _pending_beside(snapshot, subscription):
            fix += "; only if it has, and the pin needs such an upgrade, pin that or name its Subscription in the hook"
        return refuse_if_it_lasts("no upgrade", message + pending, fix)
    unchecked = snapshot.unreadable.get("operator_groups")
    return refuse_if_it_lasts(
        "no plan",
        f"OLM has made no InstallPlan{f' for {target}' if target else ''} yet{missing}",
        f"check that the namespace has exactly one OperatorGroup, which was not checked: {unchecked}"
        if unchecked
        else "check that OLM's catalog-operator is running, and read its log",
    )


# A pin may need a dependency two versions on. OLM then offers nothing until the dependency has moved alone.


def awaits_offer(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether the pin is a later version than the installed one, and OLM offers none at all."""
    installed = subscription.installed_csv
    return (
        subscription.manual
        and installed in snapshot.csvs
        and subscription.current_csv in ("", installed)
        and not snapshot.channel_of(subscription).lacks(subscription.pin)
        and ordering.is_before(snapshot, subscription, installed, subscription.pin)
    )


def automatic_dependencies(snapshot: Snapshot, subscription: Subscription) -> list[Subscription]:
    """Of the installed version, as nothing in the cluster tells what the pin requires."""
    installed = [csv.bundle for csv in snapshot.csvs.values()]
    needed = dependencies([snapshot.csvs[subscription.installed_csv].bundle], installed)
    return [
        each for _, each in sorted(snapshot.subscriptions.items()) if not each.manual and each.installed_csv in needed
    ]


def plans_for_others(snapshot: Snapshot, subscription: Subscription) -> list[tuple[Subscription, Plan]]:
    """Find each neighbour that has a current plan pending, with the newest such plan."""
    found = []
    for _, each in sorted(snapshot.subscriptions.items()):
        if each.name == subscription.name or snapshot.is_past_approval(each, each.current_csv):
            continue
        for plan in snapshot.plans_holding(each.current_csv):
            if plan.approvable and acceptance.is_current(snapshot, plan):
                found.append((each, plan))
                break
    return found


def _pending_beside(snapshot: Snapshot, subscription: Subscription) -> str:
    """Give a clause that starts with a semicolon and names those plans, or nothing if there are none."""
    moves = [
        f"{each.current_csv} of {'Manual' if each.manual else 'Automatic'} Subscription {each.name} "
        f"in InstallPlan {plan.name}"
        for each, plan in plans_for_others(snapshot, subscription)
    ]
    return f"; pending beside it: {listing(moves, limit=3)}" if moves else ""
