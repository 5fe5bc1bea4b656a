"""Which kinds the cluster serves."""

from wavegate.core.retry import TransientError
from wavegate.kube import discovery
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.preflight import sources
from wavegate.steps.preflight.catalogue import Listable
from wavegate.steps.preflight.evidence import Evidence


def api_versions(evidence: Evidence, group: str = "") -> list[str]:
    """Of one group or of all, each group's preferred one first."""
    groups = [each for each in sources.api_groups(evidence) if group in ("", each["name"])]
    versions = [version["groupVersion"] for each in groups for version in each["versions"]]
    return versions if group else ["v1", *versions]


def resource_list(evidence: Evidence, api_version: str, *, lenient: bool = False) -> RawObject:
    """`lenient` is for a search of all groups, which one aggregated API that is down must not hold up."""

    def fetch() -> RawObject:
        client = evidence.client().briefly() if lenient else evidence.client()
        try:
            return discovery.resource_list(client, api_version)
        except TransientError:
            if lenient:
                return {}
            raise

    return evidence.once(("resources", api_version, lenient), fetch)


def listables(evidence: Evidence, api_version: str, *, lenient: bool = False) -> list[Listable]:
    group, _, version = api_version.rpartition("/")
    return [
        Listable(each["kind"], Permission(Resource(group, version, each["name"]), ("list",)), each["namespaced"])
        for each in resource_list(evidence, api_version, lenient=lenient).get("resources") or ()
        if "list" in each["verbs"]
    ]


def typed(raw: RawObject, listable: Listable) -> RawObject:
    """The items of a built-in list come without kind and apiVersion."""
    return {"kind": listable.kind, "apiVersion": listable.permission.resource.api_version, **raw}
