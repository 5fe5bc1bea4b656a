"""Specs search text that Go wrote: its YAML, its JSON and its errors."""

import json
import socket
import ssl
from datetime import datetime
from types import SimpleNamespace

import pytest
import trustme
import yaml
from hypothesis import given
from hypothesis import strategies as st

from lab.processes import free_ports
from tests.support import servers
from tests.support.specs import collect
from wavegate.formats.go_json import go_json
from wavegate.formats.go_yaml import go_yaml
from wavegate.steps.preflight.collectors import databases


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("a:\n  b\n", "|\n  a:\n    b\n"),
        (" a\nb", "|2-\n   a\n  b\n"),
        ("a\n\n", "|+\n  a\n\n"),
        ("a \n\tb", '"a \\n\\tb"\n'),
        ("Malmö", "Malmö\n"),
        ("\U0001f600", '"\\U0001F600"\n'),
        (["7", "", "y", "1e3", "1:30", "2026-01-31"], '- "7"\n- ""\n- "y"\n- "1e3"\n- "1:30"\n- "2026-01-31"\n'),
        (["*", "a: b", "a:b", "1.2.3", "500m"], "- '*'\n- 'a: b'\n- a:b\n- 1.2.3\n- 500m\n"),
        (
            [None, True, 7, 0.5, 1234567.5, 1e-7, [], {}],
            "- null\n- true\n- 7\n- 0.5\n- 1.2345675e+06\n- 1e-07\n- []\n- {}\n",
        ),
        ({"a10": [{"b": 1, "c": [2]}], "a9": {"on": 3}}, 'a9:\n  "on": 3\na10:\n- b: 1\n  c:\n  - 2\n'),
        ({"k": "x" * 79 + " next line"}, f"k: {'x' * 79}\n  next line\n"),
    ],
    ids=range(11),
)
def test_yaml(value, text):
    assert go_yaml(value) == text


TEXTS = st.lists(st.sampled_from([*" \n\t:#-'\"\\aé1", "word " * 18]), max_size=8).map("".join)


@given(st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3)))
def test_yaml_reads_back(value):
    assert yaml.load(go_yaml(value), yaml.CSafeLoader) == value


def test_json_numbers():
    assert (
        go_json([2.0, 1e16, 1e21, 1e-5, 1e-7, "2.0"], indent=None) == b'[2,10000000000000000,1e+21,0.00001,1e-7,"2.0"]'
    )


def test_a_json_response_keeps_its_spelling():
    routes = {"/": (200, '{"n":1.50, "s":"\\u00e9<\\"]", "l":[{ },1]}', {}), "/nan": (200, "[NaN]", {})}
    with servers.web(routes) as server:
        text = collect({"http": {"get": {"url": server.url}}})["result.json"].decode()
        assert b"raw_json" not in collect({"http": {"get": {"url": f"{server.url}/nan"}}})["result.json"]
    assert text.endswith(
        '\n    },\n    "raw_json": {\n      "n": 1.50,\n      "s": "\\u00e9\\u003c\\"]",\n'
        '      "l": [\n        {},\n        1\n      ]\n    }\n  }\n}'
    )


TARGETS = {
    "clickhouse": {"uri": "clickhouse://{}"},
    "mssql": {"uri": "sqlserver://u:pass-word@{}"},
    "mysql": {"uri": "u:pass-word@tcp({})/db"},
    "postgres": {"uri": "postgres://u:pass-word@{}/db"},
    "redis": {"uri": "redis://:pass-word@{}"},
    "http": {"get": {"url": "http://u:pass-word@{}/?pass-word"}},
    "registryImages": {"images": ["{}/app"]},
    "s3Status": {"endpoint": "http://{}", "bucketName": "backups", "usePathStyle": True},
}


def error_of(kind, address, **fields):
    [text] = collect({kind: {**json.loads(json.dumps(TARGETS[kind]).replace("{}", address)), **fields}}).values()
    record = json.loads(text)
    if kind == "registryImages":
        [record] = record["images"].values()
    error = record["error"]["message"] if kind == "http" else record["error"]
    assert "pass-word" not in error
    return error


@pytest.mark.parametrize("kind", TARGETS)
def test_refused(kind):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert error_of(kind, address).endswith(f"dial tcp {address}: connect: connection refused")


@pytest.mark.parametrize("kind", TARGETS)
def test_an_unknown_name(kind, monkeypatch):
    def unknown(*_arguments, **_options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    # A driver that went round the fake resolver would still stay on this machine.
    assert error_of(kind, "localhost:1").endswith("dial tcp: lookup localhost: no such host")


@pytest.mark.parametrize("kind", ["clickhouse", "http", "mysql", "postgres", "redis", "s3Status"])
def test_reset(kind):
    with servers.resetting() as server:
        assert "read: connection reset by peer" in error_of(kind, server.host)


@pytest.mark.parametrize("kind", ["clickhouse", "mssql", "mysql", "postgres", "redis"])
def test_a_database_that_never_answers(kind, monkeypatch):
    monkeypatch.setattr(databases, "_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert error_of(kind, f"127.0.0.1:{silent.getsockname()[1]}").endswith(": i/o timeout")


def test_a_web_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        error = error_of("http", "", get={"url": url, "timeout": "200ms"})
    assert error == f'Get "{url}": context deadline exceeded (Client.Timeout exceeded while awaiting headers)'


@pytest.mark.parametrize(
    ("issued", "cause"),
    [
        (SimpleNamespace(name="127.0.0.1", trusted=False, ends=None), "signed by unknown authority"),
        (SimpleNamespace(name="other.example", trusted=True, ends=None), "is valid for another name, not 127.0.0.1"),
        (SimpleNamespace(name="127.0.0.1", trusted=True, ends=datetime(2020, 1, 1)), "has expired or is not yet valid"),
    ],
)
def test_a_certificate_that_does_not_verify(issued, cause):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(issued.name, not_after=issued.ends).configure_cert(context)
    tls = {"cacert": (authority if issued.trusted else trustme.CA()).cert_pem.bytes().decode()}
    with servers.web({}, tls=context) as server:
        errors = [error_of("http", "", get={"url": server.url, "tls": tls}), error_of("redis", server.host, tls=tls)]
    for error in errors:
        assert error.endswith(f"tls: failed to verify certificate: x509: certificate {cause}")


def test_https_to_a_plain_server_and_endless_redirects():
    with servers.web({"/": (302, "", {"Location": "/"})}) as server:
        assert error_of("http", server.host).endswith(": stopped after 10 redirects")
        error = error_of("http", "", get={"url": f"https://{server.host}", "timeout": "5s"})
    assert error.endswith(": http: server gave HTTP response to HTTPS client")
