"""Which of two CSVs is the newer. Never used to tell whether two are the same: only their names say that."""

from functools import partial
from typing import TYPE_CHECKING

from wavegate.formats.semantic_version import parse_version
from wavegate.rules.steps import ListedChannel
from wavegate.rules.versions import changes_major, compare, version_in_name
from wavegate.steps.approve.decision.snapshot import Bundle, Snapshot, Subscription

if TYPE_CHECKING:
    from semver import Version


def is_before(snapshot: Snapshot, subscription: Subscription, first: str, second: str) -> bool:
    pair = _versions(snapshot, subscription, first, second)
    return pair is not None and compare(*pair) < 0


def listing_for(snapshot: Snapshot, subscription: Subscription) -> ListedChannel:
    channel = snapshot.channel_of(subscription)
    return ListedChannel(list(channel.versions), list(channel.heads), partial(_versions, snapshot, subscription))


def is_downgrade(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Whether the pin is an earlier release than the one installed, and OLM does not offer it as an upgrade."""
    pin, installed = subscription.pin, subscription.installed_csv
    return (
        installed not in ("", pin)
        and snapshot.has_csv(subscription, installed)
        and listing_for(snapshot, subscription).is_earlier_release(pin, installed)
        and not is_offered(snapshot, subscription, pin)
    )


def is_offered(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> bool:
    """OLM follows the catalog's edges and compares no numbers, so this is an upgrade whatever they say."""
    bundles = [plan.bundles[csv_name] for plan in snapshot.plans_holding(csv_name)]
    replaces_it = any(each.replaces == subscription.installed_csv for each in bundles)
    return subscription.current_csv == csv_name and replaces_it


def is_pin_behind(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether the pin comes before the installed version, by its number or because it has run already."""
    pin, installed = subscription.pin, subscription.installed_csv
    if installed in ("", pin) or is_offered(snapshot, subscription, pin):
        return False
    return pin in _predecessors(snapshot, installed) or listing_for(snapshot, subscription).is_behind(installed, pin)


def _predecessors(snapshot: Snapshot, csv_name: str) -> set[str]:
    """Follow `replaces` back, as far as the plans that OLM has kept tell."""
    bundles = [
        bundle for plan in snapshot.plans.values() if plan.phase == "Complete" for bundle in plan.bundles.values()
    ]
    replaced = {each.name: each.replaces for each in (*bundles, *(csv.bundle for csv in snapshot.csvs.values()))}
    found: set[str] = set()
    while (csv_name := replaced.get(csv_name, "")) and csv_name not in found:
        found.add(csv_name)
    return found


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
