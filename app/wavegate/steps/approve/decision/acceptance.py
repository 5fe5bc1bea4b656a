"""Whether every CSV in a plan is one that git allows. OLM approves all of a plan or none of it."""

from collections.abc import Iterable

from wavegate.core.text import listing, suggestion
from wavegate.steps.approve.decision import ordering, remedies
from wavegate.steps.approve.decision.findings import Approval, Finding, Situation, refuse_if_it_lasts
from wavegate.steps.approve.decision.snapshot import Bundle, Plan, Snapshot, Subscription


def review(situation: Situation, plan: Plan) -> Approval | Finding:
    """The plan's approval with a reason for each CSV, or the first objection to it."""
    snapshot = situation.snapshot
    reasons: dict[str, str] = {}
    hops = []
    for bundle in plan.bundles.values():
        for owner in snapshot.owners_of(bundle):
            reason = _staleness(snapshot, plan, bundle, owner) or _permission(situation, plan, bundle, owner)
            if isinstance(reason, Finding):
                return reason
            reasons[bundle.name] = reason
            if owner.manual and owner.pin and owner.pin != bundle.name:
                hops.append(bundle.name)

    unowned = [bundle for name, bundle in plan.bundles.items() if name not in reasons and bundle.package]
    for name, needed_by in dependencies([plan.bundles[name] for name in reasons], unowned).items():
        reasons[name] = f"a dependency of {needed_by}"
    for bundle in plan.bundles.values():
        if objection := _unaccounted(snapshot, plan, bundle, allowed=bundle.name in reasons):
            return objection
    return Approval(plan, tuple(f"{name} is {reason}" for name, reason in sorted(reasons.items())), tuple(hops))


def is_current(snapshot: Snapshot, plan: Plan) -> bool:
    bundles = plan.bundles.values()
    return not any(_staleness(snapshot, plan, each, owner) for each in bundles for owner in snapshot.owners_of(each))


def dependencies(roots: Iterable[Bundle], candidates: Iterable[Bundle]) -> dict[str, str]:
    """The candidates that the roots need, directly or not, each with the name of a bundle that needs it."""
    found: dict[str, str] = {}
    candidates = list(candidates)
    queue = list(roots)
    for bundle in queue:
        for candidate in candidates:
            if candidate.name not in found and candidate.name != bundle.name and bundle.requires & candidate.provides:
                found[candidate.name] = bundle.name
                queue.append(candidate)
    return found


def offers_hop(snapshot: Snapshot, subscription: Subscription) -> bool:
    offer = subscription.current_csv
    return (
        offer != subscription.installed_csv
        and is_between(snapshot, subscription, offer)
        and not why_not_hop(snapshot, subscription)
    )


def is_between(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> bool:
    """Whether the CSV lies on the way from the installed version to the pin."""
    installed = subscription.installed_csv
    return (
        subscription.manual
        and installed not in ("", subscription.pin)
        and snapshot.has_csv(subscription, installed)
        and ordering.is_surely_before(snapshot, subscription, csv_name, subscription.pin)
        and not ordering.is_earlier_release(snapshot, subscription, csv_name, installed)
    )


def why_not_hop(snapshot: Snapshot, subscription: Subscription) -> str:
    """What keeps a version in between from being approved, and the way out. Empty when nothing does."""
    if not snapshot.request.stepping:
        return "pass --step to go there one version at a time"
    if not snapshot.sees_csvs:
        return f"--step must see each version run, but {snapshot.unreadable['csvs']}"
    if snapshot.request.step == "unchecked":
        return ""
    channel = snapshot.channel_of(subscription)
    if channel.unknown:
        return (
            f"--step needs the pin among the channel's entries, which are unknown ({channel.unknown}); "
            "--step=unchecked trusts the version in the pin's name instead"
        )
    if subscription.pin not in channel.versions:
        return (
            f"--step needs the pin among the channel's entries{suggestion(subscription.pin, channel.versions)}, "
            f"which are: {listing(channel.versions)}"
        )
    return ""


def _staleness(snapshot: Snapshot, plan: Plan, bundle: Bundle, owner: Subscription) -> Finding | None:
    """OLM keeps superseded plans approvable, and approving one brings back the old CSV and its CRDs."""
    if _is_live(snapshot, owner, bundle.name):
        return None
    if bundle.name == owner.current_csv and not snapshot.has_csv(owner, bundle.name):
        if not (bundle.catalog and owner.catalog) or bundle.catalog == owner.catalog:
            return None
        problem = (
            f"takes {bundle.name} from catalog {bundle.catalog}, but Subscription {owner.name} asks for {owner.catalog}"
        )
    elif bundle.name == owner.current_csv:
        problem = f"holds {bundle.name}, which is being replaced"
    elif (referenced := snapshot.plans.get(owner.plan_name)) is None or referenced.generation < plan.generation:
        problem = f"holds {bundle.name}, which Subscription {owner.name} does not name as its currentCSV yet"
    else:
        problem = f"is stale: it holds {bundle.name}, but Subscription {owner.name} has moved on to {owner.current_csv}"
    return refuse_if_it_lasts(
        f"stale {bundle.name}", f"InstallPlan {plan.name} {problem}", remedies.refresh_plan(snapshot, plan.name)
    )


def _is_live(snapshot: Snapshot, owner: Subscription, csv_name: str) -> bool:
    """Installed, with no successor on its way. installedCSV alone may be seconds behind."""
    if csv_name not in (owner.installed_csv, owner.current_csv) or not snapshot.has_csv(owner, csv_name):
        return False
    if any(csv.bundle.replaces == csv_name for csv in snapshot.csvs.values()):
        return False
    return csv_name == owner.current_csv or not snapshot.is_past_approval(owner, owner.current_csv)


def _permission(situation: Situation, plan: Plan, bundle: Bundle, owner: Subscription) -> str | Finding:
    """Why git allows this Subscription to have this CSV, or the objection."""
    snapshot, request = situation.snapshot, situation.snapshot.request
    named = owner.name in situation.targets
    holds = f"InstallPlan {plan.name} also holds {bundle.name}"
    cause = f"neighbour {bundle.name}"
    if not owner.manual:
        if named or request.automatic_neighbours == "allow":
            return f"wanted by Automatic Subscription {owner.name}"
        return refuse_if_it_lasts(
            cause,
            f"{holds} for Automatic Subscription {owner.name}, and --automatic-neighbours is refuse",
            f"make {owner.name} Manual with startingCSV: {bundle.name}, or give the operators separate namespaces",
        )
    if bundle.name == owner.pin and ordering.is_downgrade(snapshot, owner):
        return refuse_if_it_lasts(
            cause,
            f"{holds}, which would downgrade Subscription {owner.name}",
            f"set startingCSV: {owner.installed_csv} on {owner.name}",
        )
    if bundle.name == owner.pin:
        return f"the pin of Subscription {owner.name}"
    if not owner.pin and request.allow_unpinned and situation.targets.get(owner.name) == bundle.name:
        return f"the offer to unpinned Subscription {owner.name}"
    fix = f"set startingCSV: {bundle.name} on {owner.name} to take both, or give the operators separate namespaces"
    if is_between(snapshot, owner, bundle.name):
        if not (obstacle := why_not_hop(snapshot, owner)):
            return f"a step toward {owner.pin}, the pin of Subscription {owner.name}"
        fix = f"{obstacle}; or {fix}"
    elif not owner.installed_csv and owner.pin:
        fix += f"; if that pin is newer than the plan, {remedies.refresh_plan(snapshot, owner.plan_name or plan.name)}"
    return refuse_if_it_lasts(cause, f"{holds}, but Subscription {owner.name} pins {owner.pin or 'nothing'}", fix)


def _unaccounted(snapshot: Snapshot, plan: Plan, bundle: Bundle, *, allowed: bool) -> Finding | None:
    if not allowed:
        return refuse_if_it_lasts(
            f"stray {bundle.name}",
            f"InstallPlan {plan.name} also holds {bundle.name}, which has no Subscription and is no known dependency",
            "add a Subscription that pins it or, if its Subscription was deleted, "
            + remedies.refresh_plan(snapshot, plan.name),
        )
    if snapshot.owners_of(bundle):
        return None
    for csv in snapshot.csvs.values():
        if csv.bundle.package == bundle.package and csv.name != bundle.name:
            return refuse_if_it_lasts(
                f"orphan {csv.name}",
                f"InstallPlan {plan.name} would install {bundle.name} beside {csv.name}, which no Subscription owns",
                remedies.delete_orphan(snapshot, csv.name),
            )
    return None
