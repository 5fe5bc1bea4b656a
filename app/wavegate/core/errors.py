"""The ways a run can end, each with its exit code."""

import os
from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    ERROR = 1
    USAGE = 2
    REFUSED = 3
    WARNED = 4
    TIMED_OUT = 5


class WavegateError(Exception):
    """A failure whose text is fit for a user: the object, the cause and the fix, on one line."""

    exit_code = ExitCode.ERROR


class UsageError(WavegateError):
    """Bad flags, config or spec. Raised before anything is written."""

    exit_code = ExitCode.USAGE


class RefusedError(WavegateError):
    """The cluster is not as it must be, and trying again will not change that."""

    exit_code = ExitCode.REFUSED


class WarnedError(WavegateError):
    """A step stopped short of a write because warnings count as failures."""

    exit_code = ExitCode.WARNED


class DeadlineError(WavegateError):
    exit_code = ExitCode.TIMED_OUT


class Interruption(BaseException):
    """Raised in the main thread by a signal. Not an Exception, so that no library swallows it."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def traceback_of(error: BaseException) -> list[str]:
    """List the frames of an error and of its causes. Their texts are left out, as they could quote a secret."""
    import traceback

    cause = error.__cause__ or error.__context__
    lines = traceback_of(cause) if cause else []
    lines += [
        f"{each.filename}:{each.lineno} in {each.name}: {each.line}"
        for each in traceback.extract_tb(error.__traceback__)
    ]
    return [*lines, f"raised {type(error).__name__}"]


def describe_bug(error: Exception) -> str:
    """The place but not the text, which could quote anything that was being handled."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"unexpected {type(error).__name__} at {place}; this is a bug in wavegate, please report it with --debug"
