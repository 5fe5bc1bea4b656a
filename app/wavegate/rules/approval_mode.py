"""Mistakes in a Subscription's installPlanApproval. OLM takes all but the exact word Manual for Automatic."""

from collections.abc import Mapping
from typing import Any

KEY = "installPlanApproval"
FIX = f"write {KEY}: Manual"
UNSTATED = f"has a startingCSV but no {KEY}, so OLM reads it as Automatic and goes past the pin"

_OTHER_KEYS = ("name", "channel", "source", "sourceNamespace", "startingCSV")


def misspelling(spec: Mapping[str, Any]) -> str:
    """Say what in this spec was probably meant to be `installPlanApproval: Manual`. Empty if nothing was."""
    value = spec.get(KEY)
    if value == "Manual" or _folded(value) == "automatic":
        return ""
    if value:
        return f"has {KEY}: {str(value)!r}, which OLM reads as Automatic"
    for key, other in spec.items():
        if key not in _OTHER_KEYS and _folded(other) == "manual":
            return f"has the key {key!r} in place of {KEY}, so OLM reads it as Automatic"
    return ""


def _folded(value: object) -> str:
    return str(value).strip().lower()
