"""Where a Subscription stands. `classify` finds the state, `MOVES` gives its move, and `words` what to say of it."""

from enum import Enum, auto
from typing import NamedTuple

from wavegate.steps.approve.decision.findings import Finding
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import Bundle, Constraint, Plan, Subscription

# Git


class Unpinned(NamedTuple):
    pass


class PinBehind(NamedTuple):
    """It comes before the installed version."""


class PinMayBeBehind(NamedTuple):
    """The pin sorts lower, but may be a rebuild, or of a new numbering. Only OLM can tell."""


class PinNotListed(NamedTuple):
    """OLM has an offer, and the channel lacks the pin."""


# What OLM offers, when that is neither the pin nor a step that may be taken


class NoOffer(NamedTuple):
    pass


class StaleOffer(NamedTuple):
    why: str


class FirstPinChanged(NamedTuple):
    pass


class OfferBetween(NamedTuple):
    """It is a step, and something keeps the hook from taking steps."""


class OfferPastPin(NamedTuple):
    pass


class OfferUnordered(NamedTuple):
    """Nothing tells whether it comes before the pin."""


# Objections to one CSV in a plan


class _Planned(NamedTuple):
    plan: Plan
    bundle: Bundle
    owner: Subscription


class PlanNotRecorded(_Planned):
    """OLM has made it, and is yet to write it into the Subscription."""


class StalePlan(_Planned):
    pass


class EarlierStep(_Planned):
    """OLM planned it before this run, and may not choose it now."""


class StepLeaps(_Planned):
    """It jumps over versions, and so may land in a dead end."""


class HeldNeighbour(_Planned):
    pass


class UninstalledNeighbour(_Planned):
    """It has no CSV, so a new plan would hold its pin."""


class AutomaticNeighbour(_Planned):
    pass


class LeavingNeighbour(_Planned):
    pass


class MisspeltNeighbour(_Planned):
    pass


class DowngradedNeighbour(_Planned):
    pass


class StrayCsv(NamedTuple):
    plan: Plan
    bundle: Bundle


class BesideUnownedCsv(NamedTuple):
    plan: Plan
    bundle: Bundle
    csv_name: str


Objection = _Planned | StrayCsv | BesideUnownedCsv


class DependencyBlocked(NamedTuple):
    """OLM offers the pin only once this dependency has moved, and its plan is not acceptable."""

    need: str
    objection: Objection


# With a plan that git allows, or past it. The checks that find these also put them into words.


class Acceptable(NamedTuple):
    approval: Approval
    finding: Finding


class NotYetSafe(NamedTuple):
    finding: Finding


class PastApproval(NamedTuple):
    """The target, or a step toward it, is being installed, or runs, or fails to."""

    finding: Finding


class OlmStuck(NamedTuple):
    finding: Finding


# What steering makes of a state that it could cure


class BeingSteered(NamedTuple):
    why: str


class NotSteered(NamedTuple):
    state: "State"
    why: str


class NoRoute(NamedTuple):
    constraint: Constraint


class GivenUp(NamedTuple):
    explanation: str


class Rehearsed(NamedTuple):
    moves: str


Offer = StaleOffer | FirstPinChanged | OfferBetween | OfferPastPin | OfferUnordered | PinNotListed
State = (
    Unpinned
    | PinBehind
    | PinMayBeBehind
    | NoOffer
    | Offer
    | Objection
    | DependencyBlocked
    | Acceptable
    | NotYetSafe
    | PastApproval
    | OlmStuck
    | BeingSteered
    | NotSteered
    | NoRoute
    | GivenUp
    | Rehearsed
)


class Action(Enum):
    REPLAN = auto()
    """Delete the plan, since OLM would now make another. If that is no better, constrain."""
    CONSTRAIN = auto()
    """Tell OLM what it may plan, and delete the plan in the way."""


MOVES: dict[type[State], Action] = {
    StaleOffer: Action.REPLAN,
    StalePlan: Action.REPLAN,
    FirstPinChanged: Action.REPLAN,
    UninstalledNeighbour: Action.REPLAN,
    StrayCsv: Action.REPLAN,
    NoOffer: Action.CONSTRAIN,
    OfferBetween: Action.CONSTRAIN,
    OfferPastPin: Action.CONSTRAIN,
    OfferUnordered: Action.CONSTRAIN,
    PinMayBeBehind: Action.CONSTRAIN,
    EarlierStep: Action.REPLAN,
    StepLeaps: Action.CONSTRAIN,
    HeldNeighbour: Action.CONSTRAIN,
    AutomaticNeighbour: Action.CONSTRAIN,
}
"""An Acceptable plan is approved. In any other state there is nothing to do but wait or refuse."""


def is_steerable(state: State) -> bool:
    return type(state) in MOVES
