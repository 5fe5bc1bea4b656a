"""The image from the shipped Dockerfile, run through testcontainers as OpenShift would run it."""

import base64
import json
import random

import pytest

from benchmarks.image import LIMIT_BYTES, layer_sizes
from lab import images
from lab.cluster import kubeconfig_for, shipped_rules
from lab.processes import eventually, running
from tests.support import servers
from tests.support.specs import FAILING, PASSING, levels, preflight, text_check


@pytest.fixture(scope="module")
def engine(image, tmp_path_factory):
    socket = tmp_path_factory.mktemp("podman") / "sock"
    service = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
    with pytest.MonkeyPatch.context() as patch, running(service, socket.with_name("log"), images.podman_environment()):
        patch.setenv("DOCKER_HOST", f"unix://{socket}")
        patch.setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
        eventually(socket.exists, "podman")
        yield


@pytest.fixture
def start(engine, image, cluster, olm, tmp_path):
    from testcontainers.core.container import DockerContainer

    cluster.grant(olm.api.namespace, "hook", shipped_rules())
    started = []

    def start(*arguments, spec=None):
        container = DockerContainer(image, command=list(arguments)).with_kwargs(
            user=f"{random.randrange(1_000_000_000, 1_001_000_000)}:0",
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit="128m",
            cpu_period=100_000,
            cpu_quota=10_000,
            network_mode="host",
        )
        # podman would otherwise offer writable ones.
        container.tmpfs = dict.fromkeys(("/tmp", "/var/tmp", "/run"), "ro")
        container.with_envs(KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=str(cluster.port))
        container.with_env("WAVEGATE_SERVICE_ACCOUNT_DIR", "/account")
        container.with_volume_mapping(cluster.pod_credentials(olm.api.namespace, "hook"), "/account")
        if spec:
            (tmp_path / "preflights").mkdir()
            (tmp_path / "preflights/preflight.yaml").write_text(spec)
            container.with_volume_mapping(tmp_path / "preflights", "/preflights")
        started.append(container.start())
        return container.get_wrapped_container()

    yield start
    for container in started:
        container.stop()


def outcome(container):
    return container.wait(timeout=120)["StatusCode"], container.logs(stdout=False).decode().splitlines()[-1]


def test_it_runs_the_preflights_and_approves(olm, start):
    olm.subscribe("solo", "solo.v1.0.0")
    with olm.running():
        exit_code, verdict = outcome(start("--expect=solo.v1.0.0", "--log-format=json", spec=preflight(PASSING)))
    assert exit_code == 0, verdict
    assert "1 of 1 preflight checks passed" in json.loads(verdict)["event"]
    assert olm.phases() == {"solo.v1.0.0": "Succeeded"}


def test_a_failed_preflight_approves_nothing(olm, start):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()
    exit_code, verdict = outcome(start(spec=preflight(FAILING)))
    assert (exit_code, olm.approved()) == (3, []), verdict


def test_as_pid_1_it_obeys_sigterm_and_has_nowhere_to_write(start):
    container = start("approve", "absent")
    eventually(lambda: b"not found" in container.logs(), "the first log line")
    assert container.exec_run(["cat", "/proc/1/comm"]).output.strip() == b"wavegate"
    writable = container.exec_run(
        ["sh", "-c", "find / -xdev -type d -writable 2>/dev/null; touch /tmp/x 2>/dev/null && echo /tmp"]
    )
    assert writable.output == b""
    container.kill("SIGTERM")
    exit_code, verdict = outcome(container)
    assert exit_code == 143
    assert "still pending" in verdict


def inside(image, script, *, network="none", stdin=""):
    options = ["--rm", "--interactive", "--timeout=120", f"--network={network}", "--http-proxy=false"]
    return images.podman("run", *options, "--entrypoint=sh", image, "-c", script, stdin=stdin)


@pytest.fixture
def dry_run_as(image, cluster, olm):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()

    def dry_run_as(user, variables=""):
        config = kubeconfig_for(cluster, user, namespace=olm.api.namespace)
        authority = base64.b64encode(cluster.ca_file.read_bytes()).decode()
        config["clusters"][0]["cluster"] = {"server": cluster.url, "certificate-authority-data": authority}
        script = f"cat >/tmp/config; {variables} wavegate approve --dry-run --settle=0 --kubeconfig=/tmp/config 2>&1"
        return inside(image, script, network="host", stdin=json.dumps(config))

    return dry_run_as


def test_a_kubeconfig_with_an_exec_plugin(cluster, dry_run_as):
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": cluster.admin_token}})
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", f"echo '{answer}'"]}
    assert "would approve" in dry_run_as({"exec": plugin})


def test_a_kubeconfig_whose_oidc_token_has_expired(cluster, dry_run_as):
    routes = {
        "/token": (200, json.dumps({"access_token": "a", "refresh_token": "r", "id_token": cluster.admin_token}), {})
    }
    with servers.web(routes) as issuer:
        routes["/.well-known/openid-configuration"] = (200, json.dumps({"token_endpoint": f"{issuer.url}/token"}), {})
        config = {
            "id-token": "e30." + base64.urlsafe_b64encode(b'{"exp":1}').decode() + ".e30",
            "idp-issuer-url": issuer.url,
            **dict.fromkeys(("client-id", "client-secret", "refresh-token"), "x"),
        }
        log = dry_run_as({"auth-provider": {"name": "oidc", "config": config}}, "OAUTHLIB_INSECURE_TRANSPORT=1")
    assert "would approve" in log


def check_offline(image, spec, network="none"):
    """For a spec that asks the cluster nothing."""
    config = {
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "users": [],
        "current-context": "c",
    }
    script = f"echo '{json.dumps(config)}' >/tmp/config; preflight --kubeconfig=/tmp/config - 2>&1"
    return inside(image, script, network=network, stdin=spec)


def test_each_driver_gets_as_far_as_a_refused_connection(image):
    targets = {
        "clickhouse": {"uri": "clickhouse://127.0.0.1:1"},
        "mssql": {"uri": "sqlserver://app:pw@127.0.0.1:1"},
        "mysql": {"uri": "mysql://app:pw@127.0.0.1:1"},
        "postgres": {"uri": "postgres://app:pw@127.0.0.1:1"},
        "redis": {"uri": "redis://127.0.0.1:1"},
        "s3Status": {
            "endpoint": "http://127.0.0.1:1",
            "bucketName": "backups",
            "accessKeyID": "id",
            "secretAccessKey": "pw",
        },
    }
    analyzers = (text_check(f"{kind}/{kind}.json", "Connection refused") for kind in targets)
    report = check_offline(image, preflight(*analyzers, collectors=[{kind: each} for kind, each in targets.items()]))
    assert levels(report) == "p" * len(targets), report


def test_the_sql_server_driver_can_convert_text(image):
    with servers.mock_sql_server() as server:
        collector = {"mssql": {"uri": f"sqlserver://app:pw@127.0.0.1:{server.port}"}}
        spec = preflight(text_check("mssql/mssql.json", r"15\.0\.2000"), collectors=[collector])
        assert levels(check_offline(image, spec, network="host")) == "p"


def test_every_shared_library_loads(image):
    script = """
import ctypes, glob, sys
roots = (sys.prefix + "/lib/**", "/usr/lib/python3*/lib-dynload")
print(len([ctypes.CDLL(path) for root in roots for path in glob.glob(root + "/*.so", recursive=True)]))
"""
    assert int(inside(image, "python -", stdin=script)) > 50


def test_it_trusts_the_public_authorities(image):
    script = "import ssl; print(len(ssl.create_default_context().get_ca_certs()))"
    assert int(inside(image, "python -", stdin=script)) > 100


def test_scanners_find_its_packages_and_their_licences(image):
    packages = set(inside(image, "sed -n 's/^Package: //p' /var/lib/dpkg/status").split())
    assert packages >= {"libc6", "python3", "ca-certificates"}
    assert not packages & {"apt", "dpkg", "perl-base"}
    assert (
        inside(image, f"cd /usr/share/doc; for p in {' '.join(packages)}; do [ -s $p/copyright ] || echo $p; done")
        == ""
    )
    script = "from importlib.metadata import distributions; print(*(each.name.lower() for each in distributions()))"
    libraries = set(inside(image, "python -", stdin=script).split())
    assert libraries >= {"kubernetes", "pymssql", "wavegate"}
    assert "aiohttp" not in libraries


def test_it_is_within_its_size(image):
    assert sum(compressed for _, compressed in layer_sizes(image)) <= LIMIT_BYTES


def test_it_has_no_pip_and_no_compiler(image):
    names = r"-name 'pip' -o -name 'pip3*' -o -name 'pip-*' -o -name gcc -type f -o -name cc -o -name 'x86_64-*-gcc*'"
    assert inside(image, rf"find /usr /opt \( {names} \) -print") == ""


def test_everything_that_it_imports_is_compiled(image):
    script = """
from importlib.machinery import SourceFileLoader
# Bytecode that is there but stale counts as missing.
SourceFileLoader.source_to_code = lambda self, data, path, **_: exit(f"compiled {path}")
import os, pkgutil, sys, importlib, structlog, semver, wavegate
import clickhouse_driver, cryptography.x509, jsonpath, minio, psycopg, pymssql, pymysql, re2, redis
for module in pkgutil.walk_packages(wavegate.__path__, "wavegate."):
    importlib.import_module(module.name)
cached = [module.__cached__ for module in list(sys.modules.values()) if getattr(module, "__cached__", None)]
print(len(cached) > 200, [path for path in cached if not os.path.exists(path)], sys.modules["yaml"].__with_libyaml__)
"""
    assert inside(image, f"python -B -c '{script}'").strip() == "True [] True"


def test_init_needs_no_checkout(image):
    script = "wavegate init /tmp/wavegate --image example.com/wavegate >/dev/null && cat /tmp/wavegate/*/*-health.yaml"
    assert "operators.coreos.com_Subscription" in inside(image, script)


def test_its_user_is_numeric_and_it_is_labelled(image):
    [config] = (each["Config"] for each in json.loads(images.podman("inspect", image)))
    assert int(config["User"]) > 0
    assert config["Labels"]["org.opencontainers.image.title"] == "wavegate"
    assert inside(image, "preflight version") == inside(image, "wavegate --version")
    assert inside(image, "wavegate --version").split() == [
        "wavegate",
        config["Labels"]["org.opencontainers.image.version"],
    ]
