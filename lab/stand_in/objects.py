"""OLM's objects, as the stand-in writes them."""

import json
import time

from lab.api import Object
from lab.stand_in import catalog
from lab.stand_in.catalog import Release


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def subscription_spec(package: str, pin: str = "", approval: str = "Manual") -> Object:
    spec = {"name": package, "channel": catalog.CHANNEL, "source": catalog.NAME, "sourceNamespace": catalog.NAMESPACE}
    return {**spec, "installPlanApproval": approval, **({"startingCSV": pin} if pin else {})}


def csv(release: Release) -> Object:
    labels = {"app": release.package}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "operator", "image": "operator"}]}}
    deployment = {"name": release.package, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": release.name, "annotations": {"operatorframework.io/properties": _properties(release)}},
        "spec": {
            "displayName": release.package,
            "version": release.version,
            **({"replaces": release.replaces} if release.replaces else {}),
            "install": {"strategy": "deployment", "spec": {"deployments": [deployment]}},
        },
    }


def plan_status(releases: list[Release], unsubscribed: list[Release], *, approved: bool, pointers: bool) -> Object:
    """Real catalogs give pointers to ConfigMaps, and bundle lookups. One that serves bundles inline gives neither."""
    steps = [
        _step(each, "ClusterServiceVersion", each.name, _pointer(each) if pointers else csv(each)) for each in releases
    ]
    for each in unsubscribed:
        manifest = generated_subscription(each, "")
        steps.append(_step(each, "Subscription", manifest["metadata"]["name"], manifest))
    lookups = [
        {
            "identifier": each.name,
            "path": f"bundles/{each.name}",
            "replaces": each.replaces,
            "catalogSourceRef": {"name": catalog.NAME, "namespace": catalog.NAMESPACE},
            "properties": _properties(each),
        }
        for each in releases
    ]
    return {
        "phase": "Installing" if approved else "RequiresApproval",
        "catalogSources": [catalog.NAME],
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


def package_manifest(channel: list[Release]) -> Object:
    entries = [{"name": each.name, "version": each.version} for each in channel]
    return {
        "kind": "PackageManifest",
        "metadata": {
            "name": channel[0].package,
            "labels": {"catalog": catalog.NAME, "catalog-namespace": catalog.NAMESPACE},
        },
        "status": {
            "catalogSource": catalog.NAME,
            "catalogSourceNamespace": catalog.NAMESPACE,
            "defaultChannel": catalog.CHANNEL,
            "channels": [{"name": catalog.CHANNEL, "currentCSV": channel[0].name, "entries": entries}],
        },
    }


def _properties(release: Release) -> str:
    properties = [{"type": "olm.package", "value": {"packageName": release.package, "version": release.version}}]
    properties += [
        {"type": "olm.package.required", "value": {"packageName": package, "versionRange": ">=0.0.0"}}
        for package in release.requires
    ]
    return json.dumps({"properties": properties})


def _pointer(release: Release) -> Object:
    return {
        "kind": "ConfigMap",
        "name": f"unpacked-{release.name}",
        "namespace": catalog.NAMESPACE,
        "catalogSourceName": catalog.NAME,
        "catalogSourceNamespace": catalog.NAMESPACE,
        "replaces": release.replaces,
        "properties": _properties(release),
    }


def _step(release: Release, kind: str, name: str, manifest: Object) -> Object:
    resource = {
        "group": "operators.coreos.com",
        "version": "v1alpha1",
        "kind": kind,
        "name": name,
        "sourceName": catalog.NAME,
        "sourceNamespace": catalog.NAMESPACE,
        "manifest": json.dumps(manifest),
    }
    return {"resolving": release.name, "resource": resource, "status": "Unknown"}
