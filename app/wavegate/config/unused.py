"""Settings that were given, but that no step of the run reads. None is passed over in silence."""

from collections.abc import Mapping, Sequence
from typing import Any

from wavegate.config import commands, options, troubleshoot
from wavegate.config.command import Command
from wavegate.config.commands import approve, crds, pending, preflight, providers, upgrade_check
from wavegate.config.options import Option
from wavegate.config.settings import Settings, from_environment
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted

_ASK_FOR_A_STEP: tuple[Option[Any], ...] = (
    options.CONFIG,
    options.PREFLIGHTS,
    approve.BEFORE_APPROVAL,
    preflight.SPECS,
    preflight.LOAD_CLUSTER_SPECS,
    crds.PATHS,
    upgrade_check.ANNOTATION,
    upgrade_check.CHANNEL,
    upgrade_check.TARGET,
)
"""To go on without such a step would be a green that nothing was checked for."""


def notices(run: Settings, steps: Sequence[Command], environment: Mapping[str, str]) -> list[str]:
    """Raise UsageError for a variable that asks for a step which would not run."""
    read = {each.name for each in commands.options_of(run.command)}
    read |= {each.name for step in steps for each in step.options}
    unread = [each for each in commands.EVERY_OPTION if each.name not in read]
    # The others gate nothing, and may well be run in a shell that is set up for another command.
    if steps and pending.COMMAND not in steps:
        _check_none_asks_for_a_step(run.command, unread, environment)

    variables = sorted({each.variable() for each in unread})
    found = [
        f"{each} has no effect on wavegate {run.command}" for each in variables if unquoted(environment.get(each, ""))
    ]
    if run.command == "run" and approve.COMMAND not in steps:
        given = [each.name for each in approve.COMMAND.options if run.is_given(each) and each is not options.RULES]
        found += [f"the setting {name} has no effect: the config has no approve step" for name in given]
    found += [f"{each.flag} has no effect: {why}" for each, why in troubleshoot.NO_EFFECT.items() if run.is_given(each)]
    return found


def _check_none_asks_for_a_step(command: str, unread: Sequence[Option[Any]], environment: Mapping[str, str]) -> None:
    for option in _ASK_FOR_A_STEP:
        # There, the word means clusterctl's file.
        if option is options.CONFIG and command == providers.INIT.name:
            continue
        if option in unread and from_environment([option], environment).get(option.name):
            raise UsageError(
                f"{option.variable()} is set, but wavegate {command} would not act on it; "
                "use wavegate run with a step that does, or unset it"
            )
