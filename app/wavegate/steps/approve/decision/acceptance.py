"""Whether every CSV in a plan is one that git allows. OLM approves all of a plan or none of it."""

from collections.abc import Iterable

from wavegate.rules import approval_mode
from wavegate.steps.approve.decision import frozen, ordering, remedies, stepping
from wavegate.steps.approve.decision.findings import Approval, Cure, Finding, Situation, refuse_if_it_lasts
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


def _staleness(snapshot: Snapshot, plan: Plan, bundle: Bundle, owner: Subscription) -> Finding | None:
    """OLM keeps superseded plans approvable, and approving one brings back the old CSV and its CRDs."""
    if _is_live(snapshot, owner, bundle.name):
        return None
    if is_about_to_reference(snapshot, owner, plan, bundle):
        problem = f"holds {bundle.name}, which Subscription {owner.name} does not name as its currentCSV yet"
        fix = remedies.refresh_plan(snapshot, plan.name)
        return refuse_if_it_lasts(f"stale {bundle.name}", f"InstallPlan {plan.name} {problem}", fix)
    if bundle.name == owner.current_csv and not snapshot.has_csv(owner, bundle.name):
        if not (problem := _from_old_source(snapshot, bundle, owner)):
            return None
    elif bundle.name == owner.current_csv:
        problem = f"holds {bundle.name}, which is being replaced"
    else:
        problem = f"is stale: it holds {bundle.name}, but Subscription {owner.name} has moved on to {owner.current_csv}"
    return refuse_if_it_lasts(
        f"stale {bundle.name}",
        f"InstallPlan {plan.name} {problem}",
        remedies.refresh_plan(snapshot, plan.name),
        final=frozen.stays_frozen(snapshot, owner),
    )._replace(cure=Cure.REPLAN)


def is_about_to_reference(snapshot: Snapshot, owner: Subscription, plan: Plan, bundle: Bundle) -> bool:
    """OLM makes a plan first, and writes it into its Subscriptions up to some seconds later."""
    if bundle.name == owner.current_csv or _is_live(snapshot, owner, bundle.name):
        return False
    referenced = snapshot.plans.get(owner.plan_name)
    return referenced is None or referenced.generation < plan.generation


def _from_old_source(snapshot: Snapshot, bundle: Bundle, owner: Subscription) -> str:
    """A pending plan outlives a change of catalog or channel. Only a pin is wanted wherever it is listed."""
    if bundle.catalog and owner.catalog and bundle.catalog != owner.catalog:
        return (
            f"takes {bundle.name} from catalog {bundle.catalog}, but Subscription {owner.name} asks for {owner.catalog}"
        )
    if snapshot.channel_of(owner).lacks(bundle.name) and not (owner.manual and bundle.name == owner.pin):
        return (
            f"is from an old channel or catalog: it holds {bundle.name}, "
            f"which {owner.channel_title} of Subscription {owner.name} does not list"
        )
    return ""


def _is_live(snapshot: Snapshot, owner: Subscription, csv_name: str) -> bool:
    """Installed, with no successor on its way. installedCSV alone may be seconds behind."""
    if csv_name not in (owner.installed_csv, owner.current_csv) or not snapshot.has_csv(owner, csv_name):
        return False
    if snapshot.has_successor(csv_name):
        return False
    return csv_name == owner.current_csv or not snapshot.is_past_approval(owner, owner.current_csv)


def _permission(situation: Situation, plan: Plan, bundle: Bundle, owner: Subscription) -> str | Finding:
    """Why git allows this Subscription to have this CSV, or the objection."""
    snapshot, request = situation.snapshot, situation.snapshot.request
    named = owner.name in situation.targets
    holds = f"InstallPlan {plan.name} also holds {bundle.name}"
    cause = f"neighbour {bundle.name}"
    if owner.deleting and not _is_live(snapshot, owner, bundle.name):
        message = f"{holds} for Subscription {owner.name}, which is being deleted"
        fix = f"once it is gone, {remedies.refresh_plan(snapshot, plan.name)}"
        return refuse_if_it_lasts(cause, message, fix)
    if owner.misspelt_approval:
        message = f"{holds} for Subscription {owner.name}, which {owner.misspelt_approval}"
        return refuse_if_it_lasts(cause, message, f"{approval_mode.FIX} there, or Automatic if that is meant")
    if not owner.manual:
        if named or request.automatic_neighbours == "allow":
            return f"wanted by Automatic Subscription {owner.name}"
        return refuse_if_it_lasts(
            cause,
            f"{holds} for Automatic Subscription {owner.name}, "
            f"and {request.wording.name('automatic-neighbours')} is refuse",
            f"make {owner.name} Manual with startingCSV: {bundle.name}, or give the operators separate namespaces",
        )._replace(cure=Cure.STEER)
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
    fix = remedies.take_neighbour_along(snapshot, owner, bundle.name)
    if stepping.is_between(snapshot, owner, bundle.name):
        if not (obstacle := stepping.why_not_step(snapshot, owner)):
            return f"a step toward {owner.pin}, the pin of Subscription {owner.name}"
        fix = f"{obstacle}; or {fix}"
    elif not owner.installed_csv and owner.pin:
        fix += f"; if that pin is newer than the plan, {remedies.refresh_plan(snapshot, owner.plan_name or plan.name)}"
    # Another Application may be about to change the pin of a neighbour that is not in this run.
    pin_is_known = owner.name in request.expected or owner.pin in request.expected_somewhere or bool(owner.managed_by)
    message = f"{holds}, but Subscription {owner.name} pins {owner.pin or 'nothing'}"
    # With no CSV, OLM plans for the pin by itself.
    cure = Cure.STEER if snapshot.has_csv(owner, owner.installed_csv) else Cure.REPLAN
    return refuse_if_it_lasts(cause, message, fix, final=pin_is_known)._replace(cure=cure)


def _unaccounted(snapshot: Snapshot, plan: Plan, bundle: Bundle, *, allowed: bool) -> Finding | None:
    if not allowed:
        return refuse_if_it_lasts(
            f"stray {bundle.name}",
            f"InstallPlan {plan.name} also holds {bundle.name}, which has no Subscription and is no known dependency",
            "add a Subscription that pins it or, if its Subscription was deleted, "
            + remedies.refresh_plan(snapshot, plan.name),
        )._replace(cure=Cure.REPLAN)
    if snapshot.owners_of(bundle):
        return None
    for csv in snapshot.csvs.values():
        if csv.bundle.package == bundle.package and csv.name != bundle.name:
            if not frozen.is_orphan(snapshot, csv.name):
                return frozen.unclaimed(snapshot, csv)
            return refuse_if_it_lasts(
                f"orphan {csv.name}",
                f"InstallPlan {plan.name} would install {bundle.name} beside {csv.name}, which no Subscription owns",
                remedies.delete_orphan(snapshot, csv.name),
            )
    return None
