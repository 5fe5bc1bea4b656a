"""Steering's moves, state by state."""

import typing

import pytest

from tests.support.scenes import (
    GRACE,
    NO_CSVS,
    Timeline,
    approved,
    at_once,
    bundle,
    channel,
    check,
    csv,
    in_the_end,
    plan,
    said,
    scene,
    sub,
)
from wavegate.rules.marks import Marks
from wavegate.steps.approve.decision import states, words
from wavegate.steps.approve.decision.memory import hop_of
from wavegate.steps.approve.decision.moves import WAKING, Annotate, Constrain, DeletePlan, Lift, remembered
from wavegate.steps.approve.decision.snapshot import MARK, Channel, Constraint, Needs

A10, A11, A12, B1, B2, B3 = "a.v1.0.0", "a.v1.1.0", "a.v1.2.0", "b.v0.1.0", "b.v0.2.0", "b.v0.3.0"
PENDING = {"InstallPlanPending": ("RequiresApproval", "")}
JUMPING = sub("a", A11, A10, A12, "p", PENDING)
OURS = Constraint("uid", "a", A10, A11, "a at 1.1.0")
THEIRS = Constraint("uid", "b", B1, B2)
HELD = sub("b", B1, B1, "")


def steering(*objects, **settings):
    defaults = {"steer": True, "names": ("a",), "channels": {"a": channel(A12, A11, A10)}}
    return scene(csv(A10), *objects, **(defaults | settings))


def test_a_round_in_order():
    head = plan("p", A12)
    assert at_once(steering(JUMPING, head)).move.summary == OURS.summary
    check(at_once(steering(JUMPING, head, constraint=OURS._replace(seen=False))), "wait", "has not looked")
    assert at_once(steering(JUMPING, head, constraint=OURS)).move.annotations == {MARK: "uid"}
    marked = JUMPING._replace(mark="uid")
    assert at_once(steering(marked, head, constraint=OURS)).move == DeletePlan(head)
    offered = marked._replace(current_csv=A11, plan_name="q")
    assert approved(at_once(steering(offered, plan("q", A11), constraint=OURS))) == "q"
    landing = plan("q", A11, phase="Installing")
    check(at_once(steering(offered, landing, constraint=OURS)), "wait", "is installing")
    assert at_once(steering(offered, landing, csv(A11, ""), constraint=OURS)).move == Lift(OURS)
    assert at_once(steering(offered, landing, csv(A11, ""), constraint=OURS._replace(deleting=True))).move is None
    assert at_once(steering(offered, landing, csv(A11, ""))).move.annotations == {MARK: None}


@pytest.mark.parametrize(
    "neighbour", [sub("b", B1, B1, B2, "p"), sub("b", B1, B1)], ids=["shows no condition", "has no reference yet"]
)
def test_a_plan_is_not_deleted_before_olm_has_recorded_it_everywhere(neighbour):
    objects = JUMPING._replace(mark="uid"), neighbour, csv(B1), plan("p", A12, B2)
    decision = at_once(steering(*objects, constraint=OURS._replace(summary="a at 1.1.0, b at 0.1.0")))
    check(decision, "wait", "has not yet recorded it")


@pytest.mark.parametrize("pin", ["", B3])
def test_a_plan_that_a_neighbours_hook_could_approve_is_left_alone(pin):
    neighbour = sub("b", pin, B1, B2, "p", PENDING, marks=Marks("true"))
    objects = sub("a", A11, A10, A11, "p", PENDING), neighbour, csv(B1), plan("p", A11, B2)
    check(in_the_end(steering(*objects)), "refuse", "a hook for b could approve it")


def test_a_neighbour_with_neither_pin_nor_hook_is_held():
    objects = sub("a", A11, A10, A11, "p", PENDING), sub("b", "", B1, B2, "p", PENDING), csv(B1), plan("p", A11, B2)
    assert at_once(steering(*objects)).move.summary == "a at 1.1.0, b at 0.1.0"


@pytest.mark.parametrize(
    "obstacle",
    [
        {"channels": {"a": channel(A12, A10)}},
        {"operator_groups": ()},
        {"csvs": {each.name: each for each in (csv(A10), csv(B1, "Replacing"), csv(B2, "Installing", B1))}},
    ],
    ids=["mistyped pin", "no OperatorGroup", "half-done neighbour"],
)
def test_nothing_is_touched_where_olm_could_not_plan_the_pin(obstacle):
    assert at_once(steering(JUMPING, plan("p", A12), **obstacle)).move is None


def test_with_steering_off_or_without_its_rights_the_refusal_names_what_is_missing():
    check(in_the_end(steering(JUMPING, plan("p", A12), steer=False)), "refuse", "past the pin", "pass --steer")
    unentitled = steering(JUMPING, plan("p", A12), may_not_steer="delete installplans")
    check(in_the_end(unentitled), "refuse", "past the pin", "may not delete installplans", "wavegate init")


def test_with_the_channel_unknown_it_replans_once_and_says_why_it_cannot_steer():
    snapshot = steering(JUMPING, plan("p", A12), channels={"a": Channel(unknown="may not list")})
    assert at_once(snapshot).move is None
    assert isinstance(in_the_end(snapshot).move, DeletePlan)
    check(in_the_end(snapshot, replans={hop_of(JUMPING): 1}), "refuse", "takes the channel's entries", "may not list")


def test_an_olm_that_ignores_the_constraint_is_not_fought_for_ever():
    timeline, constraint, subscription, made = Timeline(), None, JUMPING, []
    for now in range(30):
        snapshot = steering(subscription, plan("p", A12), constraint=constraint)
        decision = timeline.at(now, snapshot)
        if (move := decision.move) is None:
            break
        made.append(type(move))
        timeline.memory = remembered(timeline.memory, move, snapshot)
        if isinstance(move, Annotate):
            subscription = subscription._replace(mark=move.annotations[MARK] or "")
        constraint = {Constrain: OURS, Lift: None}.get(type(move), constraint)
    check(decision, "refuse", "keeps making plans like")
    assert (made.count(DeletePlan), constraint, subscription.mark) == (5, None, "")


def test_a_constraint_for_an_earlier_pin_is_lifted_and_not_blamed():
    blamed = sub("a", A12, A10, "", mark="uid", blames_constraint=True)
    assert at_once(steering(blamed, constraint=OURS)).move == Lift(OURS)


def test_a_plan_that_outlived_its_constraint_gets_it_back_before_the_approval():
    objects = sub("a", A11, A10, A11, "q", PENDING, mark="uid"), plan("q", A11)
    assert isinstance(at_once(steering(*objects, HELD, csv(B1))).move, Constrain)
    assert approved(at_once(steering(*objects))) == "q"


def test_another_hooks_constraint_is_waited_for_and_broken_only_after_the_grace_period():
    snapshot = steering(JUMPING, plan("p", A12), sub("b", B2, B1, "", mark="uid"), csv(B1), constraint=THEIRS)
    timeline = Timeline()
    check(timeline.at(0, snapshot), "wait", "another hook is steering")
    check(timeline.at(GRACE - 1, snapshot), "wait")
    assert timeline.at(GRACE, snapshot).move == Lift(THEIRS)


def test_a_run_with_nothing_to_do_leaves_a_live_constraint_and_clears_an_abandoned_one():
    snapshot = steering(sub("a", A10, A10, ""), sub("b", B2, B1, "", mark="uid"), csv(B1), constraint=THEIRS)
    check(at_once(snapshot), "done")
    assert at_once(snapshot._replace(taken_at=3600)).move == Lift(THEIRS)


def test_a_run_that_does_not_steer_names_a_constraint_in_its_way():
    snapshot = steering(sub("a", A11, A10, ""), constraint=THEIRS, steer=False)
    check(in_the_end(snapshot), "refuse", "delete clusterserviceversion wavegate-constraint", "annotate")


def test_olm_is_woken_again_if_it_still_blames_a_constraint_that_is_gone():
    snapshot = steering(sub("a", A10, A10, "", blames_constraint=True))
    check(at_once(snapshot), "wait", "yet to notice")
    assert in_the_end(snapshot).move.annotations[MARK]
    check(at_once(snapshot, wakes=3), "done")


def asleep(pin):
    """A11 has replaced A10, beside which OLM could not resolve."""
    failure = "ConstraintsNotSatisfiable", f"clusterserviceversion {A10} exists and is not referenced by a subscription"
    return sub("a", pin, A11, conditions={"ResolutionFailed": failure})


def test_olm_is_woken_once_the_csv_that_it_blames_is_gone():
    settings = {"steer": True, "channels": {"a": channel(A12, A11, A10)}}
    assert at_once(scene(asleep(A12), csv(A11, replaces=A10), csv(A10, "Replacing"), **settings)).move is None
    snapshot = scene(asleep(A12), csv(A11), **settings)
    assert at_once(snapshot).move.annotations == {MARK: WAKING}
    assert at_once(snapshot, wakes=1).move is None
    assert in_the_end(snapshot, wakes=1).move.annotations == {MARK: WAKING}
    assert isinstance(in_the_end(snapshot, wakes=3).move, Constrain)
    check(at_once(scene(asleep(A11), csv(A11), **settings)), "done")
    check(in_the_end(scene(asleep(A12), csv(A11), dry_run=True, **settings)), "refuse", "has not noticed")


def test_olm_is_woken_under_a_constraint_too():
    own = OURS._replace(installed=A11, pin=A12, summary="a at 1.2.0")
    settings = {"steer": True, "channels": {"a": channel(A12, A11, A10)}, "constraint": own}
    snapshot = scene(asleep(A12)._replace(mark="uid"), csv(A11), **settings)
    assert at_once(snapshot).move is None
    assert in_the_end(snapshot).move.annotations == {MARK: WAKING}


def test_a_constraint_whose_subscription_was_pruned_is_lifted_at_once():
    other = sub("c", "", "c.v1.0.0", manual=False)
    assert at_once(steering(other, constraint=OURS)).move[:2] == ("c", {MARK: "uid"})
    assert at_once(steering(other._replace(mark="uid"), constraint=OURS)).move == Lift(OURS)


def test_a_role_that_sees_no_csvs_leaves_a_plan_that_a_neighbour_could_step_by():
    objects = sub("a", A12, A10, A11, "p", PENDING), sub("b", B2, B1, B2, "p", PENDING), plan("p", A11, B2)
    snapshot = steering(*objects, csvs={}, unreadable=NO_CSVS)
    check(in_the_end(snapshot, first_plans=frozenset()), "refuse", "a hook for b could approve it")


def test_olm_gets_its_full_time_after_another_hooks_constraint_has_gone():
    locked = steering(sub("a", A11, A10, ""), sub("b", B2, B1, ""), csv(B1), constraint=THEIRS)
    timeline, free = Timeline(), locked._replace(constraint=None, may_not_steer="delete installplans")
    timeline.at(0, locked)
    timeline.at(GRACE - 1, locked)
    check(timeline.at(GRACE + 1, free), "wait")
    check(timeline.at(2 * GRACE + 1, free), "refuse")


def test_a_deletion_under_a_constraint_does_not_count_against_a_neighbour():
    snapshot = steering(JUMPING, sub("b", B2, B1, B3, "p", PENDING), csv(B1), plan("p", A12, B3), constraint=OURS)
    memory = remembered(Timeline().memory, DeletePlan(snapshot.plans["p"]), snapshot)
    assert memory.replans == {hop_of(JUMPING): 1}


def test_no_route_is_forgotten_once_a_neighbour_has_come_to_its_pin():
    timeline = Timeline()
    timeline.memory = timeline.memory._replace(refusals={hop_of(JUMPING): "there is no route"})
    check(timeline.at(0, steering(JUMPING, plan("p", A12), sub("b", B2, B1, ""), csv(B1))), "refuse", "no route")
    assert isinstance(timeline.at(1, steering(JUMPING, plan("p", A12), sub("b", B2, B2), csv(B2))).move, Constrain)


def test_an_old_failure_is_not_taken_for_no_route_while_a_bundle_unpacks():
    unpacking = {"BundleUnpacking": ("UnpackingInProgress", "")}
    snapshot = steering(sub("a", A11, A10, "", "", unpacking, mark="uid", blames_constraint=True), constraint=OURS)
    assert in_the_end(snapshot).move is None


def test_an_old_plan_that_was_approved_too_early_does_not_stop_steering():
    plans = plan("p", A12, generation=5), plan("old", "a.v0.9.0", phase="", approved=True)
    assert isinstance(at_once(steering(JUMPING, *plans)).move, Constrain)


def test_an_automatic_neighbour_that_is_refused_is_held():
    objects = sub("a", A11, A10, A11, "p", PENDING), sub("b", "", B1, B2, "p", PENDING, manual=False), csv(B1)
    move = at_once(steering(*objects, plan("p", A11, B2), automatic_neighbours="refuse")).move
    assert move.summary == "a at 1.1.0, b at 0.1.0"


def test_each_state_has_its_words():
    kinds = {kind for each in typing.get_args(states.State) for kind in each.__subclasses__() or [each]}
    assert kinds == words._WORDS.keys() >= states.MOVES.keys()


def test_with_no_offer_olm_is_asked_after_a_moment_but_not_in_a_dry_run():
    silent, resting = sub("a", A11, A10), (sub("b", B1, B1, B2, "p", PENDING), csv(B1), plan("p", B2))
    assert in_the_end(steering(silent)).move.summary == "a at 1.1.0"
    check(in_the_end(steering(silent, dry_run=True)), "refuse", "offers no upgrade")
    assert at_once(steering(silent, *resting)).move is None
    assert in_the_end(steering(silent, *resting)).move.summary == "a at 1.1.0, b at 0.1.0"
    unaided = in_the_end(steering(silent, *resting, steer=False))
    check(unaided, "refuse", "has a route", "only if it has")


def test_nor_while_that_neighbours_hook_could_approve_its_offer():
    moving = sub("b", B2, B1, B2, "p", PENDING), csv(B1), plan("p", B2)
    assert in_the_end(steering(sub("a", A11, A10), *moving)).move is None


@pytest.mark.parametrize(("message", "seconds"), [("Bundle image pull failed.", 8), ("", 45)])
def test_a_bundle_that_may_be_unwanted_is_not_waited_for(message, seconds):
    def unpacking(pin):
        stuck = sub("a", pin, A10, conditions={"BundleUnpacking": ("UnpackingInProgress", message)})
        return steering(stuck, channels={"a": channel(A12, A11, A10)._replace(heads={A12: Needs()})})

    timeline = Timeline()
    check(timeline.at(0, unpacking(A11)), "wait", "unpacking")
    check(timeline.at(seconds - 1, unpacking(A11)), "wait", "unpacking")
    assert timeline.at(seconds, unpacking(A11)).move.summary == "a at 1.1.0"
    check(in_the_end(unpacking(A12)), "wait", "unpacking")


def test_the_failure_of_an_earlier_constraint_is_not_this_ones():
    conditions = {"BundleUnpacking": ("UnpackingInProgress", ""), "ResolutionFailed": ("ConstraintsNotSatisfiable", "")}
    blamed = sub("a", A11, A10, "", "", conditions, mark="uid", blames_constraint=True, blamed_rules=frozenset("x"))
    check(in_the_end(steering(blamed, constraint=OURS._replace(rules=frozenset("y")))), "wait", "unpacking")
    timeline, same = (
        Timeline(unaided_offers={hop_of(blamed): ""}),
        steering(blamed, constraint=OURS._replace(rules=frozenset("x"))),
    )
    timeline.at(0, same)
    decision = timeline.at(GRACE, same)
    assert decision.move == Lift(same.constraint)
    assert "there is no route" in said(decision)


def test_no_route_quotes_the_dependency_that_is_in_the_way():
    need = "bundle a.v1.1.0 requires an operator with package: b and with version in range: >=2.0.0"
    ours = "bundle wavegate-constraint requires an operator with package: b and with version in range: 1.0.0"
    conditions = {"ResolutionFailed": ("ConstraintsNotSatisfiable", f"constraints not satisfiable: {ours}, {need}, x")}
    blamed = sub("a", A11, A10, "", "", conditions, mark="uid", blames_constraint=True)
    timeline, snapshot = Timeline(unaided_offers={hop_of(blamed): ""}), steering(blamed, constraint=OURS)
    timeline.at(0, snapshot)
    words = said(timeline.at(GRACE, snapshot))
    assert (f"as {need}" in words, ours in words) == (True, False)


def test_a_step_from_before_the_run_is_planned_anew_also_if_a_neighbours_pin_shares_its_plan():
    objects = sub("a", A12, A10, A11, "p", PENDING), sub("b", B2, B1, B2, "p", PENDING), csv(B1), plan("p", A11, B2)
    snapshot = steering(*objects, step="checked")
    assert at_once(snapshot).answer == "steer"
    assert approved(at_once(snapshot, first_plans=frozenset())) == "p"


def test_a_step_that_jumps_over_others_is_taken_only_if_olm_cannot_be_asked_for_a_smaller_one():
    names = [f"a.v1.{minor}.0" for minor in range(7)]
    objects = sub("a", names[6], A10, names[4], "p", PENDING), plan("p", names[4])
    snapshot = steering(*objects, channels={"a": channel(*reversed(names))}, step="checked")
    hop = hop_of(objects[0])
    assert at_once(snapshot).move.summary == "a at 1.6.0 or 1.5.0 or 1.1.0"
    assert at_once(snapshot, failed_choices={hop: 1}).move.summary == "a at 1.6.0 or 1.5.0 or 1.2.0 or 1.1.0"
    assert approved(at_once(snapshot, failed_choices={hop: 2}, first_plans=frozenset())) == "p"
    assert approved(at_once(snapshot._replace(may_not_steer="delete installplans"))) == "p"


@pytest.mark.parametrize(
    ("installed", "offer", "pin", "head", "is_step"),
    [
        ("2026.5.1", "2.0.0", "2.1.0", "2.2.0", True),
        ("2026.4.1", "2026.5.1", "2.0.0", "2.2.0", True),
        ("0.1.2", "0.0.5", "1.0.0", "1.1.0", True),
        ("1.1.0", "1.2.0", "1.2.0-1", "1.2.0-1", True),
        ("1.1.0", "1.2.0", "1.2.0-1", "1.3.0", False),
        ("2026.4.1", "2.0.0", "2026.5.1", "2.2.0", False),
        ("2026.5.1", "2.1.0", "2.0.0", "2.2.0", False),
        ("1.0.0", "9.0.0", "1.1.0", "1.2.0", False),
        ("0.1.2", "0.0.5", "0.1.0", "1.0.0", False),
    ],
)
def test_direction_comes_from_olms_offer_and_the_channels_head(installed, offer, pin, head, is_step):
    installed, offer, pin, head = (f"a.v{each}" for each in (installed, offer, pin, head))
    objects = (
        sub("a", pin, installed, offer, "p", PENDING),
        csv(installed),
        plan("p", bundle(offer, replaces=installed)),
    )
    entries = channel(head, pin, offer, installed)._replace(heads={head: Needs()})
    assert (approved(in_the_end(scene(*objects, channels={"a": entries}, step="checked"))) == "p") is is_step


@pytest.mark.parametrize("offer", ["", "a.v2.1.0"])
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_pin_that_has_run_before_is_behind_whatever_the_channel_now_ends_at(offer, dry_run):
    first, second, installed, head = A11, "a.v1.9.0", "a.v2.0.0", "a.v1.1.1"
    earlier = plan("old", bundle(second, replaces=first), phase="Complete")
    pending = [plan("p", bundle(offer, replaces=installed), generation=2)] if offer else []
    objects = sub("a", first, installed, offer or None, "p", PENDING), csv(installed, replaces=second), earlier
    entries = channel("a.v2.1.0", installed, head, first)._replace(heads={head: Needs()})
    snapshot = scene(*objects, *pending, channels={"a": entries}, step="checked", steer=True, dry_run=dry_run)
    check(at_once(snapshot), "refuse", "git is behind")


def test_no_earlier_build_is_steered_to_though_a_skip_range_would_allow_it():
    def builds(package):
        return [f"{package}.v4.16.0-20240{month}" for month in (3, 2, 1)]

    newest, installed, oldest = builds("a")
    reverted = sub("a", oldest, installed, newest, "p", PENDING), csv(installed), plan("p", newest)
    check(in_the_end(steering(*reverted, channels={"a": channel(*builds("a"))})), "refuse", "git is behind")

    _, installed, oldest = builds("b")
    channels = {"a": channel(A12, A11, A10), "b": channel(*builds("b"))}
    beside = steering(JUMPING, plan("p", A12), sub("b", oldest, installed), csv(installed), channels=channels)
    assert at_once(beside).move.summary == "a at 1.1.0, b at 4.16.0-202402"


def test_no_route_is_not_concluded_while_the_channel_is_unknown():
    blamed = sub("a", A11, A10, "", mark="uid", blames_constraint=True)
    snapshot = steering(blamed, constraint=OURS, channels={"a": Channel(unknown="restarting")})
    timeline = Timeline(unaided_offers={hop_of(blamed): ""})
    for now in (0, 10, 20, 30):
        decision = timeline.at(now, snapshot)
    check(decision, "wait", "restarting")


def test_a_plan_that_olm_will_never_carry_out_does_not_keep_the_constraint():
    objects = sub("a", A11, A10, A11, "q", mark="uid"), plan("q", A11, phase="", approved=True), HELD, csv(B1)
    assert in_the_end(steering(*objects, constraint=OURS)).move == Lift(OURS)
