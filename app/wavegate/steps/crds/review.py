"""What is to be done about one CRD, given the live one."""

from enum import StrEnum
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.wording import Wording
from wavegate.kube.crds import CrdState, state_of
from wavegate.kube.resources import RawObject
from wavegate.rules.crd_safety import compare
from wavegate.rules.severities import Severities, as_results
from wavegate.steps.crds.drift import would_change


class Action(StrEnum):
    CREATED = "created"
    CONFIGURED = "configured"
    UNCHANGED = "unchanged"


class ApplyOptions(NamedTuple):
    field_manager: str
    severities: Severities
    wording: Wording = Wording()


class Review(NamedTuple):
    action: Action
    findings: tuple[Result, ...] = ()
    resource_version: str = ""
    """The version of the live CRD that the findings hold for."""
    state: CrdState | None = None

    @property
    def deletion(self) -> str:
        return self.state.deletion if self.state else ""


def title_of(name: str) -> str:
    return f"CRD {name}"


def review(body: RawObject, live: RawObject | None, options: ApplyOptions) -> Review:
    if live is None:
        return Review(Action.CREATED)
    state, version = state_of(live), live["metadata"]["resourceVersion"]
    title = title_of(state.name)
    if state.deletion:
        # It still reads as Established and takes an apply, and then it vanishes.
        warning = Result(Level.WARN, title, "was found being deleted with all its objects, which do not come back")
        return Review(Action.CREATED, (warning,), version, state)
    if not would_change(body, live, options.field_manager):
        return Review(Action.UNCHANGED, (), version, state)
    findings = as_results(title, compare(live, body), options.severities, options.wording)
    return Review(Action.CONFIGURED, tuple(findings), version, state)
