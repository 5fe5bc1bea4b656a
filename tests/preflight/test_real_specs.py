"""Real vendors' specs. Each letter is one analyzer's level, worked out from the spec and the cluster below.

Those that run pods are in tests/container/test_collectors.py.
"""

import pytest

from lab.cluster import control_plane
from tests.support import servers
from tests.support.command import Wavegate
from tests.support.shared import SPECS_WITH_PODS, real_spec, shared
from tests.support.specs import levels

EXPECTED = {
    "akkoma": "pppp",
    "artifactory-large": "pp",
    "cert-manager": "p",
    "fake-services": "pw",  # kind is not among its distributions
    "flipt": "pppppppwwf",  # no CloudNativePG, kind, no coredns
    "guardrails": "wwpppp",  # 1.25 and later warn; kind
    "jfrog-platform": "pfwp",  # wants docker; kind
    "kots-default": "ppwp",
    "mlflow": "ppp",
    "onlineboutique-secret": "p",
    "puppet-cd4pe": "pwpppfff",  # under 5 nodes; wants docker, a class named default, and eks, gke or kurl
    "schemahero": "p",
    "storageos": "wppwwpp",  # under 5 nodes; under 100Gi allocatable; kind
    "upstream-config-sample": "fpfff",  # the last is no analyzer's name
    "upstream-node-resources": "wpfpfpp",  # under 5 nodes; none has 10 CPUs; none is a master
    "upstream-sample-preflight": "pfpfpwppp",  # no Contour; no class named default; under 5 nodes
    "upstream-text-analyze": "f",  # 2 < 5
}
WITH_SERVERS = ["slackernews", "upstream-mssql", "upstream-postgres", "upstream-redis"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Three kind nodes with containerd, 8 CPUs, 32Gi and 120Gi of disk each, and a default class named standard."""
    with control_plane(tmp_path_factory.mktemp("specs")) as cluster:
        status = {
            "capacity": {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "120Gi"},
            "allocatable": {"cpu": "7500m", "memory": "30Gi", "ephemeral-storage": "90Gi"},
            "nodeInfo": {"containerRuntimeVersion": "containerd://2.1.0", "architecture": "amd64"},
        }
        for name in "abc":
            cluster.api.create("Node", name, spec={"providerID": f"kind://podman/{name}"}, status=status)
        default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        cluster.api.create("StorageClass", "standard", metadata=default, provisioner="example.com/none")
        cluster.grant(
            "default", "hook", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}], cluster_wide=True
        )
        command = Wavegate(cluster.pod_environment("default", "hook"))

        def check(name, expected, replacements=None):
            ended = command.preflight("--interactive=false", "-", stdin=real_spec(name, replacements or {}))
            ended.ends(3 if "f" in expected else 4 if "w" in expected else 0)
            assert levels(ended.stdout) == expected, ended.stdout

        yield check
        command.stop()


def test_all_27_have_a_verdict():
    names = sorted(path.stem for path in shared("preflight").glob("*.yaml"))
    assert names == sorted([*EXPECTED, *WITH_SERVERS, *SPECS_WITH_PODS])
    assert len(names) == 27


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict(run, name):
    run(name, EXPECTED[name])


def test_slackernews(run, postgres):
    database = {
        "user:example@db.example.invalid:5432/app": f"app:{servers.PASSWORD}@127.0.0.1:{postgres.port}/postgres"
    }
    for answer, expected in (('{"ok":true}', "pppppp"), ('{"ok":false}', "pppffp")):
        with servers.web({"/methods/api.test": (200, "", {}), "/api/auth.test": (200, answer, {})}) as slack:
            run(
                "slackernews",
                expected,
                {"https://api.slack.com": slack.url, "https://slack.com": slack.url, **database},
            )


def test_upstream_mssql(run, mock_sql_server):
    # The mock is 15.0.2000.1565, which the second and third call a failure, as the fifth does any connection.
    run("upstream-mssql", "pffpf", {"db.example.invalid:1433": f"127.0.0.1:{mock_sql_server.port}"})


def test_upstream_postgres(run, postgres):
    run(
        "upstream-postgres",
        "p",
        {"user:password@hostname:5432/defaultdb": f"app:{servers.PASSWORD}@127.0.0.1:{postgres.port}/postgres"},
    )


def test_upstream_redis(run, redis):
    run("upstream-redis", "p", {"replicated@server:6380": f"{servers.PASSWORD}@127.0.0.1:{redis.other_port}"})
