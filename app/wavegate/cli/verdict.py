"""A run's exit code and its one line."""

from wavegate.core.errors import ExitCode, Interruption, WavegateError
from wavegate.core.results import Level, Result, Verdict, at_level
from wavegate.core.text import listing
from wavegate.steps.context import Report

_LABELS: dict[int, str] = {ExitCode.ERROR: "error: ", ExitCode.USAGE: "bad input: ", ExitCode.REFUSED: "refused: "}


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
    if failures:
        if pending:
            line += f"; still pending: {listing((each.title for each in pending), limit=3)}"
        line += f"; already refused: {_first_of(failures)}"
    elif pending:
        line += f"; still pending: {_first_of(pending)}"
    return Verdict(error.exit_code, line, results)


def _first_of(results: list[Result]) -> str:
    """The first one's message comes last, as it may end in a command to paste."""
    first, *rest = results
    if not rest:
        return first.line
    others = listing(dict.fromkeys(each.title for each in rest if each.title != first.title), limit=3)
    also = f"; also {others}" if others else ""
    return f"{first.title} (first of {len(results)}{also}): {first.message}"
