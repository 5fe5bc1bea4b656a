"""nodeMetrics: each kubelet's summary."""

from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, Resource
from wavegate.steps.preflight.catalogue import LIST
from wavegate.steps.preflight.checks import Collector, Files
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.site import Site

_PROXY = Permission(Resource("", "v1", "nodes/proxy"), ("get",))


def build(spec: Node) -> Collector:
    names, labels = spec["nodeNames"].texts(), common.selector(spec)
    lists = bool(labels or not names)

    def collect(site: Site) -> Files:
        listed = (
            site.client.list(Query(LIST["Node"], labels=labels), lambda raw: raw["metadata"]["name"]).items
            if lists
            else []
        )
        return {
            f"node-metrics/{name}.json": site.keep(
                site.client.get_bytes(_PROXY, "", f"{_PROXY.resource.path(name=name)}/stats/summary")
            )
            for name in dict.fromkeys([*names, *listed])
        }

    permissions = (_PROXY, LIST["Node"]) if lists else (_PROXY,)
    return Collector(("node-metrics/*.json",), collect, permissions, seconds=120, combine=common.either)
