"""What the checks of a plan may ask of the cluster."""

from functools import cached_property

from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject
from wavegate.steps.approve import permissions
from wavegate.steps.approve.decision.snapshot import Plan, Snapshot


class Cluster:
    def __init__(self, client: Client, snapshot: Snapshot, plan: Plan, *, wants_differences: bool) -> None:
        self.client = client
        self.snapshot = snapshot
        self.plan = plan
        self.wants_differences = wants_differences
        self.differences: dict[str, list[str]] = {}
        """Lines of a diff by heading, which a check adds to if they are wanted."""
        self._last_crd: dict[str, RawObject | None] = {}

    @cached_property
    def server_version(self) -> str:
        return str(self.client.get_path("/version").get("gitVersion", ""))

    def live_crd(self, name: str) -> RawObject | None:
        """Only the last one is kept, for the next check, as they can be megabytes."""
        if name not in self._last_crd:
            self._last_crd = {name: self.client.find(permissions.CRDS, "", name)}
        return self._last_crd[name]

    def find_by_list(self, permission: Permission, name: str) -> RawObject | None:
        """Read one object of the namespace with a list, as the hook's Role has no `get`."""
        query = Query(permission, self.snapshot.namespace, fields=f"metadata.name={name}")
        return next(iter(self.client.list(query, dict).items), None)
