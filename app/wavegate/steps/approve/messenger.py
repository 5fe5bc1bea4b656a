"""Leaves word in the cluster of how the run stands.

Argo CD reads annotations on the Subscriptions, whose meaning is in rules/marks.py. People read Events.
"""

import threading
import time
from collections.abc import Iterator, Mapping

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import DeadlineError, ExitCode, WavegateError
from wavegate.core.results import Level, Verdict, at_level
from wavegate.core.scalars import TIME_FORMAT
from wavegate.core.text import abridged, one_line
from wavegate.kube.client import Client, Query
from wavegate.kube.endpoint import Endpoint
from wavegate.kube.errors import ApiError, ForbiddenError, InvalidError, NotFoundError, NotPermittedError
from wavegate.kube.resources import Permission, RawObject
from wavegate.rules import marks
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision import remedies, scope
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import Request, Snapshot, Subscription
from wavegate.steps.approve.progress import title_of
from wavegate.steps.context import Report

HEARTBEAT_SECONDS = 60.0
"""The health check gives a hook up after six minutes of silence."""

_WRITING_SECONDS = 5.0
"""Counted afresh, as the run's own deadline may be what has just passed."""
_SECONDS_FOR_A_PASS = 60.0
_LONGEST_SETTLE_SECONDS = 15.0
_LONGEST_VERDICT = 2048
_FINAL = (ExitCode.USAGE, ExitCode.REFUSED, ExitCode.WARNED, ExitCode.TIMED_OUT)
"""After any other exit code the Job tries again, and one moment of Degraded would fail the sync all the same."""
_EVENT_REASONS: dict[int, str] = {
    ExitCode.REFUSED: "Refused",
    ExitCode.WARNED: "Refused",
    ExitCode.TIMED_OUT: "TimedOut",
}
"""For the exit codes that get an Event."""
_LONGEST_REASONS = 1024


def say_working(client: Client, namespace: str, name: str, words: str) -> None:
    now = time.strftime(TIME_FORMAT, time.gmtime())
    _annotate(client, namespace, name, marks.working(_fitting(words), now))


class Messenger:
    """It speaks for the whole run, as an earlier or a later step can fail it."""

    def __init__(self, endpoint: Endpoint, wanted: Mapping[str, Request], report: Report, started_at: float) -> None:
        self._endpoint = endpoint
        self._wanted = wanted
        self._report = report
        self._started_at = started_at
        self._has_ended = threading.Event()
        self._writing = threading.Lock()

    def start(self) -> None:
        if any(request.is_hook for request in self._wanted.values()):
            threading.Thread(target=self._keep_speaking, daemon=True).start()

    def passed(self) -> None:
        """With nothing to do, this makes no request."""
        self._fall_silent()
        goals, client = self._report.goals_reached, self._new_client(_SECONDS_FOR_A_PASS)
        for namespace, name in [each for each in goals if each[0] in self._wanted]:
            try:
                _annotate(client, namespace, name, marks.passed(goals.pop((namespace, name))))
            except DeadlineError as error:
                # Not the run's own timeout, which would be final: another attempt has only this left to do.
                raise WavegateError(f"{title_of(namespace, name)} runs, but Argo CD was not told: {error}") from error

    def failed(self, verdict: Verdict) -> None:
        if verdict.exit_code not in (*_FINAL, ExitCode.ERROR):
            return
        self._fall_silent()
        for namespace, request in self._wanted.items():
            try:
                self._record_failure(namespace, request, verdict)
            except ApiError as error:
                log.info(f"the verdict was not recorded in namespace {namespace}: {error}")
            except WavegateError as error:
                log.info(f"the verdict was not recorded in the cluster: {error}")
                return

    def _record_failure(self, namespace: str, request: Request, verdict: Verdict) -> None:
        deserves_event = verdict.exit_code in _EVENT_REASONS
        if not (deserves_event or request.is_hook):
            return
        found = self._once_applied(namespace, request)
        client = self._new_client(_WRITING_SECONDS + len(found))
        for subscription, line in _lines(namespace, found, verdict, self._report.subscriptions):
            if request.is_hook and subscription.marks.has_hook:
                self._mark_failure(client, namespace, subscription.name, line, is_final=verdict.exit_code in _FINAL)
            if line and deserves_event:
                _record_failure_event(client, namespace, subscription, verdict.exit_code, line)

    def _mark_failure(self, client: Client, namespace: str, name: str, line: str, *, is_final: bool) -> None:
        if line and is_final:
            _annotate(client, namespace, name, marks.failed(_fitting(line)))
        elif line:
            say_working(client, namespace, name, line)
        elif goal := self._report.goals_reached.get((namespace, name)):
            _annotate(client, namespace, name, marks.passed(goal))

    def _once_applied(self, namespace: str, request: Request) -> list[Subscription]:
        """After a quick failure Argo CD may be yet to apply the Subscription, which would undo what is written now."""
        found = self._in_scope(namespace, request)
        early_by = self._started_at + min(request.settle, _LONGEST_SETTLE_SECONDS) - time.monotonic()
        may_change = len(found) < max(len(request.names), 1) or any(each.marks.has_hook for each in found)
        if not (request.is_hook and may_change and early_by > 0):
            return found
        time.sleep(early_by)
        return self._in_scope(namespace, request)

    def _keep_speaking(self) -> None:
        """From a thread, as one preflight may take longer than the health check's patience."""
        while not self._has_ended.wait(HEARTBEAT_SECONDS):
            for namespace, request in self._wanted.items():
                try:
                    self._speak_in(namespace, request)
                except WavegateError as error:
                    log.warning(f"Argo CD was not told that the hook is still working: {error}")

    def _speak_in(self, namespace: str, request: Request) -> None:
        for each in self._in_scope(namespace, request):
            words = self._report.pending.get(title_of(namespace, each.name), "running its other steps")
            with self._writing:
                if each.awaits_hook and not self._has_ended.is_set():
                    say_working(self._new_client(), namespace, each.name, words)

    def _fall_silent(self) -> None:
        with self._writing:
            self._has_ended.set()

    def _in_scope(self, namespace: str, request: Request) -> list[Subscription]:
        found = self._new_client().list(Query(permissions.SUBSCRIPTIONS, namespace), parsing.subscription).items
        return scope.in_scope(Snapshot(namespace, request, {each.name: each for each in found}))

    def _new_client(self, seconds: float = _WRITING_SECONDS) -> Client:
        return Client(self._endpoint, Deadline(time.monotonic(), seconds), patience=seconds / 2)


def _lines(
    namespace: str, found: list[Subscription], verdict: Verdict, judged: set[str]
) -> Iterator[tuple[Subscription, str]]:
    """Give what to say of each Subscription. Of one that passed it is nothing, provided that another has the blame."""
    failures = {each.title: each for each in at_level(verdict.results, Level.FAIL)}
    passed = {each.title for each in at_level(verdict.results, Level.PASS)}
    is_one_to_blame = not judged.isdisjoint(failures)
    for subscription in found:
        title = title_of(namespace, subscription.name)
        own = failures.get(title)
        if title in passed and is_one_to_blame:
            yield subscription, ""
        elif own and own.message not in verdict.line:
            # The verdict has room for the words of only one.
            yield subscription, own.line
        else:
            yield subscription, verdict.line


def _fitting(words: str) -> str:
    return abridged(one_line(words), _LONGEST_VERDICT)


def _annotate(client: Client, namespace: str, name: str, changes: marks.Changes) -> None:
    try:
        client.merge_patch(permissions.ANNOTATE, namespace, name, {"metadata": {"annotations": changes}})
    except NotFoundError:
        return
    except NotPermittedError:
        # The right is safe only under the admission policy, so no rule is suggested. The operator is still installed.
        log.warning(f"{title_of(namespace, name)}: Argo CD cannot be told how the hook fares; {remedies.SET_UP}")
    except (ForbiddenError, InvalidError) as error:
        fix = "if an earlier release's admission policy denies it, follow the upgrade steps in wavegate's CHANGELOG.md"
        log.warning(f"{title_of(namespace, name)}: Argo CD cannot be told how the hook fares: {error}; {fix}")


def record_approval(client: Client, namespace: str, approval: Approval) -> None:
    plan = approval.plan
    event = {
        "metadata": {"name": f"{plan.name}.approved.{plan.uid[:8]}"},
        "involvedObject": _reference(permissions.PLANS, "InstallPlan", namespace, plan.name, plan.uid),
        "type": "Normal",
        "reason": "Approved",
        "message": "; ".join(approval.reasons)[:_LONGEST_REASONS],
    }
    _create_event(client, namespace, event)


def _record_failure_event(
    client: Client, namespace: str, subscription: Subscription, exit_code: int, line: str
) -> None:
    name, uid = subscription.name, subscription.uid
    event = {
        "metadata": {"name": f"wavegate.{uid}.{time.time_ns():x}"},
        "involvedObject": _reference(permissions.SUBSCRIPTIONS, "Subscription", namespace, name, uid),
        "type": "Warning",
        "reason": _EVENT_REASONS[exit_code],
        "message": one_line(line),
    }
    _create_event(client, namespace, event)


def _reference(permission: Permission, kind: str, namespace: str, name: str, uid: str) -> RawObject:
    return {
        "apiVersion": permission.resource.api_version,
        "kind": kind,
        "namespace": namespace,
        "name": name,
        "uid": uid,
    }


def _create_event(client: Client, namespace: str, event: RawObject) -> None:
    now = time.strftime(TIME_FORMAT, time.gmtime())
    stamp = {"source": {"component": "wavegate"}, "firstTimestamp": now, "lastTimestamp": now, "count": 1}
    # Not every role may.
    try:
        client.briefly().create(permissions.EVENTS, namespace, event | stamp)
    except WavegateError as error:
        log.info(f"no Event was recorded: {error}")
