"""How preflights scale: with the size of a cluster, and with the number of collector pods. Needs root."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks import containers, large_cluster
from lab import ROOT, images, node
from lab.api import Object
from lab.cluster import Cluster, control_plane
from lab.processes import eventually, inherited, run

_SIZES = ((500, 2_000), (5_000, 20_000))
_ANALYZERS = {
    "clusterVersion": {"outcomes": [{"pass": {"when": ">= 1.20.0"}}]},
    "nodeResources": {"outcomes": [{"pass": {"when": "sum(memoryAllocatable) > 1Ti"}}]},
    # The costliest form: a result for every pod.
    "clusterPodStatuses": {
        "outcomes": [{"fail": {"when": "!= Healthy"}}, {"pass": {"message": "{{ .Name }} is well"}}]
    },
}


def main() -> None:
    if reason := node.why_unavailable():
        sys.exit(f"The benchmark {reason}.")
    image = images.build_wavegate()
    with tempfile.TemporaryDirectory() as folder:
        with node.cluster_with_node(Path(folder, "node")) as cluster:
            _pods_side_by_side(cluster)
        with control_plane(Path(folder, "large")) as cluster:
            _growth(cluster, image)


def _spec(analyzers: list[Object], collectors: list[Object]) -> str:
    return yaml.safe_dump(
        {
            "apiVersion": "troubleshoot.sh/v1beta2",
            "kind": "Preflight",
            "spec": {"collectors": collectors, "analyzers": analyzers},
        }
    )


def _pods_side_by_side(cluster: Cluster) -> None:
    node.load_image(cluster, images.BASE)
    eventually(lambda: cluster.api.within("default").all("ServiceAccount"), "the default account")
    cluster.grant(
        "default",
        "hook",
        [{"apiGroups": [""], "resources": ["pods", "pods/log"], "verbs": ["create", "get", "delete"]}],
    )
    environment = {**inherited(), **cluster.pod_environment("default", "hook")}

    def seconds(count: int) -> float:
        pods = [
            {"run": {"collectorName": f"p{each}", "image": images.BASE, "command": ["sh", "-c", "sleep 3; echo up"]}}
            for each in range(count)
        ]
        spec = _spec([{"textAnalyze": {"fileName": "*.log", "regex": "up", "outcomes": [{"pass": {}}]}}], pods)
        started_at = time.monotonic()
        run(sys.executable, "-m", "wavegate", "preflight", "-", stdin=spec, environment=environment)
        return time.monotonic() - started_at

    one, five = map(statistics.median, zip(*[(seconds(1), seconds(5)) for _ in range(3)], strict=True))
    print(
        f"\nPods of 3 s (median of 3): one takes {one:.1f} s and five {five:.1f} s, or {five / one:.2f} times.\n",
        flush=True,
    )


def _growth(cluster: Cluster, image: str) -> None:
    api = cluster.new_namespace("large")
    cluster.grant(
        "large",
        "hook",
        [{"apiGroups": [""], "resources": ["nodes", "pods", "events"], "verbs": ["list"]}],
        cluster_wide=True,
    )
    container = {**containers.container_of(ROOT / "kustomize/base/job.yaml"), "command": ["preflight", "/spec.yaml"]}
    spec = cluster.folder / "spec.yaml"
    print(
        "| Analyzer | Nodes | Pods | Requests | Seconds | Times the first | Peak MiB |\n|---|---|---|---|---|---|---|"
    )
    first: dict[str, float] = {}
    for before, (nodes, pods) in zip(((0, 0), *_SIZES), _SIZES, strict=False):
        large_cluster.grow(api, range(before[0], nodes), range(before[1], pods))
        for kind, analyzer in _ANALYZERS.items():
            spec.write_text(_spec([{kind: analyzer}], []))
            earlier = len(cluster.requests_by("large", "hook"))
            ended = containers.run(cluster, "large", image, container, {}, f"--volume={spec}:/spec.yaml:ro")
            requests = len(cluster.requests_by("large", "hook")) - earlier
            ratio = ended.seconds / first.setdefault(kind, ended.seconds)
            measured = f"{requests} | {ended.seconds:.1f} | {ratio:.1f} | {ended.peak_mib:.0f}"
            print(f"| {kind} | {nodes} | {pods} | {measured} |", flush=True)
    sizes = (
        len(json.dumps(each, separators=(",", ":"))) // 1024
        for each in (cluster.api.get("Node", "worker-00000"), api.get("Pod", "app-000000"))
    )
    print("\nAs JSON, a node is {} KiB and a pod {} KiB.".format(*sizes))


if __name__ == "__main__":
    main()
