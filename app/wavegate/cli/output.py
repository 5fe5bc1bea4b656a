"""Results on stdout; the verdict in the log and in the pod's termination message."""

import contextlib
import json
import os
import sys

from wavegate.cli.verdict import Verdict
from wavegate.core import log
from wavegate.core.results import Level, Result, as_document
from wavegate.core.text import one_line

_LONGEST_TERMINATION_MESSAGE = 4096
_COLOURS = {Level.PASS: "1;32", Level.WARN: "1;33", Level.FAIL: "1;31"}


def publish(verdict: Verdict, *, result_format: str, termination_log: str) -> None:
    # Each goes out even if another cannot: a closed pipe must not turn a refusal into some other exit code.
    with contextlib.suppress(OSError):
        _write_termination_message(termination_log, one_line(verdict.line))
    try:
        sys.stdout.write(render(verdict.results, result_format, colour=sys.stdout.isatty()))
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with contextlib.suppress(OSError):
        (log.error if verdict.exit_code else log.info)(verdict.line, exit_code=int(verdict.exit_code))


def render(results: list[Result], result_format: str, *, colour: bool) -> str:
    if result_format == "json":
        return json.dumps(as_document(results), indent=2) + "\n"
    if result_format == "yaml":
        from wavegate.core import yamldoc

        return yamldoc.dump(as_document(results))
    return "".join(_human(result, colour=colour) for result in results)


def _human(result: Result, *, colour: bool) -> str:
    label = log.paint(result.level.upper(), _COLOURS[result.level]) if colour else result.level.upper()
    details = "".join(f"      {one_line(text)}\n" for text in (result.message, result.uri) if text)
    return f"{label}  {one_line(result.title)}\n{details}"


def _write_termination_message(path: str, line: str) -> None:
    """The kubelet makes the file. Anywhere else there is none, and none is made."""
    message = line.encode()[:_LONGEST_TERMINATION_MESSAGE].decode(errors="ignore")
    with open(os.open(path, os.O_WRONLY | os.O_TRUNC), "w", encoding="utf-8") as file:
        file.write(message)
