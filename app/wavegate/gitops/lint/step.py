"""Reads a folder, a file or stdin, and reports what the rules find."""

from collections.abc import Collection

from wavegate.core.errors import UsageError, WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops.lint.hooks import Interpreter, hooks_in
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.tree import repository
from wavegate.gitops.tree.manifests import subscriptions_in
from wavegate.steps.context import Report


def run(
    paths: Collection[str], skipped: Collection[str], interpret: Interpreter, report: Report, *, strict: bool
) -> None:
    if not paths:
        raise UsageError("name a folder or a file, or - for stdin")
    repositories = [repository.read(path) for path in dict.fromkeys(paths)]
    found = dict.fromkeys(each for one in repositories for each in judge_repository(one, interpret))
    findings = [each for each in found if each.name not in skipped]
    report.results += [each.result for each in sorted(findings, key=lambda each: each.level is not Level.FAIL)]
    report.data["findings"] = [
        {"name": each.name, "level": each.level.value, "file": each.place.file, "line": each.place.line}
        for each in findings
    ]
    builds = [each for one in repositories for each in one.builds if not each.is_component]
    subscriptions = sum(len(subscriptions_in(each.manifests)) for each in builds)
    hooks = sum(len(hooks_in(each.manifests, interpret)) for each in builds)
    summary = (
        f"checked {_count(subscriptions, 'Subscription')} and {_count(hooks, 'hook')} in {_count(len(builds), 'root')}"
    )
    report.summaries.append(summary)
    if not findings:
        report.results.append(Result(Level.PASS, "lint", summary))
    elif strict and not at_level(report.results, Level.FAIL):
        raise WarnedError(f"stopped by a warning: {report.results[0].line}")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
