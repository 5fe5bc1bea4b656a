"""The approval itself."""

from wavegate.core.errors import RefusedError
from wavegate.kube.client import Client
from wavegate.kube.errors import ConflictError, NotFoundError
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.findings import Approval
from wavegate.steps.approve.parsing import HOPS_ANNOTATION

REASON_ANNOTATION = "wavegate/reason"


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
