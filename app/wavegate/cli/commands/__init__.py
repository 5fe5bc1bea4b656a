"""The table of commands. Each module here has one command's settings, and makes a step of them."""

from wavegate.cli import options, troubleshoot
from wavegate.cli.commands import approve, crds, pending, preflight, upgrade_check
from wavegate.cli.options import Option

COMMANDS = {each.COMMAND.name: each.COMMAND for each in (approve, pending, preflight, crds, upgrade_check)}
STEPS = {each.step: each for each in COMMANDS.values() if each.step}
SUMMARIES = {
    "run": "run the preflights and then approve, or the steps in --config (the default command)",
    **{name: each.summary for name, each in COMMANDS.items()},
}


def options_of(name: str) -> tuple[Option, ...]:
    if name == "run":
        return (options.CONFIG, options.PREFLIGHTS, *options_of("approve"))
    command = COMMANDS[name]
    return (*command.options, *command.common, *options.OUTPUT, *(troubleshoot.OPTIONS if name == "preflight" else ()))


EVERY_OPTION = frozenset(option for name in SUMMARIES for option in options_of(name))
