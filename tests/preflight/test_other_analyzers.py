"""The verdicts of the analyzers of files, pods and OpenShift, given what was collected."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.specs import judge
from wavegate.core.results import Level
from wavegate.steps.preflight.analyzers import compare, container_statuses, http, pod_statuses
from wavegate.steps.preflight.analyzers.workloads import Workload
from wavegate.steps.preflight.model import pod_state
from wavegate.steps.preflight.model.outcomes import CheckOutcome

EITHER = "outcomes: [fail: {}, pass: {}]"


def letters(outcomes):
    return "".join(each.level[0] for each in ([outcomes] if isinstance(outcomes, CheckOutcome) else outcomes))


@pytest.mark.parametrize(
    ("regex", "text", "expected"),
    [
        ("OK$", b"OK\n", "f"),
        ("(?m)OK$", b"OK\n", "p"),
        (r"\Qa.b\E[[:digit:]]\z", b"a.b1", "p"),
        (r"\d", "\u0663".encode(), "f"),
        ("x(?i)y", b"xY \xff", "p"),
        ("(a+)+$", b"a" * 100_000 + b"!", "f"),
    ],
    ids=range(6),
)
def test_regular_expressions_are_gos(regex, text, expected):
    assert letters(judge(f"textAnalyze: {{regex: '{regex}', {EITHER}}}", {"f": text})) == expected


def test_text_gives_one_result_a_file_and_the_first_outcome_that_holds():
    analyzer = "textAnalyze: {regex: ERROR, outcomes: [fail: {when: true}, pass: {when: true}, pass: {when: false}]}"
    assert letters(judge(analyzer, {"a": b"ERROR", "b": b""})) == "fp"
    assert letters(judge(f"textAnalyze: {{{EITHER}}}", {"a": b""})) == "f"


@pytest.mark.parametrize(
    ("when", "text", "expected"),
    [
        ("N < 10", b"n=9 ", "p"),
        ("N != 9", b"n=9 ", "f"),
        ("N != 8", b"n=9 ", "p"),
        ("Word == up", b"n=1 up", "p"),
        ("Word != up", b"n=1 down", "p"),
        ('Word == "up"', b"n=1 up", "f"),
        ('Word == ""', b"n=1 ", "p"),
        ("N != 1", b"nothing", "f"),
    ],
)
def test_groups(when, text, expected):
    analyzer = f"textAnalyze: {{regexGroups: 'n=(?<N>[0-9]+) (?P<Word>[a-z]+)?', outcomes: [pass: {{when: '{when}'}}, fail: {{}}]}}"
    assert letters(judge(analyzer, {"f": text})) == expected


def test_groups_fill_in_the_message_and_are_not_rendered_again():
    [outcome] = judge(
        "textAnalyze: {regexGroups: '(?P<All>.+)', outcomes: [pass: {message: 'got {{ .All }}'}]}", {"f": b"{{ .x }}"}
    )
    assert outcome.message == "got {{ .x }}"


@pytest.mark.parametrize(
    ("fields", "when", "message"),
    [
        ("regex: '(?<=a)b'", "true", "bad regular expression"),
        ("regex: a", "maybe", "not true or false"),
        ("regexGroups: '(?P<N>.+)'", "N < 0.5", "only whole numbers"),
        ("regexGroups: '(?P<N>.+)'", "N == 1 || N == 2", "not one comparison"),
    ],
)
def test_text_that_cannot_be_judged_is_an_error(fields, when, message):
    with pytest.raises(ValueError, match=message):
        judge(f"textAnalyze: {{{fields}, outcomes: [fail: {{when: '{when}'}}, pass: {{}}]}}", {"f": b"a"})


@pytest.mark.parametrize(
    ("when", "notice"),
    [("Late > 0", ""), ("Late != 0", ""), ("Load < 9", "not a whole number"), ("Laod == x", "did you mean Load")],
)
def test_a_group_that_gives_nothing_to_compare_makes_its_condition_false(when, notice, capsys):
    pattern = "load (?P<Load>[0-9.]+)(?: late (?P<Late>[0-9]+))?"
    analyzer = f"textAnalyze: {{regexGroups: '{pattern}', outcomes: [fail: {{when: {when}}}, pass: {{}}]}}"
    assert letters(judge(analyzer, {"f": b"load 1.5"})) == "p"
    log = capsys.readouterr().err
    assert notice in log
    assert ("taken as false" in log) is bool(notice)


DOCUMENT = {"n": 1, "on": True, "items": [{"name": "a", "x.y/z": 2}, {"name": "b"}], "tags": ["x", "y"]}


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("json", "path: n, value: '1.0'", "p"),
        ("json", "path: 'on', value: '1'", "f"),
        ("json", "path: 'items.[1].name', value: '\"b\"'", "p"),
        ("json", "path: absent, value: 'null'", "p"),
        ("json", 'path: tags, value: \'["y", "x"]\'', "p"),
        ("json", "jsonPath: '{.items[*].name}', value: '[\"b\", \"a\"]'", "p"),
        ("json", "jsonPath: '{$.items[?(@.name==\"a\")].x\\.y/z}', value: '2'", "p"),
        ("json", "jsonPath: '{.items.[0].name}', value: '\"a\"'", "p"),
        ("json", "jsonPath: '{..name}', value: '[\"a\", \"b\"]'", "p"),
        ("json", "jsonPath: '{.5xx/b}', value: '[]'", "p"),
        ("json", "jsonPath: '{.absent}', value: '[]'", "p"),
        ("yaml", "path: tags, value: '[x, \"y\"]'", "p"),
        ("yaml", "path: tags, value: '[\"y\", x]'", "f"),
        ("yaml", "path: n, value: 'true'", "f"),
        ("yaml", "path: n, value: '\"1\"'", "f"),
    ],
)
def test_comparisons(kind, fields, expected):
    assert (
        letters(judge(f"{kind}Compare: {{fileName: f, {fields}, {EITHER}}}", {"f": json.dumps(DOCUMENT).encode()}))
        == expected
    )


@pytest.mark.parametrize("path", ["absent.deeper", "items.[2]", "n.[0]"])
def test_a_path_that_leads_nowhere_is_an_error(path):
    with pytest.raises(ValueError, match="there is no"):
        compare.at_path(DOCUMENT, path)


@pytest.mark.parametrize(
    ("when", "version", "expected"),
    [
        ("version < 10.x", "9.6.24", "f"),
        ("version < 10.x", "10.0", "p"),
        ("version == 10.x", "10.4", "p"),
        ("version < 10.11.6", "10.11.6-MariaDB-0+deb12u1", "p"),
        ("version != 15.0.2000.1565", "15.0.2000.5", "f"),
        ("connected != true", "1", "p"),
    ],
)
def test_database_versions(when, version, expected):
    connection = {"isConnected": True, "version": version}
    assert letters(judge(f"mysql: {{outcomes: [fail: {{when: {when}}}, pass: {{}}]}}", connection)) == expected


def test_a_version_without_a_connection_is_an_error():
    with pytest.raises(ValueError, match="refused"):
        judge("redis: {outcomes: [fail: {when: version < 5}, pass: {}]}", {"isConnected": False, "error": "refused"})


@pytest.mark.parametrize(
    ("when", "status", "expected"),
    [
        ("error", None, True),
        ("error", 500, False),
        ("statusCode != 200", None, False),
        ("statusCode >= 200 && statusCode < 300 || statusCode == 404", 404, True),
        ("statusCode >= 500 && (statusCode == 404 || (statusCode = 200))", 200, False),
    ],
)
def test_http(when, status, expected):
    assert http.holds(when, status) is expected


@pytest.mark.parametrize("when", ["status == 200", "(statusCode == 200", "statusCode == 200 ||", "statusCode"])
def test_a_malformed_http_condition_is_an_error(when):
    with pytest.raises(ValueError, match="not a condition"):
        http.holds(when, 200)


def test_sysctl_names_the_nodes_that_match():
    files = {
        f"sysctl/{name}": b"/proc/sys/vm/max_map_count = %d\n" % value for name, value in (("a", 1), ("b", 9), ("c", 2))
    }
    analyzer = "sysctl: {outcomes: [fail: {when: vm.max_map_count %s, message: low}, pass: {message: fine}]}"
    assert [judge(analyzer % when, files).message for when in ("< 5", "== 9", "> 9")] == [
        "Nodes a, c: low",
        "Node b: low",
        "fine",
    ]


def test_node_metrics():
    volumes = [
        {"pvcRef": {"namespace": "db", "name": name}, "usedBytes": used, "capacityBytes": 100}
        for name, used in (("data", 90), ("wal", 10))
    ]
    files = {"node-metrics/a.json": json.dumps({"pods": [{"volume": [*volumes, {"name": "token"}]}]})}
    analyzer = "nodeMetrics: {filters: {pvc: {%s}}, outcomes: [warn: {when: pvcUsedPercentage >= 80, message: '{{ .PVC.ConcatenatedNames }}'}, pass: {}]}"
    assert judge(analyzer % "", files)[:2] == ("warn", "db/data")
    assert letters([judge(analyzer % each, files) for each in ("nameRegex: ^wal", "namespace: web")]) == "pw"


@pytest.mark.parametrize(
    ("kind", "counts", "when"),
    [
        ("job", {"succeeded": 0, "failed": 2}, "failed > 1"),
        ("replicaset", {"ready": 1, "available": 0}, "available = 0"),
    ],
)
def test_jobs_and_replica_sets(kind, counts, when):
    analyzer = f"{kind}Status: {{name: x, outcomes: [warn: {{when: {when}}}, pass: {{}}]}}"
    assert letters(judge(analyzer, [Workload("ns", "x", counts, "")])) == "w"
    assert letters(judge(analyzer, [])) == "f"


def pod(phase, *states, init=(), ready=False, **metadata):
    def statuses(listed):
        return [
            {"name": f"c{index}", "ready": ready and "running" in state, "state": state, "restartCount": 4}
            for index, state in enumerate(listed)
        ]

    status = {"phase": phase, "containerStatuses": statuses(states), "initContainerStatuses": statuses(init)}
    return {
        "metadata": {"namespace": "ns", "name": "p", **metadata},
        "spec": {"nodeName": "n1", "initContainers": statuses(init)},
        "status": status,
    }


RUNNING, CRASHING = {"running": {}}, {"waiting": {"reason": "CrashLoopBackOff"}}


@pytest.mark.parametrize(
    ("raw", "word", "healthy"),
    [
        (pod("Running", RUNNING, ready=True), "Running", True),
        (pod("Running", RUNNING), "Running", False),
        (pod("Running", RUNNING, CRASHING, ready=True), "CrashLoopBackOff", False),
        (pod("Succeeded", {"terminated": {"reason": "Completed", "exitCode": 0}}), "Completed", True),
        (pod("Failed", {"terminated": {"exitCode": 3}}), "ExitCode:3", False),
        (pod("Pending", init=[{"terminated": {"reason": "Error", "exitCode": 1}}]), "Init:Error", False),
        (pod("Pending", init=[{"terminated": {"exitCode": 0}}, RUNNING]), "Init:1/2", False),
        (pod("Running", RUNNING, ready=True, deletionTimestamp="now"), "Terminating", False),
    ],
)
def test_a_pods_status_is_the_word_that_kubectl_shows(raw, word, healthy):
    assert (pod_state.status_word(raw), pod_state.is_healthy(raw)) == (word, healthy)


def test_a_pod_takes_its_first_outcome_with_go_names_in_templates():
    outcomes = [
        CheckOutcome(Level.WARN, "", "== Pending"),
        CheckOutcome(Level.FAIL, "{{ .Status.Reason }} on {{ .Spec.NodeName }}{{ .Spec.Hostname }}", "== Running"),
    ]
    found = pod_statuses.match(pod("Running", CRASHING), outcomes, "{{ .Name }}").outcome
    assert (found.level, found.title, found.message) == ("fail", "p", "CrashLoopBackOff on n1")
    assert pod_statuses.match(pod("Failed"), outcomes, "") is None


def test_every_container_of_a_pod_is_looked_at():
    raw = pod("Running", {"waiting": {"reason": "ErrImagePull"}}, CRASHING)
    analyzer = "clusterContainerStatuses: {outcomes: [fail: {when: == crashloopbackoff, message: '{{ .ContainerName }} {{ .RestartCount }}'}, pass: {}]}"
    assert [each[:2] for each in judge(analyzer, [container_statuses.parse(raw, 4)])] == [("fail", "c1 4")]
    assert letters(judge(analyzer, [container_statuses.parse(raw, 5)])) == "p"


KILLED = {"terminated": {"reason": "OOMKilled", "message": "too big"}}


@pytest.mark.parametrize(
    ("outcomes", "states", "expected"),
    [
        ("fail: {when: '!= Error'}, pass: {}", [RUNNING], "f"),
        ("warn: {when: '!== Error'}, pass: {}", [RUNNING], "w"),
        ("fail: {when: '!= oomkilled'}, pass: {}", [KILLED], "p"),
        ("fail: {when: '!= OOMKilled'}, pass: {}", [KILLED, RUNNING], "f"),
        ("fail: {when: = Error}, pass: {when: '!= Error'}", [RUNNING], "p"),
        ("fail: {when: === OOMKilled}, pass: {when: '!= OOMKilled'}", [RUNNING, KILLED], "f"),
        ("pass: {when: '!= OOMKilled'}, fail: {}", [KILLED, RUNNING], "f"),
        ("pass: {when: == OOMKilled}, fail: {}", [RUNNING, KILLED], "f"),
        ("pass: {when: '!= OOMKilled'}", [KILLED], "f"),
        ("pass: {when: '!= OOMKilled'}", [], "p"),
        ("pass: {when: == Completed}", [], "f"),
    ],
)
def test_container_conditions(outcomes, states, expected):
    containers = container_statuses.parse(pod("Running", *states), 0)
    assert letters(judge(f"clusterContainerStatuses: {{outcomes: [{outcomes}]}}", [containers])) == expected


def test_a_containers_message_is_that_of_the_state_that_matched():
    raw = pod("Running", {"waiting": {"reason": "CrashLoopBackOff", "message": "backing off"}})
    raw["status"]["containerStatuses"][0]["lastState"] = KILLED
    analyzer = "clusterContainerStatuses: {outcomes: [fail: {when: == OOMKilled, message: '{{ .Message }}'}]}"
    assert judge(analyzer, [container_statuses.parse(raw, 0)])[0].message == "too big"


def test_a_field_that_an_object_leaves_out_is_empty():
    message = (
        '[{{ .Spec.Hostname | upper }}{{ index .Labels "a" }}{{ .Spec.OS.Name | trim }}] {{ eq .Spec.Subdomain "" }}'
    )
    assert pod_statuses.match(pod("Pending"), [CheckOutcome(Level.PASS, message)], "").outcome.message == "[] true"
    outcome = judge("event: {reason: R, outcomes: [pass: {when: false, message: '[{{ lower .Type }}]'}]}", None)
    assert outcome[:2] == ("pass", "[]")


def test_messages_see_a_node_selector_and_taint():
    filters = "{selector: {matchLabel: {zone: a}, matchExpressions: [{key: gpu, operator: Exists}]}, taint: {key: t}}"
    message = "{{ .Selector.MatchLabel }} {{ range .Selector.MatchExpressions }}{{ .Key }}{{ end }} {{ .Taint.Key }}"
    analyzer = f"nodeResources: {{filters: {filters}, outcomes: [pass: {{message: '{message}'}}]}}"
    assert judge(analyzer, []).message == "map[zone:a] gpu t"


@pytest.mark.parametrize("level", ["pass", "warn", "fail"])
@pytest.mark.parametrize(
    ("kind", "fields", "collected"),
    [
        ("nodeResources", "", []),
        ("clusterContainerStatuses", "", []),
        ("nodeMetrics", "", {}),
        ("textAnalyze", "regexGroups: a,", {"f": b"a"}),
        ("jsonCompare", "fileName: f, value: '{}',", {"f": b"{}"}),
        ("yamlCompare", "fileName: f, value: '{}',", {"f": b"{}"}),
        ("clusterOperators", "", [{"metadata": {"name": "dns"}}]),
    ],
)
def test_a_fault_in_a_message_leaves_the_verdict_alone(kind, fields, collected, level):
    when = "when: true," if "Compare" in kind else ""
    found = judge(f"{kind}: {{{fields} outcomes: [{level}: {{{when} message: 'a {{{{ .No.Such }}}}'}}]}}", collected)
    [outcome] = [found] if isinstance(found, CheckOutcome) else found
    assert outcome.level == level
    assert outcome.message.startswith("a {{ .No.Such }} (bad template: ")


def test_nor_does_one_in_a_pods_title_or_message_change_it():
    outcome = pod_statuses.match(pod("Running"), [CheckOutcome(Level.PASS, "{{ nope }}")], "{{ .Name").outcome
    assert outcome.level == "pass"
    assert "nope is not supported" in outcome.message


@pytest.mark.parametrize(
    ("version", "when", "expected"),
    [
        ("4.20.0-okd-scos.3", "< 4.20.0-okd-scos.10", "f"),
        ("4.20.0-okd-scos.10", "< 4.20.0-okd-scos.10", "p"),
        ("4.20.0-okd-scos.3", "== 4.20.0-okd-scos.3", "f"),
        ("4.20.0-okd-scos.3", "< 4.20.0", "p"),
        ("4.20.0-okd-scos.3", ">= 4.20.0 < 4.20.0-okd-scos.4", "f"),
        ("4.18.0-202601010000", "< 4.18.0-202602010000", "f"),
        ("4.18.0-202603010000", "< 4.18.0-202602010000", "p"),
        ("2.1.0+0.1700000000.p", "< 2.1.0+0.1800000000.p", "f"),
        ("2.1.0+0.1700000000.p", "> 2.1.0", "p"),
        ("4.20.0-okd.03", "< 4.20.0", "p"),
    ],
)
def test_a_suffix_is_compared_when_the_bound_has_one(version, when, expected):
    outcomes = f"outcomes: [fail: {{when: '{when}'}}, pass: {{}}]"
    cluster = [{"status": {"history": [{"state": "Completed", "version": version}]}}]
    csv = {"metadata": {"name": "op"}, "spec": {"version": version}, "status": {"phase": "Succeeded"}}
    assert letters(judge(f"openshiftVersion: {{{outcomes}}}", cluster)) == expected
    assert letters(judge(f"operatorVersion: {{subscription: op, {outcomes}}}", csv)) == expected
    assert letters(judge(f"clusterVersion: {{{outcomes}}}", f"v{version}")) == expected


def with_conditions(name, *true):
    return {"metadata": {"name": name}, "status": {"conditions": [{"type": each, "status": "True"} for each in true]}}


def test_during_an_upgrade_openshift_is_still_at_its_last_completed_version():
    history = [{"state": "Partial", "version": "4.19.0"}, {"state": "Completed", "version": "4.18.0-okd-scos.9"}]
    cluster = [{"status": {"desired": {"version": "4.19.0"}, "history": history}}]
    assert letters(judge("openshiftVersion: {outcomes: [pass: {when: 4.18.0}]}", cluster)) == "p"
    assert judge("clusterUpgrade: {}", cluster)[:2] == ("fail", "an upgrade to 4.19.0 is under way")
    assert letters(judge("clusterUpgrade: {outcomes: [pass: {}, warn: {}]}", cluster)) == "w"


def test_cluster_operators():
    operators = [
        with_conditions("dns", "Available"),
        with_conditions("etcd", "Available", "Degraded"),
        with_conditions("new"),
    ]
    assert judge("clusterOperators: {}", operators)[:2] == ("fail", "unavailable: new; degraded: etcd")
    assert letters(judge("clusterOperators: {names: [dns]}", operators)) == "p"
    analyzer = "clusterOperators: {outcomes: [warn: {when: degraded > 0, message: '{{ .ConcatenatedNames }}'}]}"
    assert judge(analyzer, operators)[:2] == ("warn", "etcd")
    with pytest.raises(ValueError, match="there is no dsn"):
        judge("clusterOperators: {names: [dsn]}", operators)


def test_a_paused_pool_is_not_rolling_out():
    paused = {
        "metadata": {"name": "worker"},
        "spec": {"paused": True},
        "status": {"machineCount": 3, "updatedMachineCount": 0},
    }
    assert judge("machineConfigPools: {}", [paused])[:2] == ("pass", "paused: worker")
    assert letters(judge("machineConfigPools: {}", [with_conditions("master", "Updating")])) == "f"


@pytest.mark.parametrize(
    ("analyzer", "collected", "message"),
    [
        ("http: {outcomes: [fail: {when: statusCode != 200}, pass: {}]}", {"error": {"message": "refused"}}, "refused"),
        ("sysctl: {outcomes: [fail: {when: fs.file-max = 0}, pass: {}]}", {"sysctl/a": b""}, "not collected"),
        ("clusterPodStatuses: {outcomes: [fail: {when: '> 1'}]}", ([], {}, ""), "not a condition"),
    ],
)
def test_what_was_never_measured_does_not_fall_through_to_a_pass(analyzer, collected, message):
    with pytest.raises(ValueError, match=message):
        judge(analyzer, collected)


def test_nor_does_finding_nothing_meet_a_condition_for_passing():
    assert letters(judge("clusterPodStatuses: {outcomes: [pass: {when: == Healthy}]}", ([None], {}, ""))) == "f"
    assert letters(judge("replicasetStatus: {selector: [a=b], outcomes: [fail: {when: ready < 1}]}", [])) == "f"


def test_a_certificate_can_fail_before_it_expires():
    chain = [{"certificate": "c", "isValid": True, "notAfter": "2030-01-06T00:00:00Z"}]
    collected = [{"source": {"secret": "s"}, "certificateChain": chain}], datetime(2030, 1, 1, tzinfo=UTC)
    analyzer = "certificates: {outcomes: [fail: {when: notAfter < Today%s}, pass: {}]}"
    assert [letters(judge(analyzer % days, *collected)) for days in ("", " + 30 days")] == ["p", "f"]


def test_a_certificate_that_expired_after_it_was_collected_has_no_days_left():
    chain = [{"certificate": "c", "isValid": True, "notAfter": "2030-01-01T00:00:00Z"}]
    collected = [{"source": {"secret": "s"}, "certificateChain": chain}], datetime(2030, 1, 1, 0, 1, tzinfo=UTC)
    [outcome] = judge("certificates: {outcomes: [fail: {when: notAfter < Today}, pass: {}]}", *collected)
    assert outcome.message.startswith("c expires in 0 days")
