"""Stale Subscriptions, and the grace period."""

import pytest

from tests.support.scenes import (
    GRACE,
    Timeline,
    approved,
    at_once,
    channel,
    check,
    check_refused_after_grace,
    check_refused_promptly,
    csv,
    in_the_end,
    plan,
    scene,
    sub,
)

A10, A11, B1, B2 = "a.v1.0.0", "a.v1.1.0", "b.v0.1.0", "b.v0.2.0"


def pinned(pin, **settings):
    return scene(sub("a", pin, A10, A11, "p"), csv(A10), plan("p", A11), **{"settle": 5, **settings})


@pytest.mark.parametrize(("pin", "answer"), [(A10, "done"), (A11, "approve"), ("a.v0.9.0", "refuse")])
def test_nothing_is_concluded_or_written_until_settle_has_passed(pin, answer):
    timeline = Timeline()
    assert timeline.at(1, pinned(pin)).wake_at == 5
    check(timeline.at(4.9, pinned(pin)), "wait")
    check(timeline.at(5, pinned(pin)), answer)


def test_a_pin_that_changes_ends_the_wait():
    timeline = Timeline()
    timeline.at(0, pinned(A10))
    assert approved(timeline.at(1, pinned(A11))) == "p"


def test_a_subscription_that_appears_ends_the_wait():
    timeline = Timeline()
    timeline.at(0, scene(settle=5, names=("a",)))
    assert approved(timeline.at(1, pinned(A11, names=("a",)))) == "p"


def test_with_no_names_done_still_waits_for_others_to_appear():
    timeline = Timeline()
    timeline.at(0, pinned(A11))
    check(timeline.at(1, pinned(A10)), "wait")
    check(timeline.at(5, pinned(A10)), "done")


@pytest.mark.parametrize("expecting", [{"names": ("a",), "expected": {"a": A11}}, {"expected_somewhere": (A11,)}])
def test_expect_acts_at_once_and_never_on_the_old_pin(expecting):
    assert approved(at_once(pinned(A11, **expecting))) == "p"
    check_refused_after_grace(pinned(A10, settle=0, **expecting), A10, A11)


@pytest.mark.parametrize("expecting", [{"expected": {"a": A10}}, {"expected_somewhere": (A10,)}])
def test_a_subscription_that_still_reads_automatic_does_not_meet_an_expectation(expecting):
    objects = sub("a", A10, A10, A11, "p", manual=False), csv(A10), plan("p", A11)
    check_refused_after_grace(scene(*objects, names=("a",), **expecting), "is Automatic")


def test_a_stale_neighbour_in_the_same_run_holds_the_shared_plan():
    objects = sub("a", A11, A10, A11, "p"), sub("b", B1, current=B1, plan="p"), csv(A10), plan("p", A11, B1)
    check(at_once(scene(*objects, names=("a", "b"), expected={"a": A11, "b": B2})), "wait", B2)


def test_a_missing_subscription_is_not_refused_before_settle_however_short_the_grace():
    timeline = Timeline()
    missing = scene(names=("a",), settle=5, grace=0)
    check(timeline.at(4, missing), "wait")
    check(timeline.at(5, missing), "refuse")


def test_grace_restarts_when_the_cause_changes():
    timeline = Timeline()
    timeline.at(0, scene(sub("a", A10), operator_groups=()))
    timeline.at(GRACE - 1, scene(sub("a", A10)))
    check(timeline.at(2 * GRACE - 2, scene(sub("a", A10))), "wait")
    check(timeline.at(2 * GRACE - 1, scene(sub("a", A10))), "refuse")


def test_a_reworded_resolution_failure_is_the_same_cause():
    def failing(message):
        return scene(sub("a", A10, conditions={"ResolutionFailed": ("ConstraintsNotSatisfiable", message)}))

    timeline = Timeline()
    timeline.at(0, failing("x, y"))
    check(timeline.at(GRACE, failing("y, x")), "refuse")


UNPACKING = {"BundleUnpacking": ("UnpackingInProgress", "")}


def test_an_unpack_that_olm_forgot_to_clear_pauses_no_timer():
    def planned(pin):
        return sub("a", pin, A10, "a.v1.2.0", "p", UNPACKING), csv(A10), plan("p", "a.v1.2.0")

    channels = {"a": channel(A10, "a.v1.1.0", "a.v1.2.0")}
    check_refused_promptly(scene(*planned("a.v1.1.O"), channels=channels), "not in the channel")
    check_refused_promptly(scene(*planned("a.v1.1.0"), channels=channels), "past the pin")
    with_a_neighbour = scene(*planned("a.v1.1.0"), sub("b"), names=("a",), channels=channels)
    check_refused_promptly(with_a_neighbour, "past the pin")
    both_unpacking = scene(*planned("a.v1.1.0"), sub("b", conditions=UNPACKING), names=("a",), channels=channels)
    check(in_the_end(both_unpacking), "wait", "is unpacking")
    two_groups = scene(sub("a", A10, conditions=UNPACKING), operator_groups=("one", "two"))
    check_refused_promptly(two_groups, "2 OperatorGroups")


def test_a_real_unpack_does_not_extend_the_grace_of_a_pin_that_the_channel_lacks():
    objects = sub("a", "a.v1.1.O", A10, conditions=UNPACKING), csv(A10)
    check_refused_after_grace(scene(*objects, channels={"a": channel(A10, "a.v1.1.0")}), "correct the pin")


def test_a_second_operator_group_is_refused_though_the_pin_runs():
    running = scene(sub("a", A10, A10), csv(A10))
    check(at_once(running), "done")
    check_refused_promptly(running._replace(operator_groups=("one", "two")), "2 OperatorGroups (one, two)")


def test_grace_pauses_while_a_bundle_unpacks():
    unpacking = scene(sub("a", A10, conditions=UNPACKING))
    timeline = Timeline()
    timeline.at(0, scene(sub("a", A10)))
    timeline.at(10, unpacking)
    check(timeline.at(600, unpacking), "wait", "unpacking")
    assert timeline.at(610, scene(sub("a", A10))).wake_at == 600 + GRACE
    check(timeline.at(600 + GRACE, scene(sub("a", A10))), "refuse")
