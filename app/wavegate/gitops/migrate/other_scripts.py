"""Whether a script that nobody has vouched for does nothing but approve InstallPlans."""

import json
import re
from itertools import dropwhile
from typing import NamedTuple

from wavegate.core.text import shorten

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!"}
_WITHOUT_EFFECT = {
    *("break", "continue", "exit", "set", "export", "read", "true", "false", ":", "test", "[", "[["),
    *("echo", "printf", "sleep", "seq", "grep", "jq", "head", "tail", "wc", "cut", "tr", "uniq", "date", "basename"),
}
_AWK_RUNS = re.compile(r"system|[|@]| -[^Fv]")
"""How awk starts another program, or takes its own from a file."""
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_RUN_LATER = re.compile(r"\[[^\]]*(\$\(|`)|@P\}")
"""Text that bash may run though it is quoted: a substitution in an array's index, or a value expanded as a prompt."""
_OLM_KIND = r"(?i)({})(\.operators\.coreos\.com)?(/.*)?"
_READ_KINDS = re.compile(_OLM_KIND.format("installplans?|ip|subscriptions?|subs?|clusterserviceversions?|csvs?"))
_SUBSCRIPTIONS = re.compile(_OLM_KIND.format("subscriptions?|subs?"))
_PLANS = re.compile(_OLM_KIND.format("installplans?|ip"))
_VALUE_FLAGS = {"-n", "--namespace", "-o", "--output", "-l", "--selector", "--field-selector", "--template"}
_VALUE_FLAGS |= {"-p", "--patch", "--type", "--for", "--timeout", "--sort-by"}
_SWITCHES = {"--no-headers", "--ignore-not-found"}
_APPROVALS = (
    {"spec": {"approved": True}},
    *([{"op": each, "path": "/spec/approved", "value": True}] for each in ("add", "replace")),
)

REDIRECTING_VARIABLES = re.compile(r"\b(PATH|KUBECONFIG|KUBERNETES_\w+|BASH_ENV|ENV|PS4|LD_\w+)\b")
"""With these, a command could be another program, or reach another cluster."""

_BLANK = re.compile(r"[ \t]+|\\\n")
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]|#[^\n]*")
_HARMLESS_REDIRECTION = re.compile(r"[12&]?>[ \t]*(&[12]|/dev/null)(?=[\s;|&)`]|$)")
_ARITHMETIC = re.compile(r"\$\(\([\w +*/%-]*\)\)")
_OUTPUT = "$OUTPUT"


def what_else_it_does(script: str) -> str:
    """Empty if it only reads OLM's objects, approves plans, sleeps and prints."""
    if found := REDIRECTING_VARIABLES.search(script):
        return f"uses {found[0]}"
    try:
        commands = _commands_of(script)
    except _NotUnderstoodError as error:
        return str(error)
    for words in commands:
        is_loop = words[0] == "for" and words[2:3] == ["in"]
        is_filter = words[0] == "awk" and not _AWK_RUNS.search(" ".join(words))
        if not (is_loop or is_filter or words[0] in _WITHOUT_EFFECT or _reads_or_approves(words)):
            return f"runs {shorten(' '.join(words), 60)}"
    return ""


def subscriptions_read_by(script: str, variables: dict[str, str]) -> set[str]:
    """Give the names of the Subscriptions that a script which only approves asks for, where they are written out."""
    values = dict(variables)
    for word in (word for command in _split(script) for word in command if _ASSIGNMENT.match(word)):
        name, _, value = word.partition("=")
        values[name] = value
    names = []
    for call in filter(None, map(_call_of, _commands_of(script))):
        if _SUBSCRIPTIONS.fullmatch(call.kind):
            names += [*call.kind.split("/")[1:], *call.names]
    spelt = {values.get(each.strip("${}"), each) if each.startswith("$") else each for each in names}
    return {each for each in spelt if each and "$" not in each}


def _commands_of(script: str) -> list[list[str]]:
    """Give each command from its program's name on."""
    found = []
    for command in _split(script):
        if hidden := next(filter(_RUN_LATER.search, command), None):
            raise _NotUnderstoodError(f"may run what is in {shorten(hidden, 60)}")
        if words := list(dropwhile(lambda word: word in _KEYWORDS or _ASSIGNMENT.match(word), command)):
            found.append(words)
    return found


class _Call(NamedTuple):
    verb: str
    kind: str
    names: list[str]
    patches: list[str]


def _call_of(words: list[str]) -> _Call | None:
    """Read a call of oc or kubectl, unless it has a flag that is not known."""
    if words[0] not in ("oc", "kubectl"):
        return None
    operands, patches, rest = [], [], iter(words[1:])
    for word in rest:
        name, has_value, value = word.partition("=")
        if name in _VALUE_FLAGS:
            value = value if has_value else next(rest, "")
            if name in ("-p", "--patch"):
                patches.append(value)
        elif not word.startswith("-"):
            operands.append(word)
        elif name not in _SWITCHES and not word.startswith("-o"):
            return None
    verb, kind, *_ = [*operands, "", ""]
    return _Call(verb, kind, operands[2:], patches)


def _reads_or_approves(words: list[str]) -> bool:
    if (call := _call_of(words)) is None:
        return False
    # Further operands of the form KIND/NAME bring kinds of their own.
    kinds = [call.kind, *(each for each in call.names if "/" in each)]
    if call.verb in ("get", "wait"):
        return all(map(_READ_KINDS.fullmatch, kinds))
    # A variable stands for KIND/NAME, as `-o name` prints it. Only a plan has the field that is set.
    is_on_plans = call.verb == "patch" and all(_PLANS.fullmatch(each) or each.startswith("$") for each in kinds)
    return is_on_plans and bool(call.patches) and all(map(_is_approval, call.patches))


def _is_approval(patch: str) -> bool:
    try:
        return json.loads(patch) in _APPROVALS
    except (ValueError, RecursionError):
        return False


class _NotUnderstoodError(ValueError):
    pass


def _split(script: str) -> list[list[str]]:
    """Give the words of each command, those in substitutions too. Quotes are taken off, and variables stay."""
    scanner = _Scanner(script)
    try:
        scanner.read_commands(until="")
    except RecursionError as error:
        raise _NotUnderstoodError("is nested too deeply") from error
    return [each for each in scanner.commands if each]


class _Scanner:
    """Knows little of the shell's language, and refuses all the rest."""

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
            raise _NotUnderstoodError(f"uses {character!r}" if character else "ends inside a substitution")
        return "".join(parts)

    def _single_quoted(self) -> str:
        end = self._text.find("'", self._at + 1)
        if end < 0:
            raise _NotUnderstoodError("ends inside quotes")
        content, self._at = self._text[self._at + 1 : end], end + 1
        return content

    def _double_quoted(self) -> str:
        self._at += 1
        parts = []
        while self._next() != '"':
            if not self._next():
                raise _NotUnderstoodError("ends inside quotes")
            parts.append(self._piece())
        self._at += 1
        return "".join(parts)

    def _piece(self) -> str:
        """Read one character, or one substitution."""
        if self._take(_ARITHMETIC):
            return _OUTPUT
        if self._text.startswith("$'", self._at):
            raise _NotUnderstoodError("uses $'...'")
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
