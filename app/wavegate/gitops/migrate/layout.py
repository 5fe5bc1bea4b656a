"""Which kustomizations and roots take in each file, and which of their patches could reach an object."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import documents_in, folder_of
from wavegate.gitops.model.kustomizations import Kustomization
from wavegate.gitops.model.manifests import Manifest, Place, dig, every_text, list_at, mapping_at, place_of, text_at
from wavegate.gitops.model.repository import Repository

_KINDS_OF_A_HOOK = ("Job", "ConfigMap", "ServiceAccount", "Role", "RoleBinding", "ClusterRoleBinding")


class Layout:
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
