"""Edits YAML as text, so that all else stays byte for byte. Each edit is checked by reading the result again."""

import json
import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.model.manifests import objects_in

_BOM = "\ufeff"
_MARKER = re.compile(r"---(\s|$)")


class EditError(Exception):
    """Why something is left alone, as it cannot be edited safely. Nothing on disk has changed."""


class Editor:
    """One file's text, in memory. Its `data` goes to `writing.diff` or `writing.write`.

    Lines count from 1, in the text as it is now. After an EditError, discard the editor.
    """

    def __init__(self, data: bytes, path: str) -> None:
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            raise EditError(f"{path} is not UTF-8") from error
        self.path = path
        self._start = _BOM if text.startswith(_BOM) else ""
        self.lines = lines_of(text.removeprefix(_BOM))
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
            raise EditError(f"{self.path} is laid out in a way that cannot be edited safely")

    def replace_scalar(self, line: int, old: str, new: str) -> None:
        """The caller reads the result again."""
        before, found, after = self.lines[line - 1].rpartition(old)
        if not found:
            raise EditError(f"{self.path}:{line} does not hold {old} as it is read")
        self.lines[line - 1] = before + spelt(new, before) + after

    def remove_documents(self, first_lines: Collection[int]) -> None:
        """Remove the documents that start at these lines. Comments around one stay: they may be about another."""
        documents = self.documents
        if not set(first_lines) <= {each.line for each in documents}:
            raise EditError(f"{self.path} holds it in a list")
        wanted = [each.data(typed=False) for each in documents if each.line not in first_lines]
        for start, end in reversed(self._spans()):
            if any(start < line <= end for line in first_lines):
                chunk = self.lines[start:end]
                marker = chunk.pop(0) if _MARKER.match(chunk[0]) else ""
                body = [index for index, line in enumerate(chunk) if line.strip() and not line.startswith("#")] or [0]
                self.lines[start:end] = [*_comment_of(marker), *chunk[: body[0]], *chunk[body[-1] + 1 :]]
        self._expect(wanted)

    def take_document(self, first_line: int) -> bytes:
        """Cut out the document that starts at this line, with its comments. The last one takes all that is left."""
        documents = self.documents
        taken = [each for each in documents if each.line == first_line and objects_in([each]) == [each]]
        if len(taken) != 1:
            raise EditError(f"{self.path} holds it in a list")
        if len(documents) == 1:
            whole, self.lines = self.data, []
            return whole
        self._check_line_breaks()
        start, end = next((span for span in self._spans() if span[0] < first_line <= span[1]), (0, 0))
        part = Editor("".join(self.lines[start:end]).encode(), self.path)
        del self.lines[start:end]
        part._expect([taken[0].data(typed=False)])
        self._expect([each.data(typed=False) for each in documents if each.line != first_line])
        return part.data

    def _spans(self) -> list[tuple[int, int]]:
        """Give the indexes at which each document's lines start and end."""
        markers = [index for index, line in enumerate(self.lines) if _MARKER.match(line)]
        return list(pairwise(sorted({0, *markers, len(self.lines)})))

    def remove_entry(self, key: str, value: str) -> None:
        """Remove a value from a top-level list, in a file of one document."""
        root = self._only_document()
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

    def add_entry(self, key: str, value: str | dict[str, Any]) -> None:
        """Append a value to a top-level list, which is added if need be, in a file of one document."""
        root = self._only_document()
        wanted = root.data(typed=False)
        wanted[key] = [*(wanted.get(key) or []), value]
        block = yamldoc.dump([value], blocks=True).splitlines()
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

    def add_to_spec(self, first_line: int, values: dict[str, str]) -> None:
        """Add keys after `name` in the `spec` of the document that starts at this line."""
        self._check_line_breaks()
        documents = self.documents
        wanted = [each.data(typed=False) for each in documents]
        for document, data in zip(documents, wanted, strict=True):
            if document.line == first_line and "spec" in data:
                data["spec"] |= values
                line = document["spec"]["name"].line
                indent = re.split(r"\S", self.lines[line - 1])[0]
                self._insert(line, [indent + each for each in yamldoc.dump(values).splitlines()])
                self._expect(wanted)
                return
        raise EditError(f"{self.path} holds it in a list")

    def _check_line_breaks(self) -> None:
        # YAML counts these as line breaks and git does not, so the two disagree on every later line's number.
        if re.search("\r(?!\n)|[\x85\u2028\u2029]", "".join(self.lines)):
            raise EditError(f"{self.path} has a line break that is neither LF nor CRLF")

    def _only_document(self) -> yamldoc.Node:
        self._check_line_breaks()
        if len(documents := self.documents) != 1:
            raise EditError(f"{self.path} holds {len(documents)} documents, not one")
        return documents[0]

    def _add_in_brackets(self, start: int, end: int, text: str, *, first: bool) -> None:
        before, bracket, after = "".join(self.lines[start:end]).rpartition("]")
        comma = "" if first else " " if before.rstrip().endswith(",") else ", "
        whole = before.rstrip() + comma + text + before[len(before.rstrip()) :] + bracket + after
        self.lines[start:end] = lines_of(whole)

    def _indent(self, start: int) -> str:
        """Return the indentation of the first list from that line on."""
        return next((found[1] for line in self.lines[start:] if (found := re.match(r"( *)- ", line))), "  ")

    def _end_of(self, limit: int) -> int:
        """Find where the value before `limit` ends. Comments just before the next key belong to that key."""
        while limit and re.match(r"\s*$|#|---|\.\.\.", self.lines[limit - 1]):
            limit -= 1
        return limit

    def _insert(self, index: int, lines: list[str]) -> None:
        if index and not self.lines[index - 1].endswith("\n"):
            self.lines[index - 1] += self.newline
        self.lines[index:index] = [line + self.newline for line in lines]


def patch_setting(subscription_name: str, values: dict[str, str]) -> dict[str, Any]:
    """Give the entry under `patches` that sets these keys of a Subscription's `spec`. Each value is YAML."""
    patch = "".join(f"- op: add\n  path: /spec/{key}\n  value: {value}\n" for key, value in values.items())
    return {"target": {"kind": "Subscription", "name": subscription_name.replace(".", "\\.")}, "patch": patch}


def spelt(value: str, before: str) -> str:
    """Quote a value that YAML would read as a number, unless the text before it shows it to be in a string already."""
    return value if before.endswith(("'", '"', "=")) else yamldoc.dump(value).strip()


def lines_of(text: str) -> list[str]:
    """Split after each line feed and nowhere else, as git does."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _comment_of(line: str) -> list[str]:
    found = re.fullmatch(r"( *)[^#]*\s(#.*)", line, re.DOTALL)
    return [found[1] + found[2]] if found else []
