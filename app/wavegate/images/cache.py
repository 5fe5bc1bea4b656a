"""Keeps the folders that were copied out of images, each by its image's digest."""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
import time
from typing import Any

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.core.web import WebError
from wavegate.formats import json_shapes
from wavegate.images import logins
from wavegate.images.layers import Extraction
from wavegate.images.registry import DeniedError, Image, RegistryRepository, parse_image

_KEPT_SECONDS = 30 * 24 * 3600
_BLOB = {"digest": str, "size": int}
_MANIFEST = {"manifests?": [{"digest": str, "platform?": dict}], "config?": _BLOB, "layers?": [_BLOB]}
_CONFIG = {"config?": {"Labels?": {"*": str}}}


def folder_of(reference: str, label: str) -> str:
    """Give a copy of the folder that a label of the image names. Raises UsageError."""
    home = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "wavegate")
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
        return _copy_of(parse_image(reference), label, home)
    except (WebError, ValueError) as error:
        raise UsageError(f"{reference}: {error}") from error
    except OSError as error:
        raise UsageError(f"{reference}: cannot be kept in {home}: {error.strerror}; set XDG_CACHE_HOME") from error
    finally:
        log.progress("")


def _copy_of(image: Image, label: str, home: str) -> str:
    def entry(*key: str) -> str:
        return os.path.join(home, hashlib.sha256(" ".join(key).encode()).hexdigest())

    if os.path.isdir(kept := entry(image.reference, label)):
        os.utime(kept)
        return kept
    paths = logins.files_in(os.environ)
    found = logins.find(image.host, image.repository, paths)
    repository = RegistryRepository(image, {image.host: found[1]} if found else {})
    # How the registry wants to be asked saves the requests that would find it out.
    with contextlib.suppress(OSError, ValueError), open(entry(image.host), encoding="utf-8") as file:
        repository.resume(*json.load(file))
    try:
        manifest = _required(repository.manifest(), image)
        if not os.path.isdir(kept := entry(f"sha256:{hashlib.sha256(manifest).hexdigest()}", label)):
            _forget_unused(home)
            _extract(repository, image, manifest, label, kept)
    except DeniedError as error:
        if found:
            raise WebError(f"{image.host} refused the login in {found[0]}; log in again") from error
        read = listing(filter(os.path.exists, paths))
        lack = f"there is none in {read}" if read else f"there is no file of logins (tried {listing(paths)})"
        raise WebError(f"{image.host} wants a login, and {lack}; run podman login {image.host}") from error
    with open(entry(image.host), "w", encoding="utf-8") as file:
        json.dump(repository.manner, file)
    os.utime(kept)
    return kept


def _required(data: bytes | None, image: Image) -> bytes:
    if data is None:
        raise WebError(f"{image.host} has no such image")
    return data


def _extract(repository: RegistryRepository, image: Image, top: bytes, label: str, kept: str) -> None:
    manifest = json_shapes.loads(top, _MANIFEST, "its manifest")
    if choices := manifest.get("manifests"):
        chosen = next(filter(_is_usual_platform, choices), choices[0])
        manifest = json_shapes.loads(_required(repository.manifest(chosen["digest"]), image), _MANIFEST, "its manifest")
    if not (manifest.get("config") and manifest.get("layers")):
        raise WebError("its manifest lists no layers")
    config = json_shapes.loads(_required(repository.blob(manifest["config"]["digest"]), image), _CONFIG, "its config")
    if not (folder := ((config.get("config") or {}).get("Labels") or {}).get(label)):
        raise WebError(f"it lacks the label {label}, so it is another kind of image")
    total, received = sum(each["size"] for each in manifest["layers"]), 0

    def show(count: int) -> None:
        nonlocal received
        if (received + count) // 2**22 > received // 2**22:
            log.progress(f"Reading {image.repository}: {received / 1e6:.0f} of at most {total / 1e6:.0f} MB")
        received += count

    with tempfile.TemporaryDirectory(dir=os.path.dirname(kept)) as temporary:
        os.mkdir(target := os.path.join(temporary, "files"))
        extraction = Extraction(folder, target)
        for layer in reversed(manifest["layers"]):
            if not extraction.is_complete:
                with repository.open_blob(layer["digest"]) as read:
                    extraction.add_lower(read, layer["digest"], show)
        extraction.finish()
        try:
            os.rename(target, kept)
        except OSError:
            # Another run may have been quicker.
            if not os.path.isdir(kept):
                raise


def _is_usual_platform(entry: dict[str, Any]) -> bool:
    platform = entry.get("platform") or {}
    return (platform.get("os"), platform.get("architecture")) == ("linux", "amd64")


def _forget_unused(home: str) -> None:
    for each in os.scandir(home):
        with contextlib.suppress(OSError):
            if each.is_dir(follow_symlinks=False) and each.stat().st_mtime < time.time() - _KEPT_SECONDS:
                # Renamed first, so that no run can take a part of it for the whole.
                os.rename(each.path, gone := f"{each.path}.old")
                shutil.rmtree(gone)
