"""A stand-in for the Job controller and the kubelet: it runs wavegate's Jobs as local processes. It makes no pods."""

import base64
import contextlib
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from lab.api import Api, ApiError, Object
from lab.cluster import Cluster
from lab.processes import inherited, repeating, running
from lab.stand_in.objects import now

UNPULLABLE = "missing"
"""An image with this word in its name cannot be pulled."""

_POLL_SECONDS = 0.2
_STARTING_SECONDS = 1.0
"""No real pod starts sooner."""
_PAST_DEADLINE = "Job was active longer than specified deadline"


def logs_in(cluster_folder: Path) -> set[Path]:
    """One for each Job that there has been."""
    return set(cluster_folder.glob("jobs/*/log"))


class Jobs:
    def __init__(self, cluster: Cluster) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        """The latest of each namespace."""
        self._cluster = cluster
        self._runs: dict[str, tuple[threading.Event, Future[None]]] = {}
        self._executor = ThreadPoolExecutor(32)

    @contextlib.contextmanager
    def running(self) -> Iterator["Jobs"]:
        with self._executor:
            try:
                with repeating(self._follow_jobs, _POLL_SECONDS):
                    yield self
            finally:
                for is_deleted, _ in self._runs.values():
                    is_deleted.set()

    def _follow_jobs(self) -> None:
        jobs = [each for each in self._cluster.api.listed("Job") if "deletionTimestamp" not in each["metadata"]]
        by_uid = {each["metadata"]["uid"]: each for each in jobs}
        for uid in self._runs.keys() - by_uid.keys():
            is_deleted, run = self._runs.pop(uid)
            is_deleted.set()
            run.result()
        for uid in by_uid.keys() - self._runs.keys():
            is_deleted = threading.Event()
            self._runs[uid] = is_deleted, self._executor.submit(self._run, by_uid[uid], is_deleted)

    def _run(self, job: Object, is_deleted: threading.Event) -> None:
        api, spec = self._cluster.api.within(job["metadata"]["namespace"]), job["spec"]
        started, ends_at = now(), time.monotonic() + spec.get("activeDeadlineSeconds", threading.TIMEOUT_MAX)
        log = self._cluster.folder / "jobs" / job["metadata"]["uid"] / "log"
        log.parent.mkdir(parents=True)
        is_deleted.wait(_STARTING_SECONDS)
        failure = self._attempts(api, spec, log, lambda: is_deleted.wait(_POLL_SECONDS) or time.monotonic() > ends_at)
        if is_deleted.is_set():
            return
        kinds = ("FailureTarget", "Failed") if failure else ("SuccessCriteriaMet", "Complete")
        conditions = [{"type": kind, "status": "True", "message": failure} for kind in kinds]
        status = {"startTime": started, "completionTime": None if failure else now(), "conditions": conditions}
        with contextlib.suppress(ApiError):
            api.set_status("Job", job["metadata"]["name"], **status)

    def _attempts(self, api: Api, spec: Object, log: Path, pause: Callable[[], bool]) -> str:
        """Return why the Job failed, if it did. `pause` is true once the Job is deleted or past its deadline."""
        rules = spec.get("podFailurePolicy", {}).get("rules", ())
        final = [code for rule in rules if rule["action"] == "FailJob" for code in rule["onExitCodes"]["values"]]
        for _ in range(spec.get("backoffLimit", 6) + 1):
            while not (started := self._prepare(api, spec["template"], log.parent)):
                if pause():
                    return _PAST_DEADLINE
            with running(started[0], log, started[1]) as process:
                self.processes[api.namespace] = process
                while process.poll() is None:
                    if pause():
                        process.terminate()
                        process.wait()
                        return _PAST_DEADLINE
            if process.returncode == 0:
                return ""
            if process.returncode in final:
                return f"Container wavegate failed with exit code {process.returncode}"
        return "Job has reached the specified backoff limit"

    def _prepare(self, api: Api, pod: Object, root: Path) -> tuple[list[str], dict[str, str]] | None:
        """Give the command and its variables, or None while the pod could not start."""
        [container] = pod["spec"]["containers"]
        if UNPULLABLE in container["image"]:
            return None
        try:
            account = self._cluster.pod_environment(api.namespace, pod["spec"]["serviceAccountName"])
            mounts = _mount(api, pod, root)
        except ApiError:
            return None

        def local(text: str) -> str:
            """Volumes are below `root`, so a path that leads to one, or into one, has to be moved there too."""
            is_mounted = any(f"{each}/".startswith(f"{text}/") or text.startswith(f"{each}/") for each in mounts)
            return f"{root}{text}" if text.startswith("/") and is_mounted else text

        variables = _variables(pod, container)
        if local("/preflights") != "/preflights" and "WAVEGATE_CONFIG" not in variables and "command" not in container:
            variables.setdefault("WAVEGATE_PREFLIGHTS", "/preflights")
        name, *arguments = container.get("command", ["wavegate"]) + container.get("args", [])
        command = [str(Path(sys.executable).with_name(name)), *map(local, arguments)]
        return command, {**inherited("TZ"), **account, **{key: local(value) for key, value in variables.items()}}


def _variables(pod: Object, container: Object) -> dict[str, str]:
    found: dict[str, str] = {}
    for variable in container.get("env", []):
        if (field := _field(pod, variable.get("valueFrom", {}))) is not None:
            found[variable["name"]] = field
        else:
            text = variable.get("value", "")
            found[variable["name"]] = re.sub(r"\$\((\w+)\)", lambda match: found.get(match[1], match[0]), text)
    return found


def _field(pod: Object, source: Object) -> str | None:
    entry = re.fullmatch(r"metadata\.(annotations|labels)\['(.*)'\]", source.get("fieldRef", {}).get("fieldPath", ""))
    return entry and pod["metadata"].get(entry[1], {}).get(entry[2], "")


def _mount(api: Api, pod: Object, root: Path) -> list[str]:
    """Write the volumes below `root`, and return where the container expects them."""
    volumes = {each["name"]: each for each in pod["spec"].get("volumes", [])}
    mounts = pod["spec"]["containers"][0].get("volumeMounts", [])
    for mount in mounts:
        for name, content in _files(api, pod, volumes[mount["name"]]).items():
            if mount.get("subPath", name) == name:
                file = Path(f"{root}{mount['mountPath']}", "" if "subPath" in mount else name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
    return [each["mountPath"] for each in mounts]


def _files(api: Api, pod: Object, volume: Object) -> dict[str, bytes]:
    if source := volume.get("downwardAPI"):
        return {each["path"]: (_field(pod, each) or "").encode() for each in source["items"]}
    if source := volume.get("secret"):
        text, encoded = {}, api.get("Secret", source["secretName"]).get("data", {})
    else:
        source = volume["configMap"]
        config_map = api.get("ConfigMap", source["name"])
        text, encoded = config_map.get("data", {}), config_map.get("binaryData", {})
    files = {key: value.encode() for key, value in text.items()}
    files |= {key: base64.b64decode(value) for key, value in encoded.items()}
    return {each["path"]: files[each["key"]] for each in source["items"]} if "items" in source else files
