"""The small repositories in which the offline commands were once wrong."""

import json
import re
import shutil

import pytest
import yaml

from tests.support.gitops import REMOTE, built, commit, contents, lint, run
from tests.support.shared import shared

CATALOG = "--catalog=.catalog"
BOTH = ("--catalog=catalog.yaml", "--next-catalog=next-catalog.yaml", "--openshift=4.20", "--format=json")
BARE = "--skip=missing-rbac,hooked-annotation,silent-hook,no-approver,no-operator-group"


@pytest.fixture
def case(tmp_path):
    def copied(name):
        [source] = shared("../cases/inputs").glob(f"*/{name}")
        folder = shutil.copytree(source, tmp_path / name, copy_function=shutil.copyfile)
        # The hook's URL is pointed at a local repository, and the components that have gone since are dropped.
        for path in folder.rglob("kustomization.yaml"):
            text = re.sub(r"https://\S+/approve\S+", REMOTE, path.read_text())
            path.write_text(re.sub(r".*https://.*\n", "", text))
        commit(folder)
        return folder

    return copied


@pytest.mark.parametrize(
    ("name", "finding", "file"),
    [
        ("application-override", "unknown-pin", "apps/a.yaml"),
        ("patch-name-typo", "build-failed", "prod/"),
        ("patch-without-namespace", "build-failed", "prod/"),
        ("transformer-hides-error", "unknown-pin", "base/sub.yaml"),
        ("unquoted-channel", "unquoted-channel", "base/sub.yaml"),
        ("unquoted-channel-helm", "unquoted-channel", "c/values.yaml"),
        ("base-also-deployed", "", ""),
        ("helm-other-values", "", ""),
    ],
)
def test_lint_finds_the_fault_and_bump_writes_nothing(case, name, finding, file):
    folder = case(name)
    errors = {each[1]: each[2] for each in lint(folder, ".", CATALOG, BARE) if each[0] == "fail"}
    assert errors[finding].startswith(file) if finding else errors == {}
    before = contents(folder)
    assert run(folder, "bump", ".", CATALOG, "--write", "--fail-on-warn").returncode in (3, 4)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["hidden-overlay", "patch-is-a-list", "replacement-from-literal", "unread-overlay"])
def test_each_root_moves_as_reported(case, name):
    folder = case(name)
    bumps = json.loads(run(folder, "bump", ".", CATALOG, "--write", "--format=json", code=0).stdout)["bumps"]
    roots = [each.parent for each in folder.glob("*/kustomization.yaml") if each.parent.name not in ("base", "m")]
    pins = {
        f"{root.name}/kustomization.yaml": each["spec"]["startingCSV"]
        for root in roots
        for each in yaml.safe_load_all(built(root))
        if each["kind"] == "Subscription"
    }
    assert {each["root"]: each["to"] for each in bumps} == pins
    run(folder, "lint", ".", CATALOG, BARE, "--base=HEAD", code=0)


@pytest.mark.parametrize("command", ["lint", "bump", "datasource", "readiness"])
def test_a_catalog_serves_the_one_source_that_it_is_meant_for(case, command):
    folder, more = case("other-source"), ["--next-catalog=.catalog", "--openshift=4.20"] * (command == "readiness")
    assert "a catalog serves one source" in run(folder, command, ".", CATALOG, *more, code=2).stderr
    said = run(folder, command, ".", "--catalog=redhat-operator=.catalog", *more, code=2).stderr
    assert "did you mean redhat-operators?" in said


def statuses(done):
    return {each["package"]: each["status"] for each in json.loads(done.stdout)["operators"]}


def test_readiness_fails_on_what_it_cannot_check(case):
    flags = ("--catalog=redhat-operators=.catalog", "--next-catalog=redhat-operators=.catalog", *BOTH[2:])
    assert "not-checked" in statuses(run(case("other-source"), "readiness", ".", *flags, code=3)).values()
    flags = (CATALOG, "--next-catalog=.catalog", *BOTH[2:])
    assert "build-failed" in run(case("patch-name-typo"), "readiness", ".", *flags, code=3).stdout


def test_readiness_sees_charts_and_policies(case):
    done = run(case("readiness-skips-chart"), "readiness", ".", CATALOG, "--next-catalog=.next", *BOTH[2:], code=3)
    assert statuses(done) == {"other": "ready", "demo": "blocked"}
    folder = case("operators-in-policies-unseen")
    assert statuses(run(folder, "readiness", "repo", *BOTH, code=3)) == {
        "kettle": "ready",
        "toaster": "blocked",
        "mixer": "blocked",
    }
    found = lint(folder, "repo", "--catalog=next-catalog.yaml")
    assert [each[2] for each in found if each[1] == "unknown-package"] == ["repo/policies.yaml"] * 2


@pytest.mark.parametrize("following", ["next-catalog.yaml", "pruned-catalog.yaml"])
def test_readiness_leaves_no_dead_starting_csv(case, following):
    folder = case("readiness-leaves-a-dead-starting-csv")
    done = run(folder, "readiness", "repo", BOTH[0], f"--next-catalog={following}", *BOTH[2:], code=0)
    [operator], file = json.loads(done.stdout)["operators"], folder / "repo/operator.yaml"
    for edit in (*operator["before"], *operator["after"]):
        text = file.read_text().replace(operator["pin"], edit["pin"] or operator["pin"])
        file.write_text(text.replace(operator["channel"], edit["channel"] or operator["channel"]))
    assert lint(folder, "repo", f"--catalog={following}") == []


def test_the_real_obstacle_is_named_with_a_remedy_that_works(case):
    folder = case("held-back-for-the-wrong-reason")
    said = run(folder, "bump", "repo", BOTH[0], code=0).stdout
    assert "kettle.v1.2.0 skips kettle.v1.1.0" in said
    assert "--to-channel kettle=line-2" in said
    assert "+" in run(folder, "bump", "repo", BOTH[0], "--to-channel=kettle=line-2", "--policy=major", code=0).stdout
    route = ("route", "kettle", BOTH[0], "--channel=stable", "--from=kettle.v1.0.0")
    assert "kettle.v1.2.0 skips kettle.v1.1.0" in run(folder, *route, code=3).stderr
    said = run(folder, "bump", "modes/repo", "--catalog=modes/catalog.yaml", code=0).stdout
    assert "kettle.v1.1.0 does not support OwnNamespace" in said


def test_another_approvers_copy_of_the_pin_is_kept_in_step(case):
    folder = case("other-approver-keeps-old-pin")
    script = (folder / "repo/nod.yaml").read_text()
    run(folder, "bump", "repo", BOTH[0], "--write", "--fail-on-warn", code=0)
    assert (folder / "repo/nod.yaml").read_text() == script.replace("kettle.v1.0.0", "kettle.v1.1.0")
    run(folder, "lint", "repo", BOTH[0], "--base=HEAD", "--fail-on-warn", code=0)
    (folder / "repo/nod.yaml").write_text(script)
    assert [each[:3] for each in lint(folder, "repo")] == [("fail", "expect-mismatch", "repo/nod.yaml")]
