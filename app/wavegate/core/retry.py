"""The one retry loop."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from wavegate.core import log
from wavegate.core.deadline import Deadline
from wavegate.core.errors import WavegateError
from wavegate.core.scalars import format_duration

T = TypeVar("T")

_FIRST_DELAY = 0.2
_LONGEST_DELAY = 5.0


class TransientError(WavegateError):
    """A failure that may not happen again."""

    def __init__(self, message: str, *, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def backoff(failures: int, at_least: float = 0.0) -> float:
    """Seconds to pause after so many failures in a row. Jitter keeps the hooks of one sync out of step."""
    ceiling = min(_LONGEST_DELAY, _FIRST_DELAY * 2.0 ** min(failures - 1, 10))
    return at_least + random.uniform(ceiling / 2, ceiling)


class Attempts:
    """Paces the attempts at one thing, and gives up after `patience` seconds or at the deadline."""

    def __init__(self, deadline: Deadline, patience: float) -> None:
        self._limit = deadline.within(patience)
        self._failures = 0

    def pause_after(self, error: TransientError) -> float:
        """The seconds to wait before the next attempt. Raises the error if there is no time for one."""
        self._failures += 1
        delay = backoff(self._failures, error.retry_after)
        if delay >= self._limit.remaining():
            if self._failures == 1:
                raise error
            raise TransientError(f"{error} (gave up after {self._failures} attempts)") from error
        # One failure is routine: servers close idle connections.
        if self._failures > 1:
            log.warning(f"{error}; trying again in {format_duration(delay)}")
        return delay


def retry(attempt: Callable[[], T], attempts: Attempts) -> T:
    """Call `attempt` until it stops raising TransientError."""
    while True:
        try:
            return attempt()
        except TransientError as error:
            time.sleep(attempts.pause_after(error))
