"""A real API server for Cluster API providers, with a stand-in for their pods, whose images cannot be pulled here.

The stand-in does three things: it admits whatever a webhook is asked about, injects its CA as cert-manager would,
and calls Deployments Available.
"""

import base64
import contextlib
import gzip
import json
import socketserver
import ssl
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import trustme
import urllib3

from lab.api import ApiError, Object
from lab.cluster import Cluster, control_plane
from lab.processes import eventually

_WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_BUILT_IN_KINDS = (
    *_WEBHOOK_KINDS,
    *("Deployment", "Service", "Secret", "ConfigMap", "ServiceAccount", "Role", "RoleBinding"),
    *("ClusterRole", "ClusterRoleBinding"),
)
_OURS = "?labelSelector=clusterctl.cluster.x-k8s.io"
_INCIDENTAL = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "clusterIP", "clusterIPs")


class Management:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.api = cluster.api
        self.authority = trustme.CA()
        self.webhooks_answer = True
        self.deployments_start = True
        self.reviewed: list[str] = []
        """The kind of each object that a webhook was asked about."""

    def tend(self) -> None:
        bundle = base64.b64encode(self.authority.cert_pem.bytes()).decode()
        for kind in _WEBHOOK_KINDS:
            for name, configuration in self.api.all(kind).items():
                if any("caBundle" not in each["clientConfig"] for each in configuration["webhooks"]):
                    for each in configuration["webhooks"]:
                        each["clientConfig"]["caBundle"] = bundle
                    self.api.call("PUT", self.api.path(kind, name), configuration)
        for deployment in self.api.call("GET", self.api.path("Deployment"))["items"] * self.deployments_start:
            metadata = deployment["metadata"]
            if deployment["status"].get("observedGeneration") != metadata["generation"]:
                self.api.within(metadata["namespace"]).set_status(
                    "Deployment",
                    metadata["name"],
                    observedGeneration=metadata["generation"],
                    conditions=[{"type": "Available", "status": "True"}],
                )

    def state(self) -> dict[str, Object]:
        """All that an install has left, by path, without what differs between two equal installs."""
        return {path: _essence(each) for path, each in self._installed()}

    def reset(self) -> None:
        for path, each in list(self._installed()):
            self.api.call("DELETE", path)
            if "/namespaces/" in path and "namespace" not in each["metadata"]:
                # No controller runs that would do this.
                self.api.call("PUT", f"{path}/finalize", {"metadata": {"name": each["metadata"]["name"]}, "spec": {}})
        eventually(lambda: not self.api.all("CustomResourceDefinition"), "the CRDs to go")

    def _installed(self) -> Iterator[tuple[str, Object]]:
        crds = self.api.all("CustomResourceDefinition")
        collections = [(self.api.path(kind), _OURS) for kind in _BUILT_IN_KINDS]
        for spec in (each["spec"] for each in crds.values()):
            stored = next(each["name"] for each in spec["versions"] if each["storage"])
            collections.append((f"/apis/{spec['group']}/{stored}/{spec['names']['plural']}", ""))
        collections += [(self.api.path("CustomResourceDefinition"), ""), (self.api.path("Namespace"), _OURS)]
        for path, selector in collections:
            root, _, plural = path.rpartition("/")
            with contextlib.suppress(ApiError):
                for each in self.api.call("GET", path + selector)["items"]:
                    scope = f"/namespaces/{namespace}" if (namespace := each["metadata"].get("namespace")) else ""
                    yield f"{root}{scope}/{plural}/{each['metadata']['name']}", each


@contextlib.contextmanager
def management_cluster(folder: Path) -> Iterator[Management]:
    """The API server's calls to Services all go to a socket of ours, and so never to their made-up addresses."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as short_path:
        connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": f"{short_path}/services"}}}
        selections = {"egressSelections": [{"name": "cluster", "connection": connection}]}
        kind = {"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration"}
        (folder / "egress.json").write_text(json.dumps(kind | selections))
        with (
            control_plane(folder, flags=["--egress-selector-config-file=egress.json", "--allow-privileged"]) as cluster,
            _Services(f"{short_path}/services", management := Management(cluster)) as services,
        ):
            stop = threading.Event()

            def keep_tending() -> None:
                while not stop.wait(0.2):
                    with contextlib.suppress(ApiError, urllib3.exceptions.HTTPError):
                        management.tend()

            threads = [threading.Thread(target=keep_tending), threading.Thread(target=services.serve_forever)]
            for thread in threads:
                thread.start()
            try:
                yield management
            finally:
                stop.set()
                services.shutdown()
                for thread in threads:
                    thread.join()


def local_repository(folder: Path, *sources: Path) -> Path:
    """Gathers folders of LABEL/VERSION/FILE into one, and writes its clusterctl.yaml."""
    types = {
        "bootstrap": "Bootstrap",
        "control-plane": "ControlPlane",
        "infrastructure": "Infrastructure",
        "addon": "Addon",
    }
    urls = {}
    for path in (path for source in sources for path in sorted(source.glob("*/*/*"))):
        label, version, file = path.parents[1].name, path.parent.name, path.name.removesuffix(".gz")
        (folder / label / version).mkdir(parents=True, exist_ok=True)
        data = path.read_bytes()
        (folder / label / version / file).write_bytes(gzip.decompress(data) if path.suffix == ".gz" else data)
        if file != "metadata.yaml":
            urls[label] = f"{folder}/{label}/{version if label == 'cert-manager' else 'latest'}/{file}"
    providers = [{"name": "cluster-api", "type": "CoreProvider", "url": urls["cluster-api"]}] + [
        {"name": label.removeprefix(f"{prefix}-"), "type": f"{name}Provider", "url": url}
        for label, url in urls.items()
        for prefix, name in types.items()
        if label.startswith(prefix)
    ]
    (folder / "clusterctl.yaml").write_text(
        json.dumps({"providers": providers, "cert-manager": {"url": urls["cert-manager"]}})
    )
    return folder / "clusterctl.yaml"


def _essence(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _essence(each) for key, each in value.items() if key not in (*_INCIDENTAL, "status", "caBundle")}
    return [_essence(each) for each in value] if isinstance(value, list) else value


class _Services(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path: str, management: Management) -> None:
        super().__init__(path, _Tunnel)
        self.management = management

    def handle_error(self, *_: Any) -> None:
        """The API server hangs up on a CA that it does not know yet."""


class _Tunnel(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _Services

    def do_CONNECT(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.sni_callback = self._become
        self.request = tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        self.server.management.reviewed.append(request["kind"]["kind"])
        body = json.dumps(review | {"response": {"uid": request["uid"], "allowed": True}}).encode()
        self.send_response(200 if self.server.management.webhooks_answer else 503)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _become(self, connection: Any, name: str | None, _context: object) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.management.authority.issue_cert(name or "").configure_cert(tls)
        connection.context = tls

    def log_message(self, *_: Any) -> None:
        pass
