"""logs and exec: containers that are already there."""

import math

from wavegate.core.scalars import parse_duration, parse_time
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import GET_LOG, LIST
from wavegate.steps.preflight.model.fields import notice_unknown_keys
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime import pod_logs
from wavegate.steps.preflight.runtime.collector import MAX_COLLECTED_BYTES, CollectionError, Collector, CollectorContext

_EXEC = Permission(Resource("", "v1", "pods/exec"), ("get", "create"))
_MOST_OUTPUT_BYTES = 8 * 2**20


def logs(spec: Node) -> Collector:
    folder, namespace, labels = spec["name"].text(), spec["namespace"].text().strip(), common.selector(spec)
    only = spec["containerNames"].texts()
    options = {"timestamps": "true" if spec["timestamps"].boolean() else "", **_limits(spec["limits"])}

    def collect(context: CollectorContext) -> Files:
        chosen = {**options, "sinceSeconds": 0, "sinceTime": context.logs_since} if context.logs_since else options
        files = {}
        for pod in context.client.list(Query(LIST["Pod"], namespace, labels=labels), _loggable).items:
            name = pod["metadata"]["name"]
            for container, restarted in pod["containers"].items():
                if only and container not in only:
                    continue
                stem = paths.join(folder, name, container)
                real_stem = paths.join(paths.POD_LOGS, pod["metadata"]["namespace"], name, container)
                for suffix, log in pod_logs.read_logs(context, pod, container, restarted=restarted, **chosen):
                    files[stem + suffix] = files[real_stem + suffix] = log
            for container, reason in pod["unstarted"].items():
                if not only or container in only:
                    files[paths.join(folder, name, f"{container}-errors.json")] = go_json([reason])
        return files

    writes = (
        paths.join(paths.literal(folder), "*/*.log"),
        paths.join(paths.literal(folder), "*/*-errors.json"),
        paths.join(paths.POD_LOGS, namespace or "*", "*/*.log"),
    )
    permissions = tuple(each.within(*filter(None, [namespace])) for each in (LIST["Pod"], GET_LOG))
    return Collector(writes, collect, permissions, combine=common.longer)


def execute(spec: Node) -> Collector:
    folder, namespace, labels = spec["name"].text(), spec["namespace"].text().strip(), common.selector(spec)
    container_name, prefix = spec["containerName"].text(), spec["collectorName"].text()
    if not (command := [*spec["command"].texts(), *spec["args"].texts()]):
        raise spec["command"].error("is required")
    if not labels:
        raise spec["selector"].error("is required, so that the command cannot land in just any pod")

    def collect(context: CollectorContext) -> Files:
        from wavegate.kube.execution import execute

        query = Query(LIST["Pod"], namespace or context.namespace, labels=labels, fields="status.phase=Running")
        found = context.client.list(
            query, lambda raw: (raw["metadata"]["name"], raw["spec"]["containers"][0]["name"])
        ).items
        if not found:
            raise CollectionError(f"no running pod in namespace {query.namespace} matches {labels}")
        pod, container = found[0][0], container_name or found[0][1]
        output = execute(
            context.client, Query(_EXEC, query.namespace), pod, container, command, limit=_MOST_OUTPUT_BYTES
        )
        contents = {
            "stdout.txt": output.stdout,
            "stderr.txt": output.stderr,
            "errors.json": go_json([output.failure]) if output.failure else b"",
        }
        stem = paths.join(folder, query.namespace, pod, prefix or container)
        return {f"{stem}-{suffix}": context.keep(content) for suffix, content in contents.items() if content}

    pattern = paths.join(paths.literal(folder), namespace or "*", "*", f"{paths.literal(prefix)}*")
    return Collector(
        (pattern,), collect, common.within(namespace, LIST["Pod"], _EXEC), common.timeout(spec, 60), acts=True
    )


def _limits(limits: Node) -> dict[str, object]:
    notice_unknown_keys(limits, ("maxAge", "maxBytes", "maxLines", "sinceTime"))
    size = {"limitBytes": min(limits["maxBytes"].integer() or pod_logs.MOST_LOG_BYTES, MAX_COLLECTED_BYTES // 2)}
    if limits["sinceTime"].text():
        return {**size, "sinceTime": limits["sinceTime"].parsed(parse_time)}
    if limits["maxAge"].text():
        return {**size, "sinceSeconds": math.ceil(limits["maxAge"].parsed(parse_duration))}
    return {**size, "tailLines": limits["maxLines"].integer() or pod_logs.MOST_LOG_LINES}


def _loggable(pod: RawObject) -> RawObject:
    return {
        "metadata": {key: pod["metadata"][key] for key in ("namespace", "name")},
        "containers": pod_logs.started_containers(pod),
        "unstarted": pod_logs.unstarted_containers(pod),
    }
