"""JSON that is not also YAML, as `render` and `lint` are given it."""

import json

import pytest

from tests.support.gitops import group, lint, run, subscription
from wavegate.core.errors import UsageError
from wavegate.formats.yamldoc import MAX_DEPTH, read_documents
from wavegate.formats.yamldoc.syntax import MAX_NODES


@pytest.mark.parametrize("indent", [None, 2])
def test_render_and_lint_read_objects_in_a_row_with_surrogate_escapes(tmp_path, indent):
    smiling = subscription("gears")
    smiling["metadata"]["annotations"] = {"note": "\U0001f600"}
    text = "\n".join(json.dumps(each, indent=indent) for each in (group(), subscription(), smiling))
    assert "value: widgets,gears" in run(tmp_path, "render", "-", stdin=text, code=0).stdout
    as_yaml = text.replace("}\n{", "}\n--- {").replace("\\ud83d\\ude00", "")
    findings = lint(tmp_path, "-", stdin=text)
    assert [each[1] for each in findings] == ["no-approver"] * 2
    assert findings == lint(tmp_path, "-", stdin=as_yaml)


def test_values_keep_their_type_spelling_and_line():
    text = rb'{"a": "\ud83d\ude00 \ud83d \\ud83d \"]", "b": [true, null, "null", -1.10, {}]}{' + b'\n"c": "1"}'
    first, second = read_documents(text, "in")
    assert first.data() == {"a": '\U0001f600 \ufffd \\ud83d "]', "b": [True, None, "null", -1.1, {}]}
    assert first["b"].items()[3].text() == "-1.10"
    assert (second["c"].data(), second["c"].line) == ("1", 2)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nested deeper"),
        (json.dumps(["a long enough value"] * MAX_NODES), "more than"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ('{"a": ', "not valid"),
    ],
    ids=["deep", "large", "repeated", "cut off"],
)
def test_the_limits_hold(text, problem):
    with pytest.raises(UsageError, match=f"in:2: .*{problem}"):
        [each.data() for each in read_documents(f"{{}}\n{text}".encode(), "in")]
