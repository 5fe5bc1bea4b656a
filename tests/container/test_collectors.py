"""Collectors that need a kubelet. Debian, whose user is root, stands in for alpine and the other images."""

import re
import signal
from pathlib import Path

import pytest
import yaml

from lab import ROOT, images, node
from lab.processes import eventually, free_ports
from tests.support.shared import real_spec, shared
from tests.support.specs import PASSING, levels, preflight, text_check
from wavegate.rules.quantities import parse_quantity

IMAGE = "alpine:3"
ORIGINAL_RULES = [
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "watch", "list", "create"]},
    {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get", "list"]},
]


@pytest.fixture(scope="module")
def cluster(cluster_with_node):
    node.load_image(cluster_with_node, images.BASE, f"docker.io/library/{IMAGE}")
    return cluster_with_node


@pytest.fixture(autouse=True)
def api(cluster, olm):
    eventually(lambda: "default" in olm.api.all("ServiceAccount"), "the default account")
    return olm.api


@pytest.fixture
def restricted(cluster, api):
    cluster.api.patch(
        "Namespace", api.namespace, metadata={"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    )


def shell(script, name="probe", **fields):
    return {"run": {"collectorName": name, "image": IMAGE, "command": ["sh", "-c", script], **fields}}


def pod_spec(script, **fields):
    return {"containers": [{"name": "c", "image": IMAGE, "command": ["sh", "-c", script]}], **fields}


def phases(api):
    return [pod["status"]["phase"] for pod in api.all("Pod").values()]


def test_the_originals_example_passes_with_only_its_image_changed(cluster, image):
    text = shared("../seeds/helm-preflight-hook.txt").read_text()
    manifests = list(yaml.safe_load_all(re.split(r"\n\[", text[text.index("---\n# Source") :])[0]))
    pod = manifests.pop()
    pod["spec"]["containers"][0]["image"] = image
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": pod["metadata"],
        "spec": {"backoffLimit": 0, "template": {"spec": pod["spec"]}},
    }
    cluster.kubectl("-n", "default", "apply", "-f", "-", stdin=yaml.safe_dump_all([*manifests, job]))
    api, name = cluster.api.within("default"), job["metadata"]["name"]
    conditions = eventually(lambda: api.get("Job", name)["status"].get("conditions"), "the Job")
    log = cluster.kubectl("-n", "default", "logs", f"job/{name}")
    assert conditions[0]["type"] == "SuccessCriteriaMet", log
    assert "--- PASS Said hi!" in log
    # Its role may not delete the pod, which therefore goes with the Job.
    assert "was left behind: may not delete pods" in log
    assert len(api.all("Pod")) == 2
    api.delete("Job", name)
    eventually(lambda: not api.all("Pod"), "the pods to go")


@pytest.mark.usefixtures("restricted")
def test_a_root_image_runs_restricted_and_its_pod_is_removed(admin, api):
    run = admin.check(
        text_check("/probe.log", "^65532\n$"),
        text_check("named/named.log", "5432"),
        text_check("named/named.json", '"exitCode": 7'),
        collectors=[shell("id -u"), {"runPod": {"name": "named", "podSpec": pod_spec("echo 5432; exit 7")}}],
    )
    assert levels(run.ends(0).stdout) == "ppp"
    assert api.all("Pod") == {}


def test_pods_run_side_by_side(admin, api):
    run = admin.check(PASSING, collectors=[shell("sleep 600", f"p{index}") for index in range(5)])
    eventually(lambda: phases(api) == ["Running"] * 5, "five pods at once")
    run.process.send_signal(signal.SIGTERM)
    run.ends(143, "Collector run/p0: it was still running")
    assert api.all("Pod") == {}


def test_a_timeout_is_reported_as_such_and_a_leftover_does_not_block_the_next_run(with_role, api):
    wavegate = with_role(ORIGINAL_RULES)
    for _ in range(2):
        run = wavegate.check(
            text_check("my-counter.log", "1"), collectors=[shell("echo 1; sleep 600", "my-counter", timeout="3s")]
        )
        run.ends(3, "collector run/my-counter failed: timed out after 3s: pod my-counter-")
    # What may not be deleted stops by itself.
    eventually(lambda: phases(api) == ["Failed"] * 2, "the pods' own deadline")


def test_the_runs_deadline_removes_the_pod_too(admin, api):
    admin.preflight(
        "-", "--timeout=3", stdin=preflight(text_check("probe.log", "x"), collectors=[shell("sleep 600")])
    ).ends(5)
    assert api.all("Pod") == {}


@pytest.mark.parametrize(
    ("collector", "cause"),
    [
        (shell("true", image="absent:1", imagePullPolicy="Never"), "ErrImageNeverPull"),
        ({"run": {"collectorName": "probe", "image": IMAGE, "command": ["/absent"]}}, "StartError"),
        (
            {
                "runPod": {
                    "collectorName": "probe",
                    "timeout": "5s",
                    "podSpec": pod_spec("true", nodeSelector={"gpu": "yes"}),
                }
            },
            "node affinity",
        ),
        (shell("true", serviceAccountName="absent"), "not found"),
    ],
    ids=["no image", "no command", "no node", "no account"],
)
def test_a_pod_that_does_not_run_fails_its_check_even_one_that_looks_for_nothing(admin, api, collector, cause):
    admin.check(
        "textAnalyze: {fileName: probe.log, regex: ERROR, outcomes: [pass: {when: false}]}", collectors=[collector]
    ).ends(3, cause)
    assert api.all("Pod") == {}


def test_an_inline_pull_secret_lasts_as_long_as_its_pod(admin, api):
    run = admin.check(PASSING, collectors=[shell("sleep 3", imagePullSecret={"data": {".dockerconfigjson": "e30="}})])
    [pod] = eventually(lambda: api.all("Pod"), "the pod").values()
    assert pod["spec"]["imagePullSecrets"] == [{"name": name} for name in api.all("Secret")] != []
    run.ends(0)
    assert api.all("Secret") == {}


@pytest.mark.usefixtures("restricted")
def test_in_a_job_pods_have_its_uid_and_what_sigkill_leaves_goes_with_it(cluster, api, image):
    cluster.grant(api.namespace, "hook", ORIGINAL_RULES)
    api.create("ConfigMap", "spec", data={"preflight.yaml": preflight(PASSING, collectors=[shell("sleep 600")])})
    job = yaml.safe_load((ROOT / "kustomize/base/job.yaml").read_text())
    pod = job["spec"]["template"]["spec"]
    pod |= {
        "serviceAccountName": "hook",
        "volumes": [{"name": "spec", "configMap": {"name": "spec"}}],
        "terminationGracePeriodSeconds": 0,
    }
    pod["securityContext"]["runAsUser"] = 1000710000
    pod["containers"][0] |= {
        "image": image,
        "command": ["preflight", "/preflights"],
        "volumeMounts": [{"name": "spec", "mountPath": "/preflights"}],
    }
    api.add(job)
    [collector] = eventually(
        lambda: [each for name, each in api.all("Pod").items() if name.startswith("probe")], "the pod"
    )
    assert collector["spec"]["containers"][0]["securityContext"]["runAsUser"] == 1000710000
    # This role cannot delete, so only the owner reference can remove the pod.
    api.delete("Job", "wavegate")
    eventually(
        lambda: all(each["metadata"].get("deletionTimestamp") for each in api.all("Pod").values()), "the pods to go"
    )


def test_logs_and_exec(admin, api, with_role):
    api.create(
        "Pod",
        "web",
        metadata={"labels": {"app": "web"}},
        spec=pod_spec("seq 3; sleep 600", terminationGracePeriodSeconds=0),
    )
    eventually(lambda: phases(api) == ["Running"], "the pod")
    target = {"namespace": api.namespace, "selector": ["app=web"]}
    command = {
        "exec": {
            **target,
            "name": "x",
            "collectorName": "ask",
            "command": ["sh", "-c"],
            "args": ["echo 'a&b'; echo oops >&2; exit 2"],
        }
    }
    run = admin.check(
        text_check("all/web/c.log", "^1\n2\n3\n$"),
        text_check("tail/*/*.log", "^3\n$"),
        "textAnalyze: {collectorName: x, fileName: ask-stdout.txt, regex: '^a&b', outcomes: [pass: {}]}",
        text_check(f"x/{api.namespace}/web/ask-stderr.txt", "oops"),
        text_check("x/*/*/ask-errors.json", "exit code 2"),
        collectors=[
            {"logs": {**target, "name": "all"}},
            {"logs": {**target, "name": "tail", "limits": {"maxLines": 1}}},
            command,
        ],
    )
    assert levels(run.ends(0).stdout) == "ppppp"
    since = preflight(text_check("all/web/c.log", "^$"), collectors=[{"logs": {**target, "name": "all"}}])
    admin.preflight("-", "--since-time=2200-01-01T00:00:00Z", stdin=since).ends(0)
    absent = {"exec": {**target, "collectorName": "q", "command": ["false"]}}
    admin.check(text_check("q-stdout.txt", "x"), collectors=[absent]).ends(3, "printed nothing there, and failed")
    with_role(ORIGINAL_RULES).check(collectors=[command]).ends(3, "may not get pods/exec")
    admin.check(collectors=[{"exec": {**target, "command": ["sleep", "600"], "timeout": "1s"}}]).ends(
        3, "timed out after 1s"
    )


@pytest.mark.usefixtures("restricted")
def test_a_daemon_set_gives_a_log_for_each_node(admin, api):
    collector = {"runDaemonSet": {"name": "each", "podSpec": pod_spec("echo here")}}
    admin.check(text_check("each/node.log", "^here\n$"), collectors=[collector]).ends(0)
    assert api.all("DaemonSet") == {}
    eventually(lambda: not api.all("Pod"), "its pods to go")


def test_node_metrics_come_from_the_kubelet(admin):
    admin.check(text_check("node-metrics/node.json", '"nodeName": ?"node"'), collectors=[{"nodeMetrics": {}}]).ends(0)


def verdict(admin, name, replacements, expected):
    run = admin.preflight("-", "--timeout=80", stdin=real_spec(name, replacements))
    run.ends(3 if "f" in expected else 4 if "w" in expected else 0)
    assert levels(run.stdout) == expected, run.stdout


@pytest.fixture
def has(cluster):
    """The level for this machine's share of something, given the least that does not fail and does not warn."""
    capacity = cluster.api.get("Node", "node")["status"]["capacity"]

    def level(resource, fails_below, warns_below="0"):
        amount, failing, warning = map(parse_quantity, (capacity[resource], fails_below, warns_below))
        return "f" if amount < failing else "w" if amount < warning else "p"

    return level


@pytest.mark.parametrize(("forwarding", "expected"), [("0", "f"), ("1", "p")])
def test_wg_easy(admin, forwarding, expected):
    # Of the cluster's own network namespace, which this test is in.
    Path("/proc/sys/net/ipv4/ip_forward").write_text(forwarding)
    verdict(admin, "wg-easy", {"image: alpine": f"image: {IMAGE}"}, expected)


def test_upstream_e2e(admin, has):
    # One node, and not k3s.
    two_of_each = "p" if has("cpu", "2") == has("memory", "3Gi") == "p" else "f"
    verdict(admin, "upstream-e2e", {}, "pwpppp" + has("cpu", "2") + two_of_each + "p" + has("memory", "2Gi"))


def test_gtm_starter(admin, has):
    # Its fileName is a folder, and its program is not in the stand-in image.
    replacements = {"ghcr.io/replicatedhq/enterprise-gtm-starter:example": IMAGE}
    verdict(admin, "gtm-starter", replacements, "fppw" + has("cpu", "2", "4"))


def test_storagebox(admin, has):
    kernel = "".join(path.read_text() for path in map(Path, ("/proc/filesystems", "/proc/modules")) if path.exists())
    processors = has("cpu", "2") + has("cpu", "4", "6") + has("cpu", "2", "3")
    memory = has("memory", "4Gi", "8Gi") + has("memory", "2Gi", "4Gi") + has("memory", "2Gi")
    nfs = "p" if re.search("\tnfs[4\t ]", kernel) else "f"
    verdict(admin, "storagebox", {}, f"p{processors}{memory}p{has('memory', '2Gi')}{has('cpu', '2')}{nfs}f")


def test_composio(admin, api):
    api.create("Secret", "demo-apollo-admin-token", stringData={"APOLLO_ADMIN_TOKEN": "x"})
    replacements = dict.fromkeys(
        ("curlimages/curl:latest", "alpine:3.19", "postgres:16-alpine", "redis:7-alpine"), IMAGE
    )
    replacements |= {'namespace: "demo"': f"namespace: {api.namespace}", "host.example.invalid": "127.0.0.1"}
    # One of five Secrets; two keys whose `when` has ||, each with a Secret between; four Secrets; no SMTP.
    # Then for each database a Secret, and MISSING, which only warns; and Redis, whose Secret is optional.
    verdict(admin, "composio-secret", replacements, "pffff" + "fff" + "ffff" + "f" + "fw" * 2 + "wf")


def test_upstream_all_analyzers(admin, has):
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    replacements = {f"hostname:{port}": closed for port in (5432, 1433, 3306, 6379)}
    replacements |= {"example.com/healthz": closed, "nginx:1.25": f"{closed}/nginx", "alpine:3.19": f"{closed}/alpine"}
    expected = [
        "p",  # clusterVersion
        "f" * 10,  # storageClass to replicasetStatus: none of those objects exists
        "p",  # clusterPodStatuses: kube-system has no pods
        "wpwf" + has("memory", "8Gi"),  # a bare warn; containerd; no known distribution; one node
        "ppf",  # the data files, of which jsonCompare's value is not JSON
        "ffff",  # no database answers
        "fffff",  # cephStatus, velero and longhorn; a bare fail; weaveReport
        "wp",  # a bare warn; kube-system exists
        "ff",  # certificates: neither source has a name
        "ffwf",  # goldpinger; an event with no `when`; a bare warn; a bare fail
        "f",  # the goldpinger collector
    ]
    verdict(
        admin,
        "upstream-all-analyzers-v1beta2",
        {**replacements, "image: busybox": f"image: {IMAGE}"},
        "".join(expected),
    )
