"""The table of commands. Each module here has one command's settings, and makes a step of them."""

from typing import Any

from wavegate.config import options, troubleshoot
from wavegate.config.commands import (
    add,
    adopt,
    approve,
    bump,
    crds,
    datasource,
    hook,
    init,
    lint,
    migrate,
    pending,
    preflight,
    providers,
    readiness,
    render,
    route,
    status,
    upgrade_check,
)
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
        init.COMMAND,
        add.COMMAND,
        adopt.COMMAND,
        hook.COMMAND,
        render.COMMAND,
        lint.COMMAND,
        migrate.COMMAND,
        route.COMMAND,
        status.COMMAND,
        bump.COMMAND,
        readiness.COMMAND,
        datasource.COMMAND,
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
    wider: dict[str, tuple[Option[Any], ...]] = {
        each.COMMAND.name: each.OUTPUT for each in (bump, lint, readiness, status)
    }
    return wider.get(name, options.OUTPUT)


def options_of(name: str) -> tuple[Option[Any], ...]:
    if name == "run":
        return (options.CONFIG, options.PREFLIGHTS, *options_of("approve"))
    command = COMMANDS.get(name) or OFFLINE[name]
    return (*command.options, *command.common, *output_of(name), *(troubleshoot.OPTIONS if name == "preflight" else ()))


EVERY_OPTION = frozenset(option for name in SUMMARIES for option in options_of(name))
