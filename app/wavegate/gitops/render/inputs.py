"""Sorts the files that `render` is given into Subscriptions, specs and a config file."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.formats.yamldoc import Node
from wavegate.gitops.model.manifests import Manifest, manifests_in, objects_in, subscriptions_in
from wavegate.steps.preflight.loading.documents import specs_in

_UNQUOTED = "wavegate-unquoted-"


class SpecFile(NamedTuple):
    origin: str
    specs: list[Node]
    content: bytes
    """What the hook mounts: these specs, and nothing else that was in the file."""


class Inputs(NamedTuple):
    subscriptions: list[Manifest]
    spec_files: list[SpecFile]
    configs: list[str]


def read(paths: Sequence[str]) -> Inputs:
    if not paths:
        raise UsageError("name files or folders with Subscriptions, Preflight specs or a config file, or - for stdin")
    found = Inputs([], [], [])
    for origin, data in (each for path in paths for each in inputs.read(path)):
        documents = yamldoc.read_documents(data, origin)
        objects = objects_in(documents)
        # Only these are read in full, as a repeated key deep in someone else's object is no concern of the hook.
        own = subscriptions_in(manifests_in([each for each in objects if each["kind"].data() == "Subscription"]))
        found.subscriptions.extend(own)
        if any("steps" in each.mapping() and each["kind"].is_null for each in objects):
            found.configs.append(origin)
        elif any(map(_may_hold_a_spec, objects)) and (specs := specs_in(data, origin)):
            is_only_specs = all(each["kind"].text().endswith("Preflight") for each in documents)
            found.spec_files.append(SpecFile(origin, specs, data if is_only_specs else _as_yaml(specs)))
        elif origin in paths and not own:
            log.warning(f"{origin}: holds no Subscription, Preflight spec or config")
    if not any(found):
        raise UsageError(f"{', '.join(paths)}: found no Subscription, Preflight spec or config file")
    if len(found.configs) > 1 or "stdin" in found.configs:
        raise UsageError("give one config file, by its path")
    return found


def mounted_names(spec_files: list[SpecFile]) -> dict[str, bytes]:
    """Number the files, so that the hook runs them in the order in which they were given."""
    return {
        f"{number:02}-{os.path.splitext(os.path.basename(each.origin))[0]}.yaml": each.content
        for number, each in enumerate(spec_files, start=1)
    }


def _may_hold_a_spec(node: Node) -> bool:
    kind, api_version = (str(node[key].data()) for key in ("kind", "apiVersion"))
    return kind in ("Secret", "ConfigMap") or kind.endswith("Preflight") or api_version.startswith("troubleshoot.")


def _as_yaml(specs: list[Node]) -> bytes:
    """Write specs out again. Numbers and booleans keep their spelling: a version 1.10 must not become 1.1."""

    def marked(node: Node) -> Any:
        if node.is_mapping:
            return {key: marked(each) for key, each in node.mapping().items()}
        if node.is_list:
            return [marked(each) for each in node.items()]
        return _UNQUOTED + node.text() if isinstance(node.data(), int | float) else node.data()

    return "---\n".join(yamldoc.dump(marked(each), blocks=True) for each in specs).replace(_UNQUOTED, "").encode()
