"""Steering against a real API server, under the shipped rights, with the stand-in for OLM."""

import json
import signal
import subprocess

import pytest

from lab.processes import eventually
from lab.proxy import proxy
from lab.stand_in import constraint
from lab.stand_in.catalog import Catalog, Release, chain, leaping
from tests.cluster.test_changes_in_git import FORKED, change_the_channel, withdraw_the_offer

VERSIONS = ("1.0.0", "1.1.0", "1.2.0")
LEAPING = Catalog([*leaping("op", *VERSIONS), *leaping("other", *VERSIONS)])


def past_the_pin(olm, *neighbours):
    olm.catalog = LEAPING
    olm.install("op.v1.0.0", *neighbours)
    olm.pin("op", "op.v1.1.0")


def check_nothing_is_left(olm, **offers):
    assert constraint.NAME not in olm.phases()
    olm.settle()
    subscriptions = olm.api.all("Subscription")
    assert [name for name, each in subscriptions.items() if "wavegate/steering" in str(each["metadata"])] == []
    assert "ResolutionFailed" not in str(subscriptions)
    assert {name: subscriptions[name]["status"]["currentCSV"] for name in offers} == offers


def change_the_source(olm):
    olm.pin("op", "op.v1.0.1", source="mirror")


@pytest.mark.parametrize("change", [change_the_channel, withdraw_the_offer, change_the_source])
def test_a_changed_channel_catalog_or_source_goes_through(olm, steering, change):
    olm.catalog = FORKED
    olm.install("op.v1.0.0")
    change(olm)
    steering("approve", "--grace=0", WAVEGATE_STEER="false").ends(3, "set WAVEGATE_STEER=true")
    assert steering.writes_but_events() == []
    with olm.running():
        steering("approve").ends(0, "is running")
    assert steering.writes_but_events() == [("delete", "installplans"), ("patch", "installplans")]


def test_with_steps_turned_off_nothing_in_between_is_approved(olm, steering):
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.2.0")
    with olm.running():
        steering("approve", "--step=false").ends(3, "no route", "pass --step")
    assert olm.approved() == [["alpha.v1.0.0"]]
    check_nothing_is_left(olm, alpha="alpha.v1.1.0")


@pytest.mark.parametrize("neighbours", [(), ("other.v1.0.0",)], ids=["alone", "beside a held neighbour"])
def test_olm_is_woken_between_hops(olm, steering, neighbours):
    versions = (*VERSIONS, "1.3.0", "1.4.0", "1.5.0")
    olm.catalog = Catalog([*chain("op", *versions), *chain("other", *VERSIONS)])
    olm.install("op.v1.0.0", *neighbours)
    olm.dozes = True
    olm.pin("op", "op.v1.5.0")
    with olm.running():
        steering("approve", "op").ends(0, "op.v1.5.0 is running")
    # OLM keeps only the newest plans.
    assert olm.approved()[-4:] == [[f"op.v{each}"] for each in versions[-4:]]
    assert steering.writes_but_events().count(("patch", "installplans")) == 5
    assert "wavegate/steering" not in str(olm.api.all("Subscription"))


def test_a_hook_that_may_not_wake_olm_gives_the_command(olm, wavegate):
    olm.install("alpha.v1.0.0")
    olm.dozes = True
    olm.pin("alpha", "alpha.v1.2.0")
    with olm.running():
        wavegate("approve", "--grace=1").ends(3, "has not noticed that CSV alpha.v1.0.0 is gone", "wavegate/woken-at")
        olm.api.patch("Subscription", "alpha", metadata={"annotations": {"wavegate/woken-at": "1"}})
        wavegate("approve").ends(0, "alpha.v1.2.0 is running")


def test_a_pin_that_olm_would_jump_past_is_reached_and_a_rerun_costs_nothing(olm, steering, wavegate):
    past_the_pin(olm)
    steering("approve", "--dry-run").ends(0, "would create CSV wavegate-constraint", "op at 1.1.0")
    assert steering.writes_but_events() == []
    with olm.running():
        steering("approve").ends(0, "op.v1.1.0 is running")
    assert olm.approved() == [["op.v1.0.0"], ["op.v1.1.0"]]
    check_nothing_is_left(olm, op="op.v1.2.0")
    wavegate("approve").ends(0)
    assert [verb for verb, _ in wavegate.requests()] == ["list"] * 6


def test_a_dry_run_promises_no_move_that_the_hook_may_not_make(olm, wavegate):
    past_the_pin(olm)
    rehearsed = wavegate("approve", "--grace=0", "--dry-run").ends(3, "apply wavegate's set-up").verdict
    assert wavegate("approve", "--grace=0").ends(3).verdict == rehearsed


def test_a_pin_is_told_from_its_rebuild(olm, steering):
    rebuild = Release("op", "1.1.0+0.1714688890.p", "op.v1.1.0-0.1714688890.p", "op.v1.1.0", skip_range=("op.v1.0.0",))
    olm.catalog = Catalog([*chain("op", "1.0.0", "1.1.0"), rebuild])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    with olm.running():
        steering("approve").ends(0, "op.v1.1.0 is running")


def test_a_pin_is_told_from_another_release_of_its_version(olm, steering):
    names = ["op.v1.0.0", "op.v1.1.0", "op-v1.1.0-2", "op-v1.1.0-10"]
    rebuilds = [
        Release("op", "1.1.0", name, names[index - 1], skip_range=tuple(names[:index]), release=name.split("-")[2])
        for index, name in enumerate(names)
        if "-" in name
    ]
    olm.catalog = Catalog([*chain("op", "1.0.0", "1.1.0"), *rebuilds])
    olm.install("op.v1.0.0")
    for pin in names[1:3]:
        olm.pin("op", pin)
        with olm.running():
            steering("approve").ends(0, f"{pin} is running")
    assert olm.approved() == [[name] for name in names[:3]]


def test_each_hop_is_steered(olm, steering):
    *earlier, head = chain("op", *VERSIONS, "1.3.0")
    olm.catalog = Catalog([*earlier, head._replace(skip_range=tuple(each.name for each in earlier))])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.2.0")
    with olm.running():
        steering("approve").ends(0, "op.v1.2.0 is running")
    assert olm.approved() == [["op.v1.0.0"], ["op.v1.1.0"], ["op.v1.2.0"]]
    check_nothing_is_left(olm, op="op.v1.3.0")


def test_one_operator_moves_while_openshifts_own_stays(olm, steering):
    past_the_pin(olm, "other.v1.0.0")
    olm.pin("op", "op.v1.2.0")
    olm.api.patch("Subscription", "other", metadata={"annotations": {"ingress.operator.openshift.io/owned": ""}})
    with olm.running():
        steering("approve").ends(0, "op.v1.2.0 is running", "other.v1.0.0 is running")
    assert olm.phases() == {"op.v1.2.0": "Succeeded", "other.v1.0.0": "Succeeded"}
    check_nothing_is_left(olm, other="other.v1.2.0")


@pytest.mark.parametrize("hooks", [["op", "other"], ["op", "op"]], ids=["neighbours", "twins"])
def test_two_hooks_steering_one_namespace_both_finish(olm, steering, hooks):
    past_the_pin(olm, "other.v1.0.0")
    olm.pin("other", "other.v1.1.0" if "other" in hooks else "other.v1.0.0")
    with olm.running():
        for run, name in [(steering("approve", name), name) for name in hooks]:
            run.ends(0, f"{name}.v1.1.0 is running")
    assert sorted(olm.approved()[1:]) == [[f"{name}.v1.1.0"] for name in sorted(set(hooks))]
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_with_no_route_the_namespace_ends_as_it_began(olm, steering):
    olm.catalog = Catalog([Release("op", "1.0.5", "op.v1.0.5"), *LEAPING.releases.values()])
    olm.install("op.v1.0.0", "other.v1.0.0")
    olm.pin("op", "op.v1.0.5")
    with olm.running():
        steering("approve", "op").ends(3, "there is no route from op.v1.0.0 to op.v1.0.5")
    assert olm.phases() == {"op.v1.0.0": "Succeeded", "other.v1.0.0": "Succeeded"}
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_a_generated_subscription_loses_the_annotation_that_would_freeze_olm(olm, steering):
    helpers = chain("helper", "3.0.0", "3.1.0")
    operators = [each._replace(requires=("helper",)) for each in leaping("op", *VERSIONS)]
    olm.catalog = Catalog([helpers[0], operators[0]])
    olm.install("op.v1.0.0")
    olm.catalog = Catalog([*helpers, *operators])
    olm.publish("op")
    olm.pin("op", "op.v1.1.0")
    olm.settle()
    with olm.running():
        steering("approve").ends(0)
    assert olm.approved()[1:] == [["helper.v3.1.0", "op.v1.1.0"]]
    assert list(olm.api.get("Subscription", "helper-stable-lab-olm")["metadata"]["annotations"]) == [
        "wavegate/generated-by"
    ]


def steered_as_far_as_the_deletion(olm, steering, *flags):
    past_the_pin(olm, "other.v1.0.0")
    run = steering("approve", "op", *flags)
    run.logs("has not looked at")
    olm.api.set_status("ClusterServiceVersion", constraint.NAME, phase="Failed")
    run.logs("delete InstallPlan")
    return run


@pytest.mark.parametrize("ending", [143, 5])
def test_sigterm_and_the_deadline_lift_the_constraint(olm, steering, ending):
    run = steered_as_far_as_the_deletion(olm, steering, *(["--timeout=4"] if ending == 5 else []))
    if ending == 143:
        run.process.send_signal(signal.SIGTERM)
    run.ends(ending)
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_the_constraint_does_not_outlive_a_subscription_that_is_pruned(olm, steering):
    run = steered_as_far_as_the_deletion(olm, steering, "--grace=2")
    olm.api.delete("Subscription", "op")
    run.logs("delete CSV wavegate-constraint")
    with olm.running():
        run.ends(3)
    check_nothing_is_left(olm)


@pytest.mark.parametrize("hook_is_deleted", [False, True])
def test_the_run_after_sigkill_finishes_and_a_held_neighbours_hook_passes_meanwhile(olm, steering, hook_is_deleted):
    steered_as_far_as_the_deletion(olm, steering).process.kill()
    olm.settle()
    assert "currentCSV" not in olm.api.get("Subscription", "other")["status"]
    steering("approve", "other").ends(0, "other.v1.0.0 is running")
    if hook_is_deleted:
        olm.api.delete("ClusterServiceVersion", constraint.NAME)
    with olm.running():
        steering("approve", "op").ends(0, "op.v1.1.0 is running")
    assert olm.phases() == {"op.v1.1.0": "Succeeded", "other.v1.0.0": "Succeeded"}
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_a_plan_that_is_approved_just_before_its_deletion_stays(cluster, olm, steering):
    olm.subscribe("gamma", "gamma.v0.1.0")
    olm.settle()
    olm.pin("gamma", "gamma.v0.2.0")

    def approve_first(request):
        if request.method == "DELETE":
            olm.approve("gamma.v0.1.0")

    with proxy(cluster, approve_first, lambda _: None) as through:
        steering("approve", "--timeout=3", **through).ends(5, "is installing gamma.v0.1.0")
    assert olm.approved() == [["gamma.v0.1.0"]]


def test_the_hooks_pod_owns_the_constraint(cluster, olm, steering):
    past_the_pin(olm)
    pod = olm.api.create(
        "Pod", "hook", spec={"serviceAccountName": steering.account, "containers": [{"name": "a", "image": "a"}]}
    )
    bound = {"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": "hook"}}}
    token = olm.api.call("POST", olm.api.path("ServiceAccount", steering.account, "token"), bound)["status"]["token"]
    (cluster.pod_credentials(steering.namespace, steering.account) / "token").write_text(token)
    steering("approve")
    made = eventually(lambda: olm.api.all("ClusterServiceVersion").get(constraint.NAME), "the constraint")
    assert [each["uid"] for each in made["metadata"]["ownerReferences"]] == [pod["metadata"]["uid"]]
    assert "image" not in json.dumps(made["spec"])


def test_without_the_set_up_it_takes_what_olm_offers_and_otherwise_names_the_step(olm, wavegate):
    olm.catalog = Catalog([*chain("alpha", *VERSIONS), *LEAPING.releases.values()])
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.2.0")
    with olm.running():
        wavegate("approve").ends(0, "alpha.v1.2.0 is running")
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    run = wavegate("approve").ends(3, "past the pin", "have an administrator apply wavegate's set-up")
    assert "add the rule" not in run.verdict
    assert wavegate.writes_but_events() == [("patch", "installplans")] * 2


def generations(olm):
    return max(each["spec"]["generation"] for each in olm.api.all("InstallPlan").values())


def test_beside_a_held_neighbour_each_hop_costs_one_plan(olm, steering):
    olm.catalog = Catalog([*chain("op", *VERSIONS, "1.3.0", "1.4.0"), *chain("other", *VERSIONS)])
    olm.install("op.v1.0.0", "other.v1.0.0")
    olm.pin("op", "op.v1.3.0")
    before = generations(olm)
    with olm.running():
        run = steering("approve", "op").ends(0, "op.v1.3.0 is running")
    approved = [each["spec"] for each in olm.api.all("InstallPlan").values() if each["spec"]["approved"]]
    # The deleted plan's generation is used again.
    assert sorted(each["generation"] for each in approved)[-3:] == [before, before + 1, before + 2]
    assert olm.approved()[1:] == [["op.v1.1.0"], ["op.v1.2.0"], ["op.v1.3.0"]]
    assert run.log.count("delete InstallPlan") == 1
    check_nothing_is_left(olm, op="op.v1.4.0", other="other.v1.1.0")


@pytest.mark.parametrize("fault", ["pull-backs-off", "cannot-be-pulled"])
def test_a_head_that_cannot_be_pulled_does_not_hold_up_the_pin(olm, steering, fault):
    olm.catalog = LEAPING.with_changed("op.v1.2.0", fault=fault)
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    with olm.running():
        steering("approve", "--grace=2").ends(0, "op.v1.1.0 is running")
    assert constraint.NAME not in olm.phases()


def test_no_route_is_not_blamed_on_a_neighbour_that_rests_with_an_offer(olm, steering):
    olm.catalog = Catalog([*chain("op", "1.0.0"), Release("op", "2.0.0", "op.v2.0.0"), *chain("other", *VERSIONS)])
    olm.install("op.v1.0.0", "other.v1.0.0")
    olm.pin("op", "op.v2.0.0")
    with olm.running():
        run = steering("approve", "op", "--grace=2").ends(3, "there is no route from op.v1.0.0 to op.v2.0.0")
    assert "other.v1.1.0" not in run.verdict
    check_nothing_is_left(olm, other="other.v1.1.0")


@pytest.mark.parametrize("withdrawn", [[], ["1.0.1"]], ids=["at once", "past a withdrawn version"])
def test_a_dead_end_that_olm_offers_is_not_entered(olm, steering, withdrawn):
    first, *middle = chain("op", "1.0.0", "1.1.0", "1.2.0", "1.2.1", "1.3.0")
    changes = [{}, {"skip_range": ("op.v1.0.0",)}, {"skipped": True}, {"skip_range": ("op.v1.1.0",)}]
    unused = [Release("op", each, f"op.v{each}", skipped=True) for each in withdrawn]
    olm.catalog = Catalog([first, *unused, *(each._replace(**own) for each, own in zip(middle, changes, strict=True))])
    olm.install("op.v1.0.0")
    assert olm.api.get("Subscription", "op")["status"]["currentCSV"] == "op.v1.2.0"
    olm.pin("op", "op.v1.3.0")
    with olm.running():
        steering("approve").ends(0, "op.v1.3.0 is running")
    assert olm.approved()[1:] == [["op.v1.1.0"], ["op.v1.3.0"]]
    check_nothing_is_left(olm)


@pytest.mark.parametrize("way", ["2026.4.1 2026.5.1 2.0.0 2.1.0", "0.0.3 0.1.2 0.0.5 2.1.0"])
def test_lower_numbers_are_stepped_through_beside_a_held_neighbour(olm, steering, way):
    first, *hops = way.split()
    olm.catalog = Catalog([*chain("op", first, *hops, "2.2.0"), *chain("other", *VERSIONS)])
    olm.install(f"op.v{first}", "other.v1.0.0")
    olm.pin("op", "op.v2.1.0")
    with olm.running():
        steering("approve", "op").ends(0, "op.v2.1.0 is running")
    assert olm.approved()[1:] == [[f"op.v{each}"] for each in hops]


def test_after_a_timeout_olm_is_woken_though_a_finalizer_holds_the_constraint_for_a_while(olm, steering):
    run = steered_as_far_as_the_deletion(olm, steering, "--timeout=4")
    olm.api.patch("ClusterServiceVersion", constraint.NAME, metadata={"finalizers": ["example.com/slow"]})
    eventually(lambda: "deletionTimestamp" in olm.api.get("ClusterServiceVersion", constraint.NAME)["metadata"], "lift")
    with pytest.raises(subprocess.TimeoutExpired):
        run.process.wait(timeout=4)
    olm.api.patch("ClusterServiceVersion", constraint.NAME, metadata={"finalizers": None})
    run.ends(5)
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


@pytest.mark.parametrize("settle", ["0", "3"])
def test_a_step_that_an_earlier_catalog_offered_is_planned_anew(olm, steering, settle):
    olm.catalog = Catalog(chain("op", "1.0.0", "1.1.0"))
    olm.install("op.v1.0.0")
    fixed = Release("op", "1.1.1", "op.v1.1.1", "op.v1.0.0")
    olm.catalog = Catalog([*olm.catalog.with_changed("op.v1.1.0", skipped=True).releases.values(), fixed])
    olm.publish("op")
    olm.pin("op", "op.v1.1.1")
    with olm.running():
        steering("approve", "--settle", settle).ends(0, "op.v1.1.1 is running")
    assert olm.approved()[1:] == [["op.v1.1.1"]]
