"""The edits that give Subscriptions their hooks, through a component that serves one Subscription at a time."""

import itertools
import os
from collections.abc import Collection
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.editing import Editor
from wavegate.gitops.migrate.neighbourhood import Neighbourhood
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Edits,
    Files,
    canonical,
    folder_of,
    is_within,
    kustomization_in,
    walk,
)
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build, resources_of
from wavegate.gitops.model.manifests import Manifest, is_valid_name, subscriptions_in


class Plan(NamedTuple):
    edits: Edits
    summary: str
    """What the kustomization uses after the edits."""


def is_init_folder(folder: str) -> bool:
    return shipped.is_copy(folder) and bool(kustomization_in(folder))


def init_folder_in(top: str) -> str:
    folders = [folder_of(path) for path in walk(top) if os.path.basename(path) in KUSTOMIZATIONS]
    found = list(filter(is_init_folder, folders))
    if not found:
        raise UsageError(f"{top} holds no folder that wavegate init wrote; run that, or name one with --component")
    if len(found) > 1:
        raise UsageError(f"wavegate init wrote several folders ({listing(found)}); choose one with --component")
    return found[0]


def editor_of(path: str, files: Files) -> Editor:
    if os.path.islink(path):
        raise LeftAloneError(f"{path} is a link")
    return Editor(files.read(path), path)


def hooks_for(path: str, files: Files, titles: Collection[str], component: str, near: Neighbourhood) -> Plan:
    """Plan a hook for each of these Subscriptions, as the kustomization builds them.

    Raises LeftAloneError or EditError.
    """
    own, kustomization = build(files, path), editor_of(path, files)
    held = subscriptions_in(own.manifests)
    # What was not read may hold a second Subscription.
    if len(held) == 1 and not own.unevaluated:
        kustomization.add_entry("components", _reference(component, folder_of(path)))
        return Plan({path: kustomization.data}, component)

    moving = [each for each in held if each.title in titles]
    edits: Edits = {}
    folders: list[str] = []
    for subscription in moving:
        check_own(subscription.place.file, path, [own, *near.holding(subscription.place.file)])
        folders.append(_free_folder(path, subscription, folders))
        kustomization.add_entry("resources", os.path.basename(folders[-1]))
    # From the last, so that the lines of the others stay as they were read.
    for subscription, folder in sorted(zip(moving, folders, strict=True), key=lambda pair: -pair[0].place.line):
        edits |= _moved(subscription, folder, files.edited(edits), component, kustomization.newline)
    unlist_deleted(kustomization, edits, files)
    names = listing((os.path.basename(each) for each in folders), limit=99)
    return Plan({path: kustomization.data, **edits}, f"{component}, in a subfolder for each Subscription: {names}")


def check_own(file: str, path: str, roots: list[Build]) -> None:
    """Raise LeftAloneError unless this kustomization alone lists the file, so that it may take objects out of it."""
    listers = {each for root in roots for each in root.listed_by.get(file, ())}
    if others := sorted(listers - {path}):
        if path in listers:
            raise LeftAloneError(f"{others[0]} also lists {file}")
        raise LeftAloneError(f"{file} belongs to the base {others[0]}; give its Subscription a hook there")
    if not is_within(file, folder_of(path)):
        raise LeftAloneError(f"{file} is outside the kustomization's folder")


def unlist_deleted(kustomization: Editor, edits: Edits, files: Files) -> None:
    settings = settings_of(files, kustomization.path)
    for entry in resources_of(settings):
        file = files.locate(kustomization.path, entry).path
        if file in edits and edits[file] is None:
            kustomization.remove_entry("resources" if entry in (settings.get("resources") or ()) else "bases", entry)


def _free_folder(path: str, subscription: Manifest, taken: list[str]) -> str:
    # As its file has it, before any prefix.
    name = subscription.names[-1]
    if not is_valid_name(name):
        raise LeftAloneError(f"{name!r} is not a valid name for a Subscription")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (os.path.normpath(os.path.join(folder_of(path), each)) for each in names)
    return next(each for each in folders if each not in taken and _is_free(each))


def _is_free(folder: str) -> bool:
    # A write that was killed and then undone leaves the folder, with no files.
    is_empty = os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder)
    return is_empty or not os.path.lexists(folder)


def _moved(subscription: Manifest, folder: str, files: Files, component: str, newline: str) -> Edits:
    file, line = subscription.place
    source = editor_of(file, files)
    document = source.take_document(line)
    name = "subscription.json" if file.endswith(".json") else "subscription.yaml"
    settings = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [name],
        "components": [_reference(component, folder)],
    }
    return {
        file: source.data if source.lines else None,
        canonical(os.path.join(folder, name)): document,
        canonical(os.path.join(folder, KUSTOMIZATIONS[0])): yamldoc.dump(settings).replace("\n", newline).encode(),
    }


def _reference(component: str, folder: str) -> str:
    """A URL stays as it is."""
    return os.path.relpath(os.path.realpath(component), folder) if os.path.isdir(component) else component
