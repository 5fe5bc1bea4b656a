"""Reading the logs of a pod's containers, within the limits that troubleshoot sets."""

import contextlib
from collections.abc import Iterator

from wavegate.core import log
from wavegate.kube.client import Query
from wavegate.kube.errors import InvalidError
from wavegate.kube.resources import RawObject, container_statuses
from wavegate.steps.preflight.model.builtin_kinds import GET_LOG
from wavegate.steps.preflight.runtime.collector import CollectorContext

MOST_LOG_LINES = 10_000
MOST_LOG_BYTES = 5_000_000

_KUBELET_WORDS = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}


def read_log(context: CollectorContext, pod: RawObject, container: str, **options: object) -> bytes:
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    target = Query(GET_LOG, namespace).target(name, container=container, **{"limitBytes": MOST_LOG_BYTES, **options})
    text = context.client.get_bytes(GET_LOG, namespace, target)
    if len(text) == MOST_LOG_BYTES or text.count(b"\n") == MOST_LOG_LINES:
        log.warning(f"the log of {namespace}/{name} is longer than the limit, and only part of it is analysed")
    return context.keep(text)


def read_logs(
    context: CollectorContext, pod: RawObject, container: str, *, restarted: bool, **options: object
) -> Iterator[tuple[str, bytes]]:
    """Yield each log of a container, with the ending of its file's name."""
    yield ".log", read_log(context, pod, container, **options)
    if restarted:
        # The kubelet may have removed the earlier container by now.
        with contextlib.suppress(InvalidError):
            yield "-previous.log", read_log(context, pod, container, previous="true", **options)


def started_containers(pod: RawObject) -> dict[str, bool]:
    """Name the containers that have a log, each with whether it has an earlier one too."""
    return {
        each["name"]: "terminated" in (each.get("lastState") or {})
        for each in container_statuses(pod)
        if "waiting" not in each.get("state", ("waiting",)) or each.get("lastState")
    }


def unstarted_containers(pod: RawObject) -> dict[str, str]:
    """Name the containers that have no log, each with the error that asking the kubelet for it would give."""
    started, errors = started_containers(pod), {}
    for each in container_statuses(pod):
        if each["name"] not in started:
            reason = ((each.get("state") or {}).get("waiting") or {}).get("reason", "")
            subject = f'container "{each["name"]}" in pod "{pod["metadata"]["name"]}"'
            errors[each["name"]] = (
                f"failed to get log stream: {subject} is waiting to start: {_KUBELET_WORDS.get(reason, reason)}"
            )
    return errors
