"""Just enough of the OCI distribution protocol to read a manifest or a blob."""

import contextlib
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from wavegate.core import web
from wavegate.core.text import shorten
from wavegate.core.tls import trusting
from wavegate.formats import json_shapes

_SECONDS = 10.0
_DOCKER_HUB = "index.docker.io"
_DOCKER_HUB_NAMES = ("docker.io", _DOCKER_HUB, "registry-1.docker.io")
_MANIFESTS = ", ".join(
    f"application/vnd.{name}+json"
    for name in (
        "oci.image.index.v1",
        "oci.image.manifest.v1",
        "docker.distribution.manifest.list.v2",
        "docker.distribution.manifest.v2",
    )
)
_LONGEST_REFERENCE = 1000
_HOST = r"[\w.-]+\.[\w.-]+(?::[0-9]+)?|[\w.-]+:[0-9]+|\[[0-9a-f:]+\](?::[0-9]+)?|localhost"
_REFERENCE = rf"(?:({_HOST})/)?([a-z0-9][a-z0-9._/-]*)(?::(\w[\w.-]*))?(?:@(\w+:[0-9a-f]+))?"


class Image(NamedTuple):
    host: str
    repository: str
    reference: str


def parse_image(text: str) -> Image:
    if len(text) > _LONGEST_REFERENCE or (match := re.fullmatch(_REFERENCE, text, re.ASCII)) is None:
        raise web.WebError(f"{shorten(text)!r} is not an image reference")
    host, repository = _canonical(match[1] or _DOCKER_HUB), match[2]
    if host == _DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Image(host, repository, match[4] or match[3] or "latest")


class Repository:
    def __init__(self, image: Image, logins: Mapping[str, tuple[str, str]], *, verify: bool = True) -> None:
        self._image = image
        self._login = next((login for host, login in logins.items() if _canonical(host) == image.host), None)
        self._tls = trusting(verify=verify)
        self._scheme = "https"
        self._authorization: dict[str, str] = {}

    def manifest(self) -> bytes | None:
        return self._get(f"manifests/{self._image.reference}")

    def blob(self, digest: str) -> bytes | None:
        return self._get(f"blobs/{digest}")

    def _get(self, path: str) -> bytes | None:
        """None if the registry says that there is no such thing."""
        try:
            response = self._send(path)
        except web.WebError:
            # As container tools do, take a registry on this very machine to be plain HTTP.
            if self._scheme == "http" or not web.is_loopback(urlsplit(f"//{self._image.host}").hostname or ""):
                raise
            self._scheme = "http"
            response = self._send(path)
        if response.status == 401 and not self._authorization:
            self._authorization = self._answer(response.headers.get("www-authenticate", ""))
            response = self._send(path)
        if response.status not in (200, 404):
            raise web.WebError(f"{self._image.host} answered {response.status} for {self._image.repository}")
        return response.body if response.status == 200 else None

    def _send(self, path: str) -> web.Response:
        url = f"{self._scheme}://{self._image.host}/v2/{self._image.repository}/{path}"
        return web.fetch(
            "GET", url, seconds=_SECONDS, headers={"Accept": _MANIFESTS, **self._authorization}, tls=self._tls
        )

    def _answer(self, challenge: str) -> dict[str, str]:
        basic = {"Authorization": web.basic_authorization(*self._login)} if self._login else {}
        if not challenge.lower().startswith("bearer"):
            return basic
        asked = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        realm = asked.get("realm", "")
        if not realm.startswith(("https://", f"{self._scheme}://")):
            raise web.WebError(f"{self._image.host} asks for a login at an address that is not https")
        query = urlencode({"service": asked.get("service", ""), "scope": f"repository:{self._image.repository}:pull"})
        response = web.fetch(
            "GET", f"{realm}{'&' if '?' in realm else '?'}{query}", seconds=_SECONDS, headers=basic, tls=self._tls
        )
        with contextlib.suppress(ValueError):
            granted = json_shapes.loads(response.body, {"token?": str, "access_token?": str}, realm)
            if token := granted.get("token") or granted.get("access_token"):
                return {"Authorization": f"Bearer {token}"}
        raise web.WebError(f"{self._image.host} refused the login ({response.status})")


def _canonical(host: str) -> str:
    """A config file may spell a registry as a URL."""
    bare = host.rpartition("://")[2].partition("/")[0]
    return _DOCKER_HUB if bare in _DOCKER_HUB_NAMES else bare
