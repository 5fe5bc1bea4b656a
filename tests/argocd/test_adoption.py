"""Operators that were installed by hand come under a real Argo CD, and one waits for OpenShift's health."""

import json

import pytest

from lab import application
from lab.application import Application, Repository
from lab.processes import eventually
from lab.stand_in import crds, objects
from tests.support.argo import Site
from tests.support.gitops import init_folder, lint, run


def what_runs(apis):
    found = (csv for api in apis for csv in api.all("ClusterServiceVersion").values())
    return sorted((each["metadata"]["uid"], each.get("status", {}).get("phase", "")) for each in found)


@pytest.mark.parametrize("options", [[], ["ServerSideApply=true"]], ids=["client-side", "server-side"])
def test_the_first_sync_after_adopt_is_green_and_changes_no_operator(cluster, tmp_path, options):
    api = cluster.new_namespace(f"by-hand-{len(options)}")
    api.create("OperatorGroup", "by-hand-x7k2p", spec={})
    env = {"env": [{"name": "API_TOKEN", "value": "sesame"}]}
    api.create(
        "Subscription", "neighbour", spec=objects.subscription_spec("neighbour", approval="Automatic") | {"config": env}
    )
    eventually(lambda: [each[1] for each in what_runs([api])] == ["Succeeded"], "the Automatic one to run")
    api.create("Subscription", "op", spec=objects.subscription_spec("op", "op.v1.0.0"))
    plan = eventually(lambda: api.get("Subscription", "op").get("status", {}).get("installPlanRef"), "a plan")
    eventually(lambda: api.get("InstallPlan", plan["name"]).get("status", {}).get("phase"), "its phase")
    api.patch("InstallPlan", plan["name"], spec={"approved": True})
    eventually(lambda: [each[1] for each in what_runs([api])] == ["Succeeded"] * 2, "both to run")
    eventually(lambda: api.get("Subscription", "op")["status"].get("currentCSV") == "op.v1.0.1", "the next offer")
    before = what_runs([api])

    repository = Repository(tmp_path / "repository")
    init_folder(repository.folder / "wavegate")
    flags = ["-n", api.namespace, "--kubeconfig", cluster.kubeconfig, "--write", "--format=json"]
    assert json.loads(run(repository.folder, "adopt", "operators", *flags, code=0).stdout)["written"]
    assert lint(repository.folder, images=True) == []
    revision, app = repository.commit(), Application(cluster.api, api.namespace)
    app.create(application.manifest(api.namespace, repository, "operators", syncOptions=options))
    state = app.until(lambda each: each.has_synced(revision) or each.problem, "the sync to end")
    assert (state.phase, state.problem) == ("Succeeded", ""), state
    app.until(lambda each: each.is_green, "green", seconds=40)
    assert (what_runs([api]), list(api.all("OperatorGroup"))) == (before, ["by-hand-x7k2p"])
    spec = api.get("Subscription", "neighbour")["spec"]
    assert (spec["installPlanApproval"], spec["config"]) == ("Manual", env)


class Careful(Site):
    def write(self):
        self.put("operator.yaml", *self.operator())
        components = [f"../wavegate/components/{each}" for each in ("approve", "openshift-health")]
        own = {"components": components, "images": [self.image_entry()], "patches": [self.job_patch()]}
        self.put("kustomization.yaml", {"resources": ["operator.yaml"], **own})


def test_the_component_for_openshifts_health_holds_an_approval(cluster, new_site):
    site = new_site(Careful)
    with crds.with_a_degraded_operator(cluster.api) as cure:
        site.fails("image-registry (StorageError: the bucket is gone)", variables={"WAVEGATE_TIMEOUT": "20"})
        assert (site.running(), lint(site.repository.folder, "app")) == ([], [])
        cure()
        site.variables = {}
        site.passes(pin="op.v1.0.1")
