"""Green means running."""

import pytest

from tests.support.scenes import (
    NO_CSVS,
    Timeline,
    at_once,
    bundle,
    channel,
    check,
    check_refused_after_grace,
    csv,
    in_the_end,
    plan,
    scene,
    sub,
    warned,
)  # fmt: skip
from wavegate.steps.approve.decision.snapshot import Pod

A10, A11, D = "a.v1.0.0", "a.v1.1.0", "d.v3.0.0"
AT_PIN = sub("a", A11, A11, plan="p")
FLICKER = {"ResolutionFailed": ("ConstraintsNotSatisfiable", "@existing/ns//a.v1.0.0 and a.v1.1.0 provide A")}


def test_a_running_pin_with_a_newer_plan_pending_is_done():
    decision = at_once(scene(sub("a", A10, A10, A11, "p"), csv(A10), plan("p", A11)))
    check(decision, "done", f"{A11} is on offer")
    assert not warned(decision)


def test_a_flicker_of_resolution_failed_does_not_undo_done():
    decision = at_once(scene(sub("a", A11, A11, conditions=FLICKER), csv(A11)))
    check(decision, "done")
    assert not warned(decision)


@pytest.mark.parametrize("phase", ["", "Pending", "InstallReady", "Installing", "Failed", "Replacing", "Deleting"])
def test_installed_csv_alone_is_not_done(phase):
    check(in_the_end(scene(AT_PIN, csv(A11, phase), plan("p", A11, phase="Complete"))), "wait")


def test_a_csv_that_is_being_deleted_is_not_done():
    check(at_once(scene(AT_PIN, csv(A11, deleting=True))), "wait", "being deleted")


def test_done_waits_for_the_subscription_to_name_the_csv():
    check(in_the_end(scene(sub("a", A11, current=A11, plan="p"), csv(A11))), "wait", "installedCSV")


def test_a_pin_that_someone_is_upgrading_away_from_is_not_done():
    check(at_once(scene(sub("a", A10, A10, A11, "p"), csv(A10), plan("p", A11, phase="Installing"))), "wait", A11)


def test_after_a_replacement_done_must_hold_for_two_seconds():
    running = scene(AT_PIN, csv(A11, replaces=A10))
    timeline = Timeline()
    check(timeline.at(0, scene(AT_PIN, csv(A11, replaces=A10), csv(A10, "Deleting"))), "wait", "not gone")
    assert timeline.at(1, running).wake_at == 3
    check(timeline.at(1.5, scene(AT_PIN, csv(A11, "Failed", A10))), "wait")
    check(timeline.at(2, running), "wait")
    check(timeline.at(3.9, running), "wait")
    check(timeline.at(4, running), "done")


def test_an_old_replacement_costs_no_wait():
    check(at_once(scene(AT_PIN, csv(A11, replaces=A10))), "done")


def test_a_dependency_installed_with_it_must_run_too():
    needy = AT_PIN, csv(A11, requires=["d"])
    together = plan("p", bundle(A11, requires=["d"]), D, phase="Complete")
    check(in_the_end(scene(*needy, together, csv(D, "Installing"))), "wait", D)
    check(in_the_end(scene(*needy, together._replace(phase="Installing"))), "wait", f"{D} does not exist")
    check(at_once(scene(*needy, together, csv(D))), "done")
    check(at_once(scene(*needy, together, csv("d.v4.0.0"))), "done")


def test_a_dependency_is_still_known_after_its_plan_was_collected():
    generated = sub("d-stable", D, D, manual=False, generated=True, package="d")
    check(in_the_end(scene(AT_PIN, csv(A11, requires=["d"]), generated, csv(D, "Failed"))), "wait", D)


def test_a_dependency_that_does_not_exist_is_not_done_in_a_later_run_either():
    needy = AT_PIN, csv(A11, requires=["d"])
    check(at_once(scene(*needy, plan("p", bundle(A11, requires=["d"]), D, phase="Failed"))), "refuse", "failed")
    check(in_the_end(scene(*needy, sub("d-stable", D, D, manual=False, generated=True, package="d"))), "wait", D)


def test_a_plan_that_was_approved_too_early_is_not_waited_for_to_the_end():
    snapshot = scene(
        sub("a", A11, current=A11, plan="q"), plan("p", A11, phase="", approved=True), plan("q", A11, generation=2)
    )
    check_refused_after_grace(snapshot, "has no status", "delete installplan p")


def test_after_a_failed_plan_its_successor_is_approved_only_where_csvs_can_be_seen():
    failed = sub("a", A11, A10, A11, "p"), plan("p", A11, phase="Failed")
    check(at_once(scene(*failed, csv(A10), plan("q", A11, generation=2, phase=""))), "wait")
    check(at_once(scene(*failed, csv(A10), plan("q", A11, generation=2))), "approve")
    check(at_once(scene(*failed, plan("q", A11, generation=2), unreadable=NO_CSVS)), "refuse")


def test_a_neighbour_in_the_same_plan_is_not_waited_for():
    check(at_once(scene(AT_PIN, csv(A11), csv(D, "Failed"), plan("p", A11, D, phase="Complete"))), "done")


def test_a_pin_that_left_the_catalog_but_runs_is_done_with_a_warning():
    decision = at_once(scene(AT_PIN, csv(A11), channels={"a": channel("a.v2.0.0")}))
    check(decision, "done")
    assert "has left its channel" in warned(decision)


def test_a_deprecation_is_a_warning_given_once():
    notices = {"Deprecated": ("", "use b"), "PackageDeprecated": ("", "use b")}
    assert warned(at_once(scene(sub("a", A11, A11, conditions=notices), csv(A11)))).count("use b") == 1


def test_without_csvs_done_waits_for_the_plan_and_says_what_it_could_not_verify():
    check(in_the_end(scene(AT_PIN, plan("p", A11, phase="Installing"), unreadable=NO_CSVS)), "wait")
    check(at_once(scene(AT_PIN, plan("p", A11, phase="Failed"), unreadable=NO_CSVS)), "refuse")
    decision = at_once(scene(AT_PIN, plan("p", A11, phase="Complete"), unreadable=NO_CSVS))
    check(decision, "done")
    assert "not checked" in warned(decision)


@pytest.mark.parametrize(
    "state", [(sub("a", A11, A10, A11, "p"), csv(A10)), (AT_PIN, csv(A11, "Pending", A10), csv(A10, "Replacing"))]
)
def test_a_failed_plan_is_refused_at_once_with_its_message(state):
    check(at_once(scene(*state, plan("p", A11, phase="Failed", error="risk of data loss"))), "refuse", "data loss")


def test_a_failed_plan_of_a_subscription_since_made_again_is_ignored():
    check(at_once(scene(sub("a", A11), plan("p", A11, phase="Failed"))), "wait")


def test_a_failed_plan_behind_a_running_csv_fails_only_the_run_that_approved_it():
    snapshot = scene(AT_PIN, csv(A11), plan("p", A11, phase="Failed", error="a Service is invalid"))
    check(at_once(snapshot, approved=frozenset({A11})), "refuse", "a Service is invalid")
    check(at_once(snapshot), "done", "a Service is invalid")


def test_an_error_that_olm_is_retrying_is_shown_while_waiting():
    snapshot = scene(AT_PIN, csv(A11, "Pending"), plan("p", A11, phase="Installing", error="risk of data loss"))
    check(in_the_end(snapshot), "wait", "risk of data loss")


def test_a_csv_that_olm_never_retries_is_refused_at_once():
    check(at_once(scene(AT_PIN, csv(A11, "Failed", reason="InstallComponentFailedNoRetry"))), "refuse", "not try again")


@pytest.mark.parametrize("reason", ["UnsupportedOperatorGroup", "OwnerConflict", "OperatorConditionNotUpgradeable"])
def test_a_csv_that_needs_a_person_is_refused(reason):
    check_refused_after_grace(scene(AT_PIN, csv(A11, "Failed", reason=reason)), reason)


def test_a_waiting_csv_shows_its_unmet_requirement_and_its_pod():
    snapshot = scene(
        AT_PIN, csv(A11, "Pending", unmet=("CRD x (absent)",)), pods={A11: [Pod("x", not_starting="ImagePullBackOff")]}
    )
    check(in_the_end(snapshot), "wait", "CRD x (absent)", "ImagePullBackOff")


def test_a_successor_behind_a_failed_csv_is_told_how_to_get_free():
    snapshot = scene(AT_PIN, csv(A11, "Pending", A10), csv(A10, "Failed"))
    check_refused_after_grace(snapshot, f"kubectl -n ns delete clusterserviceversion {A10}")
