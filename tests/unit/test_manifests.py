"""What Argo CD and OpenShift need of the shipped manifests."""

import yaml

import wavegate
from lab import ROOT
from lab.cluster import set_up_rules, shipped_rules
from tests.support.shared import documents
from tests.support.specs import checks
from wavegate.core.errors import ExitCode
from wavegate.core.scalars import parse_duration
from wavegate.formats.yamldoc import read_file
from wavegate.gitops import shipped
from wavegate.steps.approve import permissions
from wavegate.steps.preflight import spec


def load(path):
    return list(yaml.safe_load_all((ROOT / path).read_text()))


[JOB] = load("kustomize/base/job.yaml")
POD = JOB["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]
VARIABLES = {each["name"]: each.get("value") for each in CONTAINER["env"]}


def granted(rules):
    return {
        (*rule["apiGroups"], resource, verb, *rule.get("resourceNames", []))
        for rule in rules
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def declared(needs):
    return {(each.resource.group, each.resource.plural, verb, *each.names) for each in needs for verb in each.verbs}


def test_the_roles_grant_exactly_what_the_steps_declare():
    example = spec.merge(read_file(str(ROOT / "kustomize/examples/with-preflights/preflight.yaml")))
    needed = [each for check in example.checks for source in check.sources for each in source.permissions]
    assert granted(shipped_rules()) == declared(permissions.OWN_ROLE)
    # The set-up grants these, so that the component for OpenShift's health needs no role of its own.
    openshift = checks("openshiftVersion: {}", "clusterUpgrade: {}", "clusterOperators: {}", "machineConfigPools: {}")
    of_openshift = [each for check in openshift for source in check.sources for each in source.permissions]
    guarded = [*permissions.STEERING, permissions.POLICY_MARKER]
    assert granted(set_up_rules()) == declared([*guarded, *permissions.INSPECTION, permissions.BUNDLES, *of_openshift])
    assert granted(load("kustomize/examples/with-preflights/cluster-reader.yaml")[0]["rules"]) == declared(needed)


def test_the_plain_manifests_bind_the_set_up_wherever_they_are_applied():
    account, _, own, to_set_up = load("manifests/rbac.yaml")
    assert "namespace" not in (ROOT / "manifests/rbac.yaml").read_text()
    assert own["subjects"] == to_set_up["subjects"] == [{"kind": "ServiceAccount", "name": account["metadata"]["name"]}]
    [role] = load("kustomize/cluster/kubernetes/role.yaml")
    assert to_set_up["kind"] == "RoleBinding"
    assert to_set_up["roleRef"]["name"] == role["metadata"]["name"] == shipped.SET_UP_ROLE


def test_the_job_is_a_sync_hook_that_keeps_its_log_and_verifies():
    annotations = JOB["metadata"]["annotations"]
    assert annotations["argocd.argoproj.io/hook"] == "Sync"
    assert annotations["argocd.argoproj.io/hook-delete-policy"] == "BeforeHookCreation"
    assert POD["restartPolicy"] == "Never"
    assert "ttlSecondsAfterFinished" not in JOB["spec"]
    assert VARIABLES["WAVEGATE_REQUIRE_VERIFIED"] == "true"


def test_the_jobs_deadline_outlasts_every_attempt():
    attempts = JOB["spec"]["backoffLimit"] + 1
    assert attempts >= 2
    assert JOB["spec"]["activeDeadlineSeconds"] >= attempts * parse_duration(VARIABLES["WAVEGATE_TIMEOUT"]) + 120


def test_only_errors_and_signals_are_retried():
    [final] = [rule["onExitCodes"] for rule in JOB["spec"]["podFailurePolicy"]["rules"] if rule["action"] == "FailJob"]
    assert set(final["values"]) == set(ExitCode) - {ExitCode.OK, ExitCode.ERROR}


def test_security_and_resources_are_the_bash_jobs_and_so_fix_no_uid():
    original = documents("bash-approver.yaml")[-1]["spec"]["template"]["spec"]
    assert POD["securityContext"] == original["securityContext"]
    for field in ("securityContext", "resources"):
        assert CONTAINER[field] == original["containers"][0][field]


def test_one_version_everywhere():
    assert CONTAINER["image"] == f"wavegate:{wavegate.__version__}"
    assert f"ARG VERSION={wavegate.__version__}\n" in (ROOT / "Dockerfile").read_text()
