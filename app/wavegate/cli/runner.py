"""Prepares every step of a plan, and then runs them in order."""

import contextlib
from collections.abc import Mapping, Sequence

from wavegate.config import options
from wavegate.config.commands import approve
from wavegate.config.endpoints import Endpoints
from wavegate.config.resolve import PlannedStep
from wavegate.config.settings import Settings, from_environment
from wavegate.core.deadline import Deadline
from wavegate.core.errors import ExitCode, RefusedError, UsageError
from wavegate.core.results import Level, Verdict, at_level
from wavegate.core.wording import Wording
from wavegate.rules import marks
from wavegate.steps.context import Context, Follower, Report

_WHOSE_HOOK = (approve.SUBSCRIPTIONS, options.NAMESPACE, options.SERVICE_ACCOUNT_DIR, options.DRY_RUN, options.CONFIG)


class Runner:
    def __init__(self, report: Report, started_at: float) -> None:
        self._report = report
        self._started_at = started_at
        self._followers: list[Follower] | None = None

    def run(self, planned: Sequence[PlannedStep], endpoints: Endpoints) -> None:
        """Bad input in any step stops the run before the first, and the first failure ends it."""
        self._followers = [
            each.command.follower(each.settings, endpoints, self._report, self._started_at)
            for each in planned
            if each.command.follower and not each.dry_run
        ]
        steps = [(each.command.prepare(each.settings, endpoints), endpoints.find(each.settings)) for each in planned]
        for follower in self._followers:
            follower.start()
        report = self._report
        for each, (step, _) in zip(planned, steps, strict=True):
            client = endpoints.client(each.settings)
            earlier = len(report.results)
            report.fail_on_warn = each.fail_on_warn
            try:
                step(Context(client, report, self._started_at, each.dry_run, each.settings.wording))
            except UsageError as error:
                # Some input can only be read once the cluster says it is needed, but exit 2 means nothing was done.
                if each is planned[0]:
                    raise
                raise RefusedError(str(error)) from error
            finally:
                client.close()
            if at_level(report.results, Level.FAIL):
                return
            report.stop_at_a_warning(report.results[earlier:])
        for follower in self._followers:
            follower.passed()

    def record_failure(self, verdict: Verdict, argv: Sequence[str], environment: Mapping[str, str]) -> None:
        """Let each step leave word in the cluster of a run that did not pass."""
        # Bad input writes nothing. But a hook must say so, or Argo CD would wait for it and not sync the correction.
        if verdict.exit_code == ExitCode.USAGE and marks.IMAGE_VARIABLE not in environment:
            return
        if self._followers is None and verdict.exit_code == ExitCode.USAGE:
            self._followers = self._followers_without_a_plan(argv, environment)
        for follower in self._followers or ():
            follower.failed(verdict)

    def _followers_without_a_plan(self, argv: Sequence[str], environment: Mapping[str, str]) -> list[Follower]:
        """Read only the variables that say whose hook this is, as some other setting is bad."""
        with contextlib.suppress(UsageError):
            settings = Settings(from_environment(_WHOSE_HOOK, environment), wording=Wording(in_pod=True))
            # Names that were given elsewhere are not known, and a neighbour must not get the blame.
            is_all_known = list(argv) in ([], ["run"], ["approve"]) and not settings[options.CONFIG]
            if is_all_known and not settings[options.DRY_RUN]:
                endpoints = Endpoints(environment, Deadline(self._started_at, 0))
                return [approve.follower(settings, endpoints, self._report, self._started_at)]
        return []
