"""The patches and components that give Argo CD the health checks. The ArgoCD kind here accepts anything."""

import shutil

import pytest
import yaml

from lab import ROOT
from lab.stand_in import crds
from tests.support.gitops import built

KEYS = {
    "subscription-health": "resource.customizations.health.operators.coreos.com_Subscription",
    "application-health": "resource.customizations.health.argoproj.io_Application",
}
OWN_CHECKS = [{"group": "example.com", "kind": "Widget", "check": "return {}"}]
INSTANCE = {
    "apiVersion": "argoproj.io/v1beta1",
    "kind": "ArgoCD",
    "metadata": {"name": "team"},
    "spec": {"resourceHealthChecks": OWN_CHECKS, "extraConfig": {"own": "kept"}},
}
SETTINGS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": {"own": "kept"}}
WITH_CHECKS = {"own": "kept"} | {
    key: (ROOT / f"manifests/argocd/{name}.lua").read_text().rstrip() for name, key in KEYS.items()
}


def check(instance, settings):
    assert instance["spec"]["resourceHealthChecks"] == OWN_CHECKS
    for entries in (instance["spec"]["extraConfig"], settings["data"]):
        # kustomize drops a patch's last line break.
        assert {key: value.rstrip() for key, value in entries.items()} == WITH_CHECKS


@pytest.fixture
def kinds(cluster):
    for kind, version in (("ArgoCD", "v1beta1"), ("NotificationsConfiguration", "v1alpha1")):
        names = f"argoproj.io/{version}", f"{kind.lower()}s"
        cluster.api.add(crds.accepting_anything(kind, *names))
        crds.await_served(cluster.api, *names)


def test_the_patches_fit_an_instance_of_any_name_and_leave_the_rest_alone(cluster, olm, kinds):
    def patched(target, *files):
        for file in files:
            patch = f"--patch-file={ROOT}/manifests/argocd/{file}.yaml"
            result = cluster.kubectl("-n", olm.api.namespace, "patch", target, "--type=merge", patch, "-o=yaml")
        return yaml.safe_load(result)

    notifications = {"apiVersion": "argoproj.io/v1alpha1", "kind": "NotificationsConfiguration"}
    notifications |= {"metadata": {"name": "any"}, "spec": {"triggers": {"trigger.own": "kept"}}}
    documents = yaml.safe_dump_all([INSTANCE, SETTINGS, notifications])
    cluster.kubectl("-n", olm.api.namespace, "create", "-f", "-", stdin=documents)
    check(patched("argocd/team", *(f"{name}-argocd" for name in KEYS)), patched("configmap/argocd-cm", *KEYS))
    spec = patched("notificationsconfiguration/any", "notifications-argocd")["spec"]
    plain = yaml.safe_load((ROOT / "manifests/argocd/notifications.yaml").read_text())["data"]
    assert spec["triggers"] | spec["templates"] == plain | {"trigger.own": "kept"}


def test_so_do_the_components(tmp_path):
    shutil.copytree(ROOT / "kustomize/components", tmp_path / "components")
    other = SETTINGS | {"metadata": {"name": "argocd-cm-other"}}
    (tmp_path / "argo.yaml").write_text(yaml.safe_dump_all([INSTANCE, SETTINGS, other]))
    kustomization = {"resources": ["argo.yaml"], "components": [f"components/{name}" for name in KEYS]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    found = {each["metadata"]["name"]: each for each in yaml.safe_load_all(built(tmp_path))}
    check(found["team"], found["argocd-cm"])
    assert found["argocd-cm-other"] == other
