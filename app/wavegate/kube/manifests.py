"""Turning a manifest into the body of a server-side apply. Nothing here changes its argument."""

import base64
from typing import Any

from wavegate.kube.resources import LAST_APPLIED, RawObject

_SET_BY_THE_SERVER = frozenset(
    {
        "creationTimestamp",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "generation",
        "managedFields",
        "resourceVersion",
        "selfLink",
        "uid",
    }
)
_WEBHOOKS = ("webhooks", "clientConfig")
_BUNDLE_HOLDERS = {
    "APIService": ("spec",),
    "CustomResourceDefinition": ("spec", "conversion", "webhook", "clientConfig"),
    "MutatingWebhookConfiguration": _WEBHOOKS,
    "ValidatingWebhookConfiguration": _WEBHOOKS,
}
_NO_OBJECTS_VERSION = "1"
"""etcd's revision before its first write."""


def fit_to_send(manifest: RawObject) -> RawObject:
    """Drop what generators and exports leave behind, and placeholders for what a controller fills in."""
    metadata = {
        key: value for key, value in manifest["metadata"].items() if key not in _SET_BY_THE_SERVER and value is not None
    }
    if isinstance(annotations := metadata.get("annotations"), dict):
        metadata["annotations"] = _without(annotations, LAST_APPLIED)
    body = _without(manifest, "status") | {"metadata": metadata}
    if body.get("kind") == "ClusterRole" and body.get("aggregationRule"):
        body = _without(body, "rules")
    if path := _BUNDLE_HOLDERS.get(manifest.get("kind", "")):
        body = _without_placeholder(body, path)
    return body


def guarded(body: RawObject, resource_version: str) -> RawObject:
    """Makes the apply conflict unless the object is still at that version or, with none, still absent."""
    # An apply cannot ask for absence, but it ignores the version when it creates, and no object has this one.
    return body | {"metadata": body["metadata"] | {"resourceVersion": resource_version or _NO_OBJECTS_VERSION}}


def _without(mapping: RawObject, unwanted: str) -> RawObject:
    return {key: value for key, value in mapping.items() if key != unwanted}


def _without_placeholder(value: Any, path: tuple[str, ...]) -> Any:
    """The server refuses to replace an injected CA with a placeholder, and does not establish a CRD that has one."""
    if isinstance(value, list):
        return [_without_placeholder(each, path) for each in value]
    if not isinstance(value, dict):
        return value
    if not path:
        return value if _is_pem(value.get("caBundle")) else _without(value, "caBundle")
    return value | {path[0]: _without_placeholder(value[path[0]], path[1:])} if path[0] in value else value


def _is_pem(bundle: object) -> bool:
    """Also when it is not encoded as it should be: that is a mistake for the server to name, not a placeholder."""
    text = str(bundle)
    try:
        return "-----BEGIN" in text or b"-----BEGIN" in base64.b64decode(text)
    except ValueError:
        return False
