"""A server on loopback that answers as GitHub's and GitLab's APIs are documented to. It is a mock."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "t0ken-of-the-forge"
PROJECT = "/api/v4/projects/group%2Fproject/packages"
RELEASES = "/api/v3/repos/owner/repo/releases"


class Forge(ThreadingHTTPServer):
    def __init__(self, storage=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.storage = storage
        """Another server, to which downloads are redirected."""
        self.files = {}
        """By (version, name)."""
        self.tags = []
        self.private = False
        self.mishaps = []
        """(status, headers) for the next requests."""
        self.requests = []

    def answer(self, path, query, headers):
        if self.mishaps:
            return *self.mishaps.pop(0), b"{}"
        if self.private and headers.get("Authorization") != f"Bearer {TOKEN}":
            return 404, {}, b"{}"
        *_, version, name = path.split("/")
        if path in (RELEASES, PROJECT):
            return self._page(path, int(query["page"][0]), int(query["per_page"][0]))
        if path.startswith(f"{RELEASES}/tags/"):
            assets = [{"id": index, "name": key[1]} for index, key in enumerate(self.files) if key[0] == name]
            return 200, {}, json.dumps({"assets": assets}).encode()
        if path.startswith(f"{RELEASES}/assets/") and headers["Accept"] == "application/octet-stream":
            version, name = list(self.files)[int(name)]
        if (version, name) not in self.files:
            return 404, {}, b"{}"
        if self.storage is None:
            return 200, {}, self.files[version, name]
        self.storage.files = self.files
        return 302, {"Location": f"{self.storage.url}/{version}/{name}?signature=abc"}, b""

    def _page(self, path, page, size):
        items = [
            {
                "tag_name": tag,
                "draft": tag == "v9.0.0",
                "version": tag,
                "name": "cloud-tools" if tag == "v9.0.0" else "cloud",
            }
            for tag in self.tags
        ]
        more = (
            {"Link": f'<{self.url}{path}?page={page + 1}>; rel="next"'}
            if path == RELEASES
            else {"X-Next-Page": page + 1}
        )
        return (
            200,
            more if page * size < len(items) else {},
            json.dumps(items[(page - 1) * size : page * size]).encode(),
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((url.path, self.headers.get("Authorization")))
        status, headers, body = self.server.answer(url.path, parse_qs(url.query), self.headers)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(storage=None):
    with Forge(storage) as forge:
        thread = threading.Thread(target=forge.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield forge
        finally:
            forge.shutdown()
            thread.join()
