"""Runs collectors side by side."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Sequence

from wavegate.core.errors import WavegateError, describe_bug
from wavegate.core.scalars import format_duration
from wavegate.steps.preflight.checks import Collector, Files
from wavegate.steps.preflight.site import Site

AT_ONCE = 10
"""How many collectors run together, and how many pods or lookups one of them has under way."""
_OVERRUN_SECONDS = 12.0
"""Time to remove a pod. A driver that takes longer than this past its deadline is abandoned."""


class Job:
    """One collector, in a thread of its own."""

    def __init__(self, collector: Collector, site: Site, slots: threading.Semaphore) -> None:
        self.collector = collector
        self._files: Files = {}
        self._failure = ""
        self._abandon_at = math.inf
        self._run_deadline = site.client.deadline
        self._thread = threading.Thread(target=self._run, args=(site, slots), daemon=True)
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

    def _run(self, site: Site, slots: threading.Semaphore) -> None:
        with slots:
            deadline = self._run_deadline.within(self.collector.seconds)
            self._abandon_at = deadline.ends_at + _OVERRUN_SECONDS
            with contextlib.closing(site.client.fork(deadline)) as client:
                self._files, self._failure = _attempt(lambda: self.collector.collect(site._replace(client=client)))


def start(collectors: Sequence[Collector], site: Site) -> list[Job]:
    slots = threading.Semaphore(AT_ONCE)
    return [Job(collector, site, slots) for collector in collectors]


def _attempt(collect: Callable[[], Files]) -> tuple[Files, str]:
    try:
        return collect(), ""
    except WavegateError as error:
        return {}, str(error)
    except Exception as error:  # noqa: BLE001 - it must fail the checks that read it, and not vanish with its thread
        return {}, describe_bug(error)
