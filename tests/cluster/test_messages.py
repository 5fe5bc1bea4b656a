"""What a hook writes on its Subscriptions for the health check. tests/argocd shows what Argo CD makes of it."""

import signal
import time

import pytest

from lab import health
from lab.cluster import shipped_rules
from lab.processes import eventually
from tests.support.specs import FAILING, preflight
from wavegate.core.wording import Wording
from wavegate.kube.endpoint import in_cluster
from wavegate.rules import marks
from wavegate.steps.approve import messenger
from wavegate.steps.approve.decision.snapshot import Request
from wavegate.steps.context import Report

FROM_GIT = {marks.HOOKED: "true", marks.IMAGE: "i:1"}


@pytest.fixture
def wavegate(steering):
    return steering


def sync(olm, *names, **more):
    for name in names:
        olm.api.patch("Subscription", name, metadata={"annotations": FROM_GIT | more})


def annotations(olm, name):
    return olm.api.get("Subscription", name)["metadata"]["annotations"]


def shown(olm, name):
    return health.of(olm.api.get("Subscription", name))


def test_it_says_that_it_is_working_before_it_approves_and_once_more_when_it_passes(olm, wavegate):
    olm.subscribe("solo", "solo.v1.0.0")
    sync(olm, "solo")
    with olm.running():
        wavegate("approve").ends(0)
    said, approved = ("patch", "subscriptions"), ("patch", "installplans")
    assert wavegate.writes_but_events() == [said, approved, said]
    assert annotations(olm, "solo") == FROM_GIT | {marks.PASSED: "solo.v1.0.0 by i:1"}
    wavegate("approve").ends(0)
    assert len(wavegate.writes_but_events()) == 3


def test_an_operator_that_ran_before_it_had_a_hook_needs_no_word(olm, wavegate):
    olm.install("solo.v1.0.0")
    sync(olm, "solo")
    wavegate("approve", HOOK_IMAGE="i:1").ends(0)
    assert (wavegate.writes(), shown(olm, "solo")[0]) == ([], "Healthy")


def test_only_the_subscription_that_is_refused_is_degraded(olm, wavegate):
    olm.install("solo.v1.0.0", "alpha.v1.2.0")
    olm.pin("alpha", "alpha.v1.0.0")
    sync(olm, "solo", "alpha", **{marks.VERDICT: "an old failure"})
    verdict = wavegate("approve").ends(3, "git is behind").verdict
    assert (shown(olm, "alpha"), shown(olm, "solo")[0]) == (("Degraded", verdict), "Healthy")


@pytest.mark.parametrize("title", ["Version", "Subscription service is up"])
def test_a_step_that_fails_after_the_approval_degrades_it(olm, wavegate, tmp_path, title):
    olm.install("solo.v1.0.0")
    sync(olm, "solo")
    (tmp_path / "spec.yaml").write_text(
        preflight(f"clusterVersion: {{checkName: {title}, outcomes: [fail: {{message: too old}}]}}")
    )
    (tmp_path / "config.yaml").write_text(
        f"{{version: 1, steps: [approve, preflight: {{specs: [{tmp_path}/spec.yaml]}}]}}"
    )
    verdict = wavegate("--config", tmp_path / "config.yaml").ends(3, "too old").verdict
    assert shown(olm, "solo") == ("Degraded", verdict)


def test_a_missing_preflight_mount_fails_and_says_so(olm, wavegate, tmp_path):
    olm.install("solo.v1.0.0")
    sync(olm, "solo")
    verdict = wavegate(WAVEGATE_PREFLIGHTS=tmp_path / "preflights", HOOK_IMAGE="i:1").ends(2, "preflights").verdict
    assert shown(olm, "solo") == ("Degraded", verdict)


def test_a_bad_setting_degrades_no_subscription_that_may_be_a_neighbours(olm, wavegate):
    olm.install("solo.v1.0.0")
    sync(olm, "solo")
    wavegate(WAVEGATE_CONFIG="/absent", HOOK_IMAGE="i:1").ends(2)
    wavegate("approve", "other", "--stepp", HOOK_IMAGE="i:1").ends(2)
    assert annotations(olm, "solo") == FROM_GIT


def test_a_namespace_that_it_may_not_read_keeps_no_other_from_its_verdict(olm, wavegate):
    olm.install("solo.v1.0.0")
    sync(olm, "solo")
    verdict = wavegate("approve", "default/other", "solo").ends(3, "may not list").verdict
    assert shown(olm, "solo") == ("Degraded", verdict)


def test_a_failure_that_comes_before_the_subscription_waits_for_it(olm, wavegate, tmp_path):
    (tmp_path / "spec.yaml").write_text(preflight(FAILING))
    run = wavegate("--preflights", tmp_path, WAVEGATE_SETTLE="6")
    eventually(lambda: ("list", "subscriptions") in wavegate.requests(), "its first look")
    olm.subscribe("solo", "solo.v1.0.0")
    sync(olm, "solo")
    verdict = run.ends(3, "too old").verdict
    assert shown(olm, "solo") == ("Degraded", verdict)


def test_it_waits_for_the_subscription_to_name_its_image(olm, wavegate):
    olm.install("solo.v1.0.0")
    sync(olm, "solo", **{marks.PASSED: "solo.v1.0.0 by i:1"})
    run = wavegate("approve", "--expect=solo.v1.0.0", "--settle=1h", HOOK_IMAGE="i:2")
    run.logs("this hook's image")
    sync(olm, "solo", **{marks.IMAGE: "i:2"})
    run.ends(0)
    assert shown(olm, "solo")[0] == "Healthy"


def test_sigterm_is_no_failure_as_the_job_tries_again(olm, wavegate):
    olm.install("broken.v1.0.0")
    sync(olm, "broken")
    run = wavegate("approve")
    eventually(lambda: shown(olm, "broken")[0] == "Progressing", "its first word")
    run.process.send_signal(signal.SIGTERM)
    run.ends(143)
    assert shown(olm, "broken")[0] == "Progressing"


def test_sigterm_while_the_watches_connect_still_ends_with_its_exit_code(olm, wavegate):
    olm.install("broken.v1.0.0")
    for milliseconds in range(30):
        run = wavegate("approve")
        while "waiting" not in run.log and run.process.poll() is None:
            time.sleep(0.001)
        time.sleep(milliseconds / 2000)
        run.process.send_signal(signal.SIGTERM)
        run.ends(143)


@pytest.mark.parametrize("how", ["dry-run", "laptop"])
def test_a_dry_run_and_a_run_from_a_laptop_say_nothing(cluster, olm, wavegate, how):
    olm.subscribe("solo")
    sync(olm, "solo")
    if how == "laptop":
        flags = ("--kubeconfig", cluster.kubeconfig, "-n", olm.api.namespace)
        del wavegate.environment["KUBERNETES_SERVICE_HOST"]
        wavegate("approve", "solo", *flags).ends(3)
    else:
        wavegate("approve", "solo", "--dry-run", HOOK_IMAGE="i:1").ends(3)
    assert annotations(olm, "solo") == FROM_GIT


def test_without_the_right_to_say_so_it_still_approves(olm, with_role):
    olm.subscribe("solo", "solo.v1.0.0")
    sync(olm, "solo")
    hook = with_role(shipped_rules())
    with olm.running():
        assert "apply wavegate's set-up" in hook("approve").ends(0, "is running").log


def test_while_any_step_runs_it_keeps_speaking_to_those_that_wait_for_it(cluster, olm, wavegate, monkeypatch):
    olm.install("solo.v1.0.0")
    olm.subscribe("alpha", "alpha.v1.0.0")
    sync(olm, "solo", "alpha")
    monkeypatch.setattr(messenger, "HEARTBEAT_SECONDS", 0.2)
    endpoint = in_cluster("127.0.0.1", cluster.port, wavegate.environment["WAVEGATE_SERVICE_ACCOUNT_DIR"])
    wanted = {olm.api.namespace: Request(wording=Wording(in_pod=True))}
    speaker = messenger.Messenger(endpoint, wanted, Report(), time.monotonic())
    speaker.start()
    try:
        first = eventually(lambda: annotations(olm, "alpha").get(marks.HEARD_AT), "a first word")
        eventually(lambda: annotations(olm, "alpha")[marks.HEARD_AT] > first, "another")
    finally:
        speaker.passed()
    assert annotations(olm, "solo") == FROM_GIT
