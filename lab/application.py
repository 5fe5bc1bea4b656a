"""A git repository, and the Argo CD Application that deploys a folder of it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from lab import argocd
from lab.api import Api, ApiError, Object
from lab.processes import eventually, run

_REFRESH = "argocd.argoproj.io/refresh"
_ENDED = ("Succeeded", "Failed", "Error")


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / ".git").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--initial-branch=main")
            for key, value in {"user.name": "lab", "user.email": "lab@example.com", "commit.gpgsign": "false"}.items():
                self.git("config", key, value)

    def git(self, *arguments: str) -> str:
        return run("git", "-C", self.folder, *arguments).strip()

    def commit(self, message: str = "Change") -> str:
        """Commit whatever has changed, and return the revision."""
        self.git("add", "--all")
        if self.git("status", "--porcelain"):
            self.git("commit", "--quiet", "--no-verify", f"--message={message}")
        return self.git("rev-parse", "HEAD")


class State(NamedTuple):
    """What Argo CD shows of an Application at one moment."""

    revision: str
    sync: str
    health: str
    messages: dict[str, str]
    """The health message of each Subscription, by name."""
    phase: str
    """Of the last sync."""
    synced_revision: str
    results: list[str]
    """Why that sync failed."""
    retries: int
    is_syncing: bool
    is_refreshing: bool
    problem: str
    """Why Argo CD cannot compare it with git."""

    @property
    def is_green(self) -> bool:
        return (self.sync, self.health) == ("Synced", "Healthy")

    def has_synced(self, revision: str) -> bool:
        return not self.is_syncing and self.phase in _ENDED and self.synced_revision == revision


def state_of(application: Object) -> State:
    status = application.get("status", {})
    operation = status.get("operationState", {})
    failures = [
        f"{each['kind']} {each['name']}: {each.get('message')}"
        for each in operation.get("syncResult", {}).get("resources") or ()
        if each.get("hookPhase") in ("Failed", "Error") or each.get("status") == "SyncFailed"
    ]
    return State(
        revision=status.get("sync", {}).get("revision", ""),
        sync=status.get("sync", {}).get("status", ""),
        health=status.get("health", {}).get("status", ""),
        messages={
            each["name"]: each.get("health", {}).get("message", "")
            for each in status.get("resources") or ()
            if each["kind"] == "Subscription"
        },
        phase=operation.get("phase", ""),
        synced_revision=operation.get("syncResult", {}).get("revision", ""),
        results=failures or ([operation["message"]] if operation.get("phase") in ("Failed", "Error") else []),
        retries=operation.get("retryCount", 0),
        is_syncing="operation" in application,
        is_refreshing=_REFRESH in application["metadata"].get("annotations", {}),
        problem=" ".join(each["message"] for each in status.get("conditions", ()) if each["type"] == "ComparisonError"),
    )


def manifest(name: str, repository: Repository, path: str, namespace: str = "default", **policy: Any) -> Object:
    """It syncs by itself and heals itself. It does not retry unless told to, so each failure is seen."""
    automatic = {"automated": {"prune": True, "selfHeal": True}, "retry": {"limit": 0}}
    return {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": argocd.NAMESPACE},
        "spec": {
            "project": "default",
            "source": {"repoURL": f"file://{repository.folder}", "path": path, "targetRevision": "HEAD"},
            "destination": {"name": "lab", "namespace": namespace},
            "syncPolicy": automatic | policy,
        },
    }


class Application:
    def __init__(self, api: Api, name: str) -> None:
        self.name = name
        self.seen: list[State] = []
        """Every state that it went through while it was waited for."""
        self._api = api.within(argocd.NAMESPACE)

    def exists(self) -> bool:
        return self.name in self._api.all("Application")

    def create(self, application: Object) -> None:
        self._api.add(application)

    def state(self) -> State:
        return state_of(self._api.get("Application", self.name))

    def refresh(self) -> None:
        """As a webhook from the git server would."""
        self._api.patch("Application", self.name, metadata={"annotations": {_REFRESH: "normal"}})

    def press_sync(self, revision: str) -> None:
        def has_started() -> bool:
            application = self._api.get("Application", self.name)
            # A patch would merge with a sync that is under way, such as one of self-heal's.
            if "operation" in application:
                return False
            options = application["spec"].get("syncPolicy", {}).get("syncOptions", [])
            operation = {"sync": {"revision": revision, "prune": True, "syncOptions": options}}
            unchanged = {"resourceVersion": application["metadata"]["resourceVersion"]}
            try:
                # As Argo CD's API server does. The last sync's results would be taken for this one's.
                status = {"operationState": None}
                self._api.patch("Application", self.name, metadata=unchanged, operation=operation, status=status)
            except ApiError as error:
                if error.status != 409:
                    raise
                return False
            return True

        eventually(has_started, "the last sync to end")

    def until(self, condition: Callable[[State], object], what: str, seconds: int = 120) -> State:
        ends_at = time.monotonic() + seconds
        listing = self._api.call("GET", f"{self._api.path('Application')}?fieldSelector=metadata.name={self.name}")
        for each in listing["items"]:
            if condition(state := self._note(each)):
                return state
        since = listing["metadata"]["resourceVersion"]
        for each in self._api.changes("Application", self.name, since, round(ends_at - time.monotonic())):
            if condition(state := self._note(each)):
                return state
        raise TimeoutError(f"gave up waiting for {what}; Application {self.name} was last {self.seen[-1:]}")

    def _note(self, application: Object) -> State:
        state = state_of(application)
        if [state] != self.seen[-1:]:
            self.seen.append(state)
        return state
