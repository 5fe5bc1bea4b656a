"""API discovery: what the server serves. Every account may read it, and a 404 means that it serves none."""

from urllib.parse import quote

from wavegate.kube.client import Client
from wavegate.kube.resources import RawObject


def resource_list(client: Client, api_version: str) -> RawObject:
    """Return the APIResourceList of `v1` or of `GROUP/VERSION`. It is empty if that version is not served."""
    root = "apis" if "/" in api_version else "api"
    return client.find_path(f"/{root}/{quote(api_version)}") or {}


def group_versions(client: Client, group: str) -> list[str]:
    """Return the versions in which a named API group is served, the preferred one first."""
    found = client.find_path(f"/apis/{quote(group)}") or {}
    return [each["version"] for each in found.get("versions") or ()]
