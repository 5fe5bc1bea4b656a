"""Reads the CRDs at some paths, and refuses duplicates and clashing names among them."""

import os
from collections.abc import Sequence

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.formats import yamldoc
from wavegate.steps.crds.definitions import Definition, definitions_in
from wavegate.steps.crds.names import clashes

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")


def load(paths: Sequence[str]) -> list[Definition]:
    if not paths:
        raise UsageError("no CRDs were given; name files or folders, or - for stdin")
    by_name: dict[str, Definition] = {}
    for definition in (each for path in paths for each in _read(path)):
        if (first := by_name.setdefault(definition.name, definition)) is not definition:
            raise UsageError(f"{definition.place}: CRD {first.name} is a duplicate of {first.place}; keep only one")
    for name, clash in clashes({name: each.claims for name, each in by_name.items()}, {}):
        raise UsageError(f"{by_name[name].place}: CRD {name}: {clash}")
    return list(by_name.values())


def _read(path: str) -> list[Definition]:
    found = [
        definition
        for each in (_files_in(path) if path != inputs.STDIN and os.path.isdir(path) else [path])
        for origin, data in inputs.read(each)
        for line, document in yamldoc.read_objects(data, origin)
        for definition in definitions_in(document, f"{origin}:{line}")
    ]
    if not found:
        # Even beside other paths: it is what a failed command at the head of a pipe looks like.
        raise UsageError(f"{'stdin' if path == inputs.STDIN else path}: holds no objects")
    return found


def _files_in(folder: str) -> list[str]:
    """List the manifests in a folder. Those in the folders below it are left out."""
    entries = {os.path.basename(path): path for path in inputs.entries_of(folder)}
    folders = [name for name, path in entries.items() if os.path.isdir(path)]
    names = [name for name in entries if inputs.is_yaml_or_json(name) and name not in (*folders, *_KUSTOMIZATIONS)]
    hint = f"folders inside it are read only if named: {listing(folders, limit=3)}"
    if not names:
        raise UsageError(f"{folder}: holds no .yaml, .yml or .json file of CRDs" + (f"; {hint}" if folders else ""))
    if folders:
        log.info(f"{folder}: {hint}")
    if any(name in _KUSTOMIZATIONS for name in entries):
        log.info(f"{folder}: its kustomization is not applied; for that, pipe in the output of kustomize build")
    return [entries[name] for name in names]
