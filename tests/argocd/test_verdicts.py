"""What a real Argo CD shows of a hook that passes or refuses. OLM and the kubelet are stand-ins."""

import itertools

import pytest

from lab.processes import eventually
from lab.stand_in import objects
from lab.stand_in.controller import StandIn
from tests.support.argo import CATALOG
from tests.support.specs import FAILING, PASSING


def test_a_first_install_and_an_upgrade_are_progressing_until_the_operator_runs_and_a_rerun_writes_nothing(site):
    for pin in ("op.v1.0.0", "op.v1.0.1"):
        site.push(pin=pin)
        working = site.app.until(lambda each: "is working" in each.messages.get("op", ""), "the hook to work")
        assert working.health == "Progressing"
        site.app.until(lambda each: each.is_green, "green")
        assert site.running() == [pin]
        site.ends_green()

    writes, first_job = site.hook_writes(), site.api.get("Job", "wavegate-op")["metadata"]["uid"]
    site.app.seen.clear()
    site.app.press_sync(site.revision)
    site.ends_green()
    assert site.api.get("Job", "wavegate-op")["metadata"]["uid"] != first_job
    assert site.hook_writes() == writes
    assert all(each.is_green for each in site.app.seen)


def test_a_mistyped_pin_and_a_failed_preflight_are_degraded_until_a_commit_cures_them(site):
    site.fails("refused: ", "op.v1.0.O", "the pin is not in the channel", pin="op.v1.0.O")
    assert "operand" not in site.api.all("ConfigMap")
    site.passes(pin="op.v1.0.0")
    site.fails("refused: ", "too old", pin="op.v1.0.1", analyzer=FAILING)
    assert site.running() == ["op.v1.0.0"]
    # This cure does not touch the Subscription.
    site.passes(analyzer=PASSING)


def test_an_approval_by_hand_is_degraded_until_git_follows(site):
    site.passes()
    StandIn(site.api).approve("op.v1.0.1")
    state = site.app.until(lambda each: each.health == "Degraded", "Degraded")
    assert "git pins op.v1.0.0, but op.v1.0.1 is installed" in state.messages["op"]
    site.passes(pin="op.v1.0.1")


@pytest.mark.parametrize("options", [[], ["ServerSideApply=true"], ["Replace=true"]], ids=str)
def test_a_crash_loop_is_never_green_though_its_pin_is_installed_and_the_sync_is_retried(new_site, options):
    site = new_site(one_wave=bool(options), syncOptions=options, retry={"limit": 1, "backoff": {"duration": "1s"}})
    impatient = {"WAVEGATE_TIMEOUT": "10", "WAVEGATE_STEADY": "4"}
    state = site.fails("timed out", "op.v1.0.2", pin="op.v1.0.2", variables=impatient)
    assert state.retries == 1
    since_the_failure = itertools.dropwhile(lambda each: each.health != "Degraded", site.app.seen)
    assert "Healthy" not in {each.health for each in since_the_failure}
    assert site.api.get("Subscription", "op")["status"]["installedCSV"] == "op.v1.0.2"
    # Real OLM replaces a crashing version only if it catches it running.
    assert site.passes(pin="op.v1.0.3", variables={}).retries == 0


def test_a_preflight_that_fails_with_nothing_to_approve_is_degraded_too(new_site):
    site = new_site(retry={"limit": 1, "backoff": {"duration": "1s"}})
    site.passes()
    site.push(analyzer=FAILING)
    state = site.ends("Failed", "Degraded")
    assert "too old" in state.messages["op"]
    assert f"Subscription op: {state.messages['op']}" in state.results
    assert site.passes(analyzer=PASSING).retries == 0


def test_adopting_an_operator_beside_its_own_operator_group_is_degraded(new_site):
    site = new_site(one_wave=True)
    by_hand = StandIn(site.api, CATALOG)
    by_hand.add_operator_group("from-the-console")
    site.api.create("Subscription", "op", spec=objects.subscription_spec("op", site.pin, "Manual"))
    eventually(lambda: site.api.get("Subscription", "op").get("status", {}).get("installPlanRef"), "a plan")
    by_hand.approve(site.pin)
    eventually(site.running, "the operator")
    site.push()
    assert "2 OperatorGroups" in site.ends("Failed", "Degraded").messages["op"]


def test_a_bad_setting_is_degraded_and_a_commit_to_the_hook_alone_cures_it(new_site):
    site = new_site()
    site.passes()
    site.fails("bad input: WAVEGATE_STEPP is not a setting", pin="op.v1.0.1", variables={"WAVEGATE_STEPP": "true"})
    site.passes(variables={})
