"""Feeds one namespace's snapshots to the decision, and carries out its answers."""

import math
import time

from wavegate.core.errors import WarnedError
from wavegate.core.retry import Attempts, TransientError
from wavegate.steps.approve import events, writes
from wavegate.steps.approve.census import Census
from wavegate.steps.approve.decision.decide import Decision, decide
from wavegate.steps.approve.decision.findings import Answer, Approval
from wavegate.steps.approve.decision.memory import Memory
from wavegate.steps.approve.decision.snapshot import Plan, Request, Snapshot
from wavegate.steps.approve.narration import Narrator
from wavegate.steps.approve.observer import Observer
from wavegate.steps.context import Context


class Gate:
    def __init__(self, context: Context, namespace: str, request: Request, census: Census, *, alone: bool) -> None:
        self.observer = Observer(context.client, namespace, request)
        self.narrator = Narrator(context.report, namespace, request.grace, alone=alone)
        self._context = context
        self._namespace = namespace
        self._census = census
        self._memory = Memory(context.started_at)
        self._attempts: Attempts | None = None
        self._unconfirmed: Approval | None = None
        self._resume_at = self._wake_at = 0.0
        self._changes = 0
        self._has_glanced = False
        self._expects = bool(request.expected or request.expected_somewhere)
        self._settles_at = context.started_at + request.settle

    def advance(self, *, poll_seconds: float = 0.0) -> float | None:
        """Do what can be done now. Returns when to be called again, or None once the namespace is finished.

        With `poll_seconds` its feeds are not being followed, and it reads afresh at that interval.
        """
        now = time.monotonic()
        if now < self._resume_at:
            return self._resume_at
        if now < self._wake_at and self._changes == self.observer.changes:
            return self._wake_at
        wake_at = self._settle(followed=not poll_seconds) or self._step(followed=not poll_seconds)
        self._changes = self.observer.changes
        self._wake_at = min(wake_at or 0.0, time.monotonic() + (poll_seconds or math.inf))
        return None if wake_at is None else self._wake_at

    def _settle(self, *, followed: bool) -> float | None:
        """While git's pins may be yet to arrive, the CSVs, which are large, would only have to be read again."""
        if self._has_glanced or self._expects or time.monotonic() >= self._settles_at:
            return None
        if not followed:
            self.narrator.unread()
            return self._settles_at
        decision = decide(self.observer.subscriptions_only(), self._memory, time.monotonic())
        if decision.judged or decision.answer is not Answer.WAIT:
            return None
        self._memory = decision.memory
        self.narrator.show(decision)
        return min(decision.wake_at, self._settles_at)

    def _step(self, *, followed: bool) -> float | None:
        first, self._has_glanced = not self._has_glanced, True
        if not (first or followed):
            self.observer.reread()
        # A census from before the end of settling would show the other namespaces their old pins.
        source = self._census.take if time.monotonic() >= self._settles_at else None
        decision = self._decide(self.observer.glance(source) if first else self.observer.snapshot())
        inspected: set[tuple[str, int]] = set()
        if decision.approval and not first:
            self._inspect(decision.approval.plan, inspected)
        # Nothing is written or concluded on the word of a watch. A first glance that says "done" is a direct read.
        if decision.answer is not (Answer.DONE if first else Answer.WAIT):
            decision = self._decide(self.observer.reread())
        while decision.approval is not None:
            # Inspection is slow, so the namespace is read again between it and the write.
            if not self._inspect(decision.approval.plan, inspected) and not self._approve(decision.approval, decision):
                return self._resume_at
            decision = self._decide(self.observer.reread())
        self._attempts = None
        self.narrator.show(decision)
        if decision.answer is Answer.WAIT:
            return min(decision.wake_at, self.observer.wake_at)
        self.stop()
        return None

    def stop(self) -> None:
        """Stop watching, and report each Subscription that has its answer."""
        for feed in self.observer.feeds:
            feed.stop()
        self.narrator.conclude()

    def _decide(self, snapshot: Snapshot) -> Decision:
        if (sent := self._unconfirmed) and (plan := snapshot.plans.get(sent.plan.name)) and plan.approved:
            self._approved(sent)
        decision = decide(snapshot, self._memory, time.monotonic())
        self._memory = decision.memory
        return decision

    def _inspect(self, plan: Plan, inspected: set[tuple[str, int]]) -> bool:
        """False if that has only just been done. An earlier look does not count: CRDs may have changed since."""
        key = plan.name, plan.contents
        if key in inspected and self.observer.snapshot(may_ask=False).inspection_of(plan):
            return False
        inspected.add(key)
        self.observer.inspect(plan)
        return True

    def _approve(self, approval: Approval, decision: Decision) -> bool:
        """False when the write has to be tried again, after a pause and a new decision."""
        context, plan = self._context, approval.plan
        self.narrator.show(decision)
        for name, finding in decision.findings.items():
            if finding.approval and finding.approval.plan is plan:
                self.narrator.warn(name, finding)
                if finding.warnings and context.fail_on_warn:
                    setting = context.wording.name("fail-on-warn")
                    raise WarnedError(f"InstallPlan {plan.name} was not approved ({setting}): {finding.warnings[0]}")
        if context.dry_run:
            self.narrator.approval(approval, "dry run: would be approved")
            rehearsed = {**self._memory.rehearsed, **dict.fromkeys(plan.bundles, plan.name)}
            self._memory = self._memory._replace(rehearsed=rehearsed)
            return True

        self._attempts = self._attempts or context.client.attempts()
        try:
            if writes.approve(context.client, self._namespace, approval):
                self._approved(approval)
                return True
            failure = TransientError(f"InstallPlan {plan.name} changed while it was being approved")
        except TransientError as error:
            # The write may have been made and only its answer lost. The next read will tell.
            self._unconfirmed, failure = approval, error
        self._resume_at = time.monotonic() + self._attempts.pause_after(failure)
        return False

    def _approved(self, approval: Approval) -> None:
        self._attempts = self._unconfirmed = None
        self._memory = self._memory._replace(approved=self._memory.approved.union(approval.plan.bundles))
        self.narrator.approval(approval, "approved")
        events.record_approval(self._context.client, self._namespace, approval)
