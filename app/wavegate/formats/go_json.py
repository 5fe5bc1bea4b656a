"""JSON as Go's encoding/json writes it."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NoReturn

_ESCAPED = {ord(char): f"\\u{ord(char):04x}" for char in "<>&\u2028\u2029"}
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_STRING_OR_FLOAT = re.compile(rf"{_STRING}|(-?[0-9]++[.e][-+.e0-9]++)")
_TOKEN = re.compile(rf"{_STRING}|\[\s*+\]|\{{\s*+\}}|[][{{}},:]|[-+.\w]++")


def go_json(value: object, *, indent: str | None = "  ", sort_keys: bool = False) -> bytes:
    """Go sorts the keys of a map, and keeps the order of a struct's fields."""
    separators = (",", ": " if indent else ":")
    text = json.dumps(value, indent=indent, separators=separators, ensure_ascii=False, sort_keys=sort_keys)
    if re.search(r"[0-9](?:\.0\b|e[-+])", text):
        text = _STRING_OR_FLOAT.sub(lambda token: _float(token[1]) if token[1] else token[0], text)
    return text.translate(_ESCAPED).encode(errors="replace")


def _float(text: str) -> str:
    if float(text) == 0 or 1e-6 <= abs(float(text)) < 1e21:
        return f"{Decimal(text).normalize():f}"
    return text.replace("e-0", "e-")


def reindented(text: str, depth: int) -> Iterator[bytes]:
    """Someone else's JSON, in pieces, with its numbers and escapes spelt as they were. Nothing if it is not JSON."""
    try:
        json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError):
        return
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "["):
            depth += 1
            token += "\n" + "  " * depth
        elif token in ("}", "]"):
            depth -= 1
            token = "\n" + "  " * depth + token
        elif token == ",":
            token += "\n" + "  " * depth
        elif token == ":":
            token += " "
        elif token[0] in "{[":
            token = token[0] + token[-1]
        yield token.translate(_ESCAPED).encode()


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
