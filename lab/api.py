"""A plain client for setting scenes and checking them, independent of the one under test."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import urllib3

Object = dict[str, Any]

_OLM = "operators.coreos.com"
_KINDS = {
    "AppProject": ("argoproj.io/v1alpha1", "appprojects"),
    "Application": ("argoproj.io/v1alpha1", "applications"),
    "ClusterRole": ("rbac.authorization.k8s.io/v1", "clusterroles"),
    "ClusterRoleBinding": ("rbac.authorization.k8s.io/v1", "clusterrolebindings"),
    "ClusterServiceVersion": (f"{_OLM}/v1alpha1", "clusterserviceversions"),
    "ConfigMap": ("v1", "configmaps"),
    "CustomResourceDefinition": ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    "DaemonSet": ("apps/v1", "daemonsets"),
    "Deployment": ("apps/v1", "deployments"),
    "Event": ("v1", "events"),
    "Ingress": ("networking.k8s.io/v1", "ingresses"),
    "IngressClass": ("networking.k8s.io/v1", "ingressclasses"),
    "InstallPlan": (f"{_OLM}/v1alpha1", "installplans"),
    "Job": ("batch/v1", "jobs"),
    "MutatingWebhookConfiguration": ("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"),
    "Namespace": ("v1", "namespaces"),
    "Node": ("v1", "nodes"),
    "OperatorCondition": (f"{_OLM}/v2", "operatorconditions"),
    "OperatorGroup": (f"{_OLM}/v1", "operatorgroups"),
    "PackageManifest": (f"packages.{_OLM}/v1", "packagemanifests"),
    "Pod": ("v1", "pods"),
    "Provider": ("clusterctl.cluster.x-k8s.io/v1alpha3", "providers"),
    "ReplicaSet": ("apps/v1", "replicasets"),
    "Role": ("rbac.authorization.k8s.io/v1", "roles"),
    "RoleBinding": ("rbac.authorization.k8s.io/v1", "rolebindings"),
    "Secret": ("v1", "secrets"),
    "Service": ("v1", "services"),
    "ServiceAccount": ("v1", "serviceaccounts"),
    "StorageClass": ("storage.k8s.io/v1", "storageclasses"),
    "Subscription": (f"{_OLM}/v1alpha1", "subscriptions"),
    "ValidatingWebhookConfiguration": ("admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"),
}


class ApiError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text}")
        self.status = status


def api_version_and_plural(kind: str) -> tuple[str, str]:
    return _KINDS[kind]


class Api:
    def __init__(self, url: str, ca_file: Path, token: str, namespace: str = "") -> None:
        self.login = url, ca_file, token
        self._url = url
        self._token = token
        self._pool = urllib3.PoolManager(ca_certs=str(ca_file), retries=False, timeout=30, maxsize=4)
        self.namespace = namespace

    def within(self, namespace: str) -> "Api":
        return Api(*self.login, namespace)

    def call(self, method: str, path: str, body: Object | None = None) -> Any:
        media_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = self._pool.request(
            method,
            self._url + path,
            body=None if body is None else json.dumps(body),
            headers={"Authorization": f"Bearer {self._token}", "Content-Type": media_type},
        )
        if response.status >= 300:
            raise ApiError(response.status, response.data.decode())
        return response.json() if "json" in response.headers.get("Content-Type", "") else response.data.decode()

    def path(self, kind: str, *rest: str) -> str:
        api_version, plural = _KINDS[kind]
        scope = ("namespaces", self.namespace) if self.namespace else ()
        return "/".join(("/apis" if "/" in api_version else "/api", api_version, *scope, plural, *rest))

    def all(self, kind: str) -> dict[str, Object]:
        return {item["metadata"]["name"]: item for item in self.listed(kind)}

    def listed(self, kind: str) -> list[Object]:
        """With no namespace, of all of them."""
        items: list[Object] = self.call("GET", self.path(kind))["items"]
        return items

    def changes(self, kind: str, name: str, since: str, seconds: int) -> Iterator[Object]:
        """Every state of one object after that resourceVersion, however brief."""
        query = f"?watch=1&fieldSelector=metadata.name={name}&resourceVersion={since}&timeoutSeconds={seconds}"
        headers = {"Authorization": f"Bearer {self._token}"}
        url = self._url + self.path(kind) + query
        with self._pool.request("GET", url, headers=headers, preload_content=False, timeout=seconds + 30) as response:
            for line in response:
                event = json.loads(line)
                if event.get("type") not in ("ADDED", "MODIFIED"):
                    raise ApiError(response.status, line.decode())
                yield event["object"]

    def get(self, kind: str, name: str) -> Object:
        found: Object = self.call("GET", self.path(kind, name))
        return found

    def create(self, kind: str, name: str, **fields: Any) -> Object:
        return self.add({"kind": kind, **fields, "metadata": {"name": name, **fields.get("metadata", {})}})

    def add(self, manifest: Object) -> Object:
        kind = manifest["kind"]
        created: Object = self.call("POST", self.path(kind), {"apiVersion": _KINDS[kind][0], **manifest})
        return created

    def patch(self, kind: str, name: str, **fields: Any) -> None:
        self.call("PATCH", self.path(kind, name), fields)

    def set_status(self, kind: str, name: str, **status: Any) -> None:
        self.call("PATCH", self.path(kind, name, "status"), {"status": status})

    def delete(self, kind: str, name: str) -> None:
        self.call("DELETE", self.path(kind, name) + "?propagationPolicy=Background")
