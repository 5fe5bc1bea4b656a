"""Approvers that are not wavegate's, alone and beside its hook."""

import pytest

from tests.support.gitops import (
    ABSENT_REMOTE,
    REMOTE,
    REMOTE_JOB,
    SCRIPT,
    account_with,
    group,
    hooked,
    lint,
    script_job,
    subscription,
    write,
)
from wavegate.gitops.lint.judging import judge_repository
from wavegate.gitops.model import repository

pytestmark = pytest.mark.usefixtures("with_programs")

PLANS = {"apiGroups": ["operators.coreos.com"], "resources": ["installplans"], "verbs": ["patch"]}
ANYTHING = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
CODE = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "code"}, "data": {"go.sh": SCRIPT, "no.sh": ":"}}
CODE["data"]["main.sh"] = 'sh "$(dirname "$0")/go.sh"'


def mounting(script):
    job = script_job(command=["sh", script], volumeMounts=[{"name": "code", "mountPath": "/code"}])
    job["spec"]["template"]["spec"]["volumes"] = [{"name": "code", "configMap": {"name": "code"}}]
    return [job, CODE]


def projecting():
    job, _ = mounting("/code/go.sh")
    job["spec"]["template"]["spec"]["volumes"] = [
        {"name": "code", "projected": {"sources": [{"secret": {"name": "a"}}]}}
    ]
    return [job, {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"go.sh": SCRIPT}}]


def from_elsewhere():
    job = script_job(SCRIPT.replace("kubectl", "$TOOL"))
    job["metadata"]["namespace"] = "tools"
    return [job, *granted_to(kind="ServiceAccount", name="nod", namespace="tools")]


def custom(version, kind, **spec):
    return [{"apiVersion": version, "kind": kind, "metadata": {"name": "it", "namespace": "shop"}, "spec": spec}]


def granted_to(**subject):
    _, role, binding = account_with(PLANS)
    return [role, binding | {"subjects": [subject]}]


def kyverno(**rule):
    match = {"any": [{"resources": {"kinds": ["InstallPlan"]}}]}
    return custom("kyverno.io/v1", "ClusterPolicy", rules=[{"match": match, **rule}])


def application(**source):
    return custom("argoproj.io/v1alpha1", "Application", source=source, destination={"namespace": "shop"})


def policy(action, namespace="shop"):
    spec = {"remediationAction": action, "subscription": {"name": "widgets", "namespace": namespace}}
    version = "policy.open-cluster-management.io/v1beta1"
    return {"apiVersion": version, "kind": "OperatorPolicy", "metadata": {"name": "p"}, "spec": spec}


def wrapped(inner, action, **more):
    return inner | {
        "kind": "Policy",
        "spec": {"remediationAction": action, "policy-templates": [{"objectDefinition": inner}], **more},
    }


APPROVES, UNKNOWN, ABSENT = ([], ["fail"]), (["warn"], ["warn"]), (["fail"], [])
CASES = {
    "inline": ([script_job()], APPROVES),
    "mounted": (mounting("/code/go.sh"), APPROVES),
    "mounted-and-not-run": (mounting("/code/no.sh"), ABSENT),
    "started-by-a-mounted-script": (mounting("/code/main.sh"), APPROVES),
    "projected-from-a-secret": (projecting(), APPROVES),
    "replica-set": ([script_job() | {"apiVersion": "apps/v1", "kind": "ReplicaSet"}], APPROVES),
    "elsewhere-after-a-line-break": ([script_job(SCRIPT.replace("kubectl", "kubectl \\\n -n mall"))], ABSENT),
    "reads-elsewhere-and-approves-here": ([script_job(f"oc get pods -n mall\n{SCRIPT}")], APPROVES),
    "short-name": ([script_job(SCRIPT.replace("installplans", "ip"))], APPROVES),
    "python": ([script_job("plan['spec']['approved'] = True; api.patch('installplans', plan)")], APPROVES),
    "counts-plans": ([script_job("oc get ip | jq 'select(.spec.approved==false)' | grep updates")], ABSENT),
    "waits-and-patches": ([script_job("oc get ip | grep approved; oc patch console cluster -p {}")], UNKNOWN),
    "reads-here-and-approves-elsewhere": (
        [script_job("oc get csv -n shop\n" + SCRIPT.replace("kubectl", "kubectl -n mall"))],
        ABSENT,
    ),
    "bound-here-and-run-elsewhere": (from_elsewhere(), UNKNOWN),
    "disabled-policy": ([wrapped(policy("enforce"), "enforce", disabled=True)], ABSENT),
    "only-advises": ([script_job("""echo "run: oc patch installplan X -p '{approved: true}'"; exit 1""")], ABSENT),
    "only-a-comment": ([script_job("# oc patch installplan X -p '{approved: true}'\ndate")], ABSENT),
    "pipes-its-patch": (
        [script_job("echo '{spec: {approved: true}}' | oc patch ip X --patch-file /dev/stdin")],
        APPROVES,
    ),
    "speaks-of-the-pin": ([script_job(f'echo "ignoring startingCSV"\n{SCRIPT}')], APPROVES),
    "without-the-right": ([script_job(), *account_with(PLANS | {"verbs": ["get"]})], UNKNOWN),
    "suspended": (
        [script_job() | {"kind": "CronJob", "spec": {"jobTemplate": script_job(), "suspend": True}}],
        UNKNOWN,
    ),
    "makes-it-automatic": ([script_job("oc patch sub widgets -p '{spec: {installPlanApproval: Automatic}}'")], UNKNOWN),
    "templated-policy": ([policy("enforce", namespace="{{hub .ManagedClusterName hub}}")], UNKNOWN),
    "pipeline": (custom("tekton.dev/v1", "Task", steps=[{"script": SCRIPT}]), UNKNOWN),
    "other-pipeline": (custom("tekton.dev/v1", "Task", steps=[{"script": "oc get installplans"}]), ABSENT),
    "plan-in-git": (custom("operators.coreos.com/v1alpha1", "InstallPlan", approved=True), UNKNOWN),
    "mutation": (kyverno(mutate={"patchStrategicMerge": {"spec": {"approved": True}}}), UNKNOWN),
    "validation": (kyverno(validate={"pattern": {"spec": {"approved": False}}}), ABSENT),
    "chart-of-an-application": (application(chart="operators-installer"), UNKNOWN),
    "other-application": (application(chart="shop"), ABSENT),
    "role-with-no-workload": (account_with(PLANS), UNKNOWN),
    "role-of-every-account": (granted_to(kind="Group", name="system:serviceaccounts:shop"), UNKNOWN),
    "role-of-argo-cd": (granted_to(kind="ServiceAccount", name="team-argocd-application-controller"), ABSENT),
    "role-of-people": (granted_to(kind="Group", name="admins"), ABSENT),
    "in-a-variable": ([script_job(command=["sh", "-c", "$(GO)"], env=[{"name": "GO", "value": SCRIPT}])], APPROVES),
    "by-image": ([script_job(command=[], image="example.com/installplan-approver:1")], APPROVES),
    "scheduled": ([script_job() | {"kind": "CronJob", "spec": {"jobTemplate": script_job()}}], APPROVES),
    "elsewhere": ([script_job(SCRIPT.replace("kubectl", "kubectl -n mall"))], ABSENT),
    "by-role": ([script_job(command=[]), *account_with(PLANS)], UNKNOWN),
    "reader": ([script_job(command=[]), *account_with(PLANS | {"verbs": ["get"]})], ABSENT),
    "hidden-admin": ([script_job(command=[]), *account_with(ANYTHING)], UNKNOWN),
    "plain-admin": ([script_job("kubectl label node --all a=b"), *account_with(ANYTHING)], ABSENT),
    "policy": ([policy("enforce")], APPROVES),
    "informing-policy": ([policy("inform")], ABSENT),
    "wrapped-policy": ([wrapped(policy("inform"), "enforce")], APPROVES),
    "by-url": (REMOTE_JOB, APPROVES),
}


def levels(folder, name):
    return [each.level.value for each in judge_repository(repository.read(str(folder))) if each.name == name]


@pytest.mark.parametrize("case", CASES)
def test_an_approver_serves_alone_and_is_a_finding_beside_wavegate(tmp_path, case):
    other, expected = CASES[case]
    is_url = isinstance(other, str)
    alone = {"resources": ["operator.yaml", other if is_url else "other.yaml"]}
    if case != "bound-here-and-run-elsewhere":
        alone["namespace"] = "shop"
    files = {"operator.yaml": [group(), subscription()], "other.yaml": [] if is_url else other}
    write(tmp_path / "alone", files | {"kustomization.yaml": alone})
    write(tmp_path / "beside", {"kustomization.yaml": {"resources": ["../alone"], "components": [REMOTE]}})
    assert (levels(tmp_path / "alone", "no-approver"), levels(tmp_path / "beside", "two-hooks")) == expected


def test_a_job_that_names_no_subscription_is_judged_and_needs_no_pin(tmp_path):
    job = script_job()
    job["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "1"}
    write(tmp_path, {"all.yaml": [group(), subscription(startingCSV=None), job]})
    assert {each[1] for each in lint(tmp_path)} == {"wave-deadlock", "not-a-hook", "missing-rbac"}


def test_a_controller_in_another_root_is_a_warning(tmp_path):
    own = {"resources": ["operator.yaml"], "components": [REMOTE]}
    write(tmp_path, {"a/operator.yaml": [group(), subscription()], "a/kustomization.yaml": own})
    write(tmp_path, {"b/policy.yaml": policy("enforce")})
    assert levels(tmp_path, "two-hooks") == ["warn"]


@pytest.mark.parametrize(
    ("script", "namespace", "alone", "beside"),
    [
        (SCRIPT.replace("installplans", "installplans -A"), "tools", ["warn"], ["warn"]),
        (SCRIPT.replace("kubectl", "kubectl -n shop"), "tools", ["warn"], ["warn"]),
        (SCRIPT, "tools", ["fail"], []),
        (SCRIPT, None, ["fail"], []),
    ],
    ids=["everywhere", "from-another-namespace", "only-at-home", "a-base-that-nothing-uses"],
)
def test_a_script_in_another_root(tmp_path, script, namespace, alone, beside):
    job = script_job(script)
    job["metadata"]["namespace"] = namespace
    write(tmp_path, {"a/operator.yaml": [group(), subscription()], "b/job.yaml": job})
    write(tmp_path, {"b/kustomization.yaml": {"resources": ["job.yaml"]}})
    write(tmp_path, {"a/kustomization.yaml": {"resources": ["operator.yaml"]}})
    assert levels(tmp_path, "no-approver") == alone
    write(tmp_path, {"a/kustomization.yaml": {"resources": ["operator.yaml"], "components": [REMOTE]}})
    assert levels(tmp_path, "two-hooks") == beside


def beside_a_hook(folder, *resources):
    own = {"resources": ["operator.yaml", *resources], "components": [REMOTE]}
    write(folder, {"a/operator.yaml": [group(), subscription()], "a/kustomization.yaml": own})


def test_a_role_from_another_root_counts(tmp_path):
    account, role, binding = account_with(PLANS)
    binding["roleRef"]["kind"] = "ClusterRole"
    write(tmp_path, {"a/other.yaml": [script_job(command=[]), account, binding]})
    beside_a_hook(tmp_path, "other.yaml")
    assert levels(tmp_path, "two-hooks") == []
    write(tmp_path, {"b/role.yaml": role | {"kind": "ClusterRole", "metadata": {"name": "nod"}}})
    assert levels(tmp_path, "two-hooks") == ["warn"]


def test_a_base_that_two_roots_share_hides_no_approver(tmp_path):
    write(tmp_path, {"common/code.yaml": CODE, "common/kustomization.yaml": {"resources": ["code.yaml"]}})
    write(tmp_path, {"b/job.yaml": script_job(), "b/kustomization.yaml": {"resources": ["job.yaml", "../common"]}})
    beside_a_hook(tmp_path, "../common")
    assert levels(tmp_path, "two-hooks") == ["warn"]


def test_an_approver_for_every_namespace_in_another_root(tmp_path):
    [everywhere] = custom("operators.bapu.cloud/v1alpha1", "InstallPlanApprover", targetNamespaces=[])
    write(tmp_path, {"b/approver.yaml": everywhere | {"metadata": {"name": "all"}}})
    beside_a_hook(tmp_path)
    assert levels(tmp_path, "two-hooks") == ["warn"]


def test_a_remote_base_that_cannot_be_fetched_may_hold_an_approver(tmp_path):
    beside_a_hook(tmp_path, ABSENT_REMOTE)
    assert [each[:3] for each in lint(tmp_path)] == [("fail", "build-failed", "a/kustomization.yaml")]


def test_many_roots_in_one_namespace_give_a_finding_each_and_not_one_for_each_pair(tmp_path):
    for name in "abcdef":
        write(tmp_path / name, {"operator.yaml": hooked(subscription(name))[1:]})
    assert levels(tmp_path, "two-hooks") == ["warn"] * 5
