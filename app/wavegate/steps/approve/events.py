"""Events, which put an approval or a refusal where `kubectl describe` and Argo CD show it. Not every role may."""

import time

from wavegate.core import log
from wavegate.core.errors import ExitCode, WavegateError
from wavegate.core.scalars import TIME_FORMAT
from wavegate.core.text import one_line
from wavegate.kube.client import Client
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.findings import Approval
from wavegate.steps.approve.decision.snapshot import Subscription

REASONS: dict[int, str] = {ExitCode.REFUSED: "Refused", ExitCode.WARNED: "Refused", ExitCode.TIMED_OUT: "TimedOut"}
"""For the exit codes that get an Event."""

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
    _create(client, namespace, event)


def record_failure(client: Client, namespace: str, subscription: Subscription, exit_code: int, line: str) -> None:
    name, uid = subscription.name, subscription.uid
    event = {
        "metadata": {"name": f"wavegate.{uid}.{time.time_ns():x}"},
        "involvedObject": _reference(permissions.SUBSCRIPTIONS, "Subscription", namespace, name, uid),
        "type": "Warning",
        "reason": REASONS[exit_code],
        "message": one_line(line),
    }
    _create(client, namespace, event)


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
    try:
        client.briefly().create(permissions.EVENTS, namespace, event | stamp)
    except WavegateError as error:
        log.info(f"no Event was recorded: {error}")
