"""The recipes' kustomizations, built by the real kustomize in the repository that the tutorial sets up."""

import json
import re

import pytest
import yaml

from lab import ROOT
from lab.practice import write_catalog
from lab.processes import run
from lab.programs import program
from tests.support.gitops import run as wavegate
from wavegate.gitops.model.ordering import WAVE


@pytest.fixture
def build(tmp_path):
    """Writes the files of the recipe with this heading, and gives the objects of a folder by kind."""
    run("make", "-C", ROOT, "components", "IMAGE=registry.example.com/wavegate", f"INTO={tmp_path}/wavegate")
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    files = dict(re.findall(r"cat > (\S+) <<'END'\n(.*?)END\n", tutorial, re.DOTALL))
    files["espresso/preflight.yaml"] = (ROOT / "kustomize/examples/with-preflights/preflight.yaml").read_text()

    def objects(heading, folder, page="repository.md"):
        recipe = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        for name, text in [*files.items(), *re.findall(r"```yaml\n# (\S+)\n(.*?)```", recipe, re.DOTALL)]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        built = run(program("kubectl"), "kustomize", tmp_path / folder)
        return {each["kind"]: each for each in yaml.safe_load_all(built) if ".after" not in each["metadata"]["name"]}

    return objects


def variables(job):
    return {each["name"]: each.get("value") for each in job["spec"]["template"]["spec"]["containers"][0]["env"]}


def test_a_patch_sets_a_variable_of_the_hook(build):
    assert variables(build("Change a setting of the hook", "espresso")["Job"])["WAVEGATE_MAJOR"] == "refuse"


def test_a_longer_timeout_comes_with_a_deadline_that_lint_accepts(build, tmp_path):
    assert variables(build("Give an operator more time", "espresso")["Job"])["WAVEGATE_TIMEOUT"] == "30m"
    wavegate(tmp_path, "lint", "espresso", "--fail-on-warn", code=0)


def test_a_clusters_own_pin_leaves_no_other_in_the_hook(build):
    objects = build("Pin a different version on each cluster", "clusters/production")
    assert objects["Subscription"]["spec"]["startingCSV"] == "espresso.v1.0.1"
    assert "espresso.v1.0.0" not in str(objects)


def test_route_finds_the_tutorials_change_of_channel(tmp_path):
    write_catalog(tmp_path)
    [command] = re.findall(r"(?m)^wavegate (route .*)", (ROOT / "docs/repository.md").read_text())
    assert json.loads(wavegate(tmp_path, *command.split(), "--catalog=.catalog", "--format=json", code=0).stdout)[
        "hops"
    ] == ["espresso.v1.1.0"]


def test_the_hook_mounts_the_preflights_from_its_own_namespace(build):
    objects = build("Add preflight checks", "espresso", "preflights.md")
    (volume,) = objects["Job"]["spec"]["template"]["spec"]["volumes"]
    assert volume["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    assert objects["ConfigMap"]["metadata"]["namespace"] == objects["Job"]["metadata"]["namespace"]


def test_for_the_internal_registry_the_namespace_the_account_and_the_job_each_have_a_wave(tmp_path):
    """OpenShift needs a moment after each: to grant what the Namespace's label asks for, and to add the pull secret."""
    recipe = (ROOT / "docs/install.md").read_text().split("### OpenShift's internal registry")[1].split("\n## ")[0]
    patch, namespace = re.findall(r"```yaml\n(.*?)```", recipe, re.DOTALL)
    run("make", "-C", ROOT, "components", "IMAGE=registry.example.com/wavegate", f"INTO={tmp_path}/wavegate")
    with (tmp_path / "wavegate/kustomization.yaml").open("a") as file:
        file.write(patch)
    _, *operator = (ROOT / "kustomize/examples/one-operator/operator.yaml").read_text().split("---\n")
    (tmp_path / "operator.yaml").write_text("---\n".join([namespace, *operator]))
    (tmp_path / "kustomization.yaml").write_text("resources: [operator.yaml]\ncomponents: [wavegate]\n")
    built = yaml.safe_load_all(run(program("kubectl"), "kustomize", tmp_path))
    waves = {each["kind"]: int(each["metadata"].get("annotations", {}).get(WAVE, 0)) for each in built}
    assert waves["Namespace"] < waves["ServiceAccount"] < waves["Job"] == waves["Subscription"]


def test_make_image_builds_and_pushes_the_image_that_the_hook_names(build):
    said = run("make", "--silent", "-C", ROOT, "image", "IMAGE=registry.example.com/wavegate", "ENGINE=echo")
    [container] = build("Change a setting of the hook", "espresso")["Job"]["spec"]["template"]["spec"]["containers"]
    assert said.splitlines() == [f"build --tag {container['image']} .", f"push {container['image']}"]
