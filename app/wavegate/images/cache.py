"""Copies a folder out of an image's layers, and keeps it by the image's digest."""

import contextlib
import gzip
import hashlib
import io
import json
import os
import posixpath
import shutil
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable
from typing import IO, Any

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing
from wavegate.core.web import WebError
from wavegate.formats import json_shapes
from wavegate.images import logins
from wavegate.images.registry import DeniedError, Image, RegistryRepository, parse_image

_KEPT_SECONDS = 30 * 24 * 3600
_BLOB = {"digest": str, "size": int}
_MANIFEST = {"manifests?": [{"digest": str, "platform?": dict}], "config?": _BLOB, "layers?": [_BLOB]}
_CONFIG = {"config?": {"Labels?": {"*": str}}}

_CHUNK = 2**20
_MOST_BYTES = 4 * 2**30
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"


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
        extraction = _Extraction(folder, target)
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


class _Checked(io.RawIOBase):
    """Hashes and counts what passes through."""

    def __init__(self, read: Callable[[int], bytes], on_bytes: Callable[[int], None]) -> None:
        self.digest, self._read, self._on_bytes = hashlib.sha256(), read, on_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        self.digest.update(data)
        self._on_bytes(len(data))
        return len(data)


class _Extraction:
    """Goes from the top layer down. It writes only plain files below `target`, so no layer can reach outside it."""

    def __init__(self, folder: str, target: str) -> None:
        self._folder, self._target = _absolute(folder), target
        self._hidden: set[str] = set()
        """Paths at and below which lower layers have nothing to say."""
        self._links: dict[str, str] = {}
        self._size = 0

    @property
    def is_complete(self) -> bool:
        """A mirror's image deletes the whole catalog before it adds its own, so the rest need not be fetched."""
        return self._is_hidden(self._folder)

    def add_lower(self, read: Callable[[int], bytes], digest: str, on_bytes: Callable[[int], None]) -> None:
        checked = _Checked(read, on_bytes)
        blob = io.BufferedReader(checked, _CHUNK)
        stream: Any = gzip.GzipFile(fileobj=blob) if blob.peek(2).startswith(b"\x1f\x8b") else blob
        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
                hides = [self._take(member, archive) for member in archive]
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
            raise WebError(f"its layer {digest} is damaged, or is not a tar file with gzip or nothing") from error
        while blob.read(_CHUNK):
            pass
        if digest != f"sha256:{checked.digest.hexdigest()}":
            raise WebError(f"its layer {digest} does not match its digest")
        self._hidden.update(filter(None, hides))

    def finish(self) -> None:
        """A link becomes a copy of its file."""
        for path, leads_to in self._links.items():
            if not (self._is_inside(leads_to) and os.path.isfile(self._on_disk(leads_to))):
                raise WebError(f"{path} is a link to something that is no file in {self._folder}")
            with open(self._on_disk(leads_to), "rb") as source:
                self._write(path, source, os.path.getsize(source.name))

    def _take(self, member: tarfile.TarInfo, archive: tarfile.TarFile) -> str:
        """Give the path that this entry hides from lower layers, if it does."""
        parent, name = posixpath.split(path := _absolute(member.name))
        if name.startswith(_WHITEOUT):
            return parent if name == _OPAQUE else posixpath.join(parent, name.removeprefix(_WHITEOUT))
        if member.isdir() or not self._is_inside(path) or self._is_hidden(path) or os.path.isdir(self._on_disk(path)):
            return ""
        if member.issym() or member.islnk():
            self._links[path] = _absolute(posixpath.join(parent if member.issym() else "/", member.linkname))
        elif member.isfile() and (source := archive.extractfile(member)):
            self._write(path, source, member.size)
        return path

    def _write(self, path: str, source: IO[bytes], size: int) -> None:
        self._size += size
        if self._size > _MOST_BYTES:
            raise WebError(f"its {self._folder} is larger than the limit of {_MOST_BYTES // 2**30} GiB")
        os.makedirs(os.path.dirname(self._on_disk(path)), exist_ok=True)
        with open(self._on_disk(path), "wb") as file:
            shutil.copyfileobj(source, file)

    def _is_inside(self, path: str) -> bool:
        return path.startswith(posixpath.join(self._folder, ""))

    def _is_hidden(self, path: str) -> bool:
        return path in self._hidden or (path != "/" and self._is_hidden(posixpath.dirname(path)))

    def _on_disk(self, path: str) -> str:
        return os.path.join(self._target, posixpath.relpath(path, self._folder))


def _absolute(name: str) -> str:
    """As in a container, nothing lies above the root."""
    return posixpath.normpath("/" + name.lstrip("/"))
