"""From a components file to the objects that clusterctl would apply. Values are often credentials: none is quoted."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.formats.yamldoc import read_objects
from wavegate.kube.manifests import fit_to_send
from wavegate.kube.resources import NAME_PATTERN, RawObject
from wavegate.steps.providers import images
from wavegate.steps.providers.kinds import CERT_MANAGER_GROUP, CRD

CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io"
CORE_LABEL = f"{CLUSTERCTL_LABEL}/core"
PROVIDER_LABEL = "cluster.x-k8s.io/provider"

_INJECT_CA = "cert-manager.io/inject-ca-from"
_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_CERT_MANAGER_ORDER = (
    *("Namespace", CRD, "StorageClass", "PersistentVolume", "PersistentVolumeClaim", "Secret", "ConfigMap"),
    *("ServiceAccount", "LimitRange", "Pod", "ReplicaSet"),
)


class Document(NamedTuple):
    place: str
    manifest: RawObject


def documents(text: bytes, origin: str, label: str, overrides: images.Overrides) -> list[Document]:
    found = []
    for line, value in read_objects(text, origin, last_key_wins=True):
        with _blaming(place := f"{origin}:{line}"):
            for item in value["items"] if isinstance(value, dict) and value.get("kind") == "List" else [value]:
                _check(item)
                # Through JSON, so that no two parts are one object, as YAML's aliases are.
                manifest = json.loads(json.dumps(fit_to_send(item)))
                images.rewrite(manifest, lambda image: images.overridden(image, label, overrides))
                found.append(Document(place, manifest))
    if not found:
        raise UsageError(f"{origin}: holds no objects")
    return found


def own_namespace(found: list[Document]) -> str:
    namespaces = [each for each in found if each.manifest["kind"] == "Namespace"]
    if len(namespaces) > 1:
        raise UsageError(f"{namespaces[1].place}: a second Namespace; a provider may have only one")
    return str(namespaces[0].manifest["metadata"]["name"]) if namespaces else ""


def for_provider(
    found: list[Document], label: str, namespace: str, is_namespaced: Callable[[RawObject], bool]
) -> list[Document]:
    """Changes the documents, and gives them in the order of installation."""
    if not own_namespace(found):
        found = [*found, Document(found[0].place, {"apiVersion": "v1", "kind": "Namespace", "metadata": {}})]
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


def for_cert_manager(found: list[Document], version: str, is_namespaced: Callable[[RawObject], bool]) -> list[Document]:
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


def _check(item: object) -> None:
    if not isinstance(item, dict) or not isinstance(item.get("metadata"), dict):
        raise ValueError("not a Kubernetes object: it has no metadata")
    for key, value, pattern in (
        ("apiVersion", item.get("apiVersion"), rf"({NAME_PATTERN}/)?\w+"),
        ("kind", item.get("kind"), r"[-\w]+"),
        (
            "metadata.name",
            item["metadata"].get("name"),
            r"(?!\.\.?$)[^/%]+",
        ),
    ):
        if not (isinstance(value, str) and re.fullmatch(pattern, value)):
            raise ValueError(f"{key} is missing or malformed")
    if item["kind"] == CRD:
        spec = item["spec"]
        texts = [spec["group"], spec["scope"], spec["names"]["kind"], spec["names"]["plural"]]
        if not all(isinstance(each, str) for each in (*texts, *(version["name"] for version in spec["versions"]))):
            raise TypeError


def _relocate(manifest: RawObject, target: str, *, namespaced: bool) -> None:
    kind, metadata = manifest["kind"], manifest["metadata"]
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
        if annotations[_INJECT_CA].count("/") != 1:
            raise ValueError(f"the annotation {_INJECT_CA} is not NAMESPACE/NAME")
        annotations[_INJECT_CA] = f"{target}/{annotations[_INJECT_CA].partition('/')[2]}"


def _add(manifest: RawObject, section: str, entries: Mapping[str, str]) -> None:
    manifest["metadata"][section] = {**manifest["metadata"].get(section, {}), **entries}


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from error
    except KeyError as error:
        raise UsageError(f"{place}: this object lacks the field {error}") from error
    except (AttributeError, TypeError) as error:
        raise UsageError(f"{place}: this object does not have the shape of its kind") from error
