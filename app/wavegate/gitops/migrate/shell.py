"""Splits a shell script into its simple commands. It knows little of the language, and refuses all the rest."""

import re

_BLANK = re.compile(r"[ \t]+|\\\n")
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]|#[^\n]*")
_HARMLESS_REDIRECTION = re.compile(r"[12&]?>[ \t]*(&[12]|/dev/null)(?=[\s;|&)`]|$)")
_ARITHMETIC = re.compile(r"\$\(\([\w +*/%-]*\)\)")
_OUTPUT = "$OUTPUT"


class NotUnderstoodError(ValueError):
    pass


def commands_of(script: str) -> list[list[str]]:
    """Give the words of each command, those in substitutions too. Quotes are taken off, and variables stay."""
    scanner = _Scanner(script)
    try:
        scanner.read_commands(until="")
    except RecursionError as error:
        raise NotUnderstoodError("is nested too deeply") from error
    return [each for each in scanner.commands if each]


class _Scanner:
    def __init__(self, text: str) -> None:
        self.commands: list[list[str]] = []
        self._text = text
        self._at = 0

    def read_commands(self, until: str) -> None:
        words: list[str] = []
        while self._next() != until:
            if self._take(_SEPARATOR):
                self.commands.append(words)
                words = []
            elif not (self._take(_BLANK) or self._take(_HARMLESS_REDIRECTION)):
                words.append(self._word(until))
        self.commands.append(words)
        self._at += 1

    def _word(self, until: str) -> str:
        start, parts = self._at, []
        while (character := self._next()) not in ("", until, *" \t\n;|&<>()"):
            if character == "'":
                parts.append(self._single_quoted())
            elif character == '"':
                parts.append(self._double_quoted())
            else:
                parts.append(self._piece())
        if self._at == start:
            raise NotUnderstoodError(f"uses {character!r}" if character else "ends inside a substitution")
        return "".join(parts)

    def _single_quoted(self) -> str:
        end = self._text.find("'", self._at + 1)
        if end < 0:
            raise NotUnderstoodError("ends inside quotes")
        content, self._at = self._text[self._at + 1 : end], end + 1
        return content

    def _double_quoted(self) -> str:
        self._at += 1
        parts = []
        while self._next() != '"':
            if not self._next():
                raise NotUnderstoodError("ends inside quotes")
            parts.append(self._piece())
        self._at += 1
        return "".join(parts)

    def _piece(self) -> str:
        """Read one character, or one substitution."""
        if self._take(_ARITHMETIC):
            return _OUTPUT
        if self._text.startswith("$'", self._at):
            raise NotUnderstoodError("uses $'...'")
        for opening, closing in (("$(", ")"), ("`", "`")):
            if self._text.startswith(opening, self._at):
                self._at += len(opening)
                self.read_commands(until=closing)
                return _OUTPUT
        if self._next() == "\\":
            self._at += 1
        character = self._next()
        self._at += 1
        return character

    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> bool:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found is not None
