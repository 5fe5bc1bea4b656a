"""The files of clusterInfo and clusterResources. troubleshoot collects them all; we make only those that are read."""

from collections.abc import Iterator, Sequence
from typing import Any

from wavegate.formats.go_json import go_json
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight.model import paths, pod_state, pull_secrets
from wavegate.steps.preflight.model.builtin_kinds import BY_FILE_NAME, LIST, Listable
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime import pod_logs
from wavegate.steps.preflight.runtime.cluster import ClusterReader
from wavegate.steps.preflight.runtime.collector import CollectionError

_ROOT = "cluster-resources"
_RULE_REVIEWS = Permission(Resource("authorization.k8s.io", "v1", "selfsubjectrulesreviews"), ("create",))
_POD_LOG_LINES = 500

_Found = Iterator[tuple[str, bytes]]


def matching(cluster: ClusterReader, pattern: str) -> Files:
    files = {}
    if paths.matches(pattern, "cluster-info/cluster_version.json"):
        info = cluster.server_version()
        files["cluster-info/cluster_version.json"] = go_json({"info": info, "string": info.get("gitVersion")})
    root, *rest = pattern.split("/")
    if root == _ROOT:
        if len(rest) == 1 and rest[0] in BY_FILE_NAME and BY_FILE_NAME[rest[0]].namespaced:
            raise CollectionError(f"{pattern} is a folder, not a file")
        for find in (_built_in, _discovery, _custom, _pull_secrets, _pod_logs, _own_rules):
            files |= {f"{_ROOT}/{path}": content for path, content in find(cluster, rest)}
    return files


def _is(wanted: list[str], *segments: str | None) -> bool:
    """Whether the wanted path has this shape. None stands for any segment."""
    return len(wanted) == len(segments) and all(
        name is None or paths.segment_matches(pattern, name) for pattern, name in zip(wanted, segments, strict=True)
    )


def _namespaces(cluster: ClusterReader, pattern: str, suffix: str = "") -> list[str]:
    if not paths.is_pattern(pattern):
        return [pattern.removesuffix(suffix)] if pattern.endswith(suffix) else []
    everyone: Sequence[str] = cluster.scope
    if not everyone:
        everyone = cluster.once("namespaces", lambda: cluster.list(Query(LIST["Namespace"]), _name))
    return [name for name in everyone if paths.segment_matches(pattern, name + suffix)]


def _name(raw: RawObject) -> str:
    return str(raw["metadata"]["name"])


def _items(cluster: ClusterReader, listable: Listable, namespace: str = "") -> list[RawObject]:
    def parse(raw: RawObject) -> RawObject:
        # Counted as it arrives, and three times over: objects take far more memory than their text.
        cluster.context.budget.spend(3 * len(go_json(raw, indent=None)))
        return listable.typed(raw)

    query = Query(listable.permission, namespace, page_size=50)
    return cluster.once(query, lambda: cluster.list(query, parse))


def _built_in(cluster: ClusterReader, wanted: list[str]) -> _Found:
    def as_list(listable: Listable, namespace: str = "") -> bytes:
        heading = {"kind": f"{listable.kind}List", "apiVersion": listable.permission.resource.api_version}
        return go_json({**heading, "metadata": {}, "items": _items(cluster, listable, namespace)})

    for name, listable in BY_FILE_NAME.items():
        if not listable.namespaced and _is(wanted, f"{name}.json"):
            yield f"{name}.json", as_list(listable)
        elif listable.namespaced and _is(wanted, name, None):
            for namespace in _namespaces(cluster, wanted[1], ".json"):
                yield f"{name}/{namespace}.json", as_list(listable, namespace)


def _discovery(cluster: ClusterReader, wanted: list[str]) -> _Found:
    if _is(wanted, "groups.json"):
        core = {"groupVersion": "v1", "version": "v1"}
        groups = [{"name": "", "versions": [core], "preferredVersion": core}, *cluster.api_groups()]
        yield "groups.json", go_json(groups)
    if _is(wanted, "resources.json"):
        lists = (cluster.resource_list(version, lenient=True) for version in cluster.api_versions())
        yield "resources.json", go_json(list(filter(None, lists)))


def _custom(cluster: ClusterReader, wanted: list[str]) -> _Found:
    if len(wanted) not in (2, 3) or not paths.segment_matches(wanted[0], "custom-resources"):
        return
    for suffix in (".json", ".yaml"):
        for listable in _custom_kinds(cluster, wanted[1], suffix if len(wanted) == 2 else ""):
            if listable.namespaced is not (len(wanted) == 3):
                continue
            for namespace in _namespaces(cluster, wanted[2], suffix) if listable.namespaced else [""]:
                if items := _items(cluster, listable, namespace):
                    # In troubleshoot the .yaml file is a link to the JSON one.
                    content = go_json(items, sort_keys=True)
                    yield paths.join("custom-resources", str(listable.permission.resource), namespace) + suffix, content


def _custom_kinds(cluster: ClusterReader, pattern: str, suffix: str) -> list[Listable]:
    """Found by discovery, which unlike CRDs everyone may read."""
    if not paths.is_pattern(pattern) and not pattern.endswith(suffix):
        return []
    group = "" if paths.is_pattern(pattern) else pattern.removesuffix(suffix).partition(".")[2]
    built_in = {each.permission.resource.group for each in BY_FILE_NAME.values()}
    found = {
        str(each.permission.resource): each
        for version in reversed(cluster.api_versions(group))
        if version.rpartition("/")[0] not in built_in
        for each in cluster.listables(version)
    }
    return [each for name, each in found.items() if paths.segment_matches(pattern, name + suffix)]


def _pull_secrets(cluster: ClusterReader, wanted: list[str]) -> _Found:
    def users(raw: RawObject) -> tuple[str, dict[str, str]]:
        return _name(raw), {host: user for host, (user, _) in pull_secrets.logins(raw).items()}

    if _is(wanted, "image-pull-secrets", None, None):
        for namespace in _namespaces(cluster, wanted[1]):
            for name, by_registry in cluster.list(pull_secrets.PULL_SECRETS, users, [namespace]):
                yield f"image-pull-secrets/{namespace}/{name}.json", go_json(by_registry)


def _pod_logs(cluster: ClusterReader, wanted: list[str]) -> _Found:
    if not _is(wanted, "pods", "logs", None, None, None):
        return
    for namespace in _namespaces(cluster, wanted[2]):
        unhealthy = cluster.list(pod_state.PODS, lambda raw: None if pod_state.is_healthy(raw) else raw, [namespace])
        for pod in filter(None, unhealthy):
            if paths.segment_matches(wanted[3], _name(pod)):
                for file_name, content in _logs_of(cluster, pod, wanted[4]):
                    yield f"pods/logs/{namespace}/{_name(pod)}/{file_name}", content


def _logs_of(cluster: ClusterReader, pod: RawObject, pattern: str) -> _Found:
    for container, restarted in pod_logs.started_containers(pod).items():
        wants_previous = restarted and paths.segment_matches(pattern, f"{container}-previous.log")
        if wants_previous or paths.segment_matches(pattern, f"{container}.log"):
            logs = pod_logs.read_logs(
                cluster.context, pod, container, restarted=wants_previous, tailLines=_POD_LOG_LINES
            )
            yield from ((container + suffix, log) for suffix, log in logs)
    for container, reason in pod_logs.unstarted_containers(pod).items():
        yield f"{container}-logs-errors.log", reason.encode()


def _own_rules(cluster: ClusterReader, wanted: list[str]) -> _Found:
    if _is(wanted, "auth-cani-list", None):
        for namespace in _namespaces(cluster, wanted[1], ".json"):
            status: Any = cluster.client().create(_RULE_REVIEWS, "", {"spec": {"namespace": namespace}})["status"]
            rules = [rule for key in ("resourceRules", "nonResourceRules") for rule in status.get(key) or ()]
            yield f"auth-cani-list/{namespace}.json", go_json(rules)
