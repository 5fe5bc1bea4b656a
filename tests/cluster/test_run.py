"""Preflights gate the approval."""

import pytest
import yaml

from tests.support.specs import FAILING, PASSING, WARNING, preflight
from wavegate.steps.preflight.model.builtin_kinds import LIST

NODE_COUNT = (
    "nodeResources: {filters: {selector: {matchLabel: {pool: %s}}}, "
    "outcomes: [fail: {when: count() < 3, message: too few}, pass: {}]}"
)


@pytest.fixture
def spec(olm, tmp_path):
    """Writes a spec, in a namespace where a plan is waiting."""
    olm.subscribe("solo", "solo.v1.0.0")
    olm.settle()

    def write(text):
        (tmp_path / "preflight.yaml").write_text(text)
        return tmp_path / "preflight.yaml"

    return write


def allow_reading(cluster, wavegate):
    cluster.grant(
        wavegate.namespace,
        wavegate.account,
        [yaml.safe_load(each.rule) for each in map(LIST.get, ("Node", "StorageClass", "CustomResourceDefinition"))],
        cluster_wide=True,
    )


def test_all_six_analyzers_pass_and_the_plan_is_approved(cluster, olm, wavegate, spec):
    allow_reading(cluster, wavegate)
    pool = olm.api.namespace
    for index in range(3):
        status = {"nodeInfo": {"containerRuntimeVersion": "cri-o://1.30"}}
        cluster.api.create(
            "Node",
            f"{pool}-{index}",
            metadata={"labels": {"pool": pool}},
            spec={"providerID": "kind://x"},
            status=status,
        )
    cluster.api.create("StorageClass", pool, provisioner="example.com/none")
    path = spec(
        preflight(
            PASSING,
            NODE_COUNT % pool,
            "distribution: {outcomes: [pass: {when: == kind}]}",
            "containerRuntime: {outcomes: [pass: {when: == cri-o}]}",
            f"storageClass: {{storageClassName: {pool}}}",
            "customResourceDefinition: {customResourceDefinitionName: installplans.operators.coreos.com}",
        )
    )
    with olm.running():
        wavegate(WAVEGATE_PREFLIGHTS=str(path.parent)).ends(
            0, "6 of 6 preflight checks passed", "solo.v1.0.0 is running"
        )
    assert wavegate.requests().count(("list", "nodes")) == 1


@pytest.mark.parametrize(
    ("text", "exit_code", "cause"),
    [
        (preflight(PASSING, FAILING), 3, "Required Kubernetes Version: too old"),
        (preflight(PASSING, NODE_COUNT % "none"), 3, "too few"),
        (preflight("customResourceDefinition: {customResourceDefinitionName: absent.example.com}"), 3, "not found"),
        (preflight(PASSING, "cephStatus: {}"), 3, "not supported"),
        (preflight("clusterVersion: {outcomes: [fail: {when: '<1.2'}, pass: {}]}"), 3, "could not be checked"),
        (preflight(PASSING) + "  broken: [", 2, "not valid YAML"),
    ],
    ids=["failed", "too few nodes", "absent", "unknown", "bad when", "bad yaml"],
)
def test_a_failed_unknown_or_broken_check_approves_nothing(cluster, wavegate, spec, text, exit_code, cause):
    allow_reading(cluster, wavegate)
    wavegate("run", "--preflights", spec(text)).ends(exit_code, cause)
    assert wavegate.writes_but_events() == []


def test_a_check_that_may_not_read_fails_and_the_others_still_run(wavegate, spec):
    openshift = "distribution: {outcomes: [pass: {when: '!= openshift'}]}"
    run = wavegate("run", "--preflights", spec(preflight(NODE_COUNT % "x", PASSING, openshift)))
    run.ends(3, "may not list nodes cluster-wide", "ClusterRole")
    assert len(run.messages("pass")) == 2
    assert wavegate.writes_but_events() == []


def test_a_warning_stops_preflight_but_not_run(wavegate, spec):
    path = spec(preflight(WARNING))
    assert wavegate("preflight", path).ends(4, "mind the gap").messages("warn") == ["mind the gap"]
    wavegate("preflight", path, "--allow-warnings").ends(0, "mind the gap")
    wavegate("run", "--preflights", path, "--fail-on-warn").ends(4, "mind the gap")
    assert wavegate.requests() == [*[("get", "/version")] * 3, ("list", "subscriptions"), ("create", "events")]
    wavegate("run", "--preflights", path, "--dry-run").ends(0, "would approve", "mind the gap")


def test_results_in_each_format(wavegate, spec):
    path = spec(
        preflight("clusterVersion: {checkName: 'yes', strict: true, outcomes: [pass: {message: '1.10', uri: u}]}")
    )
    expected = {"pass": [{"title": "yes", "message": "1.10", "uri": "u", "strict": True}]}
    for result_format in ("json", "yaml"):
        assert yaml.safe_load(wavegate("preflight", path, "--format", result_format).ends(0).stdout) == expected
    assert (
        wavegate("run", "--preflights", path, "--dry-run", "--format=human")
        .ends(0)
        .stdout.startswith("PASS  yes\n      1.10\n      u\n")
    )


@pytest.fixture
def config(tmp_path):
    def write(*steps):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump({"version": 1, "steps": steps}))
        return f"--config={tmp_path}/config.yaml"

    return write


def test_a_configs_steps_run_in_order_until_one_fails(olm, wavegate, spec, config):
    failing = {"preflight": {"specs": [str(spec(preflight(FAILING)))]}}
    wavegate("run", config(failing, {"approve": {}})).ends(3, "too old")
    assert wavegate.writes_but_events() == []
    with olm.running():
        wavegate("run", config({"approve": {"subscriptions": ["solo"]}}, failing)).ends(3, "too old")
    assert olm.phases() == {"solo.v1.0.0": "Succeeded"}


def test_bad_input_in_a_late_step_is_found_before_any_request(wavegate, spec, config):
    wavegate("run", config({"approve": {}}, {"preflight": {"specs": [str(spec("{"))]}})).ends(2)
    assert wavegate.requests() == []


def test_a_step_cannot_turn_a_dry_run_off(wavegate, spec, config):
    wavegate("run", "--dry-run", config({"approve": {"dryRun": False}})).ends(0, "would approve")
    assert wavegate.writes() == []


def test_a_steps_own_timeout_ends_it_sooner(wavegate, spec, config):
    wavegate("run", config({"approve": {"timeout": "4s"}})).ends(5, "timed out after 4s", "is installing")
