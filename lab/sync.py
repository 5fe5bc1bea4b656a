"""A stand-in for an Argo CD sync, with its engine's order and its rules on waiting and health.

Of all kinds, only Jobs and Subscriptions have a health here. It prunes nothing and never retries.
"""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

import yaml

from lab import health
from lab.api import Object
from lab.cluster import Cluster
from lab.processes import eventually

_HOOK = "argocd.argoproj.io/hook"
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
    waves = in_waves(list(yaml.safe_load_all(cluster.kubectl("kustomize", kustomization))))
    for members in waves:
        for manifest in members:
            applying(manifest)
            if manifest["kind"] == "Job":
                cluster.kubectl(
                    "delete", "--ignore-not-found", "--cascade=foreground", "-f", "-", stdin=json.dumps(manifest)
                )
            cluster.kubectl("apply", "-f", "-", stdin=json.dumps(manifest))
        await_wave(awaited(members, waves), lambda each: _health(cluster, each))


def in_waves(manifests: list[Object]) -> list[list[Object]]:
    """A Namespace is moved up into the phase and wave of the first object in it, if that one comes earlier."""

    def place(manifest: Object) -> tuple[int, int, int]:
        name = manifest["metadata"]["name"] if manifest["kind"] == "Namespace" else ""
        inside = [each for each in manifests if each["metadata"].get("namespace") == name] if name else []
        phase, wave, _ = min(map(_order, [manifest, *inside]))
        return phase, wave, _order(manifest)[2]

    ordered = sorted(manifests, key=place)
    return [list(members) for _, members in itertools.groupby(ordered, lambda each: place(each)[:2])]


def awaited(members: list[Object], waves: list[list[Object]]) -> list[Object]:
    """A sync of one wave waits only for its hooks, and nothing waits for a last wave that has none."""
    hooks = [each for each in members if _HOOK in each["metadata"].get("annotations", {})]
    if len(waves) == 1 or (members is waves[-1] and not hooks):
        return hooks
    return members


def await_wave(members: list[Object], health_of: Callable[[Object], tuple[str, str]], seconds: float = 120) -> None:
    """A member's first Healthy or Degraded stands, and failures count only once every member has had one."""
    running, failures = list(members), []

    def has_ended() -> bool:
        for member in running.copy():
            status, message = health_of(member)
            if status in ("Healthy", "Degraded"):
                running.remove(member)
            if status == "Degraded":
                failures.append(message)
        return not running

    eventually(has_ended, "the wave to end", seconds)
    if failures:
        raise SyncError("\n".join(failures))


def _order(manifest: Object) -> tuple[int, int, int]:
    annotations, kind = manifest["metadata"].get("annotations", {}), manifest["kind"]
    return (
        _PHASES.index(annotations.get(_HOOK, "Sync")),
        int(annotations.get("argocd.argoproj.io/sync-wave", 0)),
        _KINDS.index(kind) if kind in _KINDS else len(_KINDS),
    )


def _health(cluster: Cluster, manifest: Object) -> tuple[str, str]:
    kind, name = manifest["kind"], manifest["metadata"]["name"]
    if kind not in ("Job", "Subscription"):
        return "Healthy", ""
    namespace = manifest["metadata"]["namespace"]
    live = cluster.api.within(namespace).get(kind, name)
    if kind == "Subscription":
        return health.of(live)
    for condition in live.get("status", {}).get("conditions", []):
        if condition["type"] == "Complete":
            return "Healthy", ""
        if condition["type"] == "Failed":
            return "Degraded", f"{condition['message']}\n{cluster.kubectl('-n', namespace, 'logs', f'job/{name}')}"
    return "Progressing", ""
