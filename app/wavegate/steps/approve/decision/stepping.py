"""Which versions may be taken on the way to the pin. rules/steps.py has the order that this goes by."""

from wavegate.core.text import listing, suggestion
from wavegate.steps.approve.decision import ordering
from wavegate.steps.approve.decision.findings import Situation
from wavegate.steps.approve.decision.memory import hop_of
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription


def offers_step(snapshot: Snapshot, subscription: Subscription) -> bool:
    offer = subscription.current_csv
    return (
        offer != subscription.installed_csv
        and is_between(snapshot, subscription, offer)
        and not why_not_step(snapshot, subscription)
    )


def offers_cautious_step(situation: Situation, subscription: Subscription) -> bool:
    """Whatever the settings say of steps."""
    offer = subscription.current_csv
    # A neighbour's hook may have seen the plan being made.
    if subscription.name in situation.targets and may_be_outdated(situation, subscription, subscription.plan_name):
        return False
    return is_between(situation.snapshot, subscription, offer) and not leaps(situation, subscription, offer)


def may_be_outdated(situation: Situation, subscription: Subscription, plan_name: str) -> bool:
    """A pending plan outlives its channel and its catalog. In today's, its step may be skipped, and lead nowhere."""
    snapshot = situation.snapshot
    is_steered = snapshot.constraint is not None or subscription.mark
    return snapshot.steers and not is_steered and plan_name in (situation.memory.first_plans or ())


def is_between(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> bool:
    """Tell whether the CSV lies on the way from the installed version to the pin, in the channel as it is now."""
    installed, pin = subscription.installed_csv, subscription.binding_pin
    if not pin or installed in ("", pin) or not snapshot.has_csv(subscription, installed):
        return False
    if ordering.is_pin_behind(snapshot, subscription):
        return False
    channel = ordering.listing_for(snapshot, subscription)
    if channel.is_earlier_release(csv_name, installed) and not ordering.is_offered(snapshot, subscription, csv_name):
        return False
    return not snapshot.channel_of(subscription).lacks(csv_name) and channel.is_step(installed, csv_name, pin)


def leaps(situation: Situation, subscription: Subscription, step: str) -> bool:
    """Tell whether OLM is still to be asked for a step that keeps more ways open than this one."""
    snapshot = situation.snapshot
    channel = ordering.listing_for(snapshot, subscription)
    if not snapshot.steers or channel.is_cautious(subscription.installed_csv, step, subscription.pin):
        return False
    return step not in present_choice(situation, subscription)


def _choices(situation: Situation, subscription: Subscription) -> list[list[str]]:
    """OLM's offer may be a step that no number shows. It is remembered, as it goes with its plan."""
    offer = situation.memory.unaided_offers.get(hop_of(subscription), "")
    channel = ordering.listing_for(situation.snapshot, subscription)
    return channel.choices(subscription.installed_csv, subscription.pin, offer)


def present_choice(situation: Situation, subscription: Subscription) -> list[str]:
    """Name the CSVs that OLM is to choose from next."""
    if why_not_step(situation.snapshot, subscription):
        return [subscription.pin]
    in_turn = _choices(situation, subscription)
    return in_turn[min(situation.memory.failed_choices.get(hop_of(subscription), 0), len(in_turn) - 1)]


def has_wider_choice(situation: Situation, subscription: Subscription) -> bool:
    snapshot = situation.snapshot
    if not subscription.installed_csv or why_not_step(snapshot, subscription):
        return False
    return present_choice(situation, subscription) != _choices(situation, subscription)[-1]


def has_steps(snapshot: Snapshot, subscription: Subscription) -> bool:
    channel = ordering.listing_for(snapshot, subscription)
    return len(channel.choices(subscription.installed_csv, subscription.pin, "")[-1]) > 1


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
    if not snapshot.lacks_pin(subscription):
        return ""
    if channel.missing:
        return f"; {channel.unknown}"
    if pin in channel.elsewhere:
        return f"; the pin is not in channel {subscription.channel}, but in {listing(channel.elsewhere[pin])}"
    installed = subscription.installed_csv
    ahead = [each for each in channel.versions if not ordering.is_before(snapshot, subscription, each, installed)]
    # OLM's package server leaves out a bundle that has the property olm.deprecated.
    shown = f"{listing(channel.versions)} (OLM hides deprecated versions)"
    return f"; the pin is not in the channel{suggestion(pin, ahead)}, which has: {shown}"
