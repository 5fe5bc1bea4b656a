"""Which ServiceAccounts may write InstallPlans, and where."""

import re

from wavegate.gitops.model import jobs
from wavegate.gitops.model.index import Indexed
from wavegate.gitops.model.manifests import OLM_GROUP, Manifest, list_at, text_at, texts_at

_EVERY_ACCOUNT = ("system:serviceaccounts", "system:authenticated")


class Rights:
    def __init__(self, manifests: list[Manifest]) -> None:
        self._objects = Indexed(each for each in manifests if each.kind.endswith(("Role", "Binding", "Account")))
        bindings = [each for each in self._objects if each.kind in ("RoleBinding", "ClusterRoleBinding")]
        self.explicit = [each for each in bindings if self._grants(each, by_wildcard=False)]
        """The bindings whose role is written for InstallPlans or for OLM, and not for everything."""

    def bindings_of(self, job: Manifest, *, by_wildcard: bool) -> list[Manifest]:
        """List the bindings that let a Job's account write InstallPlans."""
        bindings = jobs.bindings_of(jobs.account_of(job), job.namespace, self._objects)
        return [each for each in bindings if self._grants(each, by_wildcard=by_wildcard)]

    def _grants(self, binding: Manifest, *, by_wildcard: bool) -> bool:
        role = jobs.role_of(binding, self._objects)
        if role is None:
            name = text_at(binding.data, "roleRef", "name")
            return bool(re.search("install-?plan", name)) or (by_wildcard and name == "cluster-admin")
        for rule in list_at(role.data, "rules"):
            groups, resources, verbs = (set(texts_at(rule, key)) for key in ("apiGroups", "resources", "verbs"))
            covers_plans = "installplans" in resources or ("*" in resources and (by_wildcard or OLM_GROUP in groups))
            if covers_plans and groups & {OLM_GROUP, "*"} and verbs & {"patch", "update", "*"}:
                return True
        return False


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
