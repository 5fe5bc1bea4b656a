"""Which ServiceAccounts may write InstallPlans, and where, and what else a Job's roles grant."""

import functools
import os
import re
from collections.abc import Collection
from typing import Any

from wavegate.gitops import shipped
from wavegate.gitops.model import jobs
from wavegate.gitops.model.files import FileView
from wavegate.gitops.model.manifests import (
    OLM_GROUP,
    Indexed,
    Manifest,
    candidates,
    find,
    list_at,
    mapping_at,
    may_share_namespace,
    text_at,
    texts_at,
)
from wavegate.kube.resources import Permission

_EVERY_ACCOUNT = ("system:serviceaccounts", "system:authenticated")


class Rights:
    def __init__(self, manifests: list[Manifest], shared_roles: Collection[str] = ()) -> None:
        """`shared_roles` are the ClusterRoles elsewhere in the repository that may write InstallPlans."""
        self._objects = Indexed(each for each in manifests if each.kind.endswith(("Role", "Binding", "Account")))
        self._shared_roles = shared_roles
        bindings = [each for each in self._objects if each.kind in ("RoleBinding", "ClusterRoleBinding")]
        self.explicit = [each for each in bindings if self._grants(each, by_wildcard=False)]
        """The bindings whose role is written for InstallPlans or for OLM, and not for everything."""

    def plan_bindings_of(self, job: Manifest, *, by_wildcard: bool) -> list[Manifest]:
        """List the bindings that let a Job's account write InstallPlans."""
        return [each for each in bindings_of(job, self._objects) if self._grants(each, by_wildcard=by_wildcard)]

    def is_denied(self, job: Manifest) -> bool:
        """Say whether a Job's account has roles, all of them in the input, and none lets it write InstallPlans."""
        roles = [role_of(each, self._objects) for each in bindings_of(job, self._objects)]
        return bool(roles) and all(each and lacks_plans(each) for each in roles)

    def _grants(self, binding: Manifest, *, by_wildcard: bool) -> bool:
        if role := deployed_role_of(binding, self._objects):
            return _writes_plans(role, by_wildcard=by_wildcard)
        name = text_at(binding.data, "roleRef", "name")
        is_for_plans = name in self._shared_roles or bool(re.search("install-?plan", name))
        return is_for_plans or (by_wildcard and name == "cluster-admin")


def bindings_of(job: Manifest, manifests: list[Manifest]) -> list[Manifest]:
    """List the bindings that name a Job's account."""
    account, namespace = jobs.account_of(job), job.namespace
    return [
        each
        for each in candidates(manifests, _by_subject, [account], namespace)
        if each.kind in ("RoleBinding", "ClusterRoleBinding")
        and any(
            text_at(subject, "kind") == "ServiceAccount"
            and text_at(subject, "name") == account
            and may_share_namespace(text_at(subject, "namespace") or each.namespace, namespace)
            for subject in list_at(each.data, "subjects")
        )
    ]


def _by_subject(binding: Manifest) -> list[tuple[str, str]]:
    subjects = list_at(binding.data, "subjects")
    return [(text_at(each, "name"), text_at(each, "namespace") or binding.namespace) for each in subjects]


def deployed_role_of(binding: Manifest, manifests: list[Manifest]) -> Manifest | None:
    reference = mapping_at(binding.data, "roleRef")
    return find(manifests, text_at(reference, "kind"), text_at(reference, "name"), binding.namespace)


def role_of(binding: Manifest, manifests: list[Manifest]) -> Manifest | None:
    """An administrator applies the set-up's ClusterRole, so it is seldom in the input, and is known all the same."""
    reference = [text_at(binding.data, "roleRef", key) for key in ("kind", "name")]
    found = deployed_role_of(binding, manifests)
    return _set_up_role() if not found and reference == ["ClusterRole", shipped.SET_UP_ROLE] else found


@functools.cache
def _set_up_role() -> Manifest:
    [role] = FileView().manifests(os.path.join(shipped.FOLDER, "cluster", "kubernetes", "role.yaml"))
    return role


def _writes_plans(role: Manifest, *, by_wildcard: bool = True) -> bool:
    for rule in list_at(role.data, "rules"):
        groups, resources, verbs = (set(texts_at(rule, key)) for key in ("apiGroups", "resources", "verbs"))
        covers_plans = "installplans" in resources or ("*" in resources and (by_wildcard or OLM_GROUP in groups))
        if covers_plans and groups & {OLM_GROUP, "*"} and verbs & {"patch", "update", "*"}:
            return True
    return False


def lacks_plans(role: Manifest) -> bool:
    """The rules of an aggregated ClusterRole are not known, as the cluster fills them in."""
    return "aggregationRule" not in role.data and not _writes_plans(role)


def rules_of(job: Manifest, namespace: str, manifests: list[Manifest]) -> list[Any]:
    """List what a Job may do in a namespace. Nothing if a role is not in the input, as that one may grant anything."""
    rules = []
    for binding in bindings_of(job, manifests):
        if binding.kind == "ClusterRoleBinding" or may_share_namespace(binding.namespace, namespace):
            role = role_of(binding, manifests)
            if role is None or "aggregationRule" in role.data:
                return []
            rules += list_at(role.data, "rules")
    return rules


def is_granted(needed: Permission, rules: list[Any]) -> bool:
    return all(any(_allows(rule, needed, verb) for rule in rules) for verb in needed.verbs)


def _allows(rule: Any, needed: Permission, verb: str) -> bool:
    names = texts_at(rule, "resourceNames")
    if names and not (needed.names and set(needed.names) <= set(names)):
        return False
    wanted = {"apiGroups": needed.resource.group, "resources": needed.resource.plural, "verbs": verb}
    return all({value, "*"} & set(texts_at(rule, key)) for key, value in wanted.items())


def shared_roles_in(manifests: list[Manifest]) -> set[str]:
    return {each.name for each in manifests if each.kind == "ClusterRole" and _writes_plans(each, by_wildcard=False)}


def accounts_in(binding: Manifest) -> list[str]:
    """Name the subjects that are programs: ServiceAccounts, and the users and groups that stand for them."""
    found = []
    for subject in list_at(binding.data, "subjects"):
        kind, name = text_at(subject, "kind"), text_at(subject, "name")
        if kind == "ServiceAccount" or name.startswith(("system:serviceaccount:", *_EVERY_ACCOUNT)):
            found.append(name)
    return found


def is_argocd_controller(account: str) -> bool:
    return account.endswith("argocd-application-controller")
