"""Checks the shape of other people's JSON as it is read, so that a later KeyError or TypeError can only be our bug.

A shape is a type, a list that holds the shape of every item, or a dict of shapes by key. There, a key that ends in `?`
may be missing or null, and `*` stands for every key. Keys that the shape does not name are allowed.
"""

import json
from typing import Any


class ShapeError(ValueError):
    def __init__(self, origin: str, problem: str, missing_key: str = "") -> None:
        super().__init__(f"{origin} is not as expected: {problem}")
        self.missing_key = missing_key


def loads(text: bytes, shape: Any, origin: str) -> Any:
    """Decode JSON that must have this shape, or raise ValueError."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{origin} is not JSON: {error}") from error
    check(value, shape, origin)
    return value


def check(value: Any, shape: Any, origin: str, path: str = "") -> None:
    """Raise ShapeError unless the value has this shape. The message names the field, but never quotes a value."""
    wanted: Any = type(shape) if isinstance(shape, list | dict) else shape
    if not isinstance(value, wanted):
        raise ShapeError(origin, f"{path or 'its top level'} has the wrong type")
    if isinstance(shape, list):
        for index, item in enumerate(value):
            check(item, shape[0], origin, f"{path}[{index}]")
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            for name in value if key == "*" else [key.removesuffix("?")]:
                if key.endswith("?") and value.get(name) is None:
                    continue
                if name not in value:
                    raise ShapeError(origin, f"{path}.{name} is missing", name)
                check(value[name], inner, origin, f"{path}.{name}")
