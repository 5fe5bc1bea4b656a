"""Lets a run say that a signal can no longer stop it, or not yet."""

import signal

_is_too_late = False


def finish_regardless() -> None:
    """For work that has its outcome, which a signal would only keep out of the verdict."""
    global _is_too_late
    _is_too_late = True


def is_too_late() -> bool:
    return _is_too_late


def allow_overrun(seconds: float) -> None:
    """Put off the alarm that ends a run which has passed its deadline, for a clean-up that has one of its own."""
    left, _ = signal.getitimer(signal.ITIMER_REAL)
    if left:
        signal.setitimer(signal.ITIMER_REAL, left + seconds)
