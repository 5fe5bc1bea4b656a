"""The time and peak memory of a command, and kubectl to hold it against."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lab.cluster import Cluster
from lab.processes import inherited, run
from lab.programs import program
from lab.tools import search_path

# A child's peak starts from its parent's size, so a small process stands between.
_METER = (
    "import resource, subprocess, sys;"
    "done = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL);"
    "assert done.returncode == int(sys.argv[1]), f'exit {done.returncode}';"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)"
)


class Cost(NamedTuple):
    seconds: float
    peak_mib: float
    cpu_seconds: float


def make_admin(cluster: Cluster) -> None:
    """Both tools run under one ServiceAccount, so that the server treats them alike."""
    cluster.grant("default", "hook", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}], cluster_wide=True)


def kubectl(cluster: Cluster, *commands: Sequence[str | Path]) -> Cost:
    connection: list[str | Path] = [
        program("kubectl"),
        f"--kubeconfig={cluster.kubeconfig}",
        f"--cache-dir={cluster.folder}/kubectl",
        f"--token={cluster.token('default', 'hook')}",
    ]
    costs = [_measured([*connection, *command], {}) for command in commands]
    return Cost(
        sum(each.seconds for each in costs),
        max(each.peak_mib for each in costs),
        sum(each.cpu_seconds for each in costs),
    )


def wavegate(cluster: Cluster, *arguments: str | Path) -> Cost:
    return _measured([sys.executable, "-m", "wavegate", *arguments], cluster.pod_environment("default", "hook"))


def offline_environment() -> dict[str, str]:
    return {**inherited(), "PATH": search_path()}


def offline(*arguments: str | Path, environment: dict[str, str] | None = None) -> Cost:
    return _measured([sys.executable, "-m", "wavegate", *arguments], offline_environment() | (environment or {}))


def refusal(environment: dict[str, str], *arguments: str | Path) -> Cost:
    """Of Python with these arguments, which must exit 2."""
    return _measured([sys.executable, *arguments], environment, exit_code=2)


def print_comparison(theirs: Sequence[Cost], ours: Sequence[Cost]) -> None:
    print("| Run | kubectl, s | wavegate, s | Ratio | kubectl, peak MiB | wavegate, peak MiB |\n" + "|---" * 6 + "|")
    for label, other, own in zip(("Install", "Nothing to change"), theirs, ours, strict=True):
        times = f"{other.seconds:.1f} | {own.seconds:.1f} | {own.seconds / other.seconds:.2f}"
        print(f"| {label} | {times} | {other.peak_mib:.0f} | {own.peak_mib:.0f} |")


def _measured(command: Sequence[str | Path], environment: dict[str, str], exit_code: int = 0) -> Cost:
    started_at = time.monotonic()
    peak_kib, cpu = run(
        sys.executable, "-Sc", _METER, str(exit_code), *command, environment={**inherited(), **environment}
    ).split()
    return Cost(time.monotonic() - started_at, int(peak_kib) / 1024, float(cpu))
