"""One run, from its arguments to its exit code."""

import contextlib
import io
import os
import sys
from collections.abc import Sequence

from wavegate.cli import offline, output
from wavegate.cli.output import conclude
from wavegate.cli.runner import Runner
from wavegate.config import arguments, commands, options, troubleshoot
from wavegate.config.commands import preflight
from wavegate.config.endpoints import Endpoints
from wavegate.config.resolve import Files, resolve
from wavegate.config.settings import Settings, from_environment
from wavegate.core import log, signals
from wavegate.core.deadline import Deadline
from wavegate.core.errors import ExitCode, Interruption, WavegateError, describe_bug, traceback_of
from wavegate.steps.context import Report


def run(argv: Sequence[str], started_at: float) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    report = Report()
    runner = Runner(report, started_at)
    settings = Settings()
    failure: WavegateError | Interruption | None = None
    try:
        with signals.interruptible():
            # Each source is taken up as soon as it is known, so that a fault in the next is reported as asked.
            settings = Settings(from_environment(commands.ANY_OUTPUT, os.environ))
            given = arguments.parse(argv)
            output_options = commands.output_of(given.command)
            variables = from_environment(output_options, os.environ, troubleshoot.prefix_for(given.command))
            settings = Settings(given.values(output_options), variables, command=given.command)
            plan = resolve(given.command, given.all_values(), os.environ, Files())
            output.check_file(plan.settings[troubleshoot.OUTPUT_FILE])
            settings = plan.settings
            _configure_log(settings)
            for notice in plan.notices:
                log.warning(notice)

            deadline = Deadline(started_at, settings[options.TIMEOUT])
            signals.enforce(deadline)
            endpoints = Endpoints(os.environ, deadline)
            if plan.command == preflight.COMMAND.name and settings[options.DRY_RUN]:
                print(preflight.merged_spec(settings, endpoints), end="")
                return ExitCode.OK
            if plan.steps:
                runner.run(plan.steps, endpoints)
            else:
                report.fail_on_warn = settings[options.FAIL_ON_WARN]
                offline.PERFORM[plan.command](settings, report, deadline)
                report.stop_at_a_warning(report.results)
    except (WavegateError, Interruption) as error:
        failure = error
    except Exception as error:  # noqa: BLE001 - no traceback reaches a user who has not asked for one
        failure = _as_bug(error, settings)

    _configure_log(settings)
    try:
        verdict = conclude(report, failure)
        if verdict.exit_code:
            with contextlib.suppress(Interruption), signals.interruptible():
                runner.record_failure(verdict, argv, os.environ)
        return output.publish(verdict, report, settings)
    except Exception as error:  # noqa: BLE001 - not even from writing the results
        return output.publish(conclude(Report(), _as_bug(error, settings)), Report(), settings)


def _configure_log(settings: Settings) -> None:
    log.configure(settings[options.LOG_FORMAT], with_debug=settings[options.DEBUG])


def _as_bug(error: Exception, settings: Settings) -> WavegateError:
    _configure_log(settings)
    for line in traceback_of(error):
        log.debug(line)
    return WavegateError(describe_bug(error))
