"""What will this run do? The one answer, for the command line, `lint` and `render` alike."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from wavegate.config import commands, options, troubleshoot
from wavegate.config.command import Command
from wavegate.config.commands import approve, crds, pending, preflight, providers, upgrade_check
from wavegate.config.options import Option
from wavegate.config.settings import Settings, Values, check_variables, from_environment
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted
from wavegate.core.wording import Wording

DEFAULT_PREFLIGHTS = "/preflights"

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


class Files(NamedTuple):
    """The files that the run would see: those on this disk, or those that a Job's manifest mounts."""

    read: Callable[[str], bytes] = inputs.read_file
    exists: Callable[[str], bool] = os.path.lexists


class PlannedStep(NamedTuple):
    command: Command
    settings: Settings
    dry_run: bool
    fail_on_warn: bool


class RunPlan(NamedTuple):
    command: str
    settings: Settings
    """The settings of the whole run. Each step has its own as well."""
    steps: list[PlannedStep]
    """In order. An offline command has none."""
    notices: list[str]
    """Each names a setting that was given and has no effect."""


def resolve(command: str, flags: Values, environment: Mapping[str, str], files: Files) -> RunPlan:
    """Raise UsageError wherever these settings alone would make the run exit 2."""
    check_variables(commands.EVERY_OPTION, environment)
    variables = from_environment(commands.options_of(command), environment, troubleshoot.prefix_for(command))
    wording = Wording(in_pod="KUBERNETES_SERVICE_HOST" in environment, given_as_flags=frozenset(flags))
    settings = Settings(flags, variables, command=command, wording=wording)

    wanted: list[tuple[Command, Values]] = []
    if command in commands.COMMANDS:
        wanted = [(commands.COMMANDS[command], {})]
    elif command == "run" and settings[options.CONFIG]:
        if settings[options.PREFLIGHTS]:
            preflights, config = settings.wording.name("preflights"), settings.wording.name("config")
            raise UsageError(f"{preflights} does not go with {config}; add a preflight step to the file instead")
        from wavegate.config import config_file

        top_level, wanted = config_file.parse(files.read(settings[options.CONFIG]), settings[options.CONFIG])
        settings = settings.with_fallback(top_level)
    elif command == "run":
        wanted = _default_steps(settings, environment, files)

    steps = [_plan_step(each, own, settings, environment) for each, own in wanted]
    return RunPlan(command, settings, steps, _notices(settings, [each for each, _ in wanted], environment))


def _default_steps(settings: Settings, environment: Mapping[str, str], files: Files) -> list[tuple[Command, Values]]:
    specs = settings[options.PREFLIGHTS]
    if not specs and files.exists(DEFAULT_PREFLIGHTS):
        specs = (DEFAULT_PREFLIGHTS,)
    variables = Settings(from_environment(preflight.COMMAND.options, environment))
    specs = tuple(dict.fromkeys((*specs, *variables[preflight.SPECS])))
    from_cluster = variables[preflight.LOAD_CLUSTER_SPECS]
    if specs or from_cluster:
        return [(preflight.COMMAND, {preflight.SPECS.name: specs}), (approve.COMMAND, {})]
    return [(approve.COMMAND, {})]


def _plan_step(command: Command, own: Values, run: Settings, environment: Mapping[str, str]) -> PlannedStep:
    # `run` has no flags for most steps, but their variables still reach them.
    settings = run.for_step(own).with_fallback(from_environment(command.options, environment))
    # A dry run writes nothing, whatever a step says.
    dry_run = settings[options.DRY_RUN] or run[options.DRY_RUN]
    return PlannedStep(command, settings, dry_run, _fails_on_warn(command, own, settings))


def _fails_on_warn(command: Command, own: Values, settings: Settings) -> bool:
    if command is not preflight.COMMAND or options.FAIL_ON_WARN.name in own:
        return settings[options.FAIL_ON_WARN]
    allowed = settings[preflight.ALLOW_WARNINGS]
    if preflight.ALLOW_WARNINGS.name in own:
        return not allowed
    # As a command it stops at a warning unless told not to, as troubleshoot's does.
    if settings.command == command.name or settings.is_given(preflight.ALLOW_WARNINGS):
        return settings[options.FAIL_ON_WARN] or not allowed
    return settings[options.FAIL_ON_WARN]


def _notices(run: Settings, steps: Sequence[Command], environment: Mapping[str, str]) -> list[str]:
    """Name each setting that no step reads. Raise UsageError for one that asks for a step which would not run."""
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
