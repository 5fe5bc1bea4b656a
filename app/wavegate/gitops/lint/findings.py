"""What lint can find. The names are stable, as CI setups refer to them."""

from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.gitops.tree.manifests import Place

NAMES = (
    "unknown-subscription",
    "wave-deadlock",
    "malformed-wave",
    "no-approver",
    "not-included",
    "misspelt-approval",
    "missing-pin",
    "malformed-pin",
    "expect-mismatch",
    "two-hooks",
    "job-name-too-long",
    "no-operator-group",
    "several-operator-groups",
    "late-rbac",
    "missing-rbac",
    "misplaced-rbac",
    "missing-mount",
    "not-a-hook",
    "delete-policy",
    "restart-policy",
    "deadline-order",
    "bad-settings",
    "component-misused",
    "not-evaluated",
)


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
