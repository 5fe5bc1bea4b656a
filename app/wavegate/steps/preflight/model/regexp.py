"""Go's regular expressions, on RE2: the same syntax, and time linear in the text."""

from typing import Any


def compile_pattern(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(f"bad regular expression: {reason}") from error


def first_groups(pattern: str, text: bytes) -> dict[str, str] | None:
    """The named groups of the first match. As in Go, one that took no part is empty."""
    compiled = compile_pattern(pattern)
    if (match := compiled.search(text)) is None:
        return None
    return {
        name.decode() if isinstance(name, bytes) else name: (match.group(index) or b"").decode(errors="replace")
        for name, index in compiled.groupindex.items()
    }
