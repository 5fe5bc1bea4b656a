"""What replacing a live CRD would break. The new one is anybody's file, so no part is trusted to have its shape."""

import json
from collections.abc import Iterator
from typing import Any

from wavegate.core.text import listing, shorten
from wavegate.rules.severities import Concern, Rule

Schema = dict[str, Any]
_Change = tuple[Rule, str]

KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_VALIDATIONS = "x-kubernetes-validations"
_LOWER_BOUNDS = ("minimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems", "maxProperties")
_RESTRICTIONS = ("pattern", "format", "multipleOf", "exclusiveMinimum", "exclusiveMaximum", "uniqueItems")
_UNCLASSIFIED = (
    "default",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-map-type",
    "x-kubernetes-embedded-resource",
)
_NEVER_PRUNED = (".apiVersion", ".kind", ".metadata")
_FIXES = {
    Rule.CRD_STORED_VERSION: "migrate the stored objects and take that version out of the CRD's status.storedVersions",
    Rule.CRD_SCOPE: "back up its objects and delete the CRD first",
    Rule.CRD_KIND: "back up its objects and delete the CRD first",
}


def compare(live: dict[str, Any], new: dict[str, Any]) -> list[Concern]:
    subject = f"CRD {as_mapping(live.get('metadata')).get('name')}"
    return [Concern(rule, subject, detail, _FIXES.get(rule, "")) for rule, detail in _changes(live, new)]


def _changes(live: dict[str, Any], new: dict[str, Any]) -> Iterator[_Change]:
    before, after = as_mapping(live.get("spec")), as_mapping(new.get("spec"))
    if before.get("scope") != after.get("scope"):
        yield Rule.CRD_SCOPE, f"changes scope from {before.get('scope')} to {after.get('scope')}"
    kinds = [as_mapping(spec.get("names")).get("kind") for spec in (before, after)]
    if kinds[0] != kinds[1]:
        yield Rule.CRD_KIND, f"changes kind from {kinds[0]} to {kinds[1]}"

    old_versions, new_versions = versions_of(before), versions_of(after)
    stored = as_list(as_mapping(live.get("status")).get("storedVersions"))
    for name in stored:
        if name not in new_versions:
            yield Rule.CRD_STORED_VERSION, f"drops version {name}, in which objects may still be stored"
    for name, old in old_versions.items():
        kept = new_versions.get(name)
        if old.get("served") and not (kept or {}).get("served") and (kept or name not in stored):
            yield Rule.CRD_VERSION_REMOVED, f"stops serving version {name}"
        if kept and kept.get("served") and kept.get("deprecated") and not old.get("deprecated"):
            yield Rule.DEPRECATED, f"deprecates version {name}"
        if kept and (old.get("served") or name in stored):
            yield from _schema_changes(schema_of(old), schema_of(kept), name, "")
    if not has_conversion_webhook(new):
        yield from _unconverted(old_versions, new_versions)


def has_conversion_webhook(crd: dict[str, Any]) -> bool:
    return as_mapping(as_mapping(crd.get("spec")).get("conversion")).get("strategy") == "Webhook"


def _unconverted(old_versions: dict[str, Schema], new_versions: dict[str, Schema]) -> Iterator[_Change]:
    """With no webhook, conversion only relabels an object, and then prunes what its new version does not know."""
    old, new = (
        next((each for each in versions.values() if each.get("storage")), None)
        for versions in (old_versions, new_versions)
    )
    if not (old and new) or old["name"] == new["name"]:
        return
    changes = _schema_changes(schema_of(old), schema_of(new), "", "")
    if lost := [detail for rule, detail in changes if rule in (Rule.CRD_FIELD_REMOVED, Rule.CRD_FIELD_TYPE)]:
        yield (
            Rule.CRD_CONVERSION,
            f"moves storage from {old['name']} to {new['name']} with no conversion webhook, "
            f"though that {listing(lost, limit=2)}",
        )


def _schema_changes(old: Schema, new: Schema, version: str, path: str) -> Iterator[_Change]:
    if old == new:
        return
    place = f"{version}{path}"
    if retypes(old, new):
        yield Rule.CRD_FIELD_TYPE, f"retypes {place} from {_type_name(old)} to {_type_name(new)}"
        return
    for name in as_list(new.get("required")):
        if name not in as_list(old.get("required")):
            # Defaults are filled in before validation, in stored objects too.
            defaulted = "default" in as_mapping(as_mapping(new.get("properties")).get(str(name)))
            yield Rule.CRD_OTHER if defaulted else Rule.CRD_FIELD_REQUIRED, f"requires {place}.{name}"
    yield from ((Rule.CRD_TIGHTENED, f"{what} on {place}") for what in tightenings(old, new))
    known = [as_mapping(each).get("rule") for each in as_list(old.get(_VALIDATIONS))]
    if any(as_mapping(each).get("rule") not in known for each in as_list(new.get(_VALIDATIONS))):
        yield Rule.CRD_TIGHTENED, f"adds a validation rule on {place}"
    for key in _UNCLASSIFIED:
        if _setting(old, key) != _setting(new, key):
            yield Rule.CRD_OTHER, f"changes {key} on {place}"
    yield from _member_changes(old, new, version, path)


def _member_changes(old: Schema, new: Schema, version: str, path: str) -> Iterator[_Change]:
    properties, any_other = as_mapping(new.get("properties")), new.get("additionalProperties")
    keeps_unknown = new.get(KEEPS_UNKNOWN) or any_other is True
    members = [
        (f".{name}", schema, properties.get(name, any_other))
        for name, schema in as_mapping(old.get("properties")).items()
    ]
    members += [(".*", old.get("additionalProperties"), any_other), ("[]", old.get("items"), new.get("items"))]
    for step, before, after in members:
        if not isinstance(before, dict):
            continue
        if isinstance(after, dict):
            yield from _schema_changes(before, after, version, path + step)
        elif not keeps_unknown and path + step not in _NEVER_PRUNED:
            yield Rule.CRD_FIELD_REMOVED, f"removes {version}{path}{step}"
    if (old.get(KEEPS_UNKNOWN) or old.get("additionalProperties") is True) and not (keeps_unknown or any_other):
        yield Rule.CRD_FIELD_REMOVED, f"stops keeping unknown fields in {version}{path}"


def tightenings(old: Schema, new: Schema) -> Iterator[str]:
    for keys, sign, verb in ((_LOWER_BOUNDS, 1, "raises"), (_UPPER_BOUNDS, -1, "lowers")):
        for key in keys:
            before, after = old.get(key), new.get(key)
            if not isinstance(after, int | float) or (after == 0 and key in _LOWER_BOUNDS[1:]):
                continue
            if not isinstance(before, int | float):
                yield f"adds {key} {after}"
            elif sign * after > sign * before:
                yield f"{verb} {key} from {before} to {after}"
    yield from (f"sets {key}" for key in _RESTRICTIONS if new.get(key) and new[key] != old.get(key))
    if old.get("nullable") and not new.get("nullable"):
        yield "forbids null"
    if allowed := as_list(new.get("enum")):
        if not old.get("enum"):
            yield "adds an enum"
        elif gone := [shorten(json.dumps(value), 40) for value in as_list(old["enum"]) if value not in allowed]:
            yield f"forbids {listing(gone, limit=3)}"


def retypes(old: Schema, new: Schema) -> bool:
    """Other than by widening."""
    old_types, new_types = _types(old), _types(new)
    return bool(new_types) and not (old_types and old_types <= new_types)


def _setting(schema: Schema, key: str) -> object:
    """As the server keeps it: only a default may be false or empty, and a list is atomic unless it says otherwise."""
    if key == "default":
        return schema.get(key)
    return None if (key, schema.get(key)) == ("x-kubernetes-list-type", "atomic") else schema.get(key) or None


def _types(schema: Schema) -> set[str]:
    """Empty for any type at all."""
    if schema.get("x-kubernetes-int-or-string"):
        return {"integer", "string"}
    name = str(schema.get("type") or "")
    return {"number", "integer"} if name == "number" else {name} - {""}


def _type_name(schema: Schema) -> str:
    return str(schema.get("type") or " or ".join(sorted(_types(schema))) or "any type")


def versions_of(spec: dict[str, Any]) -> dict[str, Schema]:
    """Old bundles hold v1beta1 CRDs, which may give one version and one schema for all."""
    listed = as_list(spec.get("versions")) or [{"name": spec.get("version"), "served": True, "storage": True}]
    shared = {"schema": spec.get("validation")}
    return {str(each["name"]): shared | each for each in map(as_mapping, listed) if each.get("name")}


def schema_of(version: Schema) -> Schema:
    return as_mapping(as_mapping(version.get("schema")).get("openAPIV3Schema")) or {KEEPS_UNKNOWN: True}


def as_mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
