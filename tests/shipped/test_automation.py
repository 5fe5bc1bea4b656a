"""The Renovate example's pattern, and the GitHub workflows."""

import json

import pytest
import re2
import semver

from lab import ROOT
from lab.processes import run
from lab.tools import tool
from tests.support.shared import documents, shared

[MANAGER] = json.loads((ROOT / "manifests/automation/renovate.json").read_text())["customManagers"]
# Renovate matches with RE2 as well.
[PIN] = map(re2.compile, MANAGER["matchStrings"])
WORKFLOWS = [*sorted(ROOT.glob(".github/workflows/*")), ROOT / "manifests/automation/operators-workflow.yml"]


def pins_in(text):
    return [(found["depName"], found["currentValue"]) for found in PIN.finditer(text)]


@pytest.mark.parametrize("path", ["subscriptions/homelab.yaml", "subscriptions/gitops-catalog.yaml"])
def test_renovate_finds_every_real_pin_whole(path):
    pins = [each["spec"].get("startingCSV", "") for each in documents(path)]
    versioned = [pin for pin in pins if "." in pin]
    found = pins_in(shared(path).read_text())
    assert len(found) == len(versioned) > 0
    for (name, version), pin in zip(found, versioned, strict=True):
        assert pin in (f"{name}.v{version}", f"{name}.{version}")
        assert semver.Version.is_valid(version)


def test_renovate_reads_quoted_pins_and_not_commented_ones():
    text = "spec:\n  # startingCSV: a.v0.9.0\n  startingCSV: 'a.v1.0.0'  # held\n  startingCSV: \"b.2.0.0-1\"\n"
    assert pins_in(text) == [("a", "1.0.0"), ("b", "2.0.0-1")]


def test_the_workflows_pass_actionlint():
    actionlint = tool("actionlint")
    assert run(actionlint, f"-shellcheck={actionlint.with_name('shellcheck')}", *WORKFLOWS) == ""


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.name)
def test_every_action_is_pinned_by_commit_with_its_version_beside_it(workflow):
    actions = re2.findall(r"uses: (.*)", workflow.read_text())
    assert actions
    assert [each for each in actions if not re2.fullmatch(r"[-\w/]+@[0-9a-f]{40} # v\d+\.\d+\.\d+", each)] == []
