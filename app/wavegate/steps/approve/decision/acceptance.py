"""Whether a plan may be approved. OLM approves all of a plan or none of it.

`review` asks whether git allows every CSV in it. `before_approving` then asks whether it is safe to do so now.
"""

from wavegate.core.text import listing
from wavegate.rules.severities import Concern, Lasts, Rule, Severity, way_out
from wavegate.steps.approve.decision import frozen, health, ordering, plan_checks, readiness, states, stepping
from wavegate.steps.approve.decision.findings import Answer, Finding, Situation, refuse, refuse_if_it_lasts, wait
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import Bundle, Csv, Plan, Snapshot, Subscription, dependencies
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


def before_approving(situation: Situation, approval: Approval) -> Finding:
    snapshot, plan = situation.snapshot, approval.plan
    if problem := frozen.operator_group_problem(snapshot):
        return problem
    if plan.unpacking:
        return wait(f"InstallPlan {plan.name} cannot be inspected yet")
    outcomes: list[Finding | str | None] = []
    if why := snapshot.unreadable.get("operator_groups"):
        outcomes.append(_unchecked(snapshot, f"the OperatorGroup was not checked: {why}"))
    if not snapshot.sees_csvs:
        outcomes.append(readiness.unverified(snapshot))
    for bundle in plan.bundles.values():
        if busy := snapshot.plan_installing(bundle.name):
            outcomes.append(
                wait(f"InstallPlan {plan.name} must wait for {busy.name}, which is installing {bundle.name}")
            )
        for owner in snapshot.owners_of(bundle):
            if owner.installed_csv and owner.installed_csv != bundle.name:
                outcomes += [
                    _major_change(snapshot, owner, bundle.name),
                    _predecessor_health(situation, owner),
                    _upgradeable_unknown(snapshot),
                ]
    found = plan_checks.concerns_about(snapshot, plan)
    refusing = [each for each in found if snapshot.request.severities[each.rule] is Severity.REFUSE]
    outcomes.append(_refusal_by_rules(snapshot, plan, refusing))
    outcomes += [each.message for each in found if each.rule is not Rule.NOT_CHECKED]

    if holds := [outcome for outcome in outcomes if isinstance(outcome, Finding)]:
        return next((hold for hold in holds if hold.answer is Answer.REFUSE), holds[0])
    return Finding(
        Answer.APPROVE,
        f"approving InstallPlan {plan.name} for {listing(plan.bundles)}",
        warnings=tuple(dict.fromkeys(outcome for outcome in outcomes if isinstance(outcome, str))),
        approval=approval,
        # Inspection takes roles that are optional, and the lack of them must not fail every strict run.
        advisories=tuple(each.message for each in found if each.rule is Rule.NOT_CHECKED),
    )


def _refusal_by_rules(snapshot: Snapshot, plan: Plan, refusing: list[Concern]) -> Finding | None:
    if not refusing:
        return None
    lasting = [each for each in refusing if each.lasts is Lasts.FOR_GOOD]
    first = (lasting or refusing)[0]
    others = [each.message for each in refusing if each is not first]
    message = f"InstallPlan {plan.name} is not safe to approve: {first.message}"
    fix = way_out(first, snapshot.request.wording) + (f"; also: {listing(others, limit=3)}" if others else "")
    if lasting:
        return refuse(message, fix)
    final = first.lasts is Lasts.UNLESS_THE_SYNC_ENDS_IT
    return refuse_if_it_lasts(f"{first.rule} {first.subject}", message, fix, final=final)


def _unchecked(snapshot: Snapshot, problem: str) -> Finding | str | None:
    problem += f" [{Rule.NOT_CHECKED}]"
    severity = snapshot.request.severities[Rule.NOT_CHECKED]
    if severity is Severity.REFUSE:
        return refuse(problem)
    return problem if severity is Severity.WARN else None


def _major_change(snapshot: Snapshot, owner: Subscription, csv_name: str) -> Finding | str | None:
    refusing = snapshot.request.major == "refuse"
    # Look ahead to the pin, rather than take a few steps and then refuse halfway.
    destination = owner.pin if refusing and owner.binding_pin else csv_name
    if not (problem := ordering.major_change(snapshot, owner, destination)):
        return None
    if not refusing:
        return problem
    return refuse(
        problem, f"read the release notes, then {snapshot.request.wording.advise('major', 'warn')} for one run"
    )


def _predecessor_health(situation: Situation, owner: Subscription) -> Finding | str | None:
    snapshot, name = situation.snapshot, owner.installed_csv
    if (csv := snapshot.csvs.get(name)) is None:
        return None
    if snapshot.is_hop(name) or name in situation.memory.approved:
        return readiness.step_obstacle(situation, owner)
    if health.is_running(snapshot, csv):
        return None
    if csv.phase == "Failed" or health.crashing_pod(snapshot, csv) or _is_stuck(situation, csv):
        return f"the installed {health.describe(snapshot, csv)}; upgrading anyway, as that may be the cure"
    return wait(f"the installed {health.state_of(csv)}; letting it finish before the upgrade")


def _is_stuck(situation: Situation, csv: Csv) -> bool:
    snapshot = situation.snapshot
    if csv.phase_since is not None and snapshot.taken_at - csv.phase_since >= snapshot.request.grace:
        return True
    return situation.timers.lasted(f"{csv.name} not running", snapshot.request.grace)


def _upgradeable_unknown(snapshot: Snapshot) -> Finding | str | None:
    why = snapshot.unreadable.get("not_upgradeable")
    if not why or snapshot.request.severities[Rule.UPGRADEABLE] is Severity.OFF:
        return None
    return _unchecked(snapshot, f"the installed operator's Upgradeable condition was not checked: {why}")
