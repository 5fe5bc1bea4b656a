"""Documents whose values know their place, so that every complaint names the file, line and field.

Scalars stay text until a caller asks for a type, so `1.10` keeps its zero and `when: true` needs no quotes.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_boolean
from wavegate.core.text import suggestion
from wavegate.formats.yamldoc.objects import json_text
from wavegate.formats.yamldoc.syntax import (
    MAX_DEPTH,
    MAX_NODES,
    NULLS,
    REPEATED_KEY,
    assemble,
    is_plain,
    line_of,
    too_deep,
    too_many,
    typed_scalar,
)

T = TypeVar("T")

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}\n]|[-+.\w]+')


class _Raw(NamedTuple):
    line: int
    value: "str | list[_Raw] | tuple[_Raw, ...] | None"
    """A list is a sequence. A tuple is a mapping, with keys and values in turn."""
    quoted: bool = False


class Node:
    """A value and where it came from. A missing key gives a null node, which reads as empty."""

    def __init__(self, raw: _Raw, origin: str, path: str = "") -> None:
        self._raw = raw
        self.origin = origin
        self.path = path

    @property
    def is_null(self) -> bool:
        return self._raw.value is None

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._raw.value, tuple)

    @property
    def is_list(self) -> bool:
        return isinstance(self._raw.value, list)

    @property
    def is_typed(self) -> bool:
        """Whether Kubernetes reads it as a number or a boolean, and not as text."""
        value = self._raw.value
        return isinstance(value, str) and not self._raw.quoted and not isinstance(typed_scalar(value), str)

    @property
    def line(self) -> int:
        """Of its key, if it has one."""
        return self._raw.line

    @property
    def place(self) -> str:
        return f"{self.origin}:{self._raw.line}" + (f": {self.path}" if self.path else "")

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.place}: {problem}")

    def text(self) -> str:
        if isinstance(self._raw.value, list | tuple):
            raise self._mismatch("text")
        return self._raw.value or ""

    def parsed(self, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.text())
        except ValueError as error:
            raise self.error(str(error)) from error

    def boolean(self) -> bool:
        return bool(self.text()) and self.parsed(parse_boolean)

    def integer(self) -> int:
        if not re.fullmatch(r"[0-9]{0,18}", text := self.text().strip()):
            raise self.error(f"{text!r} is not a whole number")
        return int(text or 0)

    def items(self) -> list["Node"]:
        values = self._raw.value
        if values is None:
            return []
        if not isinstance(values, list):
            raise self._mismatch("a list")
        return [Node(raw, self.origin, f"{self.path}[{index}]") for index, raw in enumerate(values)]

    def pairs(self) -> list[tuple[str, "Node"]]:
        """A mapping as written, for where a repeated key does no harm."""
        values = self._raw.value
        if values is None:
            return []
        if not isinstance(values, tuple):
            raise self._mismatch("a mapping")
        keys = [Node(raw, self.origin, self.path).text() for raw in values[::2]]
        return [
            (key, self._child(key, value._replace(line=raw.line)))
            for key, raw, value in zip(keys, values[::2], values[1::2], strict=True)
        ]

    def mapping(self, *, last_key_wins: bool = False) -> dict[str, "Node"]:
        own: dict[str, Node] = {}
        for key, node in self.pairs():
            if key in own and not last_key_wins:
                # Keeping only one of them would silently drop a check or a setting.
                raise node.error(REPEATED_KEY)
            own[key] = node
        if (merge := own.pop("<<", None)) is not None:
            for source in merge.items() if merge.is_list else [merge]:
                for key, node in source.mapping().items():
                    own.setdefault(key, self._child(key, node._raw))
        return own

    def texts(self) -> list[str]:
        return [item.text() for item in self.items()]

    def text_mapping(self) -> dict[str, str]:
        return {key: node.text() for key, node in self.mapping().items()}

    def data(self, always_text: Collection[str] = (), *, typed: bool = True) -> Any:
        """Plain data, with unquoted scalars typed as Kubernetes types them, except below the keys in `always_text`."""
        if self.is_mapping:
            return {
                key: node.data(always_text, typed=typed and key not in always_text)
                for key, node in self.mapping().items()
            }
        if self.is_list:
            return [item.data(always_text, typed=typed) for item in self.items()]
        if self.is_null:
            return None
        return typed_scalar(self.text()) if typed and not self._raw.quoted else self.text()

    def __getitem__(self, key: str) -> "Node":
        return self.mapping().get(key) or self._child(key, _Raw(self._raw.line, None))

    def unknown_keys(self, known: Collection[str]) -> list[str]:
        """Describe each key that is not among the known ones."""
        return [
            f"{node.place}: unknown key{suggestion(key, known)}"
            for key, node in self.mapping().items()
            if key not in known
        ]

    def _child(self, key: str, raw: _Raw) -> "Node":
        return Node(raw, self.origin, f"{self.path}.{key}" if self.path else key)

    def _mismatch(self, wanted: str) -> UsageError:
        found = "a mapping" if self.is_mapping else "a list" if self.is_list else "text"
        return self.error(f"expected {wanted}, found {found}")


def only_document(documents: list[Node], origin: str) -> Node:
    if len(documents) != 1:
        raise UsageError(f"{origin}: expected one YAML document, found {len(documents)}")
    return documents[0]


def read_file(path: str) -> list[Node]:
    return read_documents(inputs.read_file(path), path)


def read_documents(data: bytes, origin: str) -> list[Node]:
    """Read every document that is not empty. UTF-16 is recognised by its byte-order mark."""
    inputs.check_size(data, origin)
    try:
        documents = [raw for _, raw in assemble(data, origin, _scalar, _collection, MAX_NODES)]
    except UsageError:
        # Not all JSON is YAML: several values in a row, as jq prints them, or a surrogate escape.
        if (text := json_text(data, origin)) is None:
            raise
        documents = list(_json_documents(text, origin))
    return [Node(raw, origin) for raw in documents if raw.value is not None]


def _json_documents(text: str, origin: str) -> Iterator[_Raw]:
    """Walk text that is known to be JSON, as the decoder keeps neither lines nor a number's spelling."""
    line, count = 1, 0
    unclosed: list[tuple[int, list[_Raw]]] = []
    for found in _JSON_TOKEN.finditer(text):
        token = found[0]
        if token == "\n":
            line += 1
            continue
        if token in ("{", "["):
            unclosed.append((line, []))
            if len(unclosed) > MAX_DEPTH:
                raise too_deep(origin, line)
            continue
        if token in ("}", "]"):
            start, children = unclosed.pop()
            raw = _Raw(start, tuple(children) if token == "}" else children)
        else:
            raw = _json_scalar(token, line)
        count += 1
        if count > MAX_NODES:
            raise too_many(origin, line, MAX_NODES)
        if unclosed:
            unclosed[-1][1].append(raw)
        else:
            count = 0
            yield raw


def _json_scalar(token: str, line: int) -> _Raw:
    if not token.startswith('"'):
        return _Raw(line, None if token == "null" else token)
    # Half a surrogate pair cannot be written out again, so it is replaced, as Go replaces it.
    return _Raw(line, re.sub("[\ud800-\udfff]", "\ufffd", json.loads(token)), quoted=True)


def _scalar(event: Any, _is_key: bool) -> _Raw:
    plain = is_plain(event)
    return _Raw(line_of(event), None if plain and event.value in NULLS else event.value, quoted=not plain)


def _collection(start: Any, children: list[_Raw], is_mapping: bool) -> _Raw:
    return _Raw(line_of(start), tuple(children) if is_mapping else children)
