"""A proxy on loopback between wavegate and the real API server, which can fail any request."""

import contextlib
import http.client
import itertools
import json
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator
from enum import StrEnum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from lab.cluster import Cluster


class Fault(StrEnum):
    TOO_MANY = "429"
    ERROR = "500"
    UNAVAILABLE = "503"
    UNAUTHORIZED = "401"
    RESET = "reset"
    STALL = "stall"
    LOST_REPLY = "lost reply"
    """The server does as asked, but its answer never arrives."""
    EXPIRED = "expired"
    """For a watch: it ends with the news that its resourceVersion is too old."""


class Request(NamedTuple):
    number: int
    """From 1, in the order of arrival."""
    method: str
    target: str
    authorization: str

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and "dryRun=" not in self.target

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.target


Before = Callable[[Request], Fault | None]
After = Callable[[Request], None]
"""Called once the server has answered, and before the client hears of it."""


@contextlib.contextmanager
def proxy(cluster: Cluster, before: Before = lambda _: None, after: After = lambda _: None) -> Iterator[dict[str, str]]:
    """Yields the variable that leads a pod's client through it."""
    with _Server(cluster, before, after) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield {"KUBERNETES_SERVICE_PORT": str(server.server_address[1])}
        finally:
            server.shutdown()
            thread.join()
            for each in list(server.sockets):
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(each, socket.SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, cluster: Cluster, before: Before, after: After) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cluster, self.before, self.after = cluster, before, after
        self.numbers = itertools.count(1)
        self.sockets: list[socket.socket] = []
        self.upstream_tls = ssl.create_default_context(cafile=cluster.ca_file)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.folder / "server.pem")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, *_: Any) -> None:
        """Either side may go at any moment. That is the point."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self._upstream = http.client.HTTPSConnection(
            "127.0.0.1", self.server.cluster.port, context=self.server.upstream_tls
        )
        self.server.sockets.append(self.connection)
        with contextlib.closing(self._upstream):
            self._upstream.connect()
            self.server.sockets.append(self._upstream.sock)
            super().handle()

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(next(self.server.numbers), self.command, self.path, self.headers.get("Authorization", ""))
        fault = self.server.before(request)
        if fault in (None, Fault.LOST_REPLY):
            self._upstream.request(self.command, self.path, body or None, dict(self.headers))
            response = self._upstream.getresponse()
            self.server.after(request)
            if fault is None:
                self._answer(response.status, response.headers.get("Content-Type", ""), iter(response.read1, b""))
                response.close()
                return
        self._fail(fault or Fault.RESET)

    do_GET = do_POST = do_PATCH = do_DELETE = relay  # noqa: N815 - the base class looks them up

    def _fail(self, fault: Fault) -> None:
        status = {"kind": "Status", "message": "injected", "code": int(fault) if fault.isdigit() else 410}
        if fault.isdigit():
            self._answer(int(fault), "application/json", iter([json.dumps(status).encode()]))
        elif fault is Fault.EXPIRED:
            self._answer(
                200, "application/json", iter([json.dumps({"type": "ERROR", "object": status}).encode() + b"\n"])
            )
        else:
            if fault is Fault.STALL:
                self.rfile.read(1)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True

    def _answer(self, status: int, media_type: str, chunks: Iterator[bytes]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in itertools.chain(chunks, [b""]):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_: Any) -> None:
        pass
