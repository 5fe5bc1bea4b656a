"""The rule that nothing else can approve in a namespace that wavegate guards."""

from collections.abc import Iterator
from itertools import permutations

from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model.approvers import OtherApprover
from wavegate.gitops.model.hooks import HookJob, Root


def check(root: Root) -> Iterator[LintFinding]:
    guards: dict[str, HookJob] = {}
    for hook in (each for each in root.hooks if each.moment and not each.script):
        for target in hook.intent.targets:
            guards.setdefault(target.namespace, hook)
    for other in (each for each in root.approvers if is_loose(each)):
        if (namespace := next((each for each in guards if other.reaches(each)), None)) is not None:
            is_sure = other.is_certain and namespace in other.namespaces
            message = clash(other, guards[namespace], namespace)
            yield (error if is_sure else warning)(
                "two-hooks", other.place, message, other.manifest, guards[namespace].job
            )


def is_loose(approver: OtherApprover) -> bool:
    """A Job that keeps to pins in its own namespace is compared as one hook with another."""
    if not approver.job or approver.roams:
        return True
    return not (approver.checks_pin and approver.namespaces == (approver.job.namespace,))


def is_loose_beside_wavegate(first: HookJob, second: HookJob) -> bool:
    """Say whether two hooks are this rule's to report, as it is graver than that they share a namespace."""
    return any(one.script and is_loose(one.script) and not other.script for one, other in permutations((first, second)))


def clash(other: OtherApprover, hook: HookJob, namespace: str) -> str:
    return (
        f"{other.title} {other.evidence}, so it could approve a plan in {namespace or 'the same namespace'} that "
        f"{hook.job.title} at {hook.job.place} refuses; remove it, or keep it out of that namespace"
    )
