"""What is asked of a forecast, and what it answers."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.operators import CoveringHook, Operator, OperatorGroup
from wavegate.gitops.catalogs.places import Catalogs


class Position(NamedTuple):
    package: CatalogPackage | None
    """None if no catalog has it."""
    channel: str
    csv: str
    source: str = ""


class Move(NamedTuple):
    """One operator before a sync, and as git wants it after."""

    before: Position | None
    """None for a first install."""
    after: Position
    approvers: tuple[CoveringHook, ...] = ()
    """With none, a hook with the default settings is assumed."""
    group: OperatorGroup | None = None
    is_pinned: bool = True
    """Otherwise OLM goes as far as it can."""

    def to(self, channel: str, csv_name: str) -> "Move":
        return self._replace(after=self.after._replace(channel=channel, csv=csv_name))


def position_of(operator: Operator, catalogs: Catalogs) -> Position:
    return Position(catalogs.package_of(operator), operator.channel, operator.pin, operator.source)


def staying(operator: Operator, catalogs: Catalogs) -> Move:
    position = position_of(operator, catalogs)
    return Move(position, position, operator.approvers, operator.group, operator.is_pinned)


class ObstacleKind(StrEnum):
    """By the names of lint's findings."""

    UNKNOWN_CHANNEL = "unknown-channel"
    BROKEN_CHANNEL = "broken-channel"
    UNKNOWN_PIN = "unknown-pin"
    DOWNGRADE = "downgrade"
    NO_ROUTE = "no-route"
    INSTALL_MODE = "install-mode"
    DEPENDENCY = "dependency"
    HOOK = "hook-cannot-reach"
    NOT_CHECKED = "not-checked"


class Obstacle(NamedTuple):
    kind: ObstacleKind
    explain: Callable[[], str]
    """Gives the cause and the remedy. A search meets many obstacles and shows few, and some take long to explain."""
    settings: tuple[str, ...] = ()
    """The hook's settings to change, if nothing else is in the way."""
    too_new: CatalogPackage | None = None
    """Of two operators that do not fit together, the one for which an earlier version would do."""


class Forecast(NamedTuple):
    hops: list[str]
    """What the sync approves, or would but for a hook's settings."""
    obstacle: Obstacle | None = None
