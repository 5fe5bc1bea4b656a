"""Real Subscriptions, each in a namespace of its own, in one run."""

from lab.cluster import shipped_rules
from lab.processes import eventually
from lab.stand_in.catalog import Catalog, Release
from tests.support.shared import real_subscriptions


def test_one_run_brings_all_of_them_to_their_pins_and_no_further(cluster, new_olm, wavegate):
    cluster.grant(wavegate.namespace, wavegate.account, shipped_rules(), cluster_wide=True)
    stand_ins, names, wanted = [], [], []
    for manifest in real_subscriptions():
        olm, name, spec = new_olm(), manifest["metadata"]["name"], manifest["spec"]
        # Only the catalog is the stand-in's.
        spec |= {"source": "lab", "sourceNamespace": "olm"}
        first = Release(spec["name"], "1.0.0", spec.get("startingCSV", f"{spec['name'].lower()}.v1.0.0"))
        pinned = spec.get("installPlanApproval") == "Manual" and "startingCSV" in spec
        lookalike = Release(spec["name"], "1.0.1", f"{first.name}0", first.name)
        releases = [first, lookalike] if pinned else [first]
        olm.catalog = Catalog(each._replace(channels=(spec.get("channel", "stable"),)) for each in releases)
        olm.api.create("Subscription", name, spec=spec)
        olm.settle()
        stand_ins.append(olm)
        names.append(f"{olm.api.namespace}/{name}")
        wanted.append({first.name: "Succeeded"})

    run = wavegate("approve", *names, "--allow-unpinned", "--timeout=3m")
    manual = [olm for olm in stand_ins if not olm.phases()]
    for olm in manual:
        eventually(olm.approved, "an approval")
        olm.settle()
    run.ends(0)
    assert [olm.phases() for olm in stand_ins] == wanted
    assert wavegate.writes().count(("patch", "installplans")) == len(manual) == 29
