"""What a lint rule is given, and what it gives back."""

from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.model.approvers import Approver
from wavegate.gitops.model.hooks import Hook
from wavegate.gitops.model.kustomize import Unevaluated
from wavegate.gitops.model.manifests import Manifest, Place


class Root(NamedTuple):
    """What one kustomization or one plain folder deploys."""

    manifests: list[Manifest]
    subscriptions: list[Manifest]
    hooks: list[Hook]
    grouped_elsewhere: set[str]
    """The namespaces to which another root brings an OperatorGroup."""
    approvers: list[Approver]
    """Whatever approves besides wavegate, or may. The Jobs that are seen to are also among the hooks."""


class Finding(NamedTuple):
    name: str
    level: Level
    place: Place
    message: str
    is_about_missing_object: bool = False
    """Whether one more object could make it untrue."""

    @property
    def result(self) -> Result:
        return Result(self.level, f"{self.place}: {self.name}", self.message)


def error(name: str, place: Place, message: str, *, is_about_missing_object: bool = False) -> Finding:
    return Finding(name, Level.FAIL, place, message, is_about_missing_object)


def warning(name: str, place: Place, message: str, *, is_about_missing_object: bool = False) -> Finding:
    return Finding(name, Level.WARN, place, message, is_about_missing_object)


def qualified(finding: Finding, gaps: list[Unevaluated]) -> Finding:
    """Take back the certainty that a gap in the build undoes."""
    gap = next((each for each in gaps if each.may_change_objects or finding.is_about_missing_object), None)
    if gap is None or finding.name == "not-evaluated":
        return finding
    return finding._replace(
        level=Level.WARN, message=f"{finding.message} (unsure: {gap.what} at {gap.place} was not evaluated)"
    )
