"""The CRDs to install, checked as far as that can be done without a cluster."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.text import shorten
from wavegate.kube.manifests import fit_to_send
from wavegate.kube.resources import CRDS, NAME_PATTERN, RawObject
from wavegate.steps.crds.names import Claim, claims_of

_KIND = "CustomResourceDefinition"
_TYPE_NAMES: dict[type, str] = {str: "text", dict: "a mapping", list: "a list"}


class Definition(NamedTuple):
    name: str
    place: str
    claims: frozenset[Claim]
    packed: bytes
    """As JSON, which takes a fraction of the memory that the parsed form does."""

    def body(self) -> RawObject:
        body: RawObject = json.loads(self.packed)
        return body


def definitions_in(document: Any, place: str) -> Iterator[Definition]:
    """One CRD, or those of a List."""
    if not isinstance(document, dict):
        raise UsageError(f"{place}: not a Kubernetes object; give only {_KIND}s, or Lists of them")
    if document.get("kind") not in ("List", f"{_KIND}List"):
        yield _definition(document, place)
        return
    # The API server leaves the type out of the items of a typed list.
    implied = {} if document["kind"] == "List" else {"apiVersion": document.get("apiVersion"), "kind": _KIND}
    for index, item in enumerate(_field(document, "items", list, place) if document.get("items") else ()):
        yield from definitions_in(implied | item if isinstance(item, dict) else item, f"{place}: items[{index}]")


def _definition(manifest: RawObject, place: str) -> Definition:
    api_version, kind = (shorten(str(manifest.get(key) or f"no {key}"), 80) for key in ("apiVersion", "kind"))
    if (api_version, kind) != (CRDS.api_version, _KIND):
        fix = "convert it to that version" if kind == _KIND else "move it out of these files"
        raise UsageError(f"{place}: {kind} ({api_version}) is not an {CRDS.api_version} {_KIND}; {fix}")
    name, plural, group, _ = (
        _field(manifest, path, str, place)
        for path in ("metadata.name", "spec.names.plural", "spec.group", "spec.names.kind")
    )
    if name != f"{plural}.{group}" or not re.fullmatch(NAME_PATTERN, name):
        raise UsageError(f"{place}: metadata.name must be the plural and the group in lower case: {plural}.{group}")
    _field(manifest, "spec.scope", str, place)
    if not all(isinstance(each, dict) and each.get("name") for each in _field(manifest, "spec.versions", list, place)):
        raise UsageError(f"{place}: each of spec.versions must be a mapping with a name")
    if manifest["spec"]["names"].get("shortNames"):
        _field(manifest, "spec.names.shortNames", list, place)
    for key in ("labels", "annotations"):
        if manifest["metadata"].get(key):
            _check_texts(_field(manifest, f"metadata.{key}", dict, place), f"{place}: metadata.{key}")
    body = fit_to_send(manifest)
    # Charts stamp a namespace on everything. The server drops it, so it would always look like a change.
    body["metadata"].pop("namespace", None)
    return Definition(name, place, claims_of(body["spec"]["names"]), json.dumps(body, separators=(",", ":")).encode())


def _field(manifest: RawObject, path: str, wanted: type, place: str) -> Any:
    value: Any = manifest
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if not (value and isinstance(value, wanted)):
        raise UsageError(f"{place}: {path} " + (f"must be {_TYPE_NAMES[wanted]}" if value else "is missing"))
    return value


def _check_texts(mapping: RawObject, place: str) -> None:
    for key, value in mapping.items():
        if not isinstance(value, str | None):
            raise UsageError(f"{place}: {key} must be text; put its value in quotes")
