"""The objects that a plan would apply: held in its steps, or in the ConfigMap that a step points to."""

import base64
import binascii
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.compression import gunzip
from wavegate.core.errors import UsageError, WavegateError
from wavegate.formats import yamldoc
from wavegate.kube.resources import RawObject
from wavegate.steps.approve.bundles import json_object

CSV = "ClusterServiceVersion"
CRD = "CustomResourceDefinition"
CLUSTER_ROLE = "ClusterRole"
CLUSTER_ROLE_BINDING = "ClusterRoleBinding"

_MOST_UNPACKED_BYTES = 64 * 2**20
_POINTER_FIELDS = ("name", "namespace", "catalogSourceName", "catalogSourceNamespace")


class UnreadableError(WavegateError):
    pass


class Step(NamedTuple):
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


def steps_by_csv(plan: RawObject) -> dict[str, list[Step]]:
    """Only those of the kinds that some rule reads."""
    found: dict[str, list[Step]] = {}
    for step in (plan.get("status") or {}).get("plan") or ():
        resource = step.get("resource") or {}
        if (kind := resource.get("kind")) in (CSV, CRD, CLUSTER_ROLE, CLUSTER_ROLE_BINDING):
            name = resource.get("name", "")
            owner = name if kind == CSV else step.get("resolving", "")
            found.setdefault(owner, []).append(Step(kind, name, resource.get("manifest", "")))
    return found


def unpack(config_map: RawObject, wanted: Collection[tuple[str, str]]) -> Iterator[RawObject]:
    """The objects of these kinds and names, one at a time. A key's name says nothing of what it holds."""
    for key, data in _files(config_map):
        try:
            # Only a file's first document counts for OLM.
            _, found = next(yamldoc.read_objects(data, key, last_key_wins=True), (0, None))
        except UsageError:
            # As OLM does. The step that it leaves without an object is reported.
            continue
        if isinstance(found, dict) and identity(found) in wanted:
            yield found


def identity(manifest: RawObject) -> tuple[str, str]:
    metadata = manifest.get("metadata")
    return str(manifest.get("kind")), str(metadata.get("name")) if isinstance(metadata, dict) else ""


def _files(config_map: RawObject) -> Iterator[tuple[str, bytes]]:
    encoding = (config_map["metadata"].get("annotations") or {}).get("olm.contentEncoding")
    if encoding != "gzip+base64":
        yield from ((key, text.encode()) for key, text in (config_map.get("data") or {}).items())
        return
    packed = config_map.get("binaryData") or {}
    # Measured first, as unpacking twice costs far less than parsing what is then refused.
    sizes = accumulate(len(_gunzipped(key, text)) for key, text in packed.items())
    if any(total > _MOST_UNPACKED_BYTES for total in sizes):
        raise UnreadableError(f"it unpacks to more than the limit of {_MOST_UNPACKED_BYTES // 2**20} MiB")
    yield from ((key, _gunzipped(key, text)) for key, text in packed.items())


def _gunzipped(key: str, text: str) -> bytes:
    try:
        # Encoded once by OLM, and once more by the API.
        return gunzip(base64.b64decode(base64.b64decode(text)), inputs.MAX_BYTES)
    except binascii.Error as error:
        raise UnreadableError(f"{key} is not gzip in base64") from error
    except ValueError as error:
        raise UnreadableError(f"{key} {error}") from error
