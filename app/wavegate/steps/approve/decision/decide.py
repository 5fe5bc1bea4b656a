"""The decision: done, wait, approve, steer or refuse."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.steps.approve.decision import (
    acceptance,
    dependency_moves,
    diagnosis,
    final_checks,
    frozen,
    health,
    ordering,
    readiness,
    remedies,
    scope,
    stepping,
)
from wavegate.steps.approve.decision.findings import (
    FINAL_SECONDS,
    Answer,
    Approval,
    Finding,
    Situation,
    refuse,
    refuse_if_it_lasts,
)
from wavegate.steps.approve.decision.memory import Memory, Timers
from wavegate.steps.approve.decision.snapshot import Csv, Snapshot, Subscription
from wavegate.steps.approve.decision.steering import course, history
from wavegate.steps.approve.decision.steering.moves import Move


class Decision(NamedTuple):
    answer: Answer
    findings: Mapping[str, Finding]
    """By Subscription name. What concerns the whole namespace has the empty name."""
    approval: Approval | None
    memory: Memory
    """To pass to the next call."""
    wake_at: float
    """When time alone will change the answer."""
    judged: bool
    """False while the Subscriptions themselves are awaited, which no other object has a say in."""
    move: Move | None = None


def decide(snapshot: Snapshot, memory: Memory, now: float) -> Decision:
    """Each Subscription is judged on its own, and the namespace is finished once none of them is waiting."""
    memory = memory.seeing(snapshot, now)
    unpacking = diagnosis.is_unpacking(snapshot)
    timers = Timers(memory, now, paused=unpacking)
    situation = Situation(snapshot, memory, timers, scope.targets(snapshot, memory))

    held = scope.not_ready_to_judge(situation)
    findings = held or {name: _judge_while_steering(situation, name) for name in situation.targets}
    findings = {name: _after_grace(situation, name, finding) for name, finding in findings.items()}
    steering = course.while_held(snapshot) if held else course.set_course(situation, findings)
    findings |= steering.findings
    for name, finding in steering.findings.items():
        # OLM gets its full time again once steering is out of its way.
        if not finding.cause:
            timers.restart(f"{name}: ")
    if steering.refusal and snapshot.constraint:
        hop = history.hop_of(snapshot.subscriptions[snapshot.constraint.subscription])
        memory = memory._replace(refusals={**memory.refusals, hop: steering.refusal.explanation})

    answers = {finding.answer for finding in findings.values()}
    answer: Answer = next(each for each in (Answer.APPROVE, Answer.WAIT, Answer.REFUSE, Answer.DONE) if each in answers)
    if answer is Answer.DONE and not scope.is_complete(situation):
        answer = Answer.WAIT
    approvals = [finding.approval for finding in findings.values() if finding.approval]
    if steering.move:
        answer, approvals = Answer.STEER, []
    return Decision(
        answer=answer,
        findings=findings,
        approval=max(approvals, key=lambda approval: approval.plan.generation, default=None),
        memory=memory._replace(timers=timers.running, paused_at=now if unpacking else None),
        wake_at=timers.wake_at,
        judged=not held,
        move=steering.move,
    )


def _judge_while_steering(situation: Situation, name: str) -> Finding:
    subscription = situation.snapshot.subscriptions[name]
    return history.while_steering(situation, subscription, _judge(situation, subscription))


def _judge(situation: Situation, subscription: Subscription) -> Finding:
    snapshot = situation.snapshot
    target = situation.targets[subscription.name]
    if subscription.manual and not subscription.pin and not snapshot.request.allow_unpinned:
        offer = f" (OLM offers {subscription.current_csv})" if subscription.current_csv else ""
        fix = f"pin a version, or {snapshot.request.wording.advise('allow-unpinned')}"
        return refuse(f"it is Manual but has no startingCSV{offer}", fix)
    if elsewhere := frozen.served_from_elsewhere(snapshot, subscription, target):
        return elsewhere
    if behind := _behind_cluster(snapshot, subscription):
        return behind
    if not target:
        return diagnosis.why_no_plan(snapshot, subscription, target)
    if snapshot.is_past_approval(subscription, target):
        return readiness.arrival(situation, subscription, target)
    if moving := readiness.other_version_arriving(situation, subscription, target):
        return moving
    return _choose_plan(situation, subscription, target)


def _behind_cluster(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    pin, installed = subscription.pin, subscription.installed_csv
    if not (subscription.manual and pin and installed and pin != installed):
        return None
    if not snapshot.has_csv(subscription, installed):
        return None
    message = f"git is behind the cluster: it pins {pin}, but {installed} is installed, and OLM cannot downgrade"
    fix = f"set startingCSV: {installed}"
    if ordering.is_downgrade(snapshot, subscription):
        csv = snapshot.csvs.get(installed)
        if csv and not health.is_running(snapshot, csv):
            return _way_back(snapshot, subscription, csv)
        # OLM may be yet to offer it, if this sync has changed the channel.
        if ordering.may_be_renumbered(snapshot, subscription):
            return refuse_if_it_lasts("behind", f"{message}, unless it offers the pin as an upgrade", fix)
        return refuse(message, fix)
    # Within one release a suffix may mean a hotfix, so there OLM's own graph has the last word.
    if pin != subscription.current_csv and ordering.is_before(snapshot, subscription, pin, installed):
        return refuse_if_it_lasts("behind", message, fix)
    return None


def _way_back(snapshot: Snapshot, subscription: Subscription, csv: Csv) -> Finding:
    """For a pin that was taken back after an upgrade that does not run."""
    pin, broken = subscription.pin, health.is_broken(snapshot, csv)
    message = (
        f"git is behind the cluster: it pins {pin}, but OLM has moved on to {csv.name} and cannot downgrade, "
        f"and {csv.name} {'is broken' if broken else 'is not running yet'}: {health.describe(snapshot, csv)}"
    )
    if snapshot.channel_of(subscription).lacks(pin):
        return refuse(message + stepping.missing_pin(snapshot, subscription), "pin a version that can be installed")
    fix = f"to get back to {pin}, {remedies.reinstall(snapshot, subscription)}"
    return refuse(message, fix) if broken else refuse_if_it_lasts("behind", message, fix, final=True)


def _choose_plan(situation: Situation, subscription: Subscription, target: str) -> Finding:
    snapshot = situation.snapshot
    wanted = subscription.current_csv if stepping.offers_step(snapshot, subscription) else target
    if rehearsed := situation.memory.rehearsed.get(wanted):
        onward = f", a step toward {target}" if wanted != target else ""
        return Finding(Answer.DONE, f"dry run: would approve InstallPlan {rehearsed} for {wanted}{onward}")

    plans = snapshot.plans_holding(wanted)
    failed = readiness.failed_plan(snapshot, subscription, wanted)
    # A plan creates its CSV first, so after a failure only a look at the CSVs shows that another plan is safe.
    if failed and not snapshot.sees_csvs:
        return failed
    reviews = [acceptance.review(situation, plan) for plan in plans if plan.approvable]
    if approvals := [review for review in reviews if isinstance(review, Approval)]:
        return final_checks.before_approving(situation, _best(approvals, subscription))
    # Behind a newer plan, a failure is history.
    if failed and (plans[0].approved or plans[0].phase == "Failed"):
        return failed
    if objections := [review for review in reviews if isinstance(review, Finding)]:
        return diagnosis.operator_group_problem(snapshot) or objections[0]
    if any(not plan.phase for plan in plans):
        return refuse_if_it_lasts("plan without status", f"the InstallPlan for {wanted} has no status yet")
    return _dependency_first(situation, subscription) or diagnosis.why_no_plan(snapshot, subscription, target)


def _dependency_first(situation: Situation, subscription: Subscription) -> Finding | None:
    """Approve, or wait for, the move of an Automatic dependency that OLM makes before it offers the pin."""
    snapshot, memory = situation.snapshot, situation.memory
    if not dependency_moves.awaits_offer(snapshot, subscription) or snapshot.channel_of(subscription).unknown:
        return None
    dependencies = dependency_moves.automatic_dependencies(snapshot, subscription)
    for each in dependencies:
        moving = each.current_csv in memory.approved or snapshot.plan_installing(each.current_csv)
        if moving and (obstacle := readiness.obstacle(situation, each, each.current_csv)):
            return obstacle
    for each, plan in dependency_moves.plans_for_others(snapshot, subscription):
        if each not in dependencies:
            continue
        need = f"{each.current_csv}, a dependency that must be upgraded before OLM offers {subscription.pin}"
        if each.current_csv in memory.rehearsed:
            return Finding(Answer.DONE, f"dry run: would approve InstallPlan {plan.name} for {need}")
        review = acceptance.review(situation, plan)
        if isinstance(review, Finding):
            return review._replace(message=f"OLM first offers {need}, and {review.message}")
        reasons = (*review.reasons, f"OLM offers {subscription.pin} only once its dependencies have moved")
        return final_checks.before_approving(situation, review._replace(reasons=reasons))
    return None


def _best(newest_first: list[Approval], subscription: Subscription) -> Approval:
    """The newest acceptable plan or, if it has twins, the one among them that the Subscription references."""
    twins = [each for each in newest_first if each.plan.bundles.keys() == newest_first[0].plan.bundles.keys()]
    chosen = next((each for each in twins if each.plan.name == subscription.plan_name), twins[0])
    return chosen._replace(twins=tuple(each.plan.name for each in twins if each is not chosen))


def _after_grace(situation: Situation, name: str, finding: Finding) -> Finding:
    if not finding.cause:
        return finding
    snapshot, timers, key = situation.snapshot, situation.timers, f"{name}: {finding.cause}"
    subscription = snapshot.subscriptions.get(name)
    if subscription and stepping.missing_pin(snapshot, subscription):
        # Whatever OLM may be unpacking, it is nothing that could be approved.
        is_over = timers.lasted(key, snapshot.request.grace)
    else:
        is_over = timers.outlasted_grace(key, snapshot.request.grace)
    # Both clocks run, as a cause can turn final and back.
    if finding.final and timers.outlasted_grace(f"{key}, final", FINAL_SECONDS):
        is_over = True
    return finding._replace(answer=Answer.REFUSE) if is_over else finding
