"""Rules on a hook's binding to the set-up's ClusterRole, which grants the rights for its verdict and for steering."""

from collections.abc import Iterator

from wavegate.gitops import shipped
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import rights
from wavegate.gitops.model.hooks import HookJob, Root
from wavegate.gitops.model.manifests import Manifest, is_marked_hooked, list_at, text_at
from wavegate.gitops.model.ordering import HOOK
from wavegate.steps.approve import permissions

_RENEW = "run wavegate init or wavegate render again, or update the chart"
_BIND = f"bind its account to the ClusterRole {shipped.SET_UP_ROLE}, or {_RENEW}"


def check(root: Root) -> Iterator[LintFinding]:
    for hook in (each for each in root.hooks if each.intent.targets and not each.script):
        bindings = rights.bindings_of(hook.job, root.manifests)
        roles = filter(None, (rights.deployed_role_of(each, root.manifests) for each in bindings))
        for role in filter(_is_unguarded, roles):
            message = (
                f"{role.title} lets {hook.job.title} change what OLM installs, even where no policy limits that; "
                f"take those rules out and {_BIND}"
            )
            yield warning("unguarded-rbac", role.place, message, role, hook.job)
        # With no Subscription at all, this is a base that waits for an overlay.
        if root.subscriptions and any(map(_binds_nobody, bindings)):
            message = (
                f"{hook.job.title} has no namespace, so its binding to {shipped.SET_UP_ROLE} binds nobody and Argo CD "
                "never hears its verdict; give the Subscription a namespace, or the kustomization a `namespace:`"
            )
            yield error("misplaced-rbac", hook.job.place, message, hook.job)
        else:
            yield from _lacks(hook, root)


def _is_unguarded(role: Manifest) -> bool:
    rules = list_at(role.data, "rules")
    steers = any(rights.is_granted(each, rules) for each in (permissions.DELETE_PLANS, permissions.CONSTRAIN))
    # The bash approver's role may patch Subscriptions too, and a hook may keep it.
    annotates = role.has_our_labels and rights.is_granted(permissions.ANNOTATE, rules)
    return role.name != shipped.SET_UP_ROLE and (steers or annotates)


def _binds_nobody(binding: Manifest) -> bool:
    return any(text_at(each, "namespace") == shipped.NO_NAMESPACE for each in list_at(binding.data, "subjects"))


def _lacks(hook: HookJob, root: Root) -> Iterator[LintFinding]:
    """With no verdict every sync ends Degraded. With no steering, only some pins are refused."""
    job = hook.job
    for target in hook.intent.targets:
        if not (rules := rights.rules_of(job, target.namespace, root.manifests)):
            continue
        unheard = [
            each
            for each in target.chosen_from(root.subscriptions)
            if is_marked_hooked(each) and not rights.is_granted(permissions.ANNOTATE.named(each.name), rules)
        ]
        if unheard and job.annotation(HOOK):
            message = f"{job.title} may not patch {unheard[0].title}, so Argo CD never hears its verdict; {_BIND}"
            yield error("silent-hook", job.place, message, job, unheard[0])
        elif target.steer and not all(rights.is_granted(each, rules) for each in permissions.STEERING):
            where = f" in {target.namespace}" if target.namespace else ""
            message = f"{job.title} lacks the rights{where} to reach a pin that OLM does not offer; {_BIND}"
            yield warning("missing-steering-rbac", job.place, message, job)
