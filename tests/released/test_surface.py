"""Whatever was released still exists, so that no program or manifest written against it breaks."""

import json
from pathlib import Path

import pytest
import yaml

from lab import ROOT, sample_providers
from tests.support.gitops import group, run, subscription, write
from wavegate.config import commands, removed
from wavegate.core.errors import ExitCode
from wavegate.gitops.lint.rules import NAMES
from wavegate.rules.severities import Rule

RELEASED = yaml.safe_load(Path(__file__).with_name("surface.yaml").read_text())


def dropped(released, present):
    return sorted(set(released) - set(present))


def keys_in(data, prefix=""):
    if isinstance(data, list):
        return {key for each in data for key in keys_in(each, prefix)}
    if not isinstance(data, dict):
        return set()
    return {found for key, value in data.items() for found in (prefix + key, *keys_in(value, f"{prefix}{key}."))}


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags_and_variables(command):
    options = commands.options_of(command)
    flags = [flag for each in options if not each.positional for flag in each.flags]
    assert dropped(RELEASED["flags"][command], flags) == []
    variables = [name for each in options for name in (each.variable(), each.bash_variable)]
    assert dropped(RELEASED["variables"][command], variables) == []


@pytest.mark.parametrize("place", RELEASED["configKeys"])
def test_config_keys(place):
    step = commands.STEPS.get(place)
    options = commands.options_of("approve") if place == "top" else (*step.options, *step.common)
    assert dropped(RELEASED["configKeys"][place], [key for each in options for key in each.keys]) == []


def test_names_and_exit_codes():
    assert dropped(RELEASED["rules"], Rule) == []
    assert dropped(RELEASED["findings"], NAMES) == []
    assert dropped(RELEASED["exitCodes"].items(), [(each.name, each.value) for each in ExitCode]) == []


def test_paths():
    with_a_step = [f"kustomize/components/{name}/kustomization.yaml" for name in removed.COMPONENTS]
    assert dropped([path for path in RELEASED["paths"] if not (ROOT / path).is_file()], with_a_step) == []


def test_chart_values():
    schema = json.loads((ROOT / "charts/wavegate/values.schema.json").read_text())
    values = [key.replace("properties.", "").replace("items.", "") for key in keys_in(schema)]
    assert dropped(RELEASED["chartValues"], values) == []


@pytest.mark.parametrize("command", ["lint", "migrate", "render", "providers images"])
def test_json_keys_offline(tmp_path, command):
    write(tmp_path / "repository", {"operator.yaml": [group(), subscription()]})
    arguments = ["repository"]
    if command == "providers images":
        arguments = [f"--config={sample_providers.write(tmp_path)}", "-c", "-"]
    printed = run(tmp_path, *command.split(), *arguments, "--format=json").stdout
    assert dropped(RELEASED["jsonKeys"][command], keys_in(json.loads(printed))) == []


def test_json_keys_in_a_cluster(olm, wavegate):
    olm.install("solo.v1.0.0")
    olm.subscribe("needy", "needy.v1.0.0")
    olm.settle()
    for command, arguments in (("pending", []), ("approve", ["--dry-run"])):
        printed = wavegate(command, *arguments).ends(0).stdout
        assert dropped(RELEASED["jsonKeys"][command], keys_in(json.loads(printed))) == []
