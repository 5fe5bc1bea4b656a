"""The functions that a template may call. As in Sprig, the piped value is the last argument."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from wavegate.core import inputs
from wavegate.formats.go_templates import Absent, KubeVersion
from wavegate.formats.go_templates.arithmetic import ARITHMETIC
from wavegate.formats.go_templates.constraints import semver_compare
from wavegate.formats.go_text.json_text import go_json
from wavegate.formats.go_text.yaml_text import go_yaml

LONGEST_TEXT = inputs.MAX_BYTES
_WIDEST_VERB = 999
_MOST_PIECES = 100_000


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
    check_length(len(separator) * len(values or ()))
    return separator.join(map(show, values or ()))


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


FUNCTIONS: dict[str, Any] = {
    **ARITHMETIC,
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
    "has": lambda value, values: value in (values or ()),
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
    "print": lambda *values: "".join(map(show, values)),
    "printf": _printf,
    "quote": lambda value: json.dumps(_text(value), ensure_ascii=False),
    "replace": _replace,
    "required": lambda message, value: _fail(message) if value in (None, "") else value,
    "semverCompare": semver_compare,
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
