"""Which plan is approved, if any."""

import pytest

from tests.support.scenes import (
    NO_CSVS,
    approved,
    at_once,
    bundle,
    check,
    check_refused_after_grace,
    check_refused_promptly,
    csv,
    in_the_end,
    plan,
    said,
    scene,
    sub,
)  # fmt: skip
from wavegate.steps.approve.decision.snapshot import Bundle

A10, A11, A12 = "a.v1.0.0", "a.v1.1.0", "a.v1.2.0"
B1, B2, D = "b.v0.1.0", "b.v0.2.0", "d.v3.0.0"
NEW_A = sub("a", A10, current=A10, plan="p")
UPGRADING_A = (sub("a", A11, A10, A11, "p"), csv(A10))


def test_a_first_install_of_the_pin_is_approved():
    decision = at_once(scene(NEW_A, plan("p", A10)))
    assert approved(decision) == "p"
    assert decision.approval.reasons == ("a.v1.0.0 is the pin of Subscription a",)


def test_an_upgrade_to_the_pin_is_approved():
    assert approved(at_once(scene(*UPGRADING_A, plan("p", A11)))) == "p"


@pytest.mark.parametrize(
    ("pin", "offer"),
    [("a.v1.2.1", "a.v1.2.10"), (A11, A12), ("a.v1.1.0", "a.v1.1.0-0.1661828401.p"), ("1.1.0", A11), (f"{A11} ", A11)],
)
@pytest.mark.parametrize("step", ["off", "unchecked"])
def test_only_the_whole_name_matches(pin, offer, step):
    snapshot = scene(sub("a", pin, A10, offer, "p"), csv(A10), plan("p", bundle(offer, version="")), step=step)
    check_refused_promptly(snapshot, A10, pin, offer)


@pytest.mark.parametrize("phase", ["", "Planning"])
def test_a_plan_is_not_touched_before_it_requires_approval(phase):
    check(at_once(scene(NEW_A, plan("p", A10, phase=phase))), "wait")


def test_a_plan_is_not_approved_before_the_subscription_names_its_csv():
    check(at_once(scene(sub("a", A10), plan("p", A10))), "wait", "currentCSV yet")


def test_a_plan_that_is_being_deleted_is_not_approved():
    check(at_once(scene(NEW_A, plan("p", A10, deleting=True))), "wait")


def test_of_twins_the_referenced_one_is_approved_and_the_other_mentioned():
    decision = at_once(scene(NEW_A, plan("p", A10), plan("twin", A10, generation=2)))
    assert (approved(decision), decision.approval.twins) == ("p", ("twin",))


@pytest.mark.parametrize("twin", [{"phase": "Installing"}, {"approved": True}])
def test_nothing_is_approved_while_a_twin_is_under_way(twin):
    check(in_the_end(scene(NEW_A, plan("p", A10), plan("twin", A10, **twin))), "wait", "twin")


def test_nothing_is_approved_once_the_csv_exists():
    check(in_the_end(scene(NEW_A, plan("p", A10), csv(A10, "Installing"))), "wait")


def test_a_finished_twin_counts_where_csvs_cannot_be_read():
    twin = plan("twin", A10, phase="Complete", owner_uids=frozenset({"uid-a"}))
    check(at_once(scene(NEW_A, plan("p", A10), twin, unreadable=NO_CSVS)), "wait")
    of_a_deleted_subscription = twin._replace(owner_uids=frozenset({"other"}))
    assert approved(at_once(scene(NEW_A, plan("p", A10), of_a_deleted_subscription, unreadable=NO_CSVS))) == "p"


def test_with_both_pins_bumped_the_plan_that_matches_both_wins_over_the_referenced_one():
    both = (sub("a", A11, A10, A11, "old"), sub("b", B2, B1, B2, "new"), csv(A10), csv(B1))
    snapshot = scene(*both, plan("old", A11, B1, generation=3), plan("new", A11, B2, generation=4), names=("a",))
    assert approved(at_once(snapshot)) == "new"


def test_a_superseded_plan_is_approved_when_the_newest_would_move_a_neighbour():
    both = (sub("a", A10, A10, A11, "new"), sub("b", B1, current=B1, plan="old"), csv(A10))
    assert (
        approved(at_once(scene(*both, plan("old", A10, B1, generation=2), plan("new", A11, B1, generation=3)))) == "old"
    )


def test_one_plan_that_serves_two_subscriptions_is_preferred_to_two():
    snapshot = scene(NEW_A, sub("b", B1, current=B1, plan="q"), plan("p", A10), plan("q", A10, B1, generation=2))
    assert approved(at_once(snapshot)) == "q"


def test_a_plan_waits_for_another_that_is_installing_part_of_it():
    plans = plan("p", A10, phase="Installing"), plan("q", A10, B1, generation=2)
    check(at_once(scene(NEW_A, sub("b", B1, current=B1, plan="q"), *plans)), "wait", "must wait for p")


@pytest.mark.parametrize(
    "neighbour",
    [
        pytest.param((sub("a", A10, A11, plan="new"), csv(A11)), id="replaced"),
        pytest.param((sub("a", A10, A10, A11, "new"), csv(A10, "Replacing"), csv(A11, "Pending", A10)), id="lagging"),
        pytest.param(
            (sub("a", A10, A10, A11, "up"), csv(A10), plan("up", A11, generation=3, phase="Installing")), id="leaving"
        ),
        pytest.param((sub("a", A10, A10, A11, "new"),), id="deleted"),
    ],
)
def test_a_stale_plan_that_would_bring_back_an_old_csv_is_refused(neighbour):
    plans = plan("old", A10, B1, generation=2), plan("new", A11, generation=3, phase="Failed")
    snapshot = scene(*neighbour, sub("b", B1, current=B1, plan="old"), *plans, names=("b",))
    check_refused_after_grace(snapshot, A10, "kubectl -n ns delete installplan old")


@pytest.mark.parametrize("unreadable", [{}, NO_CSVS])
def test_a_new_plan_for_a_deleted_csv_is_approved(unreadable):
    planned_again = sub("a", A10, A10, plan="p")._replace(state="UpgradePending")
    snapshot = scene(
        planned_again, plan("old", A10, phase="Complete"), plan("p", A10, generation=2), unreadable=unreadable
    )
    assert approved(at_once(snapshot)) == "p"


def test_a_plan_from_another_catalog_than_git_names_is_refused():
    check_refused_promptly(scene(NEW_A, plan("p", bundle(A10, catalog="olm/community"))), "olm/community", "olm/lab")


def test_a_plan_that_moves_a_held_neighbour_is_refused_with_the_edit_that_frees_it():
    snapshot = scene(sub("a", A10, A10, A11, "p"), csv(A10), sub("b", B1, current=B1, plan="p"), plan("p", A11, B1))
    check_refused_after_grace(
        snapshot, f"Subscription a pins {A10}", f"set startingCSV: {A11} on a", "separate namespaces"
    )


def test_an_unpinned_manual_neighbour_is_never_moved():
    objects = sub("a", "", A10, A11, "p"), csv(A10), sub("b", B1, current=B1, plan="p"), plan("p", A11, B1)
    check_refused_after_grace(scene(*objects, names=("b",), allow_unpinned=True), "a pins nothing")


def test_every_subscription_to_a_package_must_agree():
    second = sub("again", A11, current=A10, plan="p", package="a")
    check_refused_after_grace(scene(NEW_A, second, plan("p", A10), names=("a",)), f"again pins {A11}")


@pytest.mark.parametrize("generated", [False, True])
def test_an_automatic_neighbour_is_a_matter_of_policy(generated):
    neighbour = sub("b", B1, B1, B2, "p", manual=False, generated=generated)
    objects = NEW_A, neighbour, csv(B1), plan("p", A10, B2)
    assert approved(at_once(scene(*objects))) == "p"
    check_refused_after_grace(scene(*objects, automatic_neighbours="refuse"), "Automatic Subscription b", B2)


def test_a_named_automatic_subscription_has_its_manual_plan_approved():
    objects = sub("b", current=B2, plan="p", manual=False), sub("a", A10, A10), csv(A10), plan("p", B2)
    assert approved(at_once(scene(*objects, names=("b",), automatic_neighbours="refuse"))) == "p"


def test_a_named_automatic_subscription_cannot_drag_a_pinned_one_along():
    objects = sub("b", current=B2, plan="p", manual=False), sub("a", A10, A10, A11, "p"), csv(A10), plan("p", A11, B2)
    check_refused_after_grace(scene(*objects, names=("b",)), f"a pins {A10}")


def test_dependencies_are_followed_through_packages_and_apis():
    direct = bundle(D, requires=["example.com/v1/Widget"])
    indirect = bundle("w.v1.0.0", provides=frozenset({"w", "example.com/v1/Widget"}))
    decision = at_once(scene(NEW_A, plan("p", bundle(A10, requires=["d"]), direct, indirect)))
    assert decision.approval.reasons[1:] == (f"{D} is a dependency of {A10}", f"w.v1.0.0 is a dependency of {D}")


def test_a_dependency_that_a_user_pins_differently_is_refused():
    pinned = sub("d", "d.v2.0.0", "d.v2.0.0", D, "p"), csv("d.v2.0.0")
    snapshot = scene(NEW_A, *pinned, plan("p", bundle(A10, requires=["d"]), D), names=("a",))
    check_refused_after_grace(snapshot, "d pins d.v2.0.0")


@pytest.mark.parametrize(
    "strangers",
    [[D], [Bundle(D)], [bundle(D, requires=["e"]), bundle("e.v1.0.0", requires=["d"])], [bundle(D, requires=["a"])]],
)
def test_a_csv_that_nothing_allowed_needs_is_refused(strangers):
    check_refused_after_grace(scene(NEW_A, plan("p", A10, *strangers)), D, "no Subscription")


def test_a_dependency_is_not_installed_beside_an_orphan_of_its_package():
    snapshot = scene(NEW_A, csv("d.v4.0.0"), plan("p", bundle(A10, requires=["d"]), D))
    check_refused_after_grace(snapshot, "delete clusterserviceversion d.v4.0.0")


def test_an_unpinned_subscription_is_refused_unless_allowed():
    objects = sub("a", "", A10, A11, "p"), csv(A10), plan("p", A11)
    check(at_once(scene(*objects, names=("a",))), "refuse", "no startingCSV", A11, "--allow-unpinned")
    assert approved(at_once(scene(*objects, names=("a",), allow_unpinned=True))) == "p"


def test_an_unpinned_subscription_takes_one_offer_in_a_run():
    snapshot = scene(sub("a", "", A11, A12, "q"), csv(A11), plan("q", A12), names=("a",), allow_unpinned=True)
    check(at_once(snapshot, approved=frozenset({A11})), "done", f"{A11} is running")


def test_one_subscription_that_is_refused_does_not_stop_another():
    behind = sub("b", B1, B2), csv(B2)
    decision = at_once(scene(NEW_A, plan("p", A10), *behind))
    assert approved(decision) == "p"
    assert "git is behind" in said(decision)
    check(at_once(scene(sub("a", A10, A10), csv(A10), *behind)), "refuse")


def test_nothing_is_installed_for_a_subscription_that_is_being_deleted():
    leaving = sub("b", "b.v1.0.0", "", "b.v1.0.0", "p", deleting=True)
    objects = sub("a", "a.v1.0.0", "", "a.v1.0.0", "p"), leaving, plan("p", "a.v1.0.0", "b.v1.0.0")
    check_refused_after_grace(scene(*objects), "b, which is being deleted")
