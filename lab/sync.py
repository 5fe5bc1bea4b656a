"""A stand-in for an Argo CD sync. It keeps Argo CD's order, and waits for nothing but hook Jobs."""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

import yaml

from lab.api import Object
from lab.cluster import Cluster
from lab.processes import eventually

_PHASES = ("PreSync", "Sync", "PostSync")
_KINDS = (
    *("Namespace", "NetworkPolicy", "ServiceAccount", "Secret", "ConfigMap"),
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Job"),
)
"""Custom kinds come after all of these, so a hook's Job is there before the Subscription of its wave."""


class SyncError(Exception):
    pass


def sync(cluster: Cluster, kustomization: Path, applying: Callable[[Object], None] = lambda _: None) -> None:
    """`applying` sees, and may change, each manifest just before it is applied."""
    manifests = sorted(yaml.safe_load_all(cluster.kubectl("kustomize", kustomization)), key=_order)
    for _, members in itertools.groupby(manifests, lambda each: _order(each)[:2]):
        jobs = []
        for manifest in members:
            applying(manifest)
            if manifest["kind"] == "Job":
                cluster.kubectl(
                    "delete", "--ignore-not-found", "--cascade=foreground", "-f", "-", stdin=json.dumps(manifest)
                )
                jobs.append(manifest["metadata"])
            cluster.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))
        for job in jobs:
            _await(cluster, job["namespace"], job["name"])


def _order(manifest: Object) -> tuple[int, int, int]:
    annotations, kind = manifest["metadata"].get("annotations", {}), manifest["kind"]
    return (
        _PHASES.index(annotations.get("argocd.argoproj.io/hook", "Sync")),
        int(annotations.get("argocd.argoproj.io/sync-wave", 0)),
        _KINDS.index(kind) if kind in _KINDS else len(_KINDS),
    )


def _await(cluster: Cluster, namespace: str, name: str) -> None:
    api = cluster.api.within(namespace)

    def ending() -> Object | None:
        conditions = api.get("Job", name).get("status", {}).get("conditions", [])
        return next((each for each in conditions if each["type"] in ("Complete", "Failed")), None)

    if (condition := eventually(ending, f"Job {name}", seconds=120))["type"] == "Failed":
        raise SyncError(f"{condition['message']}\n{cluster.kubectl('-n', namespace, 'logs', f'job/{name}')}")
