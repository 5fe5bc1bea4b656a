"""A live line at the bottom of a terminal."""

import os
import threading
import time
from typing import TextIO

from wavegate.core.scalars import format_duration

_ERASE = "\r\x1b[K"
_SPINNER = "|/-\\"
_FRAME_SECONDS = 0.125


class StatusLine:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._message = ""
        self._started_at = time.monotonic()
        self._lock = threading.RLock()
        threading.Thread(target=self._spin, daemon=True).start()

    def show(self, message: str) -> None:
        with self._lock:
            self._message = message
            self._draw()

    def print_above(self, line: str) -> None:
        with self._lock:
            self._stream.write(f"{_ERASE}{line}\n")
            self._draw()

    def _spin(self) -> None:
        while True:
            time.sleep(_FRAME_SECONDS)
            with self._lock:
                if self._message:
                    self._draw()

    def _draw(self) -> None:
        elapsed = time.monotonic() - self._started_at
        frame = _SPINNER[int(elapsed / _FRAME_SECONDS) % len(_SPINNER)]
        line = f"{frame} {format_duration(int(elapsed))} {self._message}" if self._message else ""
        # A line that wrapped could not be erased.
        width = os.get_terminal_size(self._stream.fileno()).columns or 80
        self._stream.write(_ERASE + line[: width - 1])
        self._stream.flush()
