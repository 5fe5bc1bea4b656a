"""What a real Argo CD shows of a hook that never runs, or dies. OLM and the kubelet are stand-ins."""

from lab.processes import eventually

GOOD, MISSING = "registry.example.com/wavegate:1", "registry.example.com/missing:1"


def is_given_up(site):
    """Progressing when the Job has failed and five minutes later, and Degraded after six."""

    def has_job_failed():
        status = site.api.all("Job").get("wavegate-op", {}).get("status", {})
        return any(each["type"] == "Failed" for each in status.get("conditions", ()))

    site.app.until(lambda each: each.health == "Progressing" and each.revision == site.revision, "Progressing")
    eventually(has_job_failed, "the Job to fail")
    site.let_minutes_pass(5)
    state = site.app.until(lambda each: any("Job" in line for line in each.results), "the Job's failure to be seen")
    assert state.health == "Progressing"
    site.let_minutes_pass(6)
    state = site.ends("Failed", "Degraded")
    assert "no word from the wavegate hook for 6 minutes" in state.messages["op"]
    assert not site.was_green()
    return state.messages["op"]


def test_an_image_that_cannot_be_pulled_is_never_green_and_its_correction_syncs(site):
    site.passes()
    site.push(pin="op.v1.0.1", image=MISSING, deadline=3)
    assert "op.v1.0.0 is installed and op.v1.0.1 is pinned" in is_given_up(site)
    site.passes(image=GOOD, deadline=3000)


def test_so_is_one_that_comes_with_no_other_change(new_site):
    site = new_site()
    site.passes()
    site.push(image=MISSING, deadline=3)
    is_given_up(site)
    site.passes(image="registry.example.com/wavegate:2", deadline=3000)


def test_a_hook_that_is_killed_after_its_approval_is_never_green_and_any_commit_syncs(site):
    site.push(variables={"WAVEGATE_STEADY": "50"})
    eventually(site.running, "the operator")
    killed = []
    for _ in range(3):
        eventually(lambda: site.cluster.jobs.processes[site.namespace] not in killed, "the next attempt")
        killed.append(site.cluster.jobs.processes[site.namespace])
        killed[-1].kill()
    assert "its last words: getting op.v1.0.0 to run" in is_given_up(site)
    site.passes(variables={})
