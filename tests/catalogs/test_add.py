"""`add` writes what lint passes, from a package's name alone."""

import json

import pytest
import yaml

from tests.support.catalogs import entry, needing, package, write_catalog
from tests.support.gitops import WAVE, built, contents, group, init_folder, lint, run, write
from tests.support.shared import shared
from wavegate.gitops.catalogs import reading

URL = "https://git.example.com/shop/gitops.git"
SUGGESTED = "operatorframework.io/suggested-namespace"


def described(*modes, **annotations):
    supported = [{"type": each, "supported": True} for each in modes]
    return needing("csv.metadata", {"installModes": supported, "annotations": annotations})


@pytest.fixture
def repository(tmp_path):
    init_folder(tmp_path / "repository/wavegate")
    (tmp_path / "repository/.git").mkdir()
    return tmp_path / "repository"


@pytest.fixture
def add(repository):
    def call(*arguments, properties=(), code=0):
        entries = entry("1.0.0", properties=properties), entry("1.1.0", "1.0.0", properties=properties)
        packages = (package(name, *entries, entry("2.0.0", channels=["4.10"])) for name in ("op", "loki-operator"))
        catalog = write_catalog(repository.parent / "catalog.yaml", *packages)
        return run(repository, "add", *arguments, f"--catalog=main={catalog}", code=code)

    return call


def own_objects(folder):
    kinds = ("Namespace", "OperatorGroup", "Subscription")
    return {each["kind"]: each for each in yaml.safe_load_all(built(folder)) if each["kind"] in kinds}


def test_it_shows_a_diff_and_then_writes_an_operator_that_lint_passes(repository, add):
    before = contents(repository)
    assert "+  startingCSV: op.v1.1.0" in add("op", "apps/op").stdout
    assert contents(repository) == before
    add("op", "apps/op", "--write")
    found = own_objects(repository / "apps/op")
    assert found["Namespace"]["metadata"]["labels"] == {"argocd.argoproj.io/managed-by": "openshift-gitops"}
    assert (found["OperatorGroup"]["spec"], found["Subscription"]["spec"]["channel"]) == ({}, "stable")
    assert [found[kind]["metadata"]["annotations"][WAVE] for kind in ("Namespace", "OperatorGroup")] == ["-1", "-1"]
    assert lint(repository, images=True) == []
    assert "declares op in op already" in add("op", "apps/again", "--write", code=3).stderr


def test_a_group_does_not_come_before_a_namespace_that_is_declared_already(repository, add):
    write(repository, {"namespace.yaml": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "op"}}})
    add("op", "apps/op", "--write")
    assert own_objects(repository / "apps/op")["OperatorGroup"]["metadata"] == {"name": "op", "namespace": "op"}


def test_the_bundle_chooses_the_namespace_and_the_group(repository, add):
    template = {"metadata": {"name": "openshift-op", "labels": {"pod-security.kubernetes.io/enforce": "privileged"}}}
    notes = {f"{SUGGESTED}-template": json.dumps(template), "operatorframework.io/cluster-monitoring": "true"}
    add("op", "op", "--write", properties=described("OwnNamespace", "SingleNamespace", **notes))
    found = own_objects(repository / "op")
    assert found["OperatorGroup"]["spec"] == {"targetNamespaces": ["openshift-op"]}
    assert {"pod-security.kubernetes.io/enforce", "openshift.io/cluster-monitoring"} < {
        *found["Namespace"]["metadata"]["labels"]
    }


def test_a_pin_chooses_its_channel_which_stays_text(repository, add):
    add("op", "op", "--write", "--pin=op.v2.0.0")
    assert own_objects(repository / "op")["Subscription"]["spec"]["channel"] == "4.10"


def test_a_second_operator_in_a_namespace_uses_what_is_there(repository, add):
    write(repository, {"apps/kustomization.yaml": "# Ours.\nresources: []\n"})
    for name in ("op", "loki-operator"):
        add(name, "apps", "-n", "shop", "--write")
    assert sorted(contents(repository / "apps/loki-operator")) == ["kustomization.yaml", "subscription.yaml"]
    assert (repository / "apps/kustomization.yaml").read_text() == '# Ours.\nresources: ["op", "loki-operator"]\n'
    assert lint(repository) == []


@pytest.mark.parametrize(
    ("arguments", "modes", "words"),
    [
        (["loki", "x"], [], "in their names: loki-operator"),
        (["loki-operater", "x"], [], "did you mean loki-operator?"),
        (["op", "x", "--channel=stabel"], [], "did you mean stable?"),
        (["op", "x", "--pin=op.v1.1.1"], [], "did you mean op.v1.1.0?"),
        (["op", "x"], ["SingleNamespace"], "declare an OperatorGroup in op first"),
        (["op", "x", "-n", "openshift-operators"], ["OwnNamespace"], "does not support AllNamespaces"),
        (["op", "x", "-n", "shop"], ["OwnNamespace"], "which OperatorGroup all needs"),
        (["op", "groups"], [], "would leave out groups/all.yaml"),
        (["op", "moving"], [], "moves it to elsewhere"),
    ],
)
def test_what_would_not_work_is_refused_with_nothing_written(repository, add, arguments, modes, words):
    write(
        repository,
        {"groups/all.yaml": group(), "moving/kustomization.yaml": {"namespace": "elsewhere", "resources": []}},
    )
    before = contents(repository)
    assert words in add(*arguments, "--write", properties=described(*modes) if modes else (), code=3).stderr
    assert contents(repository) == before


@pytest.mark.parametrize("name", ["community-v4.20", "gatekeeper-v4.22", "okd", "redhat-json"])
def test_every_package_of_a_real_catalog_comes_out_lint_clean(tmp_path, name):
    place = shared(f"catalogs/{name}")
    for each in sorted(reading.load([str(place)], [])[""].package_names):
        init_folder(tmp_path / each / "wavegate")
        own = f"--catalog=real={place / each if (place / each).exists() else place}"
        run(tmp_path / each, "add", each, "app", own, "--write", code=0)
        assert lint(tmp_path / each, ".", own, images=True) == []


def test_a_version_that_needs_a_newer_cluster_is_refused(add):
    newer = needing("csv.metadata", {"minKubeVersion": "1.33.0"})
    assert "has minKubeVersion 1.33.0" in add("op", "op", "--openshift=4.19", properties=newer, code=3).stderr
    add("op", "op", "--openshift=4.20", properties=newer)


def test_a_folder_with_a_hook_takes_no_second_operator(add):
    add("op", "apps", "--write")
    assert "name a new folder beside it" in add("loki-operator", "apps", "--write", code=3).stderr


def test_another_clusters_namespace_and_group_do_not_count(repository, add):
    generator = {"git": {"repoURL": URL, "directories": [{"path": "clusters/*/*"}]}}
    spec = {"source": {"repoURL": URL, "path": "{{path}}"}, "destination": {"name": "{{path[1]}}"}}
    template = {"metadata": {"name": "{{path[1]}}-{{path.basename}}"}, "spec": spec}
    applications = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "all"},
        "spec": {"generators": [generator], "template": template},
    }
    write(repository, {"applications.yaml": applications})
    add("op", "clusters/east/op", "-n", "shared", "--write")
    assert "relies on OperatorGroup" in add("loki-operator", "clusters/east/loki", "-n", "shared").stderr
    add("loki-operator", "clusters/west/loki", "-n", "shared", "--write")
    assert own_objects(repository / "clusters/west/loki").keys() == {"Namespace", "OperatorGroup", "Subscription"}
    assert lint(repository) == []
