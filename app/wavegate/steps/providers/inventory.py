"""clusterctl's record of what is installed. Its `upgrade`, `move` and `delete` rely on these names and labels."""

from typing import NamedTuple

from wavegate.core.errors import RefusedError
from wavegate.kube.client import Client, Query
from wavegate.kube.resources import Permission, RawObject, Resource
from wavegate.steps.providers.manifests import CLUSTERCTL_LABEL, CORE_LABEL, PROVIDER_LABEL
from wavegate.steps.providers.naming import Provider

RESOURCE = Resource("clusterctl.cluster.x-k8s.io", "v1alpha3", "providers")
PROVIDERS = Permission(RESOURCE, ("list", "create", "patch"))


class Installed(NamedTuple):
    provider: Provider
    version: str
    namespace: str

    def __str__(self) -> str:
        return f"{self.provider.label} {self.version} in namespace {self.namespace}"


def definition() -> RawObject:
    columns = {"Type": "type", "Provider": "providerName", "Version": "version"}
    # clusterctl still writes watchedNamespace when it upgrades an old entry.
    fields = ("apiVersion", "kind", *columns.values(), "watchedNamespace")
    properties = {"metadata": {"type": "object"}} | {name: {"type": "string"} for name in fields}
    version = {
        "name": RESOURCE.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "properties": properties}},
        "additionalPrinterColumns": [
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
            *({"name": name, "type": "string", "jsonPath": f".{field}"} for name, field in columns.items()),
        ],
    }
    names = {"kind": "Provider", "listKind": "ProviderList", "plural": RESOURCE.plural, "singular": "provider"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        # Without clusterctl's plain label, or `clusterctl move` would move the inventory too.
        "metadata": {"name": str(RESOURCE), "labels": {CORE_LABEL: "inventory"}},
        "spec": {
            "group": RESOURCE.group,
            "scope": "Namespaced",
            "names": names | {"categories": ["cluster-api"]},
            "versions": [version],
        },
    }


def record(installed: Installed) -> RawObject:
    label = installed.provider.label
    labels = {CLUSTERCTL_LABEL: "", PROVIDER_LABEL: label, CORE_LABEL: "inventory"}
    return {
        "apiVersion": RESOURCE.api_version,
        "kind": "Provider",
        "metadata": {"name": label, "namespace": installed.namespace, "labels": labels},
        "providerName": installed.provider.name,
        "type": installed.provider.type,
        "version": installed.version,
    }


def require_usable(crd: RawObject) -> None:
    if not any(each["name"] == RESOURCE.version and each["served"] for each in crd["spec"]["versions"]):
        raise RefusedError(f"CRD {RESOURCE} does not serve {RESOURCE.version}, so it is not clusterctl's inventory")


def read(client: Client) -> list[Installed]:
    return client.list(Query(PROVIDERS), _entry).items


def _entry(raw: RawObject) -> Installed:
    provider = Provider(raw.get("type", ""), raw.get("providerName", ""))
    return Installed(provider, raw.get("version", ""), raw["metadata"]["namespace"])
