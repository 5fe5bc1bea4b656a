"""The command line."""

import argparse
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn

from wavegate import __version__
from wavegate.cli import commands
from wavegate.cli.options import Option
from wavegate.cli.settings import Values, parse_value
from wavegate.core.errors import UsageError
from wavegate.core.text import suggestion

_EPILOG = """\
Each flag is also a variable: --dry-run is WAVEGATE_DRY_RUN.
Exit: 0 done, 1 error, 2 bad input, 3 refused, 4 warnings, 5 timed out, 143 SIGTERM."""
_VALUED = ":value"
_ALIASES = {"providers init list-images": "providers images"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


class Arguments(NamedTuple):
    command: str
    texts: Mapping[str, Sequence[str]]
    unknown: Sequence[str] = ()

    def values(self, wanted: Sequence[Option]) -> Values:
        return {
            each.name: parse_value(each, texts, each.flag) for each in wanted if (texts := self.texts.get(each.name))
        }

    def all_values(self) -> Values:
        wanted = commands.options_of(self.command)
        if self.unknown:
            flag = self.unknown[0].partition("=")[0]
            hint = suggestion(flag, [name for each in wanted if not each.positional for name in each.flags])
            raise UsageError(f"unknown flag {flag}{hint}; see wavegate {self.command} --help")
        return self.values(wanted)


def parse(arguments: Sequence[str]) -> Arguments:
    """Help and the version are printed here, and end the process."""
    if not arguments:
        return Arguments("run", {})
    named, rest = _split_command(arguments)
    command = named or "run"
    wanted = commands.options_of(command)
    parser = _parser(named, wanted)
    # `--step sub` must not swallow the name, so `--step=unchecked` goes to a hidden flag of its own.
    switches = {option.flag for option in wanted if option.bare}
    rest = [each.replace("=", f"{_VALUED}=", 1) if each.partition("=")[0] in switches else each for each in rest]
    parsed, unknown = parser.parse_known_intermixed_args(rest)
    return Arguments(command, vars(parsed), unknown)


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
    for count in (3, 2, 1):
        words = " ".join(arguments[index] for index in positions[:count])
        if (name := _ALIASES.get(words, words)) in commands.SUMMARIES:
            return name, [word for index, word in enumerate(arguments) if index not in positions[:count]]
    if family := [name for name in commands.SUMMARIES if name.startswith(f"{words} ")]:
        raise UsageError(f"write {' or '.join(family)}; each has its --help")
    raise UsageError(f"unknown command {words!r}{suggestion(words, commands.SUMMARIES)}; see wavegate --help")


def _parser(command: str, wanted: Sequence[Option]) -> _Parser:
    overview = "\n".join(f"  {name:<17} {summary}" for name, summary in commands.SUMMARIES.items())
    parser = _Parser(
        prog=f"wavegate {command}".strip(),
        usage="%(prog)s [FLAGS]" + "".join(f" [{each.metavar}...]" for each in wanted if each.positional)
        if command
        else "%(prog)s [COMMAND] [FLAGS] ...",
        description=commands.SUMMARIES.get(command)
        or f"Holds an Argo CD sync wave until the cluster is fit for the next one.\n\ncommands:\n{overview}",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"wavegate {__version__}")
    for option in wanted:
        if option.positional:
            parser.add_argument(option.name, nargs="*", metavar=option.metavar, help=option.help or argparse.SUPPRESS)
        elif option.bare:
            parser.add_argument(
                *option.flags,
                dest=option.name,
                action="append_const",
                const=option.bare,
                help=option.help or argparse.SUPPRESS,
            )
            parser.add_argument(option.flag + _VALUED, dest=option.name, action="append", help=argparse.SUPPRESS)
        else:
            metavar = option.metavar or option.name.upper()
            parser.add_argument(
                *option.flags, dest=option.name, action="append", metavar=metavar, help=option.help or argparse.SUPPRESS
            )
    return parser
