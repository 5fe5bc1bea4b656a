"""Two CRDs as a diff for people: one line for each version or field that comes, goes or changes."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.core.text import shorten
from wavegate.kube.resources import RawObject
from wavegate.rules.crd_safety import schema_of, versions_of

_LEFT_OUT = ("type", "description", "title", "example", "externalDocs", "properties", "items", "required")


class _Entry(NamedTuple):
    text: str
    members: dict[str, "_Entry"]


def differences(live: RawObject, new: RawObject) -> list[str]:
    return list(_compare(_outline(live), _outline(new), ""))


def _compare(old: dict[str, _Entry], new: dict[str, _Entry], path: str) -> Iterator[str]:
    for step in old | new:
        before, after = old.get(step), new.get(step)
        if not (before and after and before.text == after.text):
            yield from (f"{sign} {path}{step}: {each.text}" for sign, each in (("-", before), ("+", after)) if each)
        if before and after:
            yield from _compare(before.members, after.members, path + step)


def _outline(crd: RawObject) -> dict[str, _Entry]:
    spec = crd.get("spec") or {}
    entries = {"scope": _Entry(str(spec.get("scope")), {})}
    for name, version in versions_of(spec).items():
        traits = [trait for trait in ("served", "storage", "deprecated") if version.get(trait)]
        entries[name] = _Entry(", ".join(traits) or "not served", _members(schema_of(version)))
    return entries


def _members(schema: dict[str, Any]) -> dict[str, _Entry]:
    properties, required = schema.get("properties"), schema.get("required")
    inner = {f".{name}": each for name, each in properties.items()} if isinstance(properties, dict) else {}
    inner |= {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    return {
        step: _Entry(_describe(each, required=isinstance(required, list) and step[1:] in required), _members(each))
        for step, each in inner.items()
        if isinstance(each, dict)
    }


def _describe(schema: dict[str, Any], *, required: bool) -> str:
    # The server drops what is false or empty, but for a default.
    limits = [
        f"{key}={shorten(json.dumps(value, sort_keys=True), 80)}"
        for key, value in sorted(schema.items())
        if key not in _LEFT_OUT
        and (key == "default" or not (value is False or value in (None, "", []) or isinstance(value, dict)))
    ]
    if required:
        limits.insert(0, "required")
    return ", ".join([str(schema.get("type") or "any"), *limits])
