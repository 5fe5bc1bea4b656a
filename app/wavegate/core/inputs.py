"""The one way to read a file, a folder or stdin, and to turn what was read into text."""

import codecs
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple, TextIO

from wavegate.core.errors import UsageError

STDIN = "-"
MAX_BYTES = 16 * 2**20


class Input(NamedTuple):
    origin: str
    """The name to show for it: its path, or `stdin`."""
    data: bytes


def read(path: str) -> Iterator[Input]:
    """Read a file, stdin for `-`, or each YAML and JSON file in a folder and below it."""
    if path == STDIN:
        yield Input("stdin", read_stdin())
    elif os.path.isdir(path):
        for file in files_below(path):
            if is_yaml_or_json(file):
                yield Input(file, read_file(file))
    else:
        yield Input(path, read_file(path))


def read_file(path: str) -> bytes:
    """Read no more than is needed to tell that the file is over the limit."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from error


def read_stdin() -> bytes:
    return _stdin().read(MAX_BYTES + 1)


@contextlib.contextmanager
def text_stream(path: str) -> Iterator[tuple[str, TextIO]]:
    """Open a file or stdin as text, for input that is too large to be read whole. Yields its origin too."""
    origin = "stdin" if path == STDIN else path
    try:
        with open(_stdin().fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as file:
            yield origin, io.TextIOWrapper(file, _encoding_of(file.peek(2)))
    except OSError as error:
        raise UsageError(f"{origin}: cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise UsageError(f"{origin}: not UTF-8 or UTF-16 text") from error


def _stdin() -> BinaryIO:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("stdin: nothing is piped in; pipe the input in, or name a file or a folder")
    return sys.stdin.buffer


def entries_of(folder: str) -> list[str]:
    """List the paths in a folder, in order and without the hidden ones."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise UsageError(f"{folder}: cannot be read: {error.strerror}") from error
    # A mounted ConfigMap or Secret holds every file again, in the hidden folders that its links point to.
    return [os.path.join(folder, name) for name in names if not name.startswith(".")]


def files_below(top: str, enters: Callable[[str], bool] = lambda _folder: True) -> Iterator[str]:
    """List the files in a folder and in those below it that `enters` allows. Links to folders are followed once."""
    seen: set[str] = set()
    waiting = [top]
    while waiting:
        path = waiting.pop()
        if not os.path.isdir(path):
            yield path
        elif (real := os.path.realpath(path)) not in seen and (path == top or enters(path)):
            seen.add(real)
            waiting += reversed(entries_of(path))


def is_yaml_or_json(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml", ".json"))


def check_size(data: bytes, origin: str) -> None:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MiB")


def decode(data: bytes, origin: str) -> str:
    """Decode UTF-8 or UTF-16, without its byte-order mark."""
    check_size(data, origin)
    try:
        return data.decode(_encoding_of(data))
    except UnicodeDecodeError as error:
        raise UsageError(f"{origin}: not UTF-8 or UTF-16 text: {error.reason} at byte {error.start}") from error


def _encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def gunzip(data: bytes, limit: int) -> bytes:
    """The ValueError's text continues a sentence that starts with the file's name."""
    import zlib

    unzipper = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        unpacked = unzipper.decompress(data, limit + 1)
    except zlib.error as error:
        raise ValueError("is not gzip") from error
    if len(unpacked) > limit:
        raise ValueError(f"unpacks to more than the limit of {limit // 2**20} MiB")
    if not unzipper.eof:
        raise ValueError("is cut short")
    # Else all but the first would silently be left out.
    if unzipper.unused_data.strip(b"\0"):
        raise ValueError("goes on after its end; pack it as one file")
    return unpacked
