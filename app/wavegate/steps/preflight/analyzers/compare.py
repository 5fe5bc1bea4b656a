"""jsonCompare and yamlCompare: a part of a collected file against a value."""

import json
import re
from collections.abc import Callable
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.core.results import Level
from wavegate.core.text import shorten
from wavegate.formats import json_shapes, yamldoc
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.outcomes import CheckOutcome, by_truth
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.check import PreflightCheck, collected_files


def json_compare(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    json_path = spec["jsonPath"].text().strip()

    def is_equal(document: Any, path: str, expected: Any) -> bool:
        actual = at_json_path(document, json_path) if json_path and not path else at_path(document, path)
        if isinstance(actual, list) and isinstance(expected, list):
            return sorted(map(_canonical, actual)) == sorted(map(_canonical, expected))
        return _canonical(actual) == _canonical(expected)

    return _check(spec, outcomes, "Json Compare", _read_json, is_equal)


def yaml_compare(spec: Node, outcomes: list[CheckOutcome]) -> PreflightCheck:
    def is_equal(document: Any, path: str, expected: Any) -> bool:
        return same(at_path(document, path), expected)

    return _check(spec, outcomes, "Yaml Compare", read_yaml, is_equal)


def same(left: Any, right: Any) -> bool:
    """Compare values and their types, as in Python True == 1 == 1.0."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


def at_path(document: Any, path: str) -> Any:
    """`items.[0].metadata.name`. Only the last key may be missing."""
    value = document
    for segment in path.split(".") if path else ():
        if index := re.fullmatch(r"\[([0-9]{1,9})\]", segment):
            if not isinstance(value, list) or int(index[1]) >= len(value):
                raise ValueError(f"{path}: there is no item {segment}")
            value = value[int(index[1])]
        elif isinstance(value, dict):
            value = value.get(segment)
        else:
            raise ValueError(f"{path}: there is nothing to look up {segment} in")
    return value


def at_json_path(document: Any, expression: str) -> Any:
    """kubectl's `{.items[*].name}`. A single match is unwrapped."""
    import jsonpath

    inner = expression.removeprefix("{").removesuffix("}").strip().removeprefix("$")
    # Outside brackets, kubectl takes any key after a dot, and a dot before a bracket.
    inner = re.sub(r"\[[^]]*]|\.\.\w*|\.((?:\\\.|[^.[\]*{}\s])+)|\.(?=\[)", _standard_step, inner)
    try:
        found = jsonpath.findall("$" + inner, json.dumps(document) if isinstance(document, str) else document)
    except jsonpath.JSONPathError as error:
        raise ValueError(f"bad jsonPath {expression!r}: {error.args[0]}") from error
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"bad jsonPath {shorten(expression)!r}: {error}") from error
    return found[0] if len(found) == 1 else found


def _standard_step(step: re.Match[str]) -> str:
    if step[1]:
        return "[" + json.dumps(step[1].replace("\\.", ".")) + "]"
    return "" if step[0] == "." else step[0]


def read_yaml(text: bytes, origin: str) -> Any:
    try:
        return next((document.data() for document in yamldoc.read_documents(text, origin)), None)
    except UsageError as error:
        raise ValueError(str(error)) from error


def _read_json(text: bytes, origin: str) -> Any:
    return json_shapes.loads(text, object, origin)


def _canonical(value: Any) -> str:
    """With every number a float, as Go reads JSON."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def _check(
    spec: Node,
    outcomes: list[CheckOutcome],
    title: str,
    read: Callable[[bytes, str], Any],
    is_equal: Callable[[Any, str, Any], bool],
) -> PreflightCheck:
    collector, path, value = spec["collectorName"].text(), spec["path"].text().strip(), spec["value"].text()
    file_name = paths.join(collector, required(spec["fileName"]))

    def judge(files: Files) -> CheckOutcome:
        document = read(files[file_name], file_name)
        equal = is_equal(document, path, read(value.encode(), "value"))
        found = f"{file_name} {'has' if equal else 'does not have'} the value"
        return by_truth(outcomes, result=equal, found=found, otherwise=Level.FAIL, context=document)

    source = collected_files(paths.literal(file_name), at_least_one="a collector that writes it")
    return PreflightCheck(collector or title, (source,), judge)
