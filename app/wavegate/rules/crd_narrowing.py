"""Whether a new CRD could reject an object that the live one serves. When in doubt, it could."""

from typing import Any

from wavegate.formats.openapi import numbers
from wavegate.rules import crd_safety
from wavegate.rules.crd_safety import KEEPS_UNKNOWN, Schema, as_list, as_mapping, schema_of, versions_of

_ANYTHING: Schema = {KEEPS_UNKNOWN: True, "nullable": True}
_NEVER_PRUNED: dict[str, Schema] = {
    "apiVersion": {"type": "string"},
    "kind": {"type": "string"},
    "metadata": {"type": "object", KEEPS_UNKNOWN: True},
}


def schemas_to_meet(live: dict[str, Any], new: dict[str, Any]) -> dict[str, Schema]:
    """The new schema of each version that both serve, which are those that OLM lists. None, unless one narrows."""
    spec = as_mapping(live.get("spec"))
    before, after = versions_of(spec), versions_of(as_mapping(new.get("spec")))
    schemas = {
        name: schema_of(version)
        for name, version in after.items()
        if version.get("served") and before.get(name, {}).get("served")
    }
    is_pruned = not spec.get("preserveUnknownFields")
    for name, schema in schemas.items():
        if _narrows(schema_of(before[name]), schema, is_pruned=is_pruned, is_resource=True):
            return schemas
    return {}


def _narrows(old: Schema, new: Schema, *, is_pruned: bool, is_resource: bool = False) -> bool:
    if old == new or not new:
        return False
    if _narrows_the_value(old, new):
        return True
    if isinstance(items := new.get("items"), dict):
        before = as_mapping(old.get("items")) or _ANYTHING
        # A list that keeps unknown fields keeps those of its items.
        if _narrows(before | {KEEPS_UNKNOWN: True} if old.get(KEEPS_UNKNOWN) else before, items, is_pruned=is_pruned):
            return True
    members = _members(old, new, is_pruned=is_pruned, is_resource=is_resource)
    return any(_narrows(before, after, is_pruned=is_pruned) for before, after in members)


def _narrows_the_value(old: Schema, new: Schema) -> bool:
    if crd_safety.retypes(old, new) or any(crd_safety.tightenings(old, new)):
        return True
    # A new default is no excuse: OLM reads the objects while the old CRD is in force.
    if any(name not in as_list(old.get("required")) for name in as_list(new.get("required"))):
        return True
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        return True
    if any(new.get(key) not in (None, [], old.get(key)) for key in ("allOf", "anyOf", "oneOf", "not")):
        return True
    bounds = [new.get(key) for key in ("minimum", "maximum") if new.get(key) != old.get(key)]
    return any(numbers.is_number(bound) and not numbers.fits(bound, new) for bound in bounds)


def _members(old: Schema, new: Schema, *, is_pruned: bool, is_resource: bool) -> list[tuple[Schema, Schema]]:
    """The old and the new schema of each field that an object can have today."""
    before = {name: as_mapping(each) for name, each in as_mapping(old.get("properties")).items()}
    if is_resource or old.get("x-kubernetes-embedded-resource"):
        before |= {name: before.get(name, {}) | schema for name, schema in _NEVER_PRUNED.items()}
    after, other_after = as_mapping(new.get("properties")), as_mapping(new.get("additionalProperties"))
    pairs = [(schema, as_mapping(after.get(name, other_after))) for name, schema in before.items()]

    other_before = as_mapping(old.get("additionalProperties"))
    if not other_before and (old.get(KEEPS_UNKNOWN) or old.get("additionalProperties") in (True, {}) or not is_pruned):
        other_before = _ANYTHING
    if other_before:
        pairs += [(other_before, as_mapping(schema)) for name, schema in after.items() if name not in before]
        pairs.append((other_before, other_after))
    return pairs
