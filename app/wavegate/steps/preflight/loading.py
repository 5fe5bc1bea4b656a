"""Finds the Preflight documents in files, folders, and Secret or ConfigMap wrappers."""

import binascii
import os
from collections.abc import Iterator, Sequence

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing, suggestion
from wavegate.core.yamldoc import Node, read_documents, read_file

_API_VERSIONS = ("troubleshoot.sh/v1beta2", "troubleshoot.sh/v1beta3", "troubleshoot.replicated.com/v1beta1")
_KINDS = ("Preflight", "HostPreflight")
_OTHER_KINDS = ("Analyzer", "Collector", "HostCollector", "Redactor", "RemoteCollector", "SupportBundle")
_PREFLIGHT_KEYS = ("preflight.yaml", "preflight-spec")
_OTHER_KEYS = ("support-bundle-spec", "redactor-spec")
_LABELS = ("troubleshoot.sh/kind", "troubleshoot.io/kind")
_SUFFIXES = ("", ".yaml", ".yml", ".json")


def load(paths: Sequence[str]) -> list[Node]:
    """Every path must yield a spec: one that yields none is a check that someone believes is running."""
    specs = []
    seen: set[str] = set()
    for path in paths:
        if (found := _load_path(path, seen)) is not None:
            if not found:
                raise UsageError(f"{path}: holds no troubleshoot.sh Preflight spec")
            specs += found
    return specs


def _load_path(path: str, seen: set[str]) -> list[Node] | None:
    """None for what has been loaded already, through a link or another argument."""
    if (real := os.path.realpath(path)) in seen:
        return None
    seen.add(real)
    if not os.path.isdir(path):
        if not (documents := read_file(path)):
            raise UsageError(f"{path}: is empty")
        if not (specs := [spec for document in documents for spec in _specs_in(document)]):
            log.info(f"{path}: no Preflight spec in this file")
        return specs
    loaded = [_load_path(entry, seen) for entry in _entries(path)]
    specs = [spec for found in loaded for spec in found or ()]
    return None if None in loaded and not specs else specs


def _entries(folder: str) -> Iterator[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise UsageError(f"{folder}: cannot be read: {error.strerror}") from error
    # A mounted Secret or ConfigMap keeps a second copy of each file under names that start with dots.
    for path in (os.path.join(folder, name) for name in names if not name.startswith(".")):
        if os.path.isdir(path) or os.path.splitext(path)[1].lower() in _SUFFIXES:
            yield path
        else:
            log.warning(f"{path}: skipped, as it is not named .yaml, .yml or .json")


def _specs_in(document: Node) -> Iterator[Node]:
    if not document.is_mapping:
        raise document.error("expected a Kubernetes object, with apiVersion and kind")
    api_version, kind = document["apiVersion"].text().strip(), document["kind"].text().strip()
    if kind in _KINDS:
        if api_version not in _API_VERSIONS:
            raise document["apiVersion"].error(f"{api_version!r} is not one of {listing(_API_VERSIONS)}")
        yield document
    elif kind in ("Secret", "ConfigMap"):
        yield from _unwrap(document, kind)
    elif kind == "List":
        for item in document["items"].items():
            yield from _specs_in(item)
    elif not kind or (api_version.startswith("troubleshoot.") and kind not in _OTHER_KINDS):
        raise document["kind"].error(f"expected Preflight, found {kind!r}{suggestion(kind, _KINDS)}")


def _unwrap(wrapper: Node, kind: str) -> Iterator[Node]:
    name = f"{kind} {wrapper['metadata']['name'].text()}"
    values = {key: (node, kind == "Secret") for key, node in wrapper["data"].mapping().items()}
    values |= {key: (node, True) for key, node in wrapper["binaryData"].mapping().items()}
    values |= {key: (node, False) for key, node in wrapper["stringData"].mapping().items()}
    found = False
    for key, (node, encoded) in values.items():
        if key not in _PREFLIGHT_KEYS + _OTHER_KEYS:
            continue
        documents = read_documents(_content(node, encoded=encoded), f"{wrapper.origin}: {name}, key {key}")
        specs = [spec for document in documents for spec in _specs_in(document)]
        if not specs and key in _PREFLIGHT_KEYS:
            raise node.error(f"{name} holds no Preflight spec under this key")
        found = found or bool(specs)
        yield from specs
    labels = wrapper["metadata"]["labels"]
    if not found and any(labels[label].text() == "preflight" for label in _LABELS):
        raise wrapper.error(f"{name} is labelled as a preflight, but has no key {' or '.join(_PREFLIGHT_KEYS)}")


def _content(node: Node, *, encoded: bool) -> bytes:
    if not encoded:
        return node.text().encode()
    try:
        return binascii.a2b_base64("".join(node.text().split()), strict_mode=True)
    except ValueError as error:
        raise node.error("not valid base64") from error
