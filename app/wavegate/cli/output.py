"""How a run ends: its results on stdout, and its verdict in the log and in the pod's termination message."""

import contextlib
import json
import os
import stat
import sys

from wavegate.config import options, troubleshoot
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import ExitCode, Interruption, UsageError, WavegateError
from wavegate.core.results import Level, Result, Verdict, as_document, at_level
from wavegate.core.text import abridged, listing, one_line
from wavegate.steps.context import Report

_LABELS: dict[int, str] = {ExitCode.ERROR: "error: ", ExitCode.USAGE: "bad input: ", ExitCode.REFUSED: "refused: "}
_LONGEST_TERMINATION_MESSAGE = 4096
_COLOURS = {Level.PASS: "1;32", Level.WARN: "1;33", Level.FAIL: "1;31"}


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


def check_file(path: str) -> None:
    if path and (
        os.path.isdir(path) or not os.access(path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK)
    ):
        raise UsageError(f"--output {path}: cannot be written")


def _keep_the_log_in_order(settings: Settings) -> None:
    """Where stdout and stderr are both a pod's log, write to one of them, as the runtime merges two in no fixed order.

    They stay apart for whoever can tell them apart: a shell that redirects one, or a client that is attached.
    """
    if not os.path.exists(settings[options.TERMINATION_LOG]):
        return
    with contextlib.suppress(OSError):
        is_attached = not stat.S_ISCHR(os.stat("/proc/1/fd/0").st_mode)
        is_the_log = all(os.path.samestat(os.fstat(each), os.stat(f"/proc/1/fd/{each}")) for each in (1, 2))
        if is_the_log and not is_attached:
            os.dup2(2, 1)


def publish(verdict: Verdict, report: Report, settings: Settings) -> int:
    """Returns the exit code. A closed pipe does not change it, nor keep the rest from going out."""
    _keep_the_log_in_order(settings)
    path = settings[troubleshoot.OUTPUT_FILE]
    if settings.command == "preflight" and settings[options.FORMAT] == "human":
        text = _as_troubleshoot_does(verdict.results, report.name)
    else:
        text = _render(verdict.results, report, settings[options.FORMAT], colour=sys.stdout.isatty() and not path)
    if path:
        try:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
            text = f"Output written to '{one_line(path)}'\n"
        except OSError as error:
            line = f"{verdict.line}; but {path} could not be written: {error.strerror}"
            verdict = verdict._replace(exit_code=verdict.exit_code or ExitCode.ERROR, line=line)

    with contextlib.suppress(OSError):
        _write_termination_message(settings[options.TERMINATION_LOG], one_line(verdict.line))
    try:
        print(text, end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with contextlib.suppress(OSError):
        (log.error if verdict.exit_code else log.info)(verdict.line, exit_code=int(verdict.exit_code))
    return verdict.exit_code


def _render(results: list[Result], report: Report, result_format: str, *, colour: bool) -> str:
    if report.output is not None:
        return report.output
    if result_format == "json":
        return json.dumps(report.data | as_document(results), indent=2) + "\n"
    if result_format == "yaml":
        from wavegate.formats import yamldoc

        return yamldoc.dump(report.data | as_document(results))
    if report.text and not at_level(results, Level.FAIL):
        return report.text
    return report.text + "".join(_human(result, colour=colour) for result in results)


def _as_troubleshoot_does(results: list[Result], spec_name: str) -> str:
    """troubleshoot's layout to the letter, as scripts search it."""
    lines = [""]
    for result in results:
        colon = "" if result.level is Level.PASS else ":"
        lines += [
            f"   --- {result.level.upper()}{colon} {one_line(result.title)}",
            f"      --- {one_line(result.message)}",
        ]
        if result.strict:
            lines.append("      --- Strict: true")
    word, ending = ("FAIL", "FAILED") if any(each.level is Level.FAIL for each in results) else ("PASS", "PASS")
    return "\n".join([*lines, f"--- {word}   {one_line(spec_name)}", ending, ""])


def _human(result: Result, *, colour: bool) -> str:
    label = log.paint(result.level.upper(), _COLOURS[result.level]) if colour else result.level.upper()
    details = "".join(f"      {one_line(text)}\n" for text in (result.message, result.uri) if text)
    return f"{label}  {one_line(result.title)}\n{details}"


def _write_termination_message(path: str, line: str) -> None:
    """The kubelet makes the file. Anywhere else there is none, and none is made."""
    with open(os.open(path, os.O_WRONLY | os.O_TRUNC), "w", encoding="utf-8") as file:
        file.write(abridged(line, _LONGEST_TERMINATION_MESSAGE))
