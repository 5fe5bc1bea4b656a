import os
import secrets

import pytest
from hypothesis import HealthCheck, settings

from lab.cluster import control_plane, set_up_rules, shipped_rules
from lab.stand_in import crds
from lab.stand_in.controller import StandIn
from tests.support import recordings, shared
from tests.support.command import Wavegate
from tests.support.gitops import programs

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything that a test can ask for, so a skip there is a test that silently stopped running."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def with_programs(monkeypatch):
    """For a test that reads a repository in its own process."""
    for name, value in programs().items():
        monkeypatch.setenv(name, value)


@pytest.fixture(
    params=[pytest.param(recordings.trace, marks=pytest.mark.own_recordings), shared.trace], ids=["own", "shared"]
)
def trace(request):
    """Reads a scene's recording of real OLM: the project's own, and then other people's of the same scene."""
    return request.param


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster")) as started:
        crds.install(started.api, shared.real_olm_crds())
        yield started


@pytest.fixture
def new_olm(cluster):
    def make():
        stand_in = StandIn(cluster.new_namespace(f"test-{secrets.token_hex(4)}"))
        stand_in.add_operator_group()
        return stand_in

    return make


@pytest.fixture
def olm(new_olm):
    """The stand-in for OLM, not yet running, in a new namespace with one OperatorGroup."""
    return new_olm()


@pytest.fixture
def with_role(cluster, olm):
    """Makes the command as it runs in a pod of that namespace, under a real token with these rules."""
    made = []

    def make(rules):
        account = f"hook-{len(made)}"
        cluster.grant(olm.api.namespace, account, rules)
        made.append(Wavegate(cluster.pod_environment(olm.api.namespace, account), cluster, olm.api.namespace, account))
        return made[-1]

    yield make
    for command in made:
        command.stop()


@pytest.fixture
def wavegate(with_role):
    """As on a cluster without the set-up."""
    return with_role(shipped_rules())


@pytest.fixture
def steering(with_role):
    """With the set-up's rights in its namespace."""
    return with_role([*shipped_rules(), *set_up_rules()])


@pytest.fixture
def inspecting(cluster, with_role):
    """As `wavegate`, and allowed to look inside plans."""
    command = with_role(shipped_rules())
    reads = [each for each in set_up_rules() if each["verbs"] == ["get"]]
    cluster.grant(command.namespace, command.account, reads, cluster_wide=True)
    return command


@pytest.fixture
def admin(cluster, olm):
    """The command in a pod of a new namespace, allowed everything."""
    namespace = olm.api.namespace
    cluster.grant(namespace, "admin", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}], cluster_wide=True)
    command = Wavegate(cluster.pod_environment(namespace, "admin"), cluster, namespace, "admin")
    yield command
    command.stop()
