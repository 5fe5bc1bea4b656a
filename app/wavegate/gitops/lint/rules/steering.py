"""The rule that a hook which replans or steers has the rights for it."""

from collections.abc import Iterator
from typing import Any

from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.model import jobs
from wavegate.gitops.model.intent import Target
from wavegate.gitops.model.manifests import Manifest, list_at, may_share_namespace, texts_at
from wavegate.gitops.model.roots import Root
from wavegate.kube.resources import Permission


def check(root: Root) -> Iterator[Finding]:
    for hook in root.hooks:
        # Several targets often share a namespace and its role.
        messages = dict.fromkeys(_lack(hook.job, each, root.manifests) for each in hook.intent.targets)
        for message in filter(None, messages):
            yield warning("missing-steering-rbac", hook.job.place, message, is_about_missing_object=True)


def _lack(job: Manifest, target: Target, manifests: list[Manifest]) -> str:
    """Say which rules to add. Nothing if a role is not in the input, as that one may hold them."""
    rules = []
    for binding in jobs.bindings_of(jobs.account_of(job), job.namespace, manifests):
        if binding.kind == "ClusterRoleBinding" or may_share_namespace(binding.namespace, target.namespace):
            role = jobs.role_of(binding, manifests)
            if role is None or "aggregationRule" in role.data:
                return ""
            rules += list_at(role.data, "rules")
    missing = [each.rule for each in target.reach.rights if not _is_granted(each, rules)]
    if not rules or not missing:
        return ""
    setting = "steer" if target.reach.steer else "replan"
    where = f" in {target.namespace}" if target.namespace else ""
    return (
        f"{job.title} has --{setting}, but not the rights for it{where}; use the {setting} component or "
        f"wavegate render --{setting}, or add {', '.join(missing)}"
    )


def _is_granted(needed: Permission, rules: list[Any]) -> bool:
    return all(any(_grants(rule, needed, verb) for rule in rules) for verb in needed.verbs)


def _grants(rule: Any, needed: Permission, verb: str) -> bool:
    names = texts_at(rule, "resourceNames")
    if names and not (needed.names and set(needed.names) <= set(names)):
        return False
    wanted = {"apiGroups": needed.resource.group, "resources": needed.resource.plural, "verbs": verb}
    return all({value, "*"} & set(texts_at(rule, key)) for key, value in wanted.items())
