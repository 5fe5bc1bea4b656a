"""Whether every CSV in a plan is one that git allows. OLM approves all of a plan or none of it."""

from wavegate.steps.approve.decision import ordering, states, stepping
from wavegate.steps.approve.decision.findings import Approval, Situation
from wavegate.steps.approve.decision.snapshot import Bundle, Plan, Snapshot, Subscription, dependencies
from wavegate.steps.approve.decision.states import Objection


def review(situation: Situation, plan: Plan) -> Approval | Objection:
    """The plan's approval with a reason for each CSV, or the first objection to it."""
    snapshot = situation.snapshot
    reasons: dict[str, str] = {}
    hops = []
    for bundle in plan.bundles.values():
        for owner in snapshot.owners_of(bundle):
            reason = _staleness(snapshot, plan, bundle, owner) or _permission(situation, plan, bundle, owner)
            if not isinstance(reason, str):
                return reason
            reasons[bundle.name] = reason
            if owner.manual and owner.pin and owner.pin != bundle.name:
                hops.append(bundle.name)

    unowned = [bundle for name, bundle in plan.bundles.items() if name not in reasons and bundle.package]
    for name, needed_by in dependencies([plan.bundles[name] for name in reasons], unowned).items():
        reasons[name] = f"a dependency of {needed_by}"
    for bundle in plan.bundles.values():
        if bundle.name not in reasons:
            return states.StrayCsv(plan, bundle)
        if csv_name := _unowned_csv_beside(snapshot, bundle):
            return states.BesideUnownedCsv(plan, bundle, csv_name)
    return Approval(plan, tuple(f"{name} is {reason}" for name, reason in sorted(reasons.items())), tuple(hops))


def is_current(snapshot: Snapshot, plan: Plan) -> bool:
    bundles = plan.bundles.values()
    return not any(_staleness(snapshot, plan, each, owner) for each in bundles for owner in snapshot.owners_of(each))


def _staleness(snapshot: Snapshot, plan: Plan, bundle: Bundle, owner: Subscription) -> Objection | None:
    """OLM keeps superseded plans approvable, and approving one brings back the old CSV and its CRDs."""
    if _is_live(snapshot, owner, bundle.name):
        return None
    if is_about_to_reference(snapshot, owner, plan, bundle):
        return states.PlanNotRecorded(plan, bundle, owner)
    is_superseded = bundle.name != owner.current_csv or snapshot.has_csv(owner, bundle.name)
    # A pending plan outlives a change of catalog or channel. Only a pin is wanted wherever it is listed.
    is_unlisted = snapshot.channel_of(owner).lacks(bundle.name) and bundle.name != owner.binding_pin
    if is_superseded or is_unlisted or is_from_old_catalog(bundle, owner):
        return states.StalePlan(plan, bundle, owner)
    return None


def is_about_to_reference(snapshot: Snapshot, owner: Subscription, plan: Plan, bundle: Bundle) -> bool:
    """OLM makes a plan first, and writes it into its Subscriptions up to some seconds later."""
    if bundle.name == owner.current_csv or _is_live(snapshot, owner, bundle.name):
        return False
    referenced = snapshot.plans.get(owner.plan_name)
    return referenced is None or referenced.generation < plan.generation


def is_from_old_catalog(bundle: Bundle, owner: Subscription) -> bool:
    return bool(bundle.catalog and owner.catalog) and bundle.catalog != owner.catalog


def why_offer_is_stale(snapshot: Snapshot, subscription: Subscription) -> str:
    """Say why the Subscription's offer is none that OLM would make now. Empty if it may be."""
    offer, plan = subscription.current_csv, snapshot.plans.get(subscription.plan_name)
    if plan and offer in plan.bundles and is_from_old_catalog(plan.bundles[offer], subscription):
        return f"from a plan made for the old catalog {plan.bundles[offer].catalog}"
    if snapshot.channel_of(subscription).lacks(offer):
        return f"from a plan made for an old channel or catalog: {subscription.channel_title} does not list it"
    return ""


def _is_live(snapshot: Snapshot, owner: Subscription, csv_name: str) -> bool:
    """Installed, with no successor on its way. installedCSV alone may be seconds behind."""
    if csv_name not in (owner.installed_csv, owner.current_csv) or not snapshot.has_csv(owner, csv_name):
        return False
    if snapshot.has_successor(csv_name):
        return False
    return csv_name == owner.current_csv or not snapshot.is_past_approval(owner, owner.current_csv)


def _permission(situation: Situation, plan: Plan, bundle: Bundle, owner: Subscription) -> str | Objection:
    """Why git allows this Subscription to have this CSV, or the objection."""
    snapshot, request = situation.snapshot, situation.snapshot.request
    if owner.deleting and not _is_live(snapshot, owner, bundle.name):
        return states.LeavingNeighbour(plan, bundle, owner)
    if owner.misspelt_approval:
        return states.MisspeltNeighbour(plan, bundle, owner)
    if not owner.manual:
        if owner.name in situation.targets or request.automatic_neighbours == "allow":
            return f"wanted by Automatic Subscription {owner.name}"
        return states.AutomaticNeighbour(plan, bundle, owner)
    if bundle.name == owner.pin:
        if ordering.is_downgrade(snapshot, owner):
            return states.DowngradedNeighbour(plan, bundle, owner)
        return f"the pin of Subscription {owner.name}"
    if not owner.pin and request.allow_unpinned and situation.targets.get(owner.name) == bundle.name:
        return f"the offer to unpinned Subscription {owner.name}"
    if stepping.is_between(snapshot, owner, bundle.name) and not stepping.why_not_step(snapshot, owner):
        if stepping.leaps(situation, owner, bundle.name):
            return states.StepLeaps(plan, bundle, owner)
        if stepping.may_be_outdated(situation, owner, plan.name):
            return states.EarlierStep(plan, bundle, owner)
        return f"a step toward {owner.pin}, the pin of Subscription {owner.name}"
    if snapshot.has_csv(owner, owner.installed_csv):
        return states.HeldNeighbour(plan, bundle, owner)
    return states.UninstalledNeighbour(plan, bundle, owner)


def _unowned_csv_beside(snapshot: Snapshot, bundle: Bundle) -> str:
    """Name another version of a dependency that is installed already, with no Subscription."""
    if snapshot.owners_of(bundle):
        return ""
    others = (name for name, csv in snapshot.csvs.items() if csv.bundle.package == bundle.package)
    return next((name for name in others if name != bundle.name), "")
