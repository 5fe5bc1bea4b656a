"""Plans that outlive a change of channel or catalog, and how soon each refusal comes."""

import pytest

from tests.support.scenes import (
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
    said,
    scene,
    sub,
)  # fmt: skip
from wavegate.core.wording import Wording
from wavegate.steps.approve.decision.snapshot import Channel

A10, A101, A11, A12, B1, B2 = "a.v1.0.0", "a.v1.0.1", "a.v1.1.0", "a.v1.2.0", "b.v0.1.0", "b.v0.2.0"
SETTLED_NEIGHBOUR = sub("b", B1, B1), csv(B1)
RESOLVING = {"ResolutionFailed": ("ErrorPreventedResolution", "connection refused")}


def offering(offer, pin, listed, *more, own=None, **settings):
    objects = sub("a", pin, A10, offer, "p", **(own or {})), csv(A10), plan("p", offer)
    return scene(*objects, *more, channels={"a": listed}, **settings)


@pytest.mark.parametrize("step", ["off", "checked", "unchecked"])
def test_an_offer_that_the_channel_does_not_list_is_never_a_step(step):
    snapshot = offering(A101, A11, channel(A11, A10), step=step)
    check_refused_promptly(snapshot, "old channel or catalog", "delete installplan p")
    assert "step" not in said(in_the_end(snapshot))


def test_nor_is_it_where_the_package_has_no_such_channel():
    missing = Channel(unknown="the package has no channel stable", missing=True)
    check_refused_promptly(offering(A101, A11, missing, step="unchecked"), "has no channel stable")


def test_an_offer_from_the_old_source_is_not_called_a_step():
    snapshot = offering(A101, A11, channel(A11, A101), plan("p", bundle(A101, catalog="olm/old")))
    check_refused_promptly(snapshot, "old catalog olm/old", "delete installplan p")


@pytest.mark.parametrize("fields", [{"manual": False}, {"pin": "b.v0.3.0"}])
def test_a_neighbour_is_not_moved_along_its_old_channel(fields):
    neighbour = sub("b", "", B1, B2, "p")._replace(**fields), csv(B1)
    objects = sub("a", A10, current=A10, plan="p"), *neighbour, plan("p", A10, B2)
    settings = {"names": ("a",), "step": "checked"}
    assert approved(at_once(scene(*objects, channels={"b": channel("b.v0.3.0", B2)}, **settings))) == "p"
    check_refused_promptly(scene(*objects, channels={"b": channel("b.v0.3.0")}, **settings), "from an old channel")


def builds(*stamps):
    return [f"a.v4.18.0-{stamp}" for stamp in stamps]


def test_timestamped_builds_are_steps_only_in_the_channels_order():
    january, february, march = builds(202601010000, 202602010000, 202603010000)

    def listed_as(offer, pin, *newest_first):
        objects = sub("a", pin, january, offer, "p"), csv(january), plan("p", offer)
        return scene(*objects, channels={"a": channel(*newest_first)}, step="checked")

    assert at_once(listed_as(february, march, march, february, january)).approval.hops == (february,)
    check(in_the_end(listed_as(march, february, march, february, january)), "refuse", "past the pin")
    check(in_the_end(listed_as(february, march, february, march, january)), "refuse")


@pytest.mark.parametrize(("pin", "hotfix"), [builds("opr-9", "opr-10"), ("a.v4.18.0", *builds(1)), builds("ga", "fix")])
def test_a_hotfix_that_the_channel_sorts_below_the_pin_is_no_step(pin, hotfix):
    snapshot = offering(hotfix, pin, channel(pin, hotfix), step="checked")
    check(in_the_end(snapshot), "refuse")
    assert "spelling" not in said(in_the_end(snapshot))


@pytest.mark.parametrize("neighbours", [(), SETTLED_NEIGHBOUR])
def test_a_mistyped_pin_and_an_offer_past_the_pin_are_refused_promptly(neighbours):
    typo = offering(A11, "a.v1.21.0", channel(A12, A11), *neighbours)
    check_refused_promptly(typo, f"did you mean {A12}")
    assert "--step" not in said(in_the_end(typo))
    check_refused_promptly(offering(A12, A11, channel(A12, A11), *neighbours), "past the pin")


def test_a_pin_in_another_channel_is_said_to_be_there():
    check_refused_promptly(offering(A11, A12, channel(A11)._replace(elsewhere={A12: ["fast"]})), "but in fast")


@pytest.mark.parametrize("catalog", [{"catalog_healthy": False}, {"conditions": RESOLVING}])
def test_a_pin_keeps_its_grace_while_its_catalog_is_being_replaced(catalog):
    check_refused_after_grace(offering(A11, A12, channel(A11), own=catalog), "not in the channel")


@pytest.mark.parametrize("listed", [channel(A12, A11), channel(A12)])
def test_an_offer_keeps_its_grace_while_olm_still_resolves(listed):
    check_refused_after_grace(offering(A11, A12, listed, *SETTLED_NEIGHBOUR), f"offers {A11}")


def test_an_offer_keeps_its_grace_while_a_neighbours_hook_may_thaw_the_namespace():
    neighbour = sub("b", B1, current=B1, plan="q"), plan("q", B1)
    check_refused_after_grace(offering(A11, A12, channel(A12), *neighbour, names=("a",)), "old channel")


def test_a_first_pin_is_not_refused_promptly_on_the_package_servers_word_alone():
    check_refused_after_grace(scene(sub("a", A12), channels={"a": channel(A11)}), "not in the channel")


def test_a_held_neighbour_is_refused_promptly_only_if_its_pin_is_known():
    objects = sub("a", A11, A10, A11, "p"), csv(A10), sub("b", B1, B1, B2, "p"), csv(B1), plan("p", A11, B2)
    check_refused_after_grace(scene(*objects, names=("a",), expected={"a": A11}), "b pins")
    check_refused_promptly(scene(*objects, names=("a", "b"), expected={"a": A11, "b": B1}), "b pins")


@pytest.mark.parametrize(
    ("wording", "advice"),
    [
        (Wording(), "pass --step to"),
        (Wording(in_pod=True), "set WAVEGATE_STEP=true to"),
        (Wording(in_pod=True, given_as_flags=frozenset({"step"})), "pass --step to"),
        (Wording(in_pod=True, given_as_keys=frozenset({"step"})), "set step: true in the config's step to"),
    ],
)
def test_advice_names_what_its_reader_can_change(wording, advice):
    check_refused_promptly(offering(A11, A12, channel(A12, A11), wording=wording), advice)
