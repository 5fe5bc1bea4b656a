"""What is to be done about one CRD, given the live one."""

import json
from enum import StrEnum
from typing import Any, NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.wording import Wording
from wavegate.kube.crds import CrdState, state_of
from wavegate.kube.resources import RawObject
from wavegate.rules.crd_safety import compare
from wavegate.rules.severities import Severities, as_results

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


class ApplyAction(StrEnum):
    CREATED = "created"
    CONFIGURED = "configured"
    UNCHANGED = "unchanged"


class ApplyOptions(NamedTuple):
    field_manager: str
    severities: Severities
    wording: Wording = Wording()


class Review(NamedTuple):
    action: ApplyAction
    findings: tuple[Result, ...] = ()
    resource_version: str = ""
    """The version of the live CRD that the findings hold for."""
    state: CrdState | None = None

    @property
    def deletion(self) -> str:
        return self.state.deletion if self.state else ""


def title_of(name: str) -> str:
    return f"CRD {name}"


def review_of(body: RawObject, live: RawObject | None, options: ApplyOptions) -> Review:
    if live is None:
        return Review(ApplyAction.CREATED)
    state, version = state_of(live), live["metadata"]["resourceVersion"]
    title = title_of(state.name)
    if state.deletion:
        # It still reads as Established and takes an apply, and then it vanishes.
        warning = Result(Level.WARN, title, "was found being deleted with all its objects, which do not come back")
        return Review(ApplyAction.CREATED, (warning,), version, state)
    if not _would_change(body, live, options.field_manager):
        return Review(ApplyAction.UNCHANGED, (), version, state)
    findings = as_results(title, compare(live, body), options.severities, options.wording)
    return Review(ApplyAction.CONFIGURED, tuple(findings), version, state)


def _would_change(body: RawObject, live: RawObject, field_manager: str) -> bool:
    """Told without asking the server, as a dry run is a write request.

    In doubt the answer is yes, which costs a request that changes nothing.
    """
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
