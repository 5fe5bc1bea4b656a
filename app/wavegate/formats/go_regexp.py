"""Go's regular expressions, on RE2: the same syntax, and time linear in the text."""

from functools import lru_cache
from typing import Any


class PatternError(ValueError):
    pass


@lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Any:
    """The result matches bytes."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise PatternError(f"bad regular expression: {reason}") from error


def is_found(pattern: str, text: str) -> bool:
    return compile_pattern(pattern).search(text.encode(errors="replace")) is not None
