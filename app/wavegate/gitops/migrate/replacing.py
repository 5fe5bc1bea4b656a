"""The edits that take an approver out of a kustomization, and put wavegate in its place."""

import os
import re
from typing import NamedTuple

from wavegate import __version__
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.editing import Editor
from wavegate.gitops.migrate import image_names
from wavegate.gitops.migrate.inclusions import Inclusion
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.files import KUSTOMIZATIONS, Edits, Files, canonical, folder_of
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import is_remote
from wavegate.gitops.model.manifests import OLM_GROUP, Manifest, is_manual, marks_for, texts_at
from wavegate.gitops.render import hooks, printing

RENDERED = "wavegate.yaml"
_MARKS = "wavegate-marks"
_PLACEHOLDER = f"wavegate:{__version__}"
_HEADER = """\
# After adding a Subscription, name it in {}/kustomization.yaml, and replace this file with the output of:
#   kustomize build . | wavegate render - --pins=false{}
"""


class MissingFlagError(UsageError):
    """Unlike a fault in one kustomization, this stops them all."""


class Goal(NamedTuple):
    component: str
    image: str
    image_folder: str = ""
    """Of the Component that names the image, if there is to be one."""
    inspect: bool = False
    other_scripts: bool = False
    is_live: bool = False
    """Whether to use approve-live even where no overlay in the repository patches the pin."""


def edits_for(
    path: str, files: Files, going: list[Manifest], included: list[Inclusion], hook: str | list[Manifest], goal: Goal
) -> Edits:
    """`hook` is the name of a component, or the Subscriptions to render a hook for."""
    folder, settings = folder_of(path), settings_of(files, path)
    if os.path.islink(path):
        raise LeftAloneError(f"{path} is a link")
    kustomization = Editor(files.read(path), path)
    edits: Edits = {}
    if isinstance(hook, str):
        for name in (hook, "inspect-plans") if goal.inspect else (hook,):
            reference = re.sub(r"approve(-live)?(?=/?(\?.*)?$)", name, _reference(goal.component, folder), count=1)
            kustomization.add_entry("components", reference)
    else:
        _check_room(folder)
        for name, text in {RENDERED: _rendered(hook, inspect=goal.inspect), **_marking(hook, files)}.items():
            edits[canonical(os.path.join(folder, name))] = text.replace("\n", kustomization.newline).encode()
        kustomization.add_entry("resources", RENDERED)
        kustomization.add_entry("components", _MARKS)
    if not image_names.is_named_in(settings):
        if goal.image_folder:
            kustomization.add_entry("components", os.path.relpath(os.path.realpath(goal.image_folder), folder))
        else:
            kustomization.add_entry("images", image_names.entry(goal.image))
    edits |= _without(going, files)
    deleted = {file for file, content in edits.items() if content is None}
    for key in ("resources", "bases"):
        for entry in texts_at(settings, key):
            if files.locate(path, entry).path in deleted:
                kustomization.remove_entry(key, entry)
    for each in included:
        kustomization.remove_entry(each.key, each.reference)
    return {path: kustomization.data, **edits}


def _check_room(folder: str) -> None:
    marks = os.path.join(folder, _MARKS)
    if os.path.isdir(marks) and not os.path.islink(marks):
        # A write that was undone leaves the folder, with no files.
        wanted = [os.path.join(marks, each) for each in (*KUSTOMIZATIONS, shipped.IMAGE_FIELDS)]
    else:
        wanted = [marks]
    for path in (os.path.join(folder, RENDERED), *wanted):
        if os.path.lexists(path):
            raise LeftAloneError(f"{canonical(path)} is in the way of the rendered hook")


def _without(going: list[Manifest], files: Files) -> Edits:
    """Take these objects out of their files. A file with no document left is deleted."""
    edits: Edits = {}
    for file in dict.fromkeys(each.place.file for each in going):
        source = Editor(files.read(file), file)
        source.remove_documents({each.place.line for each in going if each.place.file == file})
        edits[file] = source.data if source.documents else None
    return edits


def _reference(component: str, folder: str) -> str:
    if not component:
        raise MissingFlagError(
            "say where wavegate's kustomize/components/approve is, with --component; no URL is published"
        )
    if is_remote(component) and not os.path.exists(component):
        return component
    return os.path.relpath(os.path.realpath(component), folder)


def _rendered(subscriptions: list[Manifest], *, inspect: bool) -> str:
    # No pins, so that a bump stays one edit.
    made = hooks.for_subscriptions(subscriptions, image=_PLACEHOLDER, pins=False, inspect=inspect)
    return _HEADER.format(_MARKS, "" if inspect else " --inspect=false") + printing.as_text(made, for_helm=False)


def _marking(subscriptions: list[Manifest], files: Files) -> dict[str, str]:
    """Make the files of a Component that annotates the Subscriptions, as the approve component does.

    The kustomization's own patches would come too late for a Component that names the image.
    """
    # A patch sees a name as its file has it, and reads its target's as a regular expression.
    names = "|".join(each.names[-1].replace(".", r"\.") for each in subscriptions if is_manual(each))
    patch = f"kind: Subscription\nmetadata: {{name: any, annotations: {marks_for(_PLACEHOLDER)}}}\n"
    component = {
        "apiVersion": "kustomize.config.k8s.io/v1alpha1",
        "kind": "Component",
        "configurations": [shipped.IMAGE_FIELDS],
        "patches": [{"target": {"group": OLM_GROUP, "kind": "Subscription", "name": names}, "patch": patch}],
    }
    comment = "# Tells Argo CD's health check which Subscriptions have a hook. `images:` fills in the hook's image.\n"
    return {
        os.path.join(_MARKS, shipped.IMAGE_FIELDS): files.text(shipped.base_file(shipped.IMAGE_FIELDS)),
        os.path.join(_MARKS, KUSTOMIZATIONS[0]): comment + yamldoc.dump(component, blocks=True),
    }
