"""The functions that a template may call. As in Sprig, the piped value is the last argument."""

import base64
import json
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from wavegate.core import inputs
from wavegate.formats.go_json import go_json
from wavegate.formats.go_templates import Absent, KubeVersion
from wavegate.formats.go_yaml import go_yaml
from wavegate.formats.semantic_version import parse_version
from wavegate.formats.yamldoc.syntax import typed_scalar

if TYPE_CHECKING:
    from semver import Version

LONGEST_TEXT = inputs.MAX_BYTES
_WIDEST_VERB = 999
_MOST_PIECES = 100_000
_CONSTRAINT_TERM = (
    r"(>=|=>|<=|=<|!=|~>|[<>=~^]|) ?v?((?:[0-9]{1,9}|[xX*])(?:\.(?:[0-9]{1,9}|[xX*])){0,2})(-[-.\w]+)?(?:\+[-.\w]+)?"
)
_LONGEST_CONSTRAINT = 512


def show(value: Any) -> str:
    """As Go prints it."""
    if value is None:
        return "<no value>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, KubeVersion):
        return str(value["Version"])
    if isinstance(value, Mapping):
        return f"map[{' '.join(f'{key}:{show(value[key])}' for key in sorted(value))}]"
    return f"[{' '.join(map(show, value))}]" if isinstance(value, list | tuple) else str(value)


def check_length(length: int) -> None:
    """Refuse a text of this length. Call it before making the text, which could use up the memory."""
    if length > LONGEST_TEXT:
        raise ValueError(f"a value is too long for the limit of {LONGEST_TEXT // 2**20} MiB")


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


def _semver_compare(constraint: str, text: str) -> bool:
    """Its constraints are Helm's, and not troubleshoot's ranges: `>=1.25-0`, `^1.2`, `~1.2.3`, `1 - 2`."""
    if (version := parse_version(text)) is None:
        raise ValueError(f"{text!r} is not a version")
    if len(constraint) > _LONGEST_CONSTRAINT:
        raise ValueError(f"a version constraint is longer than the limit of {_LONGEST_CONSTRAINT} characters")
    spaced = " ".join(constraint.replace(",", " ").split())
    holds = False
    for alternative in re.sub(r"([^\s|]+) - ([^\s|]+)", r">=\1 <=\2", spaced).split("||"):
        terms = re.findall(_CONSTRAINT_TERM, alternative)
        if not terms or re.sub(_CONSTRAINT_TERM, "", alternative).strip():
            raise ValueError(f"{constraint!r} is not a version constraint")
        # A pre-release counts only where the constraint names one, hence the customary -0.
        if not version.prerelease or any(suffix for _, _, suffix in terms):
            holds = holds or all(_meets(version, *term) for term in terms)
    return holds


def _meets(version: "Version", sign: str, release: str, suffix: str) -> bool:
    given = [int(part) for part in re.split(r"[xX*]", release)[0].split(".") if part]
    lowest = ".".join(map(str, [*given, 0, 0, 0][:3])) + suffix

    def shares(count: int) -> bool:
        return [version.major, version.minor, version.patch][:count] == given[:count]

    order = version.compare(lowest)
    # With a number left out, it stands for the whole series.
    equal = order == 0 if len(given) == 3 else order >= 0 and shares(len(given))
    if sign in ("~", "~>"):
        return order >= 0 and shares(min(len(given), 2))
    if sign == "^":
        return order >= 0 and shares(next((index + 1 for index, part in enumerate(given) if part), len(given)))
    if sign == "!=":
        return not equal
    if equal:
        return sign not in ("<", ">")
    return ("<" if order < 0 else ">") in sign


def _text(value: Any) -> str:
    return "" if value is None else show(value)


def _printf(pattern: str, *values: Any) -> str:
    check_length(pattern.count("%") * _WIDEST_VERB)
    remaining = iter(values)

    def convert(verb: re.Match[str]) -> str:
        flags, kind = verb.groups()
        if kind == "%":
            return "%"
        value = next(remaining, None)
        if kind in "dfgx":
            value = 0 if isinstance(value, Absent) else value
            return f"%{flags}{kind}" % (value,)
        return f"%{flags}s" % (json.dumps(show(value), ensure_ascii=False) if kind == "q" else show(value))

    return re.sub(r"%([-+0]?[0-9]{0,3}(?:\.[0-9]{1,2})?)([%dfgqstvx])", convert, pattern)


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        if isinstance(value, Absent):
            break
        value = value.get(key) if isinstance(value, Mapping) else value[key]
    return value


def _dig(*arguments: Any) -> Any:
    *keys, fallback, value = arguments
    for key in keys:
        if not isinstance(value, Mapping) or key not in value:
            return fallback
        value = value[key]
    return value


def _indent(width: int, text: str) -> str:
    check_length(width * (text.count("\n") + 1))
    return " " * width + text.replace("\n", "\n" + " " * width)


def _join(separator: str, values: Any) -> str:
    """As in Sprig, a lone value is a list of one, and nulls are left out."""
    items = values if isinstance(values, list | tuple) else [values]
    check_length(len(separator) * len(items))
    return separator.join(show(each) for each in items if each is not None)


def _print(*values: Any) -> str:
    """Go puts a space between two values if neither is text."""
    pieces = []
    for before, value in pairwise(("", *values)):
        if not isinstance(before, str) and not isinstance(value, str):
            pieces.append(" ")
        pieces.append(show(value))
    return "".join(pieces)


def _replace(old: str, new: str, text: str) -> str:
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _split(separator: str, text: str) -> list[str]:
    if len(pieces := text.split(separator, _MOST_PIECES)) > _MOST_PIECES:
        raise ValueError(f"splitList gives more than the limit of {_MOST_PIECES} pieces")
    return pieces


def _fail(message: str) -> Any:
    raise ValueError(message)


def _same(left: Any, right: Any) -> bool:
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


_ARITHMETIC: dict[str, Any] = {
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
"""Sprig's: signed 64-bit integers, and zero for whatever is no number."""


FUNCTIONS: dict[str, Any] = {
    **_ARITHMETIC,
    "b64dec": lambda text: base64.b64decode(text).decode(),
    "b64enc": lambda text: base64.b64encode(text.encode()).decode(),
    "coalesce": lambda *values: next(filter(None, values), None),
    "contains": lambda part, text: part in text,
    "default": lambda fallback, value=None: value or fallback,
    "dict": lambda *pairs: dict(zip(pairs[::2], pairs[1::2], strict=True)),
    "dig": _dig,
    "empty": lambda value: not value,
    "eq": lambda left, *others: any(_same(left, other) for other in others),
    "fail": _fail,
    "first": lambda values: values[0] if values else None,
    "ge": lambda left, right: left >= right,
    "get": lambda mapping, key: mapping.get(key, ""),
    "gt": lambda left, right: left > right,
    "has": lambda value, values: any(_same(value, each) for each in values or ()),
    "hasKey": lambda mapping, key: key in (mapping or {}),
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "indent": _indent,
    "index": _index,
    "join": _join,
    "keys": lambda mapping: sorted(mapping),
    "last": lambda values: values[-1] if values else None,
    "le": lambda left, right: left <= right,
    "len": len,
    "list": lambda *values: list(values),
    "lower": str.lower,
    "lt": lambda left, right: left < right,
    "ne": lambda left, right: not _same(left, right),
    "nindent": lambda width, text: "\n" + _indent(width, text),
    "not": lambda value: not value,
    "print": _print,
    "printf": _printf,
    "quote": lambda value: json.dumps(_text(value), ensure_ascii=False),
    "replace": _replace,
    "required": lambda message, value: _fail(message) if value in (None, "") else value,
    "semverCompare": _semver_compare,
    "splitList": _split,
    "squote": lambda value: f"'{_text(value)}'",
    "ternary": lambda if_true, if_false, condition: if_true if condition else if_false,
    "title": lambda text: re.sub(r"\b\w", lambda letter: letter[0].upper(), text),
    "toJson": lambda value: go_json(value, indent=None, sort_keys=True).decode(),
    "toPrettyJson": lambda value: go_json(value, sort_keys=True).decode(),
    "toString": show,
    "toYaml": lambda value: go_yaml(value).removesuffix("\n"),
    "trim": str.strip,
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trunc": lambda length, text: text[:length] if length >= 0 else text[length:],
    "upper": str.upper,
}
