"""A failure's last line, and the Event that repeats it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lab.cluster import shipped_rules
from lab.processes import inherited
from lab.stand_in import objects
from tests.support.advice import follow_advice
from tests.support.specs import FAILING, PASSING, preflight


def warnings(olm):
    events = [each for each in olm.api.all("Event").values() if each["type"] == "Warning"]
    return sorted((each["involvedObject"]["name"], each["reason"], each["message"]) for each in events)


def test_a_refusal_and_a_timeout_each_leave_their_words_on_the_subscription(olm, wavegate):
    olm.install("broken.v1.0.0")
    timeout = wavegate("approve", "--timeout=4").ends(5).verdict
    olm.pin("broken", "broken.v0.9.0")
    wavegate("approve", "--grace=0", "--dry-run").ends(3)
    refusal = wavegate("approve", "--grace=0").ends(3).verdict
    assert warnings(olm) == [("broken", "Refused", refusal), ("broken", "TimedOut", timeout)]
    uid = olm.api.get("Subscription", "broken")["metadata"]["uid"]
    assert {each["involvedObject"]["uid"] for each in olm.api.all("Event").values()} == {uid}


def test_so_does_a_preflight_that_keeps_the_approval_from_starting(olm, wavegate, tmp_path):
    olm.subscribe("solo", "solo.v1.0.0")
    (tmp_path / "spec.yaml").write_text(preflight(FAILING))
    verdict = wavegate("--preflights", tmp_path).ends(3).verdict
    assert warnings(olm) == [("solo", "Refused", verdict)]


def test_a_role_that_may_not_create_events_changes_nothing_else(olm, with_role):
    olm.subscribe("solo")
    run = with_role([rule for rule in shipped_rules() if rule["resources"] != ["events"]])("approve", "solo")
    assert "no Event was recorded" in run.ends(3, "no startingCSV", "set WAVEGATE_ALLOW_UNPINNED=true").log


def test_with_two_refusals_the_verdict_still_ends_with_a_command(cluster, olm, wavegate):
    olm.subscribe("delta", "delta.v0.1.0")
    olm.subscribe("gamma", "gamma.v0.1.0")
    olm.settle()
    olm.pin("delta", "delta.v0.2.0")
    olm.pin("gamma", "gamma.v0.2.0")
    run = wavegate("approve", "--grace=0").ends(3, "first of 2", "/gamma")
    assert [name for name, _, words in warnings(olm) if f"{name}.v0.2.0 is pinned" in words] == ["delta", "gamma"]
    follow_advice(cluster, run)
    with olm.running():
        wavegate("approve").ends(0)


@pytest.mark.parametrize(
    "approval",
    [{"installPlanApproval": "manual"}, {"installPlanApproval": "Manual "}, {"installPlanAproval": "Manual"}],
)
def test_a_misspelt_manual_fails_the_hook(olm, wavegate, approval):
    spec = objects.subscription_spec("alpha", "alpha.v1.0.0")
    del spec["installPlanApproval"]
    olm.api.create("Subscription", "alpha", spec=spec | approval)
    olm.settle()
    for names in ([], ["alpha"]):
        assert "OLM reads" in wavegate("approve", "--grace=0", *names).ends(3, "as Automatic").verdict


def test_what_was_applied_tells_a_misspelt_key_from_one_that_was_left_out(cluster, olm, wavegate):
    def apply(**approval):
        spec = objects.subscription_spec("gamma", "gamma.v0.1.0")
        del spec["installPlanApproval"]
        kind = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription"}
        manifest = json.dumps({**kind, "metadata": {"name": "gamma"}, "spec": spec | approval})
        cluster.kubectl("-n", olm.api.namespace, "apply", "--validate=false", "-f", "-", stdin=manifest)
        olm.settle()

    apply()
    wavegate("approve", "gamma").ends(0, "gamma.v0.2.0 is running")
    apply(installplanApproval="Manual")
    olm.subscribe("solo", "solo.v1.0.0")
    wavegate("approve", "--grace=0").ends(3, "the key 'installplanApproval'")


def test_specs_in_a_variable_are_run_beside_the_mounted_ones(olm, wavegate, tmp_path):
    olm.install("solo.v1.0.0")
    for name, analyzer in (("good", PASSING), ("bad", FAILING)):
        (tmp_path / name).write_text(preflight(analyzer))
    wavegate(WAVEGATE_SPECS=tmp_path / "bad").ends(3)
    run = wavegate(WAVEGATE_SPECS=tmp_path / "bad", WAVEGATE_PREFLIGHTS=tmp_path / "good").ends(3)
    assert (len(run.messages("pass")), len(run.messages("fail"))) == (1, 1)
    wavegate(WAVEGATE_LOAD_CLUSTER_SPECS="true").ends(2, "cannot look for specs: may not list secrets")
    wavegate(WAVEGATE_LOAD_CLUSTER_SPECS="false").ends(0)


@pytest.mark.parametrize("variable", ["PREFLIGHTS", "SPECS", "LOAD_CLUSTER_SPECS", "CONFIG", "PATHS", "TARGET"])
def test_a_variable_that_asks_for_a_step_which_would_not_run_is_an_error(wavegate, variable):
    wavegate("approve", **{f"WAVEGATE_{variable}": "1"}).ends(2, f"WAVEGATE_{variable} is set")
    assert wavegate.requests() == []


def test_any_other_setting_that_nothing_reads_is_said_to_have_no_effect(wavegate, tmp_path):
    (tmp_path / "spec.yaml").write_text(preflight(PASSING))
    config = tmp_path / "config.yaml"
    config.write_text(f"{{version: 1, major: refuse, steps: [preflight: {{specs: [{tmp_path}/spec.yaml]}}]}}")
    log = wavegate("--config", config, WAVEGATE_FIELD_MANAGER="me").ends(0).log
    assert "WAVEGATE_FIELD_MANAGER has no effect" in log
    assert "major has no effect" in log


def test_debug_logs_each_request_and_no_credential(olm, wavegate):
    olm.install("solo.v1.0.0")
    log = wavegate("approve", WAVEGATE_DEBUG="true").ends(0).log
    assert len(re.findall(r"debug +GET /api.*: 200 after", log)) == len(wavegate.requests()) == 6
    assert Path(wavegate.environment["WAVEGATE_SERVICE_ACCOUNT_DIR"], "token").read_text()[-20:] not in log
    assert "debug" not in wavegate("approve").ends(0).log


@pytest.mark.parametrize("flags", [[], ["--debug"]])
def test_debug_gives_the_traceback_of_a_bug_without_its_text(flags):
    sabotage = """
import sys
from wavegate.cli import offline
from wavegate.__main__ import main
def bug(*_):
    raise KeyError(sys.argv[-1])
offline.PERFORM["lint"] = bug
main()
"""
    command = [sys.executable, "-c", sabotage, "lint", *flags, "hunter2"]
    done = subprocess.run(command, capture_output=True, text=True, env=inherited(), check=False)
    assert done.returncode == 1
    assert "unexpected KeyError" in done.stderr.splitlines()[-1]
    assert ("in run: offline.PERFORM" in done.stderr) is bool(flags)
    assert "hunter2" not in done.stderr + done.stdout
