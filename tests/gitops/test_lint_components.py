"""Mistakes with wavegate's components, and where a finding points."""

import shutil
import subprocess

import pytest
import yaml

from lab.programs import program
from tests.support.catalogs import entry, package
from tests.support.gitops import (
    REMOTE,
    WAVE,
    built,
    group,
    init_folder,
    lint,
    narrow_group,
    overlay,
    run,
    subscription,
    write,
)
from wavegate.config import removed

NO_NAMESPACE = [group(namespace=None), subscription(namespace=None)]
MISTAKES = {
    "twice": ({"components": ["approve", "approve"]}, "a second time"),
    "several": ({"components": ["approve"], "operator": [group(), subscription(), subscription("b")]}, "wavegate hook"),
    "before-the-hook": ({"components": ["network-policy", "approve"]}, "list it after the hook's"),
    "as-a-resource": ({"resources": ["approve"]}, "list it under components"),
    "a-role-before-the-hook": ({"components": ["cluster-reader", "approve"]}, "list it after the hook's"),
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
    init_folder(tmp_path / "wavegate")
    return tmp_path


@pytest.mark.parametrize("case", MISTAKES)
def test_what_makes_kustomize_fail_is_an_error_at_the_users_line(repository, case):
    settings, advice = MISTAKES[case]
    application(repository / "local", copied, **settings)
    application(repository / "remote", remote, **settings)
    assert subprocess.run([program("kubectl"), "kustomize", repository / "local"], capture_output=True).returncode == 1
    errors = [(name, file, advice in text) for level, name, file, _, text in lint(repository) if level == "fail"]
    assert errors == [("component-misused", f"{each}/kustomization.yaml", True) for each in ("local", "remote")]


def based(*bases, **settings):
    return {"kustomization.yaml": {"resources": [f"../{each}" for each in bases], **settings}}


PINNED = overlay(startingCSV="widgets.v2.0.0")
RENAME = {"target": {"kind": "Subscription"}, "patch": "- {op: replace, path: /metadata/name, value: other}"}
LAYOUTS = {
    "namespace-line": ({"namespace": "mall", "operator": NO_NAMESPACE}, based("base")),
    "namespace-in-the-overlay": ({"operator": NO_NAMESPACE}, based("base", namespace="mall")),
    "pin-patched-here": ({"patches": PINNED["kustomization.yaml"]["patches"]}, based("base")),
    "pin-patched-in-the-overlay": ({}, PINNED),
    "prefix": ({"namePrefix": "new-"}, based("base")),
    "prefix-and-suffix": ({"namePrefix": "new-"}, based("base", nameSuffix="-x", namespace="mall")),
    "renamed-by-a-patch": ({}, based("base", patches=[RENAME])),
    "automatic": ({}, overlay(installPlanApproval="Automatic")),
    "second-base": ({}, based("base", "gears")),
    "two-namespaces": ({"operator": [narrow_group(), subscription()]}, based("east", "west")),
}


def lay_out(repository, layout):
    settings, live = LAYOUTS[layout]
    application(repository / "base", str, components=["../wavegate"], **settings)
    write(repository / "live", live)
    if layout == "second-base":
        application(repository / "gears", str, components=["../wavegate"], operator=[subscription("gears")])
    for name in ("east", "west") if layout == "two-namespaces" else ():
        write(repository / name, based("base", namespace=name))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_bump_edits_the_pin_beside_one_line(repository, layout):
    lay_out(repository, layout)
    write(repository / "manual", based("base") if layout == "automatic" else {})
    versions = [entry("1.2.3"), entry("2.0.0", "1.2.3"), entry("2.1.0", "2.0.0")]
    catalog = [*package("widgets", *versions), *package("gears", entry("1.2.3"))]
    run(repository, "bump", ".", "--catalog=-", "--policy=major", "--write", stdin=yaml.safe_dump_all(catalog), code=0)
    made = yaml.safe_load_all(built(repository / "live"))
    pins = {each["spec"]["startingCSV"] for each in made if each["kind"] == "Subscription"}
    assert pins - {"gears.v1.2.3"} == {"widgets.v2.1.0"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_line_is_clean(repository, layout):
    lay_out(repository, layout)
    assert lint(repository, images=True) == lint(repository, "-", stdin=built(repository / "live"), images=True) == []


def test_the_folder_that_init_writes_is_clean(repository):
    assert lint(repository, images=True) == lint(repository / "wavegate", images=True) == []
    assert (
        lint(repository, "wavegate/cluster")
        == lint(repository, "-", stdin=built(repository / "wavegate/cluster"))
        == []
    )


def test_a_hook_that_is_never_given_a_namespace(repository):
    application(repository / "app", str, components=["../wavegate"], operator=NO_NAMESPACE)
    for found in (lint(repository), lint(repository, "-", stdin=built(repository / "app"))):
        assert [each[:2] for each in found] == [("fail", "misplaced-rbac")]


@pytest.mark.parametrize("name", removed.COMPONENTS)
def test_a_removed_component_gets_its_upgrade_step(repository, name):
    key = "resources" if name == "steering-policy" else "components"
    application(repository / "remote", remote, **{key: [name]})
    application(repository / "stub", copied, **{key: [name]})
    write(repository / "wavegate/components" / name, {"kustomization.yaml": {"resources": ["removed"]}})
    shutil.copytree(repository / "wavegate", repository / "bare", ignore=shutil.ignore_patterns(name))
    application(repository / "gone", str, **{key: [f"../bare/components/{name}"]})
    found = [
        (file, text.endswith(removed.COMPONENTS[name]))
        for level, _, file, _, text in lint(repository)
        if level == "fail"
    ]
    assert found == [(f"{each}/kustomization.yaml", True) for each in ("gone", "remote", "stub")]


def test_a_removed_component_in_the_users_own_folder_is_reported_there(repository):
    write(
        repository / "wavegate",
        {"kustomization.yaml": "kind: Component\ncomponents:\n- components/approve\n- components/steer"},
    )
    application(repository / "app", str, components=["../wavegate"])
    assert [each[:4] for each in lint(repository)] == [("fail", "component-misused", "wavegate/kustomization.yaml", 4)]


def test_a_component_of_the_users_may_have_a_removed_ones_name(repository):
    write(repository / "kustomize/components/steer", {"kustomization.yaml": {"kind": "Component", "namePrefix": "a-"}})
    application(repository / "app", str, components=["../wavegate", "../kustomize/components/steer"])
    assert lint(repository) == []


def test_a_finding_about_the_hook_points_at_the_line_that_adds_it(repository):
    broken = {"target": {"kind": "Role"}, "patch": "- {op: replace, path: /rules, value: []}"}
    application(repository / "app", str, components=["../wavegate"], patches=[broken])
    assert [each[:4] for each in lint(repository)] == [("warn", "missing-rbac", "app/kustomization.yaml", 2)]


def test_components_that_were_copied_from_an_earlier_release(repository):
    job = repository / "wavegate/base/job.yaml"
    job.write_text(job.read_text().replace("HOOK_IMAGE", "OTHER"))
    application(repository / "app", copied, components=["approve"])
    [(*where, message)] = lint(repository)
    assert where == ["fail", "silent-hook", "app/kustomization.yaml", 2]
    assert message.endswith("; run `wavegate init` again")


def test_a_generator_that_is_named_like_the_subscription_takes_no_right_away(repository):
    generator = {"name": "widgets", "namespace": "shop", "literals": ["a=b"]}
    application(repository / "app", copied, components=["approve"], secretGenerator=[generator])
    assert lint(repository, "-", stdin=built(repository / "app")) == []


def test_what_a_chart_adds_may_come_in_a_later_wave(tmp_path):
    application(tmp_path / "app", remote, components=["approve"], commonAnnotations={WAVE: "0"})
    assert [each[:2] for each in lint(tmp_path)] == [("fail", "silent-hook")]
    later = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": {WAVE: "1"}}}
    write(
        tmp_path / "charts/shop",
        {"Chart.yaml": {"name": "shop", "version": "1.0.0"}, "values.yaml": "{}", "templates/a.yaml": later},
    )
    write(tmp_path, {"kustomization.yaml": {"resources": ["app"], "helmCharts": [{"name": "shop"}]}})
    assert lint(tmp_path) == []


def test_a_finding_in_a_base_names_the_overlays_that_have_it(tmp_path):
    application(tmp_path / "base", remote, components=["approve"])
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
def test_an_overlay_that_cannot_be_parsed_fails_lint_and_stops_every_edit(tmp_path, broken):
    application(tmp_path / "base", remote, components=["approve"])
    write(tmp_path / "right", overlay())
    write(tmp_path / "wrong", {"kustomization.yaml": {"resources": ["../base"], "patches": [{"path": "pin.yaml"}]}})
    write(tmp_path / "wrong", {broken: "spec:\n\tstartingCSV: a"})
    for command, code in ((["lint"], 3), (["migrate"], 2), (["bump", "--catalog=none"], 2)):
        assert f"wrong/{broken}:2" in run(tmp_path, *command, ".", code=code).stderr


def test_the_inputs_of_a_policy_generator_need_no_hook(tmp_path):
    policies = [{"manifests": [{"path": "library/a/operator.yaml"}]}]
    generator = {"apiVersion": "policy.open-cluster-management.io/v1", "kind": "PolicyGenerator", "policies": policies}
    write(tmp_path, {"hub/generator.yaml": generator | {"metadata": {"name": "all"}}})
    write(tmp_path, {"hub/kustomization.yaml": {"generators": ["generator.yaml"]}})
    for folder in ("hub/library/a", "plain"):
        write(tmp_path / folder, {"operator.yaml": [group(), subscription()]})
    assert [each[:3] for each in lint(tmp_path)] == [("fail", "no-approver", "plain/operator.yaml")]
