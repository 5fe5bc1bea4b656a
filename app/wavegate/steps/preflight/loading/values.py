"""Renders a v1beta3 spec as Helm would, from --values and --set."""

import re
from collections.abc import Sequence
from typing import Any

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.formats.go_templates.execution import render
from wavegate.steps.preflight.loading.built_ins import built_ins

_WORDS = {"true": True, "false": False, "null": None}


def render_spec(content: bytes, path: str, files: Sequence[str], assignments: Sequence[str]) -> bytes:
    values: dict[str, Any] = {}
    for document in (document for file in files for document in yamldoc.read_file(file)):
        document.mapping()  # Raises unless it is one.
        _warn_of_lost_zeros(document)
        values = _merged(values, document.data())
    for assignment in (part for each in assignments for part in re.split(r"(?<!\\),", each)):
        values = _merged(values, _assigned(assignment))
    text = inputs.decode(content, path)
    for reference in re.findall(r"\.Values\.(\w[\w.]*)", text, re.ASCII):
        _seed(values, list(filter(None, reference.split("."))))
    try:
        return render(text, {**built_ins(), "Values": values}).replace("<no value>", "").encode()
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from error


def _seed(values: dict[str, Any], keys: list[str]) -> None:
    """As in troubleshoot, whatever a template names has its parents, and a switch that is not set is off."""
    for key in keys[:-1]:
        # A copy, because YAML aliases may share the original.
        values[key] = dict(values[key]) if isinstance(values.get(key), dict) else {}
        values = values[key]
    if len(keys) > 1 and keys[-1] in ("enabled", "create"):
        values.setdefault(keys[-1], False)


def _warn_of_lost_zeros(node: yamldoc.Node) -> None:
    if node.is_mapping or node.is_list:
        for child in node.items() if node.is_list else node.mapping().values():
            _warn_of_lost_zeros(child)
    elif isinstance(number := node.data(), float) and re.fullmatch(r"[0-9]+\.[0-9]+0", node.text()):
        log.warning(f"{node.place}: {node.text()} is the number {number:g}, as in Helm; if it is a version, quote it")


def _assigned(assignment: str) -> dict[str, Any]:
    path, equals, text = assignment.partition("=")
    if not equals or not path or "[" in path:
        raise UsageError(f"--set {path}: write KEY.KEY=VALUE, and give lists with --values")
    if len(keys := re.split(r"(?<!\\)\.", path)) > yamldoc.MAX_DEPTH:
        raise UsageError(f"--set {keys[0]}: nested deeper than the limit of {yamldoc.MAX_DEPTH}")
    value: Any = (
        int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else _WORDS.get(text, text.replace("\\,", ","))
    )
    for key in reversed(keys):
        value = {key.replace("\\.", "."): value}
    return dict(value)


def _merged(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in overlay.items()
    }
