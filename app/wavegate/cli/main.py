"""One run, from its arguments to its exit code."""

import io
import os
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.cli import arguments, commands, options, output, signals, troubleshoot, unused
from wavegate.cli.commands.kinds import Command
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.invocation import Invocation, resolve
from wavegate.cli.options import Option
from wavegate.cli.settings import Settings, Values, check_variables, from_environment
from wavegate.cli.verdict import conclude
from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import (
    ExitCode,
    Interruption,
    RefusedError,
    UsageError,
    WarnedError,
    WavegateError,
    describe_bug,
)
from wavegate.core.results import Level, Verdict, at_level
from wavegate.core.wording import Wording
from wavegate.kube.client import Client
from wavegate.kube.endpoint import Endpoint
from wavegate.steps.context import Context, Report, Step

_EVENT_SECONDS = 2.0
_RECORDED = (ExitCode.REFUSED, ExitCode.WARNED, ExitCode.TIMED_OUT)


class _Prepared(NamedTuple):
    command: Command
    step: Step
    settings: Settings
    endpoint: Endpoint
    dry_run: bool


def run(argv: Sequence[str], started_at: float) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    report = Report()
    settings = Settings()
    steps: list[_Prepared] = []
    failure: WavegateError | Interruption | None = None
    try:
        with signals.interruptible():
            # Each source is taken up as soon as it is known, so that a fault in the next is reported as asked.
            settings = Settings(from_environment(options.OUTPUT, os.environ))
            given = arguments.parse(argv)
            settings = _settings(given.values(options.OUTPUT), given.command, options.OUTPUT)
            check_variables(commands.EVERY_OPTION, os.environ)
            invocation = resolve(_settings(given.all_values(), given.command, commands.options_of(given.command)))
            output.check_file(invocation.settings[troubleshoot.OUTPUT_FILE])
            settings = invocation.settings
            log.configure(settings[options.LOG_FORMAT])
            for notice in troubleshoot.notices([name for source in settings.sources for name in source]):
                log.info(notice)
            for notice in unused.notices(invocation, os.environ):
                log.warning(notice)
            deadline = Deadline(started_at, settings[options.TIMEOUT])
            signals.enforce(deadline)
            endpoints = Endpoints(os.environ, deadline)
            if settings.command == "preflight" and settings[options.DRY_RUN]:
                print(commands.preflight.merged_spec(settings, endpoints), end="")
                return ExitCode.OK
            if offline := commands.OFFLINE.get(settings.command):
                offline.perform(settings, report, deadline)
            else:
                steps = _prepare(invocation, endpoints)
                _execute(steps, endpoints, report, started_at)
    except (WavegateError, Interruption) as error:
        failure = error
    except Exception as error:  # noqa: BLE001 - no traceback reaches a user
        failure = WavegateError(describe_bug(error))

    log.configure(settings[options.LOG_FORMAT])
    try:
        verdict = conclude(report, failure)
        _record_failure(steps, verdict)
        return output.publish(verdict, report, settings)
    except Exception as error:  # noqa: BLE001 - not even from writing the results
        return output.publish(conclude(Report(), WavegateError(describe_bug(error))), Report(), settings)


def _settings(flags: Values, command: str, wanted: Sequence[Option]) -> Settings:
    prefix = troubleshoot.VARIABLE_PREFIX if command == "preflight" else ""
    wording = Wording(in_pod="KUBERNETES_SERVICE_HOST" in os.environ, given_as_flags=frozenset(flags))
    return Settings(flags, from_environment(wanted, os.environ, prefix), command=command, wording=wording)


def _prepare(invocation: Invocation, endpoints: Endpoints) -> list[_Prepared]:
    prepared = []
    for name, own in invocation.steps:
        command = commands.COMMANDS[name]
        # `run` has no flags for most steps, but their variables still reach them.
        settings = invocation.settings.for_step(own).over(from_environment(command.options, os.environ))
        # A dry run writes nothing, whatever a step says.
        dry_run = settings[options.DRY_RUN] or invocation.settings[options.DRY_RUN]
        step = command.prepare(settings, endpoints)
        prepared.append(_Prepared(command, step, settings, endpoints.find(settings), dry_run))
    return prepared


def _record_failure(steps: Sequence[_Prepared], verdict: Verdict) -> None:
    if verdict.exit_code not in _RECORDED:
        return
    # The run's own deadline may be what has just passed.
    deadline = Deadline(time.monotonic(), _EVENT_SECONDS)
    for each in steps:
        if each.command.record_failure and not each.dry_run:
            each.command.record_failure(each.settings, Client(each.endpoint, deadline, patience=0), verdict)


def _execute(steps: Sequence[_Prepared], endpoints: Endpoints, report: Report, started_at: float) -> None:
    for each in steps:
        context = Context(
            client=endpoints.client(each.settings),
            report=report,
            started_at=started_at,
            dry_run=each.dry_run,
            fail_on_warn=each.settings[options.FAIL_ON_WARN],
            wording=each.settings.wording,
        )
        earlier = len(report.results)
        try:
            each.step(context)
        except UsageError as error:
            # Some input can only be read once the cluster says it is needed, but exit 2 promises that nothing was done.
            if each is steps[0]:
                raise
            raise RefusedError(str(error)) from error
        finally:
            context.client.close()
        if at_level(report.results, Level.FAIL):
            return
        warnings = [each for each in at_level(report.results[earlier:], Level.WARN) if not each.advisory]
        if context.fail_on_warn and warnings:
            raise WarnedError(f"stopped by a warning: {warnings[0].line}")
