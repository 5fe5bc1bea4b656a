"""The account and the bindings that go with a bash approver, and the policies that choose its pod."""

from typing import Any

from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate.layout import Layout
from wavegate.gitops.model import jobs, rights
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    every_text,
    find,
    list_at,
    mapping_at,
    text_at,
)

_OLM_RESOURCES = {"installplans", "subscriptions", "clusterserviceversions", "operatorgroups", "catalogsources"}


def rbac_of(approvers: list[Manifest], own: Build, layout: Layout) -> list[Manifest]:
    """Find the accounts and bindings to remove with these Jobs. What comes from a base is left to the base."""
    found: dict[Place, Manifest] = {}
    for job in approvers:
        pod = jobs.pod_of(job)
        name = text_at(pod, "serviceAccountName") or text_at(pod, "serviceAccount")
        account = find(own.manifests, "ServiceAccount", name, job.namespace)
        if account is None or own.root not in layout.listers(account.place.file):
            continue
        if extra := [key for key in ("imagePullSecrets", "secrets") if account.data.get(key)]:
            raise EditError(f"{account.title} sets {extra[0]}, which would be lost")
        found[account.place] = account
        for binding in rights.bindings_naming(name, job.namespace, own.manifests):
            if len(list_at(binding.data, "subjects")) != 1:
                raise EditError(f"{binding.title} at {binding.place} has other subjects")
            if own.root in layout.listers(binding.place.file) and _is_for_approving(binding, own):
                found[binding.place] = binding
    return list(found.values())


def check_unselected(job: Manifest, policies: list[Manifest]) -> None:
    """The new pod has other labels, so a NetworkPolicy that lets the old one out would no longer apply."""
    labels = mapping_at(job.data, "spec", "template", "metadata", "labels")
    labels = labels | dict.fromkeys(("job-name", "batch.kubernetes.io/job-name"), job.name)
    for policy in policies:
        if not _is_ingress_only(policy) and _depends_on(mapping_at(policy.data, "spec", "podSelector"), labels):
            raise EditError(
                f"{policy.title} at {policy.place} may select its pod by labels that wavegate's lacks; drop that "
                "selector, run this again, and add the network-policy component"
            )


def _is_ingress_only(policy: Manifest) -> bool:
    spec = mapping_at(policy.data, "spec")
    if types := list_at(spec, "policyTypes"):
        return "Egress" not in types
    return "ingress" in spec and "egress" not in spec


def _depends_on(selector: dict[str, Any], labels: dict[str, Any]) -> bool:
    wanted = mapping_at(selector, "matchLabels")
    for term in list_at(selector, "matchExpressions"):
        key = text_at(term, "key")
        if text_at(term, "operator") == "In" and key in labels and labels[key] not in list_at(term, "values"):
            return False
    keys = {*wanted, *(text_at(each, "key") for each in list_at(selector, "matchExpressions"))}
    return bool(keys & labels.keys()) and all(labels.get(key, value) == value for key, value in wanted.items())


def _is_for_approving(binding: Manifest, own: Build) -> bool:
    if role := rights.deployed_role_of(binding, own.manifests):
        return all(
            set(every_text(rule.get("resources"))) <= _OLM_RESOURCES
            for rule in list_at(role.data, "rules")
            if isinstance(rule, dict)
        )
    return "installplan" in text_at(binding.data, "roleRef", "name")
