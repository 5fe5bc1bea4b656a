"""Finds the builds that a change to one kustomization can bear on, so that planning stays linear."""

import os
import re
from collections.abc import Iterator

from wavegate.gitops.model.files import Files, folder_of, kustomization_in
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import every_text, list_at, text_at, texts_at


def parts_of(root: Build, files: Files) -> list[Build]:
    """Split a root that only lists folders, as it changes nothing in them."""
    if not os.path.isfile(root.root) or any(each.fails_kustomize for each in root.unevaluated):
        return [root]
    settings = settings_of(files, root.root)
    inner = [kustomization_in(os.path.join(folder_of(root.root), each)) for each in texts_at(settings, "resources")]
    if len(inner) < 2 or not all(inner) or settings.keys() - {"apiVersion", "kind", "resources"}:
        return [root]
    parts = [build(files, each) for each in inner]
    # A Job with no Subscription beside it serves another part, so they must be seen together.
    for part in parts:
        kinds = {each.kind for each in part.manifests}
        if "Job" in kinds and "Subscription" not in kinds:
            return [root]
    return [each for part in parts for each in parts_of(part, files)]


class Neighbourhood:
    def __init__(self, builds: list[Build]) -> None:
        self.builds = builds
        self._by_file: dict[str, set[int]] = {}
        self._by_namespace: dict[str, set[int]] = {}
        for index, each in enumerate(builds):
            for file in each.input_files:
                self._by_file.setdefault(file, set()).add(index)
            for namespace in _namespaces_of(each):
                self._by_namespace.setdefault(namespace, set()).add(index)

    def around(self, kustomization: str, files: set[str]) -> list[Build]:
        """List the builds that hold the kustomization or these files, or that meet one of those in a namespace."""
        found = {index for file in (kustomization, *files) for index in self._by_file.get(file, ())}
        namespaces = {name for index in found for name in _namespaces_of(self.builds[index])}
        if "" in namespaces:
            return list(self.builds)
        found.update(index for name in (*namespaces, "") for index in self._by_namespace.get(name, ()))
        return [self.builds[index] for index in sorted(found)]

    def rebuild(self, kustomization: str, files: Files) -> None:
        for index in self._by_file.get(kustomization, ()):
            self.builds[index] = build(files, self.builds[index].root)


def _namespaces_of(each: Build) -> Iterator[str]:
    for manifest in each.manifests:
        if manifest.namespace or manifest.kind in ("Job", "NetworkPolicy"):
            yield manifest.namespace
        yield from filter(None, (text_at(one, "namespace") for one in list_at(manifest.data, "subjects")))
        for text in every_text(manifest.data):
            if text.startswith("system:serviceaccount:"):
                yield re.split(":", text)[2]
