"""Sends the approval. A write that fails is never just repeated: by then a pin may have changed."""

from wavegate.core.errors import RefusedError
from wavegate.core.retry import Attempts, TransientError
from wavegate.kube.client import Client
from wavegate.kube.errors import ConflictError, NotFoundError
from wavegate.steps.approve import events, permissions
from wavegate.steps.approve.decision.findings import Approval
from wavegate.steps.approve.decision.snapshot import Snapshot
from wavegate.steps.approve.parsing import HOPS_ANNOTATION

REASON_ANNOTATION = "wavegate/reason"


class Approver:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._attempts: Attempts | None = None
        self._unconfirmed: Approval | None = None

    def try_to_approve(self, approval: Approval) -> float:
        """Return 0 if the plan is approved, and otherwise the seconds to pause before deciding again."""
        self._attempts = self._attempts or self._client.attempts()
        try:
            self._patch(approval)
        except (ConflictError, NotFoundError):
            changed = TransientError(f"InstallPlan {approval.plan.name} changed while it was being approved")
            return self._attempts.pause_after(changed)
        except TransientError as error:
            # The write may have been made and only its answer lost. The next read will tell.
            self._unconfirmed = approval
            return self._attempts.pause_after(error)
        return 0.0

    def went_through_after_all(self, snapshot: Snapshot) -> Approval | None:
        """Return the approval whose answer was lost, if the snapshot shows its plan as approved."""
        sent = self._unconfirmed
        plan = snapshot.plans.get(sent.plan.name) if sent else None
        return sent if plan and plan.approved else None

    def record(self, approval: Approval) -> None:
        self._attempts = self._unconfirmed = None
        events.record_approval(self._client, self._namespace, approval)

    def start_afresh(self) -> None:
        """Let earlier failures not count against the next approval."""
        self._attempts = None

    def _patch(self, approval: Approval) -> None:
        annotations = {REASON_ANNOTATION: "; ".join(approval.reasons)}
        if approval.hops:
            annotations[HOPS_ANNOTATION] = " ".join(approval.hops)
        patch = {
            "metadata": {"resourceVersion": approval.plan.resource_version, "annotations": annotations},
            "spec": {"approved": True},
        }
        patched = self._client.once().merge_patch(permissions.PLANS, self._namespace, approval.plan.name, patch)
        if not (patched.get("spec") or {}).get("approved"):
            raise RefusedError(
                f"InstallPlan {self._namespace}/{approval.plan.name} is still unapproved after the API server accepted "
                "the approval; look for a mutating admission policy that undoes it"
            )
