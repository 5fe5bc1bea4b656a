"""Renders a parsed Go template with its data."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any

from wavegate.core.text import suggestion
from wavegate.formats.go_templates import Absent, ApiObject, ApiVersions, Struct, syntax
from wavegate.formats.go_templates.functions import FUNCTIONS, LONGEST_TEXT, check_length, show
from wavegate.formats.go_templates.syntax import Block, Constant, FieldChain, Function, Part, Pipeline

_MOST_STEPS = 200_000
_CHARACTERS_PER_STEP = 256
"""Making text is work too, and variables keep what is made."""
_DEEPEST_INCLUDE = 20
_IN_METADATA = {"name", "namespace", "labels", "annotations", "uid", "creationtimestamp", "ownerreferences"}

Scope = ChainMap[str, Any]


def render(template: str, data: Any) -> str:
    if "{{" not in template:
        return template
    try:
        return _Renderer().text(syntax.parse(template), ChainMap({".": data, "$": data}))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"bad template: {error}") from error


def _key_for(mapping: Mapping[str, Any], name: str) -> str | None:
    wanted = "metadata" if name == "ObjectMeta" else name.lower()
    return name if name in mapping else next((key for key in mapping if key.lower() == wanted), None)


def _field(value: Any, name: str) -> Any:
    if isinstance(value, ApiObject):
        holder = value.get("metadata", value) if name.lower() in _IN_METADATA else value
        key = _key_for(holder, name)
        return Absent() if key is None or holder[key] is None else _as_api_object(holder[key])
    if isinstance(value, Absent):
        return value
    if isinstance(value, ApiVersions) and name == "Has":
        return lambda api_version: api_version in value
    if isinstance(value, Struct) and name not in value:
        raise ValueError(f"there is no .{name}{suggestion(name, value)}")
    if not isinstance(value, Mapping):
        raise ValueError(f".{name} is looked up in something that has no fields")
    return value.get(name)


def _as_api_object(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_api_object, value))
    return ApiObject(value) if isinstance(value, dict) else value


class _Renderer:
    def __init__(self) -> None:
        self._definitions: dict[str, list[Part]] = {}
        self._steps = 0
        self._includes = 0

    def text(self, parts: list[Part], scope: Scope) -> str:
        for block in (part for part in parts if isinstance(part, Block) and part.keyword == "define"):
            self._definitions[self._run(block.pipeline, scope)] = block.body
        pieces, length = [], 0
        for piece in self._emit(parts, scope):
            pieces.append(piece)
            if (length := length + len(piece)) > LONGEST_TEXT:
                raise ValueError("its output is too long")
        return "".join(pieces)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise ValueError(f"it takes too many steps for the limit of {_MOST_STEPS}")

    def _weigh(self, value: Any) -> None:
        """A list that holds another twice is small until it is printed."""
        self._spend(1 + len(value) // _CHARACTERS_PER_STEP if isinstance(value, str) else 1)
        if isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                self._weigh(each)

    def _emit(self, parts: list[Part], scope: Scope) -> Iterator[str]:
        self._spend(1 + len(parts))
        for part in parts:
            if isinstance(part, str):
                yield part
            elif isinstance(part, Pipeline):
                value = self._run(part, scope)
                yield "" if part.variables or value == ApiObject() else show(value)
            elif part.keyword != "define":
                yield from self._block(part, scope.new_child())

    def _block(self, block: Block, scope: Scope) -> Iterator[str]:
        value = self._run(block.pipeline, scope)
        if not value:
            yield from self._emit(block.otherwise, scope)
        elif block.keyword != "range":
            yield from self._emit(block.body, scope.new_child({".": value} if block.keyword == "with" else {}))
        else:
            for key, item in sorted(value.items()) if isinstance(value, Mapping) else enumerate(value):
                names = dict(zip(reversed(block.pipeline.variables), (item, key), strict=False))
                yield from self._emit(block.body, scope.new_child({".": item, **names}))

    def _run(self, pipeline: Pipeline, scope: Scope) -> Any:
        piped: list[Any] = []
        for head, *words in pipeline.commands:
            if isinstance(head, Function):
                piped = [self._call(head.name, words, piped, scope)]
            elif words or piped:
                if not callable(method := self._value(head, scope)):
                    raise ValueError("only a function takes arguments")
                piped = [method(*(self._value(word, scope) for word in words), *piped)]
            else:
                piped = [self._value(head, scope)]
            self._spend(1 + len(words))
            if isinstance(piped[0], str) and isinstance(head, Function):
                check_length(len(piped[0]))
                self._weigh(piped[0])
        for name in pipeline.variables:
            owner = scope.maps[0] if pipeline.declares else next((each for each in scope.maps if name in each), None)
            if owner is None:
                raise ValueError(f"{name} is not declared")
            owner[name] = piped[0]
        return piped[0]

    def _call(self, name: str, words: list[Constant | Function | FieldChain], piped: list[Any], scope: Scope) -> Any:
        if name in ("and", "or"):
            # These stop early, so that `and .a .a.b` is safe.
            value = None
            for word in [*words, *map(Constant, piped)]:
                if bool(value := self._value(word, scope)) is (name == "or"):
                    break
            return value
        arguments = [*(self._value(word, scope) for word in words), *piped]
        check_length(sum(len(each) for each in arguments if isinstance(each, str)))
        if name in ("dict", "list"):
            self._weigh(arguments)
        if name in ("include", "template"):
            return self._include(*arguments)
        if name not in FUNCTIONS:
            raise ValueError(f"the function {name} is not supported{suggestion(name, FUNCTIONS)}")
        return FUNCTIONS[name](*arguments)

    def _include(self, name: str, data: Any = None) -> str:
        if name not in self._definitions or self._includes >= _DEEPEST_INCLUDE:
            raise ValueError(f"{name!r} is not defined, or includes itself")
        self._includes += 1
        text = self.text(self._definitions[name], ChainMap({".": data, "$": data}))
        self._includes -= 1
        return text

    def _value(self, word: Constant | Function | FieldChain, scope: Scope) -> Any:
        if isinstance(word, Constant):
            return word.value
        if isinstance(word, Function):
            return self._call(word.name, [], [], scope)
        value = self._run(word.base, scope) if isinstance(word.base, Pipeline) else scope[word.base]
        for name in word.fields:
            # As in Helm, brackets make a missing parent harmless: (.Values.a).b
            value = None if value is None and isinstance(word.base, Pipeline) else _field(value, name)
        return value
