"""Finds the approvers that a kustomization takes in whole: redhat-cop's by URL, or a folder that holds only one."""

import os
import re
from typing import NamedTuple

from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.approvers import approvers_in, is_catalog_job
from wavegate.gitops.model.files import KUSTOMIZATIONS, Files, canonical, folder_of, kustomization_in
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import Manifest, Place, every_text, place_of, texts_at
from wavegate.gitops.model.remote_approvers import INCLUDING_KEYS

_PARTS = {"Job", "ServiceAccount", "Role", "RoleBinding"}
_BARE_KEYS = {"apiVersion", "kind", "resources"}
_PATCH_KEYS = ("patches", "patchesStrategicMerge", "patchesJson6902", "replacements")


class Inclusion(NamedTuple):
    key: str
    reference: str
    place: Place
    manifests: list[Manifest]
    """Empty for the URL, which cannot be read."""


def inclusions_of(path: str, files: Files) -> list[Inclusion]:
    found = []
    for key in INCLUDING_KEYS:
        for reference in texts_at(settings_of(files, path), key):
            place = place_of(reference, Place(path, 1))
            if is_catalog_job(reference):
                found.append(Inclusion(key, reference, place, []))
            elif inner := kustomization_in(os.path.join(folder_of(path), reference)):
                built = build(files, inner)
                kinds = [each.kind for each in built.manifests]
                is_bare = set(kinds) <= _PARTS and kinds.count("Job") == 1 and not built.unevaluated
                # A Component may also change the objects of the kustomization that lists it.
                is_bare &= key != "components" or settings_of(files, inner).keys() <= _BARE_KEYS
                if is_bare and any(each.job for each in approvers_in(built.manifests)):
                    found.append(Inclusion(key, reference, place, built.manifests))
    return found


def check_unpatched(roots: list[Build], files: Files) -> None:
    """No patch can be tried on what was not read, so any that may mean the catalog's objects stands in the way."""
    paths = {path for each in roots for path in each.input_files if os.path.basename(path) in KUSTOMIZATIONS}
    for path in sorted(paths):
        settings = settings_of(files, path)
        for text in every_text([settings.get(key) for key in _PATCH_KEYS]):
            file = os.path.join(folder_of(path), text)
            content = files.text(canonical(file)) if os.path.isfile(file) else text
            if re.search(r"installplan-approver|\bJob\b", content):
                raise LeftAloneError(f"the patch at {place_of(text, Place(path, 1))} may depend on it")
