"""How much a document may hold, and the complaints that YAML and JSON share."""

from wavegate.core.errors import UsageError

MAX_DEPTH = 100
MAX_NODES = 250_000
"""In one document, counting what its aliases stand for."""
_BYTES_PER_VALUE = 8
"""Real manifests take twice that or more, so a List of any size that can be read fits, and an alias bomb does not."""

REPEATED_KEY = "this key appears twice"


def most_values(position: int) -> int:
    """In all the documents of a file up to here. It grows as the file is read, so that a flood is refused early."""
    return MAX_NODES + position // _BYTES_PER_VALUE


def too_many(origin: str, line: int, limit: int) -> UsageError:
    return UsageError(f"{origin}:{line}: more than {limit} values in one document or file, aliases expanded")


def too_deep(origin: str, line: int) -> UsageError:
    return UsageError(f"{origin}:{line}: nested deeper than the limit of {MAX_DEPTH}")
