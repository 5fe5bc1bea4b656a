"""The writes that steering can decide on. Each is one request."""

from collections.abc import Mapping
from typing import NamedTuple

from wavegate.core.text import listing, shorten
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Constraint, Plan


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


Move = Constrain | Lift | DeletePlan | Annotate
