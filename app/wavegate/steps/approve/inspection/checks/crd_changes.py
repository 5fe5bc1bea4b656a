"""What a bundle's CRD would break of the live one."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.core.text import shorten
from wavegate.kube.resources import RawObject
from wavegate.rules import crd_safety
from wavegate.rules.crd_safety import schema_of, versions_of
from wavegate.rules.severities import Concern, Rule
from wavegate.steps.approve.inspection.cluster import Cluster
from wavegate.steps.approve.inspection.contents import Contents

RULES = (*(rule for rule in Rule if rule.startswith("crd-") and rule is not Rule.CRD_INVALID_OBJECTS), Rule.DEPRECATED)

_LEFT_OUT = ("type", "description", "title", "example", "externalDocs", "properties", "items", "required")


def check(cluster: Cluster, contents: Contents) -> Iterator[Concern]:
    name = contents.crd["metadata"]["name"]
    live = cluster.live_crd(name)
    if cluster.wants_differences:
        cluster.differences[f"CRD {name}"] = differences(live, contents.crd) if live else ["+ new"]
    if live is None:
        return
    for concern in crd_safety.compare(live, contents.crd):
        if concern.rule is not Rule.CRD_CONVERSION or not contents.converts(name):
            yield concern


class _Outline(NamedTuple):
    text: str
    members: dict[str, "_Outline"]


def differences(live: RawObject, new: RawObject) -> list[str]:
    """Give a diff for people: one line for each version or field that comes, goes or changes."""
    return list(_compare(_outline(live), _outline(new), ""))


def _compare(old: dict[str, _Outline], new: dict[str, _Outline], path: str) -> Iterator[str]:
    for step in old | new:
        before, after = old.get(step), new.get(step)
        if not (before and after and before.text == after.text):
            yield from (f"{sign} {path}{step}: {each.text}" for sign, each in (("-", before), ("+", after)) if each)
        if before and after:
            yield from _compare(before.members, after.members, path + step)


def _outline(crd: RawObject) -> dict[str, _Outline]:
    spec = crd.get("spec") or {}
    entries = {"scope": _Outline(str(spec.get("scope")), {})}
    for name, version in versions_of(spec).items():
        traits = [trait for trait in ("served", "storage", "deprecated") if version.get(trait)]
        entries[name] = _Outline(", ".join(traits) or "not served", _members(schema_of(version)))
    return entries


def _members(schema: dict[str, Any]) -> dict[str, _Outline]:
    properties, required = schema.get("properties"), schema.get("required")
    inner = {f".{name}": each for name, each in properties.items()} if isinstance(properties, dict) else {}
    inner |= {"[]": schema.get("items"), ".*": schema.get("additionalProperties")}
    return {
        step: _Outline(_describe(each, required=isinstance(required, list) and step[1:] in required), _members(each))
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
