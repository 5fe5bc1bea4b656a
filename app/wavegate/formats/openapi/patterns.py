"""A schema's patterns are Go's, and anybody's. RE2 has their syntax, and takes time linear in the text."""

from functools import lru_cache
from typing import Any

import re2


class PatternError(ValueError):
    pass


def found(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text.encode(errors="replace")) is not None


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        raise PatternError(pattern) from error
