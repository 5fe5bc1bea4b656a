"""Each way of making a hook but the component, which the other tests use, under a real Argo CD."""

import shutil

import pytest
import yaml

from lab import ROOT
from lab.processes import run
from lab.stand_in import objects
from lab.tools import tool
from tests.support.argo import Site
from tests.support.gitops import bash_approver, built, lint
from tests.support.gitops import run as wavegate
from tests.support.specs import preflight


class Base(Site):
    def marked(self):
        return self.operator(**{"wavegate/hooked": "true", "wavegate/image": self.image})

    def kustomization(self, *resources, **fields):
        content = {"resources": ["operator.yaml", *resources], "patches": [self.job_patch()], **fields}
        self.put("kustomization.yaml", content)

    def write(self):
        self.put("operator.yaml", *self.marked())
        self.kustomization("../wavegate/base", namespace=self.namespace, images=[self.image_entry()])

    def deployed(self):
        return built(self.folder)


class Render(Base):
    def write(self):
        self.put("operator.yaml", *self.marked())
        (self.folder / "spec.yaml").write_text(preflight(self.analyzer))
        hook = wavegate(self.folder, "render", "operator.yaml", "spec.yaml", f"--image={self.image}", code=0)
        (self.folder / "hook.yaml").write_text(hook.stdout)
        self.kustomization("hook.yaml")


class Migrate(Base):
    """With two Subscriptions, which it moves into a folder each."""

    def write(self):
        *others, subscription = self.operator()
        neighbour = subscription | {"metadata": subscription["metadata"] | {"name": "neighbour"}}
        neighbour["spec"] = objects.subscription_spec("neighbour", "neighbour.v1.0.0")
        if not (self.folder / "kustomization.yaml").exists():
            self.put("operator.yaml", *others, subscription, neighbour)
            (self.folder / "approver.yaml").write_text(bash_approver("op", self.namespace))
            self.put("kustomization.yaml", {"resources": ["operator.yaml", "approver.yaml"]})
            wavegate(self.repository.folder, "init", "wavegate", f"--image={self.image}", code=0)
            wavegate(self.repository.folder, "migrate", "app", "--write", code=0)
            wavegate(self.repository.folder, "hook", "app", "--write", code=0)
        [moved] = [each for each in (self.folder / "op").iterdir() if each.name != "kustomization.yaml"]
        moved.write_text(yaml.safe_dump(subscription))
        assert "approver.yaml" not in (self.folder / "kustomization.yaml").read_text()

    def running(self):
        return [each for each in super().running() if each.startswith("op.")]


class Chart(Base):
    def write(self):
        shutil.copytree(ROOT / "charts/wavegate", self.folder / "charts/wavegate", dirs_exist_ok=True)
        (self.folder / "templates").mkdir(exist_ok=True)
        self.put("templates/operator.yaml", *self.marked())
        self.put("Chart.yaml", {"apiVersion": "v2", "name": "op", "version": "1.0.0"})
        approver = {"enabled": True, "subscriptions": ["op"], "expect": {"op": self.pin}, "catalogNamespace": "olm"}
        self.put("values.yaml", {"wavegate": {"image": self.image, "approver": approver}})

    def deployed(self):
        return run(tool("helm"), "template", "op", self.folder, f"--namespace={self.namespace}")


@pytest.mark.parametrize("way", [Base, Render, Migrate, Chart])
def test_a_refusal_is_degraded_and_its_cure_is_green(new_site, way):
    site = new_site(way, one_wave=True)
    site.fails("the pin is not in the channel", pin="op.v1.0.9")
    assert [each for each in lint(site.folder, "-", stdin=site.deployed()) if each[0] == "fail"] == []
    site.passes(pin="op.v1.0.0")


class Reader(Site):
    """With a check that lists a cluster-wide kind, and a `namespace:` line in place of the Subscription's own."""

    def write(self):
        super().write()
        own = yaml.safe_load((self.folder / "kustomization.yaml").read_text())
        own["components"].append("../wavegate/components/cluster-reader")
        self.put("kustomization.yaml", own | {"namespace": self.namespace})
        self.put("operator.yaml", *(each | {"metadata": {"name": "op"}} for each in self.operator()))


def test_the_cluster_reader_is_granted_beside_a_namespace_line(new_site):
    site = new_site(Reader, one_wave=True)
    site.passes(analyzer="customResourceDefinition: {customResourceDefinitionName: subscriptions.operators.coreos.com}")


class Earlier(Base):
    """As the manifests were before hooks gave verdicts: marked as hooked, with no right to annotate."""

    def write(self):
        self.put("operator.yaml", *self.operator(**{"wavegate/hooked": "true"}))
        account, role, binding, _ = yaml.safe_load_all((ROOT / "manifests/rbac.yaml").read_text())
        job = yaml.safe_load((ROOT / "manifests/job.yaml").read_text())
        [container] = job["spec"]["template"]["spec"]["containers"]
        container["env"] = [each for each in container["env"] if not each["name"].startswith("HOOK_")]
        self.put("hook.yaml", account, role, binding, job)
        self.kustomization("hook.yaml", namespace=self.namespace)


def test_earlier_manifests_keep_syncing(new_site):
    site = new_site(Earlier)
    site.passes()
    site.passes(pin="op.v1.0.1")
    assert "wavegate/passed" not in site.api.get("Subscription", "op")["metadata"]["annotations"]
