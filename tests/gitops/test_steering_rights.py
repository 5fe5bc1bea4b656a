"""The chart and `render` bind the set-up where the hook approves, and can turn stepping and steering off."""

import json

import pytest
import yaml

from tests.shipped.charts import of_kind, rendered
from tests.support.gitops import built, group, lint, marked, run, subscription, write
from wavegate.config import removed
from wavegate.gitops import shipped
from wavegate.rules import marks


def variables(manifests):
    [job] = of_kind(manifests, "Job")
    return {each["name"]: each.get("value") for each in job["spec"]["template"]["spec"]["containers"][0]["env"]}


def bound(manifests):
    """The kind and the namespace of each binding to the set-up's role."""
    found = [each for each in manifests if each.get("roleRef", {}).get("name") == shipped.SET_UP_ROLE]
    assert all(each["roleRef"]["kind"] == "ClusterRole" for each in found)
    return [(each["kind"], each["metadata"].get("namespace")) for each in found]


def render(folder, *flags):
    write(folder, {"operator.yaml": marked(subscription())})
    return json.loads(run(folder, "render", "operator.yaml", "--format=json", *flags, code=0).stdout)["objects"]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, {}),
        ({"step": True, "steer": True}, {}),
        ({"step": False}, {"WAVEGATE_STEP": "false"}),
        ({"step": "unchecked", "steer": False}, {"WAVEGATE_STEP": "unchecked", "WAVEGATE_STEER": "false"}),
    ],
)
def test_the_chart_and_render(tmp_path, settings, wanted):
    """A hook that does not steer needs the binding too, for its verdict."""
    flags = [f"--{key}={value}".lower() for key, value in settings.items()]
    for made in (rendered({"approver": {"enabled": True, **settings}}, namespace="shop"), render(tmp_path, *flags)):
        assert {name: value for name, value in variables(made).items() if name.startswith("WAVEGATE_STE")} == wanted
        assert marks.JOB_VARIABLE in variables(made)
        assert bound(made) == [("RoleBinding", "shop")]


def test_the_flag_that_is_gone_gives_its_step(tmp_path):
    assert removed.SETTINGS["replan"] in run(tmp_path, "render", "operator.yaml", "--replan", code=2).stderr


def test_a_configs_hook_is_bound_in_each_namespace_where_it_approves(tmp_path):
    steps = [{"approve": {"subscriptions": ["shop/a"]}}, {"approve": {"subscriptions": ["yard/b"], "steer": False}}]
    write(tmp_path, {"config.yaml": {"version": 1, "steps": steps}})
    assert "set them in its approve step" in run(tmp_path, "render", "config.yaml", "--steer=false", code=2).stderr
    made = list(yaml.safe_load_all(run(tmp_path, "render", "config.yaml", "-n", "home", code=0).stdout))
    assert bound(made) == [("RoleBinding", "shop"), ("RoleBinding", "yard")]
    assert marks.JOB_VARIABLE in variables(made)


def test_a_hook_that_approves_nothing_is_not_bound(tmp_path):
    steps = [{"upgradeCheck": {"namespace": "shop", "annotation": "version", "target": "1"}}]
    write(tmp_path, {"config.yaml": {"version": 1, "steps": steps}})
    assert bound(yaml.safe_load_all(run(tmp_path, "render", "config.yaml", code=0).stdout)) == []


def test_lint_passes_what_render_and_init_make(tmp_path):
    write(tmp_path / "rendered", {"hook.yaml": [group(), *render(tmp_path / "rendered")]})
    assert lint(tmp_path / "rendered") == []
    own = {"resources": ["operator.yaml"], "components": ["../wavegate"]}
    write(tmp_path / "listed/app", {"operator.yaml": [group(), subscription()], "kustomization.yaml": own})
    run(tmp_path / "listed", "init", "wavegate", "--image=registry.example.com/wavegate", code=0)
    assert lint(tmp_path / "listed", images=True) == []
    assert lint(tmp_path, "-", stdin=built(tmp_path / "listed/app"), images=True) == []
