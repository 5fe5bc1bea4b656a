"""Recordings and real manifests that are other people's, and so are kept beside the checkout and not in it."""

import json

import pytest
import yaml

from lab import ROOT

DATA = ROOT.parent / "shared/data"


def shared(path):
    if not DATA.exists():
        pytest.skip("needs ../shared")
    return DATA / path


def real_olm_crds():
    return DATA / "olm/crds" if DATA.exists() else None


def trace(name):
    """As in `recordings`, but from a catalog that serves bundles inline, so that plans hold their manifests."""
    return [json.loads(line) for line in shared(f"olm/traces/{name}.jsonl").read_text().splitlines()]


def documents(path):
    return [document for document in yaml.load_all(shared(path).read_bytes(), yaml.CSafeLoader) if document]


def real_subscriptions():
    return documents("subscriptions/homelab.yaml") + documents("subscriptions/gitops-catalog.yaml")


SPECS_WITH_PODS = [
    "composio-secret",
    "gtm-starter",
    "storagebox",
    "upstream-all-analyzers-v1beta2",
    "upstream-e2e",
    "wg-easy",
]


def real_spec(name, replacements):
    """With the hosts and images that it names replaced by local ones."""
    text = shared(f"preflight/{name}.yaml").read_text()
    for outside, local in replacements.items():
        assert outside in text
        text = text.replace(outside, local)
    return text
