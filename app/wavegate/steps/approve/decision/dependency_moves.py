"""A pin that needs a dependency two versions on. OLM then offers nothing until the dependency has moved alone."""

from wavegate.core.text import listing
from wavegate.steps.approve.decision import acceptance, ordering
from wavegate.steps.approve.decision.snapshot import Plan, Snapshot, Subscription, dependencies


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


def mention(snapshot: Snapshot, subscription: Subscription) -> str:
    """Give a clause that starts with a semicolon and names those plans, or nothing if there are none."""
    moves = [
        f"{each.current_csv} of {'Manual' if each.manual else 'Automatic'} Subscription {each.name} "
        f"in InstallPlan {plan.name}"
        for each, plan in plans_for_others(snapshot, subscription)
    ]
    return f"; pending beside it: {listing(moves, limit=3)}" if moves else ""
