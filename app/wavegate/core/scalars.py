"""Reads booleans, durations and times as people write them. Bad text raises ValueError."""

import re
from datetime import UTC, datetime

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"

BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
BOOLEANS |= {"t": True, "f": False, "1": True, "0": False}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"(?:[0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)"
_TERM = rf"({_NUMBER})(ms|s|m|h)"
_LONGEST = 365 * 24 * 3600


def is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] in "\"'" and text.find(text[0], 1) == len(text) - 1


def unquoted(variable: str) -> str:
    """Without the line ending and the quotes that an env file or `set` on Windows leaves in a variable."""
    text = variable.removeprefix("\ufeff").strip()
    return text[1:-1].strip() if is_quoted(text) else text


def parse_boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in BOOLEANS:
        raise ValueError(f"{text!r} is not true or false")
    return BOOLEANS[word]


def parse_duration(text: str) -> float:
    """Read `90s`, `1m30s` or plain seconds."""
    compact = text.strip()
    if re.fullmatch(_NUMBER, compact):
        compact += "s"
    if not re.fullmatch(f"(?:{_TERM})+", compact):
        raise ValueError(f"{text!r} is not a duration such as 90s, 5m or 1h30m")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_TERM, compact))
    if seconds > _LONGEST:
        raise ValueError(f"{text!r} is longer than a year")
    return seconds


def parse_time(text: str) -> str:
    """Check an RFC 3339 time, and give it in UTC."""
    if not re.fullmatch(r"[12][0-9-]{9}T[0-9:.]{8,}(Z|[-+][0-9:]{5})", text.strip()):
        raise ValueError(f"{text!r} is not a time such as 2026-01-31T12:00:00Z")
    return datetime.fromisoformat(text.strip()).astimezone(UTC).strftime(TIME_FORMAT)


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    if not minutes:
        return f"{rest:g}s"
    return f"{minutes:.0f}m{rest:.0f}s" if rest else f"{minutes:.0f}m"
