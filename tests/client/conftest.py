import time

import pytest

from tests.support.command import Wavegate
from tests.support.scripted import serving
from wavegate.core.deadline import Deadline
from wavegate.kube.client import Client
from wavegate.kube.endpoint import in_cluster


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "account") as started:
        yield started


@pytest.fixture
def connect(server):
    clients = []

    def make(seconds=30, patience=30, to=server):
        endpoint = in_cluster(to.host, to.port, str(to.folder))
        clients.append(Client(endpoint, Deadline(time.monotonic(), seconds), patience=patience))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def command(server):
    made = Wavegate(server.pod_environment)
    yield made
    made.stop()
