"""OLM's objects, as the stand-in writes them."""

import base64
import gzip
import hashlib
import json
import time

import yaml

from lab.api import Object, api_version_and_plural
from lab.stand_in import catalog
from lab.stand_in.catalog import Release

_INSTALL_MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def subscription_spec(package: str, pin: str = "", approval: str = "Manual") -> Object:
    spec = {"name": package, "channel": catalog.CHANNEL, "source": catalog.NAME, "sourceNamespace": catalog.NAMESPACE}
    return {**spec, "installPlanApproval": approval, **({"startingCSV": pin} if pin else {})}


def csv(release: Release) -> Object:
    labels = {"app": release.package}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "operator", "image": "operator"}]}}
    deployment = {"name": release.package, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
    spec = dict(release.spec)
    rules = {
        key: [{"serviceAccountName": release.package, "rules": spec.pop(key)}]
        for key in ("permissions", "clusterPermissions")
        if key in spec
    }
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": release.name, "annotations": {"operatorframework.io/properties": _properties(release)}},
        "spec": {
            "displayName": release.package,
            "version": release.version,
            **({"replaces": release.replaces} if release.replaces else {}),
            "install": {"strategy": "deployment", "spec": {"deployments": [deployment], **rules}},
            "installModes": [{"type": mode, "supported": True} for mode in _INSTALL_MODES],
            **spec,
        },
    }


def unpacked_bundle(release: Release, *, gzipped: bool) -> Object:
    """The ConfigMap that a plan's pointers lead to."""
    files = {f"{index}.yaml": yaml.safe_dump(each) for index, each in enumerate((csv(release), *release.objects))}
    metadata = {"name": _bundle_name(release)}
    if not gzipped:
        return {"kind": "ConfigMap", "metadata": metadata, "data": files}
    return {
        "kind": "ConfigMap",
        "metadata": {**metadata, "annotations": {"olm.contentEncoding": "gzip+base64"}},
        "binaryData": {key: packed(text.encode()) for key, text in files.items()},
    }


def packed(data: bytes) -> str:
    return base64.b64encode(base64.b64encode(gzip.compress(data))).decode()


def plan_status(releases: list[Release], unsubscribed: list[Release], *, approved: bool, pointers: bool) -> Object:
    """Real catalogs give pointers to ConfigMaps, and bundle lookups. One that serves bundles inline gives neither."""
    steps = [
        _step(each, manifest["kind"], manifest["metadata"]["name"], _pointer(each) if pointers else manifest)
        for each in releases
        for manifest in (csv(each), *each.objects)
    ]
    for each in unsubscribed:
        manifest = generated_subscription(each, "")
        steps.append(_step(each, "Subscription", manifest["metadata"]["name"], manifest))
    lookups = [
        {
            "identifier": each.name,
            "path": f"bundles/{each.name}",
            "replaces": each.replaces,
            "catalogSourceRef": {"name": each.sources[0], "namespace": catalog.NAMESPACE},
            "properties": _properties(each),
        }
        for each in releases
    ]
    return {
        "phase": "Installing" if approved else "RequiresApproval",
        "catalogSources": sorted({each.sources[0] for each in releases}),
        "plan": steps,
        **({"bundleLookups": lookups} if pointers else {}),
    }


def generated_subscription(release: Release, plan_name: str) -> Object:
    name = f"{release.package}-{catalog.CHANNEL}-{catalog.NAME}-{catalog.NAMESPACE}"
    return {
        "kind": "Subscription",
        "metadata": {"name": name, "annotations": {"olm.generated-by": plan_name}},
        "spec": subscription_spec(release.package, release.name, "Automatic"),
    }


def package_manifest(channels: dict[str, list[Release]]) -> Object:
    described = []
    for name, entries in channels.items():
        spec = csv(entries[0])["spec"]
        described.append(
            {
                "name": name,
                "currentCSV": entries[0].name,
                "currentCSVDesc": {key: spec[key] for key in ("installModes", "minKubeVersion") if key in spec},
                "entries": [{"name": each.name, "version": each.version} for each in entries],
            }
        )
    head = next(iter(channels.values()))[0]
    source = head.sources[0]
    return {
        "kind": "PackageManifest",
        "metadata": {"name": head.package, "labels": {"catalog": source, "catalog-namespace": catalog.NAMESPACE}},
        "status": {
            "catalogSource": source,
            "catalogSourceNamespace": catalog.NAMESPACE,
            "defaultChannel": next(iter(channels)),
            "channels": described,
        },
    }


def _properties(release: Release) -> str:
    own = {"packageName": release.package, "version": release.version}
    properties = [{"type": "olm.package", "value": own | ({"release": release.release} if release.release else {})}]
    properties += [
        {"type": "olm.package.required", "value": {"packageName": package, "versionRange": ">=0.0.0"}}
        for package in release.requires
    ]
    return json.dumps({"properties": [*properties, *release.properties]})


def _bundle_name(release: Release) -> str:
    return hashlib.sha256(json.dumps([csv(release), release.objects]).encode()).hexdigest()[:63]


def _pointer(release: Release) -> Object:
    return {
        "kind": "ConfigMap",
        "name": _bundle_name(release),
        "namespace": catalog.NAMESPACE,
        "catalogSourceName": release.sources[0],
        "catalogSourceNamespace": catalog.NAMESPACE,
        "replaces": release.replaces,
        "properties": _properties(release),
    }


def _step(release: Release, kind: str, name: str, manifest: Object) -> Object:
    group, version = api_version_and_plural(kind)[0].split("/")
    resource = {
        "group": group,
        "version": version,
        "kind": kind,
        "name": name,
        "sourceName": release.sources[0],
        "sourceNamespace": catalog.NAMESPACE,
        "manifest": json.dumps(manifest),
    }
    return {"resolving": release.name, "resource": resource, "status": "Unknown"}
