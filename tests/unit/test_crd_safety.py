"""The one set of CRD rules."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.stand_in.catalog import crd
from tests.support.shared import documents
from wavegate.rules.crd_safety import compare
from wavegate.rules.severities import Rule, Severity, for_crds, for_plans, parse_override, summarised
from wavegate.steps.approve.inspection.checks.crd_changes import differences

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def holding(schema):
    return crd("widgets", properties={"a": schema})


def of(**properties):
    return {"type": "object", "properties": properties}


def found(live, new):
    return [(each.rule, each.detail) for each in compare({**live, "status": {"storedVersions": ["v1"]}}, new)]


@pytest.mark.parametrize(
    ("old", "new", "rule", "detail"),
    [
        (of(b=of(c=TEXT)), of(), "crd-field-removed", "removes v1.spec.a.b"),
        (ANYTHING, of(), "crd-field-removed", "stops keeping unknown fields in v1.spec.a"),
        ({"items": of(b=TEXT)}, {"items": of()}, "crd-field-removed", "removes v1.spec.a[].b"),
        ({"additionalProperties": TEXT}, {"additionalProperties": NUMBER}, "crd-field-type", "retypes v1.spec.a.*"),
        (of(b=TEXT), {"type": "object", "additionalProperties": NUMBER}, "crd-field-type", "retypes v1.spec.a.b"),
        ({"x-kubernetes-int-or-string": True}, TEXT, "crd-field-type", "from integer or string to string"),
        ({"type": "number"}, NUMBER, "crd-field-type", "from number to integer"),
        (of(b=TEXT), {**of(b=TEXT), "required": ["b"]}, "crd-field-required", "requires v1.spec.a.b"),
        (of(), {**of(b={"default": 1}), "required": ["b"]}, "crd-other", "requires v1.spec.a.b"),
        ({"maxLength": 253}, {"maxLength": 63}, "crd-tightened", "lowers maxLength from 253 to 63"),
        ({}, {"minimum": 0}, "crd-tightened", "adds minimum 0"),
        ({"enum": ["x", "y"]}, {"enum": ["x"]}, "crd-tightened", 'forbids "y"'),
        ({}, {"enum": ["x"]}, "crd-tightened", "adds an enum"),
        ({"nullable": True}, {}, "crd-tightened", "forbids null"),
        ({}, {"x-kubernetes-validations": [{"rule": "true"}]}, "crd-tightened", "adds a validation rule"),
        ({}, {"default": False}, "crd-other", "changes default"),
    ],
)
def test_a_change_that_can_hurt(old, new, rule, detail):
    [(found_rule, text)] = found(holding(old), holding(new))
    assert found_rule == rule
    assert detail in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (of(), of(b={**of(c=TEXT), "required": ["c"]})),
        ({**of(b=TEXT), "required": ["b"]}, of(b=TEXT)),
        (of(b=TEXT), ANYTHING),
        (NUMBER, {"x-kubernetes-int-or-string": True}),
        (NUMBER, {"type": "number"}),
        ({"enum": ["x"], "maxLength": 3, "pattern": "x"}, {"enum": ["x", "y"], "maxLength": 4, "description": "new"}),
        ({}, {"minItems": 0, "nullable": False, "required": [], "x-kubernetes-list-type": "atomic"}),
    ],
)
def test_a_change_that_cannot(old, new):
    assert found(holding(old), holding(new)) == []


def test_versions():
    live, second = holding(TEXT), crd("widgets", "v2")
    assert [rule for rule, _ in found(live, second)] == ["crd-stored-version", "crd-conversion"]
    second["spec"]["versions"].append({**live["spec"]["versions"][0], "storage": False, "served": False})
    second["spec"]["conversion"] = {"strategy": "Webhook"}
    assert found(live, second) == [("crd-version-removed", "stops serving version v1")]
    second["spec"]["versions"][1] |= {"served": True, "deprecated": True}
    assert found(live, second) == [("deprecated", "deprecates version v1")]


def test_the_real_pair_only_warns_and_its_reverse_is_refused():
    old, new = (
        documents(f"install/crd-pair/{each}/cluster.x-k8s.io_clusters.yaml")[0] for each in ("v1.10.0", "v1.11.0")
    )
    concerns = compare({**old, "status": {"storedVersions": ["v1beta1"]}}, new)
    assert any("lowers maxLength from 253 to 63" in each.detail for each in concerns)
    assert {for_crds()[each.rule] for each in concerns} == {Severity.WARN}
    assert len(summarised(concerns)) == len({each.rule for each in concerns})
    assert Rule.CRD_STORED_VERSION in {
        each.rule for each in compare({**new, "status": {"storedVersions": ["v1beta2"]}}, old)
    }


NAMES = st.sampled_from("abc")
LIMITS = st.fixed_dictionaries(
    {"type": st.sampled_from(["string", "integer", "number"])},
    optional={"minimum": st.integers(0, 3), "maxLength": st.integers(0, 3), "enum": st.lists(NAMES), "default": NAMES},
)
SCHEMAS = st.recursive(
    LIMITS,
    lambda inner: (
        st.builds(lambda each: {"type": "array", "items": each}, inner)
        | st.builds(
            lambda each, names: {**of(**each), "required": names}, st.dictionaries(NAMES, inner), st.lists(NAMES)
        )
    ),
    max_leaves=8,
)
KEYS = st.sampled_from(["versions", "name", "schema", "properties", "required", "type", "enum", "items", "names"])
JUNK = st.recursive(
    st.none() | st.integers() | NAMES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8
)


def redescribed(schema):
    """Equal but for descriptions, so that no comparison ends early."""
    for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        redescribed(inner)
    schema["description"] = "other words"
    return schema


@given(SCHEMAS)
def test_a_crd_compared_with_itself_has_no_findings(schema):
    for same in (schema, redescribed(copy.deepcopy(schema))):
        assert found(holding(schema), holding(same)) == []
        assert differences(holding(schema), holding(same)) == []


@given(SCHEMAS, SCHEMAS)
def test_adding_a_field_is_safe_and_taking_it_away_is_not(schema, extra):
    fewer, more = holding(of(b=schema)), holding(of(b=schema, c=extra))
    assert found(fewer, more) == []
    assert found(more, fewer) == [("crd-field-removed", "removes v1.spec.a.c")]


@given(SCHEMAS, JUNK)
def test_a_malformed_crd_gives_findings_and_no_crash(schema, junk):
    assert found(holding(schema), {"spec": junk})
    assert all(rule in Rule for rule, _ in found(holding(schema), holding(junk)))


def test_a_named_rule_beats_all_in_either_order():
    overrides = [parse_override("Crd-Scope = warn"), parse_override("all=off")]
    for given_order in (overrides, overrides[::-1]):
        assert {rule for rule, level in for_plans(given_order).items() if level != "off"} == {"crd-scope"}
