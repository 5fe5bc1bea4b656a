"""Where logs are filed. The API server is a mock; tests/container/test_collectors.py reads a real kubelet's."""

import json

import pytest

from tests.support import servers
from tests.support.command import Wavegate
from tests.support.specs import levels, text_check

ROOT = "cluster-resources/pods/logs"


def pod(name, **status):
    statuses = [{"name": "c", **status}]
    return {
        "metadata": {"namespace": "ns", "name": name},
        "status": {"phase": "Running", "containerStatuses": statuses},
    }


PODS = [
    pod("well", ready=True, state={"running": {}}),
    pod("looping", state={"waiting": {"reason": "CrashLoopBackOff"}}, lastState={"terminated": {"exitCode": 1}}),
    pod("pulling", state={"waiting": {"reason": "ImagePullBackOff"}}),
]


def log(request):
    if "previous=true" in request.path:
        return 200, "earlier\n", {}
    return 200, "two\n" if "tailLines=1&" in f"{request.path}&" else "one\ntwo\n", {}


def created(request):
    made = json.loads(request.body)
    made["metadata"] |= {"namespace": "jobs", "uid": "1"}
    made["status"] = {"containerStatuses": [{"name": "collector", "state": {"terminated": {"exitCode": 0}}}]}
    path = f"/api/v1/namespaces/jobs/pods/{made['metadata']['name']}"
    request.server.routes.update({path: (200, json.dumps(made), {}), f"{path}/log": log})
    return 201, json.dumps(made), {}


@pytest.fixture
def command(tmp_path):
    empty = (200, json.dumps({"metadata": {}, "items": []}), {})
    routes = {f"/api/v1/namespaces/ns/pods/{each['metadata']['name']}/log": log for each in PODS}
    routes["/api/v1/namespaces/ns/pods"] = (200, json.dumps({"metadata": {}, "items": PODS}), {})
    routes["/api/v1/namespaces/jobs/pods"] = lambda request: created(request) if request.body else empty
    routes["/api/v1/namespaces/jobs/events"] = empty
    with servers.web(routes) as server:
        server.routes = routes
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server.url}}],
            "users": [{"name": "u", "user": {}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        wavegate = Wavegate({"KUBECONFIG": str(tmp_path / "config")})
        yield wavegate
        wavegate.stop()


def finds(command, expectations, *collectors):
    run = command.check(*(text_check(*each) for each in expectations.items()), collectors=list(collectors))
    assert levels(run.ends(0).stdout) == "p" * len(expectations)


def test_a_logs_collector_files_each_log_under_its_name_and_under_the_pods(command):
    expectations = {
        f"{ROOT}/ns/well/*.log": "^one",
        f"{ROOT}/ns/looping/c-previous.log": "^earlier",
        "short/well/c.log": "^two",
        "all/looping/c-previous.log": "^earlier",
        "all/pulling/c-errors.json": "trying and failing to pull image",
    }
    short = {"name": "short", "namespace": "ns", "limits": {"maxLines": 1}}
    finds(command, expectations, {"logs": {"name": "all", "namespace": "ns"}}, {"logs": short})


def test_it_runs_though_only_the_pods_path_is_read(command):
    finds(command, {f"{ROOT}/ns/well/c.log": "^one"}, {"logs": {"name": "all", "namespace": "ns"}})


def test_without_one_only_unhealthy_pods_have_logs(command):
    expectations = {
        f"{ROOT}/ns/looping/c.log": "^one",
        f"{ROOT}/ns/*/*-previous.log": "^earlier",
        f"{ROOT}/ns/pulling/*.log": "is waiting to start",
    }
    finds(command, expectations)
    command.check(text_check(f"{ROOT}/ns/well/c.log", "one")).ends(4, "No matching files")


def test_a_collectors_own_pod_is_filed_under_the_name_that_the_spec_gives_it(command):
    expectations = {
        f"{ROOT}/jobs/probe/collector.log": "^one",
        "probe/probe.log": "^one",
        "probe/probe-events.json": r'"items": \[\]',
    }
    finds(command, expectations, {"run": {"name": "probe", "namespace": "jobs", "image": "127.0.0.1:1/x"}})
