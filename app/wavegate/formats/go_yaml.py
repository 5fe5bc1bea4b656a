"""YAML as go-yaml v2 writes it: literal blocks, double quotes on what looks like another type, folds past column 80."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cmp_to_key

from wavegate.formats.yamldoc.syntax import NULLS, typed_scalar

_WIDTH = 80
_LONGEST_SIMPLE_KEY = 128
_UNPRINTABLE = r"[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]"
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_NEVER_PLAIN = r"""^(?:[][{}#,&*!|>'"%@` ]|---|\.\.\.|[-?](?: |$))|:(?: |$)| #| $"""
_TYPED_ONLY_IN_GO = (
    r"[yYnN]|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
    r"|[-+]?0(?:[bB][01]+|O[0-7]+|X[0-9a-fA-F]{1,16})"
    r"|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?"
    r"|[0-9]{4}-(?:0?[1-9]|1[0-2])-(?:0?[1-9]|[12][0-9]|3[01])"
    r"(?:[Tt](?:[0-9]{1,2}:){2}[0-9]{1,2}(?:\.[0-9]+)?(?:Z|[-+][0-9]{2}:[0-9]{2})"
    r"| (?:[0-9]{1,2}:){2}[0-9]{1,2}(?:\.[0-9]+)?)?"
)


def go_yaml(value: object) -> str:
    return _node(value, 0, 0)


def _node(value: object, indent: int, column: int) -> str:
    """The lines of a value whose first one starts at `column`."""
    if isinstance(value, Mapping) and value:
        keys = sorted(value, key=cmp_to_key(lambda left, right: _compare_keys(str(left), str(right))))
        return (" " * indent).join(_entry(str(key), value[key], indent) for key in keys)
    if isinstance(value, list) and value:
        return (" " * indent).join("- " + _node(item, indent + 2, indent + 2) for item in value)
    if isinstance(value, str):
        return _text(value, max(indent, 2), column)
    return f"{_constant(value)}\n"


def _entry(key: str, value: object, indent: int) -> str:
    margin, inner = " " * indent, indent + 2
    if "\n" in key or "\r" in key or len(key.encode(errors="replace")) > _LONGEST_SIMPLE_KEY:
        return f"? {_node(key, inner, inner)}{margin}: {_node(value, inner, inner)}"
    head = f"{_quoted(key)}:"
    if isinstance(value, Mapping) and value:
        return f"{head}\n{margin}  {_node(value, inner, inner)}"
    if isinstance(value, list) and value:
        return f"{head}\n{margin}{_node(value, indent, indent)}"
    return f"{head} {_node(value, inner, indent + len(head) + 1)}"


def _compare_keys(left: str, right: str) -> int:
    """Where they first differ, a letter comes last, and digits count as the number that they start."""
    for index, (one, other) in enumerate(zip(left, right, strict=False)):
        if one != other:
            return -1 if _rank(left, index) < _rank(right, index) else 1
    return len(left) - len(right)


def _rank(key: str, index: int) -> tuple[bool, int, int, str]:
    if key[index].isalpha():
        return True, 0, 0, key[index]
    before = key[len(key[:index].rstrip("0123456789")) : index]
    digits = re.split(r"[^0-9]", key[index:], maxsplit=1)[0]
    return False, int(before + digits or "0"), len(digits), key[index]


def _constant(value: object) -> str:
    if value is None:
        return "null"
    if not isinstance(value, float):
        return str(value).lower()
    number = Decimal(repr(value)).normalize()
    if -4 <= number.adjusted() < 6:
        return f"{number:f}"
    return f"{number.scaleb(-number.adjusted()):f}e{number.adjusted():+03d}"


def _text(text: str, indent: int, column: int) -> str:
    if "\n" in text and not re.search(rf"{_UNPRINTABLE}| \n| \Z", text):
        return _literal(text, indent)
    return _folded(_quoted(text), indent, column) + "\n"


def _literal(text: str, indent: int) -> str:
    header = "|2" if text[0] in " \n" else "|"
    if not text.endswith("\n"):
        header += "-"
    elif text == "\n" or text.endswith("\n\n"):
        header += "+"
    lines = (" " * indent + line if line else "" for line in text.removesuffix("\n").split("\n"))
    return "\n".join([header, *lines, ""])


def _quoted(text: str) -> str:
    if "\n" in text or re.search(_UNPRINTABLE, text) or _looks_typed(text):
        return '"' + re.sub(rf'{_UNPRINTABLE}|[\n"\\]', lambda char: _escaped(char[0]), text) + '"'
    if re.search(_NEVER_PLAIN, text):
        return "'" + text.replace("'", "''") + "'"
    return text


def _looks_typed(text: str) -> bool:
    if text in NULLS:
        return True
    if text[0] in "+-0123456789":
        text = text.replace("_", "")
    return not isinstance(typed_scalar(text), str) or re.fullmatch(_TYPED_ONLY_IN_GO, text) is not None


def _escaped(char: str) -> str:
    code = ord(char)
    if char in _ESCAPES:
        return f"\\{_ESCAPES[char]}"
    if code <= 0xFF:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def _folded(scalar: str, indent: int, column: int) -> str:
    """Only double quotes can break at a run of spaces, and no break touches a quote."""
    places = {'"': r'(?<!^")(?<! ) (?!"$)', "'": r"(?<!^')(?<! ) (?! |'$)"}.get(scalar[0], r"(?<! ) (?! )")
    first, *words = re.split(places, scalar)
    pieces = [first]
    column += len(first)
    for word in words:
        if column > _WIDTH:
            line = " " * indent + (f"\\{word}" if word.startswith(" ") else word)
            pieces.append(f"\n{line}")
            column = len(line)
        else:
            pieces.append(f" {word}")
            column += 1 + len(word)
    return "".join(pieces)
