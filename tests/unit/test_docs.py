"""The manual names only what exists."""

import ast
import json
import re
import shlex

import pytest

from lab import ROOT
from wavegate.config import arguments, commands, troubleshoot
from wavegate.rules.severities import Rule

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_example_command_is_understood():
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", MANUAL, re.DOTALL))
    examples = re.findall(r"(?:^|[|&$] )wavegate ([^#>|\n]*)", blocks.replace("\\\n", " "), re.MULTILINE)
    assert len(examples) > 10
    for example in examples:
        arguments.parse(shlex.split(example)).all_values()


def test_every_flag_and_rule_is_in_it():
    own = commands.EVERY_OPTION - set(troubleshoot.OPTIONS)
    flags = [each.flags for each in own if each.help and not each.positional]
    assert [names for names in flags if not any(f"`{name}" in MANUAL for name in names)] == []
    assert [rule for rule in Rule if f"`{rule}`" not in MANUAL] == []


def literals(source):
    """Every string in the code, or fixed part of an f-string. One that is a statement of its own is a docstring."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [each for each in constants if isinstance(each, str)]


def test_comments_and_docstrings_are_not_messages():
    source = '"""Module."""\nA = "one " f"message {x}"  # comment\n"""Attribute."""\ndef f():\n    """Function."""\n'
    assert literals(source) == ["one message "]


def test_troubleshooting_quotes_real_messages():
    messages = [each for path in (ROOT / "app").rglob("*.py") for each in literals(path.read_text())]
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    parts = [part.strip() for cell in cells for quoted in re.findall("`(.*?)`", cell) for part in quoted.split("…")]
    assert parts
    assert [part for part in parts if not any(part in message for message in messages)] == []


def test_every_component_and_chart_value_can_be_found():
    components = [each.name for each in (ROOT / "kustomize/components").iterdir()]
    assert [name for name in components if f"`{name}`" not in MANUAL] == []
    schema = json.loads((ROOT / "charts/wavegate/values.schema.json").read_text())
    approver = schema["properties"]["approver"]["properties"]
    preflight = schema["definitions"]["preflights"]["additionalProperties"]["properties"]
    values = [name for name, each in (approver | preflight).items() if "Removed" not in each.get("description", "")]
    explained = re.findall(r"\w+", (ROOT / "charts/wavegate/values.yaml").read_text())
    assert [name for name in values if name not in explained] == []
