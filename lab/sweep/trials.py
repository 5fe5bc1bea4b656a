"""One scene under one disturbance."""

import contextlib
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from lab.management import Management
from lab.processes import inherited
from lab.proxy import Fault, Request, proxy
from lab.sweep.scenes import ACCOUNT, Scene, Stage

_DEADLINE_SECONDS = 60
_OVERRUN_SECONDS = 3
_REQUEST_SECONDS = 2


class Event(StrEnum):
    NONE = "nothing"
    NEW_TOKEN = "token rotated"
    RESTART = "API server restarted"
    SIGTERM = "SIGTERM"
    SIGKILL = "SIGKILL"
    TWIN = "two hooks"
    PLAN_REPLACED = "plan replaced"
    PLAN_EDITED = "plan edited"


class Disturbance(NamedTuple):
    what: Fault | Event
    at: int = 0
    """Which request, counting only writes or watches for what concerns only those."""

    def concerns(self, request: Request) -> bool:
        if self.what is Fault.EXPIRED:
            return request.is_watch
        return request.is_write or self.what not in AT_WRITES


class Outcome(NamedTuple):
    problem: str
    struck: bool
    """A run may make fewer requests than the undisturbed one did, and so never come to the chosen one."""
    requests: list[Request]


AT_WRITES = (Fault.LOST_REPLY, Event.SIGTERM, Event.SIGKILL, Event.PLAN_REPLACED, Event.PLAN_EDITED, Event.RESTART)


def disturbances(undisturbed: list[Request]) -> Iterator[Disturbance]:
    writes = [each for each in undisturbed if each.is_write]
    for what in (*Fault, Event.NEW_TOKEN, Event.SIGTERM, Event.SIGKILL):
        count = sum(map(Disturbance(what).concerns, undisturbed))
        yield from (Disturbance(what, at) for at in range(1, count + 1) if what is not Fault.UNAUTHORIZED)
    yield from (Disturbance(Event.TWIN, at) for at in range(1, len(undisturbed) + 1, 4))
    yield from (Disturbance(Event.RESTART, at) for at in range(1, len(writes) + 1, 4))
    if writes and writes[0].method == "PATCH" and "/installplans/" in writes[0].target:
        yield from (Disturbance(what, 1) for what in (Event.PLAN_REPLACED, Event.PLAN_EDITED))


def run(management: Management, stage: Stage, disturbance: Disturbance) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, stage(management, Path(folder)) as scene:
        trial = _Trial(management, scene, disturbance)
        with proxy(management.cluster, trial.before, trial.after) as through:
            try:
                problem = trial.play(through)
            finally:
                for process in trial.processes:
                    process.kill()
                    process.communicate()
    return Outcome(problem, trial.struck, trial.requests)


class _Trial:
    def __init__(self, management: Management, scene: Scene, disturbance: Disturbance) -> None:
        self.cluster, self.scene, self.disturbance = management.cluster, scene, disturbance
        self.requests: list[Request] = []
        self.processes: list[subprocess.Popen[str]] = []
        self.struck = False
        self._counted: list[Request] = []
        self._lock = threading.Lock()
        self._revoked = ""
        self._api = management.api.within(scene.namespace)
        self._api.create(
            "Pod", ACCOUNT, spec={"serviceAccountName": ACCOUNT, "containers": [{"name": "a", "image": "a"}]}
        )
        self._environment = {**inherited(), **self.cluster.pod_environment(scene.namespace, ACCOUNT)}
        self._token_file = Path(self._environment["WAVEGATE_SERVICE_ACCOUNT_DIR"], "token")
        self._issue_token()

    def play(self, through: dict[str, str]) -> str:
        self._environment |= through
        self._start()
        what, expected = self.disturbance.what, (self.scene.exit_code, self.scene.verdict)
        if what in (Event.SIGTERM, Event.SIGKILL):
            stopped = (143, "SIGTERM") if what is Event.SIGTERM else (-signal.SIGKILL, "")
            # With the write made, it may be past the point at which a signal stops it.
            if (problem := self._ending(0, *stopped)) and self._ending(0, *expected):
                return problem
            self._start()
            problem = self._ending(1, *expected)
        else:
            problem = self._ending(0, *expected)
            problem = problem or (self._ending(1, *expected) if len(self.processes) > 1 else "")
        # A hook may end before the API server has finished restarting.
        with self._lock:
            return problem or self.scene.problem(what is Event.SIGKILL)

    def before(self, request: Request) -> Fault | None:
        what = self.disturbance.what
        with self._lock:
            self.requests.append(request)
            self._counted += [request] * self.disturbance.concerns(request)
            if self._is_chosen(request):
                self.struck = True
                if isinstance(what, Fault):
                    return what
                self._meddle(request)
        return Fault.UNAUTHORIZED if request.authorization == self._revoked else None

    def after(self, request: Request) -> None:
        if self._is_chosen(request) and (what := self.disturbance.what) in (Event.SIGTERM, Event.SIGKILL):
            self.processes[0].send_signal(signal.Signals[what])

    def _is_chosen(self, request: Request) -> bool:
        return self._counted[self.disturbance.at - 1 : self.disturbance.at] == [request]

    def _meddle(self, request: Request) -> None:
        what = self.disturbance.what
        if what is Event.NEW_TOKEN:
            self._revoked = request.authorization
            self._issue_token()
        elif what is Event.RESTART:
            with self.scene.olm.paused if self.scene.olm else contextlib.nullcontext():
                self.cluster.restart_api_server()
        elif what is Event.TWIN:
            self._start()
        elif what in (Event.PLAN_REPLACED, Event.PLAN_EDITED):
            self._slip_in_a_stranger(
                request.target.partition("?")[0].rpartition("/")[2], anew=what is Event.PLAN_REPLACED
            )

    def _slip_in_a_stranger(self, name: str, *, anew: bool) -> None:
        plan = self._api.get("InstallPlan", name)
        plan["spec"]["clusterServiceVersionNames"].append("solo.v1.0.0")
        if not anew:
            self._api.call("PUT", self._api.path("InstallPlan", name), plan)
            return
        assert self.scene.olm
        with self.scene.olm.paused:
            self._api.delete("InstallPlan", name)
            self._api.create("InstallPlan", name, spec=plan["spec"])
            self._api.set_status("InstallPlan", name, **plan["status"])

    def _issue_token(self) -> None:
        """Bound to a pod, as the kubelet's are, and put in place whole."""
        spec = {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": ACCOUNT}}
        token = self._api.call("POST", self._api.path("ServiceAccount", ACCOUNT, "token"), {"spec": spec})["status"][
            "token"
        ]
        (fresh := self._token_file.with_name("fresh")).write_text(token)
        fresh.replace(self._token_file)

    def _start(self) -> None:
        limits = [f"--timeout={_DEADLINE_SECONDS}", f"--request-timeout={_REQUEST_SECONDS}"]
        command = [sys.executable, "-m", "wavegate", *self.scene.arguments, *limits]
        self.processes.append(
            subprocess.Popen(
                command, env=self._environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
        )

    def _ending(self, index: int, exit_code: int, verdict: str) -> str:
        process = self.processes[index]
        try:
            log = process.communicate(timeout=_DEADLINE_SECONDS + _OVERRUN_SECONDS)[1]
        except subprocess.TimeoutExpired:
            return "outlived its deadline"
        last = ["", *log.splitlines()][-1]
        as_expected = process.returncode == exit_code and verdict in last and "Traceback" not in log
        return "" if as_expected else f"exit {process.returncode}: {last}"
