"""The pods of a namespace's operators: how to ask for them in one request, and what to make of each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.snapshot import Csv, Pod
from wavegate.steps.approve.parsing import explanation, unix_time

_STARTING_UP = frozenset({"ContainerCreating", "PodInitializing"})
_MOST_VALUES_IN_A_SELECTOR = 100


class Listed(NamedTuple):
    pod: Pod
    labels: Mapping[str, str]
    owner: tuple[str, str] | None
    """The kind and name of its controller."""


def query(namespace: str, csvs: Iterable[Csv]) -> Query | None:
    """Selectors cannot be joined with "or", so this narrows by the keys that they share. None if no pod is due."""
    selectors = [labels for csv in csvs for labels in csv.deployments.values()]
    if not selectors:
        return None
    terms = []
    for key in sorted(set(selectors[0]).intersection(*selectors)):
        values = sorted({labels[key] for labels in selectors})
        if len(values) <= _MOST_VALUES_IN_A_SELECTOR:
            terms.append(f"{key} in ({','.join(values)})")
    # A pod that was evicted, or stopped with its node, stays listed long after its replacement has taken over.
    return Query(
        permissions.PODS, namespace, labels=",".join(terms), fields="status.phase!=Failed,status.phase!=Succeeded"
    )


def parse(raw: RawObject) -> Listed | None:
    """None for a pod that is on its way out."""
    metadata = raw["metadata"]
    if "deletionTimestamp" in metadata:
        return None
    owners = [(each["kind"], each["name"]) for each in metadata.get("ownerReferences") or ()]
    return Listed(
        _pod(metadata["name"], raw.get("status") or {}), metadata.get("labels") or {}, next(iter(owners), None)
    )


def by_csv(csvs: Iterable[Csv], listed: Sequence[Listed]) -> dict[str, list[Pod]]:
    """Go by the owner, since many operators select `control-plane: controller-manager` and nothing else."""
    by_deployment: dict[str, list[Pod]] = {}
    ownerless = []
    for each in listed:
        if each.owner is None:
            ownerless.append(each)
        elif each.owner[0] == "ReplicaSet":
            by_deployment.setdefault(each.owner[1].rpartition("-")[0], []).append(each.pod)
    found: dict[str, list[Pod]] = {}
    for csv in csvs:
        for deployment, labels in csv.deployments.items():
            selected = [each.pod for each in ownerless if labels and labels.items() <= each.labels.items()]
            found.setdefault(csv.name, []).extend([*by_deployment.get(deployment, ()), *selected])
    return found


def _pod(name: str, status: RawObject) -> Pod:
    """A pod is as well as its worst container."""
    initial = [each for each in status.get("initContainerStatuses") or () if not _has_completed(each)]
    containers = [_container(name, each) for each in (*initial, *(status.get("containerStatuses") or ()))]
    if containers:
        return max(containers, key=_badness)
    for condition in status.get("conditions") or ():
        if condition.get("type") == "PodScheduled" and condition.get("status") == "False":
            return Pod(name, not_starting=f"is not scheduled: {explanation(condition)}")
    return Pod(name)


def _badness(pod: Pod) -> tuple[bool, bool, bool, float, int]:
    return pod.down, bool(pod.not_starting), pod.up_since is None, pod.up_since or 0.0, pod.restarts


def _has_completed(container: RawObject) -> bool:
    return bool(((container.get("state") or {}).get("terminated") or {}).get("exitCode") == 0)


def _container(pod_name: str, container: RawObject) -> Pod:
    state = container.get("state") or {}
    waiting = state.get("waiting") or {}
    ending = state.get("terminated") or (container.get("lastState") or {}).get("terminated") or {}
    pod = Pod(pod_name, restarts=container.get("restartCount") or 0)
    if ending:
        reason = ending.get("reason")
        started, finished = unix_time(ending.get("startedAt")), unix_time(ending.get("finishedAt"))
        pod = pod._replace(
            last_exit=f"container {container.get('name')} ended with exit code {ending.get('exitCode')}"
            + (f" ({reason})" if reason and reason != "Error" else ""),
            last_run_seconds=finished - started if started and finished else 0.0,
        )
    if "running" in state:
        return pod._replace(up_since=unix_time(state["running"].get("startedAt")) or 0.0)
    if waiting.get("reason") == "CrashLoopBackOff":
        return pod._replace(down=True, last_exit=", ".join(filter(None, ("CrashLoopBackOff", pod.last_exit))))
    if ending:
        return pod._replace(down=True)
    if waiting and waiting.get("reason") not in _STARTING_UP:
        return pod._replace(not_starting=f"is waiting: {explanation(waiting)}")
    return pod
