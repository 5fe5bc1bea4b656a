"""Decides whether one kustomization's approvers can be replaced, and plans that."""

from typing import NamedTuple

from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.migrate import leftovers, placing
from wavegate.gitops.migrate.layout import Layout
from wavegate.gitops.migrate.placing import EditPlan
from wavegate.gitops.migrate.recognition import (
    has_known_script,
    subscription_named_by,
    subscriptions_read_by,
)
from wavegate.gitops.migrate.survey import Old
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import Edits
from wavegate.gitops.model.manifests import (
    Manifest,
    is_manual,
    list_at,
    may_share_namespace,
    of_kind,
    pin_of,
    subscriptions_in,
    text_at,
)
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.roots import root_of
from wavegate.gitops.model.sources import image_entry


class Replacement(NamedTuple):
    component: str
    image: str
    """Empty where the component names it."""
    other_scripts: bool = False


def plan(own: Build, approvers: list[Old], layout: Layout, policies: list[Manifest], goal: Replacement) -> EditPlan:
    """`own` is the kustomization, built alone. Raises EditError."""
    roots = placing.roots_of(own, layout)
    names = {each.job.place: subscription_named_by(each.job) for each in approvers}
    built = [each for each in own.manifests if each.kind == "Job" and each.place in names]
    served = {one.place: one for job in built for one in _subscriptions(job.namespace, names[job.place], own)}
    subscriptions = _pinned(list(served.values()), roots)
    for job in (each.job for each in approvers if not has_known_script(each.job)):
        _check_other_script(job, list(served.values()), goal)
    listed = [each.job for each in approvers if not each.reference]
    listed += leftovers.rbac_of([each for each in built if each.place in [one.place for one in listed]], own, layout)
    going = [*listed, *(one for each in approvers for one in each.carried)]
    for each in going:
        if place := layout.patch_on(each, own.root):
            raise EditError(f"the patch or replacement at {place} depends on {each.title}")
    for job in (each.job for root in roots for each in root_of(root).hooks if each.job.place in names):
        leftovers.check_unselected(job, of_kind(policies, "NetworkPolicy", job.namespace))

    edits = _removal(own.root, listed, approvers, layout, goal.image)
    hooking = placing.hooks_for(own, layout.files.edited(edits), subscriptions, goal.component, layout)
    is_moved = {moment_of(each) for each in built} - {moment_of(each) for each in subscriptions}
    summary = hooking.summary + (", which runs in its Subscription's wave, as the Job did not" if is_moved else "")
    return EditPlan(edits | hooking.edits, summary, tuple(each.place for each in going))


def _removal(path: str, listed: list[Manifest], approvers: list[Old], layout: Layout, image: str) -> Edits:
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


def _check_other_script(job: Manifest, subscriptions: list[Manifest], goal: Replacement) -> None:
    if len(subscriptions) > 1:
        raise EditError("its script only approves, but for which of several Subscriptions cannot be told")
    if strangers := subscriptions_read_by(job) - subscriptions[0].names:
        raise EditError(f"its script reads Subscription {min(strangers)}, which its kustomization does not hold")
    if not goal.other_scripts:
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
