"""Running a pod to the end of its first container, and reading that container's log."""

import base64
import contextlib
import math
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import DeadlineError, WavegateError
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.endpoint import own_pod
from wavegate.kube.errors import InvalidError
from wavegate.kube.mirror import wait_for
from wavegate.kube.resources import Permission, RawObject, Resource, container_statuses
from wavegate.steps.preflight import pod_state, pull_secrets
from wavegate.steps.preflight.catalogue import GET_LOG
from wavegate.steps.preflight.checks import CollectionError, notice_unknown_keys
from wavegate.steps.preflight.collectors import pod_specs
from wavegate.steps.preflight.site import Site
from wavegate.steps.preflight.temporaries import unique_name

RUN_PODS = Permission(Resource("", "v1", "pods"), ("create", "get", "delete"))
DEFAULT_SECONDS = 240.0
"""Short of the five minutes after which Helm gives up on a hook."""
POLL_SECONDS = 0.5
MOST_LOG_LINES = 10_000
MOST_LOG_BYTES = 5_000_000

_OWN_SECRETS = Permission(Resource("", "v1", "secrets"), ("create", "delete"))
GET_NAMESPACE = Permission(Resource("", "v1", "namespaces"), ("get",))
_IMAGE_UID = 65532
_PULL_FAILURES = ("ImagePullBackOff", "ErrImageNeverPull")
_HOPELESS = ("InvalidImageName", "CreateContainerConfigError")
_KUBELET_WORDS = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}
_CUT_SHORT = ("ContainerCannotRun", "ContainerStatusUnknown", "OOMKilled", "StartError")


class PullSecret(NamedTuple):
    name: str = ""
    data: dict[str, str] | None = None

    @property
    def permissions(self) -> tuple[Permission, ...]:
        return (_OWN_SECRETS,) if self.data else ()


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
def prepared(site: Site, namespace: str, pod_spec: RawObject, secret: PullSecret) -> Iterator[RawObject]:
    """The spec with our defaults, and with its pull secret in place for as long as the pods need it."""
    # A shell as PID 1 ignores SIGTERM, and would otherwise linger for half a minute.
    pod_spec = {"terminationGracePeriodSeconds": 1, **pod_specs.restricted(pod_spec, _uid_for(site, namespace))}
    with contextlib.ExitStack() as stack:
        name = unique_name(secret.name or "pull") if secret.data else secret.name
        if secret.data:
            body = {"metadata": {"name": name}, "type": pull_secrets.TYPE, "data": secret.data}
            stack.enter_context(site.temporaries.created(site.client, _OWN_SECRETS, namespace, body))
        if name:
            pod_spec["imagePullSecrets"] = [*(pod_spec.get("imagePullSecrets") or ()), {"name": name}]
        yield pod_spec


def run(
    site: Site, namespace: str, metadata: RawObject, pod_spec: RawObject, *, retry_pulls: bool = False
) -> tuple[RawObject, bytes]:
    """The pod as it ended, and its log. As in troubleshoot, the exit code is for the spec to look at."""
    # The kubelet then stops the pod even if we are killed, or may not delete it.
    limits = {"restartPolicy": "Never", "activeDeadlineSeconds": math.ceil(site.client.deadline.remaining()) + 5}
    body = {"metadata": metadata, "spec": {**limits, **pod_spec}}
    pod: RawObject = {"metadata": metadata}

    def check() -> float | None:
        nonlocal pod
        pod = site.client.get(RUN_PODS, namespace, metadata["name"])
        return None if has_ended(pod, retry_pulls=retry_pulls) else time.monotonic() + POLL_SECONDS

    with site.temporaries.created(site.client, RUN_PODS, namespace, body):
        try:
            wait_for(site.client, list, check)
        except DeadlineError as error:
            raise CollectionError(f"{site.client.deadline.error()}: {describe(pod)}") from error
        return pod, finished_log(site, pod)


def has_ended(pod: RawObject, *, retry_pulls: bool = False) -> bool:
    """Raises if it never will, or if its log would stop short of what the command meant to print."""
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


def finished_log(site: Site, pod: RawObject) -> bytes:
    restarted = "running" in (_first_container(pod).get("state") or {})
    container = pod["spec"]["containers"][0]["name"]
    text = read_log(site, pod, container, previous="true" if restarted else "", tailLines=MOST_LOG_LINES)
    # The kubelet sends this with status 200.
    if text.startswith(b"unable to retrieve container logs for "):
        raise CollectionError(f"the log of pod {pod['metadata']['name']} is gone")
    return text


def read_log(site: Site, pod: RawObject, container: str, **options: object) -> bytes:
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    target = Query(GET_LOG, namespace).target(name, container=container, **{"limitBytes": MOST_LOG_BYTES, **options})
    text = site.client.get_bytes(GET_LOG, namespace, target)
    if len(text) == MOST_LOG_BYTES or text.count(b"\n") == MOST_LOG_LINES:
        log.warning(f"the log of {namespace}/{name} is longer than the limit, and only part of it is analysed")
    return site.keep(text)


def read_logs(
    site: Site, pod: RawObject, container: str, *, restarted: bool, **options: object
) -> Iterator[tuple[str, bytes]]:
    """Each log of a container, after the ending of its file's name."""
    yield ".log", read_log(site, pod, container, **options)
    if restarted:
        # The kubelet may have removed the earlier container by now.
        with contextlib.suppress(InvalidError):
            yield "-previous.log", read_log(site, pod, container, previous="true", **options)


def started_containers(pod: RawObject) -> dict[str, bool]:
    """Those that have a log, each with whether it has an earlier one too."""
    return {
        each["name"]: "terminated" in (each.get("lastState") or {})
        for each in container_statuses(pod)
        if "waiting" not in each.get("state", ("waiting",)) or each.get("lastState")
    }


def unstarted_containers(pod: RawObject) -> dict[str, str]:
    """Those that have no log, each with the error that asking the kubelet for it would give."""
    started, errors = started_containers(pod), {}
    for each in container_statuses(pod):
        if each["name"] not in started:
            reason = ((each.get("state") or {}).get("waiting") or {}).get("reason", "")
            subject = f'container "{each["name"]}" in pod "{pod["metadata"]["name"]}"'
            errors[each["name"]] = (
                f"failed to get log stream: {subject} is waiting to start: {_KUBELET_WORDS.get(reason, reason)}"
            )
    return errors


def _first_container(pod: RawObject) -> RawObject:
    statuses = (pod.get("status") or {}).get("containerStatuses") or ()
    return next((each for each in statuses if each["name"] == pod["spec"]["containers"][0]["name"]), {})


def _uid_for(site: Site, namespace: str) -> int:
    """Our own. But OpenShift allows each namespace its own range, so elsewhere take one from there."""
    own = own_pod(site.client.endpoint)
    if own is None or own[0] != namespace:
        with contextlib.suppress(WavegateError, KeyError, ValueError):
            annotations = site.client.briefly().get(GET_NAMESPACE, "", namespace)["metadata"]["annotations"]
            return int(annotations["openshift.io/sa.scc.uid-range"].replace("-", "/").partition("/")[0])
    return os.getuid() or _IMAGE_UID
