"""Whether a script that nobody has vouched for does nothing but approve InstallPlans."""

import json
import re
from itertools import dropwhile

from wavegate.core.text import shorten
from wavegate.gitops.migrate import shell

_KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!"}
_WITHOUT_EFFECT = {
    *("for", "break", "continue", "exit", "set", "export", "read", "true", "false", ":", "test", "[", "[["),
    *("echo", "printf", "sleep", "seq", "grep", "jq", "head", "tail", "wc", "cut", "tr"),
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_OLM_KIND = r"({})(\.operators\.coreos\.com)?(/.*)?"
_READ_KINDS = re.compile(_OLM_KIND.format("installplans?|ip|subscriptions?|subs?|clusterserviceversions?|csvs?"))
_PLANS = re.compile(_OLM_KIND.format("installplans?|ip"))
_VALUE_FLAGS = {"-n", "--namespace", "-o", "--output", "-l", "--selector", "--field-selector", "--template"}
_VALUE_FLAGS |= {"-p", "--patch", "--type", "--for", "--timeout", "--sort-by"}
_SWITCHES = {"--no-headers", "--ignore-not-found"}
_APPROVALS = (
    {"spec": {"approved": True}},
    *([{"op": each, "path": "/spec/approved", "value": True}] for each in ("add", "replace")),
)

REDIRECTING_VARIABLES = re.compile(r"\b(PATH|KUBECONFIG|KUBERNETES_\w+|BASH_ENV|ENV|LD_\w+)\b")
"""With these, a command could be another program, or reach another cluster."""


def what_else_it_does(script: str) -> str:
    """Empty if it only reads OLM's objects, approves plans, sleeps and prints."""
    if found := REDIRECTING_VARIABLES.search(script):
        return f"uses {found[0]}"
    try:
        commands = shell.commands_of(script)
    except shell.NotUnderstoodError as error:
        return str(error)
    for command in commands:
        words = list(dropwhile(lambda word: word in _KEYWORDS or _ASSIGNMENT.match(word), command))
        if words and words[0] not in _WITHOUT_EFFECT and not _reads_or_approves(words):
            return f"runs {shorten(' '.join(words), 60)}"
    return ""


def _reads_or_approves(words: list[str]) -> bool:
    if words[0] not in ("oc", "kubectl"):
        return False
    operands, flags, rest = [], {}, iter(words[1:])
    for word in rest:
        name, has_value, value = word.partition("=")
        if name in _VALUE_FLAGS:
            flags[name] = value if has_value else next(rest, "")
        elif not word.startswith("-"):
            operands.append(word)
        elif name not in _SWITCHES and not word.startswith("-o"):
            return False
    verb, kind, *_ = [*operands, "", ""]
    if verb in ("get", "wait"):
        return bool(_READ_KINDS.fullmatch(kind))
    return (
        verb == "patch" and bool(_PLANS.fullmatch(kind)) and _is_approval(flags.get("-p") or flags.get("--patch", ""))
    )


def _is_approval(patch: str) -> bool:
    try:
        return json.loads(patch) in _APPROVALS
    except (ValueError, RecursionError):
        return False
