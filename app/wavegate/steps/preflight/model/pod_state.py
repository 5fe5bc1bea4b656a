"""A pod's state, in the words that kubectl shows."""

from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject, container_statuses
from wavegate.steps.preflight.model.builtin_kinds import LIST

LABEL = "wavegate/collector"
"""Marks every object that a collector creates."""
PODS = Query(LIST["Pod"], labels=f"!{LABEL}")
"""Leaves out our own collectors' pods, which may be starting at this very moment."""


def status_word(pod: RawObject) -> str:
    status = pod.get("status") or {}
    if "deletionTimestamp" in pod["metadata"]:
        return "Unknown" if status.get("reason") == "NodeLost" else "Terminating"
    if initialising := _initialising(pod):
        return initialising
    containers = status.get("containerStatuses") or ()
    word = next(filter(None, map(_why_not_running, containers)), status.get("reason") or status.get("phase", ""))
    if word == "Completed" and any(each.get("ready") for each in containers):
        ready = any((each["type"], each["status"]) == ("Ready", "True") for each in status.get("conditions") or ())
        return "Running" if ready else "NotReady"
    return str(word)


def is_healthy(pod: RawObject) -> bool:
    status, word = pod.get("status") or {}, status_word(pod)
    if status.get("phase") in ("Pending", "Failed", "Unknown"):
        return False
    return word == "Completed" or (
        word == "Running" and all(each.get("ready") for each in status.get("containerStatuses") or ())
    )


def status_message(pod: RawObject) -> str:
    status = pod.get("status") or {}
    messages = [status.get("message", "")]
    for container in container_statuses(pod):
        state = container.get("state") or {}
        ended = state.get("terminated") or ("waiting" in state and (container.get("lastState") or {}).get("terminated"))
        if ended and (ended.get("exitCode") or container in (status.get("containerStatuses") or ())):
            messages.append(ended.get("message") or f"ExitCode:{ended.get('exitCode')}")
    messages += [
        each.get("message", "")
        for each in status.get("conditions") or ()
        if (each["type"], each["status"]) == ("PodScheduled", "False")
    ]
    return ". ".join(filter(None, messages))


def _initialising(pod: RawObject) -> str:
    declared = (pod.get("spec") or {}).get("initContainers") or ()
    sidecars = {each["name"] for each in declared if each.get("restartPolicy") == "Always"}
    for index, container in enumerate((pod.get("status") or {}).get("initContainerStatuses") or ()):
        state = container.get("state") or {}
        if (state.get("terminated") or {}).get("exitCode") == 0 or (
            container["name"] in sidecars and "running" in state
        ):
            continue
        reason = _why_not_running(container)
        return f"Init:{reason}" if reason not in ("", "PodInitializing") else f"Init:{index}/{len(declared)}"
    return ""


def _why_not_running(container: RawObject) -> str:
    state = container.get("state") or {}
    if (ended := state.get("terminated")) is not None:
        return str(
            ended.get("reason")
            or (f"Signal:{ended['signal']}" if ended.get("signal") else f"ExitCode:{ended.get('exitCode')}")
        )
    return str((state.get("waiting") or {}).get("reason", ""))
