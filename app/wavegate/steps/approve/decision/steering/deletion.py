"""Which plan stands in a Subscription's way, and whether it can be deleted with no harm."""

from wavegate.steps.approve.decision import acceptance, diagnosis, frozen
from wavegate.steps.approve.decision.findings import Approval, Cure, Finding, Situation
from wavegate.steps.approve.decision.snapshot import GENERATED_BY, GENERATED_BY_KEPT, Plan, Snapshot, Subscription
from wavegate.steps.approve.decision.steering.moves import Annotate, DeletePlan


def plan_in_the_way(situation: Situation, subscription: Subscription) -> tuple[Plan, Cure] | None:
    """Find the pending plan that the Subscription waits for, if another from OLM could be accepted in its place."""
    snapshot = situation.snapshot
    plan = snapshot.plans.get(subscription.plan_name)
    if not (subscription.manual and subscription.pin and plan and plan.approvable):
        return None
    if subscription.state != "UpgradePending" or snapshot.is_past_approval(subscription, subscription.pin):
        return None
    if snapshot.channel_of(subscription).lacks(subscription.pin) or not _can_plan(snapshot, subscription):
        return None
    objection = acceptance.review(situation, plan)
    if not isinstance(objection, Finding) or objection.cure is None:
        return None
    return plan, objection.cure


def _can_plan(snapshot: Snapshot, subscription: Subscription) -> bool:
    """An offer that is deleted while OLM cannot resolve the namespace would not come back."""
    if diagnosis.operator_group_problem(snapshot) or frozen.half_done_upgrade(snapshot, subscription):
        return False
    return subscription.catalog_healthy is not False and not any(plan.under_way for plan in snapshot.plans.values())


def neighbour_who_may_approve(situation: Situation, plan: Plan) -> Subscription | None:
    """Find a neighbour whose own hook, with the most lenient settings, would be right to approve this plan."""
    snapshot = situation.snapshot
    neighbours = [
        owner
        for bundle in plan.bundles.values()
        for owner in snapshot.owners_of(bundle)
        if owner.name not in situation.targets and not owner.generated
    ]
    if not neighbours:
        return None
    request = snapshot.request._replace(step="unchecked", allow_unpinned=True, automatic_neighbours="allow")
    targets = {**{each.name: each.current_csv for each in neighbours}, **situation.targets}
    lenient = situation._replace(snapshot=snapshot._replace(request=request), targets=targets)
    return neighbours[0] if isinstance(acceptance.review(lenient, plan), Approval) else None


def next_move(snapshot: Snapshot, plan: Plan) -> Annotate | DeletePlan | None:
    """Give the next write toward the plan's deletion, or None while it is too early for that."""
    waiting = [
        each
        for _, each in sorted(snapshot.subscriptions.items())
        if each.plan_name == plan.name and each.state == "UpgradePending"
    ]
    # OLM clears a reference only together with this condition, and one that it does not clear stays for good.
    if any("InstallPlanPending" not in each.conditions for each in waiting):
        return None
    for bundle in plan.bundles.values():
        if any(acceptance.is_about_to_reference(snapshot, each, plan, bundle) for each in snapshot.owners_of(bundle)):
            return None
    # With no reference, a generated Subscription goes back to the plan in this annotation, and fails if that is gone.
    for each in waiting:
        if each.generated_by:
            renamed = {GENERATED_BY: None, GENERATED_BY_KEPT: each.generated_by}
            return Annotate(each.name, renamed, "so that it can do without its plan")
    return DeletePlan(plan)
