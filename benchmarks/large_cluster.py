"""Nodes and pods with the size and shape of those of a busy cloud cluster."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from lab.api import Api, Object

_TIME = "2026-01-01T00:00:00Z"


def grow(api: Api, nodes: range, pods: range) -> None:
    def add_pod(index: int) -> None:
        manifest = _pod(index)
        api.add(manifest)
        api.set_status("Pod", manifest["metadata"]["name"], **manifest["status"])

    everywhere = api.within("")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: everywhere.add(_node(index)), nodes))
        list(pool.map(add_pod, pods))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _node(index: int) -> Object:
    name = f"worker-{index:05}"
    labels = {f"example.com/label-{each}": f"value-{each}" for each in range(18)} | {"kubernetes.io/hostname": name}
    amounts = {"cpu": "16", "memory": f"{64_000_000 + index}Ki", "pods": "250", "ephemeral-storage": "120Gi"}
    conditions = [
        {
            "type": kind,
            "status": str(kind == "Ready"),
            "reason": f"Kubelet{kind}",
            "lastHeartbeatTime": _TIME,
            "lastTransitionTime": _TIME,
        }
        for kind in ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
    ]
    cached = [
        {
            "names": [
                f"registry.example.com/team/app-{each}@sha256:{_digest(each)}",
                f"registry.example.com/team/app-{each}:1.0",
            ],
            "sizeBytes": 10**8,
        }
        for each in range(50)
    ]
    return {
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": labels,
            "annotations": {f"example.com/note-{each}": _digest(index, each) for each in range(10)},
        },
        "spec": {"providerID": f"aws:///zone/i-{_digest(index)[:17]}"},
        "status": {"capacity": amounts, "allocatable": amounts, "conditions": conditions, "images": cached},
    }


def _pod(index: int) -> Object:
    containers = [
        {
            "name": name,
            "image": f"registry.example.com/team/{name}@sha256:{_digest(name)}",
            "env": [{"name": f"SETTING_{each}", "value": _digest(index, each)[:32]} for each in range(12)],
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "512Mi"}},
            "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
        }
        for name in ("app", "proxy")
    ]
    statuses = [
        {
            "name": each["name"],
            "ready": True,
            "image": each["image"],
            "imageID": each["image"],
            "state": {"running": {"startedAt": _TIME}},
        }
        for each in containers
    ]
    conditions = [
        {"type": kind, "status": "True", "lastTransitionTime": _TIME}
        for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    ]
    return {
        "kind": "Pod",
        "metadata": {"name": f"app-{index:06}", "labels": {f"example.com/label-{each}": "value" for each in range(6)}},
        "spec": {"serviceAccountName": "hook", "containers": containers},
        "status": {"phase": "Running", "conditions": conditions, "containerStatuses": statuses},
    }
