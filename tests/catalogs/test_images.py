"""Catalogs from index images. The registry is a real one, but for tokens, redirects and damage, which mocks play."""

import base64
import json
import os
import pty
import ssl
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
import trustme
import yaml

from lab import pushing
from lab.pushing import Pusher, layer
from tests.support import servers
from tests.support.catalogs import chain
from tests.support.command import PROGRAM
from tests.support.gitops import run
from tests.support.servers import PASSWORD

AUTH = base64.b64encode(f"app:{PASSWORD}".encode()).decode()


def text_of(name, *versions):
    return yaml.safe_dump_all(chain(name, *versions)).encode()


CATALOG = layer({"configs/op/catalog.yaml": text_of("op", "1.0.0", "1.1.0")})


@pytest.fixture(scope="module")
def open_registry():
    with servers.registry() as home:
        yield SimpleNamespace(host=(host := f"127.0.0.1:{home.port}"), pusher=Pusher(host), log=home.folder / "log")


@pytest.fixture(scope="module")
def locked_registry():
    with servers.registry(with_login=True) as home:
        Pusher(host := f"127.0.0.1:{home.port}", f"app:{PASSWORD}").push("team/index:v1", [CATALOG])
        yield SimpleNamespace(host=host, log=home.folder / "log")


@pytest.fixture
def route(tmp_path):
    def route(image, name="op", code=0, **variables):
        own = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path / "run"), **variables}
        done = run(
            tmp_path, "route", name, f"--from={name}.v1.0.0", f"--catalog=docker://{image}", code=code, variables=own
        )
        assert PASSWORD not in done.stderr
        return done.stderr

    return route


def requests(registry):
    return sum('"GET /v2/' in each for each in registry.log.read_text().splitlines())


def cached(folder):
    return sorted(each.name for each in (folder / ".cache/wavegate").glob("*/**/*.yaml"))


def test_a_second_run_costs_one_request_and_a_digest_none(open_registry, route):
    digest = open_registry.pusher.push("plain:v1", [layer({"usr/bin/opm": b"x"}), CATALOG])["digest"]
    assert "1 hop to op.v1.1.0" in route(f"{open_registry.host}/plain:v1")
    before = requests(open_registry)
    route(f"{open_registry.host}/plain:v1")
    route(f"{open_registry.host}/plain@{digest}")
    assert requests(open_registry) == before + 1
    open_registry.pusher.push("plain:v1", [layer({"/configs/op.yaml": text_of("op", "1.0.0", "1.2.0")})])
    assert "1 hop to op.v1.2.0" in route(f"{open_registry.host}/plain:v1")


@pytest.mark.parametrize("whiteout", [".wh.configs", "./configs/.wh..wh..opq", ".wh..wh..opq"])
def test_a_mirrors_image_has_only_the_mirrored_packages(open_registry, route, tmp_path, whiteout):
    """The lowest layer is no archive, so it must never be fetched."""
    full = layer(
        {"configs/op/index.yaml": text_of("op", "1.0.0", "2.0.0"), "configs/db/db.yaml": text_of("db", "1.0.0")}
    )
    open_registry.pusher.push("mirror:v1", [b"damaged", full, layer({whiteout: b""}), CATALOG])
    assert "1 hop to op.v1.1.0" in route(f"{open_registry.host}/mirror:v1")
    assert "has no package db" in route(f"{open_registry.host}/mirror:v1", "db", code=3)
    assert cached(tmp_path) == ["catalog.yaml"]


def test_upper_layers_replace_and_delete_files(open_registry, route, tmp_path):
    lower = {f"configs/{name}/catalog.yaml": text_of(name, "1.0.0", "2.0.0") for name in ("op", "db", "gone")}
    open_registry.pusher.push("layered:v1", [layer(lower), layer({"configs/.wh.gone": b""}), CATALOG])
    image = f"{open_registry.host}/layered:v1"
    assert "op.v1.1.0" in route(image)
    assert "db.v2.0.0" in route(image, "db")
    assert "has no package gone" in route(image, "gone", code=3)


def test_of_several_architectures_amd64_is_read(open_registry, route):
    other = open_registry.pusher.push("many:arm", [layer({"configs/a.yaml": text_of("op", "1.0.0", "9.0.0")})])
    open_registry.pusher.push_list(
        "many:v1", {"arm64": other, "amd64": open_registry.pusher.push("many:amd", [CATALOG])}
    )
    assert "op.v1.1.0" in route(f"{open_registry.host}/many:v1")


def link_to(target):
    member = tarfile.TarInfo()
    member.type, member.linkname = tarfile.SYMTYPE, str(target)
    return member


def test_a_layer_writes_nothing_outside_the_cache(open_registry, route, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    climbing = {f"configs/{'../' * 20}{outside}/a": b"x", f"{outside}/b": b"x"}
    open_registry.pusher.push("climbing:v1", [CATALOG, layer(climbing)])
    route(f"{open_registry.host}/climbing:v1")
    open_registry.pusher.push("linking:v1", [CATALOG, layer({"configs/out": link_to(outside), "configs/out/c": b"x"})])
    assert "is a link to something that is no file" in route(f"{open_registry.host}/linking:v1", code=2)
    assert (list(outside.iterdir()), cached(tmp_path)) == ([], ["catalog.yaml"])


def test_what_is_no_catalog_is_named(open_registry, route):
    open_registry.pusher.push("other:v1", [CATALOG], {})
    assert "lacks the label" in route(f"{open_registry.host}/other:v1", code=2)
    assert "has no such image" in route(f"{open_registry.host}/other:v2", code=2)


def log_in(path, config):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(config))


@pytest.mark.parametrize("file", ["run/containers/auth.json", ".config/containers/auth.json", ".docker/config.json"])
def test_the_logins_of_podman_oc_and_docker_are_used(locked_registry, route, tmp_path, file):
    host, wrong = locked_registry.host, {"auth": base64.b64encode(b"app:wrong").decode()}
    log_in(tmp_path / file, {"auths": {host: wrong, f"{host}/team": {"auth": AUTH}, f"{host}/team/in": wrong}})
    route(f"{host}/team/index:v1")
    before = requests(locked_registry)
    route(f"{host}/team/index:v1")
    assert requests(locked_registry) == before + 1


def test_a_credential_helper_is_asked(locked_registry, route, tmp_path):
    log_in(tmp_path / ".docker/config.json", {"auths": {locked_registry.host: {}}, "credsStore": "test"})
    helper = tmp_path / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\necho '{json.dumps({'Username': 'app', 'Secret': PASSWORD})}'\n")
    helper.chmod(0o755)
    route(f"{locked_registry.host}/team/index:v1", PATH=str(tmp_path))


def test_a_missing_or_wrong_login_names_the_registry_and_the_file(locked_registry, route, tmp_path):
    host, image, file = locked_registry.host, f"{locked_registry.host}/team/index:v1", tmp_path / "auth.json"
    assert f"{host} wants a login, and there is no file of logins" in route(image, code=2)
    log_in(file, {"auths": {"registry.example.com": {"auth": AUTH}}})
    assert f"{host} wants a login, and there is none in {file}" in route(image, code=2, REGISTRY_AUTH_FILE=str(file))
    log_in(file, {"auths": {host: {"username": "app", "password": "wrong"}}})
    assert f"{host} refused the login in {file}" in route(image, code=2, REGISTRY_AUTH_FILE=str(file))
    file.write_text(f"{PASSWORD} {{")
    assert "holds no readable registry logins" in route(image, code=2, REGISTRY_AUTH_FILE=str(file))


def routes_of(layers):
    manifest, blobs = pushing.parts(layers, pushing.INDEX_LABELS)
    by_path = {f"/v2/index/blobs/{pushing.described(each, '')['digest']}": each for each in blobs}
    return {path: (200, data, {}) for path, data in {"/v2/index/manifests/v1": manifest, **by_path}.items()}


def test_a_token_is_renewed_and_never_follows_a_redirect(route, tmp_path):
    stored, routes, tokens = routes_of([CATALOG]), {}, []

    def grant(request):
        assert request.headers["Authorization"] == f"Basic {AUTH}"
        tokens.append(f"token{len(tokens)}")
        return 200, json.dumps({"token": tokens[-1]}), {}

    def serve(request):
        if not tokens or request.headers["Authorization"] != f"Bearer {tokens[-1]}":
            return 401, "", {"WWW-Authenticate": f'Bearer realm="{registry.url}/token",service="test"'}
        tokens.append("Each is good for one request.")
        return (307, "", {"Location": store.url + request.path}) if "/blobs/" in request.path else stored[request.path]

    with servers.web(stored) as store, servers.web(routes) as registry:
        routes |= dict.fromkeys(stored, serve) | {"/token": grant}
        log_in(tmp_path / ".docker/config.json", {"auths": {registry.host: {"auth": AUTH}}})
        assert "op.v1.1.0" in route(f"{registry.host}/index:v1")
    assert [each.headers["Authorization"] for each in store.seen] == [None, None]


def test_a_layer_that_is_not_the_one_asked_for_is_refused_and_not_kept(route, tmp_path):
    routes = routes_of([CATALOG])
    routes[list(routes)[-1]] = 200, layer({"configs/op.yaml": text_of("op", "1.0.0", "6.6.6")}), {}
    with servers.web(routes) as registry:
        assert "does not match its digest" in route(f"{registry.host}/index:v1", code=2)
        routes[f"/v2/index/manifests/sha256:{'0' * 64}"] = routes["/v2/index/manifests/v1"]
        assert "does not match its digest" in route(f"{registry.host}/index@sha256:{'0' * 64}", code=2)
    assert cached(tmp_path) == []


def test_a_private_ca_is_named_and_can_be_trusted(route, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")
    with servers.web(routes_of([CATALOG]), tls) as registry:
        assert "set SSL_CERT_FILE" in route(f"{registry.host}/index:v1", code=2)
        assert "op.v1.1.0" in route(f"{registry.host}/index:v1", SSL_CERT_FILE=str(tmp_path / "ca.crt"))


def test_plain_http_is_only_for_loopback(route, monkeypatch):
    from wavegate.core import web

    with servers.web({}) as server:
        monkeypatch.setattr(web, "is_loopback", lambda _: False)
        with pytest.raises(web.WebError, match="plain HTTP is allowed only on this machine"):
            web.fetch("GET", server.url, seconds=5, is_private=True)
    assert server.seen == []


def test_a_terminal_shows_progress(open_registry, tmp_path):
    open_registry.pusher.push("large:v1", [layer({"usr/a": os.urandom(9_000_000)}), CATALOG])
    ours, theirs = pty.openpty()
    command = [PROGRAM, "route", "op", "--from=op.v1.0.0", f"--catalog=docker://{open_registry.host}/large:v1"]
    variables = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=variables, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "of at most 9 MB" in shown
