"""Runs a Job's container under podman, with the command, variables and limits that its manifest gives it."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import yaml

from lab.api import Object
from lab.cluster import Cluster
from lab.images import podman
from wavegate.rules.quantities import parse_quantity

_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Ended(NamedTuple):
    started_at: float
    """Unix time."""
    seconds: float
    peak_mib: float
    """Resident memory of its largest process."""


def container_of(manifest: Path) -> Object:
    job = next(each for each in yaml.safe_load_all(manifest.read_text()) if each and each["kind"] == "Job")
    container: Object = job["spec"]["template"]["spec"]["containers"][0]
    return container


def run(
    cluster: Cluster, namespace: str, image: str, container: Object, variables: dict[str, str], *options: str
) -> Ended:
    limits = container["resources"]["limits"]
    # The only reference that these Jobs make is to their own namespace.
    environment = {each["name"]: each.get("value", namespace) for each in container["env"]}
    environment |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(cluster.port), **variables}
    identifier = podman(
        "create",
        "--network=host",
        "--read-only",
        "--read-only-tmpfs=false",
        "--cap-drop=ALL",
        f"--cpus={float(parse_quantity(limits['cpu']))}",
        f"--memory={parse_quantity(limits['memory'])}",
        f"--volume={cluster.pod_credentials(namespace, 'hook')}:{_ACCOUNT}:ro",
        *(f"--env={name}={value}" for name, value in environment.items()),
        *options,
        image,
        *container.get("command", ()),
    ).strip()
    try:
        # The runtime's own set-up also runs under the CPU limit; do it before the clock starts.
        podman("init", identifier)
        pid = _state(identifier)["Pid"]
        podman("start", identifier)
        peak = max(_resident_peaks(pid), default=0.0)
        if podman("wait", identifier).strip() != "0":
            raise RuntimeError(f"{image} failed: {podman('logs', identifier)}")
        state = _state(identifier)
    finally:
        podman("rm", "--force", identifier)
    started_at, finished_at = (datetime.fromisoformat(state[key]).timestamp() for key in ("StartedAt", "FinishedAt"))
    return Ended(started_at, finished_at - started_at, peak)


def _state(identifier: str) -> Object:
    state: Object = json.loads(podman("inspect", identifier))[0]["State"]
    return state


def _resident_peaks(pid: int) -> Iterator[float]:
    while Path(f"/proc/{pid}").exists():
        family = [pid]
        for member in family:
            with contextlib.suppress(OSError):
                family += map(int, Path(f"/proc/{member}/task/{member}/children").read_text().split())
                status = Path(f"/proc/{member}/status").read_text()
                if "runc" not in status and (peak := re.search(r"VmHWM:\s*(\d+)", status)):
                    yield int(peak[1]) / 1024
        time.sleep(0.02)
