"""The one YAML reader."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavegate.core import yamldoc
from wavegate.core.errors import UsageError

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
        pytest.param(b" " * (yamldoc.MAX_BYTES + 1), "larger than the limit", id="large"),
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
