"""Things that happen between the read and the write, arranged by a relay in front of the real API server."""

import json
import time
from pathlib import Path

import pytest

from lab.api import Api, ApiError
from tests.support.scripted import drop, failure, reply, serving, stall


@pytest.fixture
def relay(cluster, wavegate, tmp_path):
    """Forwards requests. `on_patch` holds what to do instead for each next patch; watches never deliver."""
    token = Path(wavegate.environment["WAVEGATE_SERVICE_ACCOUNT_DIR"], "token").read_text()
    upstream = Api(cluster.url, cluster.ca_file, token)

    def forward(handler):
        try:
            return reply(upstream.call(handler.command, handler.path, json.loads(handler.body or "null")))
        except ApiError as error:
            return failure(error.status)

    def respond(handler):
        if "watch=" in handler.path:
            stall(handler)
        elif handler.command == "PATCH" and server.on_patch:
            server.on_patch.pop(0)(lambda: forward(handler))(handler)
        else:
            forward(handler)(handler)

    with serving(tmp_path / "relay") as server:
        server.on_patch, server.respond = [], respond
        wavegate.environment |= {**server.pod_environment, "NAMESPACE": wavegate.namespace}
        yield server


@pytest.fixture
def upgrade(olm):
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.1.0")
    return olm.plan_for("alpha.v1.1.0")


def test_a_plan_that_changes_after_its_review_is_not_approved(olm, wavegate, relay, upgrade):
    def add_a_stranger(forward):
        olm.api.patch("InstallPlan", upgrade, spec={"clusterServiceVersionNames": ["alpha.v1.1.0", "gamma.v0.2.0"]})
        return forward()

    relay.on_patch.append(add_a_stranger)
    wavegate("approve", "--grace=0").ends(3, "also holds gamma.v0.2.0")
    assert olm.approved() == [["alpha.v1.0.0"]]


def test_a_harmless_conflict_is_read_again_and_approved(olm, wavegate, relay, upgrade):
    def relabel(forward):
        olm.api.patch("InstallPlan", upgrade, metadata={"labels": {"touched": "yes"}})
        return forward()

    relay.on_patch.append(relabel)
    wavegate("approve").logs("approved")
    assert wavegate.writes().count(("patch", "installplans")) == 2


def test_a_failed_write_is_decided_again_and_not_just_repeated(olm, wavegate, relay, upgrade):
    def revert_git(_forward):
        olm.pin("alpha", "alpha.v1.0.0")
        return failure(503)

    relay.on_patch.append(revert_git)
    wavegate("approve").ends(0, "alpha.v1.0.0 is running")
    assert olm.approved() == [["alpha.v1.0.0"]]


def test_a_write_whose_answer_was_lost_is_reported_and_not_repeated(olm, wavegate, relay, upgrade):
    relay.on_patch.append(lambda forward: forward() and drop)
    run = wavegate("approve")
    run.logs("is installing alpha.v1.1.0")
    assert "approved: alpha.v1.1.0" in run.log
    assert wavegate.writes().count(("patch", "installplans")) == 1


def test_a_write_that_is_accepted_and_undone_is_not_called_an_approval(olm, wavegate, relay, upgrade):
    relay.on_patch.append(lambda _forward: reply(olm.api.get("InstallPlan", upgrade)))
    assert wavegate("approve").ends(3, "still unapproved").messages("pass") == []


def test_nothing_is_approved_on_the_word_of_a_stalled_watch(olm, wavegate, relay, upgrade):
    run = wavegate("approve", "--settle=3")
    run.logs("allowing")
    olm.pin("alpha", "alpha.v1.0.0")
    run.ends(0, "alpha.v1.0.0 is running")
    assert wavegate.writes() == []


@pytest.mark.parametrize("job", ["hook", "unknown"])
def test_argo_cds_time_is_counted_from_the_creation_of_the_job(olm, wavegate, job):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}
    olm.api.create("Job", "hook", spec={"template": {"spec": pod}})
    olm.install("solo.v1.0.0")
    time.sleep(3)
    log = wavegate("approve", "solo", "--settle=3", HOOK_JOB=job).ends(0).log
    assert ("for Argo CD to update it" in log) is (job == "unknown")
