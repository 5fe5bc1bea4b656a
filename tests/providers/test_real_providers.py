"""The real Cluster API releases, on a real API server. Their pods are a stand-in."""

import csv
import json
import shutil

import pytest

from lab.management import local_repository
from tests.support.shared import documents, shared
from wavegate.steps.providers import inventory, naming

OWN_NAMESPACES = {
    "cluster-api": "capi-system",
    "bootstrap-kubeadm": "capi-kubeadm-bootstrap-system",
    "control-plane-kubeadm": "capi-kubeadm-control-plane-system",
    "infrastructure-docker": "capd-system",
}


@pytest.fixture
def config(tmp_path):
    return local_repository(
        tmp_path / "repository", shared("install/repository"), shared("install/repository-v1beta2-gz")
    )


@pytest.mark.parametrize(
    ("version", "namespace"), [("v1.7.1", ""), ("v1.7.1", "mine"), ("v1.14.0", ""), ("v1.14.0", "mine")]
)
def test_an_install_and_a_rerun_with_no_repository(management, hook, init, config, version, namespace):
    arguments = [
        f"--core=cluster-api:{version}",
        "-i",
        "docker:v1.7.1",
        "--wait-providers",
        *["-n", namespace] * bool(namespace),
    ]
    run = init(*arguments).ends(0, "installed cert-manager v1.14.4")
    assert "clusterctl generate cluster" in run.stdout

    state = management.state()
    records = {each["metadata"]["name"]: each for each in state.values() if each.get("kind") == "Provider"}
    # The kubeadm providers are unpinned, and follow the core's contract.
    assert {name: (each["metadata"]["namespace"], each["version"]) for name, each in records.items()} == {
        name: (namespace or own, "v1.7.1" if "docker" in name else version) for name, own in OWN_NAMESPACES.items()
    }
    record = records["bootstrap-kubeadm"]
    assert (record["providerName"], record["type"]) == ("kubeadm", "BootstrapProvider")
    assert record["metadata"]["labels"] == {
        "clusterctl.cluster.x-k8s.io": "",
        "clusterctl.cluster.x-k8s.io/core": "inventory",
        "cluster.x-k8s.io/provider": "bootstrap-kubeadm",
    }
    core = [
        each for each in state.values() if each["metadata"]["labels"].get("cluster.x-k8s.io/provider") == "cluster-api"
    ]
    in_file = (config.parent / f"cluster-api/{version}/core-components.yaml").read_text().count("\nkind: ")
    assert len(core) == in_file + 1
    text = json.dumps(state)
    assert "--diagnostics-address=:8443" in text
    assert f"capi-webhook-service.{namespace or 'capi-system'}.svc.cluster.local" in text
    assert [own for own in OWN_NAMESPACES.values() if own in text] == (
        [] if namespace else list(OWN_NAMESPACES.values())
    )
    assert {"Issuer", "Certificate"} <= set(management.reviewed)

    writes = hook.writes()
    for label in (*OWN_NAMESPACES, "cert-manager"):
        shutil.rmtree(config.parent / label)
    init(*arguments).ends(0, "4 providers are installed")
    other = init("--core=cluster-api:v1.8.0").ends(3, f"v1.8.0 is asked for, but {version} is installed")
    assert (namespace or "capi-system") in other.verdict
    assert hook.writes() == writes


def test_images_need_no_cluster_and_no_credentials(offline, config):
    settings = json.loads(config.read_text())
    settings["images"] = {
        "all": {"repository": "mirror.example.com/k8s/"},
        "cert-manager/cert-manager-webhook": {"tag": "x"},
    }
    config.write_text(json.dumps(settings))
    run = offline(
        "providers", "images", "--config", config, "-i", "digitalocean", "--core=cluster-api:v1.7.1", "--format=human"
    )
    listed = run.ends(0).stdout.splitlines()
    assert listed == sorted(set(listed))
    assert len(listed) == 9
    assert all(image.startswith("mirror.example.com/k8s/") and image.count("/") == 2 for image in listed)
    for name in ("cert-manager-acmesolver:v1.14.4", "cert-manager-webhook:x", "kubeadm-bootstrap-controller:v1.7.1"):
        assert f"mirror.example.com/k8s/{name}" in listed


def test_the_built_in_list_is_clusterctls():
    with shared("install/default-providers.tsv").open() as file:
        assert naming.builtin_urls() == {
            (row["type"], row["name"]): row["url"] for row in csv.DictReader(file, delimiter="\t")
        }


def test_the_inventory_crd_has_clusterctls_names_and_fields():
    def outline(crd):
        [version] = crd["spec"]["versions"]
        fields = {name: each["type"] for name, each in version["schema"]["openAPIV3Schema"]["properties"].items()}
        columns = [(each["name"], each["jsonPath"]) for each in version["additionalPrinterColumns"]]
        return crd["metadata"]["name"], {**crd["spec"], "versions": version["name"]}, fields, columns

    assert outline(inventory.definition()) == outline(documents("install/clusterctl-inventory-crd.yaml")[0])
