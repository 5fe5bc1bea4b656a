"""Reads the Subscriptions of a Helm chart whose templates for them do no more than fill in values."""

import os
import re
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.gitops.model.files import CHART, KUSTOMIZATIONS, Files, canonical, folder_of, walk
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import OLM_GROUP, dig, placed
from wavegate.gitops.model.patches import merged

_ACTION = re.compile(r"\{\{(.*?)\}\}")
_VALUE = re.compile(r"\s*\.Values((?:\.\w+)+)\s*(?:\|\s*s?quote\s*)?")
_STAND_IN = re.compile(r"__value((?:\.\w+)*?)\.__")
_DEFAULTS = "values.yaml"


def builds_of(chart: str, files: Files) -> list[Build]:
    """Give one for the default values, and one for each values file beside them. None if only Helm can tell."""
    folder = folder_of(chart)
    names = [each for each in sorted(os.listdir(folder)) if re.fullmatch(r"values.*\.ya?ml", each)]
    try:
        return [build(files, canonical(os.path.join(folder, name))) for name in names or [CHART]]
    except UsageError:
        return []


def is_chart(built: Build) -> bool:
    is_values = os.path.basename(built.root) not in KUSTOMIZATIONS
    return is_values and canonical(os.path.join(folder_of(built.root), CHART)) in built.input_files


def build(files: Files, root: str) -> Build:
    """Fill in the templates from this values file. Raises UsageError for one that does more."""
    result, folder = Build(root), folder_of(root)
    result.input_files.add(canonical(os.path.join(folder, CHART)))
    values: dict[str, Any] = {}
    for path in (canonical(os.path.join(folder, _DEFAULTS)), root):
        if os.path.isfile(path) and os.path.basename(path) != CHART:
            result.input_files.add(path)
            values = merged(values, settings_of(files, path), by_key=False)
    for path in walk(templates) if os.path.isdir(templates := os.path.join(folder, "templates")) else ():
        if f"{OLM_GROUP}/v1" in (text := files.text(path)):
            result.input_files.add(path)
            plain = files.edited({path: _ACTION.sub(_stand_in, text).encode()})
            result.manifests += [each._replace(data=_filled(each.data, values)) for each in plain.manifests(path)]
    return result


def _stand_in(action: re.Match[str]) -> str:
    """Name the value in a way that YAML reads as text."""
    if action[1].strip() == ".Release.Namespace":
        return "__value.__"
    if found := _VALUE.fullmatch(action[1]):
        return f"__value{found[1]}.__"
    raise UsageError(f"{action[0]} takes Helm to evaluate")


def _filled(data: Any, values: dict[str, Any]) -> Any:
    def value_of(found: re.Match[str]) -> str:
        # The release's namespace could be any, like that of a manifest with none.
        value = dig(values, *found[1].split(".")[1:]) if found[1] else ""
        if not isinstance(value, str):
            raise UsageError(f"the values have no text at {found[1]}")
        return value

    if isinstance(data, dict):
        return {key: _filled(each, values) for key, each in data.items()}
    if isinstance(data, list):
        return [_filled(each, values) for each in data]
    if data is None:
        return None
    # A whole value keeps its place in the values file, which is then the line to edit.
    whole = _STAND_IN.fullmatch(data)
    if whole and len(_STAND_IN.findall(data)) == 1:
        return value_of(whole)
    return placed(_STAND_IN.sub(value_of, data), data.place)
