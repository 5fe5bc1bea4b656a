"""The object whose upgrade is guarded. While it is being deleted, nothing is upgraded."""

import re
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.kube.client import Client
from wavegate.kube.discovery import group_versions
from wavegate.kube.resources import NAME_PATTERN, NAMESPACE_PATTERN, Permission, Resource

_FORM = (
    rf"([a-z0-9]+)(?:\.(v[0-9]+(?:(?:alpha|beta)[0-9]+)?))?(?:\.({NAME_PATTERN}))?"
    rf"/(?:({NAMESPACE_PATTERN})/)?({NAME_PATTERN})"
)


class Guard(NamedTuple):
    resource: Resource
    """With no version, the server's are tried."""
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.resource} {self.name}" + (f" -n {self.namespace}" if self.namespace else "")

    @property
    def permission(self) -> Permission:
        return Permission(self.resource, ("get",))


def parse(text: str) -> Guard:
    if (match := re.fullmatch(_FORM, text)) is None:
        raise UsageError(f"--guard {text!r}: write PLURAL.GROUP/NAME or PLURAL.GROUP/NAMESPACE/NAME, in lower case")
    plural, version, group, namespace, name = match.groups("")
    return Guard(Resource(group, version or ("" if group else "v1"), plural), namespace, name)


def is_being_deleted(client: Client, guard: Guard) -> bool:
    versions = [guard.resource.version] if guard.resource.version else group_versions(client, guard.resource.group)
    for version in versions:
        permission = guard.permission._replace(resource=guard.resource._replace(version=version))
        if found := client.find(permission, guard.namespace, guard.name):
            return "deletionTimestamp" in found["metadata"]
    return False
