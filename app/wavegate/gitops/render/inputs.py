"""Sorts the files that `render` is given into Subscriptions, specs and a config file."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.render import subscriptions
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.loading.documents import specs_in

_SUFFIXES = (".yaml", ".yml", ".json")


class Inputs(NamedTuple):
    subscriptions: list[RawObject]
    specs: list[yamldoc.Node]
    spec_files: dict[str, bytes]
    configs: list[str]


def read(paths: Sequence[str]) -> Inputs:
    if not paths:
        raise UsageError("name files or folders with Subscriptions, Preflight specs or a config file, or - for stdin")
    found = Inputs([], [], {}, [])
    for origin, data in (each for path in paths for each in _files(path)):
        documents = [
            each for _, each in yamldoc.read_objects(data, origin, last_key_wins=True) if isinstance(each, dict)
        ]
        objects = [item for each in documents for item in _members(each)]
        own = [each for each in objects if subscriptions.is_one(each)]
        found.subscriptions.extend(own)
        if any("steps" in each and "kind" not in each for each in documents):
            found.configs.append(origin)
        elif any(map(_may_hold_a_spec, objects)) and (specs := specs_in(data, origin)):
            found.specs.extend(specs)
            stem = os.path.splitext(os.path.basename(origin))[0]
            found.spec_files[f"{len(found.spec_files) + 1:02}-{stem}.yaml"] = data
        elif origin in paths and not own:
            log.warning(f"{origin}: holds no Subscription, Preflight spec or config")
    if not (found.subscriptions or found.specs or found.configs):
        raise UsageError(f"{', '.join(paths)}: found no Subscription, Preflight spec or config file")
    if len(found.configs) > 1 or (found.configs and found.specs) or "stdin" in found.configs:
        raise UsageError("give one config file, by its path, and no specs beside it: its steps name their own")
    return found


def _members(document: RawObject) -> list[RawObject]:
    items = document.get("items") if document.get("kind") == "List" else [document]
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []


def _may_hold_a_spec(manifest: RawObject) -> bool:
    return (
        manifest.get("kind") in ("Secret", "ConfigMap")
        or str(manifest.get("apiVersion")).startswith("troubleshoot.")
        or str(manifest.get("kind")).endswith("Preflight")
    )


def _files(path: str) -> Iterator[tuple[str, bytes]]:
    if path == "-":
        yield "stdin", sys.stdin.buffer.read(inputs.MAX_BYTES + 1)
    elif os.path.isdir(path):
        names = (name for name in sorted(os.listdir(path)) if name.lower().endswith(_SUFFIXES) and name[0] != ".")
        yield from ((file := os.path.join(path, name), inputs.read_file(file)) for name in names)
    else:
        yield path, inputs.read_file(path)
