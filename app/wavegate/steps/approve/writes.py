"""The only two writes that `approve` makes."""

import time

from wavegate.core import log
from wavegate.core.errors import RefusedError, WavegateError
from wavegate.core.scalars import TIME_FORMAT
from wavegate.kube.client import Client
from wavegate.kube.errors import ConflictError, NotFoundError
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.findings import Approval
from wavegate.steps.approve.parsing import HOPS_ANNOTATION

REASON_ANNOTATION = "wavegate/reason"

_LONGEST_EVENT_MESSAGE = 1024


def approve(client: Client, namespace: str, approval: Approval) -> bool:
    """False if the plan is no longer the one that was reviewed."""
    annotations = {REASON_ANNOTATION: "; ".join(approval.reasons)}
    if approval.hops:
        annotations[HOPS_ANNOTATION] = " ".join(approval.hops)
    patch = {
        "metadata": {"resourceVersion": approval.plan.resource_version, "annotations": annotations},
        "spec": {"approved": True},
    }
    try:
        # Not retried here: by the time the server is back a pin may have changed, so the caller reads again first.
        patched = client.once().merge_patch(permissions.PLANS, namespace, approval.plan.name, patch)
    except (ConflictError, NotFoundError):
        return False
    if not (patched.get("spec") or {}).get("approved"):
        raise RefusedError(
            f"InstallPlan {namespace}/{approval.plan.name} is still unapproved after the API server accepted "
            "the approval; look for a mutating admission policy that undoes it"
        )
    return True


def record_event(client: Client, namespace: str, approval: Approval) -> None:
    """A courtesy: the annotation is the record, and not every role may create Events."""
    plan, resource = approval.plan, permissions.PLANS.resource
    now = time.strftime(TIME_FORMAT, time.gmtime())
    event = {
        "metadata": {"name": f"{plan.name}.approved.{plan.uid[:8]}"},
        "involvedObject": {
            "apiVersion": resource.api_version,
            "kind": "InstallPlan",
            "namespace": namespace,
            "name": plan.name,
            "uid": plan.uid,
        },
        "type": "Normal",
        "reason": "Approved",
        "message": "; ".join(approval.reasons)[:_LONGEST_EVENT_MESSAGE],
        "source": {"component": "wavegate"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        client.briefly().create(permissions.EVENTS, namespace, event)
    except WavegateError as error:
        log.info(f"no Event was recorded: {error}")
