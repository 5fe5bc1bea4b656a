"""Sprig's arithmetic: signed 64-bit integers, and zero for whatever is no number."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

from wavegate.formats.yamldoc.typed import typed_scalar


def _wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _integer(value: Any) -> int:
    if isinstance(value, str) and re.match(r"[-+]?[0-9]", value):
        value = typed_scalar(value)
    return _wrapped(int(value)) if isinstance(value, int | float) else 0


def _float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return 0.0


def _quotient(left: Any, right: Any) -> int:
    """Go rounds toward zero, and Python down."""
    dividend, divisor = _integer(left), _integer(right)
    size = abs(dividend) // abs(divisor)
    return _wrapped(size if (dividend < 0) == (divisor < 0) else -size)


def _in_decimal(operation: Callable[[Decimal, Decimal], Decimal]) -> Callable[..., float]:
    """So that 0.1 and 0.2 make 0.3."""
    return lambda *numbers: float(reduce(operation, (Decimal(repr(_float(each))) for each in numbers)))


def _round(value: Any, places: int, threshold: float = 0.5) -> float:
    """As in Sprig, a negative number is always rounded down."""
    scale = math.pow(10, places)
    scaled = _float(value) * scale
    return (math.ceil(scaled) if math.modf(scaled)[0] >= threshold else math.floor(scaled)) / scale


ARITHMETIC: dict[str, Any] = {
    "add": lambda *numbers: _wrapped(sum(map(_integer, numbers))),
    "add1": lambda number: _wrapped(_integer(number) + 1),
    "add1f": lambda number: _in_decimal(operator.add)(number, 1),
    "addf": _in_decimal(operator.add),
    "atoi": lambda text: int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else 0,
    "ceil": lambda number: float(math.ceil(_float(number))),
    "div": _quotient,
    "divf": _in_decimal(operator.truediv),
    "float64": _float,
    "floor": lambda number: float(math.floor(_float(number))),
    "int": _integer,
    "int64": _integer,
    "max": lambda *numbers: max(map(_integer, numbers)),
    "maxf": lambda *numbers: max(map(_float, numbers)),
    "min": lambda *numbers: min(map(_integer, numbers)),
    "minf": lambda *numbers: min(map(_float, numbers)),
    "mod": lambda left, right: _wrapped(_integer(left) - _quotient(left, right) * _integer(right)),
    "mul": lambda *numbers: reduce(lambda left, right: _wrapped(left * right), map(_integer, numbers)),
    "mulf": _in_decimal(operator.mul),
    "round": _round,
    "sub": lambda left, right: _wrapped(_integer(left) - _integer(right)),
    "subf": _in_decimal(operator.sub),
}
