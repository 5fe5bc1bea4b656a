"""The collectors that connect to something, against real servers. SQL Server and registry logins are mocks."""

import base64
import hashlib
import json

import pytest
import trustme
import urllib3

from lab.processes import free_ports
from tests.support import servers
from tests.support.servers import PASSWORD
from tests.support.specs import PASSING, levels, preflight, text_check

STRANGER = {"cacert": trustme.CA().cert_pem.bytes().decode()}


def probe(admin, kind, targets, least_version="0.0"):
    """Runs a collector and an analyzer for each target, and gives their levels and the report."""
    outcomes = (
        f"[fail: {{when: connected == false, message: down}}, warn: {{when: version < {least_version}}}, pass: {{}}]"
    )
    if kind == "s3Status":
        outcomes = "[fail: {when: connected == false, message: down}, pass: {}]"
    names = [f"db{index}" for index in range(len(targets))]
    run = admin.check(
        *(f"{kind}: {{collectorName: {name}, outcomes: {outcomes}}}" for name in names),
        collectors=[{kind: {"collectorName": name, **target}} for name, target in zip(names, targets, strict=True)],
    )
    run.process.wait(60)
    assert PASSWORD not in run.stdout + run.log
    assert "wrong-pw" not in run.stdout + run.log
    return levels(run.stdout), run.stdout


def test_postgres(admin, olm, postgres):
    host = f"127.0.0.1:{postgres.port}"
    olm.api.create("Secret", "certificates", stringData=postgres.tls)
    found, report = probe(
        admin,
        "postgres",
        [
            {"uri": f"postgresql://app:{PASSWORD}@{host}/postgres?sslmode=disable&search_path=app"},
            {"uri": f"host=127.0.0.1 port={postgres.port} user=app password={PASSWORD} dbname=postgres"},
            {"uri": f"postgres://app@{host}/template1", "tls": postgres.tls},
            {"uri": f"postgres://app@{host}/template1", "tls": {"secret": {"name": "certificates"}}},
            {"uri": f"postgres://app@{host}/template1", "tls": {**postgres.tls, "secret": {"name": ""}}},
            {"uri": f"postgres://app:p@wrong-pw@{host}/postgres"},
            {"uri": f"postgres://app:{PASSWORD}@{host}/postgres", "tls": STRANGER},
            {"uri": f"postgres://app:{PASSWORD}@127.0.0.1:{free_ports(1)[0]}/postgres"},
            {"uri": f"postgres://app:{PASSWORD}%zz@{host}/postgres"},
        ],
        "10.x",
    )
    assert found == "pppppffff", report
    for cause in (
        "password authentication failed",
        "certificate verify failed",
        "Connection refused",
        "connect: connection refused",
        "x509: certificate signed by unknown authority",
        "uri is malformed",
    ):
        assert cause in report


def test_a_version_that_is_too_old(admin, postgres):
    assert (
        probe(admin, "postgres", [{"uri": f"postgres://app:{PASSWORD}@127.0.0.1:{postgres.port}/postgres"}], "99.x")[0]
        == "w"
    )


def test_mariadb(admin, mariadb):
    dsn = f"app:{PASSWORD}@tcp(127.0.0.1:{mariadb.port})/app"
    found, report = probe(
        admin,
        "mysql",
        [
            {"uri": dsn},
            {"uri": f"mysql://app:{PASSWORD}@127.0.0.1:{mariadb.port}/app"},
            {"uri": f"{dsn}?tls=skip-verify"},
            {"uri": dsn, "tls": {"cacert": mariadb.tls["cacert"]}},
            {"uri": dsn, "tls": STRANGER},
            {"uri": dsn.replace(PASSWORD, "wrong-pw")},
        ],
        "10.x",
    )
    assert found == "ppppff", report
    assert "Access denied" in report
    layout = rf'^\{{"isConnected":true,"version":"[^"]+MariaDB[^"]*","variables":\{{"port":"{mariadb.port}"\}}\}}$'
    admin.check(
        text_check("mysql/mysql.json", layout), collectors=[{"mysql": {"uri": dsn, "parameters": ["port"]}}]
    ).ends(0)


def test_redis(admin, redis):
    secure = f"rediss://default:{PASSWORD}@127.0.0.1:{redis.other_port}"
    targets = [
        {"uri": f"redis://:{PASSWORD}@127.0.0.1:{redis.port}/1"},
        {"uri": secure, "tls": {"skipVerify": True}},
        {"uri": secure, "tls": redis.tls},
        {"uri": secure},
        {"uri": f"redis://:wrong-pw@127.0.0.1:{redis.port}"},
    ]
    found, report = probe(admin, "redis", targets, "5.0.0")
    assert found == "pppff", report


def test_clickhouse(admin, clickhouse):
    uris = [
        f"{scheme}://default:{{}}@127.0.0.1:{port}/default"
        for scheme, port in (("clickhouse", clickhouse.port), ("http", clickhouse.other_port))
    ]
    found, report = probe(
        admin, "clickhouse", [{"uri": uri.format(word)} for word in (PASSWORD, "wrong-pw") for uri in uris], "18.x"
    )
    assert found == "ppff", report


def test_a_mock_sql_server(admin, mock_sql_server):
    targets = [
        {"uri": f"sqlserver://sa:{PASSWORD}@127.0.0.1:{mock_sql_server.port}/master"},
        {"uri": f"server=127.0.0.1,{mock_sql_server.port};user id=sa;password={PASSWORD}"},
        {"uri": f"sqlserver://sa:{PASSWORD}@127.0.0.1:{free_ports(1)[0]}"},
    ]
    found, report = probe(admin, "mssql", targets, "15.0.2000.1565")
    assert found == "ppf", report


def test_s3(admin, minio):
    good = {
        "endpoint": f"http://127.0.0.1:{minio.port}",
        "bucketName": "backups",
        "accessKeyID": "app",
        "secretAccessKey": PASSWORD,
    }
    found, report = probe(
        admin, "s3Status", [good, {**good, "bucketName": "absent"}, {**good, "secretAccessKey": "wrong-pw"}]
    )
    assert found == "pff", report
    assert "no bucket absent" in report


def push(port, repository, content):
    def describe(media_type, data):
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        location = urllib3.request("POST", f"{base}/blobs/uploads/").headers["Location"]
        assert urllib3.request("PUT", f"{location}&digest={digest}", body=data).status == 201
        return {"mediaType": media_type, "digest": digest, "size": len(data)}

    base, kind = f"http://127.0.0.1:{port}/v2/{repository}", "application/vnd.oci.image.manifest.v1+json"
    config, layer = (
        describe("application/vnd.oci.image.config.v1+json", b"{}"),
        describe("replicated.preflight.spec", content),
    )
    manifest = json.dumps({"schemaVersion": 2, "mediaType": kind, "config": config, "layers": [layer]})
    assert (
        urllib3.request("PUT", f"{base}/manifests/latest", body=manifest, headers={"Content-Type": kind}).status == 201
    )


def look_up(admin, images, when, **fields):
    analyzer = f"registryImages: {{outcomes: [fail: {{when: {when}}}, pass: {{}}]}}"
    return admin.check(analyzer, collectors=[{"registryImages": {"images": images, **fields}}])


def test_images_in_a_registry(admin, registry):
    host = f"127.0.0.1:{registry.port}"
    push(registry.port, "team/app", b"x")
    look_up(admin, [f"{host}/team/app"], "missing > 0").ends(0)
    look_up(admin, [f"{host}/team/app", f"{host}/team/app:2"], "missing > 0").ends(3, f"missing: {host}/team/app:2")
    # Never looked up is not the same as not missing.
    look_up(admin, [f"127.0.0.1:{free_ports(1)[0]}/app"], "missing > 0").ends(3, "Connection refused")


def test_a_spec_in_a_registry(admin, registry):
    push(registry.port, "app/stable/replicated-preflight", preflight(PASSING).encode())
    admin.preflight(f"oci://127.0.0.1:{registry.port}/app/stable").ends(0, "1 of 1")
    admin.preflight(f"oci://127.0.0.1:{registry.port}/app/beta").ends(2, "no such spec")


@pytest.mark.parametrize("stored", [False, True])
def test_a_mock_registry_that_asks_for_a_token(admin, olm, stored):
    login = base64.b64encode(f"robot:{PASSWORD}".encode()).decode()

    def token(request):
        return (
            (200, '{"token": "granted"}', {}) if request.headers["Authorization"] == f"Basic {login}" else (401, "", {})
        )

    def manifest(request):
        challenge = {"WWW-Authenticate": f'Bearer realm="{server.url}/token",service="lab"'}
        return (200, "{}", {}) if request.headers["Authorization"] == "Bearer granted" else (401, "", challenge)

    with servers.web({"/token": token, "/v2/private/manifests/1": manifest}) as server:
        data = {
            ".dockerconfigjson": base64.b64encode(
                json.dumps({"auths": {server.host: {"auth": login}}}).encode()
            ).decode()
        }
        olm.api.create("Secret", "pull", type="kubernetes.io/dockerconfigjson", data=data)
        images = [f"{server.host}/private:1"]
        look_up(admin, images, "verified < 1", imagePullSecret={"name": "pull"} if stored else {"data": data}).ends(0)
        look_up(admin, images, "errors > 0").ends(3, "refused the login")


def test_http_has_troubleshoots_layout_and_sends_what_it_is_told(admin):
    with servers.web({"/": (200, '{"ok":true,"tag":"<b>"}', {"x-request-id": "7"})}) as server:
        request = {"url": server.url, "headers": {"X-Key": "k"}, "body": "ping"}
        run = admin.check(
            text_check(
                "api/health.json",
                r'^\{\n  "response": \{\n    "status": 200,\n    "body": "\{\\"ok\\":true,\\"tag\\":\\"\\u003cb\\u003e',
            ),
            "jsonCompare: {fileName: api/health.json, path: response.headers.X-Request-Id, value: '\"7\"', outcomes: [pass: {}]}",
            "jsonCompare: {fileName: api/health.json, path: response.raw_json.ok, value: 'true', outcomes: [pass: {}]}",
            "http: {collectorName: health, outcomes: [fail: {when: error}, pass: {when: statusCode == 200}]}",
            collectors=[{"http": {"name": "api", "collectorName": "health", "post": request}}] * 2,
        )
        assert levels(run.ends(0).stdout) == "pppp"
    assert [(each.command, each.headers["X-Key"], each.body) for each in server.seen] == [("POST", "k", b"ping")]


def test_http_sends_only_the_first_of_get_post_and_put(admin):
    with servers.web({"/": (200, "", {})}) as server:
        both = {"http": {"post": {"url": server.url}, "get": {"url": server.url}}}
        run = admin.check("http: {outcomes: [pass: {when: statusCode == 200}]}", collectors=[both]).ends(0)
    assert [each.command for each in server.seen] == ["GET"]
    assert "sends only its get" in run.log


def test_http_takes_no_credentials_across_a_redirect_to_another_server(admin):
    with servers.web({"/": (200, "", {})}) as other, servers.web({"/": (302, "", {"Location": other.url})}) as first:
        request = {"url": first.url, "headers": {"Authorization": "Bearer k"}}
        admin.check(
            "http: {outcomes: [pass: {when: statusCode == 200}]}", collectors=[{"http": {"get": request}}]
        ).ends(0)
    assert [each.headers["Authorization"] for each in first.seen + other.seen] == ["Bearer k", None]


def test_http_verifies_tls_unless_told_not_to(admin, cluster):
    settings = [
        {},
        {"insecureSkipVerify": True},
        {"tls": {"cacert": cluster.ca_file.read_text()}},
        {"tls": {"cacert": str(cluster.ca_file)}},
    ]
    run = admin.check(
        *(f"http: {{collectorName: c{index}, outcomes: [fail: {{when: error}}, pass: {{}}]}}" for index in range(4)),
        collectors=[
            {"http": {"collectorName": f"c{index}", "get": {"url": f"{cluster.url}/livez?key=hunter2", **each}}}
            for index, each in enumerate(settings)
        ],
    )
    assert levels(run.ends(3, "CERTIFICATE_VERIFY_FAILED").stdout) == "fppp"
    assert "hunter2" not in run.stdout + run.log


def test_collected_bytes_are_limited(admin):
    with servers.web({"/huge": (200, "x" * (16 * 2**20 + 1), {}), "/big": (200, "x" * 12 * 2**20, {})}) as server:
        huge = {"http": {"get": {"url": f"{server.url}/huge"}}}
        admin.check("http: {outcomes: [fail: {when: error}, pass: {}]}", collectors=[huge]).ends(
            3, "over the limit of 16 MiB"
        )
        many = [{"http": {"collectorName": name, "get": {"url": f"{server.url}/big"}}} for name in "abc"]
        admin.check(text_check("*.json", "x"), collectors=many).ends(3, "more than the limit of 32 MiB")
