import secrets

import pytest

from lab import sample_providers
from lab.management import management_cluster
from tests.support.command import Wavegate


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with management_cluster(tmp_path_factory.mktemp("management")) as management:
        yield management


@pytest.fixture
def management(started):
    """With nothing installed."""
    started.reset()
    started.webhooks_answer = started.deployments_start = True
    return started


@pytest.fixture
def hook(management):
    cluster, account = management.cluster, f"hook-{secrets.token_hex(4)}"
    cluster.grant("default", account, [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}], cluster_wide=True)
    binding = {"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}}
    subject = {"kind": "ServiceAccount", "name": account, "namespace": "default"}
    cluster.api.create("ClusterRoleBinding", account, **binding, subjects=[subject])
    command = Wavegate(cluster.pod_environment("default", account), cluster, "default", account)
    yield command
    command.stop()


@pytest.fixture
def config(tmp_path):
    return sample_providers.write(tmp_path)


@pytest.fixture
def init(hook, config):
    def run(*arguments, **variables):
        return hook("providers", "init", "--config", config, *arguments, **{"CLOUD_KEY": "s3cr3t-key", **variables})

    return run


@pytest.fixture
def offline():
    command = Wavegate({})
    yield command
    command.stop()
