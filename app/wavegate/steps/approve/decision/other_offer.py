"""What to say when OLM offers a version that is not the target."""

from wavegate.steps.approve.decision import frozen, ordering, remedies, stepping
from wavegate.steps.approve.decision.findings import Finding, refuse_if_it_lasts
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription


def explain(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding | None:
    offer, installed = subscription.current_csv, subscription.installed_csv
    if not offer or offer in (target, installed):
        return None
    channel = snapshot.channel_of(subscription)
    message = f"{installed or 'nothing'} is installed and {target} is pinned, but OLM offers {offer}"
    refresh = remedies.refresh_plan(snapshot, subscription.plan_name)
    final = frozen.stays_frozen(snapshot, subscription)

    if missing := stepping.missing_pin(snapshot, subscription):
        message += missing
        fix = "correct the pin or the channel"
        final = subscription.catalog_is_serving
    elif stale := why_stale(snapshot, subscription):
        message += f", {stale}"
        fix = refresh
    elif not installed:
        message += ", from a plan made before the pin changed"
        fix = refresh
    elif stepping.is_between(snapshot, subscription, offer):
        message += ", which lies between them"
        fix = _or_refresh(snapshot, stepping.why_not_step(snapshot, subscription), refresh)
        # The package server may only be restarting.
        final = final and not (snapshot.request.stepping and channel.unknown)
    elif ordering.is_before(snapshot, subscription, target, offer):
        message += ", which is past the pin"
        fix = remedies.steer_or(snapshot, "to have OLM offer the pin")
        fix += f"set startingCSV: {offer}, or use a channel or catalog that ends at the pin"
        if channel.unknown:
            fix = _or_refresh(snapshot, fix, refresh)
        else:
            # As long as the channel has it, OLM would choose it again.
            final = True
    elif channel.unknown:
        fix = _or_refresh(snapshot, f"check the pin's spelling, or set startingCSV: {offer}", refresh)
    else:
        message += ", and their versions do not tell which comes first"
        by_itself = remedies.steer_or(snapshot, "to have OLM offer the pin")
        fix = f"{by_itself}if the offer is the older one, set startingCSV: {offer} for one sync"
    return refuse_if_it_lasts(f"offer {offer}", message, fix, final=final)


def why_stale(snapshot: Snapshot, subscription: Subscription) -> str:
    """Say why the Subscription's offer is none that OLM would make now. Empty if it may be."""
    offer = subscription.current_csv
    if plan := snapshot.plans.get(subscription.plan_name):
        catalog = plan.bundles[offer].catalog if offer in plan.bundles else ""
        if catalog and subscription.catalog and catalog != subscription.catalog:
            return f"from a plan made for the old catalog {catalog}"
    if snapshot.channel_of(subscription).lacks(offer):
        return f"from a plan made for an old channel or catalog: {subscription.channel_title} does not list it"
    return ""


def _or_refresh(snapshot: Snapshot, fix: str, refresh: str) -> str:
    if not frozen.is_frozen(snapshot):
        return fix
    stale = f"OLM does not look again while a plan is pending, so if the catalog or channel has changed, {refresh}"
    return f"{fix}. {stale}" if fix else stale
