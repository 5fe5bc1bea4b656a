"""Numbers, which Go holds as an int64 or a float64, and compares in the type of the value."""

import math
from typing import Any, TypeGuard

_LARGEST_EXACT_FLOAT = 2**53 - 1
_LARGEST_FLOAT32 = 3.4028235e38
_TOLERANCE = 1e-9


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def is_integer(value: object) -> bool:
    return is_number(value) and (_is_int64(value) or _is_nearly_whole(value))


def fits(number: float, schema: dict[str, Any]) -> bool:
    """Whether the schema's type and format can hold it. That is asked of the schema's own bounds too."""
    if schema.get("x-kubernetes-int-or-string"):
        return True
    if schema.get("type") == "integer":
        limit = 2**31 if schema.get("format") == "int32" else 2**63
        return number == int(number) and -limit <= number < limit
    if schema.get("type") == "number" and schema.get("format") == "float":
        return abs(number) <= _LARGEST_FLOAT32
    return True


def in_type_of(value: float, other: float) -> float:
    """Beside an integer, a number loses its fraction."""
    return int(other) if _is_int64(value) else other


def is_multiple(value: float, factor: float) -> bool:
    factor = in_type_of(value, factor)
    if factor <= 0:
        return False
    return value % factor == 0 if _is_int64(value) else _is_nearly_whole(value / factor)


def _is_int64(number: float) -> bool:
    return isinstance(number, int) and -(2**63) <= number < 2**63


def _is_nearly_whole(number: float) -> bool:
    return abs(number) <= _LARGEST_EXACT_FLOAT and math.isclose(number, round(number), rel_tol=_TOLERANCE)
