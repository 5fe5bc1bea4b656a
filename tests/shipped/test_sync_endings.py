"""What goes into a wave and how it ends, by the stand-in for Argo CD and the shipped health check."""

import pytest
import yaml

from lab import ROOT, health
from lab.sync import SyncError, await_wave, in_waves
from tests.support.gitops import built


@pytest.fixture(scope="module")
def subscription():
    manifests = yaml.safe_load_all(built(ROOT / "kustomize/examples/one-operator"))
    return next(each for each in manifests if each["kind"] == "Subscription")


def wave(subscription, status, hook):
    def health_of(member):
        return (hook, "the hook's verdict") if member["kind"] == "Job" else health.of({**member, "status": status})

    await_wave([{"kind": "Job"}, subscription], health_of, seconds=0.1)


def test_a_refused_first_install_ends_the_sync_if_the_subscription_is_marked(subscription):
    with pytest.raises(SyncError, match="the hook's verdict"):
        wave(subscription, {"currentCSV": "any"}, "Degraded")
    with pytest.raises(TimeoutError):
        wave({**subscription, "metadata": {"name": "unmarked"}}, {"currentCSV": "any"}, "Degraded")


@pytest.mark.parametrize("trouble", ["ResolutionFailed", "BundleUnpackFailed", "InstallPlanFailed"])
def test_trouble_that_the_hook_outlasts_fails_no_sync(subscription, trouble):
    wave(subscription, {"installedCSV": "old", "conditions": [{"type": trouble, "status": "True"}]}, "Healthy")


def placed(kind, name, wave, namespace=None, **annotations):
    annotations = {f"argocd.argoproj.io/{key}": value for key, value in {"sync-wave": wave, **annotations}.items()}
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace, "annotations": annotations}}


@pytest.mark.parametrize(
    ("namespace_wave", "job", "expected"),
    [
        ("-1", placed("Job", "hook", "0", "home"), [["Namespace"], ["Job"], ["Secret"]]),
        ("5", placed("Job", "hook", "0", "home"), [["Namespace", "Job"], ["Secret"]]),
        ("-1", placed("Job", "hook", "0", "home", hook="PreSync"), [["Namespace", "Job"], ["Secret"]]),
        ("5", placed("Job", "hook", "0", "away"), [["Job"], ["Secret"], ["Namespace"]]),
    ],
)
def test_a_namespace_comes_no_later_than_the_first_object_in_it(namespace_wave, job, expected):
    manifests = [placed("Secret", "other", "1", "away"), job, placed("Namespace", "home", namespace_wave)]
    assert [[each["kind"] for each in members] for members in in_waves(manifests)] == expected
