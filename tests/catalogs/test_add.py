"""`add` writes what lint passes, from a package's name alone."""

import json

import pytest
import yaml

from tests.support.catalogs import entry, needing, package, write_catalog
from tests.support.gitops import built, contents, group, init_folder, lint, run, write
from tests.support.shared import shared
from wavegate.gitops.catalogs import reading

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
    assert lint(repository, images=True) == []
    assert "declares op in op already" in add("op", "apps/again", "--write", code=3).stderr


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
