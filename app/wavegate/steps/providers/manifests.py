"""From a components file to the objects that clusterctl would apply. Values are often credentials: none is quoted."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.formats import json_shapes
from wavegate.formats.yamldoc import read_objects
from wavegate.kube.manifests import fit_to_send
from wavegate.kube.resources import NAME_PATTERN, RawObject
from wavegate.steps.providers.api import CERT_MANAGER_GROUP, CRD

ImageOverrides = Mapping[str, Mapping[str, str]]
"""`repository`, `name` and `tag`, under `all`, a provider's label or LABEL/IMAGE."""

CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io"
CORE_LABEL = f"{CLUSTERCTL_LABEL}/core"
PROVIDER_LABEL = "cluster.x-k8s.io/provider"

_INJECT_CA = "cert-manager.io/inject-ca-from"
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_CERT_MANAGER_ORDER = (
    *("Namespace", CRD, "StorageClass", "PersistentVolume", "PersistentVolumeClaim", "Secret", "ConfigMap"),
    *("ServiceAccount", "LimitRange", "Pod", "ReplicaSet"),
)
_CRD_SPEC = {"group": str, "scope": str, "names": {"kind": str, "plural": str}, "versions": [{"name": str}]}
_WEBHOOK = {"clientConfig?": {"service?": dict}}
_WITH_WEBHOOKS = {
    "metadata": {"annotations?": dict},
    "spec?": {"conversion?": {"webhook?": _WEBHOOK}},
    "webhooks?": [_WEBHOOK],
}
_RELOCATED_PARTS = {
    "RoleBinding": {"subjects?": [dict]},
    "ClusterRoleBinding": {"subjects?": [dict]},
    **dict.fromkeys((CRD, *_WEBHOOK_KINDS), _WITH_WEBHOOKS),
    "Certificate": {"spec": {"dnsNames?": [str]}},
}
_IMAGE = re.compile(r"(?:([^\s@]+)/)?([^\s/:@]+)(?::([-\w.<>]+))?(?:@([\w:<>]+))?")
"""A masked or missing variable stands in it as <NAME>."""
_SOLVER_FLAG = "--acme-http01-solver-image="
"""cert-manager starts pods of an image that only this argument names."""
_CONTAINERS = [{"image": str, "args?": list | str}]
"""A masked variable may stand for all the arguments."""
_POD_PATHS = {
    **dict.fromkeys(("Deployment", "DaemonSet", "StatefulSet", "Job"), ("spec", "template", "spec")),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
    "Pod": ("spec",),
}


class ComponentsDocument(NamedTuple):
    place: str
    manifest: RawObject


def documents(text: bytes, origin: str, label: str, overrides: ImageOverrides) -> list[ComponentsDocument]:
    found = []
    for line, value in read_objects(text, origin, last_key_wins=True):
        with _blaming(place := f"{origin}:{line}"):
            for item in _items_of(value):
                _check(item)
                # Through JSON, so that no two parts are one object, as YAML's aliases are.
                manifest = json.loads(json.dumps(fit_to_send(item)))
                _rewrite_images(manifest, lambda image: overridden_image(image, label, overrides))
                found.append(ComponentsDocument(place, manifest))
    if not found:
        raise UsageError(f"{origin}: holds no objects")
    return found


def own_namespace(found: list[ComponentsDocument]) -> str:
    namespaces = [each for each in found if each.manifest["kind"] == "Namespace"]
    if len(namespaces) > 1:
        raise UsageError(f"{namespaces[1].place}: a second Namespace; a provider may have only one")
    return str(namespaces[0].manifest["metadata"]["name"]) if namespaces else ""


def for_provider(
    found: list[ComponentsDocument], label: str, namespace: str, is_namespaced: Callable[[RawObject], bool]
) -> list[ComponentsDocument]:
    """Move the objects to the namespace and label them, in place. Return them in the order of installation."""
    if not own_namespace(found):
        found = [*found, ComponentsDocument(found[0].place, {"apiVersion": "v1", "kind": "Namespace", "metadata": {}})]
    for place, manifest in found:
        with _blaming(place):
            _relocate(manifest, namespace, namespaced=is_namespaced(manifest))
            _add(manifest, "labels", {CLUSTERCTL_LABEL: "", PROVIDER_LABEL: label})
    # cert-manager's objects come early, so that the CA is injected by the time it is needed.
    return sorted(
        found,
        key=lambda each: (
            each.manifest["kind"] != "Namespace",
            not each.manifest["apiVersion"].startswith(f"{CERT_MANAGER_GROUP}/"),
        ),
    )


def for_cert_manager(
    found: list[ComponentsDocument], version: str, is_namespaced: Callable[[RawObject], bool]
) -> list[ComponentsDocument]:
    for place, manifest in found:
        with _blaming(place):
            if not is_namespaced(manifest):
                manifest["metadata"].pop("namespace", None)
            elif not manifest["metadata"].get("namespace"):
                raise ValueError(f"this {manifest['kind']} has no namespace")
            _add(manifest, "labels", {CLUSTERCTL_LABEL: "", CORE_LABEL: "cert-manager"})
            _add(manifest, "annotations", {f"cert-manager.{CLUSTERCTL_LABEL}/version": version})
    ranks = {kind: rank for rank, kind in enumerate(_CERT_MANAGER_ORDER)}
    return sorted(found, key=lambda each: ranks.get(each.manifest["kind"], len(ranks)))


def _items_of(document: object) -> list[Any]:
    if not isinstance(document, dict) or document.get("kind") != "List":
        return [document]
    json_shapes.check(document, {"items": list}, "the List")
    return list(document["items"])


def _check(item: object) -> None:
    if not isinstance(item, dict) or not isinstance(item.get("metadata"), dict):
        raise ValueError("not a Kubernetes object: it has no metadata")
    for key, value, pattern in (
        ("apiVersion", item.get("apiVersion"), rf"({NAME_PATTERN}/)?\w+"),
        ("kind", item.get("kind"), r"[-\w]+"),
        ("metadata.name", item["metadata"].get("name"), r"(?!\.\.?$)[^/%]+"),
    ):
        if not (isinstance(value, str) and re.fullmatch(pattern, value)):
            raise ValueError(f"{key} is missing or malformed")
    if item["kind"] == CRD:
        json_shapes.check(item, {"spec": _CRD_SPEC}, CRD)


def _relocate(manifest: RawObject, target: str, *, namespaced: bool) -> None:
    kind, metadata = manifest["kind"], manifest["metadata"]
    json_shapes.check(manifest, _RELOCATED_PARTS.get(kind, dict), kind)
    original = metadata.pop("namespace", "")
    if namespaced:
        metadata["namespace"] = target
    if kind == "Namespace":
        metadata["name"] = target
    elif kind in ("RoleBinding", "ClusterRoleBinding"):
        for subject in manifest.get("subjects") or ():
            if subject.get("namespace"):
                subject["namespace"] = target
    elif kind == "Certificate" and (hosts := manifest["spec"].get("dnsNames")):
        manifest["spec"]["dnsNames"] = [host.replace(f".{original}.", f".{target}.", 1) for host in hosts]
    elif kind in (CRD, *_WEBHOOK_KINDS):
        _relocate_webhooks(manifest, target)


def _relocate_webhooks(manifest: RawObject, target: str) -> None:
    conversion = (manifest.get("spec") or {}).get("conversion") or {}
    for webhook in (*(manifest.get("webhooks") or ()), conversion.get("webhook") or {}):
        if service := (webhook.get("clientConfig") or {}).get("service"):
            service["namespace"] = target
    annotations = manifest["metadata"].get("annotations") or {}
    if _INJECT_CA in annotations:
        if not isinstance(source := annotations[_INJECT_CA], str) or source.count("/") != 1:
            raise ValueError(f"the annotation {_INJECT_CA} is not NAMESPACE/NAME")
        annotations[_INJECT_CA] = f"{target}/{source.partition('/')[2]}"


def _add(manifest: RawObject, section: str, entries: Mapping[str, str]) -> None:
    json_shapes.check(manifest["metadata"].get(section, {}), dict, section)
    manifest["metadata"][section] = {**manifest["metadata"].get(section, {}), **entries}


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    """Turn a ValueError into bad input at this place. Any other error is our own bug, and passes through."""
    try:
        yield
    except json_shapes.ShapeError as error:
        if error.missing_key:
            raise UsageError(f"{place}: this object lacks the field {error.missing_key!r}") from error
        raise UsageError(f"{place}: this object does not have the shape of its kind") from error
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from error


def overridden_image(image: str, label: str, overrides: ImageOverrides) -> str:
    if (parts := _IMAGE.fullmatch(image)) is None:
        raise ValueError("a container's image is not REPOSITORY/NAME:TAG")
    repository, name, tag, digest = parts.groups("")
    chosen = {"repository": repository, "name": name, "tag": tag}
    for key in ("all", label, f"{label}/{name}"):
        chosen |= overrides.get(key, {})
    path = "/".join(filter(None, (chosen["repository"].rstrip("/"), chosen["name"])))
    return path + (chosen["tag"] and f":{chosen['tag']}") + (digest and f"@{digest}")


def _rewrite_images(manifest: RawObject, change: Callable[[str], str]) -> None:
    for container in _containers(manifest):
        container["image"] = change(container["image"])
        for index, argument in enumerate(container.get("args") or ()):
            if str(argument).startswith(_SOLVER_FLAG):
                container["args"][index] = _SOLVER_FLAG + change(argument.removeprefix(_SOLVER_FLAG))


def images_in(manifest: RawObject) -> list[str]:
    found: list[str] = []

    def note(image: str) -> str:
        found.append(image)
        return image

    _rewrite_images(manifest, note)
    return found


def _containers(manifest: RawObject) -> Iterator[RawObject]:
    # Another group may have a kind of the same name.
    if "." in manifest["apiVersion"] or (path := _POD_PATHS.get(manifest["kind"])) is None:
        return
    pod = manifest
    for key in path:
        json_shapes.check(pod, {key: dict}, key)
        pod = pod[key]
    json_shapes.check(pod, {"containers": _CONTAINERS, "initContainers?": _CONTAINERS}, "the pod")
    yield from pod.get("initContainers") or ()
    yield from pod["containers"]
