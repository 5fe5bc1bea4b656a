"""The rules, on rendered manifests."""

import json

import pytest
import yaml

from lab import ROOT
from tests.support.gitops import (
    WAVE,
    account_with,
    bash_approver,
    group,
    lint,
    marked,
    run,
    script_job,
    shipped_hook,
    subscription,
    write,
)
from tests.support.shared import real_subscriptions
from tests.support.specs import PASSING, preflight
from wavegate import __version__
from wavegate.config import removed

HOOK = "argocd.argoproj.io/hook"
POLICY = "argocd.argoproj.io/hook-delete-policy"


def hook(name="wavegate", *, notes=None, rbac_wave=None, job=None, pod=None, container=None, **variables):
    after, *rbac, own = made = shipped_hook()
    after["metadata"]["annotations"][WAVE] = "2"
    for each in rbac if rbac_wave else ():
        each["metadata"]["annotations"][WAVE] = str(rbac_wave)
    own["metadata"]["name"] = name
    own["metadata"]["annotations"] |= notes or {}
    own["spec"] |= job or {}
    own["spec"]["template"]["spec"] |= pod or {}
    [first] = own["spec"]["template"]["spec"]["containers"]
    first["env"] += [{"name": key, "value": value} for key, value in variables.items()]
    first |= container or {}
    return made


def served(*names, **settings):
    return marked(subscription(*names, **settings))


def app(*more, **settings):
    return [group(), served(), *hook(**settings), *more]


def pinned(pin):
    return [group(), served(startingCSV=pin), *hook(SUBSCRIPTION="widgets")]


def pair(wave=0, **settings):
    other = hook("other", notes={WAVE: str(wave)}, SUBSCRIPTION="gears")[-1]
    return app(served("gears", wave=wave), other, SUBSCRIPTION="widgets", **settings)


def mounting(path):
    return {
        "pod": {"volumes": [{"name": "files", "configMap": {"name": "files"}}]},
        "container": {"volumeMounts": [{"name": "files", "mountPath": path}]},
    }


def files(text="", wave=0):
    metadata = {"name": "files", "namespace": "shop", "annotations": {WAVE: str(wave)}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"run.yaml": f"version: 1\n{text}"}}


def namespace(wave):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "annotations": {WAVE: str(wave)}}}


def configured(text, wave=0):
    return app(files(text, wave), WAVEGATE_CONFIG="/etc/gate/run.yaml", **mounting("/etc/gate"))


def generated_name(length):
    made = app()
    made[-1]["metadata"]["generateName"] = made[-1]["metadata"].pop("name").ljust(length, "x")
    return made


def without(kind, *more):
    return [*(each for each in app() if each["kind"] != kind), *more]


def unbound(**settings):
    return [each for each in app(**settings) if each["metadata"]["name"] != "wavegate-hook"]


def bound_to_nobody():
    made = app()
    for each in made:
        del each["metadata"]["namespace"]
    made[-2]["subjects"][0]["namespace"] = "no.namespace"
    return made


def granting(resource, verb):
    made = app()
    [role] = [each for each in made if each["kind"] == "Role"]
    role["rules"].append({"apiGroups": ["operators.coreos.com"], "resources": [resource], "verbs": [verb]})
    return made


def with_bash_role():
    resources, verbs = ["installplans", "subscriptions"], ["get", "list", "patch"]
    rbac = account_with({"apiGroups": ["operators.coreos.com"], "resources": resources, "verbs": verbs})
    return app(*rbac, pod={"serviceAccountName": "nod"})


def annotated(manifest, notes):
    return manifest | {"metadata": manifest["metadata"] | {"annotations": notes}}


def outdated():
    made = without("ConfigMap")
    del made[-1]["spec"]["template"]["spec"]["containers"][0]["env"][2:]
    return made


SET_UP = yaml.safe_load((ROOT / "kustomize/cluster/kubernetes/role.yaml").read_text())
UNDER_HELM = {"notes": {HOOK: "", "helm.sh/hook": "post-install"}, "WAVEGATE_TIMEOUT": "4m"}
UNAPPROVED = "fail unknown-subscription, fail no-approver"
CASES = {
    "right": (app(), ""),
    "named-in-variable": (app(WAVEGATE_SUBSCRIPTIONS="shop/widgets", WAVEGATE_EXPECT="widgets.v1.2.3"), ""),
    "typo-in-variable": (app(WAVEGATE_SUBSCRIPTIONS="widget"), UNAPPROVED),
    "typo-in-args": (app(container={"args": ["approve", "--grace", "30s", "widget"]}), UNAPPROVED),
    "other-namespace": (app(SUBSCRIPTION="widgets", NAMESPACE="mall"), UNAPPROVED),
    "config": (configured("steps: [approve: {subscriptions: [widgets]}]"), ""),
    "typo-in-config": (configured("steps: [approve: {subscriptions: [widget]}]"), UNAPPROVED),
    "config-that-never-approves": (configured("steps: [crds: {paths: [/crds]}]"), "fail no-approver"),
    "bad-config": (configured("steps: [aprove]"), "fail bad-settings"),
    "late-config": (configured("steps: [approve]", wave=1), "fail late-rbac"),
    "config-elsewhere": (app(WAVEGATE_CONFIG="/etc/run.yaml"), "warn not-evaluated"),
    "config-and-preflights": (
        app(
            files("steps: [approve]"),
            WAVEGATE_CONFIG="/etc/gate/run.yaml",
            WAVEGATE_PREFLIGHTS="/etc/gate",
            **mounting("/etc/gate"),
        ),
        "fail bad-settings",
    ),
    "bad-variable": (app(WAVEGATE_DRYRUN="true"), "fail bad-settings"),
    "asks-for-help": (app(container={"args": ["--help"]}), "fail no-approver"),
    "later-wave": (app(notes={WAVE: "1"}), "fail wave-deadlock"),
    "earlier-wave": ([group(), served(wave=1), *hook()], "fail wave-deadlock"),
    "post-sync": (app(notes={HOOK: "PostSync"}), "fail wave-deadlock"),
    "pre-sync": (app(notes={HOOK: "PreSync"}), "fail wave-deadlock, " + ", ".join(["fail late-rbac"] * 4)),
    "helm-alone": (app(notes={HOOK: "", "helm.sh/hook": "post-install"}, WAVEGATE_TIMEOUT="4m"), "warn wave-deadlock"),
    "helm-and-argo": (app(notes={"helm.sh/hook": "post-install"}, WAVEGATE_TIMEOUT="4m"), ""),
    "slower-than-helm": (app(notes={"helm.sh/hook": "post-install"}), "warn deadline-order"),
    "late-group": ([group(wave=1), served(), *hook()], "fail wave-deadlock"),
    "wave-in-words": ([group(), served(wave="one"), *hook()], "warn malformed-wave"),
    "plain-job": (app(notes={HOOK: ""}), "warn not-a-hook"),
    "no-source": ([group(), served(sourceNamespace=None), *hook()], "fail invalid-subscription"),
    "unserved-version": (
        [group(), served() | {"apiVersion": "operators.coreos.com/v1"}, *hook()],
        "fail invalid-subscription",
    ),
    "twice-in-a-namespace": (app(served("gears") | {"spec": subscription()["spec"]}), "warn installed-twice"),
    "beside-one-for-all-namespaces": (
        app(group(namespace="mall"), subscription(namespace="mall", installPlanApproval="Automatic")),
        "warn installed-twice",
    ),
    "beside-one-with-an-empty-selector": (
        [
            each
            for home, spec in (("shop", {"targetNamespaces": ["shop"]}), ("mall", {"selector": {"matchLabels": {}}}))
            for each in (
                group(namespace=home) | {"spec": spec},
                subscription(namespace=home, installPlanApproval="Automatic"),
            )
        ],
        "warn installed-twice",
    ),
    "one-for-each-namespace": (
        [
            each
            for home in ("shop", "mall")
            for each in (
                group(namespace=home) | {"spec": {"targetNamespaces": [home]}},
                subscription(namespace=home, installPlanApproval="Automatic"),
            )
        ],
        "",
    ),
    "no-hook": ([group(), subscription()], "fail no-approver"),
    "automatic": ([group(), subscription(installPlanApproval="Automatic", startingCSV=None)], ""),
    "unmarked": ([group(), subscription(), *hook()], "fail hooked-annotation"),
    "unmarked-under-helm-alone": (
        [group(), subscription(), *hook(notes={HOOK: "", "helm.sh/hook": "post-install"}, WAVEGATE_TIMEOUT="4m")],
        "warn wave-deadlock",
    ),
    "marked-with-no-hook": ([group(), served(installPlanApproval="Automatic")], "fail hooked-annotation"),
    "marked-with-only-a-script": (
        [group(), served(), script_job(), *account_with({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]})],
        "fail hooked-annotation, warn not-a-hook",
    ),
    "marked-with-no-approver": ([group(), served()], "fail no-approver"),
    "no-image": ([group(), annotated(subscription(), {"wavegate/hooked": "true"}), *hook()], "fail silent-hook"),
    "other-image": (app(container={"image": "wavegate:other"}), "fail silent-hook"),
    "unbound": (unbound(), "fail silent-hook"),
    "unbound-under-helm": (unbound(**UNDER_HELM), "warn wave-deadlock, warn missing-steering-rbac"),
    "unbound-and-not-steering": (unbound(WAVEGATE_STEER="false", **UNDER_HELM), "warn wave-deadlock"),
    "bound-to-nobody": (bound_to_nobody(), "fail misplaced-rbac"),
    "role-of-the-bash-job": (with_bash_role(), "warn missing-steering-rbac"),
    "role-that-annotates": (granting("subscriptions", "patch"), "warn unguarded-rbac"),
    "role-that-deletes": (granting("installplans", "delete"), "warn unguarded-rbac"),
    "with-the-set-up": (app(annotated(SET_UP, {WAVE: "0"})), ""),
    "before-the-set-up": (app(SET_UP), "fail late-rbac"),
    "removed-variable": (app(WAVEGATE_REPLAN="true"), "fail bad-settings"),
    "removed-flag": (app(container={"args": ["approve", "--replan"]}), "fail bad-settings"),
    "removed-key": (configured("steps: [approve: {replan: true}]"), "fail bad-settings"),
    "role-elsewhere": (without("Role"), ""),
    "last-wave": (without("ConfigMap"), "fail silent-hook"),
    "later-phase": (without("ConfigMap", annotated(files(), {HOOK: "PostSync"})), ""),
    "later-but-skipped": (without("ConfigMap", annotated(files(), {HOOK: "Skip", WAVE: "1"})), "fail silent-hook"),
    "only-the-namespace-is-later": (without("ConfigMap", namespace(1)), "fail silent-hook"),
    "outdated": (outdated(), "fail silent-hook"),
    "marked-and-awaited": ([group(), served(installPlanApproval="Automatic"), *hook(SUBSCRIPTION="widgets")], ""),
    "knative": ([subscription() | {"apiVersion": "messaging.knative.dev/v1"}], ""),
    "no-pin": (pinned(None), "fail missing-pin"),
    "unpinned-on-purpose": (
        [group(), served(startingCSV=""), *hook(SUBSCRIPTION="widgets", WAVEGATE_ALLOW_UNPINNED="1")],
        "",
    ),
    "bare-version": (pinned("2.4.1"), "fail malformed-pin"),
    "number": (pinned(2.4), "fail malformed-pin"),
    "lost-dot": (pinned("widgetsv1.2.3"), "fail malformed-pin"),
    "plus-sign": (pinned("widgets.v1.2.3+7"), "fail malformed-pin"),
    "no-version": (pinned("widgets"), "warn malformed-pin"),
    "stale-expectation": (app(SUBSCRIPTION="widgets", WAVEGATE_EXPECT="widgets.v1.2.30"), "fail expect-mismatch"),
    "expected-and-not-manual": (
        [group(), served(installPlanApproval=None), *hook(SUBSCRIPTION="widgets", WAVEGATE_EXPECT="widgets.v1.2.3")],
        "fail expect-mismatch, warn misspelt-approval",
    ),
    "stale-unnamed-expectation": (app(WAVEGATE_EXPECT="widgets.v1.2.2"), "fail expect-mismatch"),
    "a-hook-each": (pair(), ""),
    "two-hooks": (app(hook("other")[-1]), "warn two-hooks"),
    "two-hooks-by-name": (app(hook("other", SUBSCRIPTION="widgets")[-1], SUBSCRIPTION="widgets"), "warn two-hooks"),
    "bypassed-preflights": ([*pair(**mounting("/preflights")), files()], "fail two-hooks"),
    "bypassed-setting": (pair(WAVEGATE_MAJOR="refuse"), "fail two-hooks"),
    "bypassed-rule": (pair(WAVEGATE_RULES="all=refuse"), "fail two-hooks"),
    "dropped-rule": (pair(WAVEGATE_RULES="install-mode=off"), "fail two-hooks"),
    "milder-warning": (pair(WAVEGATE_RULES="deprecated=off"), ""),
    "preflights-come-first": ([*pair(wave=1, **mounting("/preflights")), files()], "warn two-hooks"),
    "longest-name": (app(name="x" * 63), ""),
    "long-name": (app(name="x" * 64), "fail job-name-too-long"),
    "longest-generated-name": (generated_name(40), ""),
    "long-generated-name": (generated_name(41), "fail job-name-too-long"),
    "no-group": (app()[1:], "fail no-operator-group"),
    "two-groups": (app(group("more")), "fail several-operator-groups"),
    "global-group": ([subscription(namespace="openshift-operators", installPlanApproval="Automatic")], ""),
    "beside-global-group": ([group(namespace="openshift-operators")], "fail several-operator-groups"),
    "late-rbac": (app(rbac_wave=1), ", ".join(["fail late-rbac"] * 4)),
    "no-rbac": ([group(), served(), hook()[0], hook()[-1]], "warn missing-rbac"),
    "late-namespace-which-argo-cd-moves-ahead": (app(namespace(1)), ""),
    "no-config-map": (app(**mounting("/preflights")), "warn missing-mount"),
    "no-secret": (
        app(pod={"volumes": [{"projected": {"sources": [{"secret": {"name": "a"}}]}}]}),
        "warn missing-mount",
    ),
    "optional-secret": (app(pod={"volumes": [{"secret": {"secretName": "a", "optional": True}}]}), ""),
    "failure-stays": (app(notes={POLICY: "HookSucceeded"}), "fail delete-policy"),
    "failure-deleted": (app(notes={POLICY: "BeforeHookCreation,HookFailed"}), "warn delete-policy"),
    "short-ttl": (app(job={"ttlSecondsAfterFinished": 30}), "warn delete-policy"),
    "restarts": (app(pod={"restartPolicy": "OnFailure"}, job={"podFailurePolicy": None}), "warn restart-policy"),
    "restarts-refused": (app(pod={"restartPolicy": "OnFailure"}), "fail restart-policy"),
    "killed-first": (app(WAVEGATE_TIMEOUT="1h"), "fail deadline-order"),
    "pod-killed-first": (app(pod={"activeDeadlineSeconds": 300}), "fail deadline-order"),
    "no-time-to-retry": (app(job={"podFailurePolicy": None, "backoffLimit": 5}), "warn deadline-order"),
    "sleeps-too-long": (app(SLEEP="1000"), "fail deadline-order"),
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """One run for all cases. Each file that is named is judged on its own."""
    folder = tmp_path_factory.mktemp("cases")
    write(folder, {name: manifests for name, (manifests, _) in CASES.items()})
    return lint(folder, *CASES)


@pytest.mark.parametrize("case", CASES)
def test_rule(findings, case):
    found = [f"{level} {name}" for level, name, file, *_ in findings if file == case]
    assert sorted(found) == sorted(filter(None, CASES[case][1].split(", ")))


@pytest.mark.parametrize(
    ("case", "fix"),
    [
        ("unmarked", f'{{wavegate/hooked: "true", wavegate/image: "wavegate:{__version__}"}}'),
        ("other-image", 'wavegate/image: "wavegate:other"'),
        ("unbound", "bind its account to the ClusterRole wavegate-hook"),
        ("bound-to-nobody", "give the Subscription a namespace"),
        ("removed-variable", removed.SETTINGS["replan"]),
        ("removed-flag", removed.SETTINGS["replan"]),
        ("removed-key", removed.SETTINGS["replan"]),
        ("last-wave", "in wave 1"),
        ("outdated", "run `wavegate render` again"),
    ],
)
def test_what_the_health_check_lacks_is_spelt_out(findings, case, fix):
    [message] = [message for _, _, file, _, message in findings if file == case]
    assert fix in message


def test_every_finding_is_documented():
    from wavegate.gitops.lint.rules import NAMES

    manual = (ROOT / "docs/reference.md").read_text()
    assert [name for name in NAMES if f"\n- `{name}`: " not in manual] == []


def test_every_finding_is_in_the_table_of_rules(findings):
    from wavegate.gitops.lint.rules import NAMES

    assert {name for _, name, *_ in findings} <= set(NAMES)


def test_a_finding_points_at_the_line_to_edit(tmp_path):
    text = bash_approver("widget") + "---\n" + yaml.safe_dump_all([group(), subscription()])
    found = {name: (file, line, message) for _, name, file, line, message in lint(tmp_path, "-", stdin=text)}
    file, line, message = found["unknown-subscription"]
    assert (file, text.splitlines()[line - 1].strip()) == ("stdin", "value: widget")
    assert "did you mean widgets?" in message


def test_real_pins_raise_no_alarm(tmp_path):
    shapes = [
        "gears.0.37.0",
        "gears.v7.1.2-opr-2-0.1600000000.p",
        "gears.v2.0.5.2",
        "gears3.4.22.0-202601010000",
        "k8s-v2.v1.0.0",
    ]
    text = yaml.safe_dump_all([*real_subscriptions(), *(subscription(startingCSV=each) for each in shapes)])
    [message] = [each[-1] for each in lint(tmp_path, "-", stdin=text) if each[1] == "malformed-pin"]
    assert "patch-me" in message


def test_json_lists_are_read(tmp_path):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": [group(), subscription()]}, indent=2)
    assert [each[1] for each in lint(tmp_path, "-", stdin=text)] == ["no-approver"]


def test_hooks_with_equal_preflights_bypass_nothing(tmp_path):
    operators = [group(), served(), served("gears", wave=1)]
    write(tmp_path, {"operators.yaml": operators, "spec.yaml": preflight(PASSING)})
    same = yaml.safe_dump_all(operators) + "---\n" + run(tmp_path, "render", "operators.yaml", "spec.yaml").stdout
    assert same.count("message: fine") == 2
    write(tmp_path, {"same": same, "different": same.replace("message: fine", "message: other", 1)})
    found = [each[:3] for each in lint(tmp_path, "same", "different")]
    assert found == [("fail", "two-hooks", "different")]


def test_warnings_fail_only_when_asked(tmp_path):
    write(
        tmp_path,
        {
            "app.yaml": yaml.safe_dump_all(CASES["two-hooks"][0]).replace(
                "image: wavegate", "image: example.com/wavegate"
            )
        },
    )
    assert run(tmp_path, "lint", "app.yaml", code=0).stdout.startswith("WARN  app.yaml:")
    assert "two-hooks" in run(tmp_path, "lint", "app.yaml", "--fail-on-warn", code=4).stdout
    assert "PASS" in run(tmp_path, "lint", "app.yaml", "--fail-on-warn", "--skip=two-hooks", code=0).stdout


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["-"], "", "holds no manifests"),
        (["-"], "a: [", "stdin:2: not valid YAML"),
        (["."], "", "holds no manifests"),
        (["nothing.yaml"], "", "cannot be read"),
        ([".", "--skip=two-hook"], "", "did you mean two-hooks?"),
    ],
)
def test_bad_input(tmp_path, arguments, stdin, complaint):
    assert complaint in run(tmp_path, "lint", *arguments, stdin=stdin, code=2).stderr


@pytest.mark.parametrize(
    "approval",
    [{"installPlanApproval": "manual"}, {"installPlanApproval": "Manual "}, {"installPlanAproval": "Manual"}],
)
def test_a_misspelt_manual_is_an_error(tmp_path, approval):
    misspelt = subscription()
    del misspelt["spec"]["installPlanApproval"]
    misspelt["spec"] |= approval
    text = yaml.safe_dump_all([group(), misspelt, *hook(SUBSCRIPTION="widgets")])
    [(level, name, _, _, message)] = lint(tmp_path, "-", stdin=text)
    assert (level, name) == ("fail", "misspelt-approval")
    assert "as Automatic" in message
