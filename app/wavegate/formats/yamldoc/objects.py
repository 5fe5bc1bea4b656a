"""Manifests as plain data, from YAML or JSON."""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.text import shorten
from wavegate.formats.yamldoc.syntax import (
    MAX_DEPTH,
    MAX_NODES,
    NULLS,
    REPEATED_KEY,
    assemble,
    is_plain,
    line_of,
    most_values,
    too_deep,
    too_many,
    typed_scalar,
)

_Mapper = Callable[[list[tuple[Any, Any]]], dict[Any, Any]]

_MERGE = object()
_SEPARATORS = ",[{"
_STRING_OR_SEPARATOR = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([,\[{])')
_SPACE = re.compile(r"[ \t\r\n]*")


def read_objects(data: bytes, origin: str, *, last_key_wins: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield the first line and the data of each document that is not empty, typed as Kubernetes types it.

    An alias is the very object that its anchor is, so copy before changing anything.
    `last_key_wins` reads a repeated key as Go's tools do, for files that the user did not write and cannot mend.
    """
    inputs.check_size(data, origin)
    mapping: _Mapper = dict if last_key_wins else _mapping
    documents = _json_documents(data, origin, mapping) or assemble(
        data, origin, partial(_scalar, origin), partial(_collection, origin, mapping)
    )
    yield from ((line, value) for line, value in documents if value is not None)


def _scalar(origin: str, event: Any, is_key: bool) -> Any:
    text = event.value
    if not text and (event.tag or "").startswith("!"):
        # Such as a password, which would silently become empty.
        raise UsageError(f"{origin}:{line_of(event)}: a value that starts with an exclamation mark needs quotes")
    if is_key:
        # Schemas repeat a few keys thousands of times.
        return _MERGE if text == "<<" and is_plain(event) else sys.intern(text)
    if not is_plain(event):
        return text
    return None if text in NULLS else typed_scalar(text)


def _collection(origin: str, mapping: _Mapper, start: Any, children: list[Any], is_mapping: bool) -> Any:
    if not is_mapping:
        return children
    keys = children[::2]
    try:
        if any(type(key) is not str and key is not _MERGE for key in keys):
            raise ValueError("a key is not text; if this is a template, render it first")
        own = mapping(list(zip(keys, children[1::2], strict=True)))
        return _merged(own) if _MERGE in own else own
    except ValueError as error:
        raise UsageError(f"{origin}:{line_of(start)}: {error}") from error


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"{'<<' if key is _MERGE else shorten(key, 80)}: {REPEATED_KEY}")
    return mapping


def _merged(own: dict[Any, Any]) -> dict[str, Any]:
    merge = own.pop(_MERGE)
    for source in merge if isinstance(merge, list) else [merge]:
        if not isinstance(source, dict):
            raise ValueError("<<: only mappings can be merged")
        own |= {key: value for key, value in source.items() if key not in own}
    return own


def json_text(data: bytes, origin: str) -> str | None:
    """None unless this is JSON, which libyaml reads slowly, and not at all if it has surrogate escapes."""
    encoding = json.detect_encoding(data)
    if not data[:4096].decode(encoding, "ignore").lstrip().startswith(("{", "[")):
        return None
    try:
        # Checked first, as YAML may begin like JSON. Nothing is kept, so that only one document is ever in memory.
        text = data.decode(encoding)
        _check_count(text, origin)
        for _ in _values(text, origin, json.JSONDecoder(object_pairs_hook=len)):
            pass
    except UnicodeDecodeError:
        return None
    except json.JSONDecodeError as error:
        if not origin.lower().endswith(".json"):
            return None
        raise UsageError(f"{origin}:{error.lineno}: not valid JSON: {error.msg.removesuffix(' at')}") from error
    return text


def _json_documents(data: bytes, origin: str, mapping: _Mapper) -> Iterator[tuple[int, Any]] | None:
    if (text := json_text(data, origin)) is None:
        return None
    decoder = json.JSONDecoder(object_pairs_hook=mapping, parse_float=_finite, parse_constant=_finite)
    return ((line, _within_depth(value, origin, line)) for line, value in _values(text, origin, decoder))


def _values(text: str, origin: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """One after another, as jq prints them."""
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError as error:
            raise too_deep(origin, line) from error
        except json.JSONDecodeError:
            raise
        except ValueError as error:
            raise UsageError(f"{origin}:{line}: {error}") from error
        yield line, value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not valid JSON: a number is not finite")
    return number


def _check_count(text: str, origin: str) -> None:
    """Before decoding, which would build them all. A comma or an opening bracket comes before each value."""
    if sum(map(text.count, _SEPARATORS)) <= MAX_NODES:
        return
    positions = (found.end() for found in _STRING_OR_SEPARATOR.finditer(text) if found.lastindex)
    for count, position in enumerate(positions, 1):
        if count > MAX_NODES and count > most_values(position):
            raise too_many(origin, text.count("\n", 0, position) + 1, most_values(position))


def _within_depth(document: Any, origin: str, line: int) -> Any:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        collections = [each for each in level if isinstance(each, dict | list)]
        if not collections:
            return document
        level = [child for each in collections for child in (each.values() if isinstance(each, dict) else each)]
    raise too_deep(origin, line)
