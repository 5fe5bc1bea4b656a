"""nodeMetrics: each kubelet's summary."""

from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, Resource
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.model.builtin_kinds import LIST
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext

_PROXY = Permission(Resource("", "v1", "nodes/proxy"), ("get",))


def build(spec: Node) -> Collector:
    names, labels = spec["nodeNames"].texts(), common.selector(spec)
    lists = bool(labels or not names)

    def collect(context: CollectorContext) -> Files:
        nodes = list(names)
        if lists:
            nodes += context.client.list(Query(LIST["Node"], labels=labels), lambda raw: raw["metadata"]["name"]).items
        return {
            f"node-metrics/{name}.json": context.keep(
                context.client.get_bytes(_PROXY, "", f"{_PROXY.resource.path(name=name)}/stats/summary")
            )
            for name in dict.fromkeys(nodes)
        }

    permissions = (_PROXY, LIST["Node"]) if lists else (_PROXY,)
    return Collector(("node-metrics/*.json",), collect, permissions, seconds=120, combine=common.either)
