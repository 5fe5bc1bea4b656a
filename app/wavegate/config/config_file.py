"""The config file of `wavegate run`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wavegate.config import commands, removed
from wavegate.config.command import Command
from wavegate.config.options import Option
from wavegate.config.settings import Values, parse_value
from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.core.wording import key_of
from wavegate.formats.yamldoc import Node, only_document, read_documents

VERSION = "1"


class Config(NamedTuple):
    top_level: Values
    steps: list[tuple[Command, Values]]


def parse(data: bytes, path: str) -> Config:
    root = only_document(read_documents(data, path), path)
    if (version := root["version"].text().strip()) != VERSION:
        raise root["version"].error(f"expected {VERSION}, found {version or 'nothing'}")
    top_level = _values(root, commands.options_of("approve"), also=("version", "steps"))
    if not (steps := [_step(entry) for entry in root["steps"].items()]):
        raise root["steps"].error("there are none")
    return Config(top_level, steps)


def _step(entry: Node) -> tuple[Command, Values]:
    kinds = entry.mapping() if entry.is_mapping else {entry.text(): entry}
    if len(kinds) != 1:
        raise entry.error(f"expected one step, found {listing(kinds) or 'none'}; indent a step's keys below its name")
    [(name, body)] = kinds.items()
    if name not in commands.STEPS:
        raise entry.error(f"unknown step {name!r}{suggestion(name, commands.STEPS)}; known: {listing(commands.STEPS)}")
    command = commands.STEPS[name]
    return command, {} if body is entry else _values(body, (*command.options, *command.common))


def _values(node: Node, wanted: Sequence[Option[Any]], also: Sequence[str] = ()) -> Values:
    by_key = {key: option for option in wanted for key in option.keys}
    # Version 1 has this second name for it.
    by_key["kubeconfigContext"] = by_key["context"]
    for key, value in node.mapping().items():
        removed.check_setting(key, key_of, value.place)
    if problems := node.unknown_keys([*by_key, *also]):
        raise UsageError(problems[0])
    values = {}
    for key, value in node.mapping().items():
        if option := by_key.get(key):
            values[option.name] = parse_value(option, _texts(option, value), value.place)
    return values


def _texts(option: Option[Any], value: Node) -> list[str]:
    if option.pairs and value.is_mapping:
        return [f"{key}={item.text()}" for key, item in value.mapping().items()]
    return [item.text() for item in value.items()] if option.repeats and value.is_list else [value.text()]
