"""The `preflight` program: what troubleshoot's users type, and what their scripts read."""

import json
import subprocess

import pytest
import yaml

from lab.processes import inherited
from tests.support import servers
from tests.support.command import PROGRAM, Wavegate
from tests.support.specs import FAILING, PASSING, WARNING, levels, preflight, text_check

DATA = {"data": {"name": "greeting.txt", "data": "hello"}}


def test_the_human_layout_is_troubleshoots(wavegate):
    strict = "clusterVersion: {checkName: Strict one, strict: true, outcomes: [fail: {message: 'no', uri: u}]}"
    assert wavegate.check(PASSING, WARNING, strict).ends(3).stdout == (
        "\n"
        "   --- PASS Required Kubernetes Version\n      --- fine\n"
        "   --- WARN: Required Kubernetes Version\n      --- mind the gap\n"
        "   --- FAIL: Strict one\n      --- no\n      --- Strict: true\n"
        "--- FAIL   test\nFAILED\n"
    )
    assert wavegate.check(WARNING).ends(4).stdout.endswith("--- PASS   test\nPASS\n")


def test_a_version_check_makes_one_request_and_needs_no_role(with_role):
    nobody = with_role([])
    nobody.check(PASSING, PASSING, collectors=[{"clusterInfo": {}}, {"clusterResources": {}}, {"logs": {}}]).ends(0)
    assert nobody.requests() == [("get", "/version")]


def test_troubleshoots_flags_and_variables(wavegate, tmp_path):
    flags = [
        "--interactive=false",
        "--no-uri",
        "--debug",
    ]
    run = wavegate.preflight(
        *flags, "-", "-o", tmp_path / "out", stdin=preflight(PASSING), PREFLIGHT_FORMAT="json"
    ).ends(0)
    assert "interactive" not in run.log
    assert run.stdout == f"Output written to '{tmp_path}/out'\n"
    assert json.loads((tmp_path / "out").read_text()) == {
        "pass": [{"title": "Required Kubernetes Version", "message": "fine"}]
    }
    wavegate.preflight("-", "-o", tmp_path / "absent/out").ends(2, "cannot be written")
    wavegate.preflight("-", "--since=1h", "--since-time=2026-01-01T00:00:00Z").ends(2, "not both")


def test_kubectls_connection_flags(cluster):
    nodes = preflight("nodeResources: {outcomes: [pass: {}]}")
    flags = ["-", "-s", cluster.url, "--token", cluster.admin_token, "--request-timeout=5s"]
    trusting = [*flags, "--certificate-authority", cluster.ca_file]
    command = Wavegate({})
    command.preflight(*trusting, stdin=nodes).ends(0)
    command.preflight(*flags, "--insecure-skip-tls-verify", stdin=nodes).ends(0)
    command.preflight(*flags, stdin=nodes).ends(3, "not trusted")
    command.preflight(*trusting, "--as=nobody", stdin=nodes).ends(3, "may not list nodes")
    command.preflight("-", "--kubeconfig", cluster.kubeconfig, "--user=absent", stdin=nodes).ends(2, "no user")
    command.stop()


def test_another_server_is_never_sent_the_pods_token(wavegate):
    with servers.web({"/version": (200, '{"gitVersion": "v1.30.0"}', {})}) as server:
        wavegate.preflight("-", "--server", server.url, stdin=preflight(PASSING)).ends(0)
    assert [each.headers["Authorization"] for each in server.seen] == [None]


@pytest.mark.parametrize(
    ("arguments", "stdin"), [([], ""), (["-"], ""), (["-"], "kind: Deployment"), (["absent.yaml"], "")]
)
def test_a_missing_or_empty_spec_is_exit_2(wavegate, arguments, stdin):
    wavegate.preflight(*arguments, stdin=stdin).ends(2)


def test_specs_in_the_cluster(admin, olm):
    where = olm.api.namespace
    labelled = {"labels": {"troubleshoot.sh/kind": "preflight", "troubleshoot.io/kind": "preflight"}}
    olm.api.create("Secret", "both", stringData={"a": preflight(PASSING), "b": preflight(WARNING), "v": "1.2"})
    olm.api.create("Secret", "found", metadata=labelled, stringData={"preflight.yaml": preflight(PASSING)})
    olm.api.create(
        "ConfigMap",
        "old",
        metadata={"labels": {"troubleshoot.io/kind": "preflight"}},
        data={"preflight-spec": preflight(FAILING)},
    )
    assert levels(admin.preflight(f"secret/{where}/both").ends(4).stdout) == "pw"
    assert levels(admin.preflight(f"configmap/{where}/old", f"secret/{where}/both/a").ends(3).stdout) == "fp"
    assert levels(admin.preflight("--load-cluster-specs").ends(3).stdout) == "pf"
    admin.preflight(f"secret/{where}/both/c").ends(2, "no key c, only: a, b")
    admin.preflight(f"secret/{where}/absent").ends(2, "not found")
    admin.preflight("secret/both").ends(2, "write secret/NAMESPACE/NAME")
    admin.preflight("--load-cluster-specs", "-n", "kube-system").ends(2, "no spec was given or found")


def test_a_spec_that_may_not_be_read_is_exit_2(wavegate):
    wavegate.preflight(f"secret/{wavegate.namespace}/any").ends(2, "may not get secrets")
    wavegate.preflight("--load-cluster-specs").ends(2, "may not list secrets")


def test_specs_at_urls_come_last_and_a_failed_download_is_exit_2(wavegate):
    with servers.web({"/spec": (200, preflight(WARNING), {}), "/error": (500, preflight(PASSING), {})}) as server:
        assert levels(wavegate.preflight(f"{server.url}/spec", "-", stdin=preflight(PASSING)).ends(4).stdout) == "pw"
        run = wavegate.preflight(f"{server.url}/error?token=hunter2", "-", stdin=preflight(PASSING)).ends(
            2, "answered 500"
        )
        assert "hunter2" not in run.log + run.stdout


def test_a_specs_uri_is_followed_only_on_request(wavegate):
    with servers.web({"/newer": (200, preflight(FAILING), {})}) as server:
        spec = preflight(PASSING, uri=f"{server.url}/newer", uploadResultsTo=f"{server.url}/results")
        wavegate.preflight("-", stdin=spec).ends(0)
        assert server.seen == []
        wavegate.preflight("-", "--follow-uri", stdin=spec).ends(3, "too old")
        wavegate.preflight("-", "--follow-uri", stdin=spec.replace("newer", "gone")).ends(2, "404")


def test_a_host_preflight_fails(wavegate):
    host = "apiVersion: troubleshoot.sh/v1beta2\nkind: HostPreflight\nmetadata: {name: disks}\n---\n"
    assert levels(wavegate.preflight("-", stdin=host + preflight(PASSING)).ends(3, "not supported").stdout) == "fp"


def test_a_spec_with_only_collectors(wavegate, olm, tmp_path):
    wavegate.check(collectors=[{"clusterInfo": {}}, {"clusterResources": {}}, DATA]).ends(0, "nothing was analysed")
    wavegate.check(collectors=[DATA, {"secret": {"name": "x"}}]).ends(3, "Collector secret/x", "may not get secrets")
    (tmp_path / "spec.yaml").write_text(preflight(collectors=[DATA]))
    olm.install("solo.v1.0.0")
    assert "Nothing was analysed" in wavegate("run", "--preflights", tmp_path).ends(0).messages("warn")[0]


def test_a_spec_that_is_all_excluded_passes_and_says_that_nothing_was_checked(wavegate, olm, tmp_path):
    excluded = preflight("storageClass: {exclude: true}", collectors=[{"run": {"image": "127.0.0.1:1/x"}}])
    emptied = preflight().replace("analyzers: []", "analyzers:")
    for text in (excluded, emptied, preflight(collectors=[{"data": {"exclude": True}}])):
        assert levels(wavegate.preflight("-", stdin=text).ends(0, "nothing was checked").stdout) == "p"
    assert wavegate.writes() == []
    wavegate.check("storageClass: {exclude: true}", FAILING).ends(3, "too old")
    (tmp_path / "spec.yaml").write_text(excluded)
    olm.install("solo.v1.0.0")
    assert "Nothing was checked" in wavegate("run", "--preflights", tmp_path).ends(0).messages("pass")[0]


def test_a_dry_run_prints_the_merged_spec_without_its_secrets(wavegate):
    collectors = [
        {"postgres": {"uri": "postgres://app:hunter2@db/app"}},
        {"mysql": {"uri": "app:hunter2@tcp(db)/app", "tls": {"clientKey": "hunter2"}}},
        {"mssql": {"uri": "server=db;password=x hunter2;"}},
        {"http": {"put": {"url": "https://hunter2@api/?api_key=hunter2"}}},
        {"http": {"get": {"url": "https://api/?token=hunter2", "headers": {"Authorization": "hunter2"}}}},
        {"s3Status": {"bucketName": "b", "secretAccessKey": "hunter2"}},
        {"runPod": {"podSpec": {"containers": [{"name": "c", "env": [{"name": "API_TOKEN", "value": "hunter2"}]}]}}},
    ]
    run = wavegate.preflight(
        "--dry-run", "-", stdin=preflight(PASSING, collectors=collectors) + "---\n" + preflight(WARNING)
    )
    assert run.process.wait() == 0
    assert "hunter2" not in run.stdout
    assert {name: len(entries) for name, entries in yaml.safe_load(run.stdout)["spec"].items()} == {
        "collectors": 7,
        "analyzers": 2,
    }
    assert wavegate.requests() == []


def test_a_dry_run_of_the_hook_starts_no_pod(admin, olm, tmp_path):
    olm.install("solo.v1.0.0")
    (tmp_path / "spec.yaml").write_text(preflight(text_check("run-pod.log", "x"), collectors=[{"run": {"image": "x"}}]))
    admin("run", "--preflights", tmp_path, "--dry-run").ends(0, "not checked: a dry run does not run collector run")
    assert admin.writes() == []


def test_when_no_file_matches_those_that_were_collected_are_listed(wavegate):
    run = wavegate.check(text_check("greeting.txt", "hello"), text_check("/greting.txt", "x"), collectors=[DATA])
    run.ends(4, "No matching files: greting.txt. Collected: greeting.txt")


def test_a_failed_collector_fails_the_checks_that_read_it_and_no_others(wavegate):
    run = wavegate.check(
        "textAnalyze: {fileName: secrets/*/*.json, regex: x, ignoreIfNoFiles: true, outcomes: [pass: {}]}",
        "textAnalyze: {fileName: absent, regex: x, ignoreIfNoFiles: true, outcomes: [fail: {}]}",
        text_check("greeting.txt", "hello"),
        collectors=[DATA, {"secret": {"name": "x"}}],
    )
    assert levels(run.ends(3, "collector secret/x failed: may not get secrets").stdout) == "fp"


def test_sloppy_but_clear_files_read_like_clean_ones(wavegate, tmp_path):
    text = """\
apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
spec:
  collectors: [data: {name: n, data: 5}]
--- # the checks
apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
spec:
  analyzers:
    - textAnalyze: {fileName: n, regex: 5, outcomes: [fail: {when: false}, pass: {when: true}]}
"""
    (tmp_path / "spec.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert levels(wavegate.preflight(tmp_path / "spec.yaml").ends(0).stdout) == "p"


def test_a_collectors_only_spec_is_not_excused_by_one_with_analyzers(wavegate):
    specs = preflight(PASSING) + "---\n" + preflight(collectors=[{"secret": {"name": "x"}}])
    wavegate.preflight("-", stdin=specs).ends(3, "may not get secrets")


def test_a_collector_that_could_not_have_written_the_file_does_not_fail_its_check(with_role):
    with_role([]).check(
        text_check("x.log", "x"), collectors=[{"logs": {}}, {"data": {"name": "x.log", "data": "x"}}]
    ).ends(0)


def test_failed_discovery_is_not_taken_for_no_custom_resources(wavegate):
    groups = json.dumps({"groups": [{"name": "x.io", "versions": [{"groupVersion": "x.io/v1"}]}]})
    analyzer = (
        "textAnalyze: {fileName: cluster-resources/custom-resources/foos.x.io.json, regex: x, ignoreIfNoFiles: true}"
    )
    with servers.web({"/apis": (200, groups, {}), "/apis/x.io/v1": (503, "", {})}) as server:
        wavegate.preflight("-", "-s", server.url, "--retry-for=1", stdin=preflight(analyzer, PASSING)).ends(1, "503")


def test_a_pod_whose_creation_may_have_gone_through_is_deleted(wavegate):
    answers = [(504, "", {}), (409, '{"kind": "Status", "message": "quota changed"}', {}), (403, "", {})]
    with servers.web({"/api/v1/namespaces/default/pods": lambda _: answers.pop(0)}) as server:
        wavegate.preflight("-", "-s", server.url, stdin=preflight(collectors=[{"run": {"image": "x"}}])).ends(3, "403")
    assert [each.command for each in server.seen if "/pods" in each.path] == ["POST"] * 3 + ["DELETE"]


def test_a_closed_stdin_is_bad_input():
    command = ["/bin/sh", "-c", '"$0" preflight - <&-', PROGRAM]
    done = subprocess.run(command, env=inherited(), capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "stdin: nothing is piped in" in done.stderr
