"""Finds the script that a container runs, and reads from its words whether and where it approves."""

import posixpath
import re
from typing import Any

from wavegate.gitops.model import jobs
from wavegate.gitops.model.manifests import Manifest, list_at, text_at

ANYWHERE = ""
ITS_OWN = "its own"
"""In place of an object's namespace where the input does not give it, which would be taken for ANYWHERE."""

_PLAN = re.compile(r"install_?plan|\b(get|patch|edit|wait) ips?\b")
_WRITES = re.compile(r"patch|apply|replace|\bedit\b|\bupdate(\b|_)|\bk8s:|state: *present")
_SETS_APPROVED = re.compile(
    r"""approved["'\\]*\s*:\s*["']?true|/spec/approved|(\.approved|approved["']\])\s*=\s*true"""
)
"""As JSON or YAML, as a JSON patch, or as an assignment in jq or Python."""
_NAMESPACE_FLAG = re.compile(r"""\b(?:oc|kubectl)\b[^\n|;]*?\s(?:-n[ =]*|--namespace[ =]+)["']?([^\s"'`)|;]+)""")
_APPROVING_CALL = re.compile(r"\b(?:oc|kubectl)\b[^\n|;]*\bpatch\b[^\n|;]*approved[^\n|;]*")
_PROJECT = re.compile(r"""\boc project\s+["']?([^-\s"'`)|;][^\s"'`)|;]*)""")
_EVERY_NAMESPACE = re.compile(r"\b(oc|kubectl)\b.*\s(-A|--all-namespaces)\b")
_COMMENT = re.compile(r"(?m)^\s*#.*")
_MESSAGE = re.compile(r"""(?m)\becho +("([^"\\`$]|\\.|\$(?!\())*"|'[^']*')(?= *(;|&&|\|\||>&2|$))""")
"""An echo that runs nothing, and whose text goes to no other program."""
_MOST_FILES = 20


def script_of(job: Manifest, container: Any, manifests: list[Manifest]) -> str:
    """Join a container's command with the variables and the mounted files that it names, and those that they name."""
    # A shell's script starts on a line of its own, as it may start with a comment.
    command = re.sub(r"( -[a-z]*c) (?=\s*#)", r"\1\n", " ".join(jobs.words_of(container)), count=1)
    values = jobs.environment_of(job, container, manifests).values
    parts = [command, *(value for name, value in values.items() if name in command)]
    # The list grows as it is read, as one script may start another.
    for part in parts:
        if len(parts) < _MOST_FILES:
            parts += [each for each in _files_named_in(part, job, container, manifests) if each not in parts]
    return "\n".join(parts)


def _files_named_in(text: str, job: Manifest, container: Any, manifests: list[Manifest]) -> list[str]:
    mounts = [text_at(each, "mountPath") for each in list_at(container, "volumeMounts")]
    words = re.findall(r"[-\w]*[./][-\w./]*", text) if mounts else []
    found = []
    for word in dict.fromkeys(words):
        # A script may be started from its own folder, after a cd or through a variable.
        paths = [word, *(posixpath.join(each, posixpath.basename(word)) for each in mounts if word.strip("./"))]
        for path in paths:
            for volume, inside in jobs.mounted_at(path, job, container):
                for source in (volume, *list_at(volume, "projected", "sources")):
                    contents = jobs.contents_of(source, inside, job, manifests)
                    found += [each.decode(errors="replace") for each in contents]
    return list(dict.fromkeys(found))


def approves(script: str) -> bool:
    text = code_of(script)
    return bool(_SETS_APPROVED.search(text) and _PLAN.search(text) and _WRITES.search(text))


def may_approve(script: str) -> bool:
    """Say whether it speaks of plans and their approval, and writes something."""
    text = code_of(script)
    return bool("approved" in text and _PLAN.search(text) and _WRITES.search(text))


def makes_automatic(script: str) -> bool:
    """Say whether it may switch a Subscription to Automatic, after which OLM waits for no approval."""
    text = code_of(script)
    return bool("installplanapproval" in text and "automatic" in text and _WRITES.search(text))


def reads_pin(script: str) -> bool:
    return "startingcsv" in code_of(script)


def code_of(script: str) -> str:
    return _MESSAGE.sub("", _COMMENT.sub("", script.lower()))


def is_hidden(script: str) -> bool:
    """Say whether the script leaves it open what is done to InstallPlans."""
    return not calls_kubectl(script) or bool(_PLAN.search(script.lower()))


def calls_kubectl(script: str) -> bool:
    return bool(re.search(r"\b(oc|kubectl)\s", script))


def approves_in(script: str, values: dict[str, str], own: str) -> tuple[str, ...]:
    """List where it approves. Where the commands that do so cannot be picked out, every command counts."""
    approving = _APPROVING_CALL.findall(script.replace("\\\n", " "))
    if not approving or _PROJECT.search(script) or _EVERY_NAMESPACE.search(script):
        return acts_in(script, values, own)
    return tuple(dict.fromkeys(each for call in approving for each in _named_in(call, script, values, own) or [own]))


def acts_in(script: str, values: dict[str, str], own: str) -> tuple[str, ...]:
    """List where its commands act. ANYWHERE stands for every namespace, and for one that cannot be told."""
    found = _named_in(script.replace("\\\n", " "), script, values, own)
    return tuple(dict.fromkeys(found or [values.get("NAMESPACE") or own]))


def _named_in(commands: str, script: str, values: dict[str, str], own: str) -> list[str]:
    found = []
    for word in (*_NAMESPACE_FLAG.findall(commands), *_PROJECT.findall(commands)):
        name = word.strip("${}(")
        if "$" not in word:
            found.append(word)
        elif name in values:
            found += values[name].replace(",", " ").split() or [own]
        else:
            assigned = sorted(set(re.findall(rf"""\b{re.escape(name)}=["']?([^\s"';]*)""", script)))
            found += [each if re.fullmatch(r"[-a-z0-9]+", each) else ANYWHERE for each in assigned or [ANYWHERE]]
    if _EVERY_NAMESPACE.search(commands):
        found.append(ANYWHERE)
    return found
