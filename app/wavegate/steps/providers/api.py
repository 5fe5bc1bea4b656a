"""The API resources that `providers` uses: those that it always reads, and each kind that a run applies.

What it writes depends on the providers, whose roles only a cluster-admin may grant.
"""

from collections.abc import Iterable
from typing import NamedTuple

from wavegate.kube import resources
from wavegate.kube.client import Client
from wavegate.kube.discovery import resource_list
from wavegate.kube.resources import Permission, RawObject, Resource

FIELD_MANAGER = "wavegate"

CRDS = Permission(resources.CRDS, ("get", "list", "create", "patch"))
DEPLOYMENTS = Permission(Resource("apps", "v1", "deployments"), ("list", "watch"))
NAMESPACES = Permission(Resource("", "v1", "namespaces"), ("get", "create", "patch"))


CRD = "CustomResourceDefinition"
CERT_MANAGER_GROUP = "cert-manager.io"


class ApiKind(NamedTuple):
    resource: Resource
    namespaced: bool
    served: bool = False
    """Already, and not only once this run has installed its CRD."""

    @property
    def permission(self) -> Permission:
        return Permission(self.resource, ("get", "create", "patch"))


ISSUERS = ApiKind(Resource(CERT_MANAGER_GROUP, "v1", "issuers"), namespaced=True)
CERTIFICATES = ApiKind(Resource(CERT_MANAGER_GROUP, "v1", "certificates"), namespaced=True)
_EXPECTED = {
    (f"{CERT_MANAGER_GROUP}/v1", "Issuer"): ISSUERS,
    (f"{CERT_MANAGER_GROUP}/v1", "Certificate"): CERTIFICATES,
    (f"{CERT_MANAGER_GROUP}/v1", "ClusterIssuer"): ApiKind(Resource(CERT_MANAGER_GROUP, "v1", "clusterissuers"), False),
}
"""Somebody else's cert-manager may still be on its way."""


class Kinds:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._asked: set[str] = set()
        self._known: dict[tuple[str, str], ApiKind] = {}

    def learn(self, manifests: Iterable[RawObject]) -> None:
        for spec in (each["spec"] for each in manifests if each["kind"] == CRD):
            for version in spec["versions"]:
                resource = Resource(spec["group"], version["name"], spec["names"]["plural"])
                self._known[resource.api_version, spec["names"]["kind"]] = ApiKind(
                    resource, spec["scope"] == "Namespaced"
                )

    def of(self, manifest: RawObject) -> ApiKind | None:
        key = manifest["apiVersion"], manifest["kind"]
        if key not in self._known and key[0] not in self._asked:
            self._asked.add(key[0])
            self._known = self._discover(key[0]) | self._known
        return self._known.get(key) or _EXPECTED.get(key)

    def permission_for(self, manifest: RawObject) -> Permission:
        kind = self.of(manifest)
        assert kind, "planning has checked"
        return kind.permission

    def _discover(self, api_version: str) -> dict[tuple[str, str], ApiKind]:
        group, _, version = api_version.rpartition("/")
        return {
            (api_version, each["kind"]): ApiKind(
                Resource(group, version, each["name"]), each["namespaced"], served=True
            )
            for each in resource_list(self._client, api_version).get("resources") or ()
            if "/" not in each["name"]
        }
