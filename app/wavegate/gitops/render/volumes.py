"""Local files, packed into the objects that a hook mounts."""

import base64
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.gitops.model.ordering import SYNC_OPTIONS
from wavegate.kube.resources import RawObject

_MOST_BYTES = 2**20
_MOST_BYTES_FOR_KUBECTL_APPLY = 128 * 2**10
"""A client-side apply keeps an escaped copy in an annotation, which may be 256 KiB."""


class Mount(NamedTuple):
    path: str
    """Where the container sees it."""
    files: Mapping[str, bytes]
    """By their paths below it. If it is itself a file, by the empty path."""
    secret: bool = False


def read(local: str, path: str, *, secret: bool = False) -> Mount:
    if not os.path.isdir(local):
        return Mount(path, {"": inputs.read_file(local)}, secret)
    found = inputs.files_below(local, enters=lambda folder: not os.path.islink(folder))
    files = {os.path.relpath(file, local): inputs.read_file(file) for file in found}
    return Mount(path, files, secret)


def pack(mount: Mount, metadata: RawObject) -> tuple[RawObject, RawObject, RawObject]:
    """Return the ConfigMap or Secret, the pod's volume and the container's mount, the last two unnamed."""
    if (size := sum(map(len, mount.files.values()))) > _MOST_BYTES:
        raise UsageError(
            f"{mount.path}: {size} bytes are more than a ConfigMap holds; split it, or build it into the image"
        )
    file_name = os.path.basename(mount.path)
    keys = {path: re.sub(r"[^-.\w]", "_", path or file_name, flags=re.ASCII) for path in mount.files}
    if len(set(keys.values())) < len(keys):
        raise UsageError(f"{mount.path}: two of its files would have the same key in a ConfigMap; rename one")
    made: RawObject = {"apiVersion": "v1", "kind": "Secret" if mount.secret else "ConfigMap", "metadata": metadata}
    if size > _MOST_BYTES_FOR_KUBECTL_APPLY:
        metadata["annotations"] = {SYNC_OPTIONS: "ServerSideApply=true"}
    as_text, as_base64 = ("stringData", "data") if mount.secret else ("data", "binaryData")
    for path, content in mount.files.items():
        try:
            made.setdefault(as_text, {})[keys[path]] = content.decode()
        except UnicodeDecodeError:
            made.setdefault(as_base64, {})[keys[path]] = base64.b64encode(content).decode()
    source: RawObject = {"secretName" if mount.secret else "name": metadata["name"]}
    if any(path not in ("", key) for path, key in keys.items()):
        source["items"] = [{"key": key, "path": path} for path, key in keys.items()]
    mounted = {"mountPath": mount.path, **({"subPath": keys[""]} if "" in keys else {}), "readOnly": True}
    return made, {"secret" if mount.secret else "configMap": source}, mounted
