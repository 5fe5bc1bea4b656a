"""Makes the moves. A write that fails is never just repeated: by then a pin may have changed."""

import json

from wavegate.core.errors import RefusedError
from wavegate.core.retry import Attempts, TransientError
from wavegate.kube.client import Client
from wavegate.kube.endpoint import own_pod_reference
from wavegate.kube.errors import ConflictError, NotFoundError
from wavegate.kube.resources import RawObject
from wavegate.steps.approve import constraint, permissions
from wavegate.steps.approve.decision.moves import Approval, Constrain, DeletePlan, Lift, Move
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Snapshot
from wavegate.steps.approve.parsing import HOPS_ANNOTATION

REASON_ANNOTATION = "wavegate/reason"

_MOST_REPEATS = 3


class Writer:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._attempts: Attempts | None = None
        self._made: list[Move] = []
        self._unconfirmed: Approval | None = None

    def try_to_make(self, move: Move) -> float:
        """Return 0 if the move is made, and otherwise the seconds to pause before deciding again."""
        if self._made[-_MOST_REPEATS:] == [move] * _MOST_REPEATS:
            raise RefusedError(f"could not {move}: something undoes it; look for an admission policy")
        self._attempts = self._attempts or self._client.attempts()
        try:
            self._make(self._client.once(), move)
        except (ConflictError, NotFoundError):
            return self._attempts.pause_after(TransientError(f"could not {move}: it has just changed"))
        except TransientError as error:
            # The write may have been made and only its answer lost. The next read will tell.
            if isinstance(move, Approval):
                self._unconfirmed = move
            return self._attempts.pause_after(error)
        self._attempts = self._unconfirmed = None
        self._made.append(move)
        return 0.0

    def approved_after_all(self, snapshot: Snapshot) -> Approval | None:
        """Return, once, the approval whose answer was lost, if the snapshot shows its plan as approved."""
        sent = self._unconfirmed
        plan = snapshot.plans.get(sent.plan.name) if sent else None
        if not (plan and plan.approved):
            return None
        self._attempts = self._unconfirmed = None
        return sent

    def start_afresh(self) -> None:
        """After a wait, earlier attempts say nothing of the next."""
        self._attempts = None
        self._made.clear()

    def _make(self, client: Client, move: Move) -> None:
        namespace = self._namespace
        if isinstance(move, Approval):
            self._approve(client, move)
        elif isinstance(move, Constrain):
            # With the hook's pod as its owner, deleting the hook deletes a constraint that SIGKILL left.
            manifest = constraint.manifest(move, own_pod_reference(client.endpoint, namespace))
            # RBAC can limit an apply to one name, and not a create. Under a manager of its own, it conflicts with any
            # other constraint as a create would.
            client.apply(permissions.CONSTRAIN, namespace, manifest, _manager_for(manifest), force=False)
        elif isinstance(move, Lift):
            client.delete(permissions.CONSTRAIN, namespace, CONSTRAINT, only_if={"uid": move.constraint.uid})
        elif isinstance(move, DeletePlan):
            unchanged = {"uid": move.plan.uid, "resourceVersion": move.plan.resource_version}
            client.delete(permissions.DELETE_PLANS, namespace, move.plan.name, only_if=unchanged)
        else:
            patch = {"metadata": {"annotations": dict(move.annotations)}}
            client.merge_patch(permissions.ANNOTATE, namespace, move.subscription, patch)

    def _approve(self, client: Client, approval: Approval) -> None:
        annotations = {REASON_ANNOTATION: "; ".join(approval.reasons)}
        if approval.hops:
            annotations[HOPS_ANNOTATION] = " ".join(approval.hops)
        patch = {
            "metadata": {"resourceVersion": approval.plan.resource_version, "annotations": annotations},
            "spec": {"approved": True},
        }
        patched = client.merge_patch(permissions.PLANS, self._namespace, approval.plan.name, patch)
        if not (patched.get("spec") or {}).get("approved"):
            raise RefusedError(
                f"InstallPlan {self._namespace}/{approval.plan.name} is still unapproved after the API server accepted "
                "the approval; look for a mutating admission policy that undoes it"
            )


def _manager_for(manifest: RawObject) -> str:
    from hashlib import sha256

    return f"wavegate-{sha256(json.dumps(manifest['metadata']['annotations']).encode()).hexdigest()[:12]}"
