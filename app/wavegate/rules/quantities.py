"""Kubernetes quantities, read exactly."""

import re
from fractions import Fraction

_SUFFIXES: dict[str, Fraction] = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], start=-3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", start=1)},
}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}))(?:[eE]([+-]?[0-9]{1,2})|([a-zA-Z]*))")


def parse_quantity(text: str) -> Fraction:
    match = _QUANTITY.fullmatch(text.strip())
    if match is None or (match[2] is None and match[3] not in _SUFFIXES):
        raise ValueError(f"{text!r} is not a quantity such as 500m, 2 or 8Gi")
    number, exponent, suffix = match.groups()
    return Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SUFFIXES[suffix])
