"""What earlier releases left in repositories and clusters still opens. Names are spelt out, so that none can drift."""

import json

from wavegate.config import options
from wavegate.config.resolve import Files, resolve
from wavegate.steps.approve import constraint, parsing

EVERY_STEPS_KEYS = (
    "kubeconfig: /k, kubeconfigContext: lab, serviceAccountDir: /s, timeout: 5m, retryFor: 1m, requestTimeout: 9s, "
    "dryRun: true, failOnWarn: true"
)
APPROVES_KEYS = (
    "namespace: shop, subscriptions: [a], expect: {a: a.v1.0.0}, settle: 1s, grace: 2s, step: unchecked, "
    "allowUnpinned: true, automaticNeighbours: refuse, major: refuse, requireVerified: true, rules: {crd-scope: warn}"
)
CONFIG_VERSION_1 = f"""{{
  version: 1, format: json, logFormat: json, terminationLog: /t, context: top, {APPROVES_KEYS},
  steps: [
    preflight: {{{EVERY_STEPS_KEYS}, namespace: shop, specs: [/p], allowWarnings: true, followUri: true,
      loadClusterSpecs: true, values: [/v], set: [a=b], since: 1m, sinceTime: "2026-01-31T12:00:00Z"}},
    crds: {{{EVERY_STEPS_KEYS}, namespace: shop, paths: [/c], fieldManager: m, rules: [crd-kind=off]}},
    upgradeCheck: {{{EVERY_STEPS_KEYS}, namespace: shop, annotation: a/b, channel: /c, package: p, target: 1.0.0,
      guard: things.example.com/one}},
    providers: {{{EVERY_STEPS_KEYS}, core: c, bootstrap: [b], controlPlane: [c], infrastructure: [i], ipam: [i],
      runtimeExtension: [r], addon: [a], config: /c, clusterctlConfig: /c, githubUrl: "https://git.example.com",
      targetNamespace: capi, validate: false, waitProviders: true, waitProviderTimeout: 9, rules: {{all: warn}}}},
    approve: {{{EVERY_STEPS_KEYS}, {APPROVES_KEYS}}}
  ]
}}"""


def test_a_config_with_every_key_of_version_1():
    plan = resolve("run", {"config": "c.yaml"}, {}, Files(read=lambda _: CONFIG_VERSION_1.encode()))
    assert [each.command.step for each in plan.steps] == ["preflight", "crds", "upgradeCheck", "providers", "approve"]
    assert plan.settings[options.CONTEXT] == "top"
    for step in plan.steps:
        assert (step.settings[options.CONTEXT], step.settings[options.TIMEOUT], step.dry_run) == ("lab", 300, True)


def test_a_constraint_from_before_rules_named_releases():
    purpose = {"subscription": "a", "installed": "a.v1.0.0", "pin": "a.v1.1.0", "requires": "a at 1.1.0"}
    rule = 'properties.exists(p, p.type == "olm.package" && p.value.packageName == "a" && p.value.version in ["1.1.0"])'
    properties = [{"type": "olm.constraint", "value": {"all": {"constraints": [{"cel": {"rule": rule}}]}}}]
    annotations = {
        "wavegate/steering-for": json.dumps(purpose),
        "operatorframework.io/properties": json.dumps({"properties": properties}),
    }
    found = constraint.parse({"metadata": {"name": "wavegate-constraint", "annotations": annotations}})
    assert (found.subscription, found.installed, found.pin, found.summary) == tuple(purpose.values())
    assert found.rules == {'"1.1.0"'}


def test_the_marks_on_a_subscription():
    annotations = {"wavegate/hooked": "true", "wavegate/steering": "uid-1", "wavegate/generated-by": "install-1"}
    found = parsing.subscription({"metadata": {"name": "a", "annotations": annotations}})
    assert (found.marks.has_hook, found.mark, found.generated) == (True, "uid-1", True)


def test_the_steps_on_a_plan():
    found = parsing.plan({"metadata": {"name": "install-1", "annotations": {"wavegate/steps": "a.v1.1.0 b.v2.0.0"}}})
    assert found.hops == {"a.v1.1.0", "b.v2.0.0"}
