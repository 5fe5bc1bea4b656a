"""--replan and --steer against a real API server, under exactly their rights, with the stand-in for OLM."""

import json
import signal

import pytest
import yaml

from lab.cluster import shipped_rules
from lab.processes import eventually
from lab.proxy import proxy
from lab.stand_in import constraint
from lab.stand_in.catalog import Catalog, Release, chain, leaping
from tests.cluster.test_changes_in_git import FORKED, change_the_channel, withdraw_the_offer
from wavegate.steps.approve import permissions

VERSIONS = ("1.0.0", "1.1.0", "1.2.0")
LEAPING = Catalog([*leaping("op", *VERSIONS), *leaping("other", *VERSIONS)])


@pytest.fixture
def replanning(with_role):
    return with_role([*shipped_rules(), *(yaml.safe_load(each.rule) for each in permissions.REPLAN)])


@pytest.fixture
def steering(with_role):
    return with_role([*shipped_rules(), *(yaml.safe_load(each.rule) for each in permissions.STEER)])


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
def test_replan_takes_a_changed_channel_catalog_or_source_through(olm, replanning, change):
    olm.catalog = FORKED
    olm.install("op.v1.0.0")
    change(olm)
    replanning("approve", "--grace=0").ends(3, "add the replan component (WAVEGATE_REPLAN=true)")
    assert replanning.writes_but_events() == []
    with olm.running():
        replanning("approve", "--replan").ends(0, "is running")
    assert replanning.writes_but_events() == [("delete", "installplans"), ("patch", "installplans")]


def test_replan_gives_up_on_an_olm_that_plans_the_same_again(olm, replanning):
    olm.install("alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.2.0")
    with olm.running():
        replanning("approve", "--replan", "--grace=2").ends(3, "lies between")
    assert replanning.writes_but_events() == [("delete", "installplans")]


def test_a_pin_that_olm_would_jump_past_is_reached_and_a_rerun_costs_nothing(olm, steering, wavegate):
    past_the_pin(olm)
    steering("approve", "--grace=0").ends(3, "add the steer component")
    steering("approve", "--steer", "--dry-run").ends(0, "would create CSV wavegate-constraint", "op at 1.1.0")
    assert steering.writes_but_events() == []
    with olm.running():
        steering("approve", "--steer").ends(0, "op.v1.1.0 is running")
    assert olm.approved() == [["op.v1.0.0"], ["op.v1.1.0"]]
    check_nothing_is_left(olm, op="op.v1.2.0")
    wavegate("approve", "--steer").ends(0)
    assert [verb for verb, _ in wavegate.requests()] == ["list"] * 6


def test_a_pin_is_told_from_its_rebuild(olm, steering):
    rebuild = Release("op", "1.1.0+0.1714688890.p", "op.v1.1.0-0.1714688890.p", "op.v1.1.0", skip_range=("op.v1.0.0",))
    olm.catalog = Catalog([*chain("op", "1.0.0", "1.1.0"), rebuild])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    with olm.running():
        steering("approve", "--steer").ends(0, "op.v1.1.0 is running")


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
            steering("approve", "--steer").ends(0, f"{pin} is running")
    assert olm.approved() == [[name] for name in names[:3]]


def test_with_step_each_hop_is_steered(olm, steering):
    *earlier, head = chain("op", *VERSIONS, "1.3.0")
    olm.catalog = Catalog([*earlier, head._replace(skip_range=tuple(each.name for each in earlier))])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.2.0")
    with olm.running():
        steering("approve", "--steer", "--step").ends(0, "op.v1.2.0 is running")
    assert olm.approved() == [["op.v1.0.0"], ["op.v1.1.0"], ["op.v1.2.0"]]
    check_nothing_is_left(olm, op="op.v1.3.0")


def test_one_operator_moves_while_openshifts_own_stays(olm, steering):
    past_the_pin(olm, "other.v1.0.0")
    olm.pin("op", "op.v1.2.0")
    olm.api.patch("Subscription", "other", metadata={"annotations": {"ingress.operator.openshift.io/owned": ""}})
    with olm.running():
        steering("approve", "--steer").ends(0, "op.v1.2.0 is running", "other.v1.0.0 is running")
    assert olm.phases() == {"op.v1.2.0": "Succeeded", "other.v1.0.0": "Succeeded"}
    check_nothing_is_left(olm, other="other.v1.2.0")


@pytest.mark.parametrize("hooks", [["op", "other"], ["op", "op"]], ids=["neighbours", "twins"])
def test_two_hooks_steering_one_namespace_both_finish(olm, steering, hooks):
    past_the_pin(olm, "other.v1.0.0")
    olm.pin("other", "other.v1.1.0" if "other" in hooks else "other.v1.0.0")
    with olm.running():
        for run, name in [(steering("approve", "--steer", name), name) for name in hooks]:
            run.ends(0, f"{name}.v1.1.0 is running")
    assert sorted(olm.approved()[1:]) == [[f"{name}.v1.1.0"] for name in sorted(set(hooks))]
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_with_no_route_the_namespace_ends_as_it_began(olm, steering):
    olm.catalog = Catalog([Release("op", "1.0.5", "op.v1.0.5"), *LEAPING.releases.values()])
    olm.install("op.v1.0.0", "other.v1.0.0")
    olm.pin("op", "op.v1.0.5")
    with olm.running():
        steering("approve", "--steer", "op").ends(3, "there is no route from op.v1.0.0 to op.v1.0.5")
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
        steering("approve", "--steer").ends(0)
    assert olm.approved()[1:] == [["helper.v3.1.0", "op.v1.1.0"]]
    assert list(olm.api.get("Subscription", "helper-stable-lab-olm")["metadata"]["annotations"]) == [
        "wavegate/generated-by"
    ]


def steered_as_far_as_the_deletion(olm, steering, *flags):
    past_the_pin(olm, "other.v1.0.0")
    run = steering("approve", "--steer", "op", *flags)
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
        steering("approve", "--steer", "op").ends(0, "op.v1.1.0 is running")
    assert olm.phases() == {"op.v1.1.0": "Succeeded", "other.v1.0.0": "Succeeded"}
    check_nothing_is_left(olm, op="op.v1.2.0", other="other.v1.2.0")


def test_a_plan_that_is_approved_just_before_its_deletion_stays(cluster, olm, replanning):
    olm.subscribe("gamma", "gamma.v0.1.0")
    olm.settle()
    olm.pin("gamma", "gamma.v0.2.0")

    def approve_first(request):
        if request.method == "DELETE":
            olm.approve("gamma.v0.1.0")

    with proxy(cluster, approve_first, lambda _: None) as through:
        replanning("approve", "--replan", "--timeout=3", **through).ends(5, "is installing gamma.v0.1.0")
    assert olm.approved() == [["gamma.v0.1.0"]]


def test_the_hooks_pod_owns_the_constraint(cluster, olm, steering):
    past_the_pin(olm)
    pod = olm.api.create(
        "Pod", "hook", spec={"serviceAccountName": steering.account, "containers": [{"name": "a", "image": "a"}]}
    )
    bound = {"spec": {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": "hook"}}}
    token = olm.api.call("POST", olm.api.path("ServiceAccount", steering.account, "token"), bound)["status"]["token"]
    (cluster.pod_credentials(steering.namespace, steering.account) / "token").write_text(token)
    steering("approve", "--steer")
    made = eventually(lambda: olm.api.all("ClusterServiceVersion").get(constraint.NAME), "the constraint")
    assert [each["uid"] for each in made["metadata"]["ownerReferences"]] == [pod["metadata"]["uid"]]
    assert "image" not in json.dumps(made["spec"])


def test_without_the_rights_it_names_the_rule_limited_to_the_one_csv(olm, replanning):
    past_the_pin(olm)
    replanning("approve", "--steer").ends(3, "resourceNames: [wavegate-constraint]")
    assert len(olm.api.all("InstallPlan")) == 2
