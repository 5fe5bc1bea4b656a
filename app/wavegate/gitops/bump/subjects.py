"""An operator as `bump` weighs it: where it stands, what is on offer, and where its pin is written."""

from typing import NamedTuple

from semver import Version

from wavegate.core.results import Result
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.model.manifests import Manifest, Place
from wavegate.rules.versions import version_in_name


class Goal(NamedTuple):
    channel: str
    pin: str
    hops: tuple[str, ...] = ()
    """What the sync would approve, from the installed CSV on."""


class Mention(NamedTuple):
    """A value that holds a pin."""

    place: Place
    prefix: str = ""
    """`NAME=`, where that tells it from other pins in the value."""


class Subject:
    def __init__(self, operator: Operator, mentions: list[Mention]) -> None:
        self.operator = operator
        self.mentions = mentions
        """The pin's own line, and then each expectation of it."""
        self.installed = operator.pin
        self.is_remembered = True
        """Whether a later run could tell what is installed, once the pin is edited."""
        self.subscribed_channel = operator.channel
        """The one that the cluster follows before the sync."""
        self.wanted_channel = operator.channel
        self.package: Package | None = None
        """None if nothing is known of its upgrades."""
        self.group: Manifest | None = None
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
        return f"{self.name} in {self.operator.build.root}"

    @property
    def channel_place(self) -> Place:
        return self.operator.subscription.at(self.operator.channel)

    def refuses(self, warning: str) -> bool:
        """Say whether a hook stops at the warning of this name: `major`, or a rule's."""
        strict = {"--fail-on-warn", f"--{warning}=refuse", f"--rules {warning}=refuse"}
        return any(guard.name in strict for each in self.operator.approvers for guard in each.hook.intent.guards)

    def version_of(self, csv_name: str) -> Version | None:
        return (self.package.versions.get(csv_name) if self.package else None) or version_in_name(csv_name)

    def is_behind(self, csv_name: str, other: str) -> bool:
        package, channel = self.package, self.wanted_channel
        return package is not None and package.is_usable(channel) and package.graph(channel).is_behind(csv_name, other)

    def is_changed_by(self, goal: Goal) -> bool:
        return (goal.channel, goal.pin) != (self.operator.channel, self.operator.pin)
