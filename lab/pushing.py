"""Makes images and pushes them to a registry on loopback."""

import gzip
import hashlib
import io
import json
import tarfile
from collections.abc import Mapping, Sequence

import urllib3

from lab.api import Object

INDEX_LABELS = {"operators.operatorframework.io.index.configs.v1": "/configs"}
BUNDLE_LABELS = {"operators.operatorframework.io.bundle.manifests.v1": "manifests/"}

_MANIFEST, _INDEX = (f"application/vnd.oci.image.{each}.v1+json" for each in ("manifest", "index"))


def layer(files: Mapping[str, bytes | tarfile.TarInfo]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), compresslevel=1, mtime=0)


def described(data: bytes, media_type: str) -> Object:
    return {"mediaType": media_type, "digest": f"sha256:{hashlib.sha256(data).hexdigest()}", "size": len(data)}


def parts(layers: Sequence[bytes], labels: Mapping[str, str]) -> tuple[bytes, list[bytes]]:
    """Give an image's manifest, and its blobs. The lowest layer comes first."""
    config = json.dumps({"architecture": "amd64", "os": "linux", "config": {"Labels": labels}}).encode()
    manifest = {
        "schemaVersion": 2,
        "mediaType": _MANIFEST,
        "config": described(config, "application/vnd.oci.image.config.v1+json"),
        "layers": [described(each, "application/vnd.oci.image.layer.v1.tar+gzip") for each in layers],
    }
    return json.dumps(manifest).encode(), [config, *layers]


class Pusher:
    def __init__(self, host: str, login: str = "") -> None:
        self._host, self._headers = host, urllib3.make_headers(basic_auth=login or None)

    def push(self, name: str, layers: Sequence[bytes], labels: Mapping[str, str] = INDEX_LABELS) -> Object:
        """`name` is REPOSITORY:TAG. Gives the manifest's description."""
        repository = name.partition(":")[0]
        manifest, blobs = parts(layers, labels)
        for blob in blobs:
            upload = self._send("POST", f"http://{self._host}/v2/{repository}/blobs/uploads/").headers["Location"]
            self._send("PUT", f"{upload}&digest={described(blob, '')['digest']}", blob, "application/octet-stream")
        return self._put(name, manifest, _MANIFEST)

    def push_list(self, name: str, by_architecture: Mapping[str, Object]) -> Object:
        manifests = [each | {"platform": {"os": "linux", "architecture": key}} for key, each in by_architecture.items()]
        index = {"schemaVersion": 2, "mediaType": _INDEX, "manifests": manifests}
        return self._put(name, json.dumps(index).encode(), _INDEX)

    def _put(self, name: str, data: bytes, media_type: str) -> Object:
        self._send("PUT", f"http://{self._host}/v2/{name.replace(':', '/manifests/')}", data, media_type)
        return described(data, media_type)

    def _send(
        self, method: str, url: str, body: bytes = b"", media_type: str = "text/plain"
    ) -> urllib3.BaseHTTPResponse:
        response = urllib3.request(
            method, url, body=body, headers={**self._headers, "Content-Type": media_type}, timeout=300
        )
        if response.status >= 300:
            raise RuntimeError(f"{method} {url}: {response.status} {response.data!r}")
        return response
