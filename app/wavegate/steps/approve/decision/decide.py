"""The decision: done, wait, approve, steer or refuse."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.steps.approve.decision import readiness, scope
from wavegate.steps.approve.decision.findings import FINAL_SECONDS, Answer, Finding, Situation, wait
from wavegate.steps.approve.decision.memory import Memory, Timers, hop_of
from wavegate.steps.approve.decision.moves import Approval, Move
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription


class Decision(NamedTuple):
    answer: Answer
    findings: Mapping[str, Finding]
    """By Subscription name. What concerns the whole namespace has the empty name."""
    move: Move | None
    """The one write to make next."""
    memory: Memory
    """To pass to the next call."""
    wake_at: float
    """When time alone will change the answer."""
    judged: bool
    """False while the Subscriptions themselves are awaited, which no other object has a say in."""
    would_steer: bool = False
    """Whether it would, if this were no dry run."""

    @property
    def approval(self) -> Approval | None:
        return self.move if isinstance(self.move, Approval) else None


def decide(snapshot: Snapshot, memory: Memory, now: float) -> Decision:
    """Each Subscription gets one state, the states give the namespace's next move, and then they are put into words."""
    situation = _situation(snapshot, memory, now, paused=False)
    held = scope.not_ready_to_judge(situation)
    if held and snapshot.constraint is None:
        return _decision(situation, _after_grace(situation, held), None, judged=False)
    # Only now: most runs wait for Argo CD, have nothing to do, and end with `if_done`.
    from wavegate.steps.approve.decision import diagnosis, steering, words
    from wavegate.steps.approve.decision.classify import classify

    if held:
        return _decision(situation, _after_grace(situation, held), steering.move_while_held(snapshot), judged=False)
    if memory.first_plans is None:
        memory = memory._replace(first_plans=frozenset(snapshot.plans))
    snapshot = diagnosis.without_old_blame(snapshot)
    situation = _situation(snapshot, memory, now, paused=diagnosis.is_unpacking(snapshot))
    subscriptions = snapshot.subscriptions

    chosen = steering.choose(situation, {name: classify(situation, subscriptions[name]) for name in situation.targets})
    findings = {name: words.for_state(snapshot, subscriptions[name], each) for name, each in chosen.states.items()}
    findings = _after_grace(situation, findings)

    if remembering := _with_refusal_under_constraint(situation, findings):
        return decide(snapshot, remembering, now)
    if chosen.unfinished and all(each.answer is not Answer.WAIT for each in findings.values()):
        findings[scope.WHOLE_NAMESPACE] = wait(chosen.unfinished)
    return _decision(situation, findings, chosen.move, judged=True)._replace(would_steer=chosen.is_rehearsal)


def if_done(snapshot: Snapshot, memory: Memory, now: float) -> Decision | None:
    """Give what `decide` would, if every target runs and steering has left nothing. It loads far less code."""
    subscriptions = snapshot.subscriptions
    if (
        snapshot.constraint
        or snapshot.copies
        or any(each.mark or each.blames_constraint for each in subscriptions.values())
    ):
        return None
    situation = _situation(snapshot, memory, now, paused=False)
    if scope.not_ready_to_judge(situation):
        return None
    findings = {}
    for name, target in situation.targets.items():
        subscription = subscriptions[name]
        if not target or target != subscription.installed_csv or not snapshot.has_csv(subscription, target):
            return None
        if subscription.manual and not subscription.pin:
            return None
        findings[name] = readiness.arrival(situation, subscription, target)
    decision = _decision(situation, findings, None, judged=True)
    return decision if decision.answer is Answer.DONE else None


def _situation(snapshot: Snapshot, memory: Memory, now: float, *, paused: bool) -> Situation:
    memory = memory.seeing(snapshot, now)
    return Situation(snapshot, memory, Timers(memory, now, paused=paused), scope.targets(snapshot, memory))


def _decision(situation: Situation, findings: Mapping[str, Finding], move: Move | None, *, judged: bool) -> Decision:
    timers = situation.timers
    memory = situation.memory._replace(timers=timers.running, paused_at=timers.paused_at)
    return Decision(_answer(situation, findings, move), findings, move, memory, timers.wake_at, judged)


def _answer(situation: Situation, findings: Mapping[str, Finding], move: Move | None) -> Answer:
    """The namespace is finished once none of its Subscriptions is waiting."""
    if move is not None:
        return Answer.APPROVE if isinstance(move, Approval) else Answer.STEER
    answers = {each.answer for each in findings.values()}
    if answers & {Answer.WAIT, Answer.APPROVE}:
        return Answer.WAIT
    if Answer.REFUSE in answers:
        return Answer.REFUSE
    return Answer.DONE if scope.is_complete(situation) else Answer.WAIT


def _after_grace(situation: Situation, findings: Mapping[str, Finding]) -> dict[str, Finding]:
    return {name: _refused_if_overdue(situation, name, finding) for name, finding in findings.items()}


def _refused_if_overdue(situation: Situation, name: str, finding: Finding) -> Finding:
    if not finding.cause:
        return finding
    snapshot, timers, key = situation.snapshot, situation.timers, f"{name}: {finding.cause}"
    subscription = snapshot.subscriptions.get(name)
    if subscription and _is_olm_planning_anew(situation, subscription):
        finding = finding._replace(final=False)
    if subscription and snapshot.lacks_pin(subscription):
        # Whatever OLM may be unpacking, it is nothing that could be approved.
        is_over = timers.lasted(key, snapshot.request.grace)
    else:
        is_over = timers.outlasted_grace(key, snapshot.request.grace)
    # Both clocks run, as a cause can turn final and back.
    if finding.final and timers.outlasted_grace(f"{key}, final", FINAL_SECONDS):
        is_over = True
    return finding._replace(answer=Answer.REFUSE) if is_over else finding


def _is_olm_planning_anew(situation: Situation, subscription: Subscription) -> bool:
    snapshot = situation.snapshot
    has_lost_its_plan = hop_of(subscription) in situation.memory.replans and not subscription.current_csv
    return snapshot.steers and (snapshot.constraint is not None or has_lost_its_plan)


def _with_refusal_under_constraint(situation: Situation, findings: Mapping[str, Finding]) -> Memory | None:
    """Its cause will go with the constraint, so it is remembered. None if there is no such refusal, or no new one."""
    snapshot, memory = situation.snapshot, situation.memory
    if not snapshot.steers or snapshot.request.dry_run or snapshot.constraint is None:
        return None
    finding = findings.get(snapshot.constraint.subscription)
    if finding is None or finding.answer is not Answer.REFUSE:
        return None
    hop = hop_of(snapshot.subscriptions[snapshot.constraint.subscription])
    return None if hop in memory.refusals else memory._replace(refusals={**memory.refusals, hop: finding.explanation})
