"""One run, from its arguments to its exit code."""

import io
import os
import sys
from collections.abc import Sequence

from wavegate.cli import arguments, commands, options, output, signals
from wavegate.cli.endpoints import Endpoints
from wavegate.cli.invocation import Invocation, resolve
from wavegate.cli.settings import Settings, from_environment, unknown_variables
from wavegate.cli.verdict import conclude
from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import Interruption, WarnedError, WavegateError
from wavegate.core.results import Level, at_level
from wavegate.kube.client import Client
from wavegate.steps.context import Context, Report


def run(argv: Sequence[str], started_at: float) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    report = Report()
    settings = Settings()
    failure: WavegateError | Interruption | None = None
    try:
        with signals.interruptible():
            # Each source is taken up as soon as it is known, so that a fault in the next is reported as asked.
            settings = Settings(from_environment(options.OUTPUT, os.environ))
            given = arguments.parse(argv)
            settings = Settings(given.values(options.OUTPUT), *settings.sources)
            environment = from_environment(commands.options_of(given.command), os.environ)
            invocation = resolve(given.command, Settings(given.all_values(), environment))
            settings = invocation.settings
            log.configure(settings[options.LOG_FORMAT])
            for notice in unknown_variables(os.environ):
                log.warning(notice)
            _execute(invocation, report, started_at)
    except (WavegateError, Interruption) as error:
        failure = error
    except Exception as error:  # noqa: BLE001 - no traceback reaches a user
        failure = WavegateError(_describe_bug(error))

    log.configure(settings[options.LOG_FORMAT])
    verdict = conclude(report, failure)
    output.publish(verdict, result_format=settings[options.FORMAT], termination_log=settings[options.TERMINATION_LOG])
    return verdict.exit_code


def _execute(invocation: Invocation, report: Report, started_at: float) -> None:
    deadline = Deadline(started_at, invocation.settings[options.TIMEOUT])
    signals.enforce(deadline)
    prepared = []
    endpoints = Endpoints(os.environ)
    for name, own in invocation.steps:
        settings = Settings(own, *invocation.settings.sources)
        step = commands.STEPS[name].prepare(settings, endpoints)
        prepared.append((step, settings, endpoints.find(settings)))

    for step, settings, endpoint in prepared:
        context = Context(
            client=Client(endpoint, deadline.within(settings[options.TIMEOUT]), patience=settings[options.RETRY_FOR]),
            report=report,
            started_at=started_at,
            # A dry run writes nothing, whatever a step says.
            dry_run=settings[options.DRY_RUN] or invocation.settings[options.DRY_RUN],
            fail_on_warn=settings[options.FAIL_ON_WARN],
        )
        earlier = len(report.results)
        try:
            step(context)
        finally:
            context.client.close()
        if at_level(report.results, Level.FAIL):
            return
        if context.fail_on_warn and (warnings := at_level(report.results[earlier:], Level.WARN)):
            raise WarnedError(f"stopped by a warning: {warnings[0].line}")


def _describe_bug(error: Exception) -> str:
    """The place but not the text, which could quote anything that was being handled."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"unexpected {type(error).__name__} at {place}; this is a bug in wavegate, please report it"
