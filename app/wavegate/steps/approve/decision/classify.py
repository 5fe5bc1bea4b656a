"""Finds the one state that a Subscription is in. It goes from git, by way of what is installed, to what OLM offers."""

from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, ordering, readiness, states, stepping
from wavegate.steps.approve.decision.findings import Answer, Finding, Situation, refuse_if_it_lasts
from wavegate.steps.approve.decision.memory import hop_of
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription
from wavegate.steps.approve.decision.states import State


def classify(situation: Situation, subscription: Subscription) -> State:
    snapshot, target = situation.snapshot, situation.targets[subscription.name]
    if explanation := situation.memory.refusals.get(hop_of(subscription)):
        return states.GivenUp(explanation)
    if subscription.manual and not subscription.pin and not snapshot.request.allow_unpinned:
        return states.Unpinned()
    if elsewhere := frozen.served_from_elsewhere(snapshot, subscription, target):
        return states.OlmStuck(elsewhere)
    if (behind := _pin_behind(snapshot, subscription)) is not None:
        return behind
    if not target:
        return _without_a_plan(snapshot, subscription, target)
    if snapshot.is_past_approval(subscription, target):
        return states.PastApproval(readiness.arrival(situation, subscription, target))
    if arriving := readiness.other_version_arriving(situation, subscription, target):
        return states.PastApproval(arriving)
    if starting := readiness.step_starting(situation, subscription):
        return states.PastApproval(starting)
    return _by_its_plans(situation, subscription, target)


def _pin_behind(snapshot: Snapshot, subscription: Subscription) -> State | None:
    pin, installed = subscription.binding_pin, subscription.installed_csv
    if not pin or installed in ("", pin) or not snapshot.has_csv(subscription, installed):
        return None
    # Within one release a suffix may mean a hotfix, so there OLM's word is enough.
    is_offered = pin == subscription.current_csv and not ordering.is_downgrade(snapshot, subscription)
    if is_offered or stepping.offers_step(snapshot, subscription):
        return None
    if ordering.is_pin_behind(snapshot, subscription):
        return states.PinBehind()
    is_step_installed = snapshot.is_hop(installed)
    if is_step_installed or snapshot.is_past_approval(subscription, pin):
        return None
    return states.PinMayBeBehind() if ordering.is_before(snapshot, subscription, pin, installed) else None


def _by_its_plans(situation: Situation, subscription: Subscription, target: str) -> State:
    snapshot = situation.snapshot
    wanted = subscription.current_csv if stepping.offers_step(snapshot, subscription) else target
    if rehearsed := situation.memory.rehearsed.get(wanted):
        onward = f", a step toward {target}" if wanted != target else ""
        return states.Rehearsed(f"approve InstallPlan {rehearsed} for {wanted}{onward}")

    plans = snapshot.plans_holding(wanted)
    failed = readiness.failed_plan(snapshot, subscription, wanted)
    # A plan creates its CSV first, so after a failure only a look at the CSVs shows that another plan is safe.
    if failed and not snapshot.sees_csvs:
        return states.PastApproval(failed)
    reviews = [acceptance.review(situation, plan) for plan in plans if plan.approvable]
    if approvals := [each for each in reviews if isinstance(each, Approval)]:
        return _checked(situation, _best(approvals, subscription))
    # Behind a newer plan, a failure is history.
    if failed and (plans[0].approved or plans[0].phase == "Failed"):
        return states.PastApproval(failed)
    if objections := [each for each in reviews if not isinstance(each, Approval)]:
        return _in_the_way(snapshot, subscription, target, objections)
    if any(not plan.phase for plan in plans):
        return states.OlmStuck(
            refuse_if_it_lasts("plan without status", f"the InstallPlan for {wanted} has no status yet")
        )
    if (dependency := _dependency_first(situation, subscription)) is not None:
        return dependency
    return _without_a_plan(snapshot, subscription, target)


def _best(newest_first: list[Approval], subscription: Subscription) -> Approval:
    """The newest acceptable plan or, if it has twins, the one among them that the Subscription references."""
    twins = [each for each in newest_first if each.plan.bundles.keys() == newest_first[0].plan.bundles.keys()]
    chosen = next((each for each in twins if each.plan.name == subscription.plan_name), twins[0])
    return chosen._replace(twins=tuple(each.plan.name for each in twins if each is not chosen))


def _checked(situation: Situation, approval: Approval) -> State:
    finding = acceptance.before_approving(situation, approval)
    return states.Acceptable(approval, finding) if finding.answer is Answer.APPROVE else states.NotYetSafe(finding)


def _in_the_way(
    snapshot: Snapshot, subscription: Subscription, target: str, newest_first: list[states.Objection]
) -> State:
    """What counts is the plan that the Subscription waits for. OLM keeps superseded ones too."""
    if problem := frozen.operator_group_problem(snapshot):
        return states.OlmStuck(problem)
    for objection in newest_first:
        if objection.plan.name == subscription.plan_name:
            return objection
    if isinstance(newest_first[0], states.PlanNotRecorded) or subscription.current_csv in newest_first[0].plan.bundles:
        return newest_first[0]
    return _without_a_plan(snapshot, subscription, target)


def _dependency_first(situation: Situation, subscription: Subscription) -> State | None:
    """For the move of an Automatic dependency that OLM makes before it offers the pin."""
    snapshot, memory = situation.snapshot, situation.memory
    if not diagnosis.awaits_offer(snapshot, subscription) or snapshot.channel_of(subscription).unknown:
        return None
    dependencies = diagnosis.automatic_dependencies(snapshot, subscription)
    for each in dependencies:
        moving = each.current_csv in memory.approved or snapshot.plan_installing(each.current_csv)
        if moving and (obstacle := readiness.obstacle(situation, each, each.current_csv)):
            return states.PastApproval(obstacle)
    for each, plan in diagnosis.plans_for_others(snapshot, subscription):
        if each not in dependencies:
            continue
        need = f"{each.current_csv}, a dependency that must be upgraded before OLM offers {subscription.pin}"
        if each.current_csv in memory.rehearsed:
            return states.Rehearsed(f"approve InstallPlan {plan.name} for {need}")
        review = acceptance.review(situation, plan)
        if not isinstance(review, Approval):
            return states.DependencyBlocked(need, review)
        reasons = (*review.reasons, f"OLM offers {subscription.pin} only once its dependencies have moved")
        return _checked(situation, review._replace(reasons=reasons))
    return None


def _without_a_plan(snapshot: Snapshot, subscription: Subscription, target: str) -> State:
    """The causes are ordered so that one which flickers cannot restart the grace period of one which stands."""
    offer, installed = subscription.current_csv, subscription.installed_csv
    broken: Finding | None = (
        frozen.operator_group_problem(snapshot)
        or frozen.lost_generated_plan(snapshot)
        or frozen.deleted_csv(snapshot, subscription)
        or frozen.dangling_reference(snapshot, subscription)
    )
    if broken:
        return states.OlmStuck(broken)
    if offer not in ("", target, installed):
        return _by_its_offer(snapshot, subscription, target)
    if held_up := frozen.left_constraint(snapshot, subscription) or frozen.half_done_upgrade(snapshot, subscription):
        return states.OlmStuck(held_up)
    if offer in ("", installed) and subscription.binding_pin and diagnosis.is_resolving(snapshot, subscription):
        return states.NoOffer()
    return states.OlmStuck(diagnosis.why_no_offer(snapshot, subscription, target))


def _by_its_offer(snapshot: Snapshot, subscription: Subscription, target: str) -> State:
    offer = subscription.current_csv
    if subscription.pin and snapshot.channel_of(subscription).lacks(subscription.pin):
        return states.PinNotListed()
    if why := acceptance.why_offer_is_stale(snapshot, subscription):
        return states.StaleOffer(why)
    if not subscription.installed_csv:
        return states.FirstPinChanged()
    if stepping.is_between(snapshot, subscription, offer):
        return states.OfferBetween()
    if ordering.is_before(snapshot, subscription, target, offer):
        return states.OfferPastPin()
    return states.OfferUnordered()
