"""runDaemonSet and sysctl: a pod on each node."""

import time

from wavegate.core.errors import DeadlineError
from wavegate.core.text import listing
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Client, Query
from wavegate.kube.mirror import wait_for
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight.collectors import common, pods
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import GET_LOG, LIST
from wavegate.steps.preflight.model.nodes import parse_node
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.model.pod_state import LABEL
from wavegate.steps.preflight.runtime.collector import (
    AT_ONCE,
    CollectionError,
    Collector,
    CollectorContext,
    unique_name,
)

_DAEMON_SETS = Permission(Resource("apps", "v1", "daemonsets"), ("create", "get", "delete"))
_SECONDS = 60.0
_READ_PARAMETERS = (
    "find /proc/sys/net/ipv4 /proc/sys/net/bridge /proc/sys/vm -type f 2>/dev/null | "
    'while read -r file; do echo "$file = $(cat "$file" 2>/dev/null)"; done'
)


def run_daemon_set(spec: Node) -> Collector:
    folder, namespace = spec["name"].text(), spec["namespace"].text().strip()
    pod_spec, secret = pods.read_spec(spec), pods.read_pull_secret(spec)

    def collect(context: CollectorContext) -> Files:
        where, name = namespace or context.namespace, unique_name(f"run-daemonset-{folder}")
        labels = {"troubleshoot-role": "run-daemonset-collector", LABEL: name}
        with pods.prepared(context, where, pod_spec, secret) as ready:
            template = {"metadata": {"labels": labels}, "spec": {**ready, "restartPolicy": "Always"}}
            body = {"metadata": {"name": name}, "spec": {"selector": {"matchLabels": labels}, "template": template}}
            with context.temporary_objects.created(context.client, _DAEMON_SETS, where, body):
                return {
                    paths.join(folder, f"{node}.log"): log for node, log in _logs_by_node(context, where, name).items()
                }

    permissions = common.within(namespace, _DAEMON_SETS, LIST["Pod"], GET_LOG, *secret.permissions)
    return Collector(
        (paths.join(paths.literal(folder), "*.log"),), collect, permissions, common.timeout(spec, _SECONDS), acts=True
    )


def _logs_by_node(context: CollectorContext, namespace: str, name: str) -> dict[str, bytes]:
    logs: dict[str, bytes] = {}
    unfinished: list[RawObject] = []

    def check() -> float | None:
        status = context.client.get(_DAEMON_SETS, namespace, name).get("status") or {}
        unfinished.clear()
        for pod in context.client.list(Query(LIST["Pod"], namespace, labels=f"{LABEL}={name}"), lambda raw: raw).items:
            if not pods.has_ended(pod):
                unfinished.append(pod)
            elif (node := pod["spec"]["nodeName"]) not in logs:
                logs[node] = pods.finished_log(context, pod)
        if not status.get("observedGeneration") or len(logs) < status["desiredNumberScheduled"]:
            return time.monotonic() + pods.POLL_SECONDS
        if not logs:
            raise CollectionError("the DaemonSet fits no node")
        return None

    try:
        wait_for(context.client, tuple, check)
    except DeadlineError as error:
        waiting = listing(map(pods.describe, unfinished), limit=3) or "the DaemonSet has made too few pods"
        raise CollectionError(f"{context.client.deadline.error()}: {waiting}") from error
    return logs


def sysctl(spec: Node) -> Collector:
    namespace, secret = spec["namespace"].text().strip(), pods.read_pull_secret(spec)
    container = {**pods.container_for(spec), "command": ["sh", "-c", _READ_PARAMETERS]}
    # net.* belongs to a network namespace, so a pod with its own would report its own.
    pod_spec = {"containers": [container], "hostNetwork": True, "tolerations": [{"operator": "Exists"}]}

    def collect(context: CollectorContext) -> Files:
        where = namespace or context.namespace
        nodes = context.client.list(Query(LIST["Node"]), parse_node).items
        if not (ready_nodes := [node.name for node in nodes if node.conditions.get("Ready") == "True"]):
            raise CollectionError("no node is Ready")
        with pods.prepared(context, where, pod_spec, secret) as ready:

            def read_parameters(client: Client, node: str) -> bytes:
                metadata = {"name": unique_name(f"sysctl-{node}")}
                _, log = pods.run(context._replace(client=client), where, metadata, {**ready, "nodeName": node})
                if b" = " not in log:
                    raise CollectionError(f"the pod on {node} read no parameters; its image needs sh and find")
                return log

            logs = in_parallel(context.client, read_parameters, ready_nodes, AT_ONCE)
            return {f"sysctl/{node}": log for node, log in logs}

    permissions = (LIST["Node"], *common.within(namespace, pods.RUN_PODS, GET_LOG, *secret.permissions))
    return Collector(
        ("sysctl/*",),
        collect,
        permissions,
        common.timeout(spec, pods.DEFAULT_SECONDS),
        acts=True,
        combine=common.either,
    )
