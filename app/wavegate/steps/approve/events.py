"""Events, which put an approval or a refusal where `kubectl describe` and Argo CD show it. Not every role may."""

import time
from collections.abc import Mapping, Sequence

from wavegate.core import log
from wavegate.core.errors import ExitCode, WavegateError
from wavegate.core.results import Level, Verdict, at_level
from wavegate.core.scalars import TIME_FORMAT
from wavegate.core.text import one_line
from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.approve import parsing, permissions
from wavegate.steps.approve.decision import scope
from wavegate.steps.approve.decision.findings import Approval
from wavegate.steps.approve.decision.snapshot import Request, Snapshot, Subscription
from wavegate.steps.approve.progress import title_of

_LONGEST_REASONS = 1024


def record_approval(client: Client, namespace: str, approval: Approval) -> None:
    plan = approval.plan
    event = {
        "metadata": {"name": f"{plan.name}.approved.{plan.uid[:8]}"},
        "involvedObject": _reference(permissions.PLANS, "InstallPlan", namespace, plan.name, plan.uid),
        "type": "Normal",
        "reason": "Approved",
        "message": "; ".join(approval.reasons)[:_LONGEST_REASONS],
    }
    try:
        _create(client, namespace, event)
    except WavegateError as error:
        log.info(f"no Event was recorded: {error}")


def record_failure(client: Client, wanted: Mapping[str, Request], verdict: Verdict) -> None:
    """Put a Warning on each Subscription that the failure holds up, though it came from an earlier step."""
    failures = {each.title: each for each in at_level(verdict.results, Level.FAIL)}
    passed = {each.title for each in at_level(verdict.results, Level.PASS)}
    try:
        for namespace, request in wanted.items():
            for subscription in _in_scope(client, namespace, request):
                title = title_of(namespace, subscription.name)
                if title in passed:
                    continue
                # The verdict has room for the words of only one.
                own = failures.get(title)
                line = own.line if own and own.message not in verdict.line else verdict.line
                _create(client, namespace, _warning(namespace, subscription, verdict.exit_code, line))
    except WavegateError as error:
        log.info(f"no Event was recorded: {error}")


def _in_scope(client: Client, namespace: str, request: Request) -> Sequence[Subscription]:
    found = client.briefly().list(Query(permissions.SUBSCRIPTIONS, namespace), parsing.subscription).items
    return scope.in_scope(Snapshot(namespace, request, {each.name: each for each in found}))


def _warning(namespace: str, subscription: Subscription, exit_code: int, line: str) -> RawObject:
    name, uid = subscription.name, subscription.uid
    return {
        "metadata": {"name": f"wavegate.{uid}.{time.time_ns():x}"},
        "involvedObject": _reference(permissions.SUBSCRIPTIONS, "Subscription", namespace, name, uid),
        "type": "Warning",
        "reason": "TimedOut" if exit_code == ExitCode.TIMED_OUT else "Refused",
        "message": one_line(line),
    }


def _reference(permission: Permission, kind: str, namespace: str, name: str, uid: str) -> RawObject:
    return {
        "apiVersion": permission.resource.api_version,
        "kind": kind,
        "namespace": namespace,
        "name": name,
        "uid": uid,
    }


def _create(client: Client, namespace: str, event: RawObject) -> None:
    now = time.strftime(TIME_FORMAT, time.gmtime())
    stamp = {"source": {"component": "wavegate"}, "firstTimestamp": now, "lastTimestamp": now, "count": 1}
    client.briefly().create(permissions.EVENTS, namespace, event | stamp)
