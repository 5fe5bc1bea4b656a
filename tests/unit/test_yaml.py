"""The one YAML reader."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc

CLEAN = "a: 1.10\nb: [yes, é]\n---\nc: {d: ~}\n"


def plain(node):
    if node.is_mapping:
        return {key: plain(value) for key, value in node.mapping().items()}
    return [plain(item) for item in node.items()] if node.is_list else None if node.is_null else node.text()


def read(data):
    return [plain(node) for node in yamldoc.read_documents(data if isinstance(data, bytes) else data.encode(), "f")]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("---", "--- # next"),
        f"---\n# nothing\n---\n{CLEAN}---\n",
        CLEAN.replace("1.10", '"1.10"  '),
    ],
)
def test_files_as_people_save_them_read_alike_and_scalars_stay_text(data):
    assert read(data) == [{"a": "1.10", "b": ["yes", "é"]}, {"c": {"d": None}}]


def test_data_is_typed_as_kubernetes_types_it_unless_quoted_or_known_to_be_text():
    [node] = yamldoc.read_documents(
        b"{n: [1, 0644, 0x1f, 1.5, '1', 1.2.3], b: [yes, False, 'no', y], value: [5432, true]}", "f"
    )
    assert node.data(["value"]) == {
        "n": [1, 420, 31, 1.5, "1", "1.2.3"],
        "b": [True, False, "no", "y"],
        "value": ["5432", "true"],
    }


def test_anchors_and_merges():
    assert read("x: &x {a: 1, b: 2}\ny: {<<: *x, b: 3}")[0]["y"] == {"a": "1", "b": "3"}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        pytest.param("a: 1\nb: [\n", "f:3: not valid YAML", id="syntax"),
        pytest.param("a:\n  b: 1\n  b: 2\n", "f:3: a.b: this key appears twice", id="duplicate"),
        pytest.param("a: &a [*a]", "no anchor before it", id="cycle"),
        pytest.param("é: 1".encode("latin-1"), "not UTF-8 or UTF-16", id="latin-1"),
        pytest.param("[" * 101 + "]" * 101, "nested deeper", id="deep"),
        pytest.param("[" * 100_000, "nested deeper|nesting depth", id="so deep that libyaml may notice first"),
        pytest.param(CHAIN, "nested deeper", id="deep through aliases"),
        pytest.param(BOMB, "aliases expanded", id="bomb"),
        pytest.param(b" " * (inputs.MAX_BYTES + 1), "larger than the limit", id="large"),
    ],
)
def test_bad_input_names_its_cause(data, message):
    with pytest.raises(UsageError, match=message):
        read(data)


def test_a_syntax_error_does_not_quote_the_line():
    with pytest.raises(UsageError) as raised:
        read("password: hunter2: x")
    assert "hunter2" not in str(raised.value)


@given(st.text(" \n-:[]{}&*a<,\"'#|>!%?\t", max_size=30))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(UsageError):
        assert None not in read(text)


def objects(data, origin="f"):
    return [value for _, value in yamldoc.read_objects(data if isinstance(data, bytes) else data.encode(), origin)]


def test_objects_come_one_at_a_time_with_their_first_lines():
    found = yamldoc.read_objects(b"# head\na: 1\n---\n---\n\nb: 2\n---\nc: [\n", "f")
    assert [next(found), next(found)] == [(2, {"a": 1}), (6, {"b": 2})]
    with pytest.raises(UsageError, match="f:9: not valid YAML"):
        next(found)


def test_objects_are_typed_as_kubernetes_types_them():
    text = "{text: [=, 2024-01-01, 1:30, '1', !!str 2, 1e999], 404: [!!int '3', 1.5e+300, 0644, on, ~], on: {'<<': 1}}"
    assert objects(text) == [
        {"text": ["=", "2024-01-01", "1:30", "1", "2", "1e999"], "404": [3, 1.5e300, 420, True, None], "on": {"<<": 1}}
    ]


def test_objects_merge_with_their_own_keys_first_and_then_the_earliest_source():
    [found] = objects("x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {a: 0, <<: [*x, *y]}")
    assert found == {"x": {"a": 1, "b": 1}, "y": {"b": 2, "c": 2}, "z": {"a": 0, "b": 1, "c": 2}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_programs_write_it(encoding):
    value = {"a": ["\N{ROCKET}", "yes", 1e-07, None]}
    text = json.dumps(value, indent="\t") + "\r\n" + json.dumps(value)
    assert list(yamldoc.read_objects(text.encode(encoding), "f")) == [(1, value), (9, value)]


def test_yaml_may_begin_like_json():
    assert objects('{"a": 1}\n---\nb: 2') == [{"a": 1}, {"b": 2}]


@pytest.mark.parametrize("write", [json.dumps, lambda value: "# YAML\n" + json.dumps(value)])
def test_a_long_list_of_objects_fits(write):
    value = {"items": [{"description": "a field of some kind"}] * 100_000}
    assert objects(write(value)) == [value]


@pytest.mark.parametrize(
    ("data", "origin", "message"),
    [
        pytest.param("a:\n  b: 1\n  b: 2\n", "f", "f:2: b: this key appears twice", id="duplicate"),
        pytest.param('{"b": 1, "b": 2}', "f", "f:1: b: this key appears twice", id="duplicate in JSON"),
        pytest.param("a: {{ .Values.a }}", "f", "render it first", id="template"),
        pytest.param("a: {<<: 1}", "f", "only mappings", id="merge"),
        pytest.param(
            '{\n"a": "hunter2" "b"}', "f.json", "f.json:2: not valid JSON: Expecting ',' delimiter$", id="JSON"
        ),
        pytest.param('{"a": NaN}', "f", "not finite", id="NaN"),
        pytest.param('{"é": 1}'.encode("latin-1"), "f", "not UTF-8 or UTF-16", id="latin-1"),
        pytest.param("[" * 101 + "]" * 101, "f", "nested deeper", id="deep"),
        pytest.param("[" * 100_000, "f", "nested deeper", id="deeper than Python's stack"),
        pytest.param(CHAIN, "f", "nested deeper", id="deep through aliases"),
        pytest.param(BOMB, "f", "aliases expanded", id="bomb"),
        pytest.param(f"a: &a {'x' * 2**20}\nb: [{'*a,' * 1000}]", "f", "aliases expanded", id="bomb of text"),
        pytest.param(json.dumps([0] * 500_000), "f", "values in one document", id="many"),
        pytest.param(b" " * (inputs.MAX_BYTES + 1), "f", "larger than the limit", id="large"),
    ],
)
def test_bad_objects_name_their_cause(data, origin, message):
    with pytest.raises(UsageError, match=message):
        objects(data, origin)


@given(st.text(" \n-:[]{}&*a1<,\"'#|>!%?\t", max_size=30))
def test_any_text_gives_objects_that_json_can_carry_or_is_refused(text):
    with contextlib.suppress(UsageError):
        assert json.loads(json.dumps(objects(text))) == objects(text)
