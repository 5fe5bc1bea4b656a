"""Everything that the named rules hold against a plan."""

from collections.abc import Iterator

from wavegate.core.text import listing
from wavegate.rules.severities import Concern, Rule, Severity, summarised
from wavegate.steps.approve.decision import ordering, readiness
from wavegate.steps.approve.decision.snapshot import Bundle, Inspection, Plan, Snapshot, Subscription

MAY_PASS = (Rule.INSTALL_MODE, Rule.UPGRADEABLE, Rule.INSTALLED_ELSEWHERE)
"""The same sync may be changing the OperatorGroup or removing the other install, and an operator may only be busy."""


def about(snapshot: Snapshot, plan: Plan) -> list[Concern]:
    inspection = snapshot.inspection_of(plan) or Inspection()
    found = list(inspection.concerns)
    for bundle in plan.bundles.values():
        if (supported := inspection.install_modes.get(bundle.name)) is not None:
            found += _install_mode(snapshot, bundle, supported)
        found += _installed_elsewhere(snapshot, bundle)
        for owner in snapshot.owners_of(bundle):
            found += _deprecations(snapshot, bundle, owner)
            if owner.installed_csv != bundle.name:
                found += _not_upgradeable(snapshot, owner)
    severities = snapshot.request.severities
    return summarised(each for each in dict.fromkeys(found) if severities[each.rule] is not Severity.OFF)


def _install_mode(snapshot: Snapshot, bundle: Bundle, supported: frozenset[str]) -> Iterator[Concern]:
    if len(snapshot.operator_groups) != 1:
        return
    [group] = snapshot.operator_groups
    if not (watched := snapshot.watched):
        detail = f"cannot be installed while OperatorGroup {group} selects no namespace"
        yield Concern(Rule.INSTALL_MODE, f"CSV {bundle.name}", detail, "check the OperatorGroup's selector")
    elif lacking := _modes_needed(snapshot.namespace, watched) - supported:
        yield Concern(
            Rule.INSTALL_MODE,
            f"CSV {bundle.name}",
            f"does not support {' and '.join(sorted(lacking))}, which OperatorGroup {group} needs; "
            f"it supports {listing(sorted(supported)) or 'no install mode'}",
            "change the OperatorGroup's targetNamespaces",
        )


def _modes_needed(home: str, watched: tuple[str, ...]) -> set[str]:
    if len(watched) > 1:
        return {"MultiNamespace", *["OwnNamespace"] * (home in watched)}
    return {{"": "AllNamespaces", home: "OwnNamespace"}.get(watched[0], "SingleNamespace")}


def _installed_elsewhere(snapshot: Snapshot, bundle: Bundle) -> Iterator[Concern]:
    """CRDs belong to the whole cluster, so a second install puts its own over those of the running operator."""
    if bundle.name in snapshot.csvs:
        return
    upgraded = [each for each in snapshot.owners_of(bundle) if each.installed_csv in snapshot.csvs]
    for copy in snapshot.copies:
        if not _is_same_operator(bundle, copy.bundle):
            continue
        # Where the two already run side by side, only older CRDs do new harm.
        if upgraded and not ordering.is_older(bundle, copy.bundle):
            continue
        yield Concern(
            Rule.INSTALLED_ELSEWHERE,
            f"CSV {bundle.name}",
            f"would put its CRDs over those of {copy.bundle.name}, "
            f"which already serves this namespace from namespace {copy.namespace}",
            "keep only one of the two installs",
        )


def _is_same_operator(first: Bundle, second: Bundle) -> bool:
    if first.provides & second.provides:
        return True
    # A CSV that was made by hand names no package.
    return not (first.package and second.package) and first.name.partition(".")[0] == second.name.partition(".")[0]


def _deprecations(snapshot: Snapshot, bundle: Bundle, owner: Subscription) -> Iterator[Concern]:
    # The Subscription's conditions speak of the installed version, and leaving a deprecated one is no concern.
    yield from readiness.deprecations(owner, of_installed_version=owner.installed_csv == bundle.name)
    channel = snapshot.channel_of(owner)
    if channel.unreadable and snapshot.request.severities[Rule.DEPRECATED] is not Severity.OFF:
        yield Concern(Rule.NOT_CHECKED, "The catalog's deprecation notice", f"was not checked: {channel.unknown}")
    if notice := channel.deprecated.get(bundle.name):
        yield Concern(Rule.DEPRECATED, f"CSV {bundle.name}", f"is deprecated: {notice}")


def _not_upgradeable(snapshot: Snapshot, owner: Subscription) -> Iterator[Concern]:
    """OLM would apply the new CRDs all the same, and hold back only the new CSV."""
    if (reason := snapshot.not_upgradeable.get(owner.installed_csv)) is not None:
        yield Concern(
            Rule.UPGRADEABLE,
            f"CSV {owner.installed_csv}",
            f"says it is not Upgradeable: {reason}",
            "do what the operator asks and sync again",
        )
