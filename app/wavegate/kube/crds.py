"""Waiting until CRDs are served, or gone.

Only the CRDs in question are polled. A watch would need a list of all first, which can be hundreds of megabytes.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.kube.client import Client
from wavegate.kube.discovery import resource_list
from wavegate.kube.mirror import wait_for
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import Permission, RawObject

_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_CONFLICT_SECONDS = 2.0
"""The condition outlives a conflict for a moment, as when one CRD has just handed a name to another."""


class CrdState(NamedTuple):
    """The little that a wait needs of a CRD."""

    name: str
    kind: str
    served_versions: tuple[str, ...]
    obstacle: str
    """Why it is not Established under its names, if it is not."""
    conflict: str
    """The server's words, if it has refused a name."""
    deletion: str
    """What its deletion waits for, if it is being deleted."""


class CrdProgress(NamedTuple):
    """With neither field, the CRD is served."""

    waiting_for: str = ""
    failure: str = ""


def state_of(crd: RawObject) -> CrdState:
    metadata, spec, status = crd["metadata"], crd["spec"], crd.get("status") or {}
    conditions = {each["type"]: each for each in status.get("conditions") or ()}
    established, names = conditions.get("Established", {}), conditions.get("NamesAccepted", {})
    obstacle = ""
    if established.get("status") != "True":
        obstacle = "it is not Established" + (f" ({_explained(established)})" if established else "")
    elif status.get("acceptedNames") != spec["names"]:
        # Established stays True from before an update, whatever becomes of the new names.
        obstacle = "its new names are not accepted"
    finalizers = listing(metadata.get("finalizers") or ["none"])
    return CrdState(
        name=metadata["name"],
        kind=spec["names"]["kind"],
        served_versions=tuple(each["name"] for each in spec["versions"] if each["served"]),
        obstacle=obstacle,
        conflict=_explained(names) if obstacle and names.get("status") == "False" else "",
        deletion=f"finalizers: {finalizers}" if metadata.get("deletionTimestamp") else "",
    )


def wait_until_served(
    client: Client, permission: Permission, states: Iterable[CrdState], notify: Callable[[str, CrdProgress], None]
) -> None:
    """Wait until each is Established, has its names accepted and is in discovery, or has failed.

    `states` come from the last read or write of each. `notify` is told the name and the progress at every look.
    """
    unfinished: dict[str, CrdState | None] = {state.name: state for state in states}
    stale = [name for name, state in unfinished.items() if state and state.obstacle]
    conflicts_since: dict[str, float] = {}
    started_at = time.monotonic()

    def check() -> float | None:
        nonlocal stale
        unfinished.update(_read(client, permission, stale))
        ready = [state for state in unfinished.values() if state and not state.obstacle]
        api_versions = dict.fromkeys(each for state in ready for each in _api_versions(state))
        discovered = dict(in_parallel(client, _discover, api_versions))
        now = time.monotonic()
        for name, state in list(unfinished.items()):
            since = conflicts_since.pop(name, now)
            if state and state.conflict:
                conflicts_since[name] = since
            progress = _progress(state, discovered, conflict_lasts=now - since >= _CONFLICT_SECONDS)
            notify(name, progress)
            if not progress.waiting_for:
                del unfinished[name]
        stale = list(unfinished)
        return _next_look(started_at) if unfinished else None

    wait_for(client, tuple, check)


def wait_until_gone(client: Client, permission: Permission, names: Iterable[str]) -> None:
    """Wait until none of these CRDs is being deleted. One that somebody has made anew counts as gone."""
    remaining = list(names)
    started_at = time.monotonic()

    def check() -> float | None:
        remaining[:] = [
            name for name, state in _read(client, permission, remaining).items() if state and state.deletion
        ]
        return _next_look(started_at) if remaining else None

    wait_for(client, tuple, check)


def _progress(
    state: CrdState | None, discovered: Mapping[str, Mapping[str, str]], *, conflict_lasts: bool
) -> CrdProgress:
    if state is None or state.deletion:
        return CrdProgress(failure="it was deleted before it was served; find out what deletes it")
    if state.conflict:
        refusal = f"its names are not accepted ({state.conflict})"
        fix = "free that name in the other CRD of its group, or choose another"
        return CrdProgress(failure=f"{refusal}; {fix}") if conflict_lasts else CrdProgress(refusal)
    if state.obstacle:
        return CrdProgress(state.obstacle)
    plural = state.name.partition(".")[0]
    missing = [each for each in _api_versions(state) if discovered[each].get(plural) != state.kind]
    return CrdProgress(f"discovery does not list it in {listing(missing)}" if missing else "")


def _read(client: Client, permission: Permission, names: Iterable[str]) -> dict[str, CrdState | None]:
    def read(own: Client, name: str) -> CrdState | None:
        crd = own.find(permission, "", name)
        return state_of(crd) if crd else None

    return dict(in_parallel(client, read, names))


def _discover(client: Client, api_version: str) -> dict[str, str]:
    """Return the kinds that are served in this version, by plural."""
    return {each["name"]: each["kind"] for each in resource_list(client, api_version).get("resources") or ()}


def _api_versions(state: CrdState) -> list[str]:
    return [f"{state.name.partition('.')[2]}/{version}" for version in state.served_versions]


def _explained(condition: RawObject) -> str:
    return ": ".join(filter(None, (condition.get("reason"), condition.get("message"))))


def _next_look(started_at: float) -> float:
    """Soon at first, as most waits are over in a moment."""
    now = time.monotonic()
    return now + min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, (now - started_at) / 4))
