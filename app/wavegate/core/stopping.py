"""Lets a run say that a signal can no longer stop it."""

_is_too_late = False


def finish_regardless() -> None:
    """For work that has its outcome, which a signal would only keep out of the verdict."""
    global _is_too_late
    _is_too_late = True


def is_too_late() -> bool:
    return _is_too_late
