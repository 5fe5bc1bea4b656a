"""Works out which steps to run, and with which settings."""

import os
from typing import NamedTuple

from wavegate.cli import options
from wavegate.cli.commands.preflight import ALLOW_WARNINGS, SPECS
from wavegate.cli.settings import Settings, Values
from wavegate.core.errors import UsageError

DEFAULT_PREFLIGHTS = "/preflights"


class Invocation(NamedTuple):
    settings: Settings
    steps: list[tuple[str, Values]]
    """Each with its own settings, which beat the run's."""


def resolve(given: Settings) -> Invocation:
    command = given.command
    if command == "preflight":
        # As troubleshoot's own command does.
        strict = given[options.FAIL_ON_WARN] or not given[ALLOW_WARNINGS]
        return Invocation(given.under({options.FAIL_ON_WARN.name: strict}), [(command, {})])
    if command != "run":
        return Invocation(given, [(command, {})])

    specs = given[options.PREFLIGHTS]
    if path := given[options.CONFIG]:
        if specs:
            raise UsageError("--preflights does not go with --config; add a preflight step to the file instead")
        from wavegate.cli import config

        top_level, steps = config.load(path)
        return Invocation(given.over(top_level), [(name, _honouring_allow_warnings(own)) for name, own in steps])
    if not specs and os.path.lexists(DEFAULT_PREFLIGHTS):
        specs = (DEFAULT_PREFLIGHTS,)
    preflight: list[tuple[str, Values]] = [("preflight", {SPECS.name: specs})] if specs else []
    return Invocation(given, [*preflight, ("approve", {})])


def _honouring_allow_warnings(own: Values) -> Values:
    allowed = own.get(ALLOW_WARNINGS.name)
    return own if allowed is None else {options.FAIL_ON_WARN.name: not allowed, **own}
