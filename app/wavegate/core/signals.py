"""Turns SIGTERM, SIGINT, SIGHUP and an overrun deadline into exceptions in the main thread."""

import contextlib
import signal
from collections.abc import Iterator

from wavegate.core.deadline import Deadline
from wavegate.core.errors import Interruption

_STOPPING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_OVERRUN_SECONDS = 2.0

_is_too_late = False


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Only the first signal interrupts, and none does afterwards, so that the verdict is written whole."""

    def stop(number: int, _frame: object) -> None:
        _ignore()
        if not _is_too_late:
            raise Interruption(f"stopped by {signal.Signals(number).name}", 128 + number)

    for number in _STOPPING:
        # nohup ignores SIGHUP so that the run outlives its terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)
        yield
    finally:
        _ignore()


def enforce(deadline: Deadline) -> None:
    """A backstop for what takes no timeout, such as a credential plugin or a spec read from a pipe."""

    def overrun(_number: int, _frame: object) -> None:
        _ignore()
        if not _is_too_late:
            error = deadline.error()
            raise Interruption(str(error), error.exit_code)

    signal.signal(signal.SIGALRM, overrun)
    signal.setitimer(signal.ITIMER_REAL, deadline.remaining() + _OVERRUN_SECONDS)


def finish_regardless() -> None:
    """For work that has its outcome, which a signal would only keep out of the verdict."""
    global _is_too_late
    _is_too_late = True


def allow_overrun(seconds: float) -> None:
    """Put off the alarm that ends a run which has passed its deadline, for a clean-up that has one of its own."""
    left, _ = signal.getitimer(signal.ITIMER_REAL)
    if left:
        signal.setitimer(signal.ITIMER_REAL, left + seconds)


def _ignore() -> None:
    for number in (*_STOPPING, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
