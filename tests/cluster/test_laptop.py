"""Kubeconfigs as people have them."""

import base64
import contextlib
import json
import select
import socket
import socketserver
import threading

import pytest
import trustme
import yaml

from lab.cluster import kubeconfig_for
from tests.support.command import Wavegate


@pytest.fixture
def laptop(cluster, olm, tmp_path):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()
    command = Wavegate({})

    def dry_run(user, *arguments, **server):
        config = kubeconfig_for(cluster, user, namespace=olm.api.namespace)
        config["clusters"][0]["cluster"] |= server
        (tmp_path / "config").write_text(yaml.safe_dump(config))
        return command("approve", "--dry-run", *arguments, KUBECONFIG=str(tmp_path / "config"))

    yield dry_run
    command.stop()
    assert olm.approved() == []


def plugin(script):
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["-c", script]}}


def test_a_token_and_the_contexts_namespace(cluster, laptop):
    laptop({"token": cluster.admin_token}).ends(0, "would approve")


def test_a_token_file_beside_the_kubeconfig(cluster, laptop, tmp_path):
    (tmp_path / "token").write_text(cluster.admin_token + "\n")
    laptop({"tokenFile": "token"}).ends(0, "would approve")


def test_an_inline_client_certificate(cluster, laptop):
    authority = trustme.CA.from_pem(cluster.ca_file.read_bytes(), (cluster.folder / "ca.key").read_bytes())
    issued = authority.issue_cert("admin", common_name="admin", organization_name="system:masters")
    pair = {"client-certificate-data": issued.cert_chain_pems[0], "client-key-data": issued.private_key_pem}
    laptop({key: base64.b64encode(pem.bytes()).decode() for key, pem in pair.items()}).ends(0, "would approve")


def test_an_exec_plugin(cluster, laptop):
    answer = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": cluster.admin_token},
    }
    laptop(plugin(f"echo '{json.dumps(answer)}'")).ends(0, "would approve")


def test_a_failing_exec_plugin_is_not_mistaken_for_a_missing_permission(laptop):
    laptop(plugin("echo please log in >&2; exit 1")).ends(1, "credential plugin failed", "please log in")


def test_an_unknown_context_lists_the_known_ones(cluster, laptop):
    laptop({"token": cluster.admin_token}, "--context=prod").ends(2, "no context 'prod'", "lab")


def test_impersonation_is_honoured(cluster, laptop):
    laptop({"token": cluster.admin_token, "as": "viewer"}).ends(3, "may not list")
    laptop({"token": cluster.admin_token, "as": "x", "as-groups": ["a", "system:masters"]}).ends(0, "would approve")


def test_a_missing_token_file_is_named(laptop):
    laptop({"token": "x", "tokenFile": "absent"}).ends(1, "absent cannot be read")


@pytest.mark.parametrize(
    "text",
    [
        "users: [{name: u, user: {token: hunter2}\n",
        "current-context: c\ncontexts: [{name: c, context: {cluster: x, user: u}}]\nusers: [{name: u, token: hunter2}]",
        "hunter2",
    ],
)
def test_a_broken_kubeconfig_gives_away_no_token(tmp_path, text):
    (tmp_path / "config").write_text(text)
    run = Wavegate({})("approve", "--kubeconfig", tmp_path / "config").ends(2, "kubeconfig")
    assert "hunter2" not in run.log + run.stdout


def test_a_proxy_url_is_tunnelled_through(cluster, laptop):
    tunnels = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            tunnels.append(self.request.recv(4096).split()[:2])
            with socket.create_connection(("127.0.0.1", cluster.port)) as server, contextlib.suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.request, self.request: server}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            address = f"http://127.0.0.1:{proxy.server_address[1]}"
            laptop({"token": cluster.admin_token}, **{"proxy-url": address}).ends(0, "would approve")
        finally:
            proxy.shutdown()
    assert tunnels == [[b"CONNECT", f"127.0.0.1:{cluster.port}".encode()]]


def test_of_several_kubeconfigs_the_first_names_the_context_as_in_kubectl(cluster, tmp_path):
    for name in ("first", "second"):
        config = kubeconfig_for(cluster, {"token": cluster.admin_token}, namespace=name)
        config["current-context"] = config["contexts"][0]["name"] = name
        (tmp_path / name).write_text(yaml.safe_dump(config))
    command = Wavegate({"KUBECONFIG": f"{tmp_path}/first:{tmp_path}/second"})
    command("pending").ends(0, "in namespace first")
    command.stop()
