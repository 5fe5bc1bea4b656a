"""Who hears of a verdict under a real Argo CD: a webhook, and a parent Application."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from lab import ROOT, application, argocd
from lab.application import Application, Repository
from lab.processes import eventually
from lab.stand_in.controller import StandIn
from tests.support.argo import WAVE, Site, whole_argo_cd

MANUAL = (ROOT / "docs/install.md").read_text()


def recipe(heading):
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [yaml.safe_load(each) for each in re.findall(r"```yaml\n(.*?)```", section, re.DOTALL)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with whole_argo_cd(tmp_path_factory.mktemp("argo"), notifies=True) as started:
        yield started


@pytest.fixture
def webhook():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()
        thread.join()


def test_a_webhook_gets_each_verdict_once_and_nothing_else(cluster, new_site, webhook):
    url, bodies = webhook
    service, subscribed = recipe("Notifications")
    [name] = service["data"]
    cluster.api.within(argocd.NAMESPACE).patch("ConfigMap", "argocd-notifications-cm", data={name: f"url: {url}"})

    class Subscribed(Site):
        def manifest(self):
            manifest = super().manifest()
            manifest["metadata"] |= subscribed["metadata"]
            return manifest

    site = new_site(Subscribed, retry={"limit": 1, "backoff": {"duration": "2s"}})
    refusal = site.fails("did you mean", pin="op.v1.0.O").messages["op"]
    site.passes(pin="op.v1.0.0")
    assert bodies == [f"Application {site.app.name}: {refusal}"]
    StandIn(site.api).approve("op.v1.0.1")
    eventually(lambda: len(bodies) > 1, "the second notification")
    [by_hand] = bodies[1:]
    assert by_hand.startswith(f"Application {site.app.name}: git pins op.v1.0.0, but op.v1.0.1 is installed")


def test_an_app_of_apps_waits_for_the_operator_and_goes_on_once_a_refusal_is_cured(cluster, new_site, tmp_path):
    [policy] = recipe("An app of apps")
    site, apps = new_site(), Repository(tmp_path / "apps")
    site.pin = "op.v1.0.O"
    site.write()
    site.repository.commit()
    dependant = application.manifest("dependant", apps, "dependant", site.namespace)
    dependant["metadata"]["annotations"] = {WAVE: "1"}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "dependant"}}
    for path, documents in {"children": [site.manifest(), dependant], "dependant": [settings]}.items():
        (apps.folder / path).mkdir()
        (apps.folder / path / "all.yaml").write_text(yaml.safe_dump_all(documents))
    apps.commit()
    parent, later = Application(cluster.api, "parent"), Application(cluster.api, "dependant")
    parent.create(application.manifest("parent", apps, "children", **policy["spec"]["syncPolicy"]))

    [failure] = parent.until(lambda each: each.retries and each.results, "the parent's attempt to fail").results
    assert "the pin is not in the channel" in failure
    assert not later.exists()
    site.push(pin="op.v1.0.0")
    eventually(later.exists, "the later wave", seconds=120)
    assert site.app.state().is_green
    assert site.running() == ["op.v1.0.0"]
    parent.until(lambda each: each.is_green and each.phase == "Succeeded", "the parent")
    cluster.api.within(argocd.NAMESPACE).delete("Application", "parent")
