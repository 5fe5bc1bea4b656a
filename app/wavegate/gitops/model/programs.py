"""Runs kustomize and Helm, each time on a copy of just the files that it needs, so that no run can touch the user's."""

import hashlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from wavegate.core.errors import UsageError

TIME_LIMIT = 300
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""A git hook sets these, and they would lead any other call of git to its repository."""

_COMMANDS = {
    "kustomize": (("kustomize", "build"), ("kubectl", "kustomize"), ("oc", "kustomize")),
    "helm": (("helm", "template"),),
}
_HOW_TO_GET = {
    "kustomize": "kustomize, kubectl or oc; install one (https://kubectl.docs.kubernetes.io/installation/kustomize/)",
    "helm": "helm; install it (https://helm.sh/docs/intro/install/)",
}
_GO_DEFAULTS = {"GOGC": "400", "GOMEMLIMIT": "1GiB"}
"""Otherwise half of a small build's CPU goes on collecting garbage."""


class Task(NamedTuple):
    program: str
    arguments: tuple[str, ...]
    files: dict[str, bytes]
    """By their absolute paths."""
    links: dict[str, str]

    @property
    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(repr((self.program, self.arguments, self.links)).encode())
        for path, data in self.files.items():
            digest.update(f"{path!r} {len(data)} ".encode() + data)
        return digest.digest()


class TaskOutcome(NamedTuple):
    output: bytes = b""
    complaint: str = ""
    """Empty unless it failed. Its paths are those of the user's files."""


_done: dict[bytes, TaskOutcome] = {}
"""An edit is proved by reading the repository again, and most of its roots are then the same."""


def inside(path: str) -> str:
    """Spell a path as an argument of a task."""
    return os.curdir + os.path.abspath(path)


def command_for(program: str, root: str) -> list[str]:
    for name, verb in _COMMANDS[program]:
        if path := shutil.which(name):
            return [os.path.abspath(path), verb]
    raise UsageError(f"building {root} needs {_HOW_TO_GET[program]}, or pipe the built manifests into wavegate lint -")


def run_all(tasks: Sequence[Task]) -> list[TaskOutcome]:
    keys = [each.fingerprint for each in tasks]
    new = {key: task for key, task in zip(keys, tasks, strict=True) if key not in _done}
    runner = _Runner()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            _done.update(zip(new, pool.map(runner.run, new.values()), strict=True))
        finally:
            runner.stop()
    return [_done[each] for each in keys]


class _Runner:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill(process)

    def run(self, task: Task) -> TaskOutcome:
        try:
            with tempfile.TemporaryDirectory(prefix="wavegate-") as temporary:
                _lay_out(task, copy := os.path.realpath(temporary))
                output, complaint = self._run_in(copy, [*command_for(task.program, "it"), *task.arguments])
        except OSError as error:
            raise UsageError(f"{task.program} cannot be run in a temporary folder: {error.strerror}") from error
        return TaskOutcome(output, complaint.replace(copy, ""))

    def _run_in(self, copy: str, command: list[str]) -> TaskOutcome:
        environment = _GO_DEFAULTS | {name: value for name, value in os.environ.items() if name not in GIT_LOCATIONS}
        # Helm finds no plugin there, and what is cloned goes with the copy.
        environment |= {"HELM_PLUGINS": os.path.join(copy, ".plugins"), "TMPDIR": copy, "GIT_TERMINAL_PROMPT": "0"}
        pipe = subprocess.PIPE
        with self._lock:
            if self._is_stopped:
                return TaskOutcome(complaint="stopped")
            process = subprocess.Popen(
                command,
                cwd=copy,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
            self._running.add(process)
        with process:
            try:
                output, errors = process.communicate(timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                _kill(process)
                return TaskOutcome(complaint=f"it did not end within {TIME_LIMIT} seconds")
            finally:
                with self._lock:
                    self._running.remove(process)
        if process.returncode:
            return TaskOutcome(complaint=errors.decode(errors="replace").strip() or f"exit code {process.returncode}")
        return TaskOutcome(output)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With the git or helm that it started."""
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)


def _lay_out(task: Task, copy: str) -> None:
    for path, data in task.files.items():
        os.makedirs(copy + os.path.dirname(path), exist_ok=True)
        with open(copy + path, "wb") as file:
            file.write(data)
    for link, target in sorted(task.links.items()):
        if not os.path.lexists(copy + link):
            os.makedirs(copy + os.path.dirname(link), exist_ok=True)
            os.symlink(copy + target, copy + link)
