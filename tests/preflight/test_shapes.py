"""Data of the wrong shape fails its check and names the field. A slip of our own is never blamed on the data."""

import json

import pytest

from tests.support.specs import PASSING, preflight
from wavegate.steps.preflight import runner
from wavegate.steps.preflight.runtime.check import PreflightCheck

PASSES = "outcomes: [pass: {}]"


@pytest.mark.parametrize(
    ("analyzer", "path", "data", "cause"),
    [
        (f"postgres: {{{PASSES}}}", "postgres/postgres.json", {}, ".isConnected is missing"),
        (f"redis: {{{PASSES}}}", "redis/redis.json", {"isConnected": True, "version": 7}, ".version has the wrong type"),
        (f"http: {{{PASSES}}}", "result.json", [], "its top level has the wrong type"),
        (f"http: {{{PASSES}}}", "result.json", {"response": None}, "neither a response nor an error"),
        (f"registryImages: {{{PASSES}}}", "registry/images.json", {"images": {"a": 1}}, ".images.a has the wrong type"),
        (f"certificates: {{{PASSES}}}", "certificates/certificates.json", [{}], "[0].source is missing"),
        (f"secret: {{secretName: s, namespace: a, {PASSES}}}", "secrets/a/s.json", {}, ".secretExists is missing"),
        (f"nodeMetrics: {{{PASSES}}}", "node-metrics/a.json", {"pods": [{"volume": [{"pvcRef": {}}]}]}, ".pods[0].volume[0].pvcRef.namespace is missing"),
    ],
)  # fmt: skip
def test_a_file_of_the_wrong_shape_fails_only_its_check(wavegate, analyzer, path, data, cause):
    spec = preflight(analyzer, PASSING, collectors=[{"data": {"name": path, "data": json.dumps(data)}}])
    run = wavegate.preflight("-", "--format=json", stdin=spec).ends(3, "could not be checked", cause)
    assert run.messages("pass") == ["fine"]


def test_a_slip_in_an_analyzer_is_left_to_be_reported_as_a_bug():
    with pytest.raises(AttributeError):
        runner._outcomes(PreflightCheck("typo", (), lambda: "text".stirp()), None)
