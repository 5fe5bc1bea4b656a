"""When existing objects are read, and what is said of one that breaks its new schema."""

import pytest

from lab.stand_in import catalog
from wavegate.formats.go_regexp import PatternError
from wavegate.formats.openapi.validation import Validator
from wavegate.rules.crd_narrowing import schemas_to_meet
from wavegate.rules.severities import Rule
from wavegate.steps.approve.inspection.checks.invalid_objects import rejection

INTEGER, TEXT, OBJECT = ({"type": each} for each in ("integer", "string", "object"))
KEPT = {"x-kubernetes-preserve-unknown-fields": True}
INT32 = INTEGER | {"format": "int32"}
CEL = {"x-kubernetes-validations": [{"rule": "self < 5"}]}


def fields(**properties):
    return OBJECT | {"properties": properties}


def list_of(items):
    return {"type": "array", "items": items}


def map_of(values):
    return OBJECT | {"additionalProperties": values}


def crd(schema):
    return catalog.crd("things", properties={"field": schema})


@pytest.mark.parametrize(
    ("old", "new", "back_too"),
    [
        (INTEGER, INTEGER | {"maximum": 5}, False),
        (INTEGER | {"minimum": 1}, INTEGER | {"minimum": 1, "exclusiveMinimum": True}, False),
        (INTEGER, TEXT, True),
        ({"type": "number"}, INTEGER, False),
        ({"x-kubernetes-int-or-string": True}, TEXT, False),
        (TEXT | {"nullable": True}, TEXT, False),
        (TEXT | {"enum": ["a", "b"]}, TEXT | {"enum": ["a"]}, False),
        (TEXT | {"pattern": "a"}, TEXT | {"pattern": "b"}, True),
        (INTEGER, INT32, False),
        (INT32 | {"maximum": 5}, INT32 | {"maximum": 2**32}, True),
        (fields(), fields(a=TEXT | {"default": "a"}) | {"required": ["a"]}, False),
        (OBJECT, OBJECT | {"oneOf": [{"required": ["a"]}]}, False),
        (OBJECT, OBJECT | {"not": {}}, False),
        (OBJECT | KEPT, fields(a=TEXT) | KEPT, False),
        (OBJECT | KEPT, map_of(TEXT), False),
        (map_of(True), fields(a=TEXT), False),
        (map_of(TEXT), fields(a=TEXT | {"minLength": 1}), False),
        (fields(a=INTEGER), map_of(TEXT), True),
        (map_of(TEXT), map_of(False), False),
        (list_of(TEXT), list_of(TEXT | {"format": "date"}), False),
        (list_of(OBJECT) | KEPT, list_of(fields(a=TEXT)), False),
        (OBJECT | {"x-kubernetes-embedded-resource": True}, fields(kind=TEXT | {"enum": ["Pod"]}), False),
    ],
)
def test_what_narrows(old, new, back_too):
    assert list(schemas_to_meet(crd(old), crd(new))) == ["v1"]
    assert bool(schemas_to_meet(crd(new), crd(old))) == back_too


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (INTEGER, INTEGER | CEL | {"default": 1, "description": "New."}),
        (list_of(TEXT), list_of(TEXT) | {"x-kubernetes-list-type": "set"}),
        (fields(a=TEXT), fields(b=fields(c=TEXT) | {"required": ["c"]})),
        (OBJECT | KEPT, OBJECT),
    ],
)
def test_what_olm_does_not_hold_against_an_object(old, new):
    assert schemas_to_meet(crd(old), crd(new)) == {}


def test_names_and_the_fields_of_an_unpruned_crd_are_there_without_a_schema():
    live, named, wider = crd(OBJECT), crd(OBJECT), crd(fields(a=TEXT))
    root = named["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    root["properties"]["metadata"] = fields(name=TEXT | {"maxLength": 5})
    assert schemas_to_meet(live, named) == {"v1": root}
    live["spec"]["preserveUnknownFields"] = True
    assert list(schemas_to_meet(live, wider)) == ["v1"]


def test_only_versions_that_both_serve_are_listed():
    def serving(schema, **versions):
        [version] = crd(schema)["spec"]["versions"]
        return {"spec": {"versions": [version | {"name": name, "served": on} for name, on in versions.items()]}}

    live = serving(INTEGER, v1=True, v2=True, v3=False, v4=True)
    assert list(schemas_to_meet(live, serving(TEXT, v1=True, v2=False, v3=True, v4=True, v5=True))) == ["v1", "v4"]


@pytest.mark.parametrize(
    ("schema", "value", "fault"),
    [
        (fields(a=list_of(INTEGER | {"maximum": 5})), {"a": [1, 9]}, "a[1] breaks maximum 5"),
        (INTEGER | {"minimum": 1, "exclusiveMinimum": True}, 1, "the object breaks exclusive minimum 1"),
        (fields(a=TEXT | {"default": "a"}) | {"required": ["a"]}, {}, "the object lacks the required field a"),
        (fields(a=INTEGER), {"a": "secret"}, "a is not of type integer"),
        (fields(a={"enum": ["a"]}), {"a": "secret"}, "a breaks its enum"),
        (fields(a={"anyOf": [{"maxLength": 1}]}), {"a": "secret"}, "a breaks its anyOf"),
        (fields(a={"pattern": "^a"}), {"a": "secret"}, "a breaks pattern ^a"),
        (fields(a=INT32), {"a": 2**31}, "a is not of type int32"),
        (
            fields(a=INT32 | {"maximum": 2**32}),
            {"a": 1},
            "a can have no value, as its type cannot hold its maximum 4294967296",
        ),
        (INTEGER | CEL, 9, ""),
        (fields(a={"$ref": "#/missing", "$schema": "other", "id": 1}), {"a": 1}, ""),
        ({"required": 1, "properties": [], "maxLength": "a", "anyOf": [1], "type": [], "items": 1}, {"a": 1}, ""),
    ],
)
def test_a_fault_names_the_field_and_the_constraint_only(schema, value, fault):
    assert Validator(schema).first_fault(value) == fault


def test_a_pattern_that_is_not_re2_is_not_guessed_at():
    with pytest.raises(PatternError):
        Validator({"pattern": "(?=a)"}).first_fault("a")


def test_a_few_objects_are_named_and_a_conversion_webhook_makes_it_another_rule():
    new = crd(TEXT)
    found = rejection(new, "v1", list("abcde"))
    assert (found.rule, found.detail) == (
        Rule.CRD_INVALID_OBJECTS,
        "rejects 5 existing objects in v1: a, b, c and 2 more",
    )
    new["spec"]["conversion"] = {"strategy": "Webhook"}
    assert rejection(new, "v1", ["a"]).rule is Rule.CRD_CONVERSION
