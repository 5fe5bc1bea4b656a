import re
import time

import yaml

from wavegate.core.deadline import Deadline
from wavegate.core.tls import trusting
from wavegate.formats.yamldoc import read_documents
from wavegate.kube.client import Client
from wavegate.kube.endpoint import Endpoint
from wavegate.steps.preflight.runtime.collector import Budget, CollectorContext
from wavegate.steps.preflight.spec import merge


def preflight(*analyzers, api_version="troubleshoot.sh/v1beta2", **spec):
    """Each analyzer is one line of YAML."""
    body = {"analyzers": [yaml.safe_load(each) for each in analyzers], **spec}
    return yaml.safe_dump({"apiVersion": api_version, "kind": "Preflight", "metadata": {"name": "test"}, "spec": body})


def checks(*analyzers, **more):
    return merge(read_documents(preflight(*analyzers, **more).encode(), "spec")).checks


def judge(analyzer, *collected):
    """The verdict of one analyzer, given what its sources collected."""
    [check] = checks(analyzer)
    return check.judge(*collected[: len(check.sources)])


def collect(collector):
    """The files of one collector that needs no cluster."""
    [built] = merge(read_documents(preflight(collectors=[collector]).encode(), "spec")).collectors
    endpoint = Endpoint("http://127.0.0.1:1", trusting(), str)
    unconnected = Client(endpoint, Deadline(time.monotonic(), 60), patience=0)
    return built.collect(CollectorContext(unconnected, "default", "", None, Budget(), None))


def levels(report):
    """The first letter of each result's level, in order, from troubleshoot's human layout."""
    return "".join(word[0] for word in re.findall(r"^   --- (PASS|WARN|FAIL)", report, re.MULTILINE)).lower()


def text_check(file_name, regex):
    return yaml.safe_dump(
        {"textAnalyze": {"fileName": file_name, "regex": regex, "outcomes": [{"fail": {}}, {"pass": {}}]}}
    )


PASSING = "clusterVersion: {outcomes: [pass: {message: fine}]}"
WARNING = "clusterVersion: {outcomes: [warn: {message: mind the gap}]}"
FAILING = "clusterVersion: {outcomes: [fail: {when: '< 99.0.0', message: too old}, pass: {}]}"
