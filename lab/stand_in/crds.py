"""OLM's kinds on a bare API server."""

import contextlib
import json
from collections.abc import Callable, Iterator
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

    for kind in _KINDS:
        await_served(api, *api_version_and_plural(kind))


def _is_served(api: Api, api_version: str, plural: str) -> list[bool]:
    """Its group, its discovery document and its objects each come and go at a moment of their own."""

    def answers(path: str) -> Object:
        try:
            found: Object = api.call("GET", path)
        except ApiError:
            return {}
        return found

    versions = [each["groupVersion"] for group in api.call("GET", "/apis")["groups"] for each in group["versions"]]
    resources = [each["name"] for each in answers(f"/apis/{api_version}").get("resources") or ()]
    # A group with other kinds stays, so it counts only together with this one.
    is_listed = api_version in versions and (plural in resources or not resources)
    return [is_listed, plural in resources, bool(answers(f"/apis/{api_version}/{plural}"))]


def await_served(api: Api, api_version: str, plural: str) -> None:
    eventually(lambda: all(_is_served(api, api_version, plural)), f"{plural} to be served")


@contextlib.contextmanager
def serving(api: Api, kind: str, api_version: str, status: Object, name: str) -> Iterator[None]:
    """Serves a cluster-wide kind with one object in it, and leaves no trace of either."""
    plural = f"{kind.lower()}s"
    crd = api.add(accepting_anything(kind, api_version, plural, scope="Cluster"))
    try:
        await_served(api, api_version, plural)
        body = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "status": status}
        api.call("POST", f"/apis/{api_version}/{plural}", body)
        yield
    finally:
        api.delete("CustomResourceDefinition", crd["metadata"]["name"])
        eventually(lambda: not any(_is_served(api, api_version, plural)), f"{plural} to go")
        by_name = api.path("CustomResourceDefinition") + f"?fieldSelector=metadata.name={crd['metadata']['name']}"
        eventually(lambda: not api.call("GET", by_name)["items"], f"the CRD of {plural} to go")


def _add_real(api: Api, crd: Object) -> None:
    try:
        api.add(crd)
    except ApiError as error:
        if "estimated rule cost" not in str(error):
            raise
        # An old server overrates the CEL rules on a CSV's spec.release, which wavegate never writes.
        rules = "x-kubernetes-validations"
        api.add(json.loads(json.dumps(crd), object_hook=lambda node: {k: v for k, v in node.items() if k != rules}))


def as_openshift(api: Api, version: str) -> contextlib.AbstractContextManager[None]:
    """Serves a ClusterVersion, which is how OpenShift is told from other clusters."""
    return serving(api, "ClusterVersion", "config.openshift.io/v1", {"desired": {"version": version}}, "version")


@contextlib.contextmanager
def with_a_degraded_operator(api: Api) -> Iterator[Callable[[], None]]:
    """Serves an OpenShift that rests, but whose image registry is degraded. Gives the function that cures that."""
    config, available = "config.openshift.io/v1", {"type": "Available", "status": "True"}
    degraded = {"type": "Degraded", "status": "True", "reason": "StorageError", "message": "the bucket is gone"}
    version = {"desired": {"version": "4.20.1"}, "history": [{"state": "Completed", "version": "4.20.1"}]}

    def cure() -> None:
        api.call("PATCH", f"/apis/{config}/clusteroperators/image-registry", {"status": {"conditions": [available]}})

    with (
        serving(api, "ClusterVersion", config, version, "version"),
        serving(api, "ClusterOperator", config, {"conditions": [available, degraded]}, "image-registry"),
        serving(api, "MachineConfigPool", "machineconfiguration.openshift.io/v1", {}, "worker"),
    ):
        yield cure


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
