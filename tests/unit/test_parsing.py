"""OLM's objects, in the forms that the recordings do not show."""

import json

import pytest

from tests.support.scenes import csv, sub
from wavegate.steps.approve import bundles, parsing, pods
from wavegate.steps.approve.decision.snapshot import Pod

GVK = {"group": "example.com", "version": "v1", "kind": "Widget"}


def properties(*pairs):
    return json.dumps({"properties": [{"type": kind, "value": value} for kind, value in pairs]})


def step(name, manifest):
    return {"resolving": name, "resource": {"kind": "ClusterServiceVersion", "name": name, "manifest": manifest}}


def test_a_csv_that_only_a_step_or_a_lookup_mentions_is_still_in_the_plan():
    raw = {
        "spec": {"clusterServiceVersionNames": ["a"]},
        "status": {"plan": [step("b", "not json")], "bundleLookups": [{"identifier": "c", "properties": "[]"}]},
    }
    assert list(bundles.of_plan(raw)) == ["a", "b", "c"]


def test_a_pointer_tells_package_version_and_predecessor():
    package = ("olm.package", {"packageName": "amq-streams", "version": "3.1.0-14"})
    pointer = json.dumps({"kind": "ConfigMap", "name": "x", "replaces": "old", "properties": properties(package)})
    [bundle] = bundles.of_plan({"status": {"plan": [step("amqstreams.v3.1.0-14", pointer)]}}).values()
    assert bundle[:4] == ("amqstreams.v3.1.0-14", "amq-streams", "3.1.0-14", "old")


def test_requirements_come_from_properties_and_constraints_but_never_from_a_negation():
    any_of = {"any": {"constraints": [{"package": {"packageName": "c"}}, {"cel": {"rule": "true"}}]}}
    negated = {"not": {"constraints": [{"package": {"packageName": "never"}}]}}
    text = properties(
        ("olm.package.required", {"packageName": "b"}),
        ("olm.gvk.required", GVK),
        ("olm.constraint", {"all": {"constraints": [any_of, negated]}}),
        ("olm.maxOpenShiftVersion", 4.1),
    )
    [bundle] = bundles.of_plan({"status": {"bundleLookups": [{"identifier": "a", "properties": text}]}}).values()
    assert bundle.requires == {"b", "c", "example.com/v1/Widget"}


def test_a_csvs_own_spec_tells_which_apis_it_requires():
    required = [{"name": "widgets.example.com", "version": "v1", "kind": "Widget"}]
    assert bundles.of_csv({"spec": {"customresourcedefinitions": {"required": required}}}).requires == {
        "example.com/v1/Widget"
    }


@pytest.mark.parametrize(
    ("metadata", "status"),
    [
        ({"labels": {"olm.copiedFrom": "x"}}, {}),
        ({}, {"reason": "Copied"}),
        ({"annotations": {"olm.operatorNamespace": "x"}}, {}),
    ],
)
def test_a_copied_csv_is_ignored(metadata, status):
    assert parsing.csv({"metadata": {"name": "a", "namespace": "ns", **metadata}, "status": status}) is None


@pytest.mark.parametrize(
    ("approval", "manual"), [("Manual", True), ("manual", False), ("Automatic", False), (None, False)]
)
def test_only_the_exact_word_is_manual(approval, manual):
    assert parsing.subscription({"metadata": {"name": "a"}, "spec": {"installPlanApproval": approval}}).manual is manual


def test_an_older_olm_shows_unpacking_on_the_plan():
    lookup = {"identifier": "a", "conditions": [{"type": "BundleLookupPending", "status": "True"}]}
    assert parsing.plan(
        {"metadata": {"name": "p"}, "status": {"phase": "Installing", "bundleLookups": [lookup]}}
    ).unpacking


@pytest.mark.parametrize(
    ("override", "condition", "blocks"),
    [
        (None, None, False),
        (None, {"status": "True", "observedGeneration": 2}, False),
        (None, {"status": "True", "observedGeneration": 1}, True),
        (None, {"status": "False", "observedGeneration": 2}, True),
        ({"status": "True"}, {"status": "False"}, False),
        ({"status": "Unknown"}, None, True),
    ],
)
def test_upgradeable_follows_olms_rule(override, condition, blocks):
    overrides, conditions = ([{"type": "Upgradeable", **each}] if each else None for each in (override, condition))
    raw = {"metadata": {"generation": 2}, "spec": {"overrides": overrides}, "status": {"conditions": conditions}}
    assert (parsing.upgrade_objection(raw) is not None) is blocks


def test_a_channel_is_taken_from_the_subscriptions_own_catalog():
    channels = [{"name": name, "entries": [{"name": f"a.{name}", "version": "1.0.0"}]} for name in ("stable", "beta")]
    raw = {"status": {"catalogSource": "lab", "catalogSourceNamespace": "olm", "channels": channels}}
    assert list(parsing.channel(raw, sub("a")).versions) == ["a.stable"]
    assert list(parsing.channel(raw, sub("a", channel="")).versions) == ["a.stable", "a.beta"]
    assert "only: stable, beta" in parsing.channel(raw, sub("a", channel="fast")).unknown
    assert parsing.channel(raw, sub("a", catalog="olm/other")) is None


CRASH = {
    "exitCode": 137,
    "reason": "OOMKilled",
    "startedAt": "2026-01-01T00:00:00Z",
    "finishedAt": "2026-01-01T00:00:20Z",
}
RUNNING = {"name": "manager", "state": {"running": {"startedAt": "2026-01-01T00:00:30Z"}}}


def pod(**status):
    return pods.parse({"metadata": {"name": "p"}, "status": status}).pod


def test_a_pod_is_as_well_as_its_worst_container():
    proxy = {"name": "proxy", "restartCount": 2, "state": {"terminated": CRASH}}
    assert pod(containerStatuses=[RUNNING, proxy]) == Pod(
        "p",
        down=True,
        restarts=2,
        last_exit="container proxy ended with exit code 137 (OOMKilled)",
        last_run_seconds=20,
    )
    assert pod(initContainerStatuses=[proxy], containerStatuses=[{"state": {"waiting": {}}}]).down


def test_an_init_container_that_completed_in_the_end_is_no_crash():
    finished = {"restartCount": 3, "state": {"terminated": {"exitCode": 0}}}
    assert pod(initContainerStatuses=[finished], containerStatuses=[RUNNING]) == Pod("p", 1767225630)


def test_pods_are_narrowed_by_the_keys_that_all_selectors_share():
    selectors = [{"app": "a", "tier": "x"}, {"app": "b"}, {"name": "c"}]
    csvs = [csv(f"{index}.v1.0.0", deployments={"d": labels}) for index, labels in enumerate(selectors)]
    assert [pods.query("ns", csvs[:count]).labels for count in (1, 2, 3)] == [
        "app in (a),tier in (x)",
        "app in (a,b)",
        "",
    ]
