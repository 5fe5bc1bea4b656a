"""Mistakes with wavegate's components, and where a finding points."""

import shutil
import subprocess

import pytest

from lab.programs import program
from tests.support.gitops import APPROVE, REMOTE, WAVE, built, group, lint, overlay, run, subscription, write

NO_NAMESPACE = [group(namespace=None), subscription(namespace=None)]
MISTAKES = {
    "both": ({"components": ["approve", "approve-live"]}, "a second time"),
    "before-the-hook": ({"components": ["network-policy", "approve"]}, "list it after approve"),
    "as-a-resource": ({"resources": ["approve"]}, "list it under components"),
    "no-namespace": ({"components": ["approve", "inspect-plans"], "operator": NO_NAMESPACE}, "metadata.namespace"),
}


def application(folder, spell, *, components=(), resources=(), operator=None, **settings):
    own = {"resources": ["operator.yaml", *map(spell, resources)], "components": [*map(spell, components)], **settings}
    write(folder, {"operator.yaml": operator or [group(), subscription()], "kustomization.yaml": own})


def copied(name):
    return f"../wavegate/components/{name}"


def remote(name):
    return REMOTE.replace("approve", name)


@pytest.fixture
def repository(tmp_path):
    shutil.copytree(APPROVE.parents[1], tmp_path / "wavegate")
    return tmp_path


@pytest.mark.parametrize("case", MISTAKES)
def test_what_makes_kustomize_fail_is_an_error_at_the_users_line(repository, case):
    settings, advice = MISTAKES[case]
    application(repository / "local", copied, **settings)
    application(repository / "remote", remote, **settings)
    assert subprocess.run([program("kubectl"), "kustomize", repository / "local"], capture_output=True).returncode == 1
    errors = [(name, file, advice in text) for level, name, file, _, text in lint(repository) if level == "fail"]
    assert errors == [("component-misused", f"{each}/kustomization.yaml", True) for each in ("local", "remote")]


def test_a_finding_about_the_hook_points_at_the_line_that_adds_it(repository):
    shutil.copy(repository / "wavegate/kustomization.yaml.in", repository / "wavegate/kustomization.yaml")
    broken = {"target": {"kind": "Role"}, "patch": "- {op: replace, path: /rules, value: []}"}
    application(repository / "app", str, components=["../wavegate"], patches=[broken])
    assert [each[:4] for each in lint(repository)] == [
        ("fail", "silent-hook", "app/kustomization.yaml", 2),
        ("warn", "missing-rbac", "app/kustomization.yaml", 2),
    ]


def test_components_that_were_copied_from_an_earlier_release(repository):
    job = repository / "wavegate/base/job.yaml"
    job.write_text(job.read_text().replace("HOOK_IMAGE", "OTHER"))
    application(repository / "app", copied, components=["approve"])
    [(*where, message)] = lint(repository)
    assert where == ["fail", "silent-hook", "app/kustomization.yaml", 2]
    assert message.endswith("; run `make components` again")


def test_a_generator_that_is_named_like_the_subscription_takes_no_right_away(repository):
    generator = {"name": "widgets", "namespace": "shop", "literals": ["a=b"]}
    application(repository / "app", copied, components=["approve"], secretGenerator=[generator])
    assert lint(repository, "-", stdin=built(repository / "app")) == []


def test_what_was_not_read_may_come_in_a_later_wave(tmp_path):
    application(tmp_path / "app", remote, components=["approve"], commonAnnotations={WAVE: "0"})
    assert [each[:2] for each in lint(tmp_path)] == [("fail", "silent-hook")]
    chart = {"namespace": "elsewhere", "helmCharts": [{"name": "shop"}]}
    write(tmp_path, {"chart/kustomization.yaml": chart, "kustomization.yaml": {"resources": ["app", "chart"]}})
    assert [each[:2] for each in lint(tmp_path)] == [("warn", "silent-hook")]


def test_a_finding_in_a_base_names_the_overlays_that_have_it(tmp_path):
    application(tmp_path / "base", remote, components=["approve-live"])
    write(tmp_path / "right", overlay())
    write(tmp_path / "wrong", overlay(startingCSV=None))
    [(_, name, file, _, message)] = lint(tmp_path)
    assert (name, file, message.endswith(" (in wrong)")) == ("missing-pin", "base/operator.yaml", True)


def test_annotations_give_paths_from_the_top_of_the_checkout(tmp_path):
    (tmp_path / ".git").mkdir()
    write(tmp_path, {"clusters/home/operator.yaml": [group(), subscription()]})
    said = run(tmp_path / "clusters", "lint", "home", "--format=github", code=3).stdout
    assert said.startswith("::error file=clusters/home/operator.yaml,")


@pytest.mark.parametrize("broken", ["kustomization.yaml", "pin.yaml"])
def test_an_overlay_that_cannot_be_parsed_is_bad_input(tmp_path, broken):
    application(tmp_path / "base", remote, components=["approve-live"])
    write(tmp_path / "right", overlay())
    write(tmp_path / "wrong", {"kustomization.yaml": {"resources": ["../base"], "patches": [{"path": "pin.yaml"}]}})
    write(tmp_path / "wrong", {broken: "spec:\n\tstartingCSV: a"})
    for command in ("lint", "migrate"):
        assert f"wrong/{broken}:2" in run(tmp_path, command, ".", code=2).stderr


def test_the_inputs_of_a_policy_generator_give_only_warnings(tmp_path):
    policies = [{"manifests": [{"path": "library/a/operator.yaml"}]}]
    generator = {"apiVersion": "policy.open-cluster-management.io/v1", "kind": "PolicyGenerator", "policies": policies}
    write(tmp_path, {"hub/generator.yaml": generator | {"metadata": {"name": "all"}}})
    for folder in ("hub/library/a", "plain"):
        write(tmp_path / folder, {"operator.yaml": [group(), subscription()]})
    assert [each[:3] for each in lint(tmp_path)] == [
        ("fail", "no-approver", "plain/operator.yaml"),
        ("warn", "no-approver", "hub/library/a/operator.yaml"),
    ]
