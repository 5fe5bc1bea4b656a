"""The types that Kubernetes gives to unquoted scalars. Dates, `1:30` and `=` stay text."""

import math
import re

NULLS = frozenset({"", "~", "null", "Null", "NULL"})

_BOOLEANS = {
    spelling: value
    for words, value in ((("true", "yes", "on"), True), (("false", "no", "off"), False))
    for word in words
    for spelling in (word, word.upper(), word.title())
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,18}|0o?[0-7]{1,20}|0x[0-9a-fA-F]{1,16})")
_BARE_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")


def typed_scalar(text: str) -> str | bool | int | float:
    if text[:1] not in "+-.0123456789":
        return _BOOLEANS.get(text, text)
    if _INTEGER.fullmatch(text):
        return int(text, 8 if _BARE_OCTAL.fullmatch(text) else 0)
    if _FLOAT.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return text
