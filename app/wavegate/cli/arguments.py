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
            hint = suggestion(flag, [each.flag for each in wanted if not each.positional])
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
    """The command is the first word that is neither a flag nor a flag's value. It may be left out."""
    take_values = {flag for option in commands.EVERY_OPTION if not option.bare for flag in (option.flag, option.short)}
    for index, word in enumerate(arguments):
        if word.startswith("-") or (index and arguments[index - 1] in take_values):
            continue
        if word not in commands.SUMMARIES:
            raise UsageError(f"unknown command {word!r}{suggestion(word, commands.SUMMARIES)}; see wavegate --help")
        return word, [*arguments[:index], *arguments[index + 1 :]]
    return "", list(arguments)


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
                *filter(None, (option.short, option.flag)),
                dest=option.name,
                action="append_const",
                const=option.bare,
                help=option.help or argparse.SUPPRESS,
            )
            parser.add_argument(option.flag + _VALUED, dest=option.name, action="append", help=argparse.SUPPRESS)
        else:
            flags = filter(None, (option.short, option.flag))
            metavar = option.metavar or option.name.upper()
            parser.add_argument(
                *flags, dest=option.name, action="append", metavar=metavar, help=option.help or argparse.SUPPRESS
            )
    return parser
