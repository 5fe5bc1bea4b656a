"""HTTP to servers other than the Kubernetes API."""

import contextlib
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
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


class UntrustedError(WebError):
    """The server speaks TLS, with a certificate that cannot be verified."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes


class Reply(NamedTuple):
    """A response whose body is still to be read."""

    status: int
    headers: Mapping[str, str]
    read: Callable[[int], bytes]
    is_from_elsewhere: bool
    """Whether a redirect led to another host."""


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
    is_private: bool = False,
) -> Response:
    """`seconds` is for the whole exchange."""
    ends_at = time.monotonic() + seconds
    with opened(
        method, url, seconds=seconds, headers=headers, body=body, tls=tls, proxy=proxy, is_private=is_private
    ) as reply:
        return Response(reply.status, reply.headers, whole(reply, f"{method} {shown(url)}", ends_at - time.monotonic()))


def whole(reply: Reply, subject: str, seconds: float) -> bytes:
    ends_at, content = time.monotonic() + seconds, bytearray()
    while chunk := reply.read(2**16):
        content += chunk
        if len(content) > MAX_BYTES:
            raise TooLargeError(f"{subject}: the response is over the limit of {MAX_BYTES // 2**20} MiB")
        if time.monotonic() > ends_at:
            raise WebError(f"{subject}: timed out")
    return bytes(content)


@contextlib.contextmanager
def opened(
    method: str,
    url: str,
    *,
    seconds: float,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    tls: ssl.SSLContext | None = None,
    proxy: str = "",
    is_private: bool = False,
) -> Iterator[Reply]:
    """Follows redirects, and sends credentials on only to the same scheme, host and port.

    `seconds` is for the reply to start, and for each read of it. If it `is_private`, plain HTTP is only for loopback.
    """
    ends_at, is_elsewhere = time.monotonic() + seconds, False
    sent = {"user-agent": f"wavegate/{__version__}", **{name.lower(): value for name, value in (headers or {}).items()}}
    for redirects in range(_MOST_REDIRECTS):
        with contextlib.ExitStack() as stack:
            with _reported(method, url):
                parts = urlsplit(url)
                if parts.scheme not in ("http", "https"):
                    raise ValueError(url)
                if is_private and parts.scheme == "http" and not is_loopback(parts.hostname or ""):
                    raise WebError(f"{method} {shown(url)}: plain HTTP is allowed only on this machine")
                if parts.password is not None and not redirects:
                    sent.setdefault(
                        "authorization", basic_authorization(unquote(parts.username or ""), unquote(parts.password))
                    )
                pool, timeout = stack.enter_context(pool_for(url, tls, proxy)), max(ends_at - time.monotonic(), 0.001)
                reply = pool.request(
                    method, url, body=body, headers=sent, timeout=timeout, redirect=False, preload_content=False
                )
                stack.enter_context(reply)
                is_redirect = reply.status in (301, 302, 303, 307, 308) and "location" in reply.headers
                target = urljoin(url, reply.headers["location"]) if is_redirect else ""
                if target and urlsplit(target)[:2] != parts[:2]:
                    is_elsewhere = True
                    sent = {name: value for name, value in sent.items() if name not in _CREDENTIALS}
            if not target:
                received = {name.lower(): ",".join(reply.headers.getlist(name)) for name in reply.headers}
                read = _reported(method, url)(partial(reply.read1, decode_content=True))
                yield Reply(reply.status, received, read, is_elsewhere)
                return
        if reply.status < 307 and method != "HEAD":
            method, body = "GET", None
        url = target
    raise WebError(f"{method} {shown(url)}: more than {_MOST_REDIRECTS} redirects")


@contextlib.contextmanager
def _reported(method: str, url: str) -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, OSError) as error:
        is_untrusted = isinstance(_origin(error), ssl.SSLCertVerificationError)
        raise (UntrustedError if is_untrusted else WebError)(f"{method} {shown(url)}: {_cause(error)}") from error
    except ValueError as error:
        raise WebError(f"{method} {shown(url)}: the URL or a header is malformed") from error


def _origin(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, urllib3.exceptions.SSLError) and isinstance(error.args[0], ssl.SSLError):
        return error.args[0]
    return error


def _cause(error: BaseException) -> str:
    error = _origin(error)
    if isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError):
        return "timed out"
    if isinstance(error, urllib3.exceptions.LocationValueError):
        return "the URL is malformed"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
