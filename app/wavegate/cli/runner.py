"""Prepares every step of a plan, and then runs them in order."""

import time
from collections.abc import Sequence

from wavegate.config.endpoints import Endpoints
from wavegate.config.resolve import PlannedStep
from wavegate.core.deadline import Deadline
from wavegate.core.errors import ExitCode, RefusedError, UsageError, WarnedError
from wavegate.core.results import Level, Result, Verdict, at_level
from wavegate.kube.client import Client
from wavegate.kube.endpoint import Endpoint
from wavegate.steps.context import Context, Report

_EVENT_SECONDS = 2.0
_RECORDED = (ExitCode.REFUSED, ExitCode.WARNED, ExitCode.TIMED_OUT)


class Runner:
    def __init__(self, report: Report, started_at: float) -> None:
        self._report = report
        self._started_at = started_at
        self._prepared: list[tuple[PlannedStep, Endpoint]] = []

    def run(self, planned: Sequence[PlannedStep], endpoints: Endpoints) -> None:
        """Bad input in any step stops the run before the first, and the first failure ends it."""
        steps = [(each.command.prepare(each.settings, endpoints), endpoints.find(each.settings)) for each in planned]
        self._prepared = [(each, endpoint) for each, (_, endpoint) in zip(planned, steps, strict=True)]
        report = self._report
        for each, (step, _) in zip(planned, steps, strict=True):
            client = endpoints.client(each.settings)
            earlier = len(report.results)
            try:
                step(Context(client, report, self._started_at, each.dry_run, each.fail_on_warn, each.settings.wording))
            except UsageError as error:
                # Some input can only be read once the cluster says it is needed, but exit 2 means nothing was done.
                if each is planned[0]:
                    raise
                raise RefusedError(str(error)) from error
            finally:
                client.close()
            if at_level(report.results, Level.FAIL):
                return
            if each.fail_on_warn:
                stop_at_a_warning(report.results[earlier:])

    def record_failure(self, verdict: Verdict) -> None:
        """Let each step leave word of a refusal or a timeout in the cluster."""
        if verdict.exit_code not in _RECORDED:
            return
        # The run's own deadline may be what has just passed.
        deadline = Deadline(time.monotonic(), _EVENT_SECONDS)
        for each, endpoint in self._prepared:
            if each.command.record_failure and not each.dry_run:
                each.command.record_failure(each.settings, Client(endpoint, deadline, patience=0), verdict)


def stop_at_a_warning(results: Sequence[Result]) -> None:
    """Enforce --fail-on-warn. A failure among the results outranks it."""
    warnings = [each for each in at_level(results, Level.WARN) if not each.advisory]
    if warnings and not at_level(results, Level.FAIL):
        raise WarnedError(f"stopped by a warning: {warnings[0].line}")
