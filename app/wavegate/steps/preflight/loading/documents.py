"""The Preflight documents in some YAML, also inside Secrets and ConfigMaps."""

import binascii
from collections.abc import Iterator, Mapping

from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.formats.yamldoc import Node, read_documents

LABELS = ("troubleshoot.sh/kind", "troubleshoot.io/kind")

_API_VERSIONS = ("troubleshoot.sh/v1beta2", "troubleshoot.sh/v1beta3", "troubleshoot.replicated.com/v1beta1")
_KINDS = ("Preflight", "HostPreflight")
_OTHER_KINDS = ("Analyzer", "Collector", "HostCollector", "Redactor", "RemoteCollector", "SupportBundle")
_PREFLIGHT_KEYS = ("preflight.yaml", "preflight-spec")
_KEYS = (*_PREFLIGHT_KEYS, "support-bundle-spec", "redactor-spec")


def specs_in(content: bytes, origin: str) -> list[Node]:
    if not (found := read_documents(content, origin)):
        raise UsageError(f"{origin}: is empty")
    return [spec for document in found for spec in _specs_in(document)]


def unwrap(stored: Mapping[str, bytes], origin: str, *, labelled: bool) -> list[Node]:
    specs = []
    for key in filter(stored.__contains__, _KEYS):
        found = specs_in(stored[key], f"{origin}, key {key}")
        if not found and key in _PREFLIGHT_KEYS:
            raise UsageError(f"{origin}, key {key}: holds no Preflight spec")
        specs += found
    if labelled and not specs:
        raise UsageError(f"{origin} is labelled as a preflight, but has no key {' or '.join(_PREFLIGHT_KEYS)}")
    return specs


def _specs_in(document: Node) -> Iterator[Node]:
    if not document.is_mapping:
        raise document.error("expected a Kubernetes object, with apiVersion and kind")
    api_version, kind = document["apiVersion"].text().strip(), document["kind"].text().strip()
    if kind in _KINDS:
        if api_version not in _API_VERSIONS:
            raise document["apiVersion"].error(f"{api_version!r} is not one of {listing(_API_VERSIONS)}")
        yield document
    elif kind in ("Secret", "ConfigMap"):
        yield from _unwrap_document(document, kind)
    elif kind == "List":
        for item in document["items"].items():
            yield from _specs_in(item)
    elif not kind or (api_version.startswith("troubleshoot.") and kind not in _OTHER_KINDS):
        raise document["kind"].error(f"expected Preflight, found {kind!r}{suggestion(kind, _KINDS)}")


def _unwrap_document(wrapper: Node, kind: str) -> list[Node]:
    stored = {
        key: _content(node, encoded=encoded)
        for field, encoded in (("data", kind == "Secret"), ("binaryData", True), ("stringData", False))
        for key, node in wrapper[field].pairs()
        if key in _KEYS
    }
    metadata = wrapper["metadata"]
    labelled = any(key in LABELS and value.text() == "preflight" for key, value in metadata["labels"].pairs())
    return unwrap(stored, f"{wrapper.origin}: {kind} {metadata['name'].text()}", labelled=labelled)


def _content(node: Node, *, encoded: bool) -> bytes:
    if not encoded:
        return node.text().encode()
    try:
        return binascii.a2b_base64("".join(node.text().split()), strict_mode=True)
    except ValueError as error:
        raise node.error("not valid base64") from error
