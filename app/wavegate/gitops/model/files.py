"""A repository's files: on disk, as they were at a revision, or with edits that are not written yet."""

import functools
import os
import re
from collections.abc import Iterator
from typing import Any

from pathspec import PathSpec

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.model.manifests import Manifest, data_of, manifests_in

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART = "Chart.yaml"

_NO_PART_OF_IT = (".git", "node_modules")
_CATALOG = re.compile(rb"""schema["']?: *["']?olm\.(package|channel|bundle)""")

Edits = dict[str, bytes | None]
"""Each file's new content by its canonical path, or None to delete it."""


def canonical(path: str) -> str:
    """Give each file one spelling: its real path, relative if it is below the working directory."""
    return _shortened(os.path.realpath(path))


def _shortened(absolute: str) -> str:
    relative = os.path.relpath(absolute)
    return absolute if relative.split(os.sep)[0] == os.pardir else relative


def folder_of(path: str) -> str:
    return os.path.dirname(path) or os.curdir


def is_kustomization(path: str) -> bool:
    return os.path.basename(path) in KUSTOMIZATIONS


def scope_of(path: str) -> str:
    """Give what a command may edit. A kustomization stands for its folder."""
    if not os.path.exists(path):
        raise UsageError(f"{path}: there is no such folder or file")
    return canonical(folder_of(path) if is_kustomization(path) else path)


def is_within(path: str, top: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(top), ""))


def checkout_of(path: str) -> str:
    """Find the top of the git checkout that holds a path. With none, it is the path's own folder."""
    start = folder = os.path.abspath(path if os.path.isdir(path) else folder_of(path))
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return canonical(start)
    return canonical(folder)


def kustomization_in(folder: str) -> str:
    """Return the path of a folder's kustomization, or nothing if it has none."""
    return FileView().kustomization_in(canonical(folder))


def ignore_file(path: str) -> PathSpec[Any]:
    text = inputs.decode(inputs.read_file(path), path) if os.path.isfile(path) else ""
    try:
        return PathSpec.from_lines("gitignore", text.splitlines())
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error


class FileView:
    def __init__(self, top: str = os.sep, copy: str = os.sep) -> None:
        """What is below `top` is read from `copy` instead. Both are real paths."""
        self._top, self._copy = top, copy
        self._edits: Edits = {}
        self._located: dict[tuple[str, str], str] = {}

    def edited(self, edits: Edits) -> "FileView":
        other = FileView(self._top, self._copy)
        other._edits, other._located = {**self._edits, **edits}, self._located
        return other

    def _on_disk(self, path: str) -> str:
        return path if self._top == self._copy else _moved(os.path.abspath(path), self._top, self._copy)

    def locate(self, folder: str, reference: str) -> str:
        """Give the canonical path that a reference leads to, whether or not anything is there."""
        if (folder, reference) not in self._located:
            path = os.path.abspath(os.path.join(folder, reference.replace("\0", "")))
            real = _moved(os.path.realpath(self._on_disk(path)), self._copy, self._top)
            self._located[folder, reference] = _shortened(real)
        return self._located[folder, reference]

    def is_file(self, path: str) -> bool:
        """A pipe or a device is none, as opening it would block."""
        return self._edits[path] is not None if path in self._edits else os.path.isfile(self._on_disk(path))

    def is_folder(self, path: str) -> bool:
        added = (each for each, content in self._edits.items() if content is not None)
        return os.path.isdir(self._on_disk(path)) or any(is_within(folder_of(each), path) for each in added)

    def kustomization_in(self, folder: str) -> str:
        paths = (os.path.normpath(os.path.join(folder, name)) for name in KUSTOMIZATIONS)
        return next(filter(self.is_file, paths), "")

    def below(self, top: str, *, through_links: bool = False) -> list[str]:
        """List the files in a folder and below it, a folder's own first. A link keeps its own name."""
        found = {*self._walk(top, through_links=through_links), *(each for each in self._edits if is_within(each, top))}
        return sorted(filter(self.is_file, found), key=lambda path: (path.split(os.sep)[:-1], path))

    def _walk(self, top: str, *, through_links: bool) -> Iterator[str]:
        start = self._on_disk(top)
        ignored = ignore_file(os.path.join(start, ".gitignore"))
        for folder, inner, names in os.walk(start, followlinks=through_links):
            relative = os.path.relpath(folder, start)
            # Hidden folders are deployed too, but most hold some tool's own files.
            is_hidden = relative != os.curdir and os.path.basename(folder).startswith(".")
            is_circle = os.path.islink(folder) and is_within(
                os.path.realpath(folder_of(folder)), os.path.realpath(folder)
            )
            if "pyvenv.cfg" in names or is_circle or (is_hidden and ignored.match_file(f"{relative}/")):
                inner.clear()
                continue
            inner[:] = [each for each in inner if each not in _NO_PART_OF_IT]
            spelt = _shortened(os.path.abspath(os.path.join(top, relative)))
            yield from (os.path.normpath(os.path.join(spelt, name)) for name in names)

    def read(self, path: str) -> bytes:
        if not self.is_file(path):
            raise UsageError(f"{path}: there is no such file")
        edit = self._edits.get(path)
        return inputs.read_file(self._on_disk(path)) if edit is None else edit

    def holds(self, path: str, pattern: re.Pattern[bytes]) -> bool:
        """What cannot be read could hold anything. A catalog quotes manifests, but deploys none."""
        try:
            # UTF-16 has a zero byte beside each letter.
            data = self.read(path).replace(b"\0", b"")
        except UsageError:
            return True
        return bool(pattern.search(data)) and not (b"olm." in data and _CATALOG.search(data))

    def manifests(self, path: str) -> list[Manifest]:
        return _manifests(self.read(path), path)

    def settings(self, path: str) -> dict[str, Any]:
        """Read a kustomization or a chart's values. As in Go's tools, the last of a repeated key counts."""
        documents = documents_in(self.read(path), path)
        if documents and not isinstance(documents[0], dict):
            raise UsageError(f"{path}:1: is not a mapping")
        return documents[0] if documents else {}


def _moved(path: str, old: str, new: str) -> str:
    return os.path.normpath(os.path.join(new, os.path.relpath(path, old))) if is_within(path, old) else path


@functools.cache
def documents_in(content: bytes, origin: str) -> list[Any]:
    """Many roots read the same files. The result is never changed in place."""
    return [data_of(each, last_key_wins=True) for each in yamldoc.read_documents(content, origin)]


@functools.cache
def _manifests(content: bytes, origin: str) -> list[Manifest]:
    return manifests_in(yamldoc.read_documents(content, origin))
