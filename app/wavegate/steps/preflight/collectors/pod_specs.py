"""Pod specs for collectors, made fit for Pod Security `restricted` wherever a spec leaves that open."""

import copy

from wavegate.formats.yamldoc import Node
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.model.fields import required

_ALWAYS_TEXT = ("args", "command", "image", "name", "nodeSelector", "value", "values")


def read(spec: Node) -> RawObject:
    """Read `podSpec` as data. The calls whose results go unused raise if a part that we change has the wrong type."""
    node = spec["podSpec"]
    containers = node["containers"].items()
    if not containers:
        raise node["containers"].error("needs at least one container")
    for container in [*containers, *node["initContainers"].items()]:
        if not container["name"].text():
            raise container["name"].error("is required")
        container["securityContext"].mapping()
    node["securityContext"].mapping()
    node["imagePullSecrets"].items()
    pod_spec: RawObject = node.data(_ALWAYS_TEXT)
    return pod_spec


def container_for(spec: Node) -> RawObject:
    """For a collector that names only an image."""
    pull_policy = spec["imagePullPolicy"].text() or "IfNotPresent"
    return {"name": "collector", "image": required(spec["image"]), "imagePullPolicy": pull_policy}


def restricted(pod_spec: RawObject, uid: int) -> RawObject:
    """A fixed UID lets an image that would run as root, such as alpine, start under runAsNonRoot."""
    result = copy.deepcopy(pod_spec)
    for_pod = result.get("securityContext") or {}
    for container in [*result["containers"], *(result.get("initContainers") or ())]:
        own = container.get("securityContext") or {}
        asked = {**for_pod, **own}
        if asked.get("privileged"):
            continue
        defaults: RawObject = {"seccompProfile": {"type": "RuntimeDefault"}}
        added = set((asked.get("capabilities") or {}).get("add") or ()) - {"NET_BIND_SERVICE"}
        # Added capabilities are of use only to root.
        if asked.get("runAsUser") != 0 and asked.get("runAsNonRoot") is not False and not added:
            defaults |= {"runAsNonRoot": True, "runAsUser": uid, "allowPrivilegeEscalation": False}
            own = {**own, "capabilities": {"drop": ["ALL"], **(own.get("capabilities") or {})}}
        container["securityContext"] = {**{key: value for key, value in defaults.items() if key not in asked}, **own}
    return result
