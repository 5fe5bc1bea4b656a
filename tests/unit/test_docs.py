"""The manual names only what exists."""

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


def test_troubleshooting_quotes_real_messages():
    source = "".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    # Adjacent string literals make one message.
    source = re.sub(r'"\s*\n\s*f?"', "", source)
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    parts = [part.strip() for cell in cells for quoted in re.findall("`(.*?)`", cell) for part in quoted.split("…")]
    assert [part for part in parts if part not in source] == []
