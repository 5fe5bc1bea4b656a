"""The objects that a plan would apply: held in its steps, or in the ConfigMap that a step points to."""

import base64
import binascii
from collections.abc import Collection, Iterator
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError, WavegateError
from wavegate.core.inputs import gunzip
from wavegate.formats import json_shapes, yamldoc
from wavegate.kube.resources import RawObject
from wavegate.steps.approve.bundles import json_object
from wavegate.steps.approve.decision.snapshot import Bundle, Needs

CSV = "ClusterServiceVersion"
CRD = "CustomResourceDefinition"
CLUSTER_ROLE = "ClusterRole"
CLUSTER_ROLE_BINDING = "ClusterRoleBinding"

_MOST_UNPACKED_BYTES = 64 * 2**20
_POINTER_FIELDS = ("name", "namespace", "catalogSourceName", "catalogSourceNamespace")

_NOT_NULL = (str, int, float, list, dict)
_RULES = [{f"{key}?": [_NOT_NULL] for key in ("apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs")}]
_SHAPES: dict[str, dict[str, object]] = {
    CSV: {
        "spec?": {
            "installModes?": [dict],
            "webhookdefinitions?": [{"conversionCRDs?": [_NOT_NULL]}],
            "install?": {"spec?": {"permissions?": [{"rules?": _RULES}], "clusterPermissions?": [{"rules?": _RULES}]}},
        }
    },
    CRD: {"spec?": dict},
    CLUSTER_ROLE: {"rules?": _RULES},
    CLUSTER_ROLE_BINDING: {"roleRef?": {"name?": str}},
}
"""Of the parts that the checks read. Nothing has validated a bundle's manifests yet."""


class UnreadableError(WavegateError):
    """Its text continues a sentence that starts with the bundle."""


class Contents(NamedTuple):
    """What could be read of one bundle. A manifest that no check asked for, or that may not be read, is empty."""

    bundle: Bundle
    needs: Needs
    csv: RawObject
    roles: dict[str, RawObject]
    bindings: dict[str, RawObject]
    crd: RawObject

    def converts(self, crd_name: str) -> bool:
        """OLM writes a CRD's conversion webhook itself, from the CSV's definition of it."""
        return any(
            each.get("type") == "ConversionWebhook" and crd_name in (each.get("conversionCRDs") or ())
            for each in (self.csv.get("spec") or {}).get("webhookdefinitions") or ()
        )


class PlanStep(NamedTuple):
    kind: str
    name: str
    manifest: str

    @property
    def pointer(self) -> tuple[str, str] | None:
        """The namespace and name of the ConfigMap that holds the object, if the step does not."""
        manifest = json_object(self.manifest)
        if manifest.get("kind") == "ConfigMap" and all(manifest.get(field) for field in _POINTER_FIELDS):
            return manifest["namespace"], manifest["name"]
        return None


def steps_by_csv(plan: RawObject) -> dict[str, list[PlanStep]]:
    """Only those of the kinds that some rule reads."""
    found: dict[str, list[PlanStep]] = {}
    for step in (plan.get("status") or {}).get("plan") or ():
        resource = step.get("resource") or {}
        if (kind := resource.get("kind")) in (CSV, CRD, CLUSTER_ROLE, CLUSTER_ROLE_BINDING):
            name = resource.get("name", "")
            owner = name if kind == CSV else step.get("resolving", "")
            found.setdefault(owner, []).append(PlanStep(kind, name, resource.get("manifest", "")))
    return found


def unpack(config_map: RawObject, wanted: Collection[tuple[str, str]]) -> Iterator[RawObject]:
    """Yield the objects of these kinds and names one at a time, the CSV first. A key's name says nothing."""
    for key, data in _files(config_map):
        try:
            # Only a file's first document counts for OLM.
            _, found = next(yamldoc.read_objects(data, key, last_key_wins=True), (0, None))
        except UsageError:
            # As OLM does. The step that it leaves without an object is reported.
            continue
        if isinstance(found, dict) and identity(found) in wanted:
            yield found


def is_well_formed(kind: str, manifest: RawObject) -> bool:
    try:
        json_shapes.check(manifest, {"metadata": {"name": str, "labels?": dict}, **_SHAPES[kind]}, kind)
    except json_shapes.ShapeError:
        return False
    return bool(manifest["metadata"]["name"])


def identity(manifest: RawObject) -> tuple[str, str]:
    metadata = manifest.get("metadata")
    return str(manifest.get("kind")), str(metadata.get("name") or "") if isinstance(metadata, dict) else ""


def _files(config_map: RawObject) -> Iterator[tuple[str, bytes]]:
    is_packed = (config_map["metadata"].get("annotations") or {}).get("olm.contentEncoding") == "gzip+base64"
    texts = config_map.get("binaryData" if is_packed else "data") or {}

    def read(key: str) -> bytes:
        return _gunzipped(key, texts[key]) if is_packed else str(texts[key]).encode()

    # Measured first, as unpacking twice costs far less than parsing what is then refused.
    total, likely_csvs = 0, []
    for key in texts:
        total += len(data := read(key))
        if total > _MOST_UNPACKED_BYTES:
            raise UnreadableError(
                f"cannot be read: it unpacks to more than the limit of {_MOST_UNPACKED_BYTES // 2**20} MiB"
            )
        if CSV.encode() in data:
            likely_csvs.append(key)
    for key in dict.fromkeys([*likely_csvs, *texts]):
        yield key, read(key)


def _gunzipped(key: str, text: str) -> bytes:
    try:
        # Encoded once by OLM, and once more by the API.
        return gunzip(base64.b64decode(base64.b64decode(text)), inputs.MAX_BYTES)
    except binascii.Error as error:
        raise UnreadableError(f"cannot be read: {key} is not gzip in base64") from error
    except ValueError as error:
        raise UnreadableError(f"cannot be read: {key} {error}") from error
