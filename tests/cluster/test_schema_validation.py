"""wavegate's validator beside the API server's, which is the Go code that OLM runs too."""

import pytest

from lab.api import ApiError
from lab.processes import eventually
from lab.stand_in import catalog
from wavegate.formats.openapi.validation import Validator

INTEGER, NUMBER, TEXT, OBJECT = ({"type": each} for each in ("integer", "number", "string", "object"))
ANY = {"x-kubernetes-preserve-unknown-fields": True}
PAIR = OBJECT | {"properties": {"a": INTEGER, "b": INTEGER}}
EITHER = [{"required": ["a"]}, {"required": ["b"]}]
UUID = "0e3f5c1a-7b2d-4c6e-9a10-123456789abc"


def list_of(items, **more):
    return {"type": "array", "items": items, **more}


def text(name):
    return TEXT | {"format": name}


# The schema, values that pass, and values that do not. Null is in a list, where the server does not prune it.
CASES = {
    "integer": (INTEGER, [1, 2**63 - 1], [1.5, "1", True, 2**63]),
    "number": (NUMBER, [1, 1.5], ["1", False]),
    "boolean": ({"type": "boolean"}, [False], [0, "true"]),
    "intOrString": ({"x-kubernetes-int-or-string": True, "pattern": "%$", "maximum": 5}, [5, "9%"], [6, "9", 1.5, {}]),
    "bounds": (INTEGER | {"minimum": 1, "maximum": 5}, [1, 5], [0, 9]),
    "exclusive": (
        NUMBER | {"minimum": 1, "maximum": 5, "exclusiveMinimum": True, "exclusiveMaximum": True},
        [1.1, 4],
        [1, 5],
    ),
    "fractionalBound": (NUMBER | {"minimum": 0.5}, [0, 0.5], [0.4]),
    "multiple": (INTEGER | {"multipleOf": 3}, [0, -9], [4]),
    "fractionalMultiple": (NUMBER | {"multipleOf": 0.1}, [0.3, 1.1], [0.35, 1]),
    "length": (TEXT | {"minLength": 2, "maxLength": 2}, ["é😀"], ["é", "abc"]),
    "unanchored": (TEXT | {"pattern": "b+"}, ["abc"], ["ac"]),
    "goPattern": (TEXT | {"pattern": r"^\pL[[:alpha:]]\d$"}, ["éa1"], ["éa1\n", "éa\u0661", "éé1"]),
    "backtracking": (TEXT | {"pattern": "^(a+)+$"}, ["aa"], ["a" * 99 + "b"]),
    "enum": (ANY | {"enum": [1, "a", {"b": True}]}, [1, 1.5, "a", {"b": True}], [True, "1", 2, {"b": 1}]),
    "notNullable": (list_of(TEXT), [[]], [[None]]),
    "nullable": (list_of(TEXT | {"nullable": True, "minLength": 1, "not": {}}), [[None]], [["a"]]),
    "nullInEnum": (list_of(TEXT | {"nullable": True, "enum": ["a", None]}), [["a"]], [[None]]),
    "items": (list_of(INTEGER, minItems=1, maxItems=2), [[1, 1]], [[], [1, 2, 3], ["a"], {}]),
    "required": (PAIR | ANY | {"required": ["a"]}, [{"a": 0, "unknown": 1}], [{"b": 1}]),
    "map": (OBJECT | {"additionalProperties": TEXT, "maxProperties": 1}, [{"a": ""}], [{"a": 1}, {"a": "", "b": ""}]),
    "anyOf": (PAIR | {"anyOf": EITHER}, [{"a": 1, "b": 1}], [{}]),
    "oneOf": (PAIR | {"oneOf": EITHER}, [{"a": 1}], [{}, {"a": 1, "b": 1}]),
    "allOf": (PAIR | {"allOf": EITHER}, [{"a": 1, "b": 1}], [{"a": 1}]),
    "not": (PAIR | {"not": EITHER[0]}, [{"b": 1}], [{"a": 1}]),
    "unknownFormat": (text("colour"), ["any"], [1, []]),
    "byte": (text("byte"), ["YQ==", "YWI=", "YWJj"], ["", "YQ", "a b="]),
    "cidr": (text("cidr"), ["10.0.0.1/8", "010.0.0.0/08", "::/0"], ["10.0.0.0", "10.0.0.0/33"]),
    "date": (text("date"), ["2024-02-29", "0000-01-01", []], ["2023-02-29", "2024-1-01", 1]),
    "dateTime": (
        text("date-time"),
        ["2024-01-01T00:00:00Z", "2024-01-01t23:59:59.5+01:00"],
        ["", "2024-01-01", "2024-01-01T00:00:00", "2024-01-01T24:00:00Z"],
    ),
    "duration": (text("duration"), ["0", "1h30m", "1.s", "3 days", "P1D"], ["", "5", "1 year"]),
    "email": (text("email"), ["a@example.com", "A <a@b>"], ["a", "a@"]),
    "hostname": (text("hostname"), ["a", "a-b", "web-1.example.com"], ["", "ab-c", "a_b.com", "a.b", "10.0.0.1"]),
    "ipv4": (text("ipv4"), ["10.0.0.1", "010.0.0.1", "::ffff:10.0.0.1"], ["10.0.0", "256.0.0.1", "::1"]),
    "ipv6": (text("ipv6"), ["::1"], ["10.0.0.1", "fe80::1%eth0"]),
    "mac": (text("mac"), ["00:11:22:aa:BB:cc", "0011.22aa.bbcc"], ["00:11:22"]),
    "uri": (text("uri"), ["https://example.com/a b", "/path", "urn:a"], ["", "example.com", "/a\n"]),
    "uuid": (text("uuid"), [UUID, UUID.upper().replace("-", "")], [UUID[1:]]),
    "uuid5": (text("uuid5"), [UUID.replace("-4", "-5")], [UUID]),
    "hexcolor": (text("hexcolor"), ["#fff", "AABBCC"], ["#ffff"]),
    "rgbcolor": (text("rgbcolor"), ["rgb(0, 10,255)"], ["rgb(0,0,256)"]),
    "ssn": (text("ssn"), ["000-00-0000"], ["000000000"]),
}


@pytest.fixture(scope="module")
def server_accepts(cluster):
    crd = cluster.api.add(catalog.crd("samples", scope="Cluster", properties={k: v[0] for k, v in CASES.items()}))

    def answer(spec):
        body = {"apiVersion": "lab.example.com/v1", "kind": "Sample", "metadata": {"name": "a"}, "spec": spec}
        try:
            cluster.api.call("POST", "/apis/lab.example.com/v1/samples?dryRun=All", body)
        except ApiError as error:
            return error.status
        return 201

    eventually(lambda: answer({}) == 201, "the CRD to be served")
    yield lambda spec: {201: True, 422: False}[answer(spec)]
    cluster.api.delete("CustomResourceDefinition", crd["metadata"]["name"])


@pytest.mark.parametrize("name", CASES)
def test_both_validators_agree(server_accepts, name):
    schema, valid, invalid = CASES[name]
    validator = Validator(schema)
    for values, expected in ((valid, True), (invalid, False)):
        for value in values:
            assert (server_accepts({name: value}), not validator.first_fault(value)) == (expected, expected), value
