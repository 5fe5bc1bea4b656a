"""The named groups of a match, as Go gives them."""

from wavegate.formats.go_regexp import compile_pattern


def first_groups(pattern: str, text: bytes) -> dict[str, str] | None:
    """The named groups of the first match. As in Go, one that took no part is empty."""
    compiled = compile_pattern(pattern)
    if (match := compiled.search(text)) is None:
        return None
    return {
        name.decode() if isinstance(name, bytes) else name: (match.group(index) or b"").decode(errors="replace")
        for name, index in compiled.groupindex.items()
    }
