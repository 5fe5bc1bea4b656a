"""The major-version gate, and all the steps in one run."""

import shlex

import pytest
import yaml

from lab.stand_in import catalog
from tests.support.shared import documents, shared
from tests.support.specs import preflight

KEY = "example.com/version"


@pytest.fixture
def check(cluster, admin):
    def run(installed, *arguments):
        cluster.api.patch("Namespace", admin.namespace, metadata={"annotations": {KEY: installed}})
        return admin("upgrade-check", "--annotation", KEY, *arguments)

    return run


@pytest.mark.parametrize(
    ("installed", "target", "exit_code", "fragment"),
    [
        ("1.13.1", "1.17.0", 0, "keeps the major version"),
        (" v1.10", "1", 0, "v1.10 to 1 keeps"),
        ("0.1.0", "0.9.0", 0, "keeps"),
        ("1.9.0", "2.0.0-rc.1", 3, "1.9.0 to 2.0.0-rc.1 changes the major version"),
        ("2.0.0", "1.9.0", 3, "2.0.0 to 1.9.0 changes the major version"),
        ("latest", "1.0.0", 3, "'latest', which is not a version"),
        ("1.0.0", "1.x", 2, "--target"),
        (None, "2.0.0", 0, "was not checked"),
    ],
)
def test_only_a_different_major_is_refused(check, installed, target, exit_code, fragment):
    check(installed, "--target", target).ends(exit_code, fragment)


def test_the_way_out_works(cluster, check, admin):
    verdict = check("1.0.0", "--target=2.0.0").ends(3).verdict
    cluster.kubectl(*shlex.split(verdict.partition("run: kubectl")[2]))
    admin("upgrade-check", "--annotation", KEY, "--target=2.0.0").ends(0)
    assert admin.writes() == []


def test_the_real_channel_and_namespace(check):
    [namespace] = documents("install/kcc/namespace-1.118.1.yaml")
    channel = shared("install/kcc/channels/stable")
    check(namespace["metadata"]["annotations"]["cnrm.cloud.google.com/version"], "--channel", channel).ends(0, "keeps")
    check("0.1.4", "--channel", channel).ends(3, "changes the major version")


def test_the_channel_is_read_only_when_there_is_a_version_to_compare(check):
    check("1.0.0", "--channel=absent", "-n", "not-there").ends(0, "first install")
    check("", "--channel=absent").ends(0, "has no annotation")
    check("1.0.0", "--channel=absent").ends(2, "absent: cannot be read")


def test_a_namespace_that_may_not_be_read_is_no_first_install(with_role):
    with_role([])("upgrade-check", "--annotation", KEY, "--target=1").ends(3, "may not get namespaces")


def test_a_guarded_object_that_is_being_deleted_passes(olm, check):
    guard = f"--guard=operatorgroups.operators.coreos.com/{olm.api.namespace}/operators"
    check("1.0.0", "--target=2.0.0", guard).ends(3, "kubectl delete operatorgroups.operators.coreos.com operators -n")
    check("1.0.0", "--target=2.0.0", "--guard=nothings.example.org/one").ends(3, "changes the major")
    olm.api.patch("OperatorGroup", "operators", metadata={"finalizers": ["example.com/hold"]})
    olm.api.delete("OperatorGroup", "operators")
    check("1.0.0", "--target=2.0.0", guard).ends(0, "is being deleted")


def test_one_config_runs_every_step_in_order(cluster, olm, admin, tmp_path):
    plural = f"{olm.api.namespace.replace('-', '')}s"
    (tmp_path / "crd.yaml").write_text(yaml.safe_dump(catalog.crd(plural)))
    outcomes = "outcomes: [{fail: {message: absent}}, {pass: {message: present}}]"
    analyzer = f"customResourceDefinition: {{customResourceDefinitionName: {plural}.lab.example.com, {outcomes}}}"
    (tmp_path / "spec.yaml").write_text(preflight(analyzer))
    (tmp_path / "stable").write_text("manifests:\n- version: 1.10\n")
    (tmp_path / "config.yaml").write_text(f"""
        version: 1
        steps:
          - upgradeCheck: {{annotation: {KEY}, channel: {tmp_path}/stable}}
          - crds: {{paths: [{tmp_path}/crd.yaml], rules: {{crd-tightened: refuse}}}}
          - preflight: {{specs: [{tmp_path}/spec.yaml]}}
          - approve: {{subscriptions: [solo]}}
    """)
    olm.subscribe("solo", "solo.v1.0.0")
    cluster.api.patch("Namespace", admin.namespace, metadata={"annotations": {KEY: "2.0.0"}})
    with olm.running():
        admin("run", "--config", tmp_path / "config.yaml").ends(3, "2.0.0 to 1.10")
        assert admin.writes_but_events() == []
        cluster.api.patch("Namespace", admin.namespace, metadata={"annotations": {KEY: "1.2.0"}})
        run = admin("run", "--config", tmp_path / "config.yaml").ends(0)
    for message, fragment in zip(
        run.messages("pass"), ["keeps", "created", "present", "approved", "running"], strict=True
    ):
        assert fragment in message
