"""Each analyzer's verdict, given what was collected."""

import pytest

from tests.support.specs import checks, judge
from wavegate.steps.preflight.model.nodes import parse_node


def holds(kind, when, *collected, fields=""):
    return judge(f"{kind}: {{{fields} outcomes: [pass: {{when: '{when}'}}, fail: {{}}]}}", *collected).level == "pass"


def node(labels=None, annotations=None, spec=None, cpu="4", memory="16Gi", extra=None, ready="True", **info):
    amounts = {"cpu": cpu, "memory": memory, "pods": "110", **(extra or {})}
    status = {
        "capacity": amounts,
        "allocatable": {**amounts, "cpu": "3500m"},
        "conditions": [{"type": "Ready", "status": ready}],
        "nodeInfo": {"architecture": "amd64", "containerRuntimeVersion": "cri-o://1.30", **info},
    }
    return parse_node({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec, "status": status})


@pytest.mark.parametrize(
    "version", ["v1.29.0", "v1.29.0-eks-abc1234", "v1.29.0-gke.100", "v1.29.0+k3s1", "v1.29.0+6e969b1"]
)
def test_a_vendors_suffix_does_not_make_a_cluster_older(version):
    assert holds("clusterVersion", "== 1.29.0", version)
    assert not holds("clusterVersion", "< 1.29.0", version)


def test_the_first_outcome_that_holds_decides():
    outcomes = "[fail: {when: '< 1.20.0'}, warn: {when: '< 1.30.0', message: soon, uri: u}, fail: {when: junk}]"
    outcome = judge(f"clusterVersion: {{outcomes: {outcomes}}}", "v1.29.0")
    assert (outcome.level, outcome.message, outcome.uri) == ("warn", "soon", "u")


@pytest.mark.parametrize(("level", "verdict"), [("pass", "fail"), ("fail", "warn")])
def test_when_no_outcome_matches_it_is_never_a_pass(level, verdict):
    outcome = judge(f"clusterVersion: {{outcomes: [{level}: {{when: '> 2.0.0'}}]}}", "v1.29.0")
    assert (outcome.level, outcome.message) == (verdict, "No outcome matched: Kubernetes is v1.29.0")


NODES = [
    node({"zone": "a", "role": "infra"}, spec={"taints": [{"key": "infra", "effect": "NoSchedule"}]}),
    node({"zone": "a"}, cpu="8", memory="32Gi", extra={"nvidia.com/gpu": "2"}),
    node({"zone": "b"}, cpu="2", memory="8G", ready="False", architecture="arm64"),
]


@pytest.mark.parametrize(
    ("filters", "when"),
    [
        ("", "count() == 3"),
        ("", "> 2"),
        ("", "count()!=2"),
        ("", "countDistinct(zone) = 2"),
        ("", "sum(cpuCapacity) == 14"),
        ("", "sum(cpuAllocatable) == 10.5"),
        ("", "min(memoryCapacity) < 8Gi"),
        ("", "max(memoryCapacity) == 32768Mi"),
        ("", "nodeCondition(Ready) == False"),
        ("", "nodeCondition(Ready) != True"),
        ("cpuCapacity: 4", "count() == 2"),
        ("memoryCapacity: 8Gi, cpuCapacity: 8", "count() == 1"),
        ("cpuArchitecture: ARM64", "count() == 1"),
        ("selector: {matchLabel: {zone: a}}", "count() == 2"),
        ("selector: {matchLabels: {zone: b}}", "count() == 1"),
        ("selector: {matchExpressions: [{key: role, operator: NotIn, values: [infra]}]}", "count() == 2"),
        ("selector: {matchExpressions: [{key: role, operator: Exists}]}", "count() == 1"),
        ("taint: {key: infra, effect: NoSchedule}", "count() == 1"),
        ("taint: {key: infra, effect: NoSchedule}, cpuCapacity: 8", "count() == 0"),
        ("resourceName: nvidia.com/gpu", "sum(resourceAllocatable) == 2"),
        ("resourceName: nvidia.com/gpu, resourceCapacity: 3", "count() == 0"),
        ("cpuCapacity: 99", "sum(cpuCapacity) == 0"),
    ],
)
def test_node_resources(filters, when):
    assert holds("nodeResources", when, NODES, fields=f"filters: {{{filters}}},")


@pytest.mark.parametrize("when", ["count() < 3", "min(memoryCapacity) >= 8Gi", "nodeCondition(Ready) == Unknown"])
def test_node_resources_that_do_not_hold(when):
    assert not holds("nodeResources", when, NODES)


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("sum(cpuCapacty) < 4", "did you mean cpuCapacity"),
        ("cpuCapacity < 4", "not a condition"),
        ("avg(cpuCapacity) < 4", "no function avg"),
        ("count() < 1.5", "whole number"),
        ("min(cpuCapacity) < 4", "no node passes"),
    ],
)
def test_a_condition_that_cannot_be_worked_out_is_an_error(when, message):
    with pytest.raises(ValueError, match=message):
        holds("nodeResources", when, [])


def test_node_resources_messages_are_templates():
    analyzer = "nodeResources: {filters: {cpuCapacity: 4}, outcomes: [pass: {message: '%s'}]}"
    assert judge(analyzer % "{{.NodeCount}} have {{- .CPUCapacity }}", NODES).message == "2 have4"
    assert "there is no .Nodes" in judge(analyzer % "{{ .Nodes }}", NODES).message


AWS = {"providerID": "aws:///zone/i-1"}


@pytest.mark.parametrize(
    ("name", "groups", "evidence"),
    [
        ("openShift", {"apps.openshift.io"}, node()),
        ("tanzu", {"run.tanzu.vmware.com"}, node()),
        ("eks", set(), node(spec=AWS)),
        ("gke", set(), node(spec={"providerID": "gce://p/z/n"})),
        ("k3s", set(), node({"node.kubernetes.io/instance-type": "k3s"})),
        ("rke2", set(), node(annotations={"rke2.io/node-args": ""})),
        ("docker-desktop", set(), node(osImage="Docker Desktop")),
        ("embedded-cluster", set(), node({"kots.io/embedded-cluster-role": ""})),
    ],
)
def test_distribution(name, groups, evidence):
    assert holds("distribution", f"== {name}", groups, [node(), evidence])
    assert not holds("distribution", f"!= {name}", groups, [evidence])
    assert not holds("distribution", name, set(), [node({"node.kubernetes.io/instance-type": "m5"})])


def test_aws_with_a_visible_control_plane_is_not_eks():
    assert not holds("distribution", "eks", set(), [node({"node-role.kubernetes.io/master": ""}, spec=AWS)])


def test_an_unknown_distribution_never_matches(capsys):
    assert not holds("distribution", "!= openshit", set(), [node()])
    assert "did you mean openshift" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("when", "expected"), [("== cri-o", True), ("== docker", False), ("!= docker", True), ("!= cri-o", False)]
)
def test_container_runtime(when, expected):
    assert holds("containerRuntime", when, [node()]) is expected


@pytest.mark.parametrize(
    ("fields", "classes", "expected"),
    [
        ("", {"fast": True}, ("pass", "Default Storage Class found")),
        ("", {"fast": False}, ("fail", "No Default Storage Class found")),
        ("storageClassName: fast, outcomes: [fail: {message: f}, pass: {message: p}]", {"fast": False}, ("pass", "p")),
        ("storageClassName: slow, outcomes: [fail: {message: f}, warn: {message: w}]", {"fast": True}, ("fail", "f")),
        ("outcomes: [warn: {message: w}]", {}, ("warn", "w")),
    ],
)
def test_storage_class(fields, classes, expected):
    marker = "storageclass.kubernetes.io/is-default-class"
    objects = [
        {"metadata": {"name": name, "annotations": {marker: str(default).lower()}}} for name, default in classes.items()
    ]
    assert judge(f"storageClass: {{{fields}}}", objects)[:2] == expected


@pytest.mark.parametrize(
    ("outcomes", "present", "level"),
    [("[]", True, "pass"), ("[pass: {}]", False, "fail"), ("[warn: {}]", False, "warn")],
)
def test_custom_resource_definition(outcomes, present, level):
    assert (
        judge(f"customResourceDefinition: {{customResourceDefinitionName: a.b.c, outcomes: {outcomes}}}", present).level
        == level
    )


@pytest.mark.parametrize("kind", ["cephStatus", "longhorn", "velero", "weaveReport", "goldpinger", "clusterVerison"])
def test_an_analyzer_that_cannot_run_here_fails(kind):
    outcome = judge(f"{kind}: {{}}")
    assert (outcome.level, f"{kind} analyzers are not supported" in outcome.message) == ("fail", True)


def test_so_does_such_a_collector_unless_it_is_excluded():
    [check] = checks(collectors=[{"clusterInfo": {}}, {"runpod": {}}, {"copy": {"exclude": True}}])
    assert (check.title, check.judge().level) == ("Collector runpod", "fail")
    assert "did you mean runPod" in check.judge().message


def test_an_unknown_field_is_a_notice(capsys):
    [check] = checks("nodeResources: {checkName: Big, strict: true, filters: {memoryAlocatable: 1Gi}}")
    assert (check.title, check.strict) == ("Big", True)
    assert "memoryAlocatable: unknown key (did you mean memoryAllocatable?)" in capsys.readouterr().err
