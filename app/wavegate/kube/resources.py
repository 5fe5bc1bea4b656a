"""Kinds of API objects, their URLs, and the permissions to use them."""

import base64
import re
from typing import Any, NamedTuple
from urllib.parse import quote

RawObject = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

NAMESPACE_PATTERN = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
NAME_PATTERN = r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?"


class Resource(NamedTuple):
    group: str
    version: str
    plural: str
    """With a subresource, as RBAC writes it: `pods/log`."""

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str = "", name: str = "") -> str:
        segments = ["apis", self.group, self.version] if self.group else ["api", self.version]
        if namespace:
            segments += ["namespaces", namespace]
        plural, *subresource = self.plural.split("/")
        segments += [plural, name, *subresource] if name else [plural]
        return "/" + "/".join(quote(segment, safe="") for segment in segments)


CRDS = Resource("apiextensions.k8s.io", "v1", "customresourcedefinitions")


class Permission(NamedTuple):
    """What a step may ask of one resource."""

    resource: Resource
    verbs: tuple[str, ...]
    namespaces: tuple[str, ...] = ()
    """Where it is needed. With none, cluster-wide."""
    names: tuple[str, ...] = ()
    """The objects that it is limited to. With none, it is for all."""

    def within(self, *namespaces: str) -> "Permission":
        return self._replace(namespaces=namespaces)

    def named(self, *names: str) -> "Permission":
        return self._replace(names=names)

    @property
    def rule(self) -> str:
        """The RBAC rule, as YAML to paste."""
        names = f"resourceNames: [{', '.join(self.names)}], " if self.names else ""
        return (
            f'{{apiGroups: ["{self.resource.group}"], resources: [{self.resource.plural}], {names}'
            f"verbs: [{', '.join(self.verbs)}]}}"
        )

    def missing(self, verb: str, namespace: str) -> str:
        where, role = (f"in namespace {namespace}", "Role there") if namespace else ("cluster-wide", "ClusterRole")
        return f"may not {verb} {self.resource} {where}; add the rule {self.rule} to the hook's {role}"


OWN = ""
"""As a permission's namespace: the one that the step works in."""
IN_SCOPE = "*"
"""As a permission's namespace: all, unless a Preflight spec narrows that."""
EVERYTHING = Permission(Resource("*", "", "*"), ("*",))


def plural_of(kind: str) -> str:
    """Guess a kind's plural by the regular rules of English, which most kinds follow."""
    word = kind.lower()
    return re.sub(r"(?<![aeiou])y$", "ie", word) + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def values_of(raw: RawObject, *, encoded: bool) -> dict[str, bytes]:
    """Return the values of a Secret, whose `data` is `encoded` in base64, or of a ConfigMap."""
    values = {
        key: base64.b64decode(text) if encoded else text.encode() for key, text in (raw.get("data") or {}).items()
    }
    return values | {key: base64.b64decode(text) for key, text in (raw.get("binaryData") or {}).items()}


def container_statuses(pod: RawObject) -> list[RawObject]:
    """Return the statuses of a pod's init containers, and then those of its other containers."""
    status = pod.get("status") or {}
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
