"""What `render` makes of careless, mixed and unusual input."""

import subprocess

import pytest
import yaml

from lab.processes import inherited
from tests.support.command import PROGRAM
from tests.support.gitops import WAVE, built, group, lint, marked, run, subscription, write
from tests.support.specs import PASSING, preflight
from wavegate.formats import yamldoc

ONE = yaml.safe_dump(subscription())
PRIVATE = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": "hunter2"}}
SPEC = """\
apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
spec:
  analyzers:
  - clusterVersion:
      checkName: 1.10
      strict: yes
      outcomes:
      - pass:
          message: '007'
"""


def rendered(folder, *arguments, stdin=""):
    """By kind."""
    text = run(folder, "render", *(arguments or ["."]), stdin=stdin, code=0).stdout
    return {each["kind"]: each for each in yaml.safe_load_all(text)}


def annotated(annotations):
    made = subscription()
    made["metadata"]["annotations"] = annotations
    return made


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ONE + yaml.safe_dump(subscription("gears")), "stdin:12: apiVersion: this key appears twice"),
        (ONE + yaml.safe_dump(PRIVATE), "this key appears twice"),
        (ONE + "  startingCSV: widgets.v2.0.0\n", "stdin:12: spec.startingCSV: this key appears twice"),
        (ONE.replace("widgets.v1.2.3", "“widgets.v1.2.3”"), "spec.startingCSV is malformed"),
        (ONE.replace("widgets.v1.2.3", "Widgets.v1.2.3+1"), "spec.startingCSV is malformed"),
        (ONE.replace("Manual", "manual"), "which OLM reads as Automatic"),
        (ONE.replace("installPlanApproval", "installPlanAproval"), "in place of installPlanApproval"),
    ],
)
def test_a_mistake_in_a_subscription_is_refused(tmp_path, text, complaint):
    done = run(tmp_path, "render", "-", stdin=text, code=2)
    assert complaint in done.stderr
    assert "kind: Job" not in done.stdout


def test_a_repeated_label_in_another_object_does_not_matter(tmp_path):
    other = "---\napiVersion: v1\nkind: Service\nmetadata:\n  labels: {a: b, a: b}\n"
    assert rendered(tmp_path, "-", stdin=ONE + other) == rendered(tmp_path, "-", stdin=ONE)


def test_specs_in_subfolders_are_mounted(tmp_path):
    write(tmp_path, {"operator.yaml": ONE, "a/spec.yaml": SPEC, "b/c/spec.yaml": preflight(PASSING)})
    assert rendered(tmp_path)["Secret"]["stringData"] == {"01-spec.yaml": SPEC, "02-spec.yaml": preflight(PASSING)}


def test_a_config_must_run_the_specs_below_it(tmp_path):
    write(tmp_path, {"config.yaml": "version: 1\nsteps: [preflight: {specs: [/checks]}]", "checks/spec.yaml": SPEC})
    assert rendered(tmp_path)["Secret"]["stringData"] == {"spec.yaml": SPEC}
    write(tmp_path, {"more/spec.yaml": SPEC})
    assert "more/spec.yaml: no step of the config runs" in run(tmp_path, "render", ".", code=2).stderr


@pytest.mark.parametrize("holder", ["stream", "secret"])
def test_only_the_specs_of_a_stream_are_mounted(tmp_path, holder):
    wrapped = PRIVATE | {"stringData": {"password": "hunter2", "preflight.yaml": SPEC}}
    stream = "---\n".join([ONE, yaml.safe_dump(PRIVATE), SPEC if holder == "stream" else yaml.safe_dump(wrapped)])
    made = rendered(tmp_path, "-", stdin=stream)
    assert made["Secret"]["stringData"] == {"01-stdin.yaml": SPEC}
    assert "hunter2" not in str(made)


@pytest.mark.parametrize("name", ["y", "n", "1e3", "0o17", "08"])
def test_names_that_go_would_take_for_another_type_stay_text(tmp_path, name):
    text = yamldoc.dump(subscription(name, name))
    hook = run(tmp_path, "render", "-", "--name", name, stdin=text, code=0).stdout
    assert f": {name}\n" not in hook
    write(tmp_path, {"hook.yaml": hook, "kustomization.yaml": {"resources": ["hook.yaml"]}})
    [job] = [each for each in yaml.safe_load_all(built(tmp_path)) if each["kind"] == "Job"]
    assert (job["metadata"]["name"], job["metadata"]["namespace"]) == (name, name)


@pytest.mark.parametrize(
    ("annotations", "phase", "wave"),
    [
        ({"helm.sh/hook-weight": "5"}, "Sync", "5"),
        ({"helm.sh/hook-weight": "5", WAVE: "2"}, "Sync", "2"),
        ({"helm.sh/hook-weight": "-5", "helm.sh/hook": "pre-install"}, "PreSync", "-5"),
        ({"argocd.argoproj.io/hook": "PostSync"}, "PostSync", "0"),
    ],
)
def test_the_hook_runs_when_lint_says_it_must(tmp_path, annotations, phase, wave):
    first = group(wave=-9)
    first["metadata"]["annotations"]["argocd.argoproj.io/hook"] = "PreSync"
    write(tmp_path, {"operator.yaml": [first, marked(annotated(annotations))]})
    notes = rendered(tmp_path)["Job"]["metadata"]["annotations"]
    assert (notes["argocd.argoproj.io/hook"], notes[WAVE]) == (phase, wave)
    write(tmp_path, {"hook.yaml": run(tmp_path, "render", ".").stdout})
    assert lint(tmp_path) == []


def test_under_helm_the_job_follows_a_subscription_that_is_a_hook(tmp_path):
    write(tmp_path, {"operator.yaml": annotated({"helm.sh/hook": "post-install", "helm.sh/hook-weight": "5"})})
    notes = rendered(tmp_path, ".", "--for=helm")["Job"]["metadata"]["annotations"]
    assert (notes["helm.sh/hook"], notes["helm.sh/hook-weight"], notes[WAVE]) == ("post-install,post-upgrade", "6", "5")


@pytest.mark.parametrize(
    "steps",
    [
        "steps: [approve: {namespace: shop}]",
        "steps: [approve: {subscriptions: [shop/widgets]}]",
        "namespace: shop\nsteps: [approve]",
        "steps: [upgradeCheck: {namespace: shop, annotation: v, target: '1'}]",
    ],
)
def test_a_config_that_names_one_namespace_needs_no_flag(tmp_path, steps):
    write(tmp_path, {"config.yaml": f"version: 1\n{steps}"})
    assert rendered(tmp_path) == rendered(tmp_path, ".", "-n", "shop")


def test_a_config_that_names_two_namespaces_needs_the_flag(tmp_path):
    write(tmp_path, {"config.yaml": "version: 1\nsteps: [approve: {namespace: a}, approve: {namespace: b}]"})
    assert "pass -n" in run(tmp_path, "render", ".", code=2).stderr


def test_stdin_is_closed():
    done = subprocess.run(
        ["/bin/sh", "-c", '"$0" render - <&-', PROGRAM], env=inherited(), capture_output=True, text=True
    )
    assert (done.returncode, "nothing is piped in" in done.stderr) == (2, True)
