"""The shipped manifests as real Jobs, on a real kubelet, under Pod Security `restricted`. OLM is the stand-in."""

import pytest
import yaml

from lab import ROOT
from lab.processes import eventually
from lab.stand_in import objects
from lab.stand_in.catalog import Catalog, chain
from lab.stand_in.controller import StandIn

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.fixture(scope="module")
def cluster(cluster_with_node):
    return cluster_with_node


def restricted(cluster, name):
    return StandIn(cluster.new_namespace(name, **RESTRICTED))


def finished(api):
    """The Job's final condition, and how its only pod's container ended."""

    def ending():
        conditions = api.get("Job", "wavegate").get("status", {}).get("conditions", [])
        return next((each for each in conditions if each["type"] in ("Complete", "Failed")), None)

    condition = eventually(ending, "the Job", seconds=120)
    [pod] = api.all("Pod").values()
    return condition, pod["status"]["containerStatuses"][0]["state"]["terminated"]


def test_the_base_completes_once_the_operator_runs(cluster):
    olm = restricted(cluster, "completes")
    # In Argo CD's order: the Job, and then the custom resources of its wave.
    cluster.kubectl("-n", "completes", "apply", "-k", ROOT / "kustomize/base")
    olm.add_operator_group()
    olm.subscribe("alpha", "alpha.v1.0.0")
    with olm.running(pace=0.1):
        condition, ended = finished(olm.api)
    assert (condition["type"], ended["exitCode"]) == ("Complete", 0), ended
    assert ended["message"].startswith("done: Subscription completes/alpha: alpha.v1.0.0 is running")
    assert (olm.approved(), olm.phases()) == ([["alpha.v1.0.0"]], {"alpha.v1.0.0": "Succeeded"})


def test_a_refusal_fails_the_job_at_its_first_attempt_and_says_why(cluster):
    olm = restricted(cluster, "refused")
    olm.add_operator_group()
    olm.install("alpha.v1.1.0")
    olm.pin("alpha", "alpha.v1.0.0")
    cluster.kubectl("-n", "refused", "apply", "-k", ROOT / "kustomize/base")
    condition, ended = finished(olm.api)
    assert (condition["type"], condition["reason"], ended["exitCode"]) == ("Failed", "PodFailurePolicy", 3)
    assert "exit code 3" in condition["message"]
    assert ended["message"] == (
        "refused: Subscription refused/alpha: git is behind the cluster: it pins alpha.v1.0.0, "
        "but alpha.v1.1.0 is installed, and OLM cannot downgrade; set startingCSV: alpha.v1.1.0"
    )
    assert ended["message"] in cluster.kubectl("-n", "refused", "logs", "job/wavegate")


def test_the_example_runs_its_mounted_preflights_under_a_uid_that_is_assigned_to_it(cluster):
    olm = restricted(cluster, "openshift-logging")
    olm.catalog = Catalog(chain("cluster-logging", "6.6.0", "6.6.1"))
    manifests = list(yaml.safe_load_all(cluster.kubectl("kustomize", ROOT / "kustomize/examples/with-preflights")))
    by_kind = {each["kind"]: each for each in manifests}
    by_kind["Subscription"]["spec"] = objects.subscription_spec(
        "cluster-logging", by_kind["Subscription"]["spec"]["startingCSV"]
    )
    # What restricted-v2 adds on OpenShift.
    by_kind["Job"]["spec"]["template"]["spec"]["securityContext"] |= {"runAsUser": 1000710000, "fsGroup": 1000710000}
    cluster.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(manifests))
    with olm.running(pace=0.1):
        _, ended = finished(olm.api)
    assert ended["message"].startswith("done: 2 of 2 preflight checks passed; Subscription openshift-logging/"), ended
    assert "allowing" not in cluster.kubectl("-n", "openshift-logging", "logs", "job/wavegate")


def test_the_plain_manifests_are_accepted_and_the_namespace_does_enforce(cluster):
    restricted(cluster, "plain")
    cluster.kubectl("-n", "plain", "apply", "--dry-run=server", "--warnings-as-errors", "-f", ROOT / "manifests")
    eventually(lambda: cluster.api.within("plain").all("ServiceAccount"), "the default account")
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        cluster.kubectl("-n", "plain", "run", "lax", "--image=none", "--dry-run=server")
