"""Steps, downgrades, major versions, and the health of what is being replaced."""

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
    check_refused_after_grace,
    check_refused_promptly,
    csv,
    in_the_end,
    plan,
    scene,
    sub,
    warned,
)  # fmt: skip
from wavegate.steps.approve.decision.snapshot import Needs
from wavegate.steps.approve.decision.stepping import missing_pin

A10, A11, A12, A13, A20 = "a.v1.0.0", "a.v1.1.0", "a.v1.2.0", "a.v1.3.0", "a.v2.0.0"
CHANNELS = {"a": channel(A20, A13, A12, A11, A10)}
FIRST_HOP = plan("hop", A11, phase="Complete", hops=frozenset({A11}))


def offering(offer, pin, *more, installed=A10, **settings):
    return scene(
        sub("a", pin, installed, offer, "p"), csv(installed), plan("p", offer, generation=9), *more, **settings
    )


def test_an_offer_in_between_is_refused_naming_it_and_the_flag():
    check_refused_promptly(offering(A11, A13), A11, "--step")


def test_with_step_an_offer_in_between_is_approved_as_a_hop():
    assert at_once(offering(A11, A13, step="checked", channels=CHANNELS)).approval.hops == (A11,)


def test_a_pin_that_the_channel_hides_is_not_taken_for_a_typo_of_an_older_version():
    channels = {"a": channel(A10, "a.v2.10.5", "a.v3.20.7")}
    hidden = offering("a.v3.20.7", "a.v1.0.1", installed="a.v2.10.5", step="checked", channels=channels)
    assert f"did you mean {A10}" not in missing_pin(hidden, hidden.subscriptions["a"])
    assert "deprecated" in missing_pin(hidden, hidden.subscriptions["a"])


def test_step_never_passes_the_pin():
    check_refused_promptly(offering(A13, A12, step="checked", channels=CHANNELS), "past the pin")


def test_step_does_not_walk_toward_a_typo():
    check_refused_promptly(offering(A11, "a.v1.30.0", step="checked", channels=CHANNELS), f"did you mean {A13}")


def test_step_needs_the_channel_unless_it_is_unchecked():
    check_refused_after_grace(offering(A11, A13, step="checked"), "--step=unchecked")
    assert approved(at_once(offering(A11, A13, step="unchecked"))) == "p"


def test_step_goes_by_the_stated_version_and_not_by_the_name():
    misleading = {"a": channel(A11)._replace(versions={A13: "1.0.5", A11: "1.1.0"})}
    check_refused_promptly(offering(A11, A13, step="checked", channels=misleading), "past the pin")


def test_unchecked_step_needs_a_version_in_the_name():
    check_refused_promptly(offering(A11, "patch-me", step="unchecked"), "spelling")


def test_step_needs_to_read_csvs():
    check_refused_after_grace(offering(A11, A13, step="unchecked", unreadable=NO_CSVS), "must see each version run")


def test_step_does_not_install_an_older_version_first():
    snapshot = scene(sub("a", A12, current=A10, plan="p"), plan("p", A10), step="unchecked")
    check_refused_promptly(snapshot, "before the pin changed", "delete installplan p")


@pytest.mark.parametrize("pin", [A12, A13])
@pytest.mark.parametrize("phase", ["Pending", "Installing", "Failed"])
def test_a_hop_must_run_before_the_next_even_in_a_later_run(pin, phase):
    snapshot = offering(A12, pin, FIRST_HOP, csv(A11, phase), installed=A11, step="unchecked")
    check(in_the_end(snapshot), "wait", f"{A11} is {phase}")


def test_a_hop_must_have_stayed_up_before_the_next():
    timeline = Timeline()
    settings = {"installed": A11, "step": "unchecked"}
    check(
        timeline.at(0, offering(A12, A13, FIRST_HOP, csv(A11, replaces=A10), csv(A10, "Deleting"), **settings)), "wait"
    )
    check(timeline.at(1, offering(A12, A13, FIRST_HOP, **settings)), "wait", "stays up")
    assert approved(timeline.at(3, offering(A12, A13, FIRST_HOP, **settings))) == "p"


def test_a_leftover_twin_of_a_finished_hop_is_not_approved():
    snapshot = scene(sub("a", A13, A11, plan="hop"), csv(A11), plan("twin", A11), step="unchecked")
    check(at_once(snapshot), "wait")


def test_a_slow_hop_is_not_mistaken_for_a_missing_plan():
    snapshot = scene(sub("a", A13, A11, plan="hop"), FIRST_HOP, csv(A11, "Installing"), step="unchecked")
    check(in_the_end(snapshot), "wait", "Installing")


def test_a_neighbour_may_hop_toward_its_own_pin_only_with_step():
    objects = sub("a", A13, A10, A11, "p"), csv(A10), sub("b", "b.v1.0.0", current="b.v1.0.0", plan="p")
    shared = plan("p", A11, "b.v1.0.0")
    check_refused_after_grace(scene(*objects, shared, names=("b",)), "--step")
    assert approved(at_once(scene(*objects, shared, names=("b",), step="checked", channels=CHANNELS))) == "p"


@pytest.mark.parametrize(("pin", "hotfix"), [(A12, "a.v1.2.0-1"), ("a.v1.2.0-opr-9", "a.v1.2.0-opr-10")])
def test_a_hotfix_of_the_pin_is_no_step_toward_it(pin, hotfix):
    check_refused_promptly(offering(hotfix, pin, step="unchecked"), hotfix)
    neighbour = sub("a", pin, pin, hotfix, "p"), csv(pin), sub("b", "b.v1.0.0", current="b.v1.0.0", plan="p")
    check_refused_after_grace(scene(*neighbour, plan("p", hotfix, "b.v1.0.0"), step="unchecked"), f"a pins {pin}")


def test_the_base_of_a_pinned_rebuild_is_a_step_toward_it():
    assert approved(at_once(offering(A11, "a.v1.1.0-0.1714688890.p", step="unchecked"))) == "p"


def test_a_shared_plan_cannot_downgrade_a_neighbour():
    objects = sub("a", A10, A11, A10, "p"), csv(A11), sub("b", "b.v1.0.0", current="b.v1.0.0", plan="p")
    check_refused_after_grace(scene(*objects, plan("p", A10, "b.v1.0.0"), names=("b",)), "would downgrade")


def test_a_pin_below_the_installed_version_is_refused_at_once():
    check(at_once(offering(A12, A10, installed=A11)), "refuse", "git is behind", f"startingCSV: {A11}")


def test_a_hotfix_that_semver_ranks_lower_is_approved_when_olm_offers_it():
    assert approved(at_once(offering("a.v1.0.0-1", "a.v1.0.0-1"))) == "p"


def test_the_base_of_an_installed_rebuild_is_behind_the_cluster():
    rebuild = "a.v1.0.0-0.1714688890.p"
    installed = csv(rebuild)._replace(bundle=bundle(rebuild, version="1.0.0+0.1714688890.p"))
    check_refused_after_grace(scene(sub("a", A10, rebuild), installed), "git is behind")


def test_a_major_change_warns_or_refuses():
    assert "changes the major version" in warned(at_once(offering(A20, A20)))
    assert approved(at_once(offering(A20, A20))) == "p"
    check(at_once(offering(A20, A20, major="refuse")), "refuse", A10, A20)
    assert approved(at_once(offering(A11, A11, major="refuse"))) == "p"


def test_a_major_change_is_refused_before_the_first_step_toward_it():
    check(at_once(offering(A11, A20, step="unchecked", major="refuse")), "refuse", A20)


def test_a_neighbours_major_change_counts_too():
    neighbour = sub("b", "", "b.v1.0.0", "b.v2.0.0", "p", manual=False), csv("b.v1.0.0")
    snapshot = scene(sub("a", A10, current=A10, plan="p"), *neighbour, plan("p", A10, "b.v2.0.0"), major="refuse")
    check(at_once(snapshot), "refuse", "b.v2.0.0")


def test_an_unknown_version_is_not_taken_for_the_same_major():
    check(at_once(offering("nightly", "nightly", major="refuse")), "refuse", "not checked")


def test_a_failed_operator_is_upgraded_with_a_warning():
    decision = at_once(offering(A11, A11, csv(A10, "Failed", reason="InstallCheckFailed")))
    assert approved(decision) == "p"
    assert "InstallCheckFailed" in warned(decision)


def test_an_operator_that_is_still_starting_gets_time_before_it_counts_as_stuck():
    snapshot = offering(A11, A11, csv(A10, "Installing", phase_since=1000), taken_at=1001)
    check(at_once(snapshot), "wait", "letting it finish")
    assert "may be the cure" in warned(in_the_end(snapshot))
    assert approved(at_once(snapshot._replace(taken_at=1000 + GRACE))) == "p"


def test_an_operator_that_is_not_upgradeable_is_refused_with_its_reason():
    check_refused_after_grace(offering(A11, A11, not_upgradeable={A10: "migration running"}), "migration running")


@pytest.mark.parametrize("field", ["operator_groups", "not_upgradeable", "csvs"])
def test_what_cannot_be_read_is_reported_as_not_checked(field):
    decision = at_once(offering(A11, A11, unreadable={field: "may not list it"}))
    assert approved(decision) == "p"
    assert "not checked: may not list it" in warned(decision)


def test_require_verified_refuses_before_approving():
    check(at_once(offering(A11, A11, unreadable=NO_CSVS, require_verified=True)), "refuse", "clusterserviceversions")


def test_a_lower_number_is_an_upgrade_if_olm_offers_it_as_one():
    old, new = "a.v2026.5.1", "a.v2.0.0"
    renumbered = {"a": channel(new, A10)._replace(heads={new: Needs()})}

    def offering_it(replaces):
        objects = sub("a", new, old, new, "p"), csv(old), plan("p", bundle(new, replaces=replaces))
        return scene(*objects, channels=renumbered)

    assert approved(at_once(offering_it(old))) == "p"
    check_refused_after_grace(offering_it(A10), "git is behind")
    # Just after the change of channel, there is no offer yet.
    check_refused_after_grace(scene(sub("a", new, old), csv(old), channels=renumbered), "unless it offers the pin")
    reverted = {"a": channel(old, new)._replace(heads={old: Needs()})}
    check(at_once(scene(sub("a", new, old), csv(old), channels=reverted)), "refuse", "git is behind")


def test_a_pin_that_is_taken_back_across_a_renumbering_is_not_stepped_toward():
    old, installed, offer = "a.v2026.5.1", "a.v2.0.0", "a.v2.0.1"
    objects = sub("a", old, installed, offer, "p"), csv(installed), plan("p", bundle(offer, replaces=installed))
    entries = channel(old, offer, installed)

    def with_head(head):
        return scene(*objects, channels={"a": entries._replace(heads={head: Needs()})}, step="checked")

    check(in_the_end(with_head(offer)), "refuse", f"OLM offers {offer}")
    assert approved(at_once(with_head(old))) == "p"
