"""The answers, and the situation from which the rules work them out."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from wavegate.steps.approve.decision.memory import Memory, Timers
from wavegate.steps.approve.decision.moves import Approval
from wavegate.steps.approve.decision.snapshot import Snapshot

FINAL_SECONDS = 8.0
"""The most grace that a final cause gets."""


class Answer(StrEnum):
    DONE = "done"
    WAIT = "wait"
    APPROVE = "approve"
    STEER = "steer"
    REFUSE = "refuse"


class Finding(NamedTuple):
    """The answer for one Subscription."""

    answer: Answer
    message: str
    cause: str = ""
    """Makes a wait a refusal once the same cause has lasted for the grace period."""
    fix: str = ""
    """Held back while a cause may still pass, so that nobody deletes a plan over a routine delay."""
    warnings: tuple[str, ...] = ()
    approval: Approval | None = None
    advisories: tuple[str, ...] = ()
    """Warnings that --fail-on-warn lets through."""
    final: bool = False
    """Whether OLM cannot change the cause by itself, so that it only gets time for the rest of the sync to arrive."""

    @property
    def explanation(self) -> str:
        return f"{self.message.rstrip('.')}; {self.fix}" if self.fix else self.message


def wait(message: str, fix: str = "") -> Finding:
    return Finding(Answer.WAIT, message, fix=fix)


def refuse(message: str, fix: str = "") -> Finding:
    return Finding(Answer.REFUSE, message, fix=fix)


def refuse_if_it_lasts(cause: str, message: str, fix: str = "", *, final: bool = False) -> Finding:
    return Finding(Answer.WAIT, message, cause=cause, fix=fix, final=final)


class Situation(NamedTuple):
    snapshot: Snapshot
    memory: Memory
    timers: Timers
    targets: Mapping[str, str]
    """The CSV that each Subscription in the request is to reach; empty while OLM has offered none."""
