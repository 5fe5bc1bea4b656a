"""Channels, catalogs and sources that change under a pending plan, on a real API server with the stand-in for OLM."""

import json
import random

import pytest

from lab.stand_in.catalog import Catalog, Release, chain
from tests.support.advice import follow_advice

BOTH = ("lab", "mirror")
FORKED = Catalog(
    [
        Release("op", "1.0.0", "op.v1.0.0", channels=("stable", "fast"), sources=BOTH),
        Release("op", "1.0.1", "op.v1.0.1", "op.v1.0.0", sources=BOTH),
        Release("op", "1.0.2", "op.v1.0.2", "op.v1.0.1", sources=BOTH),
        Release("op", "1.1.0", "op.v1.1.0", "op.v1.0.0", channels=("fast",), sources=BOTH),
        Release("op", "1.2.0", "op.v1.2.0", "op.v1.1.0", channels=("fast",), sources=BOTH),
    ]
)


def change_the_channel(olm):
    olm.pin("op", "op.v1.1.0", channel="fast")


def withdraw_the_offer(olm):
    for name, channels in (("op.v1.0.1", ()), ("op.v1.0.2", ()), ("op.v1.1.0", ("stable",))):
        olm.catalog = olm.catalog.with_changed(name, channels=channels)
    olm.publish("op")
    olm.pin("op", "op.v1.1.0")


@pytest.mark.parametrize("change", [change_the_channel, withdraw_the_offer])
def test_a_plan_from_before_the_change_is_no_step_and_the_advice_leads_to_the_pin(cluster, olm, wavegate, change):
    olm.catalog = FORKED
    olm.install("op.v1.0.0")
    change(olm)
    olm.settle()
    [listed] = json.loads(wavegate("pending").ends(0).stdout)["plans"]
    assert listed["subscriptions"][0]["edit"] == ""
    assert [each["title"] for each in listed["findings"]["fail"]] == ["stale"]

    refusal = wavegate("approve", "--grace=0").ends(3, "old channel or catalog")
    assert olm.approved() == [["op.v1.0.0"]]
    follow_advice(cluster, refusal)
    with olm.running():
        wavegate("approve").ends(0, "op.v1.1.0 is running")
    assert olm.approved() == [["op.v1.0.0"], ["op.v1.1.0"]]


def test_a_step_that_is_withdrawn_while_the_hook_waits_is_not_taken(olm, wavegate):
    olm.catalog = FORKED
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.0.2")
    olm.api.set_status("ClusterServiceVersion", "op.v1.0.0", phase="Installing")
    run = wavegate("approve", "--grace=30", "--timeout=6")
    run.logs("letting it finish")
    olm.catalog = FORKED.with_changed("op.v1.0.1", channels=())
    olm.publish("op")
    with olm.running():
        run.ends(5, "old channel or catalog")
    assert olm.approved() == [["op.v1.0.0"]]


def test_whatever_git_changes_each_approval_is_the_pin_or_on_its_way_in_the_present_channel(cluster, new_olm, admin):
    rng = random.Random(11)
    names = list(FORKED.releases)
    allowed = {}
    for _ in range(16):
        olm = new_olm()
        olm.catalog = FORKED
        olm.install("op.v1.0.0")
        channel, source = rng.choice(["stable", "fast"]), rng.choice(["lab", "lab", "mirror"])
        if rng.random() < 0.3:
            olm.catalog = FORKED.with_changed("op.v1.0.1", channels=())
        entries = [each.name for each in olm.catalog.channel("op", channel, source)]
        pin = rng.choice(entries[:-1])
        olm.pin("op", pin, channel=channel, source=source)
        if rng.random() < 0.3:
            olm.api.delete("InstallPlan", olm.plan_for("op.v1.0.1"))
        olm.settle()
        allowed[olm] = source, {name for name in entries if names.index(name) <= names.index(pin)}

    admin("approve", "--steer=false", "--grace=0", "--timeout=5", *(f"{olm.api.namespace}/op" for olm in allowed)).ends(
        3
    )
    moved = 0
    for olm, (source, on_the_way) in allowed.items():
        for plan in olm.api.all("InstallPlan").values():
            if plan["spec"]["approved"] and plan["spec"]["generation"] > 1:
                assert set(plan["spec"]["clusterServiceVersionNames"]) <= on_the_way
                assert plan["status"]["catalogSources"] == [source]
                moved += 1
    assert 3 <= moved < len(allowed)


def test_a_mistyped_pin_is_refused_long_before_the_grace_period_ends(olm, wavegate):
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.2.1")
    run = wavegate("approve", "--grace=1h", "--timeout=15")
    [listed] = json.loads(wavegate("pending").ends(0).stdout)["plans"]
    assert "did you mean alpha.v1.2.0" in listed["subscriptions"][0]["note"]
    assert "STEP" not in run.ends(3, "did you mean alpha.v1.2.0").verdict


def test_a_dependency_is_moved_as_far_as_the_pin_needs(olm, wavegate):
    helpers, (old, new) = (
        chain("helper", "3.0.0", "3.1.0", "3.2.0"),
        chain("op", "1.0.0", "1.1.0", requires=("helper",)),
    )
    olm.catalog = Catalog([helpers[0], old])
    olm.install("op.v1.0.0")
    olm.catalog = Catalog([*helpers, old, new._replace(requires_at_least={"helper": "helper.v3.2.0"})])
    olm.publish("op")
    olm.pin("op", "op.v1.1.0")
    olm.settle()
    [listed] = json.loads(wavegate("pending").ends(0).stdout)["plans"]
    assert [each["csv"] for each in listed["others"]] == ["helper.v3.1.0"]
    with olm.running():
        wavegate("approve").ends(0, "op.v1.1.0 is running")
    assert olm.approved()[1:] == [["helper.v3.1.0"], ["helper.v3.2.0", "op.v1.1.0"]]


def test_pending_shows_the_head_and_newer_channels(olm, inspecting):
    olm.catalog = FORKED
    olm.install("op.v1.0.0")
    [shown] = json.loads(inspecting("pending").ends(0).stdout)["plans"][0]["subscriptions"]
    assert (shown["offered"], shown["head"], shown["newerChannels"]) == (
        "op.v1.0.1",
        "op.v1.0.2",
        {"fast": "op.v1.2.0"},
    )
    table = inspecting("pending", "--format=human").ends(0).stdout
    assert "op: the head of channel stable is op.v1.0.2; newer channels: fast (op.v1.2.0)" in table
