"""The config file's JSON Schema, held against the loader."""

import json

import jsonschema
import pytest
import yaml

from lab import config_schema
from wavegate.config import config_file
from wavegate.core.errors import UsageError

SCHEMA = json.loads(config_schema.generate())


def with_step(step):
    return f"{{version: 1, steps: [{step}]}}"


GOOD = [
    "{version: '1', timeout: 20m, logFormat: json, step: unchecked, steps: [approve, approve: ]}",
    *map(
        with_step,
        [
            "approve: {subscriptions: [a, b/c], expect: {a: a.v1}, settle: 0, grace: 1m30s, major: refuse}",
            "approve: {subscriptions: a, expect: [a.v1], step: true, dryRun: 'yes', timeout: 0.5}",
            "crds: {paths: [/crds], rules: {crd-tightened: refuse, all: off}}",
            "crds: {rules: 'crd-scope=warn, all=off'}",
            "preflight: {specs: [/preflights], sinceTime: '2026-01-31T12:00:00Z'}",
            "providers: {infrastructure: ['metal3:v1.7.0'], config: a.yaml, validate: false}",
            "upgradeCheck: {namespace: a-1, annotation: a, target: 1.10}",
        ],
    ),
]
BAD = [
    "{steps: [approve]}",
    "{version: 2, steps: [approve]}",
    "{version: 1}",
    "{version: 1, steps: []}",
    "{version: 1, timeot: 1m, steps: [approve]}",
    "{version: 1, paths: [a], steps: [approve]}",
    *map(
        with_step,
        [
            "aprove",
            "pending: {}",
            "{approve: {}, crds: {}}",
            "approve: [a]",
            "approve: {dry-run: true}",
            "approve: {dryRun: maybe}",
            "approve: {format: json}",
            "approve: {major: never}",
            "approve: {namespace: Upper}",
            "approve: {namespace: }",
            "approve: {step: twice}",
            "approve: {subscriptions: []}",
            "approve: {subscriptions: [' ']}",
            "approve: {timeout: 0}",
            "approve: {timeout: 0s}",
            "approve: {timeout: soon}",
            "approve: {grace: -1}",
            "crds: {rules: {crd-scope: loud}}",
            "crds: {rules: {unknown: warn}}",
            "crds: {rules: [crd-scope]}",
            "preflight: {sinceTime: today}",
            "providers: {namespace: a}",
            "upgradeCheck: {target: [1]}",
        ],
    ),
]


def test_it_is_a_valid_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("text", GOOD)
def test_it_accepts_what_the_loader_does(text):
    assert config_file.parse(text.encode(), "config").steps
    jsonschema.Draft7Validator(SCHEMA).validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", BAD)
def test_it_rejects_what_the_loader_does(text):
    with pytest.raises(UsageError):
        config_file.parse(text.encode(), "config")
    assert not jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text))
