"""Which plan stands in a Subscription's way, and whether it can be deleted with no harm."""

from collections.abc import Mapping

from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, stepping
from wavegate.steps.approve.decision.findings import Approval, Cure, Finding, Situation
from wavegate.steps.approve.decision.snapshot import GENERATED_BY, GENERATED_BY_KEPT, Plan, Snapshot, Subscription
from wavegate.steps.approve.decision.steering.moves import Annotate, DeletePlan

_SECOND_LOOK_SECONDS = 6.0
"""Time enough to ask the catalog again, and less than a final cause is given."""


def plans_under_way(plans: Mapping[str, Plan]) -> list[Plan]:
    """An old plan that was approved before it had a status is never carried out."""
    newest = max((plan.generation for plan in plans.values()), default=0)
    return [plan for plan in plans.values() if plan.under_way and (plan.phase or plan.generation == newest)]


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
    # One failed request for the channel must not cost a good plan.
    is_unknown = snapshot.channel_of(subscription).unknown
    if is_unknown and not situation.timers.lasted(f"unknown channel of {subscription.name}", _SECOND_LOOK_SECONDS):
        return None
    return plan, objection.cure


def _can_plan(snapshot: Snapshot, subscription: Subscription) -> bool:
    """An offer that is deleted while OLM cannot resolve the namespace would not come back."""
    if diagnosis.operator_group_problem(snapshot) or frozen.half_done_upgrade(snapshot, subscription):
        return False
    return subscription.catalog_healthy is not False and not plans_under_way(snapshot.plans)


def neighbour_who_may_approve(situation: Situation, plan: Plan) -> Subscription | None:
    """Find a neighbour whose own hook, with the most lenient settings, would be right to approve this plan."""
    snapshot = situation.snapshot
    neighbours = [
        owner
        for bundle in plan.bundles.values()
        for owner in snapshot.owners_of(bundle)
        if owner.name not in situation.targets and not owner.generated
    ]
    if snapshot.request.automatic_neighbours == "refuse":
        neighbours = [each for each in neighbours if each.manual]
    if not neighbours:
        return None
    request = snapshot.request._replace(allow_unpinned=True, automatic_neighbours="allow")
    # Each step counts as a pin, since that hook may see what this one cannot.
    subscriptions = {
        name: each._replace(pin=each.current_csv) if stepping.is_between(snapshot, each, each.current_csv) else each
        for name, each in snapshot.subscriptions.items()
    }
    targets = {**{each.name: each.current_csv for each in neighbours}, **situation.targets}
    lenient = situation._replace(
        snapshot=snapshot._replace(request=request, subscriptions=subscriptions), targets=targets
    )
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
            return Annotate(each.name, renamed, "so that its plan can be deleted safely")
    return DeletePlan(plan)
