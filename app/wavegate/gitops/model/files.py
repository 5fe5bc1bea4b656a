"""Finds a repository's files and parses each once, with room for edits that are not written yet."""

import os
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.model.manifests import Manifest, manifests_in

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART = "Chart.yaml"

Edits = dict[str, bytes | None]
"""Each file's new content by its canonical path, or None to delete it."""


def canonical(path: str) -> str:
    """Give each file one spelling: its real path, relative if it is below the working directory."""
    real = os.path.realpath(path)
    relative = os.path.relpath(real)
    return real if relative.split(os.sep)[0] == os.pardir else relative


def folder_of(path: str) -> str:
    return os.path.dirname(path) or os.curdir


def scope_of(path: str) -> str:
    """Give what a command may edit. A kustomization stands for its folder."""
    if not os.path.exists(path):
        raise UsageError(f"{path}: there is no such folder or file")
    return canonical(folder_of(path) if os.path.basename(path) in KUSTOMIZATIONS else path)


def is_within(path: str, top: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(top), ""))


def checkout_of(path: str) -> str:
    """Find the top of the git checkout that holds a path. With none, it is the path's own folder."""
    start = folder = os.path.abspath(path if os.path.isdir(path) else folder_of(path))
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return canonical(start)
    return canonical(folder)


def walk(top: str) -> list[str]:
    """List every file that may hold manifests, and of a Helm chart only its Chart.yaml. A folder's own come first."""

    def enters(folder: str) -> bool:
        # What a link leads to is either found by its own path, or no part of the repository.
        return not (os.path.islink(folder) or os.path.basename(folder) == "node_modules" or _is_in_chart(folder))

    def is_wanted(path: str) -> bool:
        name = os.path.basename(path)
        if _is_in_chart(path):
            return name == CHART
        return (name in KUSTOMIZATIONS or inputs.is_yaml_or_json(name)) and os.path.isfile(path)

    found = sorted(filter(is_wanted, inputs.files_below(top, enters)), key=lambda path: path.split(os.sep)[:-1])
    return list(dict.fromkeys(map(canonical, found)))


def _is_in_chart(path: str) -> bool:
    return os.path.isfile(os.path.join(folder_of(path), CHART)) and not kustomization_in(folder_of(path))


class Location(NamedTuple):
    """Where a reference in a kustomization leads."""

    path: str
    kustomization: str
    """Empty unless the path is a folder that has one."""


class Files:
    def __init__(self) -> None:
        self._edits: Edits = {}
        self._parsed: dict[tuple[str, bytes | None], list[Manifest]] = {}
        """By path and edited content, so that every edited copy can share it."""
        self._on_disk: dict[str, bytes] = {}
        self._locations: dict[tuple[str, str], Location] = {}

    def edited(self, edits: Edits) -> "Files":
        """Return the files as they would be after these edits."""
        other = Files()
        other._edits = {**self._edits, **edits}
        other._parsed, other._on_disk, other._locations = self._parsed, self._on_disk, self._locations
        return other

    def locate(self, kustomization: str, reference: str) -> Location:
        key = (kustomization, reference)
        if key not in self._locations:
            path = canonical(os.path.join(folder_of(kustomization), reference))
            unwritten = os.path.join(path, KUSTOMIZATIONS[0])
            self._locations[key] = Location(path, unwritten if self._edits.get(unwritten) else kustomization_in(path))
        return self._locations[key]

    def read(self, path: str) -> bytes:
        if (edit := self._edits.get(path)) is not None:
            return edit
        if path in self._on_disk and path not in self._edits:
            return self._on_disk[path]
        # Opening a pipe or a device would block.
        if path in self._edits or not os.path.isfile(path):
            raise UsageError(f"{path}: there is no such file")
        data = inputs.read_file(path)
        # Many builds read the same few of these. Files of manifests are far larger, and are kept once parsed.
        if os.path.basename(path) in KUSTOMIZATIONS:
            self._on_disk[path] = data
        return data

    def text(self, path: str) -> str:
        """Read a file as text, as far as it is text: a repository holds binary files and old encodings too."""
        data = self.read(path)
        try:
            return inputs.decode(data, path)
        except UsageError:
            return data.decode(errors="replace")

    def manifests(self, path: str) -> list[Manifest]:
        key = (path, self.read(path) if path in self._edits else None)
        if key not in self._parsed:
            self._parsed[key] = manifests_in(yamldoc.read_documents(self.read(path), path))
        return self._parsed[key]


def kustomization_in(folder: str) -> str:
    """Return the path of a folder's kustomization, or nothing if it has none."""
    for name in KUSTOMIZATIONS:
        if os.path.isfile(os.path.join(folder, name)):
            return os.path.join(canonical(folder), name).removeprefix("./")
    return ""
