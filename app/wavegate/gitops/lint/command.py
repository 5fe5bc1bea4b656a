"""Reads a folder, a file or stdin, and reports what the rules find."""

from wavegate.config import options
from wavegate.config.commands import lint, route
from wavegate.config.settings import Settings
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted, listing, suggestion
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.lint import annotations, pins, repeats
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.lint.rules import NAMES
from wavegate.gitops.model import repository
from wavegate.gitops.model.roots import root_of
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    writer = annotations.WRITERS.get(settings[options.FORMAT])
    # Bad input must leave nothing that could be taken for a clean result.
    report.output = "" if writer else None
    paths, skipped = settings[lint.MANIFESTS], settings[lint.SKIP]
    for name in skipped:
        if name not in NAMES:
            known = listing(NAMES, limit=99)
            raise UsageError(f"--skip: {name!r} is not a finding{suggestion(name, NAMES)}; known: {known}")
    if not paths:
        raise UsageError("name a folder or a file, or - for stdin")
    catalogs, base = settings[route.CATALOG], settings[lint.BASE]
    if (base or settings[route.OPENSHIFT]) and not catalogs:
        flag = "--base" if base else "--openshift"
        raise UsageError(f"{flag} needs --catalog, as lint reaches no registry unasked; try --catalog auto")
    if base and inputs.STDIN in paths:
        raise UsageError("--base needs a folder or a file that git knows, not stdin")
    reading.check_stdin_is_read_once(paths, catalogs)
    by_path = {path: repository.read(path) for path in dict.fromkeys(paths)}
    of_pins = pins.judge(by_path, places.CatalogRequest(catalogs, settings[route.OPENSHIFT]), base) if catalogs else {}
    found = [each for path, one in by_path.items() for each in (*judge_repository(one), *of_pins.get(path, ()))]
    builds = [each for one in by_path.values() for each in one.builds]
    failed = [each for one in by_path.values() for each in one.failed]
    wanted = [each for each in repeats.once(found, [*builds, *failed]) if each.name not in skipped]
    findings = [each for each in wanted if not each.ignored_because]
    ordered = sorted(findings, key=lambda each: each.level is not Level.FAIL)
    report.results += (
        repeats.grouped(ordered) if settings[options.FORMAT] == "human" else [each.result for each in ordered]
    )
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
