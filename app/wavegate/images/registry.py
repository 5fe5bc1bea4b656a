"""Just enough of the OCI distribution protocol to read a manifest or a blob."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from wavegate.core import web
from wavegate.core.text import shorten
from wavegate.core.tls import trusting
from wavegate.formats import json_shapes
from wavegate.images import logins

_SECONDS = 10.0
_STALL_SECONDS = 60.0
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
    host, repository = logins.canonical_host(match[1] or logins.DOCKER_HUB), match[2]
    if host == logins.DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Image(host, repository, match[4] or match[3] or "latest")


class DeniedError(web.WebError):
    """The registry wants a login, or another one."""


class RegistryRepository:
    def __init__(self, image: Image, known: Mapping[str, logins.Login], *, verify: bool = True) -> None:
        self._image = image
        self._login = known.get(logins.closest(known, image.host, image.repository))
        self._tls = trusting(verify=verify)
        self._scheme, self._challenge = "https", ""
        self._authorization: dict[str, str] = {}

    @property
    def manner(self) -> tuple[str, str]:
        """How the registry is reached, and how it asks for a login. Neither is secret."""
        return self._scheme, self._challenge

    def resume(self, scheme: str, challenge: str) -> None:
        """Go on in the manner of an earlier run. If the registry now asks for another login, it will say so."""
        self._scheme, self._challenge = scheme, challenge
        try:
            self._authorization = self._answer() if challenge else {}
        except web.WebError:
            self._authorization = {}

    def manifest(self, digest: str = "") -> bytes | None:
        """None if the registry says that there is no such thing."""
        return self._get("manifests", digest or self._image.reference)

    def blob(self, digest: str) -> bytes | None:
        return self._get("blobs", digest)

    @contextlib.contextmanager
    def open_blob(self, digest: str) -> Iterator[Callable[[int], bytes]]:
        """For one of any size. The caller checks its digest."""
        with self._opened("blobs", digest, _STALL_SECONDS) as reply:
            if reply.status == 404:
                raise web.WebError(f"{self._image.host} lacks the layer {digest}")
            yield reply.read

    def _get(self, kind: str, reference: str) -> bytes | None:
        with self._opened(kind, reference, _SECONDS) as reply:
            if reply.status == 404:
                return None
            data = web.whole(reply, self._image.host, _SECONDS)
        if ":" in reference and reference != f"sha256:{hashlib.sha256(data).hexdigest()}":
            raise web.WebError(f"what {self._image.host} sent for {reference} does not match its digest")
        return data

    @contextlib.contextmanager
    def _opened(self, kind: str, reference: str, seconds: float) -> Iterator[web.Reply]:
        host = self._image.host
        with contextlib.ExitStack() as stack:

            def send() -> web.Reply:
                url = f"{self._scheme}://{host}/v2/{self._image.repository}/{kind}/{quote(reference, safe=':')}"
                headers = {"Accept": _MANIFESTS, **self._authorization}
                request = web.opened("GET", url, seconds=seconds, headers=headers, tls=self._tls, is_private=True)
                return stack.enter_context(request)

            try:
                reply = send()
            except web.UntrustedError as error:
                raise web.WebError(f"{error}; if its CA is private, set SSL_CERT_FILE") from error
            except web.WebError:
                # As container tools do, take a registry on this very machine to be plain HTTP.
                if self._scheme == "http" or not web.is_loopback(urlsplit(f"//{host}").hostname or ""):
                    raise
                self._scheme = "http"
                reply = send()
            # A token may have run out since the last request. Another host's challenge gets no login.
            if reply.status == 401 and not reply.is_from_elsewhere:
                self._challenge = reply.headers.get("www-authenticate", "")
                self._authorization = self._answer()
                reply = send()
            if reply.status not in (200, 404):
                failure = DeniedError if reply.status in (401, 403) else web.WebError
                raise failure(f"{host} answered {reply.status} for {self._image.repository}")
            yield reply

    def _answer(self) -> dict[str, str]:
        basic = {"Authorization": web.basic_authorization(*self._login)} if self._login else {}
        if not self._challenge.lower().startswith("bearer"):
            return basic
        asked = dict(re.findall(r'(\w+)="([^"]*)"', self._challenge))
        realm = asked.get("realm", "")
        if not realm.startswith(("https://", f"{self._scheme}://")):
            raise web.WebError(f"{self._image.host} asks for a login at an address that is not https")
        query = urlencode({"service": asked.get("service", ""), "scope": f"repository:{self._image.repository}:pull"})
        url = f"{realm}{'&' if '?' in realm else '?'}{query}"
        response = web.fetch("GET", url, seconds=_SECONDS, headers=basic, tls=self._tls, is_private=True)
        with contextlib.suppress(ValueError):
            granted = json_shapes.loads(response.body, {"token?": str, "access_token?": str}, realm)
            if token := granted.get("token") or granted.get("access_token"):
                return {"Authorization": f"Bearer {token}"}
        error = DeniedError if response.status in (401, 403) else web.WebError
        raise error(f"{self._image.host} refused the login ({response.status})")
