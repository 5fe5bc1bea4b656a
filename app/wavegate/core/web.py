"""HTTP to servers other than the Kubernetes API."""

import ssl
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from wavegate import __version__
from wavegate.core.errors import WavegateError
from wavegate.core.inputs import MAX_BYTES
from wavegate.core.tls import trusting

_MOST_REDIRECTS = 10
_CREDENTIALS = ("authorization", "cookie")


class WebError(WavegateError):
    """No complete response arrived. The text leaves out the URL's query, which may hold a key."""


class TooLargeError(WebError):
    pass


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes


def pool_for(url: str, tls: ssl.SSLContext | None = None, proxy: str = "") -> urllib3.PoolManager:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if not proxy and not is_loopback(host) and not proxy_bypass(host):
        proxy = getproxies().get(parts.scheme, "")
    tls = tls or (trusting() if parts.scheme == "https" else None)
    if tls and tls.verify_mode == ssl.CERT_NONE:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if not proxy:
        return urllib3.PoolManager(ssl_context=tls, retries=False)
    login = urlsplit(proxy := proxy if "://" in proxy else f"http://{proxy}")
    headers = urllib3.make_headers(proxy_basic_auth=unquote(f"{login.username}:{login.password or ''}"))
    return urllib3.ProxyManager(
        proxy, proxy_headers=headers if login.username else None, ssl_context=tls, retries=False
    )


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def basic_authorization(user: str, password: str) -> str:
    return urllib3.make_headers(basic_auth=f"{user}:{password}")["authorization"]


def shown(url: str) -> str:
    return url.partition("?")[0]


def fetch(
    method: str,
    url: str,
    *,
    seconds: float,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    tls: ssl.SSLContext | None = None,
    proxy: str = "",
) -> Response:
    """Follows redirects, and sends credentials on only to the same scheme, host and port."""
    ends_at = time.monotonic() + seconds
    sent = {"user-agent": f"wavegate/{__version__}", **{name.lower(): value for name, value in (headers or {}).items()}}
    try:
        if (login := urlsplit(url)).password is not None:
            sent.setdefault(
                "authorization", basic_authorization(unquote(login.username or ""), unquote(login.password))
            )
        for _ in range(_MOST_REDIRECTS):
            response = _exchange(method, url, sent, body, pool_for(url, tls, proxy), ends_at)
            if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                return response
            target = urljoin(url, response.headers["location"])
            if urlsplit(target)[:2] != urlsplit(url)[:2]:
                sent = {name: value for name, value in sent.items() if name not in _CREDENTIALS}
            if response.status < 307 and method != "HEAD":
                method, body = "GET", None
            url = target
    except (urllib3.exceptions.HTTPError, OSError) as error:
        raise WebError(f"{method} {shown(url)}: {_cause(error)}") from error
    except ValueError as error:
        raise WebError(f"{method} {shown(url)}: the URL or a header is malformed") from error
    raise WebError(f"{method} {shown(url)}: more than {_MOST_REDIRECTS} redirects")


def _exchange(
    method: str, url: str, headers: dict[str, str], body: bytes | None, pool: urllib3.PoolManager, ends_at: float
) -> Response:
    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError(url)
    with pool:
        timeout = max(ends_at - time.monotonic(), 0.001)
        reply = pool.request(
            method, url, body=body, headers=headers, timeout=timeout, redirect=False, preload_content=False
        )
        with reply:
            content = bytearray()
            while chunk := reply.read1(2**16, decode_content=True):
                content += chunk
                if len(content) > MAX_BYTES:
                    raise TooLargeError(
                        f"{method} {shown(url)}: the response is over the limit of {MAX_BYTES // 2**20} MiB"
                    )
                if time.monotonic() > ends_at:
                    raise TimeoutError
    return Response(
        reply.status, {name.lower(): ",".join(reply.headers.getlist(name)) for name in reply.headers}, bytes(content)
    )


def _cause(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError):
        return "timed out"
    if isinstance(error, urllib3.exceptions.LocationValueError):
        return "the URL is malformed"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
