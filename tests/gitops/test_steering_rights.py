"""The components, the chart and `render` turn steering on with exactly its rights, and `lint` misses them."""

import json
import os

import pytest
import yaml

from lab import ROOT
from tests.shipped.charts import of_kind, rendered
from tests.support.gitops import REMOTE, built, group, lint, marked, run, subscription, write
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import hooks_in
from wavegate.gitops.model.kustomize import build
from wavegate.gitops.steering import Reach
from wavegate.steps.approve import permissions

RIGHTS = {"replan": permissions.REPLAN, "steer": permissions.STEER}
POLICY = list(yaml.safe_load_all((ROOT / "kustomize/components/steering-policy/policy.yaml").read_text()))


def granted(role):
    """A list, so that a rule that is there twice shows."""
    return sorted(
        (*rule["apiGroups"], resource, verb, name)
        for rule in role["rules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        for name in rule.get("resourceNames", [""])
    )


def declared(setting):
    return sorted(
        (each.resource.group, each.resource.plural, verb, name)
        for each in (*permissions.ALL, *RIGHTS[setting])
        for verb in each.verbs
        for name in each.names or [""]
    )


def container(manifests):
    [job] = of_kind(manifests, "Job")
    return job["spec"]["template"]["spec"]["containers"][0]


def variables(manifests):
    return {each["name"]: each.get("value") for each in container(manifests)["env"]}


def ours(folder, *names):
    return [os.path.relpath(ROOT / "kustomize" / each, folder) for each in names]


def kustomized(folder, resources, components, **fields):
    paths = ours(folder, *(f"components/{each}" for each in components))
    write(folder, {"kustomization.yaml": {"resources": resources, "components": paths, **fields}})
    return list(yaml.load_all(built(folder), yaml.CSafeLoader))


def render(folder, *flags):
    write(folder, {"operator.yaml": marked(subscription())})
    done = run(folder, "render", "operator.yaml", "--inspect=false", "--format=json", *flags, code=0)
    return json.loads(done.stdout)["objects"]


@pytest.mark.parametrize(
    ("components", "setting"),
    [(["replan"], "replan"), (["steer"], "steer"), (["replan", "steer"], "steer"), (["steer", "replan"], "steer")],
)
def test_on_the_base_and_under_a_prefix(tmp_path, components, setting):
    made = kustomized(tmp_path, ours(tmp_path, "base"), components, namePrefix="my-", namespace="shop")
    assert [granted(each) for each in of_kind(made, "Role")] == [declared(setting)]
    assert variables(made)[f"WAVEGATE_{setting.upper()}"] == "true"
    assert ("WAVEGATE_STEER" in variables(made)) == (setting == "steer")


def test_each_of_several_hooks_gets_its_own_and_an_overlay_reaches_all(tmp_path):
    for name, components in {"a": ["inspect-plans", "steer"], "b": ["replan", "inspect-plans"], "c": []}.items():
        write(tmp_path / name, {"operator.yaml": subscription(name)})
        paths = ours(tmp_path / name, *(f"components/{each}" for each in ("approve", *components)))
        write(tmp_path / name, {"kustomization.yaml": {"resources": ["operator.yaml"], "components": paths}})
    for above, expected in (("replan", ["steer", "replan", "replan"]), ("steer", ["steer"] * 3)):
        made = kustomized(tmp_path, ["a", "b", "c"], [above])
        roles = {each["metadata"]["name"]: granted(each) for each in of_kind(made, "Role")}
        for name, setting in zip("abc", expected, strict=True):
            assert roles.pop(f"wavegate-{name}") == declared(setting)
        assert list(roles.values()) == [[("", "configmaps", "get", "")]] * 2
        steers = ["WAVEGATE_STEER" in variables([job]) for job in of_kind(made, "Job")]
        assert steers == [each == "steer" for each in expected]


def test_the_binding_follows_a_renamed_policy(tmp_path):
    made = {each["kind"]: each for each in kustomized(tmp_path, [], ["steering-policy"], namePrefix="my-")}
    name = made["ValidatingAdmissionPolicy"]["metadata"]["name"]
    assert made["ValidatingAdmissionPolicyBinding"]["spec"]["policyName"] == name


@pytest.mark.parametrize("setting", RIGHTS)
def test_the_chart_and_render(tmp_path, setting):
    for made in (
        rendered({"approver": {"enabled": True, "step": True, setting: True}}),
        render(tmp_path, "--step", f"--{setting}"),
    ):
        assert [granted(each) for each in of_kind(made, "Role", "ClusterRole")] == [declared(setting)]
        on = {name for name, value in variables(made).items() if value == "true"}
        assert on == {"WAVEGATE_REQUIRE_VERIFIED", "WAVEGATE_STEP", f"WAVEGATE_{setting.upper()}"}


def test_unchecked_steps(tmp_path):
    for made in (rendered({"approver": {"enabled": True, "step": "unchecked"}}), render(tmp_path, "--step=unchecked")):
        assert variables(made)["WAVEGATE_STEP"] == "unchecked"


def test_the_chart_holds_the_policy_when_asked():
    made = rendered({"steeringPolicy": True})
    assert sorted(made, key=lambda each: each["kind"]) == POLICY


def test_a_config_sets_it_for_each_step(tmp_path):
    steps = [
        {"approve": {"subscriptions": ["shop/a"], "steer": True, "step": True}},
        {"approve": {"subscriptions": ["yard/b"], "replan": True}},
        {"approve": {"subscriptions": ["shed/c"]}},
    ]
    write(tmp_path, {"config.yaml": {"version": 1, "steps": steps}})
    assert "set them in its approve step" in run(tmp_path, "render", "config.yaml", "--steer", code=2).stderr
    text = run(tmp_path, "render", "config.yaml", "-n", "home", "--inspect=false", code=0).stdout
    roles = {each["metadata"]["namespace"]: granted(each) for each in of_kind(yaml.safe_load_all(text), "Role")}
    assert (roles["shop"], roles["yard"]) == (declared("steer"), declared("replan"))
    assert set(roles["shed"]) < set(roles["yard"])
    assert {each[1:3] for each in set(roles["yard"]) - set(roles["shed"])} == {("installplans", "delete")}

    write(tmp_path, {"hook.yaml": text, "kustomization.yaml": {"resources": ["hook.yaml"]}})
    [hook] = hooks_in(build(Files(), str(tmp_path / "kustomization.yaml")).manifests)
    assert {each.name: each.reach for each in hook.intent.targets} == {
        "a": Reach("checked", replan=True, steer=True),
        "b": Reach(replan=True),
        "c": Reach(),
    }
    assert "missing-steering-rbac" not in [each[1] for each in lint(tmp_path)]


@pytest.mark.parametrize(
    ("flags", "variable", "missing"),
    [
        ([], "WAVEGATE_REPLAN", permissions.REPLAN),
        ([], "WAVEGATE_STEER", permissions.STEER),
        (["--replan"], "WAVEGATE_STEER", [permissions.CONSTRAIN]),
    ],
)
def test_lint_names_the_missing_rules(tmp_path, flags, variable, missing):
    made = render(tmp_path, *flags)
    container(made)["env"].append({"name": variable, "value": "true"})
    write(tmp_path, {"hook.yaml": [group(), *made]})
    [(level, name, file, _, message)] = lint(tmp_path)
    assert (level, name, file) == ("warn", "missing-steering-rbac", "hook.yaml")
    assert message.endswith("add " + ", ".join(each.rule for each in missing))


def test_lint_accepts_a_wildcard_and_a_role_that_it_cannot_see(tmp_path):
    account, role, binding, after, job = render(tmp_path, "--steer")
    role["rules"] = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
    for roles in ([role], []):
        write(tmp_path, {"hook.yaml": [group(), account, *roles, binding, after, job]})
        assert lint(tmp_path) == []


def test_lint_passes_the_components_by_folder_and_by_url(tmp_path):
    names = ("approve", "replan", "steer", "steering-policy")
    by_folder = ours(tmp_path, *(f"components/{each}" for each in names))
    for components in (by_folder, [REMOTE.replace("approve", each) for each in names]):
        own = {"resources": ["operator.yaml"], "components": components}
        write(tmp_path, {"operator.yaml": [group(), subscription()], "kustomization.yaml": own})
        assert lint(tmp_path) == []
