"""The API server's refusals, translated at the client's edge."""

import json

from wavegate.core.errors import ExitCode, WavegateError
from wavegate.core.retry import TransientError
from wavegate.core.text import shorten


class ApiError(WavegateError):
    """An answer that asking again would not change."""


class UnauthorizedError(ApiError):
    pass


class ForbiddenError(ApiError):
    exit_code = ExitCode.REFUSED


class NotPermittedError(ForbiddenError):
    """RBAC said no, and the message names the rule to add."""


class InvalidError(ApiError):
    """The server will not take this object."""


class NotFoundError(ApiError):
    exit_code = ExitCode.REFUSED


class ConflictError(ApiError):
    pass


class ExpiredError(TransientError):
    """A resourceVersion or a page token is too old: list again from the start."""


_FINAL = {401: UnauthorizedError, 403: ForbiddenError, 404: NotFoundError, 409: ConflictError} | dict.fromkeys(
    (400, 413, 422), InvalidError
)
_INVALID_THOUGH_500 = (
    "failed to create typed patch object",
    "unable to convert unstructured object",
    "request is too large",
    "larger than max",
)
"""An apply with an unknown or mistyped field, and an object that etcd has no room for."""


def error_for(action: str, status: int, detail: str, *, retry_after: float = 0.0) -> WavegateError:
    message = f"{action}: the API server answered {status}" + (f": {shorten(detail)}" if detail else "")
    if status == 410:
        return ExpiredError(message)
    if status == 500 and any(phrase in detail for phrase in _INVALID_THOUGH_500):
        return InvalidError(message)
    if status in (408, 429) or status >= 500:
        return TransientError(message, retry_after=retry_after)
    return _FINAL.get(status, ApiError)(message)


def status_message(body: bytes) -> str:
    """The message of a Status object. Any other body is dropped: it could be an object, and so a Secret."""
    try:
        status = json.loads(body)
    except ValueError:
        return ""
    return str(status.get("message", "")) if isinstance(status, dict) and status.get("kind") == "Status" else ""
