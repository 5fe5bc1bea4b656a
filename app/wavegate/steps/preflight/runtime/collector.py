"""Collectors, and the threads that run them side by side."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wavegate.core.errors import WavegateError, describe_bug
from wavegate.core.scalars import format_duration
from wavegate.kube.resources import Permission
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.context import CollectorContext

AT_ONCE = 10
"""How many collectors run together, and how many pods or lookups one of them has under way."""
_OVERRUN_SECONDS = 12.0
"""Time to remove a pod. A driver that takes longer than this past its deadline is abandoned."""


class Collector(NamedTuple):
    """What a collector makes of its part of a spec."""

    writes: tuple[str, ...]
    """Patterns that cover every file it may make."""
    collect: Callable[[CollectorContext], Files]
    permissions: tuple[Permission, ...] = ()
    seconds: float = 60.0
    acts: bool = False
    """Whether it starts or sends something. Such a one runs though no analyzer reads it, but never in a dry run."""
    combine: Callable[[bytes, bytes], bytes] | None = None
    """For a kind whose every collector writes the same path. Otherwise two versions of a file are an error."""
    title: str = ""
    must_succeed: bool = False
    """In a spec with no analyzers, the collectors are the checks."""

    def may_write(self, pattern: str) -> bool:
        """Tell whether it may make such a file, or a folder of that name, which is a mistake to point out."""
        return any(paths.may_overlap(written, pattern) or written.startswith(f"{pattern}/") for written in self.writes)


class Job:
    """One collector, in a thread of its own."""

    def __init__(self, collector: Collector, context: CollectorContext, slots: threading.Semaphore) -> None:
        self.collector = collector
        self._files: Files = {}
        self._failure = ""
        self._abandon_at = math.inf
        self._run_deadline = context.client.deadline
        self._thread = threading.Thread(target=self._run, args=(context, slots), daemon=True)
        self._thread.start()

    def result(self) -> tuple[Files, str]:
        """Waits for its files, or for why it failed."""
        while self._thread.is_alive():
            if not self._run_deadline.remaining():
                raise self._run_deadline.error(f"collector {self.collector.title}")
            if time.monotonic() >= self._abandon_at:
                return {}, f"timed out after {format_duration(self.collector.seconds)}"
            self._thread.join(min(1.0, self._run_deadline.remaining()))
        if self._failure and not self._run_deadline.remaining():
            raise self._run_deadline.error(f"collector {self.collector.title}")
        return self._files, self._failure

    def _run(self, context: CollectorContext, slots: threading.Semaphore) -> None:
        with slots:
            deadline = self._run_deadline.within(self.collector.seconds)
            self._abandon_at = deadline.ends_at + _OVERRUN_SECONDS
            with contextlib.closing(context.client.fork(deadline)) as client:
                try:
                    self._files = self.collector.collect(context._replace(client=client))
                except WavegateError as error:
                    self._failure = str(error)
                except Exception as error:  # noqa: BLE001 - it must fail the checks that read it, and not vanish
                    self._failure = describe_bug(error)


def start_collectors(collectors: Sequence[Collector], context: CollectorContext) -> list[Job]:
    slots = threading.Semaphore(AT_ONCE)
    return [Job(collector, context, slots) for collector in collectors]
