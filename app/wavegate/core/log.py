"""Logs on stderr: readable text, or JSON lines through structlog.

Text is written directly, because importing structlog would be the largest single cost of a run in a pod.
"""

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wavegate.core.text import one_line

if TYPE_CHECKING:
    from wavegate.core.terminal import StatusLine

Sink = Callable[[str, str, dict[str, Any]], None]

_COLOURS = {"debug": "2", "info": "2", "warning": "33", "error": "31"}


def _write_text(level: str, message: str, _fields: dict[str, Any]) -> None:
    prefix = f"{time.strftime('%H:%M:%S')} {level:<7}"
    if _status_line is None:
        # In one write, as a watch's thread may log too.
        print(f"{prefix} {message}\n", end="", file=sys.stderr, flush=True)
    else:
        _status_line.print_above(f"{paint(prefix, _COLOURS[level])} {message}")


def _json_sink() -> Sink:
    import structlog

    logger = structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            structlog.processors.JSONRenderer(),
        ],
    )
    return lambda level, message, fields: getattr(logger, level)(message, **fields)


_sink: Sink = _write_text
_with_debug = False
_status_line: "StatusLine | None" = None


def configure(log_format: str, *, with_debug: bool = False) -> None:
    global _sink, _status_line, _with_debug
    _with_debug = with_debug
    if log_format == "json":
        _sink = _json_sink()
    elif _status_line is None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from wavegate.core.terminal import StatusLine

        _status_line = StatusLine(sys.stderr)


def paint(text: str, colour: str) -> str:
    return text if os.environ.get("NO_COLOR") else f"\x1b[{colour}m{text}\x1b[0m"


def debug(message: str) -> None:
    if _with_debug:
        _sink("debug", one_line(message), {})


def info(message: str, **fields: Any) -> None:
    _sink("info", one_line(message), fields)


def warning(message: str, **fields: Any) -> None:
    _sink("warning", one_line(message), fields)


def error(message: str, **fields: Any) -> None:
    _sink("error", one_line(message), fields)


def progress(message: str) -> None:
    """On a terminal, keep `message` in view below the log. An empty one clears it."""
    if _status_line is not None:
        _status_line.show(one_line(message))
