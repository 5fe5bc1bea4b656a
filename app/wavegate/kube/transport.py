"""One HTTP exchange with the API server, finished or abandoned by a fixed time."""

import base64
import contextlib
import http.client
import io
import socket
import ssl
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from wavegate import __version__
from wavegate.core import log
from wavegate.core.retry import TransientError
from wavegate.kube.endpoint import Endpoint
from wavegate.kube.errors import ApiError, UnauthorizedError, error_for, status_message

_LONGEST_ERROR_BODY = 2**16


class Connection(http.client.HTTPConnection):
    """A connection that is kept open between requests. Only `interrupt` may be called from another thread."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._url = urlsplit(endpoint.url)
        self._ends_at = 0.0
        self._interrupted = False
        self.last_date = ""
        """The Date header of the last answer."""
        host, port = self._url.hostname or "", self._url.port or (443 if self._url.scheme == "https" else 80)
        if not endpoint.proxy:
            super().__init__(host, port)
            return
        proxy = urlsplit(endpoint.proxy)
        super().__init__(proxy.hostname or "", proxy.port or 80)
        login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
        self.set_tunnel(host, port, {"Proxy-Authorization": f"Basic {login}"} if proxy.username else {})

    @contextlib.contextmanager
    def exchange(
        self,
        action: str,
        method: str,
        target: str,
        *,
        seconds: float,
        body: bytes | None = None,
        media_type: str = "",
        accept: str = "",
    ) -> Iterator[http.client.HTTPResponse]:
        """Send a request and yield its successful response. Any failure, also while reading, is one of our errors."""
        self.allow(seconds)
        started_at = time.monotonic()
        try:
            if self.sock is not None:
                self.sock.settimeout(self._time_left())
            self._send(method, target, body, media_type, accept)
            response = self.getresponse()
            log.debug(f"{method} {target}: {response.status} after {time.monotonic() - started_at:.3f}s")
            self.last_date = response.headers.get("Date", "")
            if response.status >= 300:
                raise _refusal(action, response)
            yield response
        except BaseException as error:
            self.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise ApiError(f"{self._endpoint.url} is not trusted: {error.verify_message}") from error
            if isinstance(error, OSError | http.client.HTTPException):
                if not self._interrupted:
                    log.debug(f"{method} {target}: {_cause(error)}")
                raise TransientError(f"{action}: no answer from {self._endpoint.url}: {_cause(error)}") from error
            raise

    def allow(self, seconds: float) -> None:
        """Give the exchange so long from now."""
        self._ends_at = time.monotonic() + seconds

    def interrupt(self) -> None:
        """Make the exchange that another thread is blocked in fail now."""
        self._interrupted = True
        if (sock := self.sock) is not None:
            with contextlib.suppress(OSError):
                # Below TLS, whose state belongs to the other thread.
                socket.socket.shutdown(sock, socket.SHUT_RDWR)

    def connect(self) -> None:
        self.timeout = self._time_left()
        super().connect()
        if self._url.scheme == "https":
            self.sock.settimeout(self._time_left())
            name = self._endpoint.server_name or self._url.hostname
            self.sock = self._endpoint.tls.wrap_socket(self.sock, server_hostname=name)

    def response_class(self, sock: socket.socket, *args: Any, **kwargs: Any) -> http.client.HTTPResponse:  # type: ignore[override]
        # A socket's timeout bounds each read alone, so a trickling answer could outlast any deadline.
        response = http.client.HTTPResponse(sock, *args, **kwargs)
        response.fp = io.BufferedReader(_TimedReader(response.fp.detach(), sock, self), 2**16)
        return response

    def _time_left(self) -> float:
        left = self._ends_at - time.monotonic()
        if left <= 0 or self._interrupted:
            raise TimeoutError
        return left

    def open_socket(self, seconds: float) -> socket.socket:
        """Connect, for a protocol that takes over from HTTP."""
        self.allow(seconds)
        self.connect()
        sock: socket.socket = self.sock
        return sock

    def credentials(self) -> list[tuple[str, str]]:
        authorization = self._endpoint.authorization()
        headers = [("Authorization", authorization)] if authorization else []
        headers += self._endpoint.impersonation
        if not all(value.isascii() and value.isprintable() for _, value in headers):
            # http.client would quote the token in its own complaint.
            raise UnauthorizedError("the credentials hold characters that no token or user name has; check the file")
        return headers

    def _send(self, method: str, target: str, body: bytes | None, media_type: str, accept: str) -> None:
        headers = [
            ("Host", self._url.netloc),
            ("Accept", accept or "application/json, */*"),
            ("User-Agent", f"wavegate/{__version__}"),
        ]
        headers += self.credentials()
        if body is not None:
            headers += [("Content-Type", media_type), ("Content-Length", str(len(body)))]
        self.putrequest(method, self._url.path.rstrip("/") + target, skip_host=True)
        for name, value in headers:
            self.putheader(name, value)
        self.endheaders(body)


class _TimedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, sock: socket.socket, connection: Connection) -> None:
        self._raw = raw
        self._sock = sock
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._sock.settimeout(self._connection._time_left())
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


def _refusal(action: str, response: http.client.HTTPResponse) -> Exception:
    retry_after = response.headers.get("Retry-After", "").strip()
    return error_for(
        action,
        response.status,
        status_message(response.read(_LONGEST_ERROR_BODY)),
        retry_after=float(retry_after) if retry_after.isdecimal() else 0.0,
    )


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return "the answer was cut short or was not HTTP"
