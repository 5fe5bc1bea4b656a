"""How a wave ends, by the stand-in for Argo CD and the shipped health check."""

import pytest
import yaml

from lab import ROOT, health
from lab.sync import SyncError, await_wave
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
