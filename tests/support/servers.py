"""Real database servers on loopback, and two mocks where no real one can be had."""

import contextlib
import json
import os
import select
import shutil
import socket
import socketserver
import struct
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme

from lab.processes import eventually, free_ports, run, running
from lab.programs import from_conda_forge

PASSWORD = "s3cr3t-pw"
_PASSWORD_HASH = "$2b$04$SMKatAHlYQSILwqAXjKLp.HAeRLiSOj1ULG/gSePBwXFOncfpmPD2"
# PostgreSQL, MariaDB and ClickHouse refuse to run as root.
UNPRIVILEGED = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"] * (os.geteuid() == 0)


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    return shutil.which(name, path=path) or pytest.skip(f"needs {name}")


@contextlib.contextmanager
def _home():
    """A folder with a CA, a certificate for 127.0.0.1, and one for a client."""
    with tempfile.TemporaryDirectory() as name:
        folder, authority = Path(name), trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "server.pem").chmod(0o600)
        for path in [folder, *folder.iterdir()] if UNPRIVILEGED else ():
            os.chown(path, 65534, 65534)
        client = authority.issue_cert("client", common_name="app")
        pems = {
            "cacert": authority.cert_pem,
            "clientCert": client.cert_chain_pems[0],
            "clientKey": client.private_key_pem,
        }
        port, other_port = free_ports(2)
        yield SimpleNamespace(
            folder=folder,
            port=port,
            other_port=other_port,
            tls={key: pem.bytes().decode() for key, pem in pems.items()},
        )


@contextlib.contextmanager
def _listening(home, *command, ready="", environment=None):
    def answers():
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", home.port)):
            return ready in log.read_text()
        assert process.poll() is None, log.read_text()
        return False

    log = home.folder / "log"
    with running(command, log, environment) as process:
        eventually(answers, command[-1])
        yield home
        # PostgreSQL has children, and shared memory, to see to.
        process.terminate()
        process.wait(30)


@contextlib.contextmanager
def postgres():
    with _home() as home:
        data, at = home.folder / "data", home.folder
        (at / "password").write_text(PASSWORD)
        run(
            *UNPRIVILEGED,
            program("initdb"),
            "-D",
            data,
            "-U",
            "app",
            "-A",
            "scram-sha-256",
            f"--pwfile={at}/password",
            "-N",
        )
        (data / "pg_hba.conf").write_text(
            "hostssl template1 all 127.0.0.1/32 cert\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        settings = {"listen_addresses": "127.0.0.1", "port": home.port, "unix_socket_directories": "", "ssl": "on"}
        settings |= {
            "ssl_cert_file": at / "server.pem",
            "ssl_key_file": at / "server.pem",
            "ssl_ca_file": at / "ca.pem",
        }
        options = (f"--{name}={value}" for name, value in settings.items())
        with _listening(home, *UNPRIVILEGED, program("postgres"), "-D", data, *options, ready="ready to accept"):
            yield home


@contextlib.contextmanager
def mariadb():
    with _home() as home:
        at = home.folder
        common = ["--no-defaults", f"--datadir={at}/data", "--innodb-log-file-size=8M"]
        run(*UNPRIVILEGED, program("mariadb-install-db"), *common, "--skip-test-db")
        statements = [f"create user app identified by '{PASSWORD}'", "create database app", "grant all on app.* to app"]
        (at / "init.sql").write_text(";\n".join(statements) + ";\n")
        network = [
            "--bind-address=127.0.0.1",
            f"--port={home.port}",
            f"--socket={at}/sock",
            "--skip-name-resolve",
            "--skip-host-cache",
        ]
        tls = [f"--ssl-cert={at}/server.pem", f"--ssl-key={at}/server.pem"]
        with _listening(
            home,
            *UNPRIVILEGED,
            program("mariadbd"),
            *common,
            *network,
            *tls,
            f"--init-file={at}/init.sql",
            ready="ready for connections",
        ):
            yield home


@contextlib.contextmanager
def redis():
    """Plain on `port`, TLS on `other_port`."""
    with _home() as home:
        at = home.folder
        options = f"--bind 127.0.0.1 --port {home.port} --requirepass {PASSWORD}"
        options += f" --tls-port {home.other_port} --tls-auth-clients no"
        options += f" --tls-cert-file {at}/server.pem --tls-key-file {at}/server.pem"
        with _listening(home, program("redis-server"), *options.split(), ready="Ready to accept"):
            yield home


@contextlib.contextmanager
def clickhouse():
    """Native on `port`, HTTP on `other_port`."""
    with _home() as home:
        user = f"<password>{PASSWORD}</password><networks><ip>127.0.0.1</ip></networks>"
        user += "<profile>default</profile><quota>default</quota>"
        (home.folder / "config.xml").write_text(
            f"<yandex><logger><console>1</console></logger><listen_host>127.0.0.1</listen_host><path>{home.folder}/</path>"
            f"<tcp_port>{home.port}</tcp_port><http_port>{home.other_port}</http_port><mark_cache_size>1000000</mark_cache_size>"
            f"<users><default>{user}</default></users><profiles><default/></profiles><quotas><default/></quotas></yandex>"
        )
        with _listening(
            home, *UNPRIVILEGED, program("clickhouse-server"), "--config-file=config.xml", ready="Ready for connections"
        ):
            yield home


@contextlib.contextmanager
def minio():
    with _home() as home:
        (home.folder / "data/backups").mkdir(parents=True)
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home.folder),
            "MINIO_ROOT_USER": "app",
            "MINIO_ROOT_PASSWORD": PASSWORD,
        }
        environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
        server = from_conda_forge("minio", ["minio-server"]) / "minio"
        with _listening(
            home, server, "server", f"--address=127.0.0.1:{home.port}", "data", ready="Docs:", environment=environment
        ):
            yield home


@contextlib.contextmanager
def registry(*, with_login=False):
    with _home() as home:
        config = {"version": 0.1, "storage": {"inmemory": {}}, "http": {"addr": f"127.0.0.1:{home.port}"}}
        if with_login:
            (home.folder / "users").write_text(f"app:{_PASSWORD_HASH}\n")
            config["auth"] = {"htpasswd": {"realm": "test", "path": "users"}}
        (home.folder / "config.yml").write_text(json.dumps(config))
        with _listening(home, program("docker-registry"), "serve", "config.yml"):
            yield home


@contextlib.contextmanager
def _serving(server):
    with server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def web(routes, tls=None):
    """HTTP or HTTPS. A route is (status, body, headers), or a function of the request that gives that."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append(self)
            route = routes.get(self.path.partition("?")[0], (404, "", {}))
            status, body, headers = route(self) if callable(route) else route
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(body if isinstance(body, bytes) else body.encode())

        do_DELETE = do_GET = do_POST = do_PUT = answer  # noqa: N815 - http.server's names

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with _serving(server):
        server.seen, server.host = [], f"127.0.0.1:{server.server_address[1]}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        yield server


class _Reset(socketserver.BaseRequestHandler):
    def handle(self):
        # Not before the client has spoken, if it is one that speaks first.
        select.select([self.request], [], [], 0.3)
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.request.close()


@contextlib.contextmanager
def resetting():
    with _serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Reset)) as server:
        yield SimpleNamespace(host=f"127.0.0.1:{server.server_address[1]}")


class _Tds(socketserver.StreamRequestHandler):
    """Pre-login, login, and one row for any query about the version."""

    BANNER = "Microsoft SQL Server 2019 (RTM) - 15.0.2000.1565 (X64)".encode("utf-16-le")
    DONE = b"\xfd" + bytes(12)

    def handle(self):
        while header := self.rfile.read(8):
            payload = self.rfile.read(struct.unpack(">H", header[2:4])[0] - 8)
            answer = self.answer(header[0], payload)
            self.wfile.write(struct.pack(">BBHHBB", 4, 1, len(answer) + 8, 0, 1, 0) + answer)

    def answer(self, kind, payload):
        if kind == 0x12:
            return bytes.fromhex("00000b0006 0100110001 ff 0f0007d00000 02")
        if kind == 0x10:
            return bytes.fromhex("ad0a00 01 74000004 00 0f0007d0") + self.DONE
        if kind == 0x06:
            return b"\xfd\x20" + bytes(11)
        if "@@VERSION".encode("utf-16-le") not in payload:
            return self.DONE
        column = bytes.fromhex("810100 00000000 0100 e7 5802 0904d00034 01 7600")
        return (
            column
            + b"\xd1"
            + struct.pack("<H", len(self.BANNER))
            + self.BANNER
            + bytes.fromhex("fd1000c100 0100000000000000")
        )


@contextlib.contextmanager
def mock_sql_server():
    with _serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Tds)) as server:
        yield SimpleNamespace(port=server.server_address[1])
