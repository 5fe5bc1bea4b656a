"""Findings for a pull request: a SARIF log, or GitHub's workflow commands."""

import json
import os
from pathlib import PurePosixPath
from urllib.parse import quote

from wavegate import __version__
from wavegate.core.results import Level
from wavegate.core.text import one_line
from wavegate.gitops.lint.findings import LintFinding
from wavegate.gitops.model.files import checkout_of, is_within


def sarif(findings: list[LintFinding]) -> str:
    rules = [{"id": name} for name in sorted({each.name for each in findings})]
    driver = {"name": "wavegate", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_sarif_result(each) for each in findings]}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_result(finding: LintFinding) -> dict[str, object]:
    file, line = _from_the_top(finding.place.file), finding.place.line
    uri = PurePosixPath(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file))
    # In a SARIF message, square brackets make a link.
    text = one_line(finding.result.message).replace("[", "\\[").replace("]", "\\]")
    return {
        "ruleId": finding.name,
        "level": {Level.FAIL: "error", Level.WARN: "warning", Level.PASS: "note"}[finding.level],
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}],
    }


def github(findings: list[LintFinding]) -> str:
    lines = []
    for each in findings:
        command = {Level.FAIL: "error", Level.WARN: "warning", Level.PASS: "notice"}[each.level]
        file = _escaped(_from_the_top(each.place.file), ":,")
        message = _escaped(one_line(each.result.message))
        lines.append(f"::{command} file={file},line={each.place.line},title={each.name}::{message}\n")
    return "".join(lines)


def _from_the_top(file: str) -> str:
    """A pull request knows its files by their paths in the checkout, wherever lint was run."""
    top = checkout_of(os.curdir)
    return os.path.relpath(file, top) if os.path.exists(file) and is_within(file, top) else os.path.normpath(file)


def _escaped(text: str, separators: str = "") -> str:
    return "".join(
        f"%{ord(char):02X}" if char in f"%{separators}" or char < " " or "\x7f" <= char <= "\x9f" else char
        for char in text
    )


WRITERS = {"sarif": sarif, "github": github}
