"""Copies one folder out of an image's layers, from the top layer down."""

import gzip
import hashlib
import io
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from wavegate.core.web import WebError

_CHUNK = 2**20
_MOST_BYTES = 4 * 2**30
_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"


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


class Extraction:
    """Writes only plain files, and only below `target`, so no layer can reach outside it."""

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
