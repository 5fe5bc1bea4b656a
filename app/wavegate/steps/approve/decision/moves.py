"""The writes that a decision can ask for. Each is one request."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.core.text import listing, shorten
from wavegate.steps.approve.decision.memory import Hop, Memory, hop_of
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, MARK, Constraint, Plan, Snapshot

WAKING = "waking"
"""The value of a mark that is written only to wake OLM."""


class Approval(NamedTuple):
    plan: Plan
    reasons: tuple[str, ...]
    """Why each CSV in the plan is allowed."""
    hops: tuple[str, ...] = ()
    twins: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"approve InstallPlan {self.plan.name}"


class Requirement(NamedTuple):
    """OLM must leave the namespace with this package at one of these versions."""

    package: str
    versions: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.package} at {' or '.join(self.versions)}"


class Constrain(NamedTuple):
    subscription: str
    installed: str
    pin: str
    requirements: tuple[Requirement, ...]

    @property
    def summary(self) -> str:
        return ", ".join(map(str, self.requirements))

    def __str__(self) -> str:
        return f"create CSV {CONSTRAINT}, which requires {shorten(self.summary)}"


class Lift(NamedTuple):
    constraint: Constraint
    is_replaced: bool = False
    """Whether another is to follow at once, with no wake in between."""
    has_failed: bool = False
    """Whether OLM could plan nothing under it, so that the next must allow more."""

    def __str__(self) -> str:
        return f"delete CSV {CONSTRAINT}"


class DeletePlan(NamedTuple):
    plan: Plan

    def __str__(self) -> str:
        return f"delete InstallPlan {self.plan.name} for {listing(self.plan.bundles)}, so that OLM plans again"


class Annotate(NamedTuple):
    subscription: str
    annotations: Mapping[str, str | None]
    """None removes one."""
    purpose: str

    def __str__(self) -> str:
        return f"annotate Subscription {self.subscription}, {self.purpose}"


Move = Approval | Constrain | Lift | DeletePlan | Annotate


def remembered(memory: Memory, move: Move, snapshot: Snapshot) -> Memory:
    """Note a move that was made. These counts are what bounds steering."""
    if isinstance(move, Approval):
        return memory._replace(approved=memory.approved.union(move.plan.bundles), wakes=0)
    if isinstance(move, Constrain):
        hop = move.subscription, move.installed, move.pin
        return memory._replace(rounds=_plus_one(memory.rounds, hop), between_constraints="")
    if isinstance(move, Lift) and move.is_replaced:
        subscription = snapshot.subscriptions[move.constraint.subscription]
        if move.has_failed:
            memory = memory._replace(failed_choices=_plus_one(memory.failed_choices, hop_of(subscription)))
        return memory._replace(between_constraints=subscription.name)
    if isinstance(move, Annotate) and move.annotations.get(MARK) == WAKING:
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
