"""How much input is read at most, and the complaints that YAML and JSON share."""

from wavegate.core.errors import UsageError

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_NODES = 250_000
"""In one document, counting what its aliases stand for."""

REPEATED_KEY = "this key appears twice"


def read_bytes(path: str) -> bytes:
    """No more than is needed to tell that the file is over the limit."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from error


def check_size(data: bytes, origin: str) -> None:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MiB")


def too_many(origin: str, line: int, limit: int) -> UsageError:
    return UsageError(f"{origin}:{line}: more than {limit} values in one document, aliases expanded")


def too_deep(origin: str, line: int) -> UsageError:
    return UsageError(f"{origin}:{line}: nested deeper than the limit of {MAX_DEPTH}")
