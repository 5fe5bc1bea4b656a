"""An operator as `bump` weighs it: where it stands, what is on offer, and where its pin is written."""

from typing import NamedTuple

from wavegate.core.results import Result
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.moves import Move, Position
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.manifests import Place


class PinGoal(NamedTuple):
    channel: str
    pin: str


class Spot(NamedTuple):
    """Where a pin or a channel is written."""

    place: Place
    start: int
    """In bytes."""
    text: str
    """The whole value, or only the version of a pin that a template puts together."""


class Subject:
    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.pin_spots: list[Spot] = []
        """The pin's own, and each copy that an approver has of it."""
        self.channel_spots: list[Spot] = []
        self.has_unsure_spots = False
        """Whether they only hold the same text, and it could not be tried which of them count."""
        self.neighbours: list[Subject] = []
        self.installed = operator.pin
        self.is_committed = True
        self.is_remembered = True
        """Whether a later run could tell what is installed, once the pin is edited."""
        self.subscribed_channel = operator.channel
        """The one that the cluster follows before the sync."""
        self.wanted_channel = operator.channel
        self.follows = ""
        """The root from which it is promoted."""
        self.leaders: list[Subject] = []
        self.promoted_pin = ""
        """What they have committed."""
        self.package: CatalogPackage | None = None
        """None if nothing is known of its upgrades."""
        self.is_asked_for = False
        self.left_alone = ""
        """Why its lines must stay as they are."""
        self.refusal = ""
        """Why its hook would refuse the plan that a cluster has for it."""
        self.findings: tuple[Result, ...] = ()

    @property
    def name(self) -> str:
        subscription = self.operator.subscription
        return f"{subscription.namespace}/{subscription.name}".removeprefix("/")

    @property
    def title(self) -> str:
        return f"{self.name} in {self.operator.build.title}"

    @property
    def present(self) -> PinGoal:
        return PinGoal(self.operator.channel, self.operator.pin)

    @property
    def may_move(self) -> bool:
        return self.is_asked_for and not self.left_alone and self.package is not None

    def move_to(self, goal: PinGoal) -> Move:
        """To an Automatic Subscription, its startingCSV matters only in a first install."""
        operator, before = self.operator, Position(self.package, self.subscribed_channel, self.installed)
        after = Position(self.package, *goal)
        return Move(
            before if operator.is_manual else None, after, operator.approvers, operator.group, operator.is_pinned
        )
