"""Seeded trees of overlays: `lint` sees what kustomize builds, and accepts what `bump` writes."""

import json
import random

import pytest
import yaml

from tests.support.catalogs import entry, package, requiring, write_catalog
from tests.support.gitops import WAVE, built, commit, group, hooked, lint, pinned_at, run, write

VERSIONS = ("1.0.0", "1.1.0", "1.2.0", "1.3.0")
DENY = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny", "namespace": "shop"},
    "spec": {"podSelector": {"matchLabels": {"team": "a"}}, "policyTypes": ["Egress"]},
}


def setting(name, path, value):
    operations = [{"op": "add", "path": path, "value": value}]
    return {"patches": [{"target": {"kind": "Subscription", "name": name}, "patch": json.dumps(operations)}]}


def pin_changes(chance):
    name, version = chance.choice(["op", "db"]), chance.choice(VERSIONS[:2])
    merge = pinned_at(version, name) | {"spec": {"startingCSV": f"{name}.v{version}"}}
    copy = {
        "source": {"name": "pins", "fieldPath": "data.pin"},
        "targets": [{"select": {"name": name}, "fieldPaths": ["spec.startingCSV"]}],
    }
    return [
        {},
        setting(name, "/spec/startingCSV", f"{name}.v{version}"),
        setting(name, "/spec/channel", "slow"),
        {"patches": [{"patch": yaml.safe_dump(merge)}]},
        {"configMapGenerator": [{"name": "pins", "literals": [f"pin={name}.v{version}"]}], "replacements": [copy]},
    ]


def mistakes(chance):
    return [
        setting("op", "/spec/startingCSV", chance.choice([None, "1.0.0"])),
        setting("op", "/spec/installPlanApproval", chance.choice(["manual", "Automatic"])),
        setting("db", "/spec/channel", 4.1),
        setting("db", f"/metadata/annotations/{WAVE.replace('/', '~1')}", "2"),
        {"labels": [{"pairs": {"team": "a"}, "includeTemplates": True}]},
        {"commonAnnotations": {WAVE: "1"}},
        {"namePrefix": "x" * chance.choice([3, 60])},
        {"images": [{"name": "registry.example.com/wavegate", "newTag": "2"}]},
        {"patches": [{"patch": yaml.safe_dump(group() | {"$patch": "delete"})}]},
    ]


def write_tree(folder, chance, choices, count):
    """Each root is an overlay of an overlay. Gives the roots."""
    own = [*hooked(pinned_at("1.0.0"), pinned_at("1.0.0", "db")), DENY]
    write(folder / "base", {"all.yaml": own, "kustomization.yaml": {"resources": ["all.yaml"]}})
    for number in range(count):
        inner = chance.choice(pin_changes(chance)[:4])
        write(folder, {f"inner{number}/kustomization.yaml": {"resources": ["../base"], **inner}})
        write(
            folder,
            {
                f"root{number}/kustomization.yaml": {
                    "resources": [f"../inner{number}"],
                    **chance.choice(choices(chance)),
                }
            },
        )
    return [f"root{number}" for number in range(count)]


@pytest.mark.parametrize("seed", [1, 2])
def test_linting_a_folder_equals_linting_its_built_output(tmp_path, seed):
    roots = write_tree(tmp_path / "tree", random.Random(seed), mistakes, 12)
    write(tmp_path / "built", {each: built(tmp_path / "tree" / each) for each in roots})

    def findings(folder, *paths):
        found = json.loads(run(tmp_path / folder, "lint", *paths, "--format=json").stdout)["findings"]
        return {
            (root.split("/")[0], each["name"], each["level"], str(each["objects"]))
            for each in found
            for root in each["roots"]
        }

    assert (found := findings("tree", ".")) == findings("built", *roots)
    assert len({each[1] for each in found}) >= 4


@pytest.mark.parametrize("seed", range(4))
def test_what_bump_writes_is_built_and_lint_accepts_it(tmp_path, seed):
    chance, folder = random.Random(seed), tmp_path / "tree"
    roots = write_tree(folder, chance, pin_changes, 4)

    def entries(other):
        for index, (before, version) in enumerate(zip(("", *VERSIONS), VERSIONS, strict=False)):
            needs = (
                requiring(other, chance.choice(["<1.2.0", "<1.3.0", ">=1.2.0"]))
                if index > 1 and chance.random() < 0.5
                else ()
            )
            yield entry(version, before, channels=["stable", "slow"][: 1 + (index < 3)], properties=needs)

    catalog = write_catalog(tmp_path / "catalog.yaml", package("op", *entries("db")), package("db", *entries("op")))

    def pins():
        made = [(root, each) for root in roots for each in yaml.safe_load_all(built(folder / root))]
        return {
            (root, each["spec"]["name"]): each["spec"]["startingCSV"]
            for root, each in made
            if each["kind"] == "Subscription"
        }

    commit(folder)
    before = pins()
    bumps = json.loads(run(folder, "bump", ".", "--catalog", catalog, "--write", "--format=json", code=0).stdout)[
        "bumps"
    ]
    assert bumps
    assert pins() == before | {
        (each["root"].split("/")[0], each["subscription"].split("/")[1]): each["to"] for each in bumps
    }
    assert [each for each in lint(folder, ".", "--catalog", catalog, "--base=HEAD") if each[0] == "fail"] == []
