"""How much input is read at most, and the complaints that YAML and JSON share."""

from wavegate.core.errors import UsageError

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_NODES = 250_000
"""In one document, counting what its aliases stand for."""
_BYTES_PER_VALUE = 8
"""Real manifests take twice that or more, so a List of any size that can be read fits, and an alias bomb does not."""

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


def decoded(data: bytes, origin: str) -> str:
    """For a file that is a template before it is YAML."""
    check_size(data, origin)
    try:
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{origin}: not UTF-8 or UTF-16 text: {error.reason} at byte {error.start}") from error


def most_values(position: int) -> int:
    """In all the documents of a file up to here. It grows as the file is read, so that a flood is refused early."""
    return MAX_NODES + position // _BYTES_PER_VALUE


def too_many(origin: str, line: int, limit: int) -> UsageError:
    return UsageError(f"{origin}:{line}: more than {limit} values in one document or file, aliases expanded")


def too_deep(origin: str, line: int) -> UsageError:
    return UsageError(f"{origin}:{line}: nested deeper than the limit of {MAX_DEPTH}")
