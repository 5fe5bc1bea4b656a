"""OLM's kinds on a bare API server."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from lab.api import Api, ApiError, Object, api_version_and_plural
from lab.processes import eventually
from lab.stand_in import catalog

_KINDS = (
    "Subscription",
    "InstallPlan",
    "ClusterServiceVersion",
    "OperatorGroup",
    "OperatorCondition",
    "PackageManifest",
)


def install(api: Api, real_crds: Path | None = None) -> None:
    """Use OLM's own CRDs from a folder if one is given, and CRDs that accept anything otherwise."""
    api.create("Namespace", catalog.NAMESPACE)
    for kind in _KINDS:
        real = real_crds / f"{api_version_and_plural(kind)[1]}.yaml" if real_crds else None
        # OLM serves PackageManifests from an API server of its own, so they have no real CRD.
        if real and kind != "PackageManifest":
            _add_real(api, yaml.load(real.read_bytes(), yaml.CSafeLoader))
        else:
            api.add(accepting_anything(kind, *api_version_and_plural(kind), has_status=kind != "PackageManifest"))

    def are_served() -> bool:
        with contextlib.suppress(ApiError):
            return all(api.all(kind) == {} for kind in _KINDS)
        return False

    eventually(are_served, "OLM's kinds")


def _add_real(api: Api, crd: Object) -> None:
    try:
        api.add(crd)
    except ApiError as error:
        if "estimated rule cost" not in str(error):
            raise
        # An old server overrates the CEL rules on a CSV's spec.release, which wavegate never writes.
        rules = "x-kubernetes-validations"
        api.add(json.loads(json.dumps(crd), object_hook=lambda node: {k: v for k, v in node.items() if k != rules}))


@contextlib.contextmanager
def as_openshift(api: Api, version: str) -> Iterator[None]:
    """Serves a ClusterVersion, which is how OpenShift is told from other clusters."""
    api_version = "config.openshift.io/v1"
    name = api.add(accepting_anything("ClusterVersion", api_version, "clusterversions", scope="Cluster"))["metadata"][
        "name"
    ]
    body = {"apiVersion": api_version, "kind": "ClusterVersion", "metadata": {"name": "version"}}

    def is_served() -> bool:
        return any(each["name"] == "config.openshift.io" for each in api.call("GET", "/apis")["groups"])

    try:
        eventually(is_served, "ClusterVersion")
        api.call("POST", f"/apis/{api_version}/clusterversions", body | {"status": {"desired": {"version": version}}})
        yield
    finally:
        api.delete("CustomResourceDefinition", name)
        eventually(lambda: not is_served(), "ClusterVersion to go")


def accepting_anything(
    kind: str, api_version: str, plural: str, *, scope: str = "Namespaced", has_status: bool = False
) -> Object:
    group, version = api_version.split("/")
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"status": {}} if has_status else {},
    }
    return {
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [served],
        },
    }
