"""The rule that a hook which replans or steers has the rights for it."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.model import rights
from wavegate.gitops.model.intent import Target
from wavegate.gitops.model.manifests import Manifest
from wavegate.gitops.model.roots import Root


def check(root: Root) -> Iterator[Finding]:
    for hook in root.hooks:
        # Several targets often share a namespace and its role.
        messages = dict.fromkeys(_lack(hook.job, each, root.manifests) for each in hook.intent.targets)
        for message in filter(None, messages):
            yield warning("missing-steering-rbac", hook.job.place, message, is_about_missing_object=True)


def _lack(job: Manifest, target: Target, manifests: list[Manifest]) -> str:
    """Say which rules to add."""
    rules = rights.rules_of(job, target.namespace, manifests)
    missing = [each.rule for each in target.reach.rights if not rights.is_granted(each, rules)]
    if not rules or not missing:
        return ""
    setting = "steer" if target.reach.steer else "replan"
    where = f" in {target.namespace}" if target.namespace else ""
    return (
        f"{job.title} has --{setting}, but not the rights for it{where}; use the {setting} component or "
        f"wavegate render --{setting}, or add {', '.join(missing)}"
    )
