"""Finds the folders that a PolicyGenerator reads. It patches what is in them, and other tools approve the plans."""

import os

from wavegate.gitops.model.files import folder_of, is_within
from wavegate.gitops.model.kustomize import Build, Unevaluated
from wavegate.gitops.model.manifests import Manifest, list_at, text_at


class PolicyInputs:
    def __init__(self, manifests: list[Manifest]) -> None:
        self._by_folder: dict[str, Unevaluated] = {}
        self._by_name: dict[str, Unevaluated] = {}
        """For a folder that is not beside its generator, as it is copied there before a build."""
        for generator in (each for each in manifests if each.kind == "PolicyGenerator"):
            gap = Unevaluated(generator.place, f"what {generator.title} makes of it")
            for policy in list_at(generator.data, "policies"):
                for entry in list_at(policy, "manifests"):
                    self._add(folder_of(generator.place.file), os.path.normpath(text_at(entry, "path")), gap)

    def gap_for(self, build: Build) -> Unevaluated | None:
        for folder, gap in self._by_folder.items():
            if is_within(build.root, folder):
                return gap
        return next((self._by_name[each] for each in build.root.split(os.sep) if each in self._by_name), None)

    def _add(self, start: str, path: str, gap: Unevaluated) -> None:
        # The whole of a library of inputs counts, as each cluster picks some of it.
        first = path.split(os.sep)[0]
        target = os.path.join(start, path if first == os.pardir else first)
        if os.path.exists(target):
            self._by_folder.setdefault(target if os.path.isdir(target) else folder_of(target), gap)
        else:
            self._by_name.setdefault(first, gap)
