"""Parses the text of a Go template into a tree."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from wavegate.formats.yamldoc.syntax import typed_scalar

_DEEPEST = 50
_MOST_ACTIONS = 20_000
_LONGEST_ACTION = 64 * 2**10
_STRING = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_NUMBER = r"[-+]?(?:0x[0-9a-fA-F]{1,16}|[0-9]{1,19}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?)"
_ACTION = re.compile(rf"{{{{(-\s)?(\s*/\*.*?\*/\s*?|(?!\s*/\*)(?:{_STRING}|[^\"`])*?)(\s-)?}}}}", re.DOTALL)
_TOKEN = re.compile(
    rf"(?:({_STRING})|({_NUMBER})(?![\w.])|(\$\w*(?:\.\w+)*|(?:\.\w+)+|\.)|(\w+)|(:=|[=|(,]|\)(?:\.\w+)*))"
)
_CONSTANTS = {"true": True, "false": False, "nil": None}


class Constant(NamedTuple):
    value: object


class Function(NamedTuple):
    name: str


class FieldChain(NamedTuple):
    base: "str | Pipeline"
    """`.`, a variable, or what was in brackets."""
    fields: tuple[str, ...]


class Pipeline(NamedTuple):
    commands: list[list[Constant | Function | FieldChain]]
    variables: tuple[str, ...] = ()
    declares: bool = False


class Block(NamedTuple):
    keyword: str
    pipeline: Pipeline
    body: "list[Part]"
    otherwise: "list[Part]"


Part = str | Pipeline | Block
_Pieces = Iterator[tuple[bool, str]]


@lru_cache(maxsize=256)
def parse(template: str) -> list[Part]:
    if template.count("{{") > _MOST_ACTIONS:
        raise ValueError(f"it has more than the limit of {_MOST_ACTIONS} actions")
    parts, ending = _parts(_pieces(template), 0)
    if ending:
        raise ValueError(f"{{{{ {ending} }}}} has nothing to end")
    return parts


def _pieces(template: str) -> _Pieces:
    """(is it an action, its text)."""
    position, trim = 0, False
    while (start := template.find("{{", position)) >= 0:
        if (action := _ACTION.match(template, start, start + _LONGEST_ACTION)) is None:
            is_long = len(template) > start + _LONGEST_ACTION
            within = f" within the limit of {_LONGEST_ACTION // 2**10} KiB" if is_long else ""
            raise ValueError(f"the action on line {template.count(chr(10), 0, start) + 1} is not closed{within}")
        text = template[position:start].lstrip() if trim else template[position:start]
        yield False, text.rstrip() if action[1] else text
        if not action[2].lstrip().startswith("/*"):
            yield True, action[2].strip()
        position, trim = action.end(), bool(action[3])
    yield False, template[position:].lstrip() if trim else template[position:]


def _parts(pieces: _Pieces, depth: int) -> tuple[list[Part], str]:
    """Up to the next `else` or `end`, which is returned too."""
    parts: list[Part] = []
    for is_action, text in pieces:
        keyword = re.split(r"\W", text, maxsplit=1)[0] if is_action else ""
        if keyword in ("else", "end"):
            return parts, text
        if keyword in ("if", "range", "with", "define"):
            parts.append(_block(text, pieces, depth + 1))
        else:
            parts.append(_statement(text) if is_action else text)
    return parts, ""


def _block(opening: str, pieces: _Pieces, depth: int) -> Block:
    if depth > _DEEPEST:
        raise ValueError("blocks are nested too deeply")
    keyword = re.split(r"\W", opening, maxsplit=1)[0]
    body, ending = _parts(pieces, depth)
    otherwise: list[Part] = []
    if ending == "else":
        otherwise, ending = _parts(pieces, depth)
    elif re.match(r"else\s+(if|with)\b", ending):
        otherwise, ending = [_block(ending.removeprefix("else").strip(), pieces, depth + 1)], "end"
    if ending != "end":
        raise ValueError(f"{{{{ {opening} }}}} has no end")
    return Block(keyword, _statement(opening.removeprefix(keyword)), body, otherwise)


def _statement(text: str) -> Pipeline:
    assignment = re.match(r"\s*(\$\w*)(?:\s*,\s*(\$\w+))?\s*(:?=)", text)
    rest = text[assignment.end() :] if assignment else text
    if _TOKEN.sub("", rest).strip():
        raise ValueError(f"{{{{ {text} }}}} cannot be read")
    pipeline, closing = _pipeline(_TOKEN.finditer(rest), 0)
    if closing:
        raise ValueError(f"{{{{ {text} }}}} has a stray {closing}")
    if assignment is None:
        return pipeline
    return pipeline._replace(variables=tuple(filter(None, assignment.group(1, 2))), declares=assignment[3] == ":=")


def _pipeline(tokens: Iterator[re.Match[str]], depth: int) -> tuple[Pipeline, str]:
    commands: list[list[Constant | Function | FieldChain]] = [[]]
    closing = ""
    for token in tokens:
        mark = token[5]
        if mark is None:
            commands[-1].append(_word(token))
        elif mark == "|":
            commands.append([])
        elif mark == "(" and depth < _DEEPEST:
            inner, end = _pipeline(tokens, depth + 1)
            if not end.startswith(")"):
                raise ValueError("a bracket is not closed")
            commands[-1].append(FieldChain(inner, tuple(end.split(".")[1:])))
        else:
            closing = mark
            break
    if not all(commands):
        raise ValueError("an action has a part with nothing in it")
    return Pipeline(commands), closing


def _word(token: re.Match[str]) -> Constant | Function | FieldChain:
    string, number, reference, name, _ = token.groups()
    if string:
        return Constant(string[1:-1] if string.startswith("`") else json.loads(string, strict=False))
    if number:
        return Constant(typed_scalar(number))
    if reference:
        base, *fields = reference.split(".")
        return FieldChain(base or ".", tuple(filter(None, fields)))
    return Constant(_CONSTANTS[name]) if name in _CONSTANTS else Function(name)
