"""What this run has already done toward each hop, which is what bounds steering."""

from collections.abc import Mapping

from wavegate.steps.approve.decision.findings import Finding, Situation, refuse
from wavegate.steps.approve.decision.memory import Hop, Memory
from wavegate.steps.approve.decision.snapshot import MARK, Snapshot, Subscription
from wavegate.steps.approve.decision.steering.moves import Annotate, Constrain, DeletePlan, Move


def while_steering(situation: Situation, subscription: Subscription, finding: Finding) -> Finding:
    """Adjust what was found of a Subscription to what this run has already done to it."""
    snapshot, memory = situation.snapshot, situation.memory
    if refusal := memory.refusals.get(hop_of(subscription)):
        return refuse(refusal)
    is_being_planned = memory.replans.get(hop_of(subscription)) and not subscription.current_csv
    if snapshot.request.replan and (snapshot.constraint or is_being_planned):
        return finding._replace(final=False)
    return finding


def hop_of(subscription: Subscription) -> Hop:
    return subscription.name, subscription.installed_csv, subscription.pin


def after(memory: Memory, move: Move, snapshot: Snapshot) -> Memory:
    """Count a move that was carried out."""
    if isinstance(move, Constrain):
        return memory._replace(rounds=_plus_one(memory.rounds, (move.subscription, move.installed, move.pin)))
    if isinstance(move, Annotate) and move.annotations.get(MARK) and snapshot.constraint is None:
        return memory._replace(wakes=memory.wakes + 1)
    if isinstance(move, DeletePlan):
        for each in snapshot.subscriptions.values():
            # Under a constraint, the next plan is no new chance for a neighbour.
            is_for_it = snapshot.constraint is None or snapshot.constraint.subscription == each.name
            if each.plan_name == move.plan.name and is_for_it:
                memory = memory._replace(replans=_plus_one(memory.replans, hop_of(each)))
    return memory


def _plus_one(counts: Mapping[Hop, int], hop: Hop) -> dict[Hop, int]:
    return {**counts, hop: counts.get(hop, 0) + 1}
