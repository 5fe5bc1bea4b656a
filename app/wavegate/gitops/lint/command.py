"""Reads a folder, a file or stdin, and reports each finding once: to people, as SARIF or to GitHub."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import quote

from wavegate import __version__
from wavegate.config import options
from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted, listing, one_line, suggestion
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.lint.findings import LintFinding
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.lint.rules import NAMES, pins
from wavegate.gitops.model import repository
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import KUSTOMIZATIONS, checkout_of, is_within
from wavegate.gitops.model.hooks import root_of
from wavegate.steps.context import Report

_FEWEST_GROUPED = 3


def run(settings: Settings, report: Report) -> None:
    writer = {"sarif": _sarif, "github": _github}.get(settings[options.FORMAT])
    # Bad input must leave nothing that could be taken for a clean result.
    report.output = "" if writer else None
    paths, skipped = settings[offline.MANIFESTS], settings[offline.SKIP]
    for name in skipped:
        if name not in NAMES:
            known = listing(NAMES, limit=99)
            raise UsageError(f"--skip: {name!r} is not a finding{suggestion(name, NAMES)}; known: {known}")
    if not paths:
        raise UsageError("name a folder or a file, or - for stdin")
    catalogs, base = settings[offline.CATALOG], settings[offline.BASE]
    if (base or settings[offline.OPENSHIFT]) and not catalogs:
        flag = "--base" if base else "--openshift"
        raise UsageError(f"{flag} needs --catalog, as lint reaches no registry unasked; try --catalog auto")
    if base and inputs.STDIN in paths:
        raise UsageError("--base needs a folder or a file that git knows, not stdin")
    reading.check_stdin_is_read_once(paths, catalogs)
    by_path = {path: repository.read(path) for path in dict.fromkeys(paths)}
    request = places.CatalogRequest(catalogs, settings[offline.OPENSHIFT])
    of_pins = pins.judge(by_path, request, base) if catalogs else {}
    found = [each for path, one in by_path.items() for each in (*judge_repository(one), *of_pins.get(path, ()))]
    builds = [each for one in by_path.values() for each in one.builds]
    failed = [each for one in by_path.values() for each in one.failed]
    wanted = [each for each in _once(found, [*builds, *failed]) if each.name not in skipped]
    findings = [each for each in wanted if not each.ignored_because]
    ordered = sorted(findings, key=lambda each: each.level is not Level.FAIL)
    report.results += _grouped(ordered) if settings[options.FORMAT] == "human" else [each.result for each in ordered]
    if writer:
        report.output = writer(ordered)
    if ignored := [each for each in wanted if each.ignored_because]:
        report.data["ignored"] = [
            {"name": each.name, **each.place._asdict(), "reason": each.ignored_because} for each in ignored
        ]
    report.data["findings"] = [each.data for each in findings]
    subscriptions = sum(len(root_of(each).subscriptions) for each in builds)
    hooks = sum(len(root_of(each).hooks) for each in builds)
    checked = f"{counted(subscriptions, 'Subscription')} and {counted(hooks, 'hook')}"
    summary = f"checked {checked} in {counted(len(builds), 'root')}"
    summary += f", and ignored {counted(len(ignored), 'finding')}" if ignored else ""
    report.summaries.append(summary)
    if all(each.level is Level.PASS for each in findings):
        report.results.append(Result(Level.PASS, "lint", summary))


def _once(findings: Iterable[LintFinding], builds: list[Build]) -> list[LintFinding]:
    """A base's mistake is the same in each of its overlays. Name those that have it, unless all do."""
    same: dict[object, list[LintFinding]] = {}
    for each in findings:
        same.setdefault((each.name, each.place, each.message, each.level), []).append(each)
    users = Counter(file for build in builds for file in build.files)
    found = []
    for together in same.values():
        roots = tuple(dict.fromkeys(root for each in together for root in each.roots))
        is_partial = 0 < len(roots) < users[together[0].place.file]
        names = listing((each.replace(f"/{KUSTOMIZATIONS[0]}", "") for each in roots), limit=3)
        found.append(together[0]._replace(roots=roots, overlays=f" (in {names})" if is_partial else ""))
    return sorted(found, key=lambda each: (each.place, each.name))


def _grouped(findings: list[LintFinding]) -> list[Result]:
    """Gather those that differ only in their objects."""
    groups: dict[object, list[LintFinding]] = {}
    for index, each in enumerate(findings):
        shape = each.message
        for one in each.about:
            shape = shape.replace(one.title, one.kind)
        groups.setdefault(index if each.level is Level.PASS else (each.name, each.level, shape), []).append(each)
    results = []
    for first, *rest in groups.values():
        if 1 + len(rest) < _FEWEST_GROUPED:
            results += [each.result for each in (first, *rest)]
        else:
            places = ", ".join(dict.fromkeys(str(each.place) for each in rest))
            where = "in other overlays" if places == str(first.place) else f"at {places}"
            results.append(first.result._replace(message=f"{first.result.message} ({len(rest)} more {where})"))
    return results


def _sarif(findings: list[LintFinding]) -> str:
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


def _github(findings: list[LintFinding]) -> str:
    """As GitHub's workflow commands."""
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
