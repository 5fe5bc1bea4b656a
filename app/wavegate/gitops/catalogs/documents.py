"""The documents of one catalog file, read a piece at a time. A whole catalog is tens of megabytes."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc

_CHUNK = 2**20
_SPACE = re.compile(r"\s*")
_DOCUMENT_START = re.compile(r"\n(?=---\s)")
_PLAIN_NAME = r""" *: +["']?([-\w.]+)["']? *\n"""
_PACKAGE = re.compile(rf"\npackage{_PLAIN_NAME}")
_NAME = re.compile(rf"\nname{_PLAIN_NAME}")


class CatalogDocument(NamedTuple):
    place: str
    data: Any


def read(stream: TextIO, origin: str, wants: Callable[[str], bool]) -> Iterator[CatalogDocument]:
    """As for opm, a file that starts with a brace is JSON. A YAML document of a package that `wants` turns down is
    passed over unparsed, which is most of the speed.
    """
    start = stream.read(_CHUNK)
    if start.lstrip().startswith("{"):
        return _json_documents(stream, start, origin)
    return _yaml_documents(stream, start, origin, wants)


def _check_size(size: int, place: str) -> None:
    if size > inputs.MAX_BYTES:
        raise UsageError(f"{place}: a document is larger than the limit of {inputs.MAX_BYTES // 2**20} MiB")


def _more(stream: TextIO, text: str, place: str) -> str:
    _check_size(len(text), place)
    # As much again, so that a long document is not gone over many times.
    return stream.read(max(_CHUNK, len(text)))


def _json_documents(stream: TextIO, text: str, origin: str) -> Iterator[CatalogDocument]:
    # An unquoted 4.10 is not 4.1.
    decoder = json.JSONDecoder(parse_float=str)
    line, position = 1, 0
    while True:
        start = space.end() if (space := _SPACE.match(text, position)) else position
        line += text.count("\n", position, start)
        try:
            data, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # An error on the last line that has been read may only mean that the rest is still to come.
            is_cut_off = text.find("\n", error.pos) < 0
            if more := is_cut_off and _more(stream, text[start:], f"{origin}:{line}"):
                text, position = text[start:] + more, 0
                continue
            if start == len(text):
                return
            line += text.count("\n", start, error.pos)
            raise UsageError(f"{origin}:{line}: not valid JSON: {error.msg.removesuffix(' at')}") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{origin}:{line}: a number is too long, or the nesting too deep") from error
        _check_size(position - start, f"{origin}:{line}")
        yield CatalogDocument(f"{origin}:{line}", data)
        line += text.count("\n", start, position)


def _yaml_documents(stream: TextIO, text: str, origin: str, wants: Callable[[str], bool]) -> Iterator[CatalogDocument]:
    line = 1
    while text:
        *whole, text = _DOCUMENT_START.split(text)
        if more := _more(stream, text, f"{origin}:{line}"):
            text += more
        else:
            whole, text = [*whole, text], ""
        for each in whole:
            if (package := _package_of(f"\n{each}\n")) is None or wants(package):
                yield from _parsed(each, origin, line)
            line += each.count("\n") + 1


def _package_of(document: str) -> str | None:
    """None unless it is plain to see. In a mapping at the top level, only a key can start a line."""
    is_package = "\nschema: olm.package\n" in document
    names = (_NAME if is_package else _PACKAGE).findall(document)
    return str(names[0]) if len(names) == 1 else None


def _parsed(document: str, origin: str, first_line: int) -> list[CatalogDocument]:
    data = f"{document}\n".encode()
    try:
        found = list(yamldoc.read_objects(data, origin, last_key_wins=True))
    except UsageError:
        # Once more in its place, for the line that the error names.
        list(yamldoc.read_objects(b"\n" * (first_line - 1) + data, origin, last_key_wins=True))
        raise
    return [CatalogDocument(f"{origin}:{first_line + line - 1}", each) for line, each in found]
