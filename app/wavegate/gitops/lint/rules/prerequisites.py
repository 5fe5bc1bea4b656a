"""Rules on what a hook needs before it starts: its account and roles, and what it mounts."""

from collections.abc import Iterator

from wavegate.core.text import listing
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import jobs, rights
from wavegate.gitops.model.hooks import HookJob, Root
from wavegate.gitops.model.manifests import Manifest, find, list_at, text_at, texts_at
from wavegate.gitops.model.ordering import WAVE, moment_of

_IN_EVERY_NAMESPACE = ("kube-root-ca.crt", "openshift-service-ca.crt")
_SECRET_MAKERS = ("ExternalSecret", "SealedSecret")


def check(root: Root) -> Iterator[LintFinding]:
    strays = _by_absent_subject(root.manifests)
    for hook in root.hooks:
        yield from _check_hook(hook, root.manifests, strays)


def _check_hook(hook: HookJob, manifests: list[Manifest], strays: dict[str, list[Manifest]]) -> Iterator[LintFinding]:
    job, name = hook.job, jobs.account_of(hook.job)
    account = find(manifests, "ServiceAccount", name, job.namespace)
    bindings = rights.bindings_of(job, manifests)
    lacks = (
        "is not deployed with it" if not account and name != "default" else "" if bindings else "is bound to no role"
    )
    if lacks and hook.intent.targets and not rights.is_argocd_controller(name):
        message = f"{job.title} runs as ServiceAccount {name}, which {lacks}; add what wavegate render prints"
        yield warning("missing-rbac", job.at(name), message, job, *filter(None, [account]))
    roles = [rights.deployed_role_of(each, manifests) for each in bindings]
    known = [rights.role_of(each, manifests) for each in bindings]
    if hook.intent.targets and known and all(each and rights.lacks_plans(each) for each in known):
        message = (
            f"{job.title} has no role that lets it patch InstallPlans; see that no patch replaces its Role's rules"
        )
        yield warning("missing-rbac", job.place, message, job)
    mounted = [find(manifests, each.kind, each.name, job.namespace) for each in jobs.sources_of(job)]
    # Not its Namespace: Argo CD moves one ahead of whatever is in it.
    for needed in filter(None, (account, *bindings, *roles, *mounted)):
        yield from _late(needed, hook)
    yield from _missing_sources(job, manifests)
    yield from _moved_catalog_role(hook, [each for each in roles if each], manifests)
    if account and account.namespace:
        yield from _stale_subjects(
            job, account, manifests, [each for name in account.names for each in strays.get(name, ())]
        )


def _late(needed: Manifest, hook: HookJob) -> Iterator[LintFinding]:
    if hook.moment and (moment := moment_of(needed)) and moment > hook.moment:
        phase = hook.moment.phase.name
        fix = f"make it a {phase} hook in" if moment.phase != hook.moment.phase else "move it to"
        message = (
            f"{needed.title} comes in {moment}, after {hook.job.title} in {hook.moment}, which needs it; "
            f"{fix} wave {hook.moment.wave} or earlier"
        )
        yield error("late-rbac", needed.at(needed.annotation(WAVE)), message, needed, hook.job)


def _missing_sources(job: Manifest, manifests: list[Manifest]) -> Iterator[LintFinding]:
    for kind, name, optional in jobs.sources_of(job):
        kinds = (kind, *(_SECRET_MAKERS if kind == "Secret" else ()))
        if not (optional or name in _IN_EVERY_NAMESPACE or any(find(manifests, k, name, job.namespace) for k in kinds)):
            message = f"{job.title} cannot start without {kind} {name}, which is not deployed with it; add it"
            yield warning("missing-mount", job.at(name), message, job)


def _moved_catalog_role(hook: HookJob, roles: list[Manifest], manifests: list[Manifest]) -> Iterator[LintFinding]:
    covered = [each for target in hook.intent.targets for each in target.chosen_from(manifests)]
    readers = [each for each in roles if _reads_config_maps(each)]
    served = {"", *(each.namespace for each in readers)}
    catalogs = sorted({text_at(each.data, "spec", "sourceNamespace") for each in covered} - served)
    if not catalogs or any(each.kind == "ClusterRole" for each in readers):
        return
    for role in readers:
        # Only a role that is meant for another namespace has the hook's own in its name, after a dot.
        if role.namespace and role.namespace == hook.job.namespace and "." in role.name:
            message = (
                f"{role.title} belongs in the catalog's namespace, {listing(catalogs)}, or {hook.job.title} cannot "
                "look inside a plan; add it in an overlay of the kustomization whose `namespace:` moves it"
            )
            yield warning("misplaced-rbac", role.at(role.namespace), message, role, hook.job)


def _reads_config_maps(role: Manifest) -> bool:
    rules = list_at(role.data, "rules")
    return any("configmaps" in texts_at(each, "resources") and not list_at(each, "resourceNames") for each in rules)


def _by_absent_subject(manifests: list[Manifest]) -> dict[str, list[Manifest]]:
    """Sort the bindings that name an account which is not there, by its name."""
    found: dict[str, list[Manifest]] = {}
    for binding in (each for each in manifests if each.kind in ("RoleBinding", "ClusterRoleBinding")):
        for subject in list_at(binding.data, "subjects"):
            name, namespace = text_at(subject, "name"), text_at(subject, "namespace")
            # Beside the binding first, as no namespace matches every account of that name, and there may be many.
            beside = find(manifests, "ServiceAccount", name, namespace or binding.namespace)
            if not (beside or find(manifests, "ServiceAccount", name, namespace)):
                found.setdefault(name, []).append(binding)
    return found


def _stale_subjects(
    job: Manifest, account: Manifest, manifests: list[Manifest], strays: list[Manifest]
) -> Iterator[LintFinding]:
    # kustomize moves a subject with its account only from the namespace that the account's file gives.
    followed = {"", account.namespace, *([account.source.namespace or "default"] if account.source else [])}
    for binding in strays:
        named = [
            text_at(each, "namespace")
            for each in list_at(binding.data, "subjects")
            if text_at(each, "kind") == "ServiceAccount" and text_at(each, "name") in account.names
        ]
        if not named or account.name == "default" or followed & set(named):
            continue
        if not any(find(manifests, "ServiceAccount", name, each) for name in account.names for each in named):
            message = (
                f"{binding.title} names ServiceAccount {account.name} in {named[0]}, but {job.title} runs in "
                f"{account.namespace}, so it grants the hook nothing; correct the subject, or add the binding in "
                "an overlay of the kustomization whose `namespace:` moves the hook"
            )
            yield warning("misplaced-rbac", binding.at(named[0]), message, binding, job, account)
