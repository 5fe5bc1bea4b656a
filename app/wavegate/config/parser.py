"""Reads flags and prints --help, with argparse. A hook that is set up by variables alone never loads this."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from wavegate import __version__
from wavegate.config import commands
from wavegate.config.options import Option
from wavegate.core.errors import UsageError

_EPILOG = """\
Each flag is also an environment variable: --dry-run is WAVEGATE_DRY_RUN.
Exit codes: 0 done, 1 error, 2 bad input, 3 refused, 4 warnings, 5 timed out, 143 SIGTERM."""
_INTRODUCTION = """\
An Argo CD hook for operators that the Operator Lifecycle Manager (OLM) installs. It approves only
the version that git names in a Subscription's startingCSV, and waits until that version runs.
A ClusterServiceVersion (CSV) is one version of an operator."""
_VALUED = ":value"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def read(command: str, wanted: Sequence[Option[Any]], words: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The texts given for each option, and the words that are not known."""
    # `--step sub` must not swallow the name, so `--step=unchecked` goes to a hidden flag of its own.
    switches = {option.flag for option in wanted if option.bare}
    words = [each.replace("=", f"{_VALUED}=", 1) if each.partition("=")[0] in switches else each for each in words]
    parsed, unknown = _parser(command, wanted).parse_known_intermixed_args(words)
    return vars(parsed), unknown


def _parser(command: str, wanted: Sequence[Option[Any]]) -> _Parser:
    overview = "\n".join(f"  {name:<17} {summary}" for name, summary in commands.SUMMARIES.items())
    parser = _Parser(
        prog=f"wavegate {command}".strip(),
        usage="%(prog)s [FLAGS]" + "".join(f" [{each.metavar}...]" for each in wanted if each.positional)
        if command
        else "%(prog)s [COMMAND] [FLAGS] ...",
        description=commands.SUMMARIES.get(command) or f"{_INTRODUCTION}\n\ncommands:\n{overview}",
        epilog=_EPILOG,
        # With no width, every run would import shutil to ask the terminal.
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"wavegate {__version__}")
    for option in wanted:
        description = option.help or argparse.SUPPRESS
        if option.positional:
            parser.add_argument(option.name, nargs="*", metavar=option.metavar, help=description)
        elif option.bare:
            parser.add_argument(
                *option.flags, dest=option.name, action="append_const", const=option.bare, help=description
            )
            parser.add_argument(option.flag + _VALUED, dest=option.name, action="append", help=argparse.SUPPRESS)
        else:
            metavar = option.metavar or option.name.upper()
            parser.add_argument(*option.flags, dest=option.name, action="append", metavar=metavar, help=description)
    return parser
