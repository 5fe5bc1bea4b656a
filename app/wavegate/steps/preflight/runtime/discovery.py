"""Which kinds the cluster serves."""

from wavegate.core.retry import TransientError
from wavegate.kube import discovery
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight.model.builtin_kinds import Listable
from wavegate.steps.preflight.runtime.cluster import ClusterReader


def api_versions(cluster: ClusterReader, group: str = "") -> list[str]:
    """List the API versions of one group or of all, each group's preferred one first."""
    groups = [each for each in cluster.api_groups() if group in ("", each["name"])]
    versions = [version["groupVersion"] for each in groups for version in each["versions"]]
    return versions if group else ["v1", *versions]


def resource_list(cluster: ClusterReader, api_version: str, *, lenient: bool = False) -> RawObject:
    """`lenient` is for a search of all groups, which one aggregated API that is down must not hold up."""

    def fetch() -> RawObject:
        client = cluster.client().briefly() if lenient else cluster.client()
        try:
            return discovery.resource_list(client, api_version)
        except TransientError:
            if lenient:
                return {}
            raise

    return cluster.once(("resources", api_version, lenient), fetch)


def listables(cluster: ClusterReader, api_version: str, *, lenient: bool = False) -> list[Listable]:
    group, _, version = api_version.rpartition("/")
    return [
        Listable(each["kind"], Permission(Resource(group, version, each["name"]), ("list",)), each["namespaced"])
        for each in resource_list(cluster, api_version, lenient=lenient).get("resources") or ()
        if "list" in each["verbs"]
    ]


def typed(raw: RawObject, listable: Listable) -> RawObject:
    """The items of a built-in list come without kind and apiVersion."""
    return {"kind": listable.kind, "apiVersion": listable.permission.resource.api_version, **raw}
