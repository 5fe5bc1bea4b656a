"""The permissions that running a spec takes, gathered from what its analyzers and collectors declare."""

from collections.abc import Iterator

from wavegate.core import log
from wavegate.kube.resources import IN_SCOPE, OWN, Permission, Resource
from wavegate.steps.preflight.collectors.pods import GET_NAMESPACE
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import BY_FILE_NAME, GET_LOG, LIST, LIST_SECRETS
from wavegate.steps.preflight.spec import Spec


def of(spec: Spec, own_namespace: str, default_namespace: str, *, narrows: bool) -> list[Permission]:
    """`default_namespace` is for what names none, and is empty if that is the hook's own."""
    scope = tuple(spec.scope or ([default_namespace] if narrows else []))
    sources = [source for check in spec.checks for source in check.sources]
    patterns = [pattern for source in sources for pattern in source.files]
    found = [each for source in sources for each in source.permissions]
    found += (each for pattern in patterns for each in _of_cluster_files(pattern, narrowed=bool(scope)))
    for collector in filter(spec.wants, spec.collectors):
        found += collector.permissions
        events = (path for path in collector.writes if path.endswith("-events.json"))
        if any(paths.may_overlap(path, pattern) for path in events for pattern in patterns):
            found.append(LIST["Event"].within(*collector.permissions[0].namespaces))

    placed = []
    for each in found:
        where = scope if each.namespaces == (IN_SCOPE,) else each.namespaces
        each = each.within(*(default_namespace if name == OWN else name for name in where))
        placed.append(each)
        # OpenShift gives each namespace its own range of UIDs, which a pod elsewhere has to keep to.
        if "create" in each.verbs and each.resource.plural in ("pods", "daemonsets"):
            placed += [GET_NAMESPACE.named(name) for name in each.namespaces if name not in (OWN, own_namespace)]
        if not each.resource.version:
            log.warning(f"the rule for {each.resource} is a guess at a custom kind's plural and group; check it")
    return placed


def _of_cluster_files(pattern: str, *, narrowed: bool) -> Iterator[Permission]:
    root, *rest = pattern.split("/")
    if root != "cluster-resources" or not rest:
        return

    def namespaced(permission: Permission, segment: str) -> Iterator[Permission]:
        if not paths.is_pattern(segment):
            yield permission.within(segment.removesuffix(".json").removesuffix(".yaml"))
        else:
            yield permission.within(IN_SCOPE)
            if not narrowed:
                yield LIST["Namespace"]

    for name, listable in BY_FILE_NAME.items():
        if not listable.namespaced and len(rest) == 1 and paths.segment_matches(rest[0], f"{name}.json"):
            yield listable.permission
        elif listable.namespaced and len(rest) == 2 and paths.segment_matches(rest[0], name):
            yield from namespaced(listable.permission, rest[1])
    if rest[0] == "image-pull-secrets" and len(rest) == 3:
        yield from namespaced(LIST_SECRETS, rest[1])
    elif rest[:2] == ["pods", "logs"] and len(rest) == 5:
        yield from (each for permission in (LIST["Pod"], GET_LOG) for each in namespaced(permission, rest[2]))
    elif rest[0] == "custom-resources" and len(rest) > 1:
        if paths.is_pattern(rest[1]):
            log.warning(f"{pattern}: which kinds this reads depends on the cluster; add a rule to list each")
            return
        plural, _, group = rest[1].removesuffix(".json").removesuffix(".yaml").partition(".")
        permission = Permission(Resource(group, "any", plural), ("list",))
        yield from namespaced(permission, rest[2]) if len(rest) > 2 else [permission]
