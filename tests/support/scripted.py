"""An HTTPS server on loopback that plays the API server's faults from a script."""

import contextlib
import json
import socket
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme


def reply(body, status=200, **headers):
    def send(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return send


def failure(status, message="", **headers):
    return reply({"kind": "Status", "code": status, "message": message}, status, **headers)


def item(name, version="1"):
    return {"metadata": {"name": name, "resourceVersion": version}}


def page(*names, version="1", more=""):
    return reply({"items": [item(name) for name in names], "metadata": {"resourceVersion": version, "continue": more}})


def events(*pairs, then=None):
    def send(handler):
        handler.send_response(200)
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for kind, body in pairs:
            line = json.dumps({"type": kind, "object": body}).encode() + b"\n"
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        if then:
            then(handler)
        else:
            handler.wfile.write(b"0\r\n\r\n")

    return send


def drop(handler):
    handler.close_connection = True


def stall(handler):
    handler.server.stopping.wait()
    drop(handler)


def trickle(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    while not handler.server.stopping.wait(0.05):
        handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        seen = {"method": self.command, "path": url.path, "at": time.monotonic(), **dict(parse_qsl(url.query))}
        self.server.seen.append({**seen, "authorization": self.headers["Authorization"]})
        self.server.respond(self)

    do_GET = do_PATCH = do_POST = answer  # noqa: N815 - http.server's names

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder, host):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Handler)
        authority = trustme.CA()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(host).configure_cert(tls)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        folder.mkdir()
        authority.cert_pem.write_to_path(folder / "ca.crt")
        (folder / "token").write_text("first-token\n")
        self.folder, self.host, self.port = folder, host, str(self.server_address[1])
        self.script, self.seen, self.stopping = [], [], threading.Event()

    def respond(self, handler):
        (self.script.pop(0) if self.script else stall)(handler)

    def handle_error(self, *_):
        """Clients hang up on purpose here."""

    @property
    def pod_environment(self):
        return {
            "KUBERNETES_SERVICE_HOST": self.host,
            "KUBERNETES_SERVICE_PORT": self.port,
            "WAVEGATE_SERVICE_ACCOUNT_DIR": str(self.folder),
        }


@contextlib.contextmanager
def serving(folder, host="127.0.0.1"):
    with Server(folder, host) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
            thread.join()
