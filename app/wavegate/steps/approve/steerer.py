"""Carries out steering's moves, and lifts the constraint however the run ends."""

import json
import time

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import RefusedError, WavegateError
from wavegate.core.retry import Attempts, TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.endpoint import own_pod_reference
from wavegate.kube.errors import ConflictError, NotFoundError
from wavegate.kube.resources import RawObject
from wavegate.steps.approve import constraint, parsing, permissions
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, MARK, Constraint, Snapshot
from wavegate.steps.approve.decision.steering.course import is_plan_landing
from wavegate.steps.approve.decision.steering.moves import Annotate, Constrain, DeletePlan, Lift, Move

_POLL_SECONDS = 0.1
_MOST_REPEATS = 3


class Steerer:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client = client
        self._namespace = namespace
        self._attempts: Attempts | None = None
        self._steered: set[str] = set()
        self._subscriptions: list[str] = []
        self._made: list[Move] = []

    def take_charge(self, snapshot: Snapshot, names: set[str]) -> None:
        """Note a constraint or a mark that is this run's to remove, though a killed run may have left it."""
        self._subscriptions = sorted(snapshot.subscriptions)
        unfinished = {name for name, each in snapshot.subscriptions.items() if each.mark}
        if snapshot.constraint:
            unfinished.add(snapshot.constraint.subscription)
        # A Subscription that was deleted took its mark along, and OLM is still owed the wake.
        deleted = self._steered - snapshot.subscriptions.keys()
        self._steered = deleted | (unfinished & (names | self._steered))

    def start_afresh(self) -> None:
        """After a wait, earlier attempts say nothing of the next."""
        self._attempts = None
        self._made.clear()

    def try_to_make(self, move: Move) -> float:
        """Return 0 if the move is made, and otherwise the seconds to pause before deciding again."""
        if self._made[-_MOST_REPEATS:] == [move] * _MOST_REPEATS:
            raise RefusedError(f"steering could not {move}: something undoes it; look for an admission policy")
        self._attempts = self._attempts or self._client.attempts()
        if isinstance(move, Constrain):
            # Before the write, whose answer may never come.
            self._steered.add(move.subscription)
        try:
            self._make(self._client.once(), move)
        except (ConflictError, NotFoundError):
            return self._attempts.pause_after(TransientError(f"could not {move}: it has just changed"))
        except TransientError as error:
            return self._attempts.pause_after(error)
        self._attempts = None
        self._made.append(move)
        return 0.0

    def release(self, deadline: Deadline) -> None:
        """Lift this run's constraint and wake OLM, as far as the time allows. The next run does what is left."""
        if not self._steered:
            return
        client = self._client.fork(deadline)
        try:
            if own := self._own_constraint(client):
                # Alone in its namespace, a Subscription with a plan keeps OLM from resolving.
                while len(self._subscriptions) > 1 and self._is_plan_landing(client):
                    time.sleep(_POLL_SECONDS)
                self._mark(client, own.subscription, own.uid)
                self._make(client, Lift(own))
                # It counts for as long as OLM's finalizer holds it.
                while self._own_constraint(client):
                    time.sleep(_POLL_SECONDS)
            for name in sorted(self._steered):
                if not self._mark(client, name, None):
                    self._wake_by_a_neighbour(client)
        except WavegateError as error:
            log.warning(f"CSV {self._namespace}/{CONSTRAINT} may be left for the next run to clear: {error}")
        finally:
            client.close()

    def _mark(self, client: Client, name: str, value: str | None) -> bool:
        """Tell whether the Subscription is still there."""
        try:
            self._make(client, Annotate(name, {MARK: value}, ""))
        except NotFoundError:
            return False
        return True

    def _wake_by_a_neighbour(self, client: Client) -> None:
        for name in self._subscriptions:
            if self._mark(client, name, "waking"):
                self._mark(client, name, None)
                return

    def _own_constraint(self, client: Client) -> Constraint | None:
        query = Query(permissions.CSVS, self._namespace, fields=f"metadata.name={CONSTRAINT}")
        for found in client.list(query, constraint.parse).items:
            if found and found.subscription in self._steered:
                return found
        return None

    def _is_plan_landing(self, client: Client) -> bool:
        plans = client.list(Query(permissions.PLANS, self._namespace), parsing.plan).items
        query = Query(permissions.CSVS, self._namespace, labels="!olm.copiedFrom", metadata_only=True)
        names = client.list(query, lambda raw: raw["metadata"]["name"]).items
        return is_plan_landing({each.name: each for each in plans}, names)

    def _make(self, client: Client, move: Move) -> None:
        namespace = self._namespace
        if isinstance(move, Constrain):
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


def _manager_for(manifest: RawObject) -> str:
    from hashlib import sha256

    return f"wavegate-{sha256(json.dumps(manifest['metadata']['annotations']).encode()).hexdigest()[:12]}"
