"""A CSV that is Succeeded between its pod's crashes is not running."""

import pytest

from tests.support.scenes import Timeline, approved, at_once, check, csv, in_the_end, plan, scene, sub, warned
from wavegate.steps.approve.decision.snapshot import Pod

A10, A11, A12, D = "a.v1.0.0", "a.v1.1.0", "a.v1.2.0", "d.v1.0.0"
NOW = 10_000
CRASHED = {"restarts": 3, "last_exit": "exit code 1"}


def pod(age, **fields):
    return Pod("a-1", NOW - age)._replace(**fields)


def running(*pods, phase="Succeeded", at=0, **settings):
    operator = csv(A11, phase, deployments={"a": {}})
    return scene(sub("a", A11, A11), operator, pods={A11: pods}, taken_at=NOW + at, **settings)


@pytest.mark.parametrize("history", [{}, CRASHED])
def test_a_pod_that_has_long_been_up_holds_nothing_up(history):
    check(at_once(running(pod(3600, **history))), "done")


@pytest.mark.parametrize("phase", ["Succeeded", "Installing", "Failed"])
def test_a_pod_that_is_down_is_named_with_its_exit_code_and_restarts(phase):
    snapshot = running(pod(3600), Pod("a-2", down=True, **CRASHED), phase=phase)
    check(in_the_end(snapshot), "wait", "pod a-2 is crashing: exit code 1, 3 restarts")


def test_a_pod_that_has_only_just_come_back_gets_the_rest_of_the_time():
    timeline, back = Timeline(), pod(4, **CRASHED)
    decision = timeline.at(0, running(back))
    check(decision, "wait", "pod a-1 has only just come back: exit code 1, 3 restarts")
    assert decision.wake_at == 6
    check(timeline.at(6, running(back, at=6)), "done")


def test_another_restart_starts_the_time_again():
    timeline = Timeline()
    timeline.at(0, running(pod(4)))
    check(timeline.at(6, running(pod(-5, restarts=1), at=6)), "wait", "1 restart")
    check(timeline.at(15, running(pod(-5, restarts=1), at=15)), "done")


def test_a_slow_crash_loop_must_outlive_its_last_run():
    looping = {**CRASHED, "last_run_seconds": 20}
    check(at_once(running(pod(15, **looping))), "wait")
    check(at_once(running(pod(23, **looping))), "done")
    check(at_once(running(pod(15, **looping), steady=0)), "done")


def test_a_node_whose_clock_is_ahead_costs_no_more_than_steady():
    timeline = Timeline()
    check(timeline.at(0, running(pod(-3600))), "wait")
    check(timeline.at(10, running(pod(-3600), at=10)), "done")


@pytest.mark.parametrize("seen", [{"pods": {A11: [pod(3600)]}}, {"unreadable": {"pods": "may not list pods"}}])
def test_an_install_must_hold_for_steady_whatever_the_nodes_clock_says(seen):
    timeline = Timeline()
    timeline.at(0, running(phase="Installing", steady=30)._replace(**seen))
    up = running(steady=30)._replace(**seen)
    check(timeline.at(1, up), "wait", "stays up")
    check(timeline.at(30.9, up), "wait")
    check(timeline.at(31, up), "done")


def test_a_first_install_with_no_pods_to_see_waits_for_nothing():
    check(at_once(running(), approved=frozenset({A11})), "done")


def test_pods_that_cannot_be_read_are_said_to_be_unchecked():
    [finding] = at_once(running(unreadable={"pods": "may not list pods"})).findings.values()
    assert (finding.answer, finding.advisories) == ("done", ("its pods were not checked: may not list pods",))


def test_a_crashing_dependency_counts_and_a_crashing_neighbour_does_not():
    pods = {D: [Pod("d-1", down=True)]}
    generated = sub("d", D, D, manual=False, generated=True)
    check(at_once(scene(sub("a", A11, A11), csv(A11, requires=["d"]), generated, csv(D), pods=pods)), "wait", "d-1")
    check(at_once(scene(sub("a", A11, A11), csv(A11), generated, csv(D), pods=pods)), "done")


def test_a_crashing_step_is_not_stepped_over_but_a_crashing_operator_may_be_upgraded():
    objects = sub("a", A12, A11, A12, "p"), csv(A11), plan("p", A12, generation=2)
    pods = {A11: [Pod("a-1", down=True)]}
    step = plan("step", A11, phase="Complete", hops=frozenset({A11}))
    check(in_the_end(scene(*objects, step, pods=pods, step="unchecked")), "wait", "is crashing", "to skip it")
    decision = at_once(scene(*objects, pods=pods))
    assert approved(decision) == "p"
    assert "is crashing" in warned(decision)


def test_a_succeeded_csv_with_no_pod_that_can_start_is_not_running():
    stuck = Pod("a-2", not_starting="is waiting: ImagePullBackOff")
    check(in_the_end(running(stuck)), "wait", "ImagePullBackOff")
    check(at_once(running(stuck, pod(3600))), "done")


@pytest.mark.parametrize(("age", "answer"), [(200, "wait"), (400, "refuse")])
def test_a_neighbour_that_starts_slowly_gets_the_time_that_olm_gives_it(age, answer):
    slow = csv(A11, "Installing", A10, created_at=NOW - age)
    objects = sub("a", A11, A11), csv(A10, "Replacing"), slow, sub("d", "d.v2.0.0", D, ""), csv(D)
    check(in_the_end(scene(*objects, names=("d",), pods={A11: [pod(age)]}, taken_at=NOW)), answer, A11)
