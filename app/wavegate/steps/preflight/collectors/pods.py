"""The pods that collectors run: their specs, the wait for the end of the first container, and that container's log."""

import base64
import contextlib
import copy
import math
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.errors import DeadlineError, WavegateError
from wavegate.formats.yamldoc import Node
from wavegate.kube.endpoint import own_pod
from wavegate.kube.mirror import wait_for
from wavegate.kube.resources import Permission, RawObject, Resource, container_statuses
from wavegate.steps.preflight.model import pod_state, pull_secrets
from wavegate.steps.preflight.model.fields import notice_unknown_keys, required
from wavegate.steps.preflight.runtime.collector import CollectionError, CollectorContext, unique_name
from wavegate.steps.preflight.runtime.pod_logs import MOST_LOG_LINES, read_log

RUN_PODS = Permission(Resource("", "v1", "pods"), ("create", "get", "delete"))
DEFAULT_SECONDS = 240.0
"""Short of the five minutes after which Helm gives up on a hook."""
POLL_SECONDS = 0.5
_OWN_SECRETS = Permission(Resource("", "v1", "secrets"), ("create", "delete"))
GET_NAMESPACE = Permission(Resource("", "v1", "namespaces"), ("get",))
_ALWAYS_TEXT = ("args", "command", "image", "name", "nodeSelector", "value", "values")
_IMAGE_UID = 65532
_PULL_FAILURES = ("ImagePullBackOff", "ErrImageNeverPull")
_HOPELESS = ("InvalidImageName", "CreateContainerConfigError")
_CUT_SHORT = ("ContainerCannotRun", "ContainerStatusUnknown", "OOMKilled", "StartError")


class PullSecret(NamedTuple):
    name: str = ""
    data: dict[str, str] | None = None

    @property
    def permissions(self) -> tuple[Permission, ...]:
        return (_OWN_SECRETS,) if self.data else ()


def read_spec(spec: Node) -> RawObject:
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


def read_pull_secret(spec: Node) -> PullSecret:
    node = spec["imagePullSecret"]
    notice_unknown_keys(node, ("data", "name", "type"))
    data = node["data"].text_mapping()
    for key, text in data.items():
        try:
            base64.b64decode("".join(text.split()), validate=True)
        except ValueError as error:
            raise node["data"][key].error("not valid base64") from error
    return PullSecret(node["name"].text().strip(), data or None)


@contextlib.contextmanager
def prepared(context: CollectorContext, namespace: str, pod_spec: RawObject, secret: PullSecret) -> Iterator[RawObject]:
    """The spec with our defaults, and with its pull secret in place for as long as the pods need it."""
    # A shell as PID 1 ignores SIGTERM, and would otherwise linger for half a minute.
    pod_spec = {"terminationGracePeriodSeconds": 1, **restricted(pod_spec, _uid_for(context, namespace))}
    with contextlib.ExitStack() as stack:
        name = unique_name(secret.name or "pull") if secret.data else secret.name
        if secret.data:
            body = {"metadata": {"name": name}, "type": pull_secrets.TYPE, "data": secret.data}
            stack.enter_context(context.temporary_objects.created(context.client, _OWN_SECRETS, namespace, body))
        if name:
            pod_spec["imagePullSecrets"] = [*(pod_spec.get("imagePullSecrets") or ()), {"name": name}]
        yield pod_spec


def restricted(pod_spec: RawObject, uid: int) -> RawObject:
    """Make the spec fit for Pod Security `restricted`, wherever it leaves that open.

    A fixed UID lets an image that would run as root, such as alpine, start under runAsNonRoot.
    """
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


def run(
    context: CollectorContext, namespace: str, metadata: RawObject, pod_spec: RawObject, *, retry_pulls: bool = False
) -> tuple[RawObject, bytes]:
    """The pod as it ended, and its log. As in troubleshoot, the exit code is for the spec to look at."""
    # The kubelet then stops the pod even if we are killed, or may not delete it.
    limits = {"restartPolicy": "Never", "activeDeadlineSeconds": math.ceil(context.client.deadline.remaining()) + 5}
    body = {"metadata": metadata, "spec": {**limits, **pod_spec}}
    pod: RawObject = {"metadata": metadata}

    def check() -> float | None:
        nonlocal pod
        pod = context.client.get(RUN_PODS, namespace, metadata["name"])
        return None if has_ended(pod, retry_pulls=retry_pulls) else time.monotonic() + POLL_SECONDS

    with context.temporary_objects.created(context.client, RUN_PODS, namespace, body):
        try:
            wait_for(context.client, tuple, check)
        except DeadlineError as error:
            raise CollectionError(f"{context.client.deadline.error()}: {describe(pod)}") from error
        return pod, finished_log(context, pod)


def has_ended(pod: RawObject, *, retry_pulls: bool = False) -> bool:
    """Tell whether its first container has ended. Raise if it never will, or if its log was cut short."""
    status, first = pod.get("status") or {}, _first_container(pod)
    ended = (first.get("state") or {}).get("terminated") or (first.get("lastState") or {}).get("terminated")
    waiting_for = pod_state.status_word(pod).removeprefix("Init:")
    if status.get("reason") or (ended and ended.get("reason") in _CUT_SHORT):
        raise CollectionError(describe(pod))
    if not ended and (
        status.get("phase") == "Failed" or waiting_for in (_HOPELESS if retry_pulls else _HOPELESS + _PULL_FAILURES)
    ):
        raise CollectionError(describe(pod))
    return bool(ended)


def describe(pod: RawObject) -> str:
    waiting = [((each.get("state") or {}).get("waiting") or {}).get("message", "") for each in container_statuses(pod)]
    detail = ". ".join(filter(None, [*waiting, pod_state.status_message(pod)]))
    return f"pod {pod['metadata']['name']} is {pod_state.status_word(pod) or 'not started'}" + (
        f": {detail}" if detail else ""
    )


def finished_log(context: CollectorContext, pod: RawObject) -> bytes:
    restarted = "running" in (_first_container(pod).get("state") or {})
    container = pod["spec"]["containers"][0]["name"]
    text = read_log(context, pod, container, previous="true" if restarted else "", tailLines=MOST_LOG_LINES)
    # The kubelet sends this with status 200.
    if text.startswith(b"unable to retrieve container logs for "):
        raise CollectionError(f"the log of pod {pod['metadata']['name']} is gone")
    return text


def _first_container(pod: RawObject) -> RawObject:
    statuses = (pod.get("status") or {}).get("containerStatuses") or ()
    return next((each for each in statuses if each["name"] == pod["spec"]["containers"][0]["name"]), {})


def _uid_for(context: CollectorContext, namespace: str) -> int:
    """Choose our own UID or, in another namespace, the first of the range that OpenShift allows there."""
    own = own_pod(context.client.endpoint)
    if own is None or own[0] != namespace:
        with contextlib.suppress(WavegateError, KeyError, ValueError):
            annotations = context.client.briefly().get(GET_NAMESPACE, "", namespace)["metadata"]["annotations"]
            return int(annotations["openshift.io/sa.scc.uid-range"].replace("-", "/").partition("/")[0])
    return os.getuid() or _IMAGE_UID
