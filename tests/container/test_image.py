"""The image from the shipped Dockerfile, run through testcontainers as OpenShift would run it."""

import json
import random

import pytest

from lab import images
from lab.cluster import shipped_rules
from lab.processes import eventually, running
from tests.support.specs import FAILING, PASSING, preflight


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


def inside(image, script):
    return images.podman("run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", script)


def test_it_has_no_pip_and_no_compiler(image):
    names = r"-name 'pip' -o -name 'pip3*' -o -name 'pip-*' -o -name gcc -type f -o -name cc -o -name 'x86_64-*-gcc*'"
    assert inside(image, rf"find /usr /opt \( {names} \) -print") == ""


def test_everything_that_it_imports_is_compiled(image):
    script = """
import os, pkgutil, sys, importlib, structlog, semver, wavegate
import clickhouse_driver, cryptography.x509, jsonpath, minio, psycopg, pymssql, pymysql, re2, redis
for module in pkgutil.walk_packages(wavegate.__path__, "wavegate."):
    importlib.import_module(module.name)
cached = [module.__cached__ for module in list(sys.modules.values()) if getattr(module, "__cached__", None)]
print(len(cached) > 200, [path for path in cached if not os.path.exists(path)], sys.modules["yaml"].__with_libyaml__)
"""
    assert inside(image, f"python -B -c '{script}'").strip() == "True [] True"


def test_its_user_is_numeric_and_it_is_labelled(image):
    [config] = (each["Config"] for each in json.loads(images.podman("inspect", image)))
    assert int(config["User"]) > 0
    assert config["Labels"]["org.opencontainers.image.title"] == "wavegate"
    assert inside(image, "preflight version") == inside(image, "wavegate --version")
    assert inside(image, "wavegate --version").split() == [
        "wavegate",
        config["Labels"]["org.opencontainers.image.version"],
    ]
