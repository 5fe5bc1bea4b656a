"""Tells where each built object was written, so that a finding has a file and a line. No edit relies on it.

kustomize can annotate objects with their origins, but then takes four times as long.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.gitops.model.files import FileView, folder_of
from wavegate.gitops.model.kustomizations import Kustomization
from wavegate.gitops.model.manifests import Manifest, Place, Text, every_text, list_at, place_of, placed, text_at, typed

_GENERATORS = {"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}


def occurrences(data: bytes, word: str) -> list[re.Match[bytes]]:
    """Find a whole word in a file, but not in its comments."""
    if (spelling := word.encode(errors="replace")) not in data:
        return []
    found = re.finditer(rb"(?<![-+.\w])" + re.escape(spelling) + rb"(?![-+.\w])", data)
    return [each for each in found if not re.search(rb"(^|\s)#", _line_before(data, each.start()))]


def _line_before(data: bytes, position: int) -> bytes:
    start = data.rfind(b"\n", 0, position) + 1
    return data[start:position].rpartition(b"\r")[2]


def line_at(data: bytes, position: int) -> int:
    return len((data[:position] + b" ").splitlines())


class Search:
    """Looks for a value in the files that can change a root's objects, such as patches and values."""

    def __init__(self, files: FileView, paths: Sequence[str]) -> None:
        self._files, self._paths = files, paths

    def __call__(self, value: str, key: str) -> Text | None:
        """Give the value as it is spelt there. One that stands near its key is preferred."""
        # YAML reads an unquoted 4.10 as 4.1.
        spellings = [value, f"{value}0"] if re.fullmatch(r"[0-9]+\.[0-9]+", value) else [value]
        first = None
        for path in self._paths:
            data = self._files.read(path)
            if "\n" in value and data == value.encode(errors="replace"):
                return placed(value, Place(path, 1))
            for spelling, found in ((each, one) for each in spellings for one in occurrences(data, each)):
                text = placed(spelling, Place(path, line_at(data, found.start())))
                if key.encode() in b"".join(data[max(0, found.start() - 200) : found.start()].splitlines()[-3:]):
                    return text
                first = first or (text if spelling == value else None)
        return first


class _Written(NamedTuple):
    manifest: Manifest
    hook_line: Place | None
    """Where the nearest kustomization above it lists wavegate's component."""


def of_kustomize(built: list[Manifest], reached: Sequence[Kustomization], files: FileView) -> list[Manifest]:
    by_identity: dict[object, list[_Written]] = {}
    for name, namespace, written in _written(reached, files):
        kind = written.manifest.kind
        for key in ((kind, name, namespace), (kind, name), kind):
            by_identity.setdefault(key, []).append(written)
    sources: dict[int, _Written] = {}
    for index, each in enumerate(built):
        if near := by_identity.get((each.kind, each.name, each.namespace)) or by_identity.get((each.kind, each.name)):
            sources[index] = max(near, key=lambda one: _likeness(one.manifest, each)) if near[1:] else near[0]
    # What is left may have been renamed by a patch.
    claimed = {each.manifest.place for each in sources.values()}
    for index, each in ((index, each) for index, each in enumerate(built) if index not in sources):
        spare = [one for one in by_identity.get(each.kind, ()) if one.manifest.place not in claimed]
        if alike := [one for one in spare if _likeness(one.manifest, each) > 0.6]:
            sources[index] = max(alike, key=lambda one: _likeness(one.manifest, each))
    hook_lines = {
        (built[index].namespace, each.manifest.name): each.hook_line
        for index, each in sources.items()
        if each.hook_line and each.manifest.is_olm("Subscription")
    }
    return [
        _from(each, sources[index].manifest)
        if index in sources
        else each._replace(place=_made_at(each, reached, hook_lines))
        for index, each in enumerate(built)
    ]


def _written(reached: Sequence[Kustomization], files: FileView) -> Iterator[tuple[str, str, _Written]]:
    """Give each object in the user's files, with the name and the namespace that it is likely to end up with."""
    by_path = {each.path: each for each in reached}
    waiting: list[tuple[str, str, str, str, Place | None]] = [(reached[0].path, "", "", "", None)]
    while waiting:
        path, prefix, suffix, namespace, hook_line = waiting.pop()
        own = by_path[path]
        prefix, suffix = prefix + text_at(own.settings, "namePrefix"), text_at(own.settings, "nameSuffix") + suffix
        namespace = namespace or text_at(own.settings, "namespace")
        hook_line = next((each.place for each in own.included if each.is_ours), hook_line)
        for reference in (each for each in own.included if not each.is_ours):
            if reference.kustomization:
                waiting.append((reference.kustomization, prefix, suffix, namespace, hook_line))
                continue
            with contextlib.suppress(UsageError):
                for each in files.manifests(reference.path):
                    name = each.name if each.kind == "Namespace" else prefix + each.name + suffix
                    yield name, namespace or each.namespace, _Written(each, hook_line)


def _likeness(written: Manifest, built: Manifest) -> float:
    own, made = set(every_text(written.data)), set(every_text(built.data))
    return len(own & made) / len(own)


def _from(built: Manifest, source: Manifest) -> Manifest:
    return built._replace(data=_as_written(built.data, source.data), place=source.place, source=source)


def _as_written(built: Any, written: Any) -> Any:
    """Put in the written values, which know their places, wherever they came through unchanged."""
    if isinstance(built, dict) and isinstance(written, dict):
        return {key: _as_written(each, written.get(key)) for key, each in built.items()}
    if isinstance(built, list) and isinstance(written, list):
        return [_as_written(each, written[at]) if at < len(written) else each for at, each in enumerate(built)]
    if not (isinstance(built, Text) and isinstance(written, Text)):
        return built
    is_same = typed(built) == typed(written) and built.is_typed == written.is_typed
    return written if is_same else built


def _made_at(built: Manifest, reached: Sequence[Kustomization], hook_lines: dict[tuple[str, str], Place]) -> Place:
    """Find the line of a kustomization that brings in an object which no file of the user's holds."""
    references = [each for one in reached for each in one.included]
    if built.has_our_labels and (ours := [each.place for each in references if each.is_ours]):
        served = [
            key
            for key in hook_lines
            if built.namespace in ("", key[0]) and re.search(rf"-{re.escape(key[1])}\b", built.name)
        ]
        return hook_lines[max(served, key=lambda key: len(key[1]))] if served else ours[0]
    names = [
        text_at(each, "name") for one in reached for each in list_at(one.settings, _GENERATORS.get(built.kind, ""))
    ]
    if generated := [each for each in names if each in built.name]:
        return place_of(max(generated, key=len), Place(reached[0].path, 1))
    far: list[str] = [each.text for each in references if each.is_remote]
    far += [text_at(each, "name") for one in reached for each in list_at(one.settings, "helmCharts")]
    words = set(re.findall("[a-z]+", built.name))
    likeliest = max(far, key=lambda each: len(words & set(re.findall("[a-z]+", each))), default="")
    return place_of(likeliest, Place(reached[0].path, 1))


def template_of(document: bytes, built: Manifest, chart: str, files: FileView, otherwise: Place) -> Place:
    """Helm starts each document with the name of its template."""
    named = re.search(rb"(?m)^# Source: [^/\n]+/(.*)$", document)
    path = files.locate(folder_of(chart), os.fsdecode(named[1])) if named and chart else ""
    if not files.is_file(path):
        return otherwise
    data = files.read(path)
    kind = re.search(rb"(?m)^kind: *[\"']?" + re.escape(built.kind.encode()), data)
    return Place(path, line_at(data, kind.start()) if kind else 1)
