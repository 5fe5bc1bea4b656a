"""The weekly and the twice-yearly recipe, on Gatekeeper's real catalogs."""

import json
import shutil

import yaml

from lab import ROOT
from lab.processes import run as run_program
from tests.support.catalogs import entry, package, write_catalog
from tests.support.gitops import built, group, hooked, pinned_at, run, subscription, write
from tests.support.shared import shared

PACKAGE = "gatekeeper-operator-product"


def commit(folder):
    run_program("git", "-C", folder, "add", ".")
    run_program("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "x")


def deployed(folder):
    [spec] = [each["spec"] for each in yaml.safe_load_all(built(folder / "app")) if each["kind"] == "Subscription"]
    return spec["channel"], spec["startingCSV"].removeprefix(f"{PACKAGE}.v")


def test_bump_then_lint_then_readiness(tmp_path):
    today, coming = (f"redhat-operators={shared(f'catalogs/gatekeeper-{each}')}" for each in ("v4.19", "v4.22"))
    shutil.copytree(ROOT / "kustomize", tmp_path / "wavegate")
    spec = {"source": "redhat-operators", "channel": "3.17", "startingCSV": f"{PACKAGE}.v3.17.0"}
    kustomization = {
        "namespace": "shop",
        "resources": ["operator.yaml"],
        "components": ["../wavegate/components/approve"],
        "images": [{"name": "wavegate", "newName": "registry.example.com/wavegate"}],
    }
    write(
        tmp_path / "app",
        {"kustomization.yaml": kustomization, "operator.yaml": [group(), subscription(PACKAGE, **spec)]},
    )
    run_program("git", "init", "-q", tmp_path)
    commit(tmp_path)

    body = run(tmp_path, "bump", ".", "--catalog", today, "--write", "--format=markdown", code=0).stdout
    assert "3.17.3" in body.replace("\\", "")
    assert "examples" not in body
    assert deployed(tmp_path) == ("3.17", "3.17.3")
    assert f"{PACKAGE}.v3.17.3" in run(tmp_path, "lint", ".", "--catalog", today, "--base=HEAD", code=0).stdout
    commit(tmp_path)

    readiness = ("readiness", ".", "--catalog", today, "--next-catalog", coming, "--openshift=4.22", "--format=json")
    assert "has no channel 3.17" in run(tmp_path, "lint", ".", "--catalog", coming, code=3).stdout
    [operator] = json.loads(run(tmp_path, *readiness, code=0).stdout)["operators"]
    [edit] = operator["before"]
    file = tmp_path / edit["file"]
    file.write_text(
        file.read_text().replace(f"{PACKAGE}.v3.17.3", edit["pin"]).replace("'3.17'", repr(edit["channel"]))
    )
    run(tmp_path, "lint", ".", "--catalog", today, "--base=HEAD", code=0)
    run(tmp_path, "lint", ".", "--catalog", coming, code=0)
    assert [each["status"] for each in json.loads(run(tmp_path, *readiness, code=0).stdout)["operators"]] == ["ready"]


def test_a_vendor_that_renumbers_is_followed_by_bump_lint_and_route(tmp_path):
    entries = entry("2026.4.1"), entry("2026.5.1", "2026.4.1"), entry("2.0.0", "2026.5.1"), entry("2.1.0", "2.0.0")
    catalog = ("--catalog", write_catalog(tmp_path / ".catalog/op.yaml", package("op", *entries)))
    write(tmp_path, {"app.yaml": hooked(pinned_at("2026.5.1"))})
    run_program("git", "init", "-q", tmp_path)
    commit(tmp_path)
    route = ("route", "op", *catalog, "--channel=stable", "--from=op.v2026.5.1")
    assert run(tmp_path, *route, code=0).stderr.endswith("2 hops to op.v2.1.0\n")
    assert "pass --policy major" in run(tmp_path, "bump", ".", *catalog, code=0).stdout
    bump = ("bump", ".", *catalog, "--policy=major", "--write")
    run(tmp_path, *bump, code=0)
    run(tmp_path, "lint", ".", *catalog, "--base=HEAD", code=0)
    commit(tmp_path)
    # The higher numbers that it has left behind are no upgrade.
    assert "2026" not in run(tmp_path, *bump, code=0).stdout
    assert "startingCSV: op.v2.1.0" in (tmp_path / "app.yaml").read_text()
