"""Works out which steps to run, and with which settings."""

import os
from typing import NamedTuple

from wavegate.cli import options
from wavegate.cli.commands.preflight import ALLOW_WARNINGS, LOAD_CLUSTER_SPECS, SPECS
from wavegate.cli.settings import Settings, Values, from_environment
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
    variables = Settings(from_environment((SPECS, LOAD_CLUSTER_SPECS, ALLOW_WARNINGS), os.environ))
    if path := given[options.CONFIG]:
        if specs:
            raise UsageError("--preflights does not go with --config; add a preflight step to the file instead")
        from wavegate.cli import config

        top_level, steps = config.load(path)
        return Invocation(
            given.over(top_level), [_honouring_allow_warnings(name, own, variables) for name, own in steps]
        )
    if not specs and os.path.lexists(DEFAULT_PREFLIGHTS):
        specs = (DEFAULT_PREFLIGHTS,)
    specs = tuple(dict.fromkeys((*specs, *variables[SPECS])))
    if not (specs or variables[LOAD_CLUSTER_SPECS]):
        return Invocation(given, [("approve", {})])
    return Invocation(given, [_honouring_allow_warnings("preflight", {SPECS.name: specs}, variables), ("approve", {})])


def _honouring_allow_warnings(name: str, own: Values, variables: Settings) -> tuple[str, Values]:
    allowed = own.get(ALLOW_WARNINGS.name, variables.sources[0].get(ALLOW_WARNINGS.name))
    if name != "preflight" or allowed is None or (allowed and ALLOW_WARNINGS.name not in own):
        return name, own
    return name, {options.FAIL_ON_WARN.name: not allowed, **own}
