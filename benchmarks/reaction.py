"""How soon a plan is approved once it can be, and what waiting costs, with no CPU limit."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from benchmarks import metering
from lab.cluster import Cluster, control_plane
from lab.processes import eventually, inherited
from lab.stand_in import catalog, crds
from lab.stand_in.catalog import Catalog, Release
from lab.stand_in.controller import StandIn

_ROUNDS = 9
_IDLE_SECONDS = 70
"""Long enough for every watch to be renewed once."""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        crds.install(cluster.api)
        metering.make_admin(cluster)
        print("| Bundle | Median, ms | Slowest, ms |\n|---|---|---|")
        for count in (0, 5, 20):
            delays = [1000 * _delay(cluster, f"n{count}-{turn}", count) for turn in range(_ROUNDS)]
            print(
                f"| A CSV and {count} CRDs of 40 KiB | {statistics.median(delays):.0f} | {max(delays):.0f} |",
                flush=True,
            )
        with _waiting(cluster, "idle", 0) as (_, _, process):
            before = _cpu_seconds(process.pid)
            time.sleep(_IDLE_SECONDS)
            print(f"\nWaiting for {_IDLE_SECONDS} s took {1000 * (_cpu_seconds(process.pid) - before):.0f} ms of CPU.")


def _delay(cluster: Cluster, namespace: str, crd_count: int) -> float:
    with _waiting(cluster, namespace, crd_count) as (olm, plan, _):
        started_at = time.time()
        olm.api.set_status("InstallPlan", plan, phase="RequiresApproval")
        time.sleep(1)

        def approvals() -> list[str]:
            entries = cluster.requests_by("default", "hook")
            return [
                each["requestReceivedTimestamp"]
                for each in entries
                if each["verb"] == "patch" and plan in each["requestURI"]
            ]

        return datetime.fromisoformat(eventually(approvals, "the approval")[0]).timestamp() - started_at


@contextmanager
def _waiting(
    cluster: Cluster, namespace: str, crd_count: int
) -> Iterator[tuple[StandIn, str, subprocess.Popen[bytes]]]:
    """An upgrade whose plan lacks only its phase. It points to a gzipped ConfigMap, and its CRDs are live."""
    fields = {
        f"field{each}": {"type": "string", "description": "A sentence about this field. " * 5} for each in range(200)
    }
    objects = tuple(catalog.crd(f"kind{each}s", properties=fields) for each in range(crd_count))
    releases = [
        Release("op", "1.0.0", "op.v1", objects=objects),
        Release("op", "1.1.0", "op.v2", "op.v1", objects=objects),
    ]
    olm = StandIn(cluster.new_namespace(namespace), Catalog(releases))
    olm.add_operator_group()
    olm.install("op.v1")
    olm.pin("op", "op.v2")
    plan = olm.plan_for("op.v2")
    olm.api.set_status("InstallPlan", plan, phase=None)
    command = [sys.executable, "-m", "wavegate", "approve", "-n", namespace, "--expect=op.v2", "--grace=5m"]
    environment = {**inherited(), **cluster.pod_environment("default", "hook")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1.5)
            yield olm, plan, process
        finally:
            process.kill()


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    main()
