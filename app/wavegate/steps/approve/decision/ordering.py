"""Which of two CSVs is the newer. Never used to tell whether two are the same: only their names say that."""

from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version
from wavegate.rules import versions
from wavegate.rules.versions import changes_major, compare, release_of, version_in_name
from wavegate.steps.approve.decision.snapshot import Bundle, Snapshot, Subscription

if TYPE_CHECKING:
    from semver import Version


def is_before(snapshot: Snapshot, subscription: Subscription, first: str, second: str) -> bool:
    pair = _versions(snapshot, subscription, first, second)
    return pair is not None and compare(*pair) < 0


def is_earlier_release(snapshot: Snapshot, subscription: Subscription, first: str, second: str) -> bool:
    """As `is_before`, on major, minor and patch alone."""
    pair = _versions(snapshot, subscription, first, second)
    return pair is not None and release_of(pair[0]) < release_of(pair[1])


def is_surely_before(snapshot: Snapshot, subscription: Subscription, first: str, second: str) -> bool:
    pair = _versions(snapshot, subscription, first, second)
    newest_first = list(snapshot.channel_of(subscription).versions)
    in_order = first in newest_first and second in newest_first[: newest_first.index(first)]
    return pair is not None and versions.is_surely_before(*pair, are_listed_in_order=in_order)


def is_downgrade(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Whether the pin is an earlier release than the one installed, and OLM does not offer it as an upgrade."""
    pin, installed = subscription.pin, subscription.installed_csv
    return (
        installed not in ("", pin)
        and snapshot.has_csv(subscription, installed)
        and is_earlier_release(snapshot, subscription, pin, installed)
        and not _is_pin_offered(snapshot, subscription)
    )


def _is_pin_offered(snapshot: Snapshot, subscription: Subscription) -> bool:
    """OLM follows the catalog's edges and compares no numbers, so this is an upgrade whatever they say."""
    pin = subscription.pin
    bundles = [plan.bundles[pin] for plan in snapshot.plans_holding(pin)]
    return subscription.current_csv == pin and any(each.replaces == subscription.installed_csv for each in bundles)


def is_pin_above_every_head(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Then it is from before a renumbering, and a lower number need not lead toward it."""
    channel, pin = snapshot.channel_of(subscription), subscription.pin
    if pin not in channel.versions or not channel.heads:
        return False
    return all(is_earlier_release(snapshot, subscription, head, pin) for head in channel.heads)


def may_be_renumbered(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether the pin's channel ends below the installed version, as after a change from calendar versions."""
    channel, installed = snapshot.channel_of(subscription), subscription.installed_csv
    if subscription.pin not in channel.versions:
        return False
    return any(is_earlier_release(snapshot, subscription, head, installed) for head in channel.heads)


def is_older(first: Bundle, second: Bundle) -> bool:
    left, right = (parse_version(each.version) or version_in_name(each.name) for each in (first, second))
    return left is not None and right is not None and compare(left, right) < 0


def major_change(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> str:
    """Say that going to this CSV changes the major version, or that this cannot be told. Empty if it does not."""
    installed = subscription.installed_csv
    pair = _versions(snapshot, subscription, installed, csv_name)
    if pair is None:
        return f"the major version was not checked: the version of {installed} or {csv_name} is unknown"
    return f"{installed} to {csv_name} changes the major version" if changes_major(*pair) else ""


def _versions(
    snapshot: Snapshot, subscription: Subscription, first: str, second: str
) -> "tuple[Version, Version] | None":
    """Compare like with like where possible, as a name and a stated version may spell one suffix differently."""
    stated = _stated(snapshot, subscription, first), _stated(snapshot, subscription, second)
    named = version_in_name(first), version_in_name(second)
    for left, right in (stated, named, (stated[0] or named[0], stated[1] or named[1])):
        if left is not None and right is not None:
            return left, right
    return None


def _stated(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> "Version | None":
    bundles = [plan.bundles[csv_name] for plan in snapshot.plans_holding(csv_name)]
    if csv_name in snapshot.csvs:
        bundles.insert(0, snapshot.csvs[csv_name].bundle)
    texts = [*(bundle.version for bundle in bundles), snapshot.channel_of(subscription).versions.get(csv_name, "")]
    return parse_version(next(filter(None, texts), ""))
