"""The next move in a namespace, worked out from its state alone, so that a rerun takes up where a killed run left off.

One round is: create the constraint, mark the Subscription, delete the plan in the way, approve the new one, lift the
constraint, remove the mark. Both writes of the mark wake OLM, and a mark with no constraint shows a wake still owed.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from wavegate.core.text import shorten
from wavegate.steps.approve.decision import frozen, readiness, stepping
from wavegate.steps.approve.decision.findings import FINAL_SECONDS, Answer, Cure, Finding, Situation, refuse, wait
from wavegate.steps.approve.decision.scope import WHOLE_NAMESPACE
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, EMPTY, MARK, Constraint, Plan, Snapshot, Subscription
from wavegate.steps.approve.decision.steering import deletion, requirements
from wavegate.steps.approve.decision.steering.history import hop_of
from wavegate.steps.approve.decision.steering.moves import Annotate, Constrain, DeletePlan, Lift, Move

_MOST_PLAIN_REPLANS = 2
"""OLM may plan from its cache once more just after a catalog has changed."""
_MOST_ROUNDS = 3
"""Constraints for one hop, and as many deletions under them."""
_MOST_WAKES = 3
_ABANDONED_SECONDS = 15 * 60
"""Beyond OLM's limit for unpacking, so no hook is still waiting for such a constraint."""


class Course(NamedTuple):
    move: Move | None = None
    findings: Mapping[str, Finding] = EMPTY
    """These take the place of what was found without steering."""
    refusal: Finding | None = None
    """Of the constraint's Subscription. It is remembered, as its cause goes with the constraint."""


def set_course(situation: Situation, findings: Mapping[str, Finding]) -> Course:
    snapshot, request = situation.snapshot, situation.snapshot.request
    constraint = snapshot.constraint
    if not request.replan:
        return Course()
    if request.dry_run:
        return _rehearsed(situation, findings)
    if constraint is None:
        return _with_no_constraint(situation, findings)
    if constraint.deleting and request.steer:
        return _pending(findings, f"OLM is removing CSV {CONSTRAINT}")
    if request.steer and constraint.subscription in findings:
        return _under_own(situation, findings, constraint)
    return _under_anothers(situation, findings, constraint)


def while_held(snapshot: Snapshot) -> Course:
    """Without its Subscription, a constraint could have OLM install the package again, and with no approval."""
    constraint, request = snapshot.constraint, snapshot.request
    if not request.steer or request.dry_run or constraint is None or constraint.deleting:
        return Course()
    return Course() if constraint.subscription in snapshot.subscriptions else Course(Lift(constraint))


def is_plan_landing(plans: Mapping[str, Plan], csv_names: Collection[str]) -> bool:
    """If OLM resolves anew before an approved plan's CSV exists, no Subscription ever claims that CSV."""
    return any(name not in csv_names for plan in deletion.plans_under_way(plans) for name in plan.bundles)


def _with_no_constraint(situation: Situation, findings: Mapping[str, Finding]) -> Course:
    snapshot = situation.snapshot
    if is_plan_landing(snapshot.plans, snapshot.csvs):
        return Course()
    for name, finding in findings.items():
        if finding.answer is Answer.APPROVE:
            return Course(_constraint_to_restore(situation, snapshot.subscriptions[name]))
    if snapshot.request.steer and (tidying := _tidy_up(situation, findings)):
        return tidying
    explained: dict[str, Finding] = {}
    for name, finding in findings.items():
        course = _begin(situation, snapshot.subscriptions[name], finding)
        if course.move:
            return _pending(findings, "wavegate is making OLM plan again")._replace(move=course.move)
        explained.update(course.findings)
    return Course(findings=explained)


def _constraint_to_restore(situation: Situation, subscription: Subscription) -> Constrain | None:
    """A killed run's plan can outlive its constraint, and OLM would supersede it while it was being installed."""
    snapshot = situation.snapshot
    if snapshot.request.steer and subscription.mark and not frozen.is_frozen(snapshot):
        return _constraint_within_bounds(situation, subscription)
    return None


def _constraint_within_bounds(situation: Situation, subscription: Subscription) -> Constrain | None:
    if situation.memory.rounds.get(hop_of(subscription), 0) >= _MOST_ROUNDS or not situation.snapshot.sees_csvs:
        return None
    return requirements.constraint_for(situation.snapshot, subscription)


def _tidy_up(situation: Situation, findings: Mapping[str, Finding]) -> Course | None:
    """A CSV's removal does not wake OLM, which would go on acting on the constraint for 15 minutes."""
    snapshot = situation.snapshot
    for name, each in sorted(snapshot.subscriptions.items()):
        if each.mark:
            return Course(Annotate(name, {MARK: None}, "to wake OLM"))
    blaming = sorted(name for name, each in snapshot.subscriptions.items() if each.blames_constraint)
    if not blaming or situation.memory.wakes >= _MOST_WAKES:
        return None
    if situation.timers.lasted(f"blamed after {situation.memory.wakes} wakes", FINAL_SECONDS):
        return Course(Annotate(blaming[0], {MARK: "waking"}, "to wake OLM"))
    return _pending(findings, f"OLM has yet to notice that CSV {CONSTRAINT} is gone")


def _begin(situation: Situation, subscription: Subscription, finding: Finding) -> Course:
    snapshot, name = situation.snapshot, subscription.name
    if not finding.cause or hop_of(subscription) in situation.memory.refusals:
        return Course()
    if (found := deletion.plan_in_the_way(situation, subscription)) is None:
        return Course()
    plan, cure = found
    # The constraint must not stand all the while that the last step is starting.
    if snapshot.is_hop(subscription.installed_csv) and (obstacle := readiness.step_obstacle(situation, subscription)):
        return Course(findings={name: obstacle})
    if neighbour := deletion.neighbour_who_may_approve(situation, plan):
        note = f"; wavegate leaves that plan alone, as a hook for {neighbour.name} could approve it"
        return Course(findings={name: finding._replace(message=finding.message + note)})

    replans = situation.memory.replans.get(hop_of(subscription), 0)
    constraint = _constraint_within_bounds(situation, subscription) if snapshot.request.steer else None
    if replans < _plain_replans_to_try(snapshot, subscription, cure, can_constrain=constraint is not None):
        return _deleting(situation, subscription, plan)
    if constraint:
        return Course(constraint)
    note = f"; OLM has planned again {replans} times, and no plan was acceptable" if replans > 1 else ""
    if snapshot.request.steer and snapshot.channel_of(subscription).unknown:
        note = (
            f"; steering needs the channel's entries, which are unknown ({snapshot.channel_of(subscription).unknown})"
        )
    return Course(findings={name: finding._replace(message=finding.message + note)})


def _plain_replans_to_try(snapshot: Snapshot, subscription: Subscription, cure: Cure, *, can_constrain: bool) -> int:
    if cure is Cure.REPLAN:
        return 1 if can_constrain else _MOST_PLAIN_REPLANS
    # An offer that both the old and the new channel list may still be stale, and only a new plan can tell.
    offer, channel = subscription.current_csv, snapshot.channel_of(subscription)
    may_be_stale = offer != subscription.pin and (channel.unknown or stepping.is_between(snapshot, subscription, offer))
    return 1 if may_be_stale and frozen.is_frozen(snapshot) and not can_constrain else 0


def _deleting(situation: Situation, subscription: Subscription, plan: Plan) -> Course:
    if move := deletion.next_move(situation.snapshot, plan):
        return Course(move)
    problem = f"InstallPlan {plan.name} is in the way, but OLM has not yet recorded it in every Subscription"
    return Course(findings={subscription.name: _for_a_while(situation, f"too early {plan.name}", problem)})


def _for_a_while(situation: Situation, key: str, message: str) -> Finding:
    seconds = max(situation.snapshot.request.grace, FINAL_SECONDS)
    return refuse(message) if situation.timers.outlasted_grace(key, seconds) else wait(message)


def _under_own(situation: Situation, findings: Mapping[str, Finding], constraint: Constraint) -> Course:
    snapshot = situation.snapshot
    subscription = snapshot.subscriptions[constraint.subscription]
    others = _pending(findings, f"Subscription {subscription.name} is being steered first", but=subscription.name)
    if is_plan_landing(snapshot.plans, snapshot.csvs):
        return others
    if _has_served(snapshot, constraint) or hop_of(subscription) in situation.memory.refusals:
        return others._replace(move=Lift(constraint))
    if any(each.answer is Answer.APPROVE for each in findings.values()):
        return Course()

    course = _steer(situation, subscription, constraint)
    finding = course.findings.get(subscription.name, findings[subscription.name])
    if course.move:
        return _pending(findings, "wavegate is making OLM plan again")._replace(move=course.move)
    if finding.answer is Answer.WAIT:
        return Course(findings={**others.findings, subscription.name: finding})
    return others._replace(move=Lift(constraint), refusal=finding if finding.answer is Answer.REFUSE else None)


def _has_served(snapshot: Snapshot, constraint: Constraint) -> bool:
    """Tell whether its Subscription has moved, or is no longer what the constraint was made for."""
    subscription = snapshot.subscriptions.get(constraint.subscription)
    if subscription is None or (subscription.installed_csv, subscription.pin) != (constraint.installed, constraint.pin):
        return True
    return subscription.current_csv != constraint.installed and subscription.current_csv in snapshot.csvs


def _steer(situation: Situation, subscription: Subscription, constraint: Constraint) -> Course:
    snapshot, name = situation.snapshot, subscription.name
    # A resolution that starts before OLM has seen the constraint goes without it.
    if not constraint.seen:
        return Course(findings={name: _for_a_while(situation, "unseen", f"OLM has not looked at CSV {CONSTRAINT} yet")})
    if subscription.mark != constraint.uid:
        return Course(Annotate(name, {MARK: constraint.uid}, "to wake OLM"))
    if found := deletion.plan_in_the_way(situation, subscription):
        plan, _ = found
        if situation.memory.replans.get(hop_of(subscription), 0) >= _MOST_PLAIN_REPLANS + _MOST_ROUNDS:
            return Course(findings={name: refuse(f"OLM keeps making plans like {plan.name}, despite CSV {CONSTRAINT}")})
        if deletion.neighbour_who_may_approve(situation, plan) is None:
            wanted = requirements.constraint_for(snapshot, subscription)
            if wanted and wanted.summary != constraint.summary:
                return Course(Lift(constraint))
            return _deleting(situation, subscription, plan)
    if subscription.blames_constraint:
        finding = _no_route(snapshot, subscription, constraint)
        # The condition may be left from an earlier constraint.
        is_sure = situation.timers.outlasted_grace(f"no route {constraint.uid}", FINAL_SECONDS)
        return Course(findings={name: finding if is_sure else wait("so far OLM finds no route to the pin")})
    return Course()


def _no_route(snapshot: Snapshot, subscription: Subscription, constraint: Constraint) -> Finding:
    installed, channel = subscription.installed_csv, snapshot.channel_of(subscription)
    fix = "pin a version that the catalog's upgrades lead to, and that fits the pins of its neighbours"
    has_steps = any(
        name != installed and stepping.is_between(snapshot, subscription, name) for name in channel.versions
    )
    if has_steps and not snapshot.request.stepping:
        fix = f"{snapshot.request.wording.advise('step')} to install the versions in between, or {fix}"
    start = installed or "a first install"
    return refuse(
        f"there is no route from {start} to {subscription.pin} in {subscription.channel_title}: "
        f"OLM can make no plan that has {shorten(constraint.summary, 300)}, so steering has stopped",
        fix,
    )


def _under_anothers(situation: Situation, findings: Mapping[str, Finding], constraint: Constraint) -> Course:
    """The constraint is also the lock. Breaking it costs its hook one more round, and no more."""
    snapshot, request = situation.snapshot, situation.snapshot.request
    course = _pending(findings, f"another hook is steering Subscription {constraint.subscription}")
    if any(each.answer is Answer.APPROVE for each in findings.values()):
        return Course()
    is_needed = any(each.cause for each in findings.values())
    is_abandoned = snapshot.taken_at - constraint.created_at > _ABANDONED_SECONDS or _has_served(snapshot, constraint)
    if is_needed and situation.timers.outlasted_grace(f"locked {constraint.uid}", max(request.grace, FINAL_SECONDS)):
        if not request.steer:
            return Course()
        is_abandoned = True
    if request.steer and is_abandoned and not is_plan_landing(snapshot.plans, snapshot.csvs):
        return course._replace(move=Lift(constraint))
    return course if is_needed else Course()


def _pending(findings: Mapping[str, Finding], why: str, but: str = "") -> Course:
    """Keep the namespace from finishing, and any grace period from ending on what steering has brought about."""
    paused = {name: wait(why) for name, each in findings.items() if each.cause and name != but}
    is_waiting = bool(paused) or any(each.answer is Answer.WAIT for each in findings.values())
    return Course(findings=paused if is_waiting else {WHOLE_NAMESPACE: wait(why)})


def _rehearsed(situation: Situation, findings: Mapping[str, Finding]) -> Course:
    """Tell what each Subscription's first round would be. What OLM would make of it cannot be known."""
    snapshot = situation.snapshot
    told: dict[str, Finding] = {}
    for name, finding in findings.items():
        subscription = snapshot.subscriptions[name]
        course = _begin(situation, subscription, finding)
        told.update(course.findings)
        if course.move:
            deleting = DeletePlan(snapshot.plans[subscription.plan_name])
            moves = f"{course.move}, and {deleting}" if isinstance(course.move, Constrain) else deleting
            told[name] = Finding(Answer.DONE, f"dry run: would {moves}")
    return Course(findings=told)
