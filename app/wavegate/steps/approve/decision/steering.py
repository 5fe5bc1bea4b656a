"""The next move in a namespace: an approval, or else a write that makes OLM offer what git asks for.

OLM still makes the plan, and it is judged as any other. The move follows from the namespace's state alone, so a rerun
takes up where a killed run left off.

One hop is: create the constraint, mark the Subscription, delete the plan in the way, approve the new one. For the next
hop the constraint is replaced. At the end it is lifted, and the mark removed. Only writes of the mark wake OLM, so it
never plans unconstrained between hops, and a mark with no constraint shows a wake that is still owed.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from wavegate.steps.approve.decision import acceptance, diagnosis, frozen, ordering, stepping
from wavegate.steps.approve.decision.diagnosis import Silence
from wavegate.steps.approve.decision.findings import FINAL_SECONDS, Situation
from wavegate.steps.approve.decision.memory import hop_of
from wavegate.steps.approve.decision.moves import (
    WAKING,
    Annotate,
    Approval,
    Constrain,
    DeletePlan,
    Lift,
    Move,
    Requirement,
)
from wavegate.steps.approve.decision.snapshot import (
    CONSTRAINT,
    GENERATED_BY,
    GENERATED_BY_KEPT,
    MARK,
    Constraint,
    Plan,
    Snapshot,
    Subscription,
)
from wavegate.steps.approve.decision.states import (
    MOVES,
    Acceptable,
    Action,
    BeingSteered,
    GivenUp,
    NoOffer,
    NoRoute,
    NotSteered,
    NotYetSafe,
    Objection,
    OfferBetween,
    OlmStuck,
    PastApproval,
    PinBehind,
    PinMayBeBehind,
    Rehearsed,
    State,
    Unpinned,
    is_steerable,
)

_MOST_PLAIN_REPLANS = 2
"""OLM may plan from its cache once more just after a catalog has changed."""
_MOST_ROUNDS = 3
"""Constraints for one choice of one hop, and as many deletions under them."""
_MOST_WAKES = 3
_SECOND_LOOK_SECONDS = 6.0
"""Time enough to ask the catalog again, and less than a final cause is given."""
_SLOW_UNPACK_SECONDS = 45.0
"""An older OLM does not say that a bundle's image cannot be pulled."""
_ABANDONED_SECONDS = 15 * 60
"""Beyond OLM's limit for unpacking, so no hook is still waiting for such a constraint."""
_PLANNING_AGAIN = "wavegate is making OLM plan again"

States = Mapping[str, State]


class Course(NamedTuple):
    states: States
    """By Subscription name, as steering leaves them."""
    move: Move | None = None
    unfinished: str = ""
    """What keeps the run from ending, even if each Subscription has its answer."""
    is_rehearsal: bool = False
    """Whether a dry run has left out a move that takes steering's rights."""


def choose(situation: Situation, states: States) -> Course:
    snapshot, constraint = situation.snapshot, situation.snapshot.constraint
    if not snapshot.steers:
        return _approving(states)
    if snapshot.request.dry_run:
        rehearsed = {name: _rehearsed(situation, name, state) for name, state in states.items()}
        is_rehearsal = any(rehearsed[name] is not state for name, state in states.items())
        return _approving(rehearsed)._replace(is_rehearsal=is_rehearsal)
    if constraint is None:
        return _with_no_constraint(situation, states)
    if constraint.deleting:
        return _busy(states, f"OLM is removing CSV {CONSTRAINT}")
    if constraint.subscription in states:
        return _under_own(situation, states, constraint)
    return _under_anothers(situation, states, constraint)


def move_while_held(snapshot: Snapshot) -> Move | None:
    """Without its Subscription, a constraint could have OLM install the package again, and with no approval."""
    constraint = snapshot.constraint
    if not snapshot.steers or snapshot.request.dry_run or constraint is None:
        return None
    return None if constraint.subscription in snapshot.subscriptions else clean_up(snapshot)


def clean_up(snapshot: Snapshot) -> Annotate | Lift | None:
    """Give the next write toward a namespace with no constraint and no mark. None if there is none, or not yet."""
    constraint = snapshot.constraint
    marked = sorted(name for name, each in snapshot.subscriptions.items() if each.mark)
    if constraint is None:
        return Annotate(marked[0], {MARK: None}, "to wake OLM") if marked else None
    # Alone in its namespace, a Subscription with a plan keeps OLM from resolving.
    if constraint.deleting or (len(snapshot.subscriptions) > 1 and _is_plan_landing(snapshot)):
        return None
    if snapshot.subscriptions and not marked:
        name = (
            constraint.subscription
            if constraint.subscription in snapshot.subscriptions
            else min(snapshot.subscriptions)
        )
        return Annotate(name, {MARK: constraint.uid}, "so that OLM is woken afterwards")
    return Lift(constraint)


def needs_clean_up(snapshot: Snapshot, own: Collection[str]) -> bool:
    """While another run's constraint stands, the marks are that run's to remove."""
    if snapshot.constraint:
        return snapshot.constraint.subscription in own
    return any(each.mark for each in snapshot.subscriptions.values())


def _approving(states: States) -> Course:
    approvals = [each.approval for each in states.values() if isinstance(each, Acceptable)]
    return Course(states, max(approvals, key=lambda approval: approval.plan.generation, default=None))


def _busy(states: States, why: str, move: Move | None = None, *, but: str = "") -> Course:
    """Keep the run from ending, and any grace period from running out on what steering has brought about."""
    paused = {name: BeingSteered(why) for name, each in states.items() if _waits_for_olm(each) and name != but}
    return Course({**states, **paused}, move, why)


def _waits_for_olm(state: State) -> bool:
    return not isinstance(state, Acceptable | NotYetSafe | PastApproval | Unpinned | PinBehind | GivenUp)


def _with_no_constraint(situation: Situation, states: States) -> Course:
    snapshot, approving = situation.snapshot, _approving(states)
    if _is_plan_landing(snapshot):
        return approving
    for name, state in states.items():
        if constraint := _constraint_to_go_on(situation, name, state, is_approving=approving.move is not None):
            return _busy(states, _PLANNING_AGAIN, constraint)
    if approving.move:
        return approving
    if waking := _wake_if_owed(situation, states):
        return waking
    explained = dict(states)
    for name, state in states.items():
        outcome = _first_move(situation, name, state)
        if isinstance(outcome, Constrain | DeletePlan | Annotate):
            return _busy(states, _PLANNING_AGAIN, outcome)
        explained[name] = outcome
    return Course(explained)


def _constraint_to_go_on(situation: Situation, name: str, state: State, *, is_approving: bool) -> Constrain | None:
    """For a Subscription that is between two constraints, or whose plan has outlived a killed run's."""
    subscription = situation.snapshot.subscriptions[name]
    if not subscription.mark:
        return None
    if isinstance(state, Acceptable):
        # OLM would supersede the plan while it was being installed.
        is_needed = not frozen.is_frozen(situation.snapshot)
    else:
        is_own_gap = situation.memory.between_constraints == name
        is_needed = is_own_gap and not is_approving and _can_be_steered(situation, name, state)
    return _constraint_within_bounds(situation, subscription) if is_needed else None


def _wake_if_owed(situation: Situation, states: States) -> Course | None:
    """A CSV's removal does not wake OLM, which would go on acting on the constraint for 15 minutes."""
    snapshot, wakes = situation.snapshot, situation.memory.wakes
    why = f"OLM has yet to notice that CSV {CONSTRAINT} is gone"
    if move := clean_up(snapshot):
        return _busy(states, why, move)
    for name, state in states.items():
        if waking := _wake_for_a_gone_csv(situation, snapshot.subscriptions[name], state):
            return _busy(states, _PLANNING_AGAIN, waking)
    blaming = sorted(name for name, each in snapshot.subscriptions.items() if each.blames_constraint)
    if not blaming or wakes >= _MOST_WAKES:
        return None
    if situation.timers.lasted(f"blamed after {wakes} wakes", FINAL_SECONDS):
        return _busy(states, why, Annotate(blaming[0], {MARK: WAKING}, "to wake OLM"))
    return _busy(states, why)


def _wake_for_a_gone_csv(situation: Situation, subscription: Subscription, state: State) -> Annotate | None:
    """Only for one that waits for an offer. After an earlier wake, OLM gets time to answer."""
    snapshot, wakes = situation.snapshot, situation.memory.wakes
    if not (isinstance(state, NoOffer | OlmStuck) and snapshot.gone_but_blamed(subscription)) or wakes >= _MOST_WAKES:
        return None
    was_just_woken = wakes > 0 or snapshot.constraint is not None
    if was_just_woken and not situation.timers.lasted(f"asleep after {wakes} wakes", FINAL_SECONDS):
        return None
    return Annotate(subscription.name, {MARK: WAKING}, "to wake OLM")


def _can_be_steered(situation: Situation, name: str, state: State) -> bool:
    """An offer that is deleted while OLM cannot resolve the namespace would not come back."""
    snapshot, subscription = situation.snapshot, situation.snapshot.subscriptions[name]
    if not is_steerable(state) or not subscription.binding_pin or snapshot.lacks_pin(subscription):
        return False
    if frozen.operator_group_problem(snapshot) or frozen.half_done_upgrade(snapshot, subscription):
        return False
    if subscription.catalog_healthy is False or _plans_under_way(snapshot):
        return False
    # One failed request for the channel must not cost a good plan.
    is_unknown = snapshot.channel_of(subscription).unknown
    return not is_unknown or situation.timers.lasted(f"unknown channel of {name}", _SECOND_LOOK_SECONDS)


def _first_move(situation: Situation, name: str, state: State) -> Constrain | DeletePlan | Annotate | State:
    """Give the move that begins a hop, or else the state with the reason why there is none."""
    snapshot, subscription = situation.snapshot, situation.snapshot.subscriptions[name]
    if not _can_be_steered(situation, name, state):
        return state
    plan = _plan_in_the_way(snapshot, subscription, state)
    if plan is None and not _is_time_to_ask(situation, subscription):
        return state
    others = [each for _, each in diagnosis.plans_for_others(snapshot, subscription)]
    for each in [plan] if plan else others:
        if neighbour := _neighbour_who_may_approve(situation, each):
            return NotSteered(
                state, f"wavegate leaves {each.name} alone, as a hook for {neighbour.name} could approve it"
            )

    constraint = _constraint_within_bounds(situation, subscription)
    replans = situation.memory.replans.get(hop_of(subscription), 0)
    if plan and replans < _plain_replans_to_try(snapshot, subscription, state, plan, constraint):
        return _toward_deleting(situation, plan)
    if constraint:
        return constraint
    if unknown := snapshot.channel_of(subscription).unknown:
        return NotSteered(state, f"making OLM offer the pin takes the channel's entries, which are unknown ({unknown})")
    if replans > 1:
        return NotSteered(state, f"OLM has planned again {replans} times, and no plan was acceptable")
    return state


def _plan_in_the_way(snapshot: Snapshot, subscription: Subscription, state: State) -> Plan | None:
    """Find the pending plan that the Subscription waits for, if that is what its state objects to."""
    plan = snapshot.plans.get(subscription.plan_name)
    if not (plan and plan.approvable and subscription.state == "UpgradePending"):
        return None
    if isinstance(state, Objection):
        return plan if state.plan.name == plan.name else None
    is_unwanted = subscription.current_csv not in (subscription.pin, subscription.installed_csv)
    return plan if is_unwanted and subscription.current_csv in plan.bundles else None


def _is_time_to_ask(situation: Situation, subscription: Subscription) -> bool:
    """With no offer, OLM gets a moment to make one. Only a constraint gets it to say that it cannot."""
    snapshot = situation.snapshot
    silence = diagnosis.silence_of(snapshot, subscription)
    if subscription.current_csv not in ("", subscription.installed_csv) or silence is Silence.AT_WORK_ON_THE_PIN:
        return False
    # A dry run could not tell whether there is a route, and must not pass as if there were.
    if snapshot.request.dry_run and silence in (Silence.IDLE, Silence.OFFERING_A_NEIGHBOUR):
        return False
    seconds = {Silence.UNPACKING: _SLOW_UNPACK_SECONDS, Silence.IDLE: FINAL_SECONDS}
    patience = seconds.get(silence, min(snapshot.request.grace, FINAL_SECONDS))
    return situation.timers.lasted(f"{silence} for {subscription.name}", patience)


def _plain_replans_to_try(
    snapshot: Snapshot, subscription: Subscription, state: State, plan: Plan, constraint: Constrain | None
) -> int:
    if MOVES[type(state)] is Action.REPLAN:
        if constraint is None:
            return _MOST_PLAIN_REPLANS
        # The next plan would carry the held neighbour again.
        held = {each.package for each in constraint.requirements} - {subscription.package}
        return 0 if any(bundle.package in held for bundle in plan.bundles.values()) else 1
    # An offer that both the old and the new channel list may still be stale, and only a new plan can tell.
    is_unknown = subscription.current_csv != subscription.pin and snapshot.channel_of(subscription).unknown
    may_be_stale = is_unknown or isinstance(state, OfferBetween)
    return 1 if may_be_stale and frozen.is_frozen(snapshot) and constraint is None else 0


def _constraint_within_bounds(situation: Situation, subscription: Subscription) -> Constrain | None:
    memory, hop = situation.memory, hop_of(subscription)
    if memory.rounds.get(hop, 0) >= _MOST_ROUNDS + memory.failed_choices.get(hop, 0):
        return None
    return _constraint_for(situation, subscription)


def _under_own(situation: Situation, states: States, constraint: Constraint) -> Course:
    snapshot, name = situation.snapshot, constraint.subscription
    first = f"Subscription {name} is being steered first"
    if _is_plan_landing(snapshot):
        return _busy(states, first, but=name)
    if _has_served(snapshot, constraint) or isinstance(states[name], GivenUp):
        return _busy(states, f"wavegate is removing CSV {CONSTRAINT}", clean_up(snapshot))
    if (approving := _approving(states)).move:
        return approving
    if not _can_be_steered(situation, name, states[name]):
        return _busy(states, first, but=name)
    outcome = _next_move(situation, snapshot.subscriptions[name], states[name], constraint)
    if isinstance(outcome, Lift | DeletePlan | Annotate):
        return _busy(states, _PLANNING_AGAIN, outcome)
    return _busy({**states, name: outcome}, first, but=name)


def _has_served(snapshot: Snapshot, constraint: Constraint) -> bool:
    """Tell whether its Subscription has come to the pin, or is no longer what the constraint was made for."""
    subscription = snapshot.subscriptions.get(constraint.subscription)
    if subscription is None or subscription.binding_pin != constraint.pin:
        return True
    return constraint.pin in snapshot.csvs


def _next_move(
    situation: Situation, subscription: Subscription, state: State, constraint: Constraint
) -> Lift | DeletePlan | Annotate | State:
    snapshot, name, hop = situation.snapshot, subscription.name, hop_of(subscription)
    # A resolution that starts before OLM has seen the constraint goes without it.
    if not constraint.seen:
        return _for_a_while(situation, f"OLM has not looked at CSV {CONSTRAINT} yet")
    if subscription.mark != constraint.uid:
        return Annotate(name, {MARK: constraint.uid}, "to wake OLM")
    wanted = _constraint_for(situation, subscription)
    if wanted and wanted.summary != constraint.summary and not snapshot.channel_of(subscription).unknown:
        return Lift(constraint, is_replaced=True)
    plan = _plan_in_the_way(snapshot, subscription, state)
    if plan and situation.memory.replans.get(hop, 0) >= _MOST_PLAIN_REPLANS + _MOST_ROUNDS:
        return GivenUp(f"OLM keeps making plans like {plan.name}, despite CSV {CONSTRAINT}")
    if plan and _neighbour_who_may_approve(situation, plan) is None:
        return _toward_deleting(situation, plan)
    if not subscription.blames_constraint:
        return _wake_for_a_gone_csv(situation, subscription, state) or state
    # The condition may be left from an earlier constraint.
    if not situation.timers.outlasted_grace(f"no route {constraint.uid}", FINAL_SECONDS):
        return BeingSteered("so far OLM finds no route to the pin")
    if unknown := snapshot.channel_of(subscription).unknown:
        return _for_a_while(situation, f"OLM finds no route so far, and the channel's entries are unknown ({unknown})")
    if stepping.has_wider_choice(situation, subscription):
        return Lift(constraint, is_replaced=True, has_failed=True)
    # Left to itself, OLM may offer a step that no number shows, or a dependency that must move first.
    if hop not in situation.memory.unaided_offers:
        return Lift(constraint)
    return NoRoute(constraint)


def _under_anothers(situation: Situation, states: States, constraint: Constraint) -> Course:
    """The constraint is also the lock. Breaking it costs its hook one more round, and no more."""
    snapshot, why = situation.snapshot, f"another hook is steering Subscription {constraint.subscription}"
    if (approving := _approving(states)).move:
        return approving
    is_needed = any(map(_waits_for_olm, states.values()))
    is_abandoned = snapshot.taken_at - constraint.created_at > _ABANDONED_SECONDS or _has_served(snapshot, constraint)
    if is_needed and situation.timers.outlasted_grace(f"locked {constraint.uid}", _patience(snapshot)):
        is_abandoned = True
    if is_abandoned and not _is_plan_landing(snapshot):
        return _busy(states, why, clean_up(snapshot))
    return _busy(states, why) if is_needed else Course(states)


def _neighbour_who_may_approve(situation: Situation, plan: Plan) -> Subscription | None:
    """Find a neighbour whose own hook, with the most lenient settings, would be right to approve this plan."""
    snapshot = situation.snapshot
    neighbours = [
        owner
        for bundle in plan.bundles.values()
        for owner in snapshot.owners_of(bundle)
        if owner.name not in situation.targets and not owner.generated
    ]
    # With no pin, only a hook of its own would approve anything for it.
    neighbours = [each for each in neighbours if each.pin or each.marks.has_hook or not each.manual]
    if snapshot.request.automatic_neighbours == "refuse":
        neighbours = [each for each in neighbours if each.manual]
    if not neighbours:
        return None
    request = snapshot.request._replace(allow_unpinned=True, automatic_neighbours="allow")
    # Each step counts as a pin, since that hook may see what this one cannot.
    subscriptions = {
        name: each._replace(pin=each.current_csv) if stepping.offers_cautious_step(situation, each) else each
        for name, each in snapshot.subscriptions.items()
    }
    targets = {**{each.name: each.current_csv for each in neighbours}, **situation.targets}
    theirs = situation._replace(
        snapshot=snapshot._replace(request=request, subscriptions=subscriptions), targets=targets
    )
    return neighbours[0] if isinstance(acceptance.review(theirs, plan), Approval) else None


def _toward_deleting(situation: Situation, plan: Plan) -> Annotate | DeletePlan | State:
    snapshot = situation.snapshot
    waiting = [
        each
        for _, each in sorted(snapshot.subscriptions.items())
        if each.plan_name == plan.name and each.state == "UpgradePending"
    ]
    # OLM clears a reference only together with this condition, and one that it does not clear stays for good.
    is_too_early = any("InstallPlanPending" not in each.conditions for each in waiting) or any(
        acceptance.is_about_to_reference(snapshot, owner, plan, bundle)
        for bundle in plan.bundles.values()
        for owner in snapshot.owners_of(bundle)
    )
    if is_too_early:
        problem = f"InstallPlan {plan.name} is in the way, but OLM has not yet recorded it in every Subscription"
        return _for_a_while(situation, problem)
    # With no reference, a generated Subscription goes back to the plan in this annotation, and fails if that is gone.
    for each in waiting:
        if each.generated_by:
            renamed = {GENERATED_BY: None, GENERATED_BY_KEPT: each.generated_by}
            return Annotate(each.name, renamed, "so that its plan can be deleted safely")
    return DeletePlan(plan)


def _for_a_while(situation: Situation, problem: str) -> State:
    is_over = situation.timers.outlasted_grace(problem, _patience(situation.snapshot))
    return GivenUp(problem) if is_over else BeingSteered(problem)


def _patience(snapshot: Snapshot) -> float:
    return max(snapshot.request.grace, FINAL_SECONDS)


def _plans_under_way(snapshot: Snapshot) -> list[Plan]:
    """A plan that was approved before it had a status is never carried out."""
    return [plan for plan in snapshot.plans.values() if plan.under_way and plan.phase]


def _is_plan_landing(snapshot: Snapshot) -> bool:
    """If OLM resolves anew before an approved plan's CSV exists, no Subscription ever claims that CSV."""
    return any(name not in snapshot.csvs for plan in _plans_under_way(snapshot) for name in plan.bundles)


def _rehearsed(situation: Situation, name: str, state: State) -> State:
    """Tell what the first round would be. What OLM would make of it cannot be known."""
    snapshot = situation.snapshot
    if isinstance(state, PinMayBeBehind):
        return state
    outcome = _first_move(situation, name, state)
    if not isinstance(outcome, Constrain | DeletePlan | Annotate):
        return outcome
    plan = _plan_in_the_way(snapshot, snapshot.subscriptions[name], state)
    moves = [outcome] if isinstance(outcome, Constrain) else []
    return Rehearsed(", and ".join(map(str, [*moves, DeletePlan(plan)] if plan else moves)))


def _constraint_for(situation: Situation, subscription: Subscription) -> Constrain | None:
    """None if there is nothing to require, or the version of the pin is not known.

    It names only installed packages, as OLM would install any other.
    """
    snapshot, requirements = situation.snapshot, []
    if subscription.installed_csv in snapshot.csvs:
        if not (versions := _versions_toward_pin(situation, subscription)):
            return None
        requirements.append(Requirement(subscription.package, versions))
    for _, each in sorted(snapshot.subscriptions.items()):
        if each.package != subscription.package and (versions := _versions_to_hold(snapshot, each)):
            requirements.append(Requirement(each.package, versions))
    if not requirements:
        return None
    return Constrain(subscription.name, subscription.installed_csv, subscription.pin, tuple(requirements))


def _versions_toward_pin(situation: Situation, subscription: Subscription) -> tuple[str, ...]:
    """Without the installed version, which would satisfy OLM as it is."""
    snapshot = situation.snapshot
    if not _version_of(snapshot, subscription, subscription.pin):
        return ()
    names = stepping.present_choice(situation, subscription)
    return tuple(filter(None, (_version_of(snapshot, subscription, name) for name in names)))


def _versions_to_hold(snapshot: Snapshot, neighbour: Subscription) -> tuple[str, ...]:
    """A neighbour stays where it is, or goes to its own pin. Empty for one that may go anywhere."""
    csv = snapshot.csvs.get(neighbour.installed_csv)
    is_free = not (neighbour.manual or neighbour.misspelt_approval) and snapshot.request.automatic_neighbours == "allow"
    if is_free or csv is None or not csv.bundle.version or csv.deleting or neighbour.deleting:
        return ()
    may_move = neighbour.manual and not ordering.is_pin_behind(snapshot, neighbour)
    pinned = _version_of(snapshot, neighbour, neighbour.pin) if may_move else ""
    return tuple(dict.fromkeys(filter(None, (csv.bundle.version, pinned))))


def _version_of(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> str:
    """As the catalog states it. A name is no guide here, as it cannot hold the plus sign of a rebuild."""
    stated = [snapshot.channel_of(subscription).versions.get(csv_name, "")]
    stated += [plan.bundles[csv_name].version for plan in snapshot.plans_holding(csv_name)]
    return next(filter(None, stated), "")
