"""Green means that the operator's pods stay up. The API server is real; OLM and the kubelet are stand-ins."""

import pytest

from lab.cluster import shipped_rules
from lab.stand_in import pods
from lab.stand_in.catalog import Catalog, chain

LONG_AGO = "2020-01-01T00:00:00Z"


@pytest.mark.parametrize("installed", [[], ["1.0.0"]], ids=["first install", "upgrade"])
def test_an_operator_that_keeps_crashing_is_not_running_in_this_run_or_the_next(olm, wavegate, installed):
    olm.catalog, olm.starts_pods = Catalog(chain("op", *installed, "1.1.0", fault="crashes")), True
    if installed:
        olm.install("op.v1.0.0")
        olm.pin("op", "op.v1.1.0")
    else:
        olm.subscribe("op", "op.v1.1.0")
    with olm.running():
        for seconds in (12, 5):
            run = wavegate("approve", "--steady=3.5", f"--timeout={seconds}")
            run.ends(5, "pod op.v1.1.0-pod", "exit code 1", "restart")
    assert olm.phases() == {"op.v1.1.0": "Succeeded"}


def test_an_operator_that_stays_up_is_done_after_steady(olm, wavegate):
    olm.starts_pods = True
    olm.subscribe("solo", "solo.v1.0.0")
    with olm.running():
        assert "making sure that it stays up" in wavegate("approve", "--steady=1").ends(0, "is running").log


def test_a_rerun_asks_once_for_the_pods_of_all_and_minds_only_their_own(olm, wavegate):
    olm.install("gamma.v0.2.0", "solo.v1.0.0")
    pods.create(olm.api, "gamma", "restarted-once", pods.started(LONG_AGO, restarts=4))
    pods.create(olm.api, "solo", "healthy", pods.started(LONG_AGO))
    for name in ("operand", "evicted"):
        pods.create(olm.api, "solo-operand" if name == "operand" else "solo", name, pods.backing_off(9))
    olm.api.patch("Pod", "operand", metadata={"labels": {"app": "solo"}})
    olm.api.set_status("Pod", "evicted", phase="Failed")
    assert "waiting" not in wavegate("approve", "--steady=1h").ends(0).log
    assert wavegate.requests().count(("list", "pods")) == 1

    olm.api.set_status("Pod", "healthy", containerStatuses=[pods.backing_off(2)])
    # On a busy machine, the first look alone can take over a second.
    wavegate("approve", "--timeout=4").ends(5, "pod healthy is crashing: CrashLoopBackOff, 2 restarts")


def test_pods_that_may_not_be_listed_are_said_to_be_unchecked(olm, with_role):
    olm.install("solo.v1.0.0")
    without_pods = with_role([rule for rule in shipped_rules() if rule["resources"] != ["pods"]])
    without_pods("approve", "--fail-on-warn").ends(0, "its pods were not checked: may not list pods")
