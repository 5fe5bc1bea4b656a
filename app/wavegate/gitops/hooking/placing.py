"""Where a hook can go in a tree of kustomizations, and the edits that put it there.

The component serves one Subscription, so of several, each moves to a folder of its own.
"""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.formats import yamldoc
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Edits,
    FileView,
    canonical,
    documents_in,
    folder_of,
    is_kustomization,
    is_within,
    kustomization_in,
)
from wavegate.gitops.model.kustomizations import Kustomization
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    dig,
    every_text,
    is_valid_name,
    list_at,
    mapping_at,
    place_of,
    subscriptions_in,
    text_at,
)
from wavegate.gitops.model.repository import Repository

_KINDS_OF_A_HOOK = ("Job", "ConfigMap", "ServiceAccount", "Role", "RoleBinding", "ClusterRoleBinding")


class EditPlan(NamedTuple):
    edits: Edits
    summary: str
    """What the kustomization uses after the edits."""
    going: tuple[Place, ...] = ()
    """Of the objects that it removes."""


class Layout:
    """Which kustomizations and roots take in each file, and which of their patches could reach an object."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.files, self.known = repository, repository.files, repository.builder.known
        self._holders: dict[str, list[Build]] = {}
        self._listers: dict[str, dict[str, None]] = {}
        # An Application's overrides make another kustomization of the same file.
        self._variants: dict[str, dict[int, Kustomization]] = {}
        for build in (*repository.builds, *repository.failed):
            for path in build.files:
                self._holders.setdefault(path, []).append(build)
            for each in build.kustomizations:
                self._variants.setdefault(each.path, {})[id(each)] = each
                for reference in each.included:
                    self._listers.setdefault(reference.kustomization or reference.path, {})[each.path] = None

    def holding(self, path: str) -> list[Build]:
        return self._holders.get(path, [])

    def listers(self, path: str) -> list[str]:
        return list(self._listers.get(path, ()))

    def above(self, path: str) -> list[str]:
        """List the kustomizations that take in a file or a kustomization, the nearest first."""
        found = self.listers(path)
        for each in found:
            found += [one for one in self.listers(each) if one not in found]
        return found

    def patch_on(self, manifest: Manifest, path: str) -> Place | None:
        """Find a patch or a replacement that is meant for one of this kustomization's objects."""
        labels = mapping_at(manifest.data, "metadata", "labels")
        for place, target in self._targets_over(path):
            is_named = any(_fits(target, "name", each) for each in manifest.names)
            keys = re.findall(r"(?:^|,) *([-./\w]+)", text_at(target, "labelSelector"))
            if (
                any(target.values())
                and _fits(target, "kind", manifest.kind)
                and is_named
                and labels.keys() >= set(keys)
            ):
                return place
        return None

    def stray_patch(self, path: str) -> Place | None:
        """Find a patch that chooses by kind alone, and so would also change a hook that is put here."""
        for place, target in self._targets_over(path):
            is_broad = not any(target.get(each) for each in ("name", "labelSelector", "annotationSelector"))
            if is_broad and target.get("kind") and any(_fits(target, "kind", each) for each in _KINDS_OF_A_HOOK):
                return place
        return None

    def _targets_over(self, path: str) -> Iterator[tuple[Place, dict[str, Any]]]:
        over = [each for one in (path, *self.above(path)) for each in self._variants.get(one, {}).values()]
        # A component patches the kustomization that lists it.
        parts = [one for each in over for one in each.included if one.key == "components" and not one.is_ours]
        for each in (*over, *(self.known[one.kustomization] for one in parts if one.kustomization)):
            entries = [
                one
                for key in ("patches", "patchesJson6902", "patchesStrategicMerge")
                for one in list_at(each.settings, key)
            ]
            entries += [one for it in each.references if it.key == "transformers" for one in self.known.plugins_in(it)]
            entries += [one for it in list_at(each.settings, "replacements") for one in list_at(it, "targets")]
            for entry in entries:
                place = place_of(next(every_text(entry), None), Place(each.path, 1))
                yield from ((place, target) for target in self._targets_of(entry, folder_of(each.path)))

    def _targets_of(self, entry: Any, folder: str) -> Iterator[dict[str, Any]]:
        if target := mapping_at(entry, "target") or mapping_at(entry, "select"):
            yield target
            return
        text = entry if isinstance(entry, str) else text_at(entry, "path") or text_at(entry, "patch")
        with contextlib.suppress(UsageError):
            data = text.encode() if ":" in text else self.files.read(self.files.locate(folder, text))
            yield from (
                {"kind": dig(each, "kind"), "name": dig(each, "metadata", "name")}
                for each in documents_in(data, folder)
            )


def _fits(target: dict[str, Any], key: str, value: str) -> bool:
    with contextlib.suppress(re.error):
        return bool(re.fullmatch(text_at(target, key) or ".*", value))
    return True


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


def plan_for(own: Build, files: FileView, subscriptions: list[Manifest], component: str, layout: Layout) -> EditPlan:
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
