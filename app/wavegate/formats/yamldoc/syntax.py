"""YAML's syntax, the types of its scalars, and how much a document may hold.

Only this touches PyYAML. Its own composer has no limits, and deep nesting crashes it, so only its parser is used.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import yaml

from wavegate.core import inputs
from wavegate.core.errors import UsageError

T = TypeVar("T")

MAX_DEPTH = 100
MAX_NODES = 250_000
"""In one document, counting what its aliases stand for."""
_BYTES_PER_VALUE = 8
"""Real manifests take twice that or more, so a List of any size that can be read fits, and an alias bomb does not."""

REPEATED_KEY = "this key appears twice"
NULLS = frozenset({"", "~", "null", "Null", "NULL"})

_BOOLEANS = {
    spelling: value
    for words, value in ((("true", "yes", "on"), True), (("false", "no", "off"), False))
    for word in words
    for spelling in (word, word.upper(), word.title())
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,18}|0o?[0-7]{1,20}|0x[0-9a-fA-F]{1,16})")
_BARE_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null"))
_CHARACTERS_PER_VALUE = 64
_GO_NUMBER = r"[-+]?(0[xXoObB][0-9a-fA-F_]+|([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?)$"


def most_values(position: int) -> int:
    """In all the documents of a file up to here. It grows as the file is read, so that a flood is refused early."""
    return MAX_NODES + position // _BYTES_PER_VALUE


def too_many(origin: str, line: int, limit: int) -> UsageError:
    return UsageError(f"{origin}:{line}: more than {limit} values in one document or file, aliases expanded")


def too_deep(origin: str, line: int) -> UsageError:
    return UsageError(f"{origin}:{line}: nested deeper than the limit of {MAX_DEPTH}")


def typed_scalar(text: str) -> str | bool | int | float:
    """Type an unquoted scalar as Kubernetes does. Dates, `1:30` and `=` stay text."""
    if text[:1] not in "+-.0123456789":
        return _BOOLEANS.get(text, text)
    if _INTEGER.fullmatch(text):
        return int(text, 8 if _BARE_OCTAL.fullmatch(text) else 0)
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return text


class _Anchored(NamedTuple):
    value: Any
    size: int
    height: int


class _Dumper(yaml.SafeDumper):
    """Also quotes the text that PyYAML would read back as text, but Go's parsers as a boolean or a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("[yYnN]$"), "yYnN")
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(_GO_NUMBER), "-+.0123456789")


class _BlockDumper(_Dumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def dump(data: object, *, blocks: bool = False) -> str:
    """With `blocks`, text of several lines stays so."""
    dumper = _BlockDumper if blocks else _Dumper
    # A lone scalar gets an end-of-document mark from PyYAML, and from no other writer.
    return yaml.dump(data, Dumper=dumper, sort_keys=False, width=2**20).removesuffix("...\n")


def line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def is_plain(event: Any) -> bool:
    """Whether a scalar's text decides its type: it has neither quotes nor a tag that makes it text."""
    return bool(event.implicit[0]) if event.tag is None else event.tag in _TYPED_TAGS


def assemble(
    data: bytes,
    origin: str,
    scalar: Callable[[Any, bool], T],
    collection: Callable[[Any, list[T], bool], T],
    limit: int = sys.maxsize,
) -> Iterator[tuple[int, T]]:
    """Yield the first line and the value of each document, which may hold `limit` values.

    `scalar` is given an event, and whether it is a key. `collection` is given the opening event, the children, and
    whether they are a mapping's keys and values in turn.
    """
    events = iter(getattr(yaml, "CSafeLoader", yaml.SafeLoader)(data).get_event, None)
    count = 0
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                # A document's start and end cost as much to read as two values.
                line, value, count = _document(events, origin, scalar, collection, limit, count + 2)
                yield line, value
    except yaml.MarkedYAMLError as error:
        # Not str(error): that may quote the line, and the line may be a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{origin}:{line}: not valid YAML: {error.problem}{_unseen(data, line)}") from error
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{origin}: not UTF-8 or UTF-16 text: {error.reason} at byte {error.position}") from error


def _unseen(data: bytes, line: int) -> str:
    """Name a cause that an editor does not show, if there is one on this line or the one before."""
    try:
        text = inputs.decode(data, "")
    except UsageError:
        return ""
    lines = [found[0] for found in islice(re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text), max(0, line - 2), line)]
    if any(each.lstrip(" ").startswith("\t") for each in lines):
        return "; indent with spaces, not tabs"
    return "; there is a no-break space here or just above" if any("\xa0" in each for each in lines) else ""


def _document(
    events: Iterator[Any],
    origin: str,
    scalar: Callable[[Any, bool], T],
    collection: Callable[[Any, list[T], bool], T],
    limit: int,
    earlier: int,
) -> tuple[int, T, int]:
    """One flat loop over plain tuples, because a set of CRDs is a million events. Values count on from `earlier`."""
    anchors: dict[str, _Anchored] = {}
    outer: list[tuple[Any, list[T], bool, int, int]] = []
    children: list[T] = []
    in_mapping = False
    start = None
    count, allowed = earlier, min(earlier + limit, most_values(0))
    height = 0  # of the tallest among the children
    for event in events:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = scalar(event, in_mapping and not len(children) % 2)
            count += 1
            if event.anchor:
                # By its length, or a few aliases of a long text could stand for gigabytes.
                anchors[event.anchor] = _Anchored(value, 1 + len(event.value) // _CHARACTERS_PER_VALUE, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            outer.append((event, children, in_mapping, count, height))
            children, in_mapping, height = [], kind is yaml.MappingStartEvent, 0
            _check_depth(len(outer), origin, event)
            continue
        elif kind is yaml.AliasEvent:
            value, size, own_height = _aliased(anchors, event, origin)
            count, height = count + size, max(height, own_height)
            _check_depth(len(outer) + own_height, origin, event)
        else:
            own_height = height + 1
            value = collection(outer[-1][0], children, in_mapping)
            start, children, in_mapping, count_before, height = outer.pop()
            count, height = count + 1, max(height, own_height)
            if start.anchor:
                length = (event.end_mark.index - start.start_mark.index) // _CHARACTERS_PER_VALUE
                anchors[start.anchor] = _Anchored(value, count - count_before + length, own_height)
        if count > allowed:
            allowed = _allowance(count, earlier, limit, origin, event)
        if not outer:
            return line_of(start or event), value, count
        children.append(value)
    raise UsageError(f"{origin}: not valid YAML: the document does not end")


def _allowance(count: int, earlier: int, limit: int, origin: str, event: Any) -> int:
    if count - earlier > limit:
        raise too_many(origin, line_of(event), limit)
    if count > (in_file := most_values(event.end_mark.index)):
        raise too_many(origin, line_of(event), in_file)
    return min(earlier + limit, in_file)


def _aliased(anchors: dict[str, _Anchored], event: Any, origin: str) -> _Anchored:
    if event.anchor not in anchors:
        raise UsageError(f"{origin}:{line_of(event)}: not valid YAML: an alias has no anchor before it")
    return anchors[event.anchor]


def _check_depth(depth: int, origin: str, event: Any) -> None:
    if depth > MAX_DEPTH:
        raise too_deep(origin, line_of(event))
