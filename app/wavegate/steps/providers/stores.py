"""Where providers are released: a folder, GitHub or GitLab."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote, unquote, urlsplit

from wavegate.core import inputs, web
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError, WavegateError
from wavegate.core.inputs import gunzip
from wavegate.core.retry import Attempts, TransientError, retry
from wavegate.core.scalars import format_duration
from wavegate.formats.envsubst import Lookup
from wavegate.rules.versions import is_full_version

_GITHUB_PATH = r"/([-\w.]+/[-\w.]+)/releases/(?:download/)?([^/]+)/(?:download/)?([^/?#]+)"
"""clusterctl's notation, and both forms of a real download link."""
_GITLAB_URL = r"(https?://[^/@]+/api/v4/projects/[^/]+/packages)/generic/([^/]+)/([^/]+)/([^/?#]+)"
_GITHUB_SITE = "https://github.com"
_DOWNLOAD_SECONDS = 120.0
_MOST_PAGES = 100
_UNSTATED_LIMIT_SECONDS = 60.0


class Store(Protocol):
    """Where a provider is released. It prints as its address, with no credentials."""

    def __hash__(self) -> int: ...

    def versions(self) -> list[str]:
        """In any order, and not all of them semver."""

    def read(self, version: str, file: str) -> bytes | None:
        """None if there is no such version or file."""


class ReleaseAddress(NamedTuple):
    """What a provider's URL says."""

    store: Store
    version: str
    """Empty for the latest."""
    file: str


class Downloader(NamedTuple):
    """Downloads, with retries, and has words for each way in which they fail."""

    deadline: Deadline
    patience: float
    token_name: str = ""
    """The variable that would hold this host's token."""

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> web.Response | None:
        """None for a 404."""
        return retry(lambda: self._attempt(url, headers), Attempts(self.deadline, self.patience))

    def json(self, url: str, headers: Mapping[str, str]) -> Any:
        response = self.get(url, headers)
        return None if response is None else _decoded(url, response)

    def pages(self, url: str, headers: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """The items of a list, as GitHub and GitLab both page it. No link is followed: it would be sent the token."""
        for page in count(1):
            response = self.get(f"{url}{'&' if '?' in url else '?'}per_page=100&page={page}", headers)
            if response is None:
                raise UsageError(f"{web.shown(url)}: not found; check the URL or, if it is private, {self.token_name}")
            items = _decoded(url, response)
            if not isinstance(items, list) or page > _MOST_PAGES:
                raise WavegateError(f"{web.shown(url)}: the answer is not a list of at most {_MOST_PAGES} pages")
            yield from (each for each in items if isinstance(each, dict))
            if 'rel="next"' not in response.headers.get("link", "") and not response.headers.get("x-next-page"):
                return

    def _attempt(self, url: str, headers: Mapping[str, str] | None) -> web.Response | None:
        try:
            response = web.fetch("GET", url, seconds=min(_DOWNLOAD_SECONDS, self.deadline.remaining()), headers=headers)
        except web.TooLargeError as error:
            raise UsageError(str(error)) from error
        except web.WebError as error:
            if not self.deadline.remaining():
                raise self.deadline.error(f"the download of {web.shown(url)}") from error
            raise TransientError(str(error)) from error
        if response.status in (200, 404):
            return response if response.status == 200 else None
        problem = f"GET {web.shown(url)}: the server answered {response.status}"
        advice = f"; set or check {self.token_name}" if self.token_name else ""
        if (pause := _rate_limit(response)) is not None:
            raise TransientError(
                f"{problem}: rate limited for {format_duration(pause)}{advice}, or pin versions", retry_after=pause
            )
        if response.status == 408 or response.status >= 500:
            raise TransientError(problem)
        raise UsageError(problem + advice)


def _rate_limit(response: web.Response) -> float | None:
    """The seconds until it ends, if this is one."""
    headers = {name.removeprefix("x-"): value.strip() for name, value in response.headers.items()}
    if response.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("ratelimit-remaining") == "0" and headers.get("ratelimit-reset", "").isdecimal():
        return max(0.0, float(headers["ratelimit-reset"]) - time.time())
    if b"secondary rate limit" in response.body:
        return _UNSTATED_LIMIT_SECONDS
    return 0.0 if response.status == 429 else None


def _decoded(url: str, response: web.Response) -> Any:
    try:
        return json.loads(response.body)
    except (ValueError, RecursionError) as error:
        raise WavegateError(f"{web.shown(url)}: the answer is not JSON") from error


class Folder(NamedTuple):
    """A folder with a subfolder for each version."""

    path: str

    def __str__(self) -> str:
        return self.path

    def versions(self) -> list[str]:
        return [os.path.basename(path) for path in inputs.entries_of(self.path) if os.path.isdir(path)]

    def read(self, version: str, file: str) -> bytes | None:
        path = os.path.join(self.path, version, file)
        if os.path.lexists(path):
            return inputs.read_file(path)
        # A provider's components can be more than a ConfigMap holds.
        if not os.path.lexists(packed := f"{path}.gz"):
            return None
        try:
            return gunzip(inputs.read_file(packed), inputs.MAX_BYTES)
        except ValueError as error:
            raise UsageError(f"{packed} {error}") from error


class _GitHub(NamedTuple):
    """The releases of a GitHub repository."""

    downloader: Downloader
    site: str
    repository: str
    token: str

    def __str__(self) -> str:
        return f"{self.site}/{self.repository}/releases"

    def versions(self) -> list[str]:
        releases = self.downloader.pages(self._api, self._headers("application/vnd.github+json"))
        return [str(each.get("tag_name")) for each in releases if not each.get("draft")]

    def read(self, version: str, file: str) -> bytes | None:
        # A plain download does not count against the API's rate limit, but cannot reach a private repository.
        # An Enterprise server in private mode would answer it with a login page.
        url = f"{self}/download/{quote(version, safe='')}/{quote(file, safe='')}"
        response = None if self.token and self.site != _GITHUB_SITE else self.downloader.get(url)
        if response is None and self.token and (asset := self._asset(version, file)):
            response = self.downloader.get(
                f"{self._api}/assets/{quote(asset)}", self._headers("application/octet-stream")
            )
        return None if response is None else response.body

    def _asset(self, version: str, file: str) -> str:
        release = self.downloader.json(
            f"{self._api}/tags/{quote(version, safe='')}", self._headers("application/vnd.github+json")
        )
        assets = release.get("assets") if isinstance(release, dict) else None
        return next((str(each["id"]) for each in assets or () if each.get("name") == file), "")

    @property
    def _api(self) -> str:
        root = "https://api.github.com" if self.site == _GITHUB_SITE else f"{self.site}/api/v3"
        return f"{root}/repos/{self.repository}/releases"

    def _headers(self, accept: str) -> dict[str, str]:
        return {"Accept": accept, **_bearer(self.token)}


class _GitLab(NamedTuple):
    """A generic package of a GitLab project."""

    downloader: Downloader
    packages: str
    """The project's packages API."""
    package: str
    """Percent-encoded, as in the URL."""
    token: str

    def __str__(self) -> str:
        return f"{self.packages}/generic/{self.package}"

    def versions(self) -> list[str]:
        found = self.downloader.pages(
            f"{self.packages}?package_type=generic&package_name={self.package}", _bearer(self.token)
        )
        # The filter by name is a fuzzy one.
        return [str(each.get("version")) for each in found if each.get("name") == unquote(self.package)]

    def read(self, version: str, file: str) -> bytes | None:
        response = self.downloader.get(f"{self}/{quote(version, safe='')}/{quote(file, safe='')}", _bearer(self.token))
        return None if response is None else response.body


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def parse_url(url: str, label: str, downloader: Downloader, variable: Lookup, github_site: str) -> ReleaseAddress:
    """Tell from a provider's URL which kind of store it is in."""
    store: Store
    if found := re.fullmatch(f"(?:{re.escape(_GITHUB_SITE)}|{re.escape(github_site)}){_GITHUB_PATH}", url):
        store = _GitHub(
            downloader._replace(token_name="GITHUB_TOKEN"), github_site, found[1], _token(variable, "GITHUB_TOKEN")
        )
    elif (found := re.fullmatch(_GITLAB_URL, url)) and _is_gitlab(url):
        name = "GITLAB_ACCESS_TOKEN"
        store = _GitLab(downloader._replace(token_name=name), found[1], found[2], _token(variable, name))
    elif found := re.fullmatch(rf"(?:file://)?((?:/.*)?/{re.escape(label)})/([^/]+)/([^/]+)", url):
        store = Folder(unquote(found[1]) if url.startswith("file://") else found[1])
    else:
        raise UsageError(
            f"the URL of {label}, {web.shown(url)}, has none of these forms: /FOLDER/{label}/VERSION/FILE, "
            f"{_GITHUB_SITE}/OWNER/REPOSITORY/releases/VERSION/FILE, "
            "https://gitlab.DOMAIN/api/v4/projects/PROJECT/packages/generic/PACKAGE/VERSION/FILE"
        )
    version, file = map(unquote, found.groups()[-2:])
    if version != "latest" and not is_full_version(version):
        raise UsageError(f"the URL of {label} has {version!r} in place of `latest` or a version such as v1.2.3")
    return ReleaseAddress(store, "" if version == "latest" else version, file)


def is_secure(url: str) -> bool:
    """What is downloaded is applied with every permission, so only loopback may do without TLS."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and web.is_loopback(parts.hostname or ""))
    )


def _is_gitlab(url: str) -> bool:
    if not is_secure(url):
        return False
    host = urlsplit(url).hostname or ""
    return host.startswith("gitlab.") or web.is_loopback(host)


def _token(variable: Lookup, name: str) -> str:
    token = (variable(name) or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{name} holds characters that no token has")
    return token
