"""clusterctl's `${VARIABLE}` forms. They look like a shell's, but every kind of default acts as `:-` does."""

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from wavegate.core import inputs

Lookup = Callable[[str], str | None]

_DEEPEST = 20
_MOST_FORMS = 50_000
_LONGEST_TRIMMED = 8 * 2**10
"""Every length of the value is tried against the pattern."""
_DEFAULTS = ("=", ":=", ":-", ":?", ":+")
_SPECIAL = re.compile(r"\$[${]")
_PADDED_NAME = re.compile(r"\$\{\s*(\w+)\s*\}")
_HEAD = re.compile(r"(#?)(\w+)(:[-=?+]|[=:]|[,^]{1,2}|/[/#%]?|##?|%%?|)")
_ARGUMENT = {
    "rest": re.compile(r"(?:(?!\$\{)[^}])++"),
    "offset": re.compile(r"(?:(?!\$\{)[^}:])++"),
    "search": re.compile(r"(?:\\[/\\]|\$\$|(?!\$\{)[^/])++"),
    "replacement": re.compile(r"(?:\$\$|(?!\$\{)[^}])++"),
}
_SHAPES = {
    ":": ("offset", ":", "rest"),
    "/": ("search", "/", "replacement"),
    "#": ("rest", "", ""),
    "%": ("rest", "", ""),
}
"""By an operator's first character: its first argument, the separator, and its second argument."""


class Use(NamedTuple):
    name: str
    operator: str = ""
    arguments: "tuple[str | Use, ...]" = ()


Template = list[str | Use]


class MalformedError(ValueError):
    def __init__(self, text: str, position: int) -> None:
        super().__init__("a ${...} is malformed or never closed; write $$ for a plain dollar sign")
        self.line = text.count("\n", 0, position) + 1


class LimitError(ValueError):
    pass


def parse(text: str) -> Template:
    if text.count("${") + text.count("$$") > _MOST_FORMS:
        raise LimitError(f"more than the limit of {_MOST_FORMS} uses of ${{...}} and $$")
    parts: Template = []
    position = 0
    while special := _SPECIAL.search(text, position):
        parts.append(text[position : special.start()])
        if special[0] == "$$":
            part: str | Use = "$"
            position = special.end()
        else:
            try:
                part, position = _use(text, special.start(), 0)
            except ValueError:
                raise MalformedError(text, special.start()) from None
        parts.append(part)
    return [*parts, text[position:]]


def missing(template: Template, lookup: Lookup) -> list[str]:
    """A variable is required when its first use outside another has no argument."""
    first_uses = {part.name: part for part in reversed(template) if isinstance(part, Use)}
    return sorted(name for name, use in first_uses.items() if not use.arguments and lookup(name) is None)


def expand(template: Template, lookup: Lookup) -> str:
    return "".join(_bounded(map(cache(lambda part: _value(part, lookup)), template)))


def expand_masked(template: Template, lookup: Lookup) -> str:
    """Expand, but with `<NAME>` wherever something of a variable's value would stand."""

    def masked(part: str | Use) -> str:
        given = next(filter(lookup, names([part])), None)
        return _value(part, lookup) if given is None else f"<{given}>"

    return "".join(_bounded(map(masked, template)))


def names(template: Template) -> Iterator[str]:
    for part in template:
        if isinstance(part, Use):
            yield part.name
            yield from names(list(part.arguments))


def _bounded(pieces: Iterable[str]) -> Iterator[str]:
    length = 0
    for piece in pieces:
        _check_length(length := length + len(piece))
        yield piece


def _check_length(length: int) -> None:
    if length > inputs.MAX_BYTES:
        raise LimitError(f"larger than the limit of {inputs.MAX_BYTES // 2**20} MiB once its variables are filled in")


def _use(text: str, start: int, depth: int) -> tuple[Use, int]:
    """Reads the form that starts here, and gives the position after it."""
    if bare := _PADDED_NAME.match(text, start):
        return Use(bare[1]), bare.end()
    head = _HEAD.match(text, start + 2)
    if head is None or depth > _DEEPEST or (head[1] and head[3]):
        raise ValueError
    operator, position = "length" if head[1] else head[3], head.end()
    arguments = []
    first, separator, second = _SHAPES.get(operator[:1], ("", "", ""))
    if operator in _DEFAULTS:
        while not text.startswith("}", position):
            argument, position = _argument(text, position, "rest", depth)
            arguments.append(argument)
    elif first:
        argument, position = _argument(text, position, first, depth)
        arguments.append(argument)
        if separator and (gap := re.compile(f"{separator}+").match(text, position)):
            position = gap.end()
            if separator == ":" or not text.startswith("}", position):
                argument, position = _argument(text, position, second, depth)
                arguments.append(argument)
        elif separator == "/":
            raise ValueError
    if not text.startswith("}", position):
        raise ValueError
    return Use(head[2], operator, tuple(arguments)), position + 1


def _argument(text: str, position: int, kind: str, depth: int) -> tuple[str | Use, int]:
    if text.startswith("${", position):
        return _use(text, position, depth + 1)
    if (found := _ARGUMENT[kind].match(text, position)) is None:
        raise ValueError
    escapes = kind in ("search", "replacement")
    return re.sub(r"\\([/\\])|\$(\$)", r"\1\2", found[0]) if escapes else found[0], found.end()


def _value(part: str | Use, lookup: Lookup) -> str:
    if isinstance(part, str):
        return part
    value, operator = lookup(part.name) or "", part.operator
    arguments = list(_bounded(_value(each, lookup) for each in part.arguments))
    if operator == "length":
        return str(len(_bytes(value)))
    if operator == ":":
        return _substring(value, arguments)
    if operator.startswith("/"):
        return _replaced(value, operator, *arguments)
    if operator.startswith(("#", "%")):
        return _trimmed(value, operator, arguments[0])
    if operator in ("^", "^^", ",", ",,"):
        changed, kept = (value, "") if len(operator) == 2 else (value[:1], value[1:])
        return (changed.upper() if "^" in operator else changed.lower()) + kept
    return value or "".join(arguments)


def _substring(value: str, arguments: list[str]) -> str:
    if not all(re.fullmatch(r"[-+]?[0-9]{1,18}", each) for each in arguments):
        return value
    rest = _bytes(value)[int(arguments[0]) :]
    return (rest[: max(0, int(arguments[1]))] if arguments[1:] else rest).decode(errors="replace")


def _replaced(value: str, operator: str, old: str, new: str | None = None) -> str:
    if operator == "//":
        _check_length(len(value) + value.count(old) * (len(new or "") - len(old)))
    if operator in ("/", "//"):
        return value.replace(old, new or "", 1 if operator == "/" else -1)
    if new is None:
        return value
    if operator == "/#":
        return new + value.removeprefix(old) if value.startswith(old) else value
    return value.removesuffix(old) + new if value.endswith(old) else value


def _trimmed(value: str, operator: str, glob: str) -> str:
    if max(len(value), len(glob)) > _LONGEST_TRIMMED:
        raise LimitError(f"a value or a pattern of # or % is longer than the limit of {_LONGEST_TRIMMED // 2**10} KiB")
    # Go negates a class with ^, and escapes with a backslash.
    pattern = re.sub(r"\\(.)|\[\^", lambda found: f"[{found[1]}]" if found[1] else "[!", glob)
    sizes = range(1, len(value) + 1)
    for size in reversed(sizes) if len(operator) == 2 else sizes:
        cut, kept = (value[:size], value[size:]) if "#" in operator else (value[-size:], value[:-size])
        if fnmatchcase(cut, pattern):
            return kept
    return value


def _bytes(value: str) -> bytes:
    return value.encode(errors="replace")
