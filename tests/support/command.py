"""Runs the installed command in a process of its own, as a user does."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.processes import eventually, inherited
from tests.support.specs import preflight

PROGRAM = Path(sys.executable).with_name("wavegate")


class Run:
    def __init__(self, arguments, environment, program=PROGRAM, stdin=""):
        self._folder = tempfile.TemporaryDirectory()
        self._files = {name: Path(self._folder.name, name) for name in ("stdout", "stderr", "termination")}
        self._files["termination"].touch()
        environment = {
            "WAVEGATE_TERMINATION_LOG": str(self._files["termination"]),
            "HOME": self._folder.name,
            **inherited(),
            **environment,
        }
        with self._files["stdout"].open("w") as stdout, self._files["stderr"].open("w") as stderr:
            self.process = subprocess.Popen(
                [program, *map(str, arguments)], env=environment, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr
            )

        with self.process.stdin:
            self.process.stdin.write(stdin.encode())

    stdout = property(lambda self: self._files["stdout"].read_text())
    log = property(lambda self: self._files["stderr"].read_text())
    verdict = property(lambda self: self._files["termination"].read_text())

    def logs(self, text):
        eventually(lambda: text in self.log or self.process.poll() is not None, f"{text!r} in the log")
        assert text in self.log, self.log

    def ends(self, exit_code, *fragments):
        """Checks the exit code, the verdict's contents, and what holds for every run."""
        assert self.process.wait(timeout=90) == exit_code, self.log
        assert "Traceback" not in self.log
        assert "\n" not in self.verdict
        last = self.log.splitlines()[-1]
        assert self.verdict
        assert self.verdict in (json.loads(last)["event"] if last.startswith("{") else last)
        for fragment in fragments:
            assert fragment in self.verdict, self.log
        return self

    def messages(self, level):
        return [item["message"] for item in json.loads(self.stdout).get(level, [])]

    def stop(self):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


class Wavegate:
    def __init__(self, environment, cluster=None, namespace="", account=""):
        self.environment = {"WAVEGATE_TIMEOUT": "60", "WAVEGATE_SETTLE": "0", "WAVEGATE_FORMAT": "json", **environment}
        self.cluster = cluster
        self.namespace = namespace
        self.account = account
        self._runs = []

    def __call__(self, *arguments, **variables):
        self._runs.append(Run(arguments, {**self.environment, **variables}))
        return self._runs[-1]

    def preflight(self, *arguments, stdin="", **variables):
        """The program of that name, with its own default format."""
        environment = {**self.environment, "WAVEGATE_FORMAT": "", **variables}
        self._runs.append(Run(arguments, environment, PROGRAM.with_name("preflight"), stdin))
        return self._runs[-1]

    def check(self, *analyzers, **spec):
        return self.preflight("-", stdin=preflight(*analyzers, **spec))

    def requests(self):
        """(verb, resource) of each, from the API server's audit log."""
        entries = self.cluster.requests_by(self.namespace, self.account)
        return [(entry["verb"], entry.get("objectRef", {}).get("resource", entry["requestURI"])) for entry in entries]

    def writes(self):
        """An access review is a question, and stores nothing."""
        sent = [each for each in self.requests() if each != ("create", "selfsubjectaccessreviews")]
        return [(verb, resource) for verb, resource in sent if verb not in ("get", "list", "watch")]

    def writes_but_events(self):
        """A refusal leaves an Event, and nothing else."""
        return [each for each in self.writes() if each != ("create", "events")]

    def stop(self):
        for run in self._runs:
            run.stop()
