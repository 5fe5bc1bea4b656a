"""Plans the replacement of one kustomization's approvers, with the accounts and bindings that go with them."""

from typing import Any, NamedTuple

from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.hooking import placing
from wavegate.gitops.hooking.placing import EditPlan, Layout
from wavegate.gitops.migrate.recognition import has_known_script, subscription_named_by, subscriptions_read_by
from wavegate.gitops.model import jobs, rights
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits
from wavegate.gitops.model.hooks import root_of
from wavegate.gitops.model.kustomizations import KustomizeReference
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    every_text,
    find,
    is_manual,
    list_at,
    mapping_at,
    may_share_namespace,
    of_kind,
    pin_of,
    subscriptions_in,
    text_at,
)
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.sources import image_entry

_OLM_RESOURCES = {"installplans", "subscriptions", "clusterserviceversions", "operatorgroups", "catalogsources"}


class Replacement(NamedTuple):
    component: str
    image: str
    """Empty where the component names it."""
    other_scripts: bool = False


class OldApprover(NamedTuple):
    """An approver Job, as it is written."""

    job: Manifest
    reference: KustomizeReference | None = None
    """Set if it is taken in whole: by URL, or as a folder that holds nothing else."""
    carried: tuple[Manifest, ...] = ()
    """All that such a reference brings."""

    @property
    def place(self) -> Place:
        return self.reference.place if self.reference else self.job.place


def plan(
    own: Build, approvers: list[OldApprover], layout: Layout, policies: list[Manifest], replacement: Replacement
) -> EditPlan:
    """`own` is the kustomization, built alone. Raises EditError."""
    roots = placing.roots_of(own, layout)
    names = {each.job.place: subscription_named_by(each.job) for each in approvers}
    built = [each for each in own.manifests if each.kind == "Job" and each.place in names]
    served = {one.place: one for job in built for one in _subscriptions(job.namespace, names[job.place], own)}
    subscriptions = _pinned(list(served.values()), roots)
    for job in (each.job for each in approvers if not has_known_script(each.job)):
        _check_other_script(job, list(served.values()), replacement)
    listed = [each.job for each in approvers if not each.reference]
    listed += _rbac_of([each for each in built if each.place in [one.place for one in listed]], own, layout)
    going = [*listed, *(one for each in approvers for one in each.carried)]
    for each in going:
        if place := layout.patch_on(each, own.root):
            raise EditError(f"the patch or replacement at {place} depends on {each.title}")
    for job in (each.job for root in roots for each in root_of(root).hooks if each.job.place in names):
        _check_unselected(job, of_kind(policies, "NetworkPolicy", job.namespace))

    edits = _removal(own.root, listed, approvers, layout, replacement.image)
    hooking = placing.plan_for(own, layout.files.edited(edits), subscriptions, replacement.component, layout)
    is_moved = {moment_of(each) for each in built} - {moment_of(each) for each in subscriptions}
    summary = hooking.summary + (", which runs in its Subscription's wave, as the Job did not" if is_moved else "")
    return EditPlan(edits | hooking.edits, summary, tuple(each.place for each in going))


def _removal(path: str, listed: list[Manifest], approvers: list[OldApprover], layout: Layout, image: str) -> Edits:
    """Take the objects out of their files, and name the image. A file with no document left is deleted."""
    kustomization, edits = placing.editor_of(path, layout.files), Edits()
    for file in dict.fromkeys(each.place.file for each in listed):
        placing.check_own(file, path, layout)
        source = Editor(layout.files.read(file), file)
        source.remove_documents({each.place.line for each in listed if each.place.file == file})
        edits[file] = source.data if source.documents else None
    placing.unlist_deleted(kustomization, edits, layout)
    for reference in filter(None, (each.reference for each in approvers)):
        kustomization.remove_entry(reference.key, reference.text)
    if image and "wavegate" not in [text_at(each, "name") for each in list_at(layout.known[path].settings, "images")]:
        kustomization.add_entry("images", image_entry("wavegate", image))
    return {path: kustomization.data, **edits}


def _check_other_script(job: Manifest, subscriptions: list[Manifest], replacement: Replacement) -> None:
    if len(subscriptions) > 1:
        raise EditError("its script only approves, but for which of several Subscriptions cannot be told")
    if strangers := subscriptions_read_by(job) - subscriptions[0].names:
        raise EditError(f"its script reads Subscription {min(strangers)}, which its kustomization does not hold")
    if not replacement.other_scripts:
        raise EditError("its script differs from the known ones, but only approves; --other-scripts replaces it")


def _pinned(subscriptions: list[Manifest], roots: list[Build]) -> list[Manifest]:
    """List those that need a hook. The overlays decide, as a base may leave the pin to them."""
    found = []
    for subscription in subscriptions:
        deployed = [
            (root, each) for root in roots for each in root_of(root).subscriptions if each.place == subscription.place
        ]
        for root, each in deployed:
            if is_manual(each) and not pin_of(each):
                raise EditError(f"{each.title} is not Manual with a startingCSV in {root.title}")
        if is_manual(subscription) or any(is_manual(each) for _, each in deployed):
            found.append(subscription)
    if not found:
        raise EditError("it serves no Subscription that is Manual with a startingCSV")
    return found


def _subscriptions(namespace: str, name: str, own: Build) -> list[Manifest]:
    held = [each for each in subscriptions_in(own.manifests) if may_share_namespace(each.namespace, namespace)]
    if found := [each for each in held if name in ("", *each.names)]:
        return found
    if name:
        raise EditError(f"it names Subscription {name}, which its kustomization does not hold")
    raise EditError("its kustomization holds no Subscription in its namespace")


def _rbac_of(approvers: list[Manifest], own: Build, layout: Layout) -> list[Manifest]:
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
        for binding in rights.bindings_of(job, own.manifests):
            if len(list_at(binding.data, "subjects")) != 1:
                raise EditError(f"{binding.title} at {binding.place} has other subjects")
            if own.root in layout.listers(binding.place.file) and _is_for_approving(binding, own):
                found[binding.place] = binding
    return list(found.values())


def _check_unselected(job: Manifest, policies: list[Manifest]) -> None:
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
