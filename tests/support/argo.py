"""One operator in a git repository of its own, deployed by a real Argo CD."""

import contextlib
import secrets
import shutil
import time

import yaml

from lab import ROOT, application, argocd, gitops
from lab.application import Application, Repository
from lab.processes import eventually
from lab.stand_in import objects
from lab.stand_in.catalog import Catalog, chain
from tests.support.shared import real_olm_crds
from tests.support.specs import PASSING, preflight

WAVE = "argocd.argoproj.io/sync-wave"
_RELEASES = [*chain("op", "1.0.0", "1.0.1", "1.0.2", "1.0.3"), *chain("neighbour", "1.0.0")]
CATALOG = Catalog(_RELEASES).with_changed("op.v1.0.2", fault="crashes")
QUICK = {"WAVEGATE_STEADY": "2", "WAVEGATE_SETTLE": "2", "WAVEGATE_GRACE": "20", "WAVEGATE_TIMEOUT": "60"}


@contextlib.contextmanager
def whole_argo_cd(folder, catalog=CATALOG, **options):
    """With OpenShift GitOps' default roles, and the set-up. OLM and the kubelet are stand-ins."""
    started = gitops.whole_cluster(folder, catalog, real_crds=real_olm_crds(), as_openshift_gitops=True, **options)
    with started as (cluster, jobs):
        cluster.kubectl("apply", "-k", ROOT / "kustomize/cluster/kubernetes")
        cluster.jobs = jobs
        yield cluster


class Site:
    """By default it uses the README's component, with preflights, and the Namespace and an operand in other waves."""

    def __init__(self, cluster, folder, *, one_wave=False, **policy):
        self.cluster = cluster
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.api = cluster.api.within(self.namespace)
        self.repository = Repository(folder)
        self.folder = folder / "app"
        self.folder.mkdir()
        self.app = Application(cluster.api, self.namespace)
        self.policy = policy
        self.one_wave = one_wave
        self.pin = "op.v1.0.0"
        self.image = "registry.example.com/wavegate:1"
        self.analyzer = PASSING
        self.variables = {}
        self.deadline = 3000
        for name in ("base", "components", "internal"):
            shutil.copytree(ROOT / "kustomize" / name, folder / "wavegate" / name)
        if one_wave:
            cluster.api.add(self.namespace_manifest())
            eventually(lambda: self.api.all("RoleBinding"), "the label to act")

    def namespace_manifest(self):
        labels = {"argocd.argoproj.io/managed-by": "openshift-gitops"}
        metadata = {"name": self.namespace, "labels": labels, "annotations": {WAVE: "-1"}}
        return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}

    def operator(self, **annotations):
        def olm(version, kind, spec, **metadata):
            metadata |= {"name": "op", "namespace": self.namespace}
            return {"apiVersion": f"operators.coreos.com/{version}", "kind": kind, "metadata": metadata, "spec": spec}

        spec = objects.subscription_spec("op", self.pin)
        marked = {"annotations": annotations} if annotations else {}
        found = [olm("v1", "OperatorGroup", {}), olm("v1alpha1", "Subscription", spec, **marked)]
        if self.one_wave:
            return found
        found[0]["metadata"]["annotations"] = {WAVE: "-1"}
        metadata = {"name": "operand", "namespace": self.namespace, "annotations": {WAVE: "1"}}
        operand = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"for": self.pin}}
        return [self.namespace_manifest(), *found, operand]

    def job_patch(self):
        env = [{"name": name, "value": value} for name, value in (QUICK | self.variables).items()]
        pod = {"spec": {"containers": [{"name": "wavegate", "env": env}]}}
        spec = {"activeDeadlineSeconds": self.deadline, "template": pod}
        patch = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "any"}, "spec": spec}
        return {"target": {"kind": "Job"}, "patch": yaml.safe_dump(patch)}

    def image_entry(self):
        name, tag = self.image.split(":")
        return {"name": "wavegate", "newName": name, "newTag": tag}

    def put(self, name, *documents):
        (self.folder / name).write_text(yaml.safe_dump_all(documents))

    def write(self):
        self.put("operator.yaml", *self.operator())
        (self.folder / "preflight.yaml").write_text(preflight(self.analyzer))
        components = ("approve", "preflights-from-configmap")
        kustomization = {
            "resources": ["operator.yaml"],
            "configMapGenerator": [{"name": "wavegate-preflights", "files": ["preflight.yaml"]}],
            "components": [f"../wavegate/components/{each}" for each in components],
            "images": [self.image_entry()],
            "patches": [self.job_patch()],
        }
        self.put("kustomization.yaml", kustomization)

    def manifest(self):
        return application.manifest(self.namespace, self.repository, "app", self.namespace, **self.policy)

    def push(self, **changes):
        """Commit, and tell Argo CD as a webhook would. Nobody presses anything."""
        for name, value in changes.items():
            assert hasattr(self, name)
            setattr(self, name, value)
        self.write()
        self.revision = self.repository.commit()
        self.app.seen.clear()
        if self.app.exists():
            self.app.refresh()
        else:
            self.app.create(self.manifest())

    def ends(self, phase, health):
        """Wait for the sync of the last commit to end, and then for the health to follow."""
        state = self.app.until(lambda each: each.has_synced(self.revision) or each.problem, "the sync to end")
        assert (state.phase, state.problem) == (phase, ""), state
        sync = "Synced" if phase == "Succeeded" else state.sync
        return self.app.until(lambda each: (each.sync, each.health) == (sync, health), health, seconds=40)

    def passes(self, **changes):
        self.push(**changes)
        return self.ends_green()

    def ends_green(self):
        state = self.ends("Succeeded", "Healthy")
        assert self.running() == [self.pin], self.running()
        return state

    def fails(self, *fragments, **changes):
        """The verdict is in the health message and in the sync result."""
        self.push(**changes)
        state = self.ends("Failed", "Degraded")
        for fragment in fragments:
            assert fragment in state.messages["op"], state
        assert f"Subscription op: {state.messages['op']}" in state.results, state
        assert not self.was_green(), self.app.seen
        return state

    def was_green(self):
        return any(each.is_green and each.revision == self.revision for each in self.app.seen)

    def running(self):
        csvs = self.api.all("ClusterServiceVersion")
        return [name for name, csv in csvs.items() if csv.get("status", {}).get("phase") == "Succeeded"]

    def hook_writes(self):
        entries = self.cluster.requests_by(self.namespace, "wavegate-op")
        return [each["requestURI"] for each in entries if each["verb"] not in ("get", "list", "watch")]

    def let_minutes_pass(self, minutes):
        """The health check's only clock is the time of the Subscription's last edit."""
        entries = self.api.get("Subscription", "op")["metadata"]["managedFields"]
        then = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - minutes * 60))
        # The API server ignores a change of times alone.
        entries.append(entries[0] | {"manager": f"clock-{minutes}", "operation": "Update"})
        self.api.patch("Subscription", "op", metadata={"managedFields": [each | {"time": then} for each in entries]})
        self.app.refresh()

    def remove(self):
        if self.app.exists():
            self.cluster.api.within(argocd.NAMESPACE).delete("Application", self.app.name)
        for name in self.api.all("Subscription"):
            self.api.delete("Subscription", name)
