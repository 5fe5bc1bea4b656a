"""The settings that let a hook reach a pin that OLM does not offer, and what its role needs for them."""

from typing import NamedTuple

from wavegate.config.commands import approve
from wavegate.config.settings import Settings
from wavegate.kube.resources import Permission
from wavegate.steps.approve import permissions


class Reach(NamedTuple):
    step: str = approve.STEP.default
    replan: bool = False
    """Also true of a hook that steers."""
    steer: bool = False

    @property
    def steps(self) -> bool:
        return bool(self.step != "off")

    @property
    def rights(self) -> tuple[Permission, ...]:
        return permissions.STEERING if self.steer else ()

    @property
    def variables(self) -> dict[str, str]:
        found = {}
        if self.steps:
            found["WAVEGATE_STEP"] = "unchecked" if self.step == "unchecked" else "true"
        if self.replan:
            found["WAVEGATE_STEER" if self.steer else "WAVEGATE_REPLAN"] = "true"
        return found


def reach_of(settings: Settings) -> Reach:
    steer = settings[approve.STEER]
    return Reach(settings[approve.STEP], steer, steer)
