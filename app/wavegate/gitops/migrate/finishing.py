"""Shows or makes the edits that were planned, and says what came of them."""

from collections import Counter

from wavegate.config import options
from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops import writing
from wavegate.gitops.migrate.placing import Plan
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.manifests import Place
from wavegate.steps.context import Report


def will_write(settings: Settings) -> bool:
    return bool(settings[migrate.WRITE] and not settings[options.DRY_RUN])


def left_alone(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)


def show(diff: str, report: Report) -> None:
    """The diff has stdout to itself, so the results go to the log, unless a failure puts them in its place."""
    report.text = diff
    if diff and not at_level(report.results, Level.FAIL):
        for each in report.results:
            (log.warning if each.level is Level.WARN else log.info)(each.line)


def carry_out(plans: dict[str, Plan], top: str, settings: Settings, report: Report, done: str, idle: str) -> None:
    """`plans` are by kustomization. `done` or `idle` starts the summary."""
    write = will_write(settings)
    edits = {path: data for plan in plans.values() for path, data in plan.edits.items()}
    diff = writing.diff(edits, Files(), top)
    report.data |= {"diff": diff, "written": False}
    if write:
        writing.write(edits)
        report.data["written"] = True
    for kustomization, plan in plans.items():
        uses = "now uses" if write else "would use"
        report.results.append(Result(Level.PASS, kustomization, f"{uses} {plan.summary}"))
    if not write:
        show(diff, report)
    warnings = at_level(report.results, Level.WARN)
    counts = Counter(each.title.rpartition(": ")[2] for each in warnings)
    left = counts.pop("left alone", 0)
    others = "".join(f", {number} {what}" for what, number in counts.items())
    report.summaries.append(f"{done}, {left} left alone{others}" if report.results else idle)
    # Not left to the CLI, whose words would hide that files have been changed.
    report.stop_at_a_warning(warnings, report.summaries[-1])
