"""The rules that judge one root at a time."""

from collections.abc import Callable, Iterator

from wavegate.gitops.lint import pins
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.lint.rules import (
    approvals,
    health,
    lifecycle,
    operators,
    other_approvers,
    prerequisites,
    reach,
    steering,
    waves,
)
from wavegate.gitops.model.roots import Root

RULES: dict[Callable[[Root], Iterator[Finding]], tuple[str, ...]] = {
    approvals.check: ("unknown-subscription", "expect-mismatch", "no-approver", "wave-deadlock", "two-hooks"),
    other_approvers.check: ("two-hooks",),
    operators.check_channels: ("unquoted-channel",),
    operators.check_subscriptions: ("misspelt-approval", "missing-pin", "malformed-pin", "bad-annotation"),
    operators.check_groups: ("no-operator-group", "several-operator-groups", "wave-deadlock"),
    lifecycle.check_settings: ("bad-settings", "not-evaluated", "not-a-hook"),
    lifecycle.check_jobs: ("job-name-too-long", "delete-policy", "restart-policy", "deadline-order"),
    prerequisites.check: ("late-rbac", "missing-rbac", "misplaced-rbac", "missing-mount"),
    steering.check: ("missing-steering-rbac", "silent-hook", "misplaced-rbac", "unguarded-rbac"),
    reach.check: ("placeholder-image", "blocked-egress", "wave-deadlock"),
    health.check_marks: ("hooked-annotation",),
    health.check_hooks: ("silent-hook",),
    waves.check: ("malformed-wave",),
}
"""Each with the names of its findings. Those are stable, as CI setups refer to them."""

_OF_REPOSITORIES = ("build-failed", "component-misused", "not-included", "bad-ignore", "argocd-rights")
NAMES = sorted({*_OF_REPOSITORIES, *pins.NAMES}.union(*RULES.values()))
"""With those that come from reading a repository, and those that need a catalog."""
