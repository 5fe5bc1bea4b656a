"""What the command's tests cannot arrange: races, and kinds other than CRDs."""

import base64
import threading
import time

import pytest

from tests.crds.samples import KIND, TEXT, crd, fields_of
from wavegate.core.deadline import Deadline
from wavegate.core.errors import RefusedError, WarnedError
from wavegate.kube.client import Client
from wavegate.kube.crds import CrdProgress, CrdState, wait_until_served
from wavegate.kube.endpoint import in_cluster
from wavegate.kube.manifests import fit_to_send
from wavegate.kube.parallel import CONNECTIONS, in_parallel
from wavegate.rules.severities import for_crds
from wavegate.steps.context import Report
from wavegate.steps.crds import installation
from wavegate.steps.crds.definitions import definitions_in
from wavegate.steps.crds.review import ApplyOptions

POLICY = ApplyOptions("wavegate", for_crds())


@pytest.fixture
def client(cluster, hook):
    endpoint = in_cluster("127.0.0.1", str(cluster.port), hook.environment["WAVEGATE_SERVICE_ACCOUNT_DIR"])
    made = Client(endpoint, Deadline(time.monotonic(), 60), patience=10)
    yield made
    made.close()


def write_after(change, client, manifest, *, fail_on_warn=False):
    [definition] = definitions_in(manifest, "f")
    review = installation.reviewed(client, definition, POLICY)
    change()
    report = Report()
    report.fail_on_warn = fail_on_warn
    return installation.write(client, definition, review, POLICY, report)


def test_a_crd_that_appears_or_changes_after_its_review_is_not_overwritten(cluster, client, group):
    name, two, three = (
        f"widgets.{group}",
        dict.fromkeys(("colour", "b"), TEXT),
        dict.fromkeys(("colour", "b", "c"), TEXT),
    )
    with pytest.raises(RefusedError, match=r"changed in the cluster.*removes v1.spec.b"):
        write_after(lambda: cluster.api.add(crd(group, fields=two)), client, crd(group))
    theirs = crd(group, fields=three)["spec"]
    with pytest.raises(RefusedError, match=r"removes v1.spec.c"):
        write_after(lambda: cluster.api.patch(KIND, name, spec=theirs), client, crd(group, fields=two, short=["w"]))
    assert fields_of(cluster.api.get(KIND, name)) == three


def test_a_harmless_change_after_the_review_is_written_over_but_for_a_fatal_warning(cluster, client, group):
    ours = crd(group, fields={"colour": TEXT | {"maxLength": 5}})
    with pytest.raises(WarnedError, match="adds maxLength"):
        write_after(lambda: cluster.api.add(crd(group)), client, ours, fail_on_warn=True)
    name = f"widgets.{group}"
    written = write_after(lambda: cluster.api.patch(KIND, name, metadata={"labels": {"a": "b"}}), client, ours)
    assert written.action == "configured"
    assert fields_of(cluster.api.get(KIND, name))["colour"]["maxLength"] == 5


def test_established_is_not_served_until_discovery_says_so_and_a_vanished_crd_fails(client, group):
    seen = []
    state = CrdState(f"widgets.{group}", "Widget", ("v1",), obstacle="", conflict="", deletion="")
    wait_until_served(client, installation.CRDS, [state], lambda _, progress: seen.append(progress))
    assert seen[0] == CrdProgress(f"discovery does not list it in {group}/v1")
    assert "deleted" in seen[1].failure


def test_after_an_error_what_was_under_way_is_yielded_and_the_error_raised(client):
    all_started = threading.Barrier(CONNECTIONS, timeout=30)

    def work(_client, item):
        all_started.wait()
        return 1 / item

    finished = {}
    with pytest.raises(ZeroDivisionError):
        finished.update(in_parallel(client, work, range(CONNECTIONS)))
    assert finished == {item: 1 / item for item in range(1, CONNECTIONS)}


def test_placeholders_of_other_kinds_are_left_out_of_a_copy():
    real = {"clientConfig": {"caBundle": base64.b64encode(b"-----BEGIN CERTIFICATE-----").decode()}}
    placeholder = {"clientConfig": {"caBundle": "Cg=="}}
    hooks = {"kind": "MutatingWebhookConfiguration", "metadata": {}, "webhooks": [placeholder, real]}
    assert fit_to_send(hooks)["webhooks"] == [{"clientConfig": {}}, real]
    assert placeholder == {"clientConfig": {"caBundle": "Cg=="}}
    role = {"kind": "ClusterRole", "metadata": {}, "rules": []}
    assert fit_to_send(role) == role
    assert "rules" not in fit_to_send(role | {"aggregationRule": {"clusterRoleSelectors": [{}]}})
