"""The rules. `RULES` are those that judge one root at a time."""

from collections.abc import Callable, Iterator

from wavegate.gitops.lint.findings import LintFinding
from wavegate.gitops.lint.rules import (
    approvals,
    health,
    lifecycle,
    operators,
    other_approvers,
    pins,
    prerequisites,
    reach,
    steering,
    waves,
)
from wavegate.gitops.model.hooks import Root

RULES: tuple[Callable[[Root], Iterator[LintFinding]], ...] = (
    approvals.check,
    other_approvers.check,
    operators.check_channels,
    operators.check_subscriptions,
    operators.check_groups,
    operators.check_twins,
    lifecycle.check_settings,
    lifecycle.check_jobs,
    prerequisites.check,
    steering.check,
    reach.check,
    health.check_marks,
    health.check_hooks,
    waves.check,
)

FINDINGS = {
    "argocd-rights": "OpenShift GitOps may not create the hook in its namespace",
    "bad-annotation": "`wavegate/versions` or `wavegate/follows` is misspelt, misplaced, or has a bad value",
    "bad-ignore": "`wavegate/ignore` gives no reason, or names no finding",
    "bad-settings": "A flag, variable or config key would make the hook exit 2",
    "blocked-egress": "A NetworkPolicy cuts the hook off from the API server",
    "build-failed": "A root that may hold an operator does not build",
    "component-misused": "A component has been removed, or is listed where it cannot work",
    "deadline-order": "The Job's deadline and the hook's timeout do not fit together",
    "delete-policy": "A failed Job would block the next sync, or lose its log",
    "expect-mismatch": "An approver expects another version than the pin",
    "hooked-annotation": "A Subscription has a hook or `wavegate/hooked`, but not both",
    "installed-twice": "Two Subscriptions of one package get in each other's way",
    "invalid-subscription": "The API server would refuse a Subscription",
    "job-name-too-long": "The Job's name is over 63 characters",
    "late-rbac": "The Job's account, role or mounted file comes after the Job",
    "malformed-pin": "The pin is not the name of a CSV",
    "malformed-wave": "A wave is not a whole number",
    "misplaced-rbac": "A role or binding of the hook is in the wrong namespace",
    "missing-mount": "A ConfigMap or Secret that the Job mounts is not deployed",
    "missing-pin": "A Manual Subscription has no `startingCSV`",
    "missing-rbac": "The Job has no account that may approve plans",
    "missing-steering-rbac": "The hook is not bound to the set-up",
    "misspelt-approval": "`installPlanApproval: Manual` is misspelt or missing",
    "no-approver": "Nothing approves a Manual Subscription",
    "no-operator-group": "A Subscription's namespace has no OperatorGroup",
    "not-a-hook": "An approver is a plain Job, or runs in no sync",
    "not-evaluated": "Something that could matter could not be read",
    "not-included": "No kustomization includes an approver, Subscription or component",
    "placeholder-image": "The hook's image names no registry",
    "restart-policy": "The pod's restart policy is invalid, or loses the log",
    "several-operator-groups": "A namespace has more than one OperatorGroup",
    "silent-hook": "The hook's verdict would not reach Argo CD",
    "two-hooks": "Another approver could approve what this hook refuses",
    "unguarded-rbac": "A hook has the set-up's rights without its policy",
    "unknown-subscription": "A hook names a Subscription that is not deployed with it",
    "unquoted-channel": "YAML reads a channel such as `4.10` as a number",
    "wave-deadlock": "The hook would wait for something in a later wave, or never start",
}
"""What the rules and the reading of a repository find, in the manual's words. CI setups rely on the names."""

NAMES = sorted(map(str, FINDINGS | pins.FINDINGS))
