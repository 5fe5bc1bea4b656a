"""Kinds of API objects, their URLs, and the permissions to use them."""

from typing import Any, NamedTuple
from urllib.parse import quote

RawObject = dict[str, Any]

NAMESPACE_PATTERN = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
NAME_PATTERN = r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?"


class Resource(NamedTuple):
    group: str
    version: str
    plural: str

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def path(self, namespace: str = "", name: str = "") -> str:
        segments = ["apis", self.group, self.version] if self.group else ["api", self.version]
        if namespace:
            segments += ["namespaces", namespace]
        segments.append(self.plural)
        if name:
            segments.append(name)
        return "/" + "/".join(quote(segment, safe="") for segment in segments)


class Permission(NamedTuple):
    """What a step may ask of one resource."""

    resource: Resource
    verbs: tuple[str, ...]

    @property
    def rule(self) -> str:
        """The RBAC rule, as YAML to paste."""
        return (
            f'{{apiGroups: ["{self.resource.group}"], resources: [{self.resource.plural}], '
            f"verbs: [{', '.join(self.verbs)}]}}"
        )

    def missing(self, verb: str, namespace: str) -> str:
        where, role = (f"in namespace {namespace}", "Role") if namespace else ("cluster-wide", "ClusterRole")
        return f"may not {verb} {self.resource} {where}; add the rule {self.rule} to the hook's {role}"
