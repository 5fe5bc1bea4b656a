"""Which versions `--step` may take on the way to the pin."""

from wavegate.core.text import listing, suggestion
from wavegate.steps.approve.decision import ordering
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription


def offers_step(snapshot: Snapshot, subscription: Subscription) -> bool:
    offer = subscription.current_csv
    return (
        offer != subscription.installed_csv
        and is_between(snapshot, subscription, offer)
        and not why_not_step(snapshot, subscription)
    )


def is_between(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> bool:
    """Tell whether the CSV lies on the way from the installed version to the pin, in the channel as it is now."""
    installed = subscription.installed_csv
    return (
        subscription.manual
        and installed not in ("", subscription.pin)
        and snapshot.has_csv(subscription, installed)
        and not snapshot.channel_of(subscription).lacks(csv_name)
        and ordering.is_surely_before(snapshot, subscription, csv_name, subscription.pin)
        and not ordering.is_earlier_release(snapshot, subscription, csv_name, installed)
        and not ordering.is_pin_above_every_head(snapshot, subscription)
    )


def why_not_step(snapshot: Snapshot, subscription: Subscription) -> str:
    """Say what keeps a version in between from being approved, and the way out. Empty when nothing does."""
    request, channel = snapshot.request, snapshot.channel_of(subscription)
    step = request.wording.name("step")
    if request.step != "unchecked" and channel.lacks(subscription.pin):
        return f"correct the pin of {subscription.name}{missing_pin(snapshot, subscription)}"
    if not request.stepping:
        return f"{request.wording.advise('step')} to go there one version at a time"
    if not snapshot.sees_csvs:
        return f"{step} must see each version run, but {snapshot.unreadable['csvs']}"
    if request.step != "unchecked" and channel.unknown:
        return (
            f"{step} needs the pin among the channel's entries, which are unknown ({channel.unknown}); "
            f"to trust the version in the pin's name instead, {request.wording.advise('step', 'unchecked')}"
        )
    return ""


def missing_pin(snapshot: Snapshot, subscription: Subscription) -> str:
    """Give a clause that starts with a semicolon if the channel does not list the pin, and otherwise nothing."""
    channel, pin = snapshot.channel_of(subscription), subscription.pin
    if not pin or not channel.lacks(pin):
        return ""
    if channel.missing:
        return f"; {channel.unknown}"
    if pin in channel.elsewhere:
        return f"; the pin is not in channel {subscription.channel}, but in {listing(channel.elsewhere[pin])}"
    return f"; the pin is not in the channel{suggestion(pin, channel.versions)}, which has: {listing(channel.versions)}"
