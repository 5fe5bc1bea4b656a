"""run and runPod: one pod that runs to its end, and its log."""

import contextlib

from wavegate.core.errors import WavegateError
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.steps.preflight.collectors import common, pods
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import GET_LOG, LIST
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext, unique_name


def run(spec: Node) -> Collector:
    container = {
        **pods.container_for(spec),
        **common.without_empty(command=spec["command"].texts(), args=spec["args"].texts()),
    }
    account = common.without_empty(serviceAccountName=spec["serviceAccountName"].text())
    return _collector(spec, {"containers": [container], **account})


def run_pod(spec: Node) -> Collector:
    return _collector(spec, pods.read_spec(spec))


def _collector(spec: Node, pod_spec: RawObject) -> Collector:
    name, namespace = spec["name"].text(), spec["namespace"].text().strip()
    stem = spec["collectorName"].text() or name or "run-pod"
    secret, annotations = pods.read_pull_secret(spec), spec["annotations"].text_mapping()
    retry_pulls = spec["allowImagePullRetries"].boolean()
    log_path = paths.join(name, f"{stem}.log")
    real_log_path = paths.join(paths.POD_LOGS, namespace or "default", stem, f"{pod_spec['containers'][0]['name']}.log")
    pod_path, events_path = (paths.join(name, f"{name or stem}{suffix}.json") for suffix in ("", "-events"))

    def collect(context: CollectorContext) -> Files:
        where = namespace or context.namespace
        metadata = {
            "name": unique_name(stem),
            "labels": {"troubleshoot-role": "run-collector"},
            "annotations": annotations,
        }
        with pods.prepared(context, where, pod_spec, secret) as ready:
            pod, log = pods.run(context, where, metadata, ready, retry_pulls=retry_pulls)
        # The spec may hold passwords.
        shown = {"metadata": pod["metadata"], "spec": {"containers": None}, "status": pod["status"]}
        files = {log_path: log, real_log_path: log, pod_path: go_json(shown)}
        with contextlib.suppress(WavegateError):
            query = Query(LIST["Event"], where, fields=f"involvedObject.uid={pod['metadata']['uid']}")
            events = context.client.briefly().list(query, lambda raw: raw).items
            files[events_path] = go_json({"metadata": {}, "items": events})
        return files

    return Collector(
        writes=tuple(map(paths.literal, (log_path, real_log_path, pod_path, events_path))),
        collect=collect,
        permissions=common.within(namespace, pods.RUN_PODS, GET_LOG, *secret.permissions),
        seconds=common.timeout(spec, pods.DEFAULT_SECONDS),
        acts=True,
    )
