"""More namespaces than can be watched at once."""

from lab.cluster import shipped_rules
from lab.processes import eventually
from lab.stand_in import catalog, objects


def at_rest(olm):
    [release] = catalog.chain("solo", "1.0.0")
    olm.subscribe("solo", release.name)
    olm.api.set_status(
        "Subscription", "solo", installedCSV=release.name, currentCSV=release.name, lastUpdated=objects.now()
    )
    olm.api.add(objects.csv(release))
    olm.api.set_status("ClusterServiceVersion", release.name, phase="Succeeded")
    return f"{olm.api.namespace}/"


def test_twenty_are_read_together_where_that_is_allowed_and_none_is_lost_where_not(cluster, new_olm, admin, wavegate):
    names = [at_rest(new_olm()) for _ in range(20)]
    assert len(admin("approve", *names).ends(0).messages("pass")) == 20
    assert [resource for _, resource in admin.requests()].count("clusterserviceversions") < 10
    for name in names:
        cluster.grant(wavegate.namespace, wavegate.account, shipped_rules(), within=name[:-1])
    assert len(wavegate("approve", *names).ends(0).messages("pass")) == 20


def test_a_pin_that_changes_while_settling_counts_in_a_namespace_that_is_not_watched(new_olm, admin):
    everyone = [new_olm() for _ in range(20)]
    run = admin("approve", *map(at_rest, everyone), "--settle=4", "--grace=0")
    run.logs("allowing")
    for olm in (everyone[0], everyone[-1]):
        olm.pin("solo", "solo.v0.9.0")
        run.logs("git is behind")
    assert len(run.ends(3).messages("fail")) == 2


def test_a_namespace_behind_ten_that_are_stuck_is_still_served(new_olm, admin):
    *stuck, last = [new_olm() for _ in range(12)]
    last.subscribe("solo", "solo.v1.0.0")
    run = admin("approve", *(f"{each.api.namespace}/solo" for each in (*stuck, last)))
    run.logs("OLM has made no InstallPlan")
    last.settle()
    eventually(last.approved, "the approval")
    assert [verb for verb, _ in admin.requests()].count("watch") <= 50
