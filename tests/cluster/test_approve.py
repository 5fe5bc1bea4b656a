"""The command against a real API server, under real tokens, with the stand-in for OLM."""

import signal
from pathlib import Path

import pytest

from lab.cluster import BASH_JOB_RULES, shipped_rules
from lab.stand_in import catalog
from tests.support.shared import documents


def pending_upgrade(olm, pin, installed="alpha.v1.0.0"):
    olm.install(installed)
    olm.pin(installed.partition(".")[0], pin)


@pytest.mark.parametrize("pointers", [True, False])
def test_a_first_install_with_the_hook_started_before_the_subscription(olm, inspecting, pointers):
    olm.pointers = pointers
    run = inspecting("approve", "needy", "--expect", "needy.v1.0.0")
    run.logs("not found")
    olm.subscribe("needy", "needy.v1.0.0")
    with olm.running():
        run.ends(0, "needy.v1.0.0 is running")
    assert olm.phases() == {"helper.v3.0.0": "Succeeded", "needy.v1.0.0": "Succeeded"}
    assert inspecting.writes() == [("patch", "installplans"), ("create", "events")]
    assert run.messages("warn") == []

    [plan] = olm.api.all("InstallPlan").values()
    reason = "helper.v3.0.0 is a dependency of needy.v1.0.0; needy.v1.0.0 is the pin of Subscription needy"
    assert plan["metadata"]["annotations"] == {"wavegate/reason": reason}
    [ours] = [each["fieldsV1"] for each in plan["metadata"]["managedFields"] if each["manager"] == "wavegate"]
    assert ours["f:spec"] == {"f:approved": {}}
    [event] = olm.api.all("Event").values()
    assert (event["involvedObject"]["uid"], event["message"]) == (plan["metadata"]["uid"], reason)


def test_with_nothing_to_do_it_reads_six_times_and_writes_nothing(olm, wavegate):
    olm.install("alpha.v1.0.0")
    wavegate("approve", "--expect", "alpha.v1.0.0", "--settle=1h").ends(
        0, "alpha.v1.1.0 is on offer and stays unapproved"
    )
    assert [verb for verb, _ in wavegate.requests()] == ["list"] * 6


@pytest.mark.parametrize("waiting", [["--expect=alpha.v1.1.0"], ["--settle=1h"]])
def test_an_upgrade_whose_first_read_shows_the_old_pin(olm, wavegate, waiting):
    olm.install("alpha.v1.0.0")
    olm.flap, olm.lag = True, 10
    run = wavegate("approve", "alpha", *waiting)
    run.logs("waiting")
    olm.pin("alpha", "alpha.v1.1.0")
    with olm.running():
        run.ends(0, "alpha.v1.1.0 is running")
    assert olm.phases() == {"alpha.v1.1.0": "Succeeded"}
    assert olm.approved() == [["alpha.v1.0.0"], ["alpha.v1.1.0"]]


def test_a_plan_with_no_status_yet_is_left_for_olm_to_finish(olm, wavegate):
    olm.subscribe("solo", "solo.v1.0.0")
    olm.turn()
    run = wavegate("approve")
    run.logs("has no status yet")
    assert wavegate.writes() == []
    with olm.running():
        run.ends(0)
    assert len(olm.api.all("InstallPlan")) == 1


def test_step_takes_one_version_at_a_time_and_stops_at_the_pin(olm, wavegate):
    olm.catalog = catalog.Catalog(catalog.chain("alpha", "1.0.0", "1.1.0", "1.2.0", "1.3.0"))
    olm.flap = True
    pending_upgrade(olm, "alpha.v1.2.0")
    wavegate("approve", "--grace=0", WAVEGATE_STEP="false").ends(
        3, "alpha.v1.1.0, which lies between", "WAVEGATE_STEP=true"
    )
    with olm.running():
        run = wavegate("approve", "alpha").ends(0, "alpha.v1.2.0 is running")
    assert olm.approved() == [["alpha.v1.0.0"], ["alpha.v1.1.0"], ["alpha.v1.2.0"]]
    assert run.log.index("alpha.v1.1.0 has replaced") < run.log.index("approved: alpha.v1.2.0")


def test_a_run_killed_between_steps_does_not_hurry_the_next(olm, wavegate):
    releases = catalog.chain("alpha", "1.0.0", "1.1.0", "1.2.0")
    olm.catalog = catalog.Catalog([releases[0], releases[1]._replace(fault="never-starts"), releases[2]])
    pending_upgrade(olm, "alpha.v1.2.0")
    with olm.running():
        killed = wavegate("approve")
        killed.logs("is Installing")
        killed.process.kill()
        wavegate("approve", "--grace=0", "--timeout=4").ends(5, "alpha.v1.1.0 is Installing")
    assert olm.approved() == [["alpha.v1.0.0"], ["alpha.v1.1.0"]]


def test_an_offer_that_only_starts_with_the_pin_is_refused(olm, wavegate):
    pending_upgrade(olm, "beta.v1.2.1", installed="beta.v1.2.0")
    wavegate("approve", "--grace=0.5").ends(3, "beta.v1.2.0", "beta.v1.2.1 is pinned", "offers beta.v1.2.10")
    assert wavegate.writes_but_events() == []


def test_a_shared_plan_is_refused_until_the_neighbour_is_bumped_too(olm, wavegate):
    olm.install("gamma.v0.1.0")
    olm.subscribe("delta", "delta.v0.1.0")
    olm.settle()
    wavegate("approve", "delta", "--grace=0").ends(3, "gamma pins gamma.v0.1.0", "set startingCSV: gamma.v0.2.0")
    assert wavegate.writes_but_events() == []
    olm.pin("gamma", "gamma.v0.2.0")
    with olm.running():
        wavegate("approve").ends(0)
    assert olm.phases() == {"delta.v0.1.0": "Succeeded", "gamma.v0.2.0": "Succeeded"}


def test_several_namespaces_are_waited_for_together(cluster, new_olm, olm, wavegate):
    other = new_olm()
    other.api.create("Role", "hook", rules=shipped_rules())
    subject = {"kind": "ServiceAccount", "name": wavegate.account, "namespace": wavegate.namespace}
    other.api.create("RoleBinding", "hook", roleRef={"kind": "Role", "name": "hook"}, subjects=[subject])
    olm.subscribe("solo", "solo.v1.0.0")
    other.subscribe("gamma", "gamma.v0.1.0")
    other.settle()
    run = wavegate("approve", "solo", f"{other.api.namespace}/")
    # The first namespace's OLM has not moved yet.
    with other.running():
        run.logs("gamma.v0.1.0 is running")
    with olm.running():
        run.ends(0, "solo.v1.0.0 is running", "gamma.v0.1.0 is running")


def test_two_hooks_at_once_approve_once(olm, wavegate):
    olm.subscribe("solo", "solo.v1.0.0")
    runs = [wavegate("approve"), wavegate("approve")]
    for run in runs:
        run.logs("waiting")
    with olm.running():
        assert sum(run.ends(0).stdout.count("approved:") for run in runs) == 1


def test_an_automatic_subscription_is_waited_for(olm, wavegate):
    olm.subscribe("solo", approval="Automatic")
    with olm.running():
        wavegate("approve", "solo").ends(0, "solo.v1.0.0 is running")
    assert wavegate.writes() == []


def test_an_unpinned_subscription_takes_one_offer(olm, wavegate):
    pending_upgrade(olm, "")
    wavegate("approve", "alpha").ends(3, "no startingCSV")
    with olm.running():
        wavegate("approve", "alpha", "--allow-unpinned").ends(0, "alpha.v1.1.0 is running")
    assert olm.approved() == [["alpha.v1.0.0"], ["alpha.v1.1.0"]]


def test_a_major_change_is_refused_or_stopped_by_its_warning_before_approval(olm, wavegate):
    pending_upgrade(olm, "leap.v2.0.0", installed="leap.v1.9.0")
    wavegate("approve", "--major=refuse").ends(3, "changes the major version")
    wavegate("approve", "--fail-on-warn").ends(4, "was not approved", "changes the major version")
    assert wavegate.writes_but_events() == []
    with olm.running():
        wavegate("approve").ends(0, "warning", "changes the major version")


def test_a_dry_run_decides_the_same_and_writes_nothing(olm, wavegate, steering):
    pending_upgrade(olm, "alpha.v1.1.0")
    plan = olm.plan_for("alpha.v1.1.0")
    wavegate("approve", "--dry-run").ends(0, f"would approve InstallPlan {plan}")
    olm.pin("alpha", "alpha.v1.2.0")
    steering("approve", "--dry-run").ends(0, f"would delete InstallPlan {plan}")
    assert steering.writes_but_events() == []
    wavegate("approve", "--dry-run", "--steer=false").ends(0, f"{plan} for alpha.v1.1.0, a step toward alpha.v1.2.0")
    refusing = "approve", "--grace=0", "--step=false", "--steer=false"
    rehearsed = wavegate(*refusing, "--dry-run").ends(3).verdict
    assert wavegate.writes() == []
    assert wavegate(*refusing).ends(3).verdict == rehearsed


def test_sigterm_says_what_was_pending(olm, wavegate):
    olm.subscribe("broken", "broken.v1.0.0")
    with olm.running():
        run = wavegate("approve", "--timeout=1h")
        run.logs("is Installing")
        run.process.send_signal(signal.SIGTERM)
        run.ends(143, "stopped by SIGTERM", "broken.v1.0.0 is Installing")
    assert "approved" in run.messages("pass")[0]


def test_the_bash_jobs_rules_here_are_the_real_ones():
    assert documents("subscriptions/homelab-clusterrole.yaml")[0]["rules"] == BASH_JOB_RULES


def test_under_the_bash_jobs_role_and_variables_it_approves_and_says_what_it_could_not_verify(olm, with_role):
    wavegate = with_role(BASH_JOB_RULES)
    olm.subscribe("alpha", "alpha.v1.0.0")
    olm.settle()
    wavegate("--require-verified").ends(
        3, f"may not list clusterserviceversions.operators.coreos.com in namespace {olm.api.namespace}"
    )
    assert wavegate.writes_but_events() == []

    Path(wavegate.environment["WAVEGATE_SERVICE_ACCOUNT_DIR"], "namespace").unlink()
    with olm.running():
        run = wavegate(SUBSCRIPTION="alpha", NAMESPACE=olm.api.namespace, SLEEP="1", WAVEGATE_SETTLE="")
        run.ends(0, "alpha.v1.0.0 is installed", "warning")
    assert "allowing 1s" in run.log
    assert any("resources: [clusterserviceversions], verbs: [list, watch]" in each for each in run.messages("warn"))
    assert olm.api.get("InstallPlan", olm.plan_for("alpha.v1.0.0"))["status"]["phase"] == "Complete"


def test_a_permission_lost_while_waiting_is_not_taken_for_the_narrow_role(olm, with_role):
    polling = with_role([*BASH_JOB_RULES, {**BASH_JOB_RULES[0], "resources": ["clusterserviceversions"]}])
    olm.subscribe("broken", "broken.v1.0.0")
    with olm.running():
        run = polling("approve")
        run.logs("is Installing")
    [role] = olm.api.all("Role")
    olm.api.patch("Role", role, rules=BASH_JOB_RULES)
    run.ends(3, "may not list clusterserviceversions")
