"""How a command that edits a repository ends: it shows its edits as a diff, or makes them."""

from collections.abc import Iterable

from wavegate.config import options
from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops import writing
from wavegate.gitops.model.files import Edits
from wavegate.steps.context import Report


def will_write(settings: Settings) -> bool:
    return bool(settings[offline.WRITE] and not settings[options.DRY_RUN])


def carry_out(
    edits: Edits,
    top: str,
    settings: Settings,
    report: Report,
    *,
    stops_at_a_warning: bool,
    shows_diff: bool = True,
    done: Iterable[Result] = (),
) -> str:
    """Make the edits with --write, or else show them. Return their diff.

    With `stops_at_a_warning`, --fail-on-warn prevents every edit; otherwise it only sets the exit code.
    `done` are results that would be untrue if the writing failed.
    """
    diff = writing.diff(edits, top)
    report.data |= {"diff": diff, "written": False}
    if stops_at_a_warning:
        report.stop_at_a_warning(at_level(report.results, Level.WARN), "stopped by a warning, with nothing written")
    if will_write(settings):
        writing.write(edits)
        report.data["written"] = True
    report.results += done
    if diff and shows_diff and not will_write(settings):
        _show(diff, report)
    return diff


def _show(diff: str, report: Report) -> None:
    """The diff has stdout to itself, so the results go to the log, unless a failure puts them in its place."""
    report.text = diff
    if not at_level(report.results, Level.FAIL):
        for each in report.results:
            (log.warning if each.level is Level.WARN else log.info)(each.line)
