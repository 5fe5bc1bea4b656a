"""Splits the command line into a command and the texts given for its options."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wavegate.config import commands, removed
from wavegate.config.options import Option
from wavegate.config.settings import Values, parse_value
from wavegate.core.errors import UsageError
from wavegate.core.text import suggestion


class Arguments(NamedTuple):
    command: str
    texts: Mapping[str, Sequence[str]]
    unknown: Sequence[str] = ()

    def values(self, wanted: Sequence[Option[Any]]) -> Values:
        return {
            each.name: parse_value(each, texts, each.flag) for each in wanted if (texts := self.texts.get(each.name))
        }

    def all_values(self) -> Values:
        wanted = commands.options_of(self.command)
        if self.unknown:
            flag = self.unknown[0].partition("=")[0]
            removed.check_argument(flag)
            hint = suggestion(flag, [name for each in wanted if not each.positional for name in each.flags])
            raise UsageError(f"unknown flag {flag}{hint}; see wavegate {self.command} --help")
        return self.values(wanted)


def parse(arguments: Sequence[str]) -> Arguments:
    """Help and the version are printed here, and end the process."""
    named, rest = _split_command(arguments)
    command = named or "run"
    if not rest:
        return Arguments(command, {})
    from wavegate.config import parser

    return Arguments(command, *parser.read(named, commands.options_of(command), rest))


def _split_command(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The command starts at the first word that is neither a flag nor a flag's value. It may be left out."""
    take_values = {flag for option in commands.EVERY_OPTION if not option.bare for flag in option.flags}
    positions = [
        index
        for index, word in enumerate(arguments)
        if not (word.startswith("-") or (index and arguments[index - 1] in take_values))
    ]
    if not positions:
        return "", list(arguments)
    for count in (2, 1):
        words = " ".join(arguments[index] for index in positions[:count])
        if words in commands.SUMMARIES:
            return words, [word for index, word in enumerate(arguments) if index not in positions[:count]]
    if family := [name for name in commands.SUMMARIES if name.startswith(f"{words} ")]:
        raise UsageError(f"write {' or '.join(family)}; each has its --help")
    raise UsageError(f"unknown command {words!r}{suggestion(words, commands.SUMMARIES)}; see wavegate --help")
