"""A run's exit code and its one line."""

from typing import NamedTuple

from wavegate.core.errors import ExitCode, Interruption, WavegateError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import listing
from wavegate.steps.context import Report

_LABELS: dict[int, str] = {ExitCode.ERROR: "error: ", ExitCode.USAGE: "bad input: ", ExitCode.REFUSED: "refused: "}


class Verdict(NamedTuple):
    exit_code: int
    line: str
    results: list[Result]


def conclude(report: Report, error: WavegateError | Interruption | None) -> Verdict:
    failures = at_level(report.results, Level.FAIL)
    if error is None and failures:
        return Verdict(ExitCode.REFUSED, f"refused: {_first_of(failures)}", report.results)
    if error is None:
        warnings = at_level(report.results, Level.WARN)
        caveat = f"; warning: {_first_of(warnings)}" if warnings else ""
        return Verdict(ExitCode.OK, f"done: {'; '.join(report.summaries)}{caveat}", report.results)

    line = _LABELS.get(error.exit_code, "") + str(error)
    if error.exit_code == ExitCode.WARNED:
        return Verdict(ExitCode.WARNED, line, report.results)
    pending = [Result(Level.FAIL, title, message) for title, message in report.pending.items()]
    results = [*report.results, *pending, Result(Level.FAIL, "wavegate", str(error))]
    # A refusal outranks a timeout elsewhere: more time would not have made the run pass.
    if failures and error.exit_code == ExitCode.TIMED_OUT:
        return Verdict(ExitCode.REFUSED, f"refused: {_first_of(failures + pending)}", results)
    for label, listed in (("already refused", failures), ("still pending", pending)):
        line += f"; {label}: {_first_of(listed)}" if listed else ""
    return Verdict(error.exit_code, line, results)


def _first_of(results: list[Result]) -> str:
    others = dict.fromkeys(result.title for result in results[1:])
    return results[0].line + (f" (and {len(results) - 1} more: {listing(others, limit=3)})" if others else "")
