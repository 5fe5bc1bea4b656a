"""The table of commands. `offline` has the settings of those for a repository, and each other module those of one."""

from typing import Any

from wavegate.config import options, troubleshoot
from wavegate.config.commands import approve, crds, offline, pending, preflight, providers, render, upgrade_check
from wavegate.config.options import Option

COMMANDS = {
    each.name: each
    for each in (
        approve.COMMAND,
        pending.COMMAND,
        preflight.COMMAND,
        crds.COMMAND,
        upgrade_check.COMMAND,
        providers.INIT,
    )
}
OFFLINE = {
    each.name: each
    for each in (
        providers.IMAGES,
        offline.INIT,
        offline.ADD,
        offline.ADOPT,
        offline.HOOK,
        render.COMMAND,
        offline.LINT,
        offline.MIGRATE,
        offline.ROUTE,
        offline.STATUS,
        offline.BUMP,
        offline.READINESS,
        offline.DATASOURCE,
    )
}
STEPS = {each.step: each for each in COMMANDS.values() if each.step}
SUMMARIES = {
    "run": "run the preflights and then approve, or the steps in --config (the default)",
    **{name: each.summary for name, each in (COMMANDS | OFFLINE).items()},
}


ANY_OUTPUT = options.output_with("markdown", "sarif", "github")
"""For as long as the command is not known."""


def output_of(name: str) -> tuple[Option[Any], ...]:
    return OFFLINE[name].output if name in OFFLINE else options.OUTPUT


def options_of(name: str) -> tuple[Option[Any], ...]:
    if name == "run":
        return (options.CONFIG, options.PREFLIGHTS, *options_of("approve"))
    command = COMMANDS.get(name) or OFFLINE[name]
    return (*command.options, *command.common, *output_of(name), *(troubleshoot.OPTIONS if name == "preflight" else ()))


EVERY_OPTION = frozenset(option for name in SUMMARIES for option in options_of(name))
