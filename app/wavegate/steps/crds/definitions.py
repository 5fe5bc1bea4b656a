"""The CRDs to install, checked as far as that can be done without a cluster."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing, shorten
from wavegate.formats import yamldoc
from wavegate.kube.manifests import fit_to_send
from wavegate.kube.resources import CRDS, NAME_PATTERN, RawObject

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
_KIND = "CustomResourceDefinition"
_TYPE_NAMES: dict[type, str] = {str: "text", dict: "a mapping", list: "a list"}


class Claim(NamedTuple):
    """A name that two CRDs of one group cannot share. The server accepts the write, and only then refuses the name."""

    pool: str
    """Plurals, singulars and short names are one pool. Kinds and list kinds are the other."""
    word: str


Claims = Mapping[str, frozenset[Claim]]
"""By the CRD's name."""


class Definition(NamedTuple):
    name: str
    place: str
    claims: frozenset[Claim]
    packed: bytes
    """As JSON, which takes a fraction of the memory that the parsed form does."""

    def body(self) -> RawObject:
        body: RawObject = json.loads(self.packed)
        return body


def load(paths: Sequence[str]) -> list[Definition]:
    """Read the CRDs at these paths, and refuse duplicates and clashing names among them."""
    if not paths:
        raise UsageError("no CRDs were given; name files or folders, or - for stdin")
    by_name: dict[str, Definition] = {}
    for definition in (each for path in paths for each in _read(path)):
        if (first := by_name.setdefault(definition.name, definition)) is not definition:
            raise UsageError(f"{definition.place}: CRD {first.name} is a duplicate of {first.place}; keep only one")
    for name, clash in clashes({name: each.claims for name, each in by_name.items()}, {}):
        raise UsageError(f"{by_name[name].place}: CRD {name}: {clash}")
    return list(by_name.values())


def _read(path: str) -> list[Definition]:
    found = [
        definition
        for each in (_files_in(path) if path != inputs.STDIN and os.path.isdir(path) else [path])
        for origin, data in inputs.read(each)
        for line, document in yamldoc.read_objects(data, origin)
        for definition in definitions_in(document, f"{origin}:{line}")
    ]
    if not found:
        # Even beside other paths: it is what a failed command at the head of a pipe looks like.
        raise UsageError(f"{'stdin' if path == inputs.STDIN else path}: holds no objects")
    return found


def _files_in(folder: str) -> list[str]:
    """List the manifests in a folder. Those in the folders below it are left out."""
    entries = {os.path.basename(path): path for path in inputs.entries_of(folder)}
    folders = [name for name, path in entries.items() if os.path.isdir(path)]
    names = [name for name in entries if inputs.is_yaml_or_json(name) and name not in (*folders, *_KUSTOMIZATIONS)]
    hint = f"folders inside it are read only if named: {listing(folders, limit=3)}"
    if not names:
        raise UsageError(f"{folder}: holds no .yaml, .yml or .json file of CRDs" + (f"; {hint}" if folders else ""))
    if folders:
        log.info(f"{folder}: {hint}")
    if any(name in _KUSTOMIZATIONS for name in entries):
        log.info(f"{folder}: its kustomization is not applied; for that, pipe in the output of kustomize build")
    return [entries[name] for name in names]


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


def group_of(crd_name: str) -> str:
    return crd_name.partition(".")[2]


def claims_of(names: RawObject) -> frozenset[Claim]:
    """Return the names claimed by `spec.names`, with its defaults, or by `status.acceptedNames`."""
    kind = names.get("kind") or ""
    pools = {
        "name": [names.get("plural"), names.get("singular") or kind.lower(), *(names.get("shortNames") or ())],
        "kind": [kind, names.get("listKind") or (kind and f"{kind}List")],
    }
    return frozenset(Claim(pool, str(word)) for pool, words in pools.items() for word in words if word)


def clashes(wanted: Claims, taken: Claims) -> Iterator[tuple[str, str]]:
    """Each wanted CRD that cannot have all its names, and why."""
    holders = {(group_of(name), claim): name for name, claims in taken.items() for claim in claims}
    for name, claims in wanted.items():
        held = [(claim, holders.setdefault((group_of(name), claim), name)) for claim in sorted(claims)]
        for claim, holder in held:
            if holder != name:
                yield name, f"the {claim.pool} {claim.word} conflicts with CRD {holder}; change it in one of the two"
                break
