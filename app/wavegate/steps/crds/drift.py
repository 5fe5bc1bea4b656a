"""Whether applying a CRD would change the live one, told without asking the server, as a dry run is a write request.

In doubt the answer is yes, which costs a request that changes nothing.
"""

import json
from typing import Any

from wavegate.kube.resources import RawObject

_KEPT_WHEN_EMPTY = frozenset(
    {
        *("additionalProperties", "items", "not", "default", "example", "externalDocs"),
        *("minimum", "minItems", "minLength", "minProperties", "multipleOf"),
        *("maximum", "maxItems", "maxLength", "maxProperties"),
        *("schema", "openAPIV3Schema", "subresources", "status", "scale", "optionalOldSelf", "deprecationWarning"),
        "x-kubernetes-preserve-unknown-fields",
    }
)
"""The server stores any other field that is false, zero or empty as if it had been left out."""
_USER_DATA = ("default", "enum", "example")
_USER_KEYS = ("properties", "labels", "annotations")


def would_change(body: RawObject, live: RawObject, field_manager: str) -> bool:
    return not _holds(live, body) or any(
        _drops(entry.get("fieldsV1") or {}, body)
        for entry in live["metadata"].get("managedFields") or ()
        if (entry.get("manager"), entry.get("operation")) == (field_manager, "Apply") and not entry.get("subresource")
    )


def _holds(live: Any, wanted: Any, key: str = "") -> bool:
    """An apply merges mappings, so defaults and other managers' fields, such as an injected CA, may be there too."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        if key in _USER_KEYS:
            return all(live.get(name) == (text or "") for name, text in wanted.items())
        return all(_holds(live.get(name), value, name) for name, value in wanted.items())
    if key == "finalizers" and isinstance(wanted, list):
        return all(each in (live or ()) for each in wanted)
    return bool(live == wanted or _as_stored({key: live}) == _as_stored({key: wanted}))


def _as_stored(value: Any) -> Any:
    """Lists are replaced whole, and so they are compared whole."""
    if isinstance(value, list):
        return [_as_stored(each) for each in value]
    if not isinstance(value, dict):
        return value
    stored = {}
    for key, member in value.items():
        if member is None or not (member or key in _KEPT_WHEN_EMPTY):
            continue
        if key in _USER_KEYS and isinstance(member, dict):
            stored[key] = {name: _as_stored(each) for name, each in member.items()}
        else:
            stored[key] = member if key in _USER_DATA else _as_stored(member)
    return stored


def _drops(owned: RawObject, wanted: Any) -> bool:
    """Whether a field that the last apply set is no longer wanted, and so would be removed."""
    for step, below in owned.items():
        form, _, name = step.partition(":")
        if form == "f" and not (isinstance(wanted, dict) and name in wanted and not _drops(below, wanted[name])):
            return True
        if form in ("v", "k") and not _lists(wanted, json.loads(name)):
            return True
    return False


def _lists(items: Any, identity: Any) -> bool:
    """An item is known by its value, or by some of its fields."""
    return isinstance(items, list) and any(_holds(item, identity) for item in items)
