"""The disk, read once, with room for edits that are not written yet."""

import os
from collections.abc import Iterator, Mapping

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.tree.manifests import Manifest, manifests_in

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")

_SUFFIXES = (".yaml", ".yml", ".json")


def canonical(path: str) -> str:
    """One spelling for each file: relative if it is below the working directory."""
    real = os.path.realpath(path)
    relative = os.path.relpath(real)
    return real if relative.split(os.sep)[0] == os.pardir else relative


def folder_of(path: str) -> str:
    return os.path.dirname(path) or os.curdir


def is_within(path: str, top: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(top), ""))


def walk(top: str) -> Iterator[str]:
    """Every file that may hold manifests, and of a Helm chart only its Chart.yaml."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename}: cannot be read: {error.strerror}")

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        if "Chart.yaml" in names and not set(names) & set(KUSTOMIZATIONS):
            folders.clear()
            names[:] = ["Chart.yaml"]
        for name in sorted(names):
            path = os.path.join(folder, name)
            wanted = name in KUSTOMIZATIONS or name.lower().endswith(_SUFFIXES)
            if wanted and not name.startswith(".") and os.path.isfile(path):
                yield canonical(path)


class Files:
    def __init__(self) -> None:
        self._edits: Mapping[str, bytes | None] = {}
        self._parsed: dict[str, list[Manifest]] = {}

    def edited(self, edits: Mapping[str, bytes | None]) -> "Files":
        """None stands for a deleted file."""
        other = Files()
        other._edits = {**self._edits, **edits}
        other._parsed = {path: each for path, each in self._parsed.items() if path not in edits}
        return other

    def read(self, path: str) -> bytes:
        if (edit := self._edits.get(path)) is not None:
            return edit
        # Opening a pipe or a device would block.
        if path in self._edits or not os.path.isfile(path):
            raise UsageError(f"{path}: there is no such file")
        return inputs.read_file(path)

    def documents(self, path: str) -> list[yamldoc.Node]:
        return yamldoc.read_documents(self.read(path), path)

    def manifests(self, path: str) -> list[Manifest]:
        if path not in self._parsed:
            self._parsed[path] = manifests_in(self.documents(path))
        return self._parsed[path]


def kustomization_in(folder: str) -> str:
    paths = (os.path.join(folder, name) for name in KUSTOMIZATIONS)
    return next(
        (
            os.path.join(canonical(folder), os.path.basename(each)).removeprefix("./")
            for each in paths
            if os.path.isfile(each)
        ),
        "",
    )
