"""The edits that give Subscriptions their hooks, through a component that serves one Subscription at a time."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.formats import yamldoc
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.migrate.layout import Layout
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Edits,
    FileView,
    canonical,
    folder_of,
    is_kustomization,
    is_within,
    kustomization_in,
)
from wavegate.gitops.model.manifests import Manifest, Place, is_valid_name, subscriptions_in


class EditPlan(NamedTuple):
    edits: Edits
    summary: str
    """What the kustomization uses after the edits."""
    going: tuple[Place, ...] = ()
    """Of the objects that it removes."""


def edits_in(plans: Mapping[str, EditPlan]) -> Edits:
    return {path: data for plan in plans.values() for path, data in plan.edits.items()}


def is_init_folder(folder: str) -> bool:
    return shipped.is_copy(folder) and bool(kustomization_in(folder))


def init_folder_in(top: str) -> str:
    folders = [folder_of(path) for path in FileView().below(top) if is_kustomization(path)]
    found = list(filter(is_init_folder, folders))
    if not found:
        raise UsageError(f"{top} holds no folder that wavegate init wrote; run that, or name one with --component")
    if len(found) > 1:
        raise UsageError(f"wavegate init wrote several folders ({listing(found)}); choose one with --component")
    return found[0]


def chosen_component(given: str, top: str) -> str:
    if given and not is_init_folder(given):
        raise UsageError(f"--component {given}: not a folder that wavegate init wrote")
    return canonical(given) if given else init_folder_in(top)


def editor_of(path: str, files: FileView) -> Editor:
    if os.path.islink(path):
        raise EditError(f"{path} is a link")
    return Editor(files.read(path), path)


def roots_of(own: Build, layout: Layout) -> list[Build]:
    """List the roots that take in a kustomization. Nothing can be tried on one that does not build."""
    for each in (*layout.holding(own.root), own):
        if each.failure:
            raise EditError(f"{each.title} does not build: {each.failure.cause}")
    return layout.holding(own.root)


def hooks_for(own: Build, files: FileView, subscriptions: list[Manifest], component: str, layout: Layout) -> EditPlan:
    """Plan a hook for each of these Subscriptions of a kustomization. Raises EditError."""
    path, kustomization = own.root, editor_of(own.root, files)
    if place := layout.stray_patch(path):
        raise EditError(f"the patch at {place} would also change the hook")
    if len(subscriptions_in(own.manifests)) == 1:
        kustomization.add_entry("components", _reference(component, folder_of(path)))
        return EditPlan({path: kustomization.data}, component)

    edits: Edits = {}
    moving, folders = [], list[str]()
    for source in (each.source for each in sorted(subscriptions, key=lambda each: each.place)):
        if source is None:
            raise EditError("a remote base or a chart holds its Subscription; list that in a kustomization of its own")
        check_own(source.place.file, path, layout)
        # An approver may have been taken out of the file.
        moving.append(next(each for each in files.manifests(source.place.file) if each.data == source.data))
        if not is_valid_name(source.name):
            raise EditError(f"{source.name!r} is not a valid name for a Subscription")
        folders.append(free_path(folder_of(path), source.name, files, taken=folders))
        kustomization.add_entry("resources", os.path.basename(folders[-1]))
    # From the last, so that the lines of the others stay as they were read.
    for subscription, folder in sorted(zip(moving, folders, strict=True), key=lambda pair: -pair[0].place.line):
        edits |= _moved(subscription, folder, files.edited(edits), component, kustomization.newline)
    unlist_deleted(kustomization, edits, layout)
    names = listing((os.path.basename(each) for each in folders), limit=99)
    return EditPlan({path: kustomization.data, **edits}, f"{component}, in a subfolder for each Subscription: {names}")


def check_own(file: str, path: str, layout: Layout) -> None:
    """Raise EditError unless this kustomization alone lists the file, so that it may take objects out of it."""
    listers = set(layout.listers(file))
    if others := sorted(listers - {path}):
        if path in listers:
            raise EditError(f"{others[0]} also lists {file}")
        raise EditError(f"{file} belongs to the base {others[0]}; give its Subscription a hook there")
    if not is_within(file, folder_of(path)):
        raise EditError(f"{file} is outside the kustomization's folder")


def check_writable(edits: Edits, top: str) -> None:
    for path in edits:
        if why := writing.why_not_to_edit(path, top):
            raise EditError(f"{path} {why}")


def unlist_deleted(kustomization: Editor, edits: Edits, layout: Layout) -> None:
    for each in layout.known[kustomization.path].included:
        if each.path in edits and edits[each.path] is None:
            kustomization.remove_entry(each.key, each.text)


def free_path(folder: str, name: str, files: FileView, *, ending: str = "", taken: Collection[str] = ()) -> str:
    """Give a path for a new file or folder. If the name is in use, on disk or in the edits, it gets a number."""
    path, number = os.path.normpath(os.path.join(folder, name + ending)), 1
    while path in taken or not _is_free(path) or files.is_file(path) or files.below(path):
        number += 1
        path = os.path.normpath(os.path.join(folder, f"{name}-{number}{ending}"))
    return path


def _is_free(path: str) -> bool:
    # A write that was killed and then undone leaves the folder, with no files.
    is_empty = os.path.isdir(path) and not os.path.islink(path) and not os.listdir(path)
    return is_empty or not os.path.lexists(path)


def _moved(subscription: Manifest, folder: str, files: FileView, component: str, newline: str) -> Edits:
    file, line = subscription.place
    source = editor_of(file, files)
    document = source.take_document(line)
    name = "subscription.json" if file.endswith(".json") else "subscription.yaml"
    return {
        file: source.data if source.lines else None,
        canonical(os.path.join(folder, name)): document,
        canonical(os.path.join(folder, KUSTOMIZATIONS[0])): new_kustomization([name], component, folder, newline),
    }


def new_kustomization(resources: list[str], component: str, folder: str, newline: str = "\n") -> bytes:
    """Write a new one for this folder. With a component, it has the hook."""
    settings = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources}
    hook = {"components": [_reference(component, folder)]} if component else {}
    return yamldoc.dump(settings | hook).replace("\n", newline).encode()


def _reference(component: str, folder: str) -> str:
    """A URL stays as it is."""
    return os.path.relpath(os.path.realpath(component), folder) if os.path.isdir(component) else component
