"""Edits YAML as text, so that all else stays byte for byte. Each edit is checked by reading the result again."""

import json
import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.migrate.recognition import LeftAloneError

_BOM = "\ufeff"
_MARKER = re.compile(r"---(\s|$)")


class Source:
    def __init__(self, data: bytes, path: str) -> None:
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            raise LeftAloneError(f"{path} is not UTF-8") from error
        self.path = path
        self._start = _BOM if text.startswith(_BOM) else ""
        self.lines = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix(_BOM))
        self.newline = "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    @property
    def data(self) -> bytes:
        return (self._start + "".join(self.lines)).encode()

    @property
    def documents(self) -> list[yamldoc.Node]:
        return yamldoc.read_documents(self.data, self.path)

    def _expect(self, wanted: list[Any]) -> None:
        try:
            found = [each.data(typed=False) for each in self.documents]
        except UsageError:
            found = None
        if found != wanted:
            raise LeftAloneError(f"{self.path} is laid out in a way that cannot be edited safely")

    def remove_documents(self, first_lines: Collection[int]) -> None:
        """Comments above and below a document stay, as they may be about the file or the next one."""
        documents = self.documents
        if not set(first_lines) <= {each.line for each in documents}:
            raise LeftAloneError(f"{self.path} holds it in a list")
        wanted = [each.data(typed=False) for each in documents if each.line not in first_lines]
        markers = [index for index, line in enumerate(self.lines) if _MARKER.match(line)]
        for start, end in reversed(list(pairwise(sorted({0, *markers, len(self.lines)})))):
            if any(start < line <= end for line in first_lines):
                chunk = self.lines[start:end]
                marker = chunk.pop(0) if start in markers else ""
                body = [index for index, line in enumerate(chunk) if line.strip() and not line.startswith("#")] or [0]
                self.lines[start:end] = [*_comment_of(marker), *chunk[: body[0]], *chunk[body[-1] + 1 :]]
        self._expect(wanted)

    def remove_entry(self, key: str, value: str) -> None:
        [root] = self.documents
        wanted = root.data(typed=False)
        for item in reversed([each for each in root[key].items() if each.text() == value]):
            wanted[key].remove(value)
            line, scalar = self.lines[item.line - 1], rf"""["']?{re.escape(value)}["']?"""
            if re.fullmatch(rf"\s*(- +)?{scalar},?(\s+#.*)?\s*", line):
                self.lines[item.line - 1 : item.line] = _comment_of(line)
            else:
                self.lines[item.line - 1] = re.sub(
                    rf"(?<=[\[ ,]){scalar} *, *|(, *|(?<=\[) *){scalar}(?= *\])", "", line, count=1
                )
        if not wanted[key] and "[" not in self.lines[root[key].line - 1]:
            wanted[key] = None
        self._expect([wanted])

    def add_entry(self, key: str, value: str | dict[str, str]) -> None:
        [root] = self.documents
        wanted = root.data(typed=False)
        wanted[key] = [*(wanted.get(key) or []), value]
        block = yamldoc.dump([value]).splitlines()
        if key not in root.mapping():
            self._insert(self._end_of(len(self.lines)), [f"{key}:", *(self._indent(0) + line for line in block)])
        else:
            start = root[key].line
            later = [each.line - 1 for each in root.mapping().values() if each.line > start]
            end = self._end_of(min(later, default=len(self.lines)))
            if re.match(r"[^#]*:\s*\[", self.lines[start - 1]):
                self._add_in_brackets(start - 1, end, json.dumps(value), first=not root[key].items())
            else:
                self._insert(end, [self._indent(start if root[key].items() else 0) + line for line in block])
        self._expect([wanted])

    def _add_in_brackets(self, start: int, end: int, text: str, *, first: bool) -> None:
        before, bracket, after = "".join(self.lines[start:end]).rpartition("]")
        comma = "" if first else " " if before.rstrip().endswith(",") else ", "
        whole = before.rstrip() + comma + text + before[len(before.rstrip()) :] + bracket + after
        self.lines[start:end] = re.findall(r"[^\n]*\n|[^\n]+", whole)

    def _indent(self, start: int) -> str:
        """That of the first list from there on."""
        return next((found[1] for line in self.lines[start:] if (found := re.match(r"( *)- ", line))), "  ")

    def _end_of(self, limit: int) -> int:
        """Comments just before the next key belong to it."""
        while limit and re.match(r"\s*$|#|---|\.\.\.", self.lines[limit - 1]):
            limit -= 1
        return limit

    def _insert(self, index: int, lines: list[str]) -> None:
        if index and not self.lines[index - 1].endswith("\n"):
            self.lines[index - 1] += self.newline
        self.lines[index:index] = [line + self.newline for line in lines]


def _comment_of(line: str) -> list[str]:
    found = re.fullmatch(r"( *)[^#]*\s(#.*)", line, re.DOTALL)
    return [found[1] + found[2]] if found else []
