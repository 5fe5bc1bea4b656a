"""A hook with nothing to do and no pin of its own: its CPU beside bare Python's, and its wait for Argo CD."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.hook import ONE_REQUEST
from lab import ROOT
from lab.cluster import control_plane, set_up_rules, shipped_rules
from lab.stand_in import crds
from lab.stand_in.controller import StandIn

_ROUNDS = 41
_HOOK = [str(Path(sys.executable).with_name("wavegate"))]
_POD = {"restartPolicy": "Never", "containers": [{"name": "wavegate", "image": "wavegate"}]}


def main() -> None:
    compileall.compile_dir(ROOT / "app", quiet=1)
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        crds.install(cluster.api)
        olm = StandIn(cluster.new_namespace("idle"))
        olm.add_operator_group()
        olm.install("alpha.v1.0.0")
        cluster.grant("idle", "hook", [*shipped_rules(), *set_up_rules()])
        environment = {**cluster.pod_environment("idle", "hook"), "WAVEGATE_SUBSCRIPTIONS": "alpha"}

        print("| The pod starts after, s | The hook ends, s after its Job's creation |\n|---|---|")
        for delay in (0, 2, 4, 6):
            environment["HOOK_JOB"] = f"hook-{delay}"
            created_at = time.monotonic()
            olm.api.create("Job", environment["HOOK_JOB"], spec={"template": {"spec": _POD}})
            time.sleep(delay)
            _cpu_of(_HOOK, environment)
            print(f"| {delay} | {time.monotonic() - created_at:.1f} |")

        bare = [sys.executable, "-c", ONE_REQUEST]
        rounds = [(_cpu_of(bare, environment), _cpu_of(_HOOK, environment)) for _ in range(_ROUNDS)]
        floor, ours = map(statistics.median, zip(*rounds, strict=True))
        writes = [each for each in cluster.requests_by("idle", "hook") if each["verb"] not in ("get", "list", "watch")]
        print(f"\nCPU, median of {_ROUNDS}: {ours * 1000:.0f} ms, {ours / floor:.2f} times bare Python's")
        print(f"Writes: {len(writes)}")


def _cpu_of(command: list[str], environment: dict[str, str]) -> float:
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command[0]} ended with {process.returncode}")
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
