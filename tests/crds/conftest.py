import contextlib
import secrets

import pytest

from tests.crds.samples import KIND
from tests.support.command import Wavegate
from wavegate.steps.crds import installation


@pytest.fixture
def group(cluster):
    """An API group of this test's own. Its CRDs go afterwards, as every CRD slows the shared server."""
    name = f"g{secrets.token_hex(4)}.example.com"
    yield name
    for each in cluster.api.call("GET", "/apis")["groups"]:
        if each["name"] == name:
            resources = cluster.api.call("GET", f"/apis/{each['preferredVersion']['groupVersion']}")["resources"]
            for plural in {resource["name"].partition("/")[0] for resource in resources}:
                cluster.api.delete(KIND, f"{plural}.{name}")


@pytest.fixture
def with_verbs(cluster):
    """Makes the command under an account that may do only this to CRDs."""
    with contextlib.ExitStack() as stack:

        def make(verbs):
            account = f"crds-{secrets.token_hex(4)}"
            resource = installation.CRDS.resource
            rules = [{"apiGroups": [resource.group], "resources": [resource.plural], "verbs": list(verbs)}]
            cluster.grant("default", account, rules, cluster_wide=True)
            command = Wavegate(cluster.pod_environment("default", account), cluster, "default", account)
            stack.callback(command.stop)
            return command

        yield make


@pytest.fixture
def hook(with_verbs):
    """With just what the step declares."""
    return with_verbs(installation.CRDS.verbs)
