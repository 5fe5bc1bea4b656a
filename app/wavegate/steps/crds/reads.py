"""What `crds` reads before it writes."""

from collections.abc import Collection

from wavegate.kube.client import Client, Query
from wavegate.kube.parallel import in_parallel
from wavegate.steps.crds import permissions
from wavegate.steps.crds.definitions import Definition
from wavegate.steps.crds.names import Claim, Claims, claims_of, group_of
from wavegate.steps.crds.review import ApplyOptions, Review, review


def reviewed(client: Client, definition: Definition, options: ApplyOptions) -> Review:
    return review(definition.body(), client.find(permissions.CRDS, "", definition.name), options)


def neighbours(client: Client, groups: Collection[str], ours: Collection[str]) -> Claims:
    """The names held by the other CRDs of these groups."""
    query = Query(permissions.CRDS, page_size=100, metadata_only=True)
    names = client.list(query, lambda raw: str(raw["metadata"]["name"])).items
    return dict(
        in_parallel(client, _accepted, [name for name in names if group_of(name) in groups and name not in ours])
    )


def _accepted(client: Client, name: str) -> frozenset[Claim]:
    """Read the CRD's accepted names by a list, as the hook's `get` may be for its own CRDs only."""
    query = Query(permissions.CRDS, fields=f"metadata.name={name}")
    found = client.list(query, lambda raw: (raw.get("status") or {}).get("acceptedNames")).items
    return claims_of(next(filter(None, found), {}))
