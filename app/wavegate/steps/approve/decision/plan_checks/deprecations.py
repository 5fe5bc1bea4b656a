"""What the catalog has marked as deprecated."""

from collections.abc import Iterator

from wavegate.rules.severities import Concern, Rule, Severity
from wavegate.steps.approve.decision.snapshot import Bundle, Plan, Snapshot, Subscription


def check(snapshot: Snapshot, _plan: Plan, bundle: Bundle) -> Iterator[Concern]:
    for owner in snapshot.owners_of(bundle):
        # The Subscription's conditions speak of the installed version, and leaving a deprecated one is no concern.
        yield from in_conditions(owner, of_installed_version=owner.installed_csv == bundle.name)
        channel = snapshot.channel_of(owner)
        if channel.unreadable and snapshot.request.severities[Rule.DEPRECATED] is not Severity.OFF:
            yield Concern(Rule.NOT_CHECKED, "The catalog's deprecation notice", f"was not checked: {channel.unknown}")
        if notice := channel.deprecated.get(bundle.name):
            yield Concern(Rule.DEPRECATED, f"CSV {bundle.name}", f"is deprecated: {notice}")


def in_conditions(subscription: Subscription, *, of_installed_version: bool = True) -> Iterator[Concern]:
    conditions = subscription.conditions
    # Deprecated repeats the messages of the other three.
    kinds = [kind for kind in ("PackageDeprecated", "ChannelDeprecated", "BundleDeprecated") if kind in conditions]
    for kind in kinds or conditions.keys() & {"Deprecated"}:
        if of_installed_version or kind != "BundleDeprecated":
            detail = f"marks {subscription.package} as deprecated: {conditions[kind].message}"
            yield Concern(Rule.DEPRECATED, "the catalog", detail)
