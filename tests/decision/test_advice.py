"""Advice fits the state that it is given in."""

import pytest

from tests.support.scenes import (
    GRACE,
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
    said,
    scene,
    sub,
)  # fmt: skip
from wavegate.steps.approve.decision.snapshot import Copy, Pod

A10, A11, A111, A20 = "a.v1.0.0", "a.v1.1.0", "a.v1.1.1", "a.v2.0.0"
B1, D1, D2 = "b.v0.1.0", "d.v1.0.0", "d.v1.1.0"
UNPACKING = {"BundleUnpacking": ("UnpackingInProgress", "")}
UNPACK_FAILED = {"BundleUnpackFailed": ("BundleUnpackFailed", "DeadlineExceeded. Auto-retry soon: run `kubectl get`")}
UNRESOLVED = {"ResolutionFailed": ("ConstraintsNotSatisfiable", "no operators found from catalog lab")}
HALF_DONE = csv(A10, "Replacing"), csv(A11, "Installing", A10, created_at=1000)
NO_IMAGE = {A11: [Pod("a-1", not_starting="is waiting: ImagePullBackOff")]}
REINSTALL = f"delete subscription.operators.coreos.com a && kubectl -n ns delete clusterserviceversion {A11} {A10}"


def unreferenced(name):
    message = f"clusterserviceversion {name} exists and is not referenced by a subscription"
    return {"ResolutionFailed": ("ConstraintsNotSatisfiable", message)}


@pytest.mark.parametrize("conditions", [UNPACKING | UNPACK_FAILED, UNPACK_FAILED | UNPACKING])
def test_a_failed_unpack_outranks_one_in_progress(conditions):
    snapshot = scene(sub("a", A10, conditions=conditions), sub("b", B1, conditions=UNPACKING))
    check_refused_after_grace(snapshot, "could not unpack", "DeadlineExceeded;", "kubectl -n olm delete job")
    assert {each.answer for each in in_the_end(snapshot).findings.values()} == {"refuse"}


def test_a_failed_resolution_outranks_an_unpack_unless_it_is_left_from_before():
    check_refused_after_grace(scene(sub("a", A10, conditions=UNPACKING | UNRESOLVED)), "cannot resolve")
    left_over = scene(sub("a", A10, conditions=UNRESOLVED | UNPACKING), channels={"a": channel(A10)})
    check(in_the_end(left_over), "wait", "is unpacking")
    check_refused_promptly(left_over._replace(channels={"a": channel(A11)}), "not in the channel")


def test_a_half_done_upgrade_names_the_stuck_csv_and_takes_both_csvs_away():
    snapshot = scene(sub("a", A111, A11, conditions=unreferenced(A10)), *HALF_DONE, pods=NO_IMAGE, taken_at=1001)
    check_refused_after_grace(snapshot, f"CSV {A11} is Installing", "ImagePullBackOff", "which stops it", REINSTALL)
    check_refused_promptly(snapshot._replace(taken_at=1000 + GRACE), REINSTALL)


def test_a_neighbours_half_done_upgrade_is_named_and_its_subscription_spared():
    objects = sub("b", B1, conditions=unreferenced(A10)), sub("a", A11, A11), *HALF_DONE
    decision = in_the_end(scene(*objects, names=("b",)))
    check(decision, "refuse", f"CSV {A11} is Installing", f"stops the operator until {A11} runs")
    assert said(decision).endswith(f"kubectl -n ns delete clusterserviceversion {A10} --ignore-not-found")


@pytest.mark.parametrize(
    ("csvs", "pods"), [(HALF_DONE, NO_IMAGE), ((csv(A11, replaces=A10),), {A11: [Pod("a-1", down=True)]})]
)
def test_a_reverted_pin_is_told_the_way_back_and_not_to_pin_the_broken_version(csvs, pods):
    decision = at_once(scene(sub("a", A10, A11), *csvs, pods=pods))
    check(decision, "refuse", f"{A11} is broken", f"to get back to {A10}", f"delete clusterserviceversion {A11}")
    assert "set startingCSV" not in said(decision)


def test_there_is_no_way_back_to_a_version_that_has_left_the_channel():
    decision = at_once(scene(sub("a", A10, A11), *HALF_DONE, pods=NO_IMAGE, channels={"a": channel(A11)}))
    check(decision, "refuse", "not in the channel")
    assert "kubectl" not in said(decision)


def test_deleting_the_broken_csv_by_hand_leaves_the_old_one_to_be_deleted_too():
    snapshot = scene(sub("a", A111, A11, A11, "p"), csv(A10, "Replacing"), plan("p", A11, phase="Complete"))
    check(in_the_end(snapshot), "refuse", f"a && kubectl -n ns delete clusterserviceversion {A10}")


@pytest.mark.parametrize("pin", [A11, A20])
def test_a_dangling_reference_is_cleared_and_nothing_is_deleted(pin):
    snapshot = scene(sub("a", pin, A10, A11, "gone"), csv(A10))
    check_refused_promptly(snapshot, "leaves the operator running", "--subresource=status")
    assert "delete" not in said(in_the_end(snapshot))


def test_a_reference_that_olm_is_about_to_clear_keeps_its_grace():
    about_to = sub("a", A11, A10, A11, "gone", conditions={"InstallPlanPending": ("RequiresApproval", "")})
    check_refused_after_grace(scene(about_to, csv(A10)), "no longer exists")


def test_a_generated_subscription_that_lost_its_plan_is_named():
    lost = sub("d", D1, D1, "", manual=False, generated=True, generated_by="gone")
    check_refused_promptly(scene(sub("a", A10), lost, csv(D1)), "generated Subscription d", "d olm.generated-by-")


def test_a_dependency_that_is_not_claimed_yet_is_no_orphan():
    generated = sub("d-stable", D1, manual=False, generated=True, package="d")
    decision = in_the_end(scene(sub("a", A10, conditions=unreferenced(D1)), generated, csv(D1)))
    assert "orphan" not in said(decision)
    assert "kubectl" not in said(decision)
    coming = plan("q", D1, phase="Installing")
    needy = sub("a", A10, current=A10, plan="p"), plan("p", bundle(A10, requires=["d"]), D2)
    assert "kubectl" not in said(in_the_end(scene(*needy, coming, csv(D1))))


@pytest.mark.parametrize("serving", [A10, A11, A20])
def test_a_first_install_is_refused_where_the_package_serves_from_another_namespace(serving):
    objects = sub("a", A11, current=A11, plan="p"), plan("p", A11)
    check_refused_promptly(scene(*objects, copies=[Copy(bundle(serving), "global")]), serving, "namespace global")
    assert approved(at_once(scene(*objects, copies=[Copy(bundle(B1), "global")]))) == "p"


def test_so_is_a_dependency_and_an_upgrade_whose_crds_are_older():
    needy = sub("a", A10, current=A10, plan="p"), plan("p", bundle(A10, requires=["d"]), D1)
    check_refused_promptly(scene(*needy, copies=[Copy(bundle(D2), "global")]), D2)
    upgrade = sub("a", A11, A10, A11, "p"), csv(A10), plan("p", A11)
    check_refused_promptly(scene(*upgrade, copies=[Copy(bundle(A20), "global")]), A20)
    assert approved(at_once(scene(*upgrade, copies=[Copy(bundle("a.v0.9.0"), "global")]))) == "p"


def test_a_copy_that_olm_takes_for_the_operator_is_not_called_a_deleted_csv():
    check_refused_promptly(scene(sub("a", A10, A10), copies=[Copy(bundle(A10), "global")]), "from namespace global")


def behind_its_dependency(requires=("d",), **fields):
    dependency = sub("d", D1, D1, D2, "p", manual=False)._replace(**fields)
    objects = sub("a", A20, A10), csv(A10, requires=requires), dependency, csv(D1), plan("p", D2)
    return scene(*objects, names=("a",), channels={"a": channel(A20, A10)})


def test_a_dependency_that_has_to_move_first_is_approved_and_waited_for():
    snapshot = behind_its_dependency()
    assert approved(at_once(snapshot)) == "p"
    moving = snapshot._replace(plans={"p": plan("p", D2, phase="Installing")})
    check(in_the_end(moving), "wait", f"is installing {D2}")
    check(Timeline(rehearsed={D2: "p"}).at(0, snapshot), "done", "would approve InstallPlan p")


@pytest.mark.parametrize(
    "snapshot",
    [
        behind_its_dependency(requires=()),
        behind_its_dependency(manual=True),
        behind_its_dependency()._replace(channels={}),
        behind_its_dependency()._replace(request=scene(names=("a",), automatic_neighbours="refuse").request),
    ],
    ids=["no known dependency", "pinned", "channel unknown", "refused by policy"],
)
def test_otherwise_it_is_named(snapshot):
    check_refused_after_grace(snapshot, D2, "InstallPlan p")


def test_no_dependency_is_moved_for_a_mistyped_pin():
    check_refused_promptly(behind_its_dependency()._replace(channels={"a": channel(A10)}), "not in the channel")


def test_a_neighbour_that_a_controller_keeps_is_not_to_be_edited():
    mesh = sub("d", D1, D1, D2, "p", managed_by="OpenShift's ingress operator")
    snapshot = scene(sub("a", A10, current=A10, plan="p"), mesh, csv(D1), plan("p", A10, D2))
    check_refused_promptly(snapshot, "belongs to OpenShift's ingress operator", "a namespace of its own")
    assert "set startingCSV" not in said(in_the_end(snapshot))


def test_a_misspelt_manual_is_refused_named_or_not_and_is_never_moved_as_a_neighbour():
    misspelt = sub("d", D1, D1, D2, "p", manual=False, misspelt_approval="has 'manual'")
    objects = sub("a", A10, current=A10, plan="p"), misspelt, csv(D1), plan("p", A10, D2)
    check_refused_promptly(scene(*objects), "it has 'manual'")
    check_refused_promptly(scene(*objects, names=("d",)), "it has 'manual'")
    check_refused_after_grace(scene(*objects, names=("a",)), "Subscription d, which has 'manual'")
