"""The one YAML reader, and its writer.

Scalars stay text until a caller asks for a type, so `1.10` keeps its zero and `when: true` needs no quotes.
Every node knows its place, so every complaint names the file, line and field.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeVar

import yaml

from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_boolean
from wavegate.core.text import suggestion

T = TypeVar("T")

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_NODES = 250_000
"""In one document, counting what its aliases stand for."""

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


class _Raw(NamedTuple):
    line: int
    value: "str | list[_Raw] | tuple[_Raw, ...] | None"
    """A list is a sequence. A tuple is a mapping, with keys and values in turn."""
    size: int = 1
    height: int = 0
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

    def mapping(self) -> dict[str, "Node"]:
        own: dict[str, Node] = {}
        for key, node in self.pairs():
            if key in own:
                # Keeping only one of them would silently drop a check or a setting.
                raise node.error("this key appears twice")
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
        return _typed(self.text()) if typed and not self._raw.quoted else self.text()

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


def read_file(path: str) -> list[Node]:
    return read_documents(read_bytes(path), path)


def read_bytes(path: str) -> bytes:
    """No more than is needed to tell that the file is over the limit."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from error


def read_documents(data: bytes, origin: str) -> list[Node]:
    """Read every document that is not empty. UTF-16 is recognised by its byte-order mark."""
    if len(data) > MAX_BYTES:
        raise UsageError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    events = yaml.parse(data, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        documents = [_build(events, origin) for event in events if isinstance(event, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        # Not str(error): that may quote the line, and the line may be a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{origin}:{line}: not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{origin}: not UTF-8 or UTF-16 text: {error.reason} at byte {error.position}") from error
    return [Node(raw, origin) for raw in documents if raw.value is not None]


def dump(data: object, *, sort_keys: bool = False) -> str:
    # A lone scalar gets an end-of-document mark from PyYAML, and from no other writer.
    return yaml.safe_dump(data, sort_keys=sort_keys, width=2**20).removesuffix("...\n")


def _typed(text: str) -> str | bool | int | float:
    if text in (text.lower(), text.upper(), text.title()) and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,18}|0o?[0-7]{1,20}|0x[0-9a-fA-F]{1,16})", text):
        return int(text, 8 if re.fullmatch(r"[-+]?0[0-7]+", text) else 0)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        return float(text)
    return text


def _build(events: Iterator[Any], origin: str) -> _Raw:
    """Assemble one document. PyYAML's own composer has no limits, and deep nesting crashes it."""
    anchors: dict[str, _Raw] = {}
    open_collections: list[tuple[Any, list[_Raw]]] = []
    nodes = 0
    for event in events:
        line = event.start_mark.line + 1
        raw = None
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event, []))
        elif isinstance(event, yaml.CollectionEndEvent):
            event, children = open_collections.pop()
            raw = _collection(event, children)
        elif isinstance(event, yaml.AliasEvent):
            if (raw := anchors.get(event.anchor or "")) is None:
                raise UsageError(f"{origin}:{line}: not valid YAML: an alias has no anchor before it")
            nodes += raw.size
        else:
            plain = event.implicit[0]
            raw = _Raw(line, None if plain and event.value in _NULLS else event.value, quoted=not plain)
        nodes += raw is not None
        if nodes > MAX_NODES:
            raise UsageError(f"{origin}:{line}: more than {MAX_NODES} values in one document, aliases expanded")
        if len(open_collections) + (raw.height if raw else 0) > MAX_DEPTH:
            raise UsageError(f"{origin}:{line}: nested deeper than the limit of {MAX_DEPTH}")
        if raw is None:
            continue
        if event.anchor:
            anchors[event.anchor] = raw
        if not open_collections:
            return raw
        open_collections[-1][1].append(raw)
    raise UsageError(f"{origin}: not valid YAML: the document does not end")


def _collection(start: Any, children: list[_Raw]) -> _Raw:
    return _Raw(
        line=start.start_mark.line + 1,
        value=tuple(children) if isinstance(start, yaml.MappingStartEvent) else children,
        size=1 + sum(child.size for child in children),
        height=1 + max((child.height for child in children), default=0),
    )
