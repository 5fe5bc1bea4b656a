"""Takes one namespace through its phases: feeds snapshots to the decision, and carries out its answers.

SETTLE -> FIRST_READ -> FINISH            most syncs have nothing to do
             |
             v
  +----> CONFIRM -> FINISH                nothing is written or concluded but on a direct read of everything
  |        |  |
  |        |  +--> INSPECT a plan that is to be approved, and run the checks; then CONFIRM again, or WATCH if they fail
  |        |  +--> WRITE one move, such as that approval; then CONFIRM again
  |        v
  +----- WATCH -> INSPECT
"""

import math
import time
from enum import Enum, auto
from typing import NamedTuple

from wavegate.core import log, signals
from wavegate.core.deadline import Deadline
from wavegate.core.errors import WavegateError
from wavegate.core.results import Level
from wavegate.core.text import listing
from wavegate.kube.mirror import wait_for
from wavegate.steps.approve import messenger
from wavegate.steps.approve.decision import moves
from wavegate.steps.approve.decision.decide import Decision, decide, if_done
from wavegate.steps.approve.decision.findings import Answer
from wavegate.steps.approve.decision.memory import Memory
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Request, Snapshot
from wavegate.steps.approve.observer import ClusterLists, Observer, read_for_clean_up
from wavegate.steps.approve.progress import Progress
from wavegate.steps.approve.writer import Writer
from wavegate.steps.context import Context, Report, Step

_CLEAN_UP_POLL_SECONDS = 0.1
_RECHECK_SECONDS = 10.0


class Phase(Enum):
    SETTLE = auto()
    FIRST_READ = auto()
    WATCH = auto()
    CONFIRM = auto()
    INSPECT = auto()
    WRITE = auto()
    FINISH = auto()


class _Pause(NamedTuple):
    until: float
    then: Phase
    ends_on_change: bool = True


class Gate:
    def __init__(
        self,
        context: Context,
        namespace: str,
        request: Request,
        lists: ClusterLists,
        checks: Step | None,
        *,
        alone: bool,
    ) -> None:
        self.observer = Observer(context.client, namespace, request)
        self.progress = Progress(context.report, namespace, request.grace, alone=alone)
        self.is_finished = False
        self._context = context
        self._request = request
        self._lists = lists
        self._checks = checks
        self._writer = Writer(context.client, namespace)
        self._decision = Decision(Answer.WAIT, {}, None, Memory(context.started_at), 0.0, judged=False)
        self._snapshot = Snapshot(namespace, request)
        self._pause = _Pause(0.0, Phase.SETTLE)
        self._changes_at_pause = 0
        self._is_followed = True
        self._just_inspected: set[tuple[str, int]] = set()
        self._announced: set[str] = set()
        self._judged: set[str] = set()
        self._has_steered = False

    def advance(self, *, poll_seconds: float = math.inf) -> float:
        """Do what can be done now, and return when to be called again.

        With `poll_seconds` its feeds are not being followed, and it reads afresh at that interval.
        """
        has_changed = self._pause.ends_on_change and self._changes_at_pause != self.observer.changes
        if time.monotonic() < self._pause.until and not has_changed:
            return self._pause.until
        self._is_followed = poll_seconds == math.inf
        # An earlier look does not count: CRDs may have changed since.
        self._just_inspected.clear()
        phases = {
            Phase.SETTLE: self._settle,
            Phase.FIRST_READ: self._first_read,
            Phase.WATCH: self._watch,
            Phase.CONFIRM: self._confirm,
            Phase.INSPECT: self._inspect,
            Phase.WRITE: self._write,
            Phase.FINISH: self._finish,
        }
        following: Phase | _Pause = self._pause.then
        while isinstance(following, Phase):
            following = phases[following]()
        if following.ends_on_change:
            following = following._replace(until=min(following.until, time.monotonic() + poll_seconds))
        self._pause, self._changes_at_pause = following, self.observer.changes
        return following.until

    def _settle(self) -> Phase | _Pause:
        """While git's pins may be yet to arrive, the CSVs, which are large, would only have to be read again."""
        if self._request.expected or self._request.expected_somewhere or self._has_settled():
            return Phase.FIRST_READ
        settles_at = self._context.started_at + self._request.settle
        if not self._is_followed:
            self.progress.unread()
            return _Pause(settles_at, Phase.SETTLE)
        decision = decide(self.observer.subscriptions_only(), self._decision.memory, time.monotonic())
        if decision.judged or decision.answer is not Answer.WAIT:
            return Phase.FIRST_READ
        self._decision = decision
        self.progress.show(decision)
        return _Pause(min(decision.wake_at, settles_at), Phase.SETTLE)

    def _first_read(self) -> Phase:
        # Lists from before the end of settling would show the other namespaces their old pins.
        snapshot = self.observer.read_essentials(self._lists.take if self._has_settled() else None)
        if done := if_done(snapshot, self._decision.memory, time.monotonic()):
            self._snapshot, self._decision = snapshot, done
            return Phase.FINISH
        self._decide(snapshot)
        return Phase.CONFIRM

    def _watch(self) -> Phase | _Pause:
        if not self._is_followed:
            self.observer.read_everything()
        self._decide(self.observer.as_watched())
        self._announce()
        if self._decision.answer is Answer.WAIT:
            return self._wait()
        return Phase.INSPECT if self._decision.answer is Answer.APPROVE else Phase.CONFIRM

    def _confirm(self) -> Phase | _Pause:
        snapshot = self.observer.read_everything()
        if self.observer.has_unread_channels():
            return Phase.WATCH
        self._decide(snapshot)
        if self._announce():
            return Phase.CONFIRM
        # Outside a pod, a dry run has a person's rights, which say nothing of the hook's.
        if self._decision.would_steer and self._context.wording.in_pod and self.observer.learn_rights_to_steer():
            return Phase.CONFIRM
        if self._decision.answer is Answer.STEER:
            return Phase.CONFIRM if self.observer.learn_rights_to_steer() else Phase.WRITE
        if self._decision.answer is Answer.WAIT:
            return self._wait()
        if self._decision.answer is not Answer.APPROVE:
            return Phase.FINISH
        plan = self._approval().plan
        is_inspected = (plan.name, plan.contents) in self._just_inspected and self._snapshot.inspection_of(plan)
        return Phase.WRITE if is_inspected else Phase.INSPECT

    def _inspect(self) -> Phase | _Pause:
        plan = self._approval().plan
        if objection := self._objection_of_the_checks():
            self.progress.hold(self._decision, f"InstallPlan {plan.name} is held until this passes: {objection}")
            return _Pause(time.monotonic() + _RECHECK_SECONDS, Phase.WATCH, ends_on_change=False)
        self.observer.inspect(plan)
        self._just_inspected.add((plan.name, plan.contents))
        # Inspection is slow, so the namespace is read again between it and the write.
        return Phase.CONFIRM

    def _objection_of_the_checks(self) -> str:
        """A dry run waits for nothing, and only tells."""
        if self._checks is None:
            return ""
        own = Report()
        self._checks(self._context._replace(report=own))
        objections = [each for each in own.results if not self._context.may_write([each])]
        if objections and not self._context.dry_run:
            return listing((each.line for each in objections), limit=3)
        for each in own.results:
            if each in objections:
                self.progress.note(each._replace(level=Level.WARN, message=f"an approval would wait: {each.message}"))
            else:
                self.progress.note(each)
        return ""

    def _write(self) -> Phase | _Pause:
        move = self._decision.move
        assert move is not None
        if isinstance(move, Approval):
            self.progress.show(self._decision)
            self._warn_about(move)
            if self._context.dry_run:
                self.progress.approval(move, "dry run: would be approved")
                self._remember(self._decision.memory.rehearsing(move.plan))
                return Phase.CONFIRM
        else:
            # Before the write, whose answer may never come.
            self._has_steered = True
        if seconds := self._writer.try_to_make(move):
            return _Pause(time.monotonic() + seconds, Phase.WATCH, ends_on_change=False)
        self._note_made(move)
        return Phase.CONFIRM

    def _finish(self) -> _Pause:
        self.progress.show(self._decision)
        self.stop()
        return _Pause(math.inf, Phase.FINISH, ends_on_change=False)

    def stop(self) -> None:
        """Stop watching, and report each Subscription that has its answer."""
        if self.is_finished:
            return
        self.is_finished = True
        for feed in self.observer.feeds:
            feed.stop()
        self.progress.conclude()
        if self._request.is_hook:
            self._note_goals_reached()

    def clean_up(self, deadline: Deadline) -> None:
        """Lift this run's constraint and wake OLM, as far as the time allows. The next run does what is left."""
        last = self._snapshot
        if not (self._judged or self._has_steered) or not last.steers or self._request.dry_run:
            return
        from wavegate.steps.approve.decision import steering

        if not (self._has_steered or steering.needs_clean_up(last, self._judged)):
            return
        signals.allow_overrun(deadline.remaining())
        client = self._context.client.fork(deadline)
        writer = Writer(client, last.namespace)

        def tidy() -> float | None:
            snapshot = read_for_clean_up(client, last.namespace, self._request)
            if not steering.needs_clean_up(snapshot, self._judged):
                return None
            move = steering.clean_up(snapshot)
            return time.monotonic() + (writer.try_to_make(move) if move else _CLEAN_UP_POLL_SECONDS)

        try:
            wait_for(client, tuple, tidy)
        except WavegateError as error:
            log.warning(f"CSV {last.namespace}/{CONSTRAINT} may be left for the next run to clear: {error}")
        finally:
            client.close()
        self._has_steered, self._judged = False, set()

    def _wait(self) -> _Pause:
        self._writer.start_afresh()
        self.progress.show(self._decision)
        return _Pause(min(self._decision.wake_at, self.observer.next_lookup_due()), Phase.WATCH)

    def _has_settled(self) -> bool:
        return time.monotonic() >= self._context.started_at + self._request.settle

    def _decide(self, snapshot: Snapshot) -> None:
        if approval := self._writer.approved_after_all(snapshot):
            self._note_made(approval)
        self._snapshot, self._decision = snapshot, decide(snapshot, self._decision.memory, time.monotonic())
        if self._decision.judged:
            self._judged.update(self._decision.findings)

    def _announce(self) -> bool:
        """Tell Argo CD where work has begun, and return whether that was news.

        It comes before any approval, since OLM calls a version installed well before it runs.
        """
        if not (self._request.is_hook and self._decision.judged):
            return False
        before = len(self._announced)
        for name, finding in self._decision.findings.items():
            subscription = self._snapshot.subscriptions.get(name)
            is_unfinished = finding.answer not in (Answer.DONE, Answer.REFUSE)
            if subscription and subscription.marks.has_hook and is_unfinished and name not in self._announced:
                goal = subscription.binding_pin or "its operator"
                messenger.say_working(self._context.client, self._snapshot.namespace, name, f"getting {goal} to run")
                self._announced.add(name)
        return len(self._announced) > before

    def _note_goals_reached(self) -> None:
        for name, finding in self.progress.outcomes.items():
            subscription = self._snapshot.subscriptions.get(name)
            if subscription and finding.answer is Answer.DONE and subscription.awaits_hook:
                goal = subscription.marks.goal(subscription.binding_pin)
                self._context.report.goals_reached[self._snapshot.namespace, name] = goal

    def _remember(self, memory: Memory) -> None:
        self._decision = self._decision._replace(memory=memory)

    def _approval(self) -> Approval:
        assert self._decision.approval is not None
        return self._decision.approval

    def _warn_about(self, approval: Approval) -> None:
        outcome = f"InstallPlan {approval.plan.name} was not approved ({self._context.wording.name('fail-on-warn')})"
        for name, finding in self._decision.findings.items():
            if finding.approval and finding.approval.plan is approval.plan:
                self._context.report.stop_at_a_warning(self.progress.warn(name, finding), outcome)

    def _note_made(self, move: moves.Move) -> None:
        self._remember(moves.remembered(self._decision.memory, move, self._snapshot))
        if isinstance(move, Approval):
            self.progress.approval(move, "approved")
            messenger.record_approval(self._context.client, self._snapshot.namespace, move)
        else:
            self.progress.move(move)
