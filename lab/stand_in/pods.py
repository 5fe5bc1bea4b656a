"""The stand-in's kubelet: a pod for each CSV, which stays up or keeps crashing. No container runs."""

import time
from collections.abc import Iterator

from lab.api import Api, Object
from lab.stand_in import objects
from lab.stand_in.catalog import Catalog

UP_SECONDS = 1.5
"""How long a container that crashes stays up each time."""
_DOWN_SECONDS = 0.5


class Pods:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._changed_at: dict[str, float] = {}

    def run(self, catalog: Catalog) -> Iterator[None]:
        """One pass, pausing after each write. As with no readiness probe, a CSV stays Succeeded through it all."""
        csvs, pods = self._api.all("ClusterServiceVersion"), self._api.all("Pod")
        wanted = {
            pod_name(name): catalog.releases[name]
            for name, csv in csvs.items()
            if csv.get("status", {}).get("phase") in ("Installing", "Succeeded")
        }
        for name in pods.keys() - wanted.keys():
            self._api.delete("Pod", name)
            yield
        for name, release in wanted.items():
            if name not in pods:
                create(self._api, release.package, name, started(objects.now()))
            elif release.fault != "crashes" or not self._turn_over(name, pods[name]["status"]["containerStatuses"][0]):
                continue
            self._changed_at[name] = time.monotonic()
            yield

    def _turn_over(self, name: str, container: Object) -> bool:
        running, restarts = container["state"].get("running"), container["restartCount"]
        if time.monotonic() - self._changed_at[name] < (UP_SECONDS if running else _DOWN_SECONDS):
            return False
        if running:
            ending = {"exitCode": 1, "startedAt": running["startedAt"], "finishedAt": objects.now()}
            status = backing_off(restarts) | {"lastState": {"terminated": ending}}
        else:
            status = started(objects.now(), restarts + 1) | {"lastState": container["lastState"]}
        self._api.set_status("Pod", name, containerStatuses=[status])
        return True


def pod_name(csv_name: str) -> str:
    return f"{csv_name}-pod"


def started(at: str, restarts: int = 0) -> Object:
    return {"name": "operator", "restartCount": restarts, "state": {"running": {"startedAt": at}}}


def backing_off(restarts: int) -> Object:
    return {"name": "operator", "restartCount": restarts, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}


def create(api: Api, deployment: str, name: str, container: Object) -> None:
    if "default" not in api.all("ServiceAccount"):
        api.create("ServiceAccount", "default")
    labels, spec = {"app": deployment}, {"containers": [{"name": "operator", "image": "operator"}]}
    # A real one, or a garbage collector would delete the pod.
    owner_name = f"{deployment}-5d9f8c7b6"
    replica_set = api.all("ReplicaSet").get(owner_name) or api.create(
        "ReplicaSet",
        owner_name,
        spec={"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    )
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner_name, "uid": replica_set["metadata"]["uid"]}
    api.create("Pod", name, metadata={"labels": labels, "ownerReferences": [owner]}, spec=spec)
    api.set_status("Pod", name, phase="Running", containerStatuses=[container])
