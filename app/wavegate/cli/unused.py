"""Settings that were given, but that no step of this run reads. None is passed over in silence."""

from collections.abc import Iterator, Mapping

from wavegate.cli import commands, options
from wavegate.cli.commands import crds, preflight, upgrade_check
from wavegate.cli.invocation import Invocation
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted

_ASK_FOR_A_STEP = (
    options.CONFIG,
    options.PREFLIGHTS,
    preflight.SPECS,
    preflight.LOAD_CLUSTER_SPECS,
    crds.PATHS,
    upgrade_check.ANNOTATION,
    upgrade_check.CHANNEL,
    upgrade_check.TARGET,
)
"""To go on without such a step would be a green that nothing was checked for."""


def notices(invocation: Invocation, environment: Mapping[str, str]) -> Iterator[str]:
    """Raises UsageError for a variable that asks for a step which would not run."""
    command = invocation.settings.command
    read = {each.name for each in commands.options_of(command)}
    for name, _ in invocation.steps:
        if name in commands.COMMANDS:
            read |= {each.name for each in commands.COMMANDS[name].options}
    # These gate nothing, and may well be run in a shell that is set up for another command.
    is_gate = command == "run" or (command in commands.COMMANDS and command != "pending")
    asking = {each.name: each for each in _ASK_FOR_A_STEP}
    for name, variable in sorted({(each.name, each.variable()) for each in commands.EVERY_OPTION}):
        text = unquoted(environment.get(variable, ""))
        if name in read or not text:
            continue
        is_exempt = name == options.CONFIG.name and command == commands.providers.INIT.name
        if is_gate and name in asking and not is_exempt and _is_on(asking[name], text):
            raise UsageError(
                f"{variable} is set, but wavegate {command} would not act on it; "
                "use wavegate run with a step that does, or unset it"
            )
        yield f"{variable} has no effect on wavegate {command}"
    yield from _without_their_step(invocation)


def _is_on(option: options.Option, text: str) -> bool:
    try:
        return bool(option.parse(text))
    except ValueError:
        return True


def _without_their_step(invocation: Invocation) -> Iterator[str]:
    """`run` takes the settings of `approve`, and those of `preflight` as variables, whatever its config's steps are."""
    settings = invocation.settings
    if settings.command != "run":
        return
    if all(name != commands.approve.COMMAND.name for name, _ in invocation.steps):
        for option in commands.approve.COMMAND.options:
            if option is not options.RULES and any(option.name in source for source in settings.sources):
                yield f"the setting {option.name} has no effect: the config has no approve step"
