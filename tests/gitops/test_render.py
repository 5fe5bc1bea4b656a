"""`render`, and that its roles are exact, on a real API server."""

import copy
import json
import secrets
import shlex

import pytest
import yaml

from lab import ROOT, tools
from lab.processes import eventually, run
from lab.stand_in import catalog, crds, objects
from lab.stand_in.catalog import Catalog, Release
from tests.support.command import Wavegate
from tests.support.specs import PASSING, preflight

PASSES = "outcomes: [pass: {message: fine}]"


@pytest.fixture
def render():
    command = Wavegate({})
    yield lambda *arguments: command("render", *arguments)
    command.stop()


def rendered(run):
    return json.loads(run.ends(0).stdout)["objects"]


def subscriptions(path, *wanted):
    manifests = [
        {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "Subscription",
            "metadata": {"name": name, "namespace": namespace, "annotations": {"argocd.argoproj.io/sync-wave": wave}},
            "spec": objects.subscription_spec(name, f"{name}.v1.1.0"),
        }
        for name, namespace, wave in wanted
    ]
    path.write_text(yaml.safe_dump_all(manifests))
    return path


def variables(job):
    return {
        each["name"]: each.get("value", each.get("valueFrom"))
        for each in job["spec"]["template"]["spec"]["containers"][0]["env"]
    }


def test_objects_may_be_listed_in_named_groups_only(render, tmp_path):
    path = subscriptions(tmp_path / "op.yaml", ("op", "ops", "0"))
    [role] = [each for each in rendered(render(path, "--inspect-objects=example.com")) if each["kind"] == "ClusterRole"]
    lists = [rule for rule in role["rules"] if "list" in rule["verbs"]]
    assert lists == [{"apiGroups": ["example.com"], "resources": ["*"], "verbs": ["list"]}]
    for group in ("*", "apps", "*.example.com"):
        render(path, "--inspect-objects", group).ends(2, "is not the API group of a CRD")
    render(path, "--inspect-objects=example.com", "--inspect=false").ends(2, "looks inside them")


def test_one_hook_for_each_namespace_and_wave(render, tmp_path):
    path = subscriptions(tmp_path / "s.yaml", ("a", "x", "0"), ("b", "x", "0"), ("c", "y", "-1"), ("d", "y", "2"))
    jobs = [each for each in rendered(render(path)) if each["kind"] == "Job"]
    assert [
        (each["metadata"]["namespace"], each["metadata"]["name"], variables(each)["WAVEGATE_EXPECT"]) for each in jobs
    ] == [
        ("x", "wavegate", "a=a.v1.1.0,b=b.v1.1.0"),
        ("y", "wavegate-wave--1", "c=c.v1.1.0"),
        ("y", "wavegate-wave-2", "d=d.v1.1.0"),
    ]


def test_the_job_is_the_one_in_the_base(render, tmp_path):
    job = rendered(render(subscriptions(tmp_path / "s.yaml", ("a", None, "0")), "--inspect=false"))[-1]
    base = yaml.safe_load((ROOT / "kustomize/base/job.yaml").read_text())
    assert variables(base).items() <= variables(job).items()
    for each in (job, base):
        del each["spec"]["template"]["spec"]["containers"][0]["env"]
    assert job == base


def test_a_hook_gets_what_the_health_check_needs(render, tmp_path):
    path = subscriptions(tmp_path / "s.yaml", ("a", "x", "-1"), ("b", "x", "-1"))
    done = render(path, "--image=example.com/own:2", "--inspect=false")
    made = {each["kind"]: each for each in rendered(done)}
    for name in "ab":
        assert f"give Subscription {name} the annotations {{wavegate/hooked:" in done.log
    assert "example.com/own:2" in done.log
    assert made["Job"]["spec"]["template"]["metadata"]["annotations"] == {"wavegate/image": "example.com/own:2"}
    after = made["ConfigMap"]["metadata"]
    assert (after["namespace"], after["annotations"]) == (
        "x",
        {"argocd.argoproj.io/sync-wave": "0", "wavegate/image": "example.com/own:2"},
    )


def test_a_configs_hook_is_bound_to_the_set_up_too(render, tmp_path):
    (tmp_path / "config.yaml").write_text("version: 1\nsteps: [approve]")
    done = render(tmp_path, "--inspect=false")
    [binding] = [each for each in rendered(done) if each.get("roleRef", {}).get("kind") == "ClusterRole"]
    assert (binding["kind"], binding["roleRef"]["name"]) == ("RoleBinding", "wavegate-hook")
    assert "give each Subscription that the hook approves the annotations" in done.log


@pytest.mark.parametrize("name", ["several-operators", "presync-gate"])
def test_the_examples_are_what_their_comments_render(render, name, monkeypatch):
    monkeypatch.chdir(ROOT / "kustomize/examples" / name)
    [line] = [
        each
        for each in (ROOT / "kustomize/examples" / name / "kustomization.yaml").read_text().splitlines()
        if "wavegate render" in each
    ]
    *arguments, _, output = shlex.split(line.partition("wavegate render")[2])
    assert (
        render(*arguments, "--format=human").ends(0).stdout == (ROOT / "kustomize/examples" / name / output).read_text()
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("kind: ConfigMap", "found no Subscription"),
        (
            "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: a},"
            " spec: {installPlanApproval: Manual}}",
            "Subscription a: spec.startingCSV is missing",
        ),
        (preflight(f"storageClass: {{{PASSES}}}"), "pass -n"),
        ("version: 1\nsteps: [crds: {paths: [/absent]}]", "/absent: render needs it"),
    ],
)
def test_bad_input(render, tmp_path, content, cause):
    (tmp_path / "input.yaml").write_text(content)
    render(tmp_path).ends(2, cause)


def test_a_spec_inside_a_secret_is_mounted(render, tmp_path):
    secret = {"kind": "Secret", "metadata": {"name": "s"}, "stringData": {"preflight.yaml": preflight(PASSING)}}
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(secret))
    subscriptions(tmp_path / "s.yaml", ("a", "x", "0"))
    job = rendered(render(tmp_path))[-1]
    [mount] = job["spec"]["template"]["spec"]["containers"][0]["volumeMounts"]
    assert mount["mountPath"] == variables(job)["WAVEGATE_PREFLIGHTS"] == "/preflights"


def test_a_config_must_cover_the_subscriptions_beside_it(render, tmp_path):
    (tmp_path / "config.yaml").write_text("version: 1\nsteps: [approve]")
    subscriptions(tmp_path / "s.yaml", ("a", "x", "2"))
    assert rendered(render(tmp_path))[-1]["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] == "2"
    render(tmp_path, "-n", "other").ends(2, "covers Subscription x/a")


def test_for_helm_a_specs_own_templates_stay_text(render, tmp_path):
    spec = preflight("nodeResources: {outcomes: [pass: {message: '{{ .NodeCount }} \"nodes\"'}]}")
    (tmp_path / "spec.yaml").write_text(spec)
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    text = render(tmp_path / "spec.yaml", "--for=helm", "--format=human").ends(0).stdout
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/hook.yaml").write_text(text)
    made = {
        each["kind"]: each
        for each in yaml.safe_load_all(run(tools.tool("helm"), "template", "-n", "123", tmp_path))
        if each
    }
    assert list(made["Secret"]["stringData"].values()) == [spec]
    assert made["ClusterRoleBinding"]["subjects"][0]["namespace"] == "123"
    assert {each["metadata"]["annotations"]["helm.sh/hook"] for each in made.values()} == {"pre-install,pre-upgrade"}
    assert made["Job"]["spec"]["activeDeadlineSeconds"] < 300


class Hook:
    """A rendered hook's roles on the cluster, and its command under them."""

    def __init__(self, cluster, namespace, manifests):
        self.cluster, self.namespace = cluster, namespace
        self.roles = [each for each in manifests if "rules" in each]
        self.commands = []

    def rules(self):
        return [(role, rule) for role in self.roles for rule in role["rules"]]

    def under(self, without=None):
        account = f"hook-{secrets.token_hex(4)}"
        for role in self.roles:
            rules = [copy.deepcopy(rule) for rule in role["rules"] if rule is not without]
            within = role["metadata"].get("namespace", "")
            self.cluster.grant(self.namespace, account, rules, cluster_wide=not within, within=within)
        self.commands.append(
            Wavegate(self.cluster.pod_environment(self.namespace, account), self.cluster, self.namespace, account)
        )
        return self.commands[-1]

    def check_all_was_used(self, command):
        """Every verb of every rule, by the audit log, and nothing was denied."""

        def used():
            entries = [
                each for each in self.cluster.requests_by(self.namespace, command.account) if "objectRef" in each
            ]
            assert [each["requestURI"] for each in entries if each.get("responseStatus", {}).get("code") == 403] == []
            # The log has an apply that creates as a patch.
            made = {
                (each["objectRef"]["resource"], "create") for each in entries if each["responseStatus"]["code"] == 201
            }
            return made | {(each["objectRef"]["resource"], each["verb"]) for each in entries}

        assert used() == {(*rule["resources"], verb) for _, rule in self.rules() for verb in rule["verbs"]}


@pytest.fixture
def hook(cluster, olm, render):
    made = []

    def make(*arguments):
        made.append(Hook(cluster, olm.api.namespace, rendered(render(*arguments, "-n", olm.api.namespace))))
        return made[-1]

    yield make
    for command in (command for each in made for command in each.commands):
        command.stop()


def test_the_role_of_a_config_is_enough_and_no_rule_can_go(cluster, olm, new_olm, hook, tmp_path, monkeypatch):
    home, other = olm.api.namespace, new_olm().api.namespace
    plural = f"{home.replace('-', '')}s"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crd.yaml").write_text(yaml.safe_dump(catalog.crd(plural)))
    (tmp_path / "spec.yaml").write_text(
        preflight(
            f"nodeResources: {{{PASSES}}}",
            f"secret: {{secretName: s, namespace: {other}, {PASSES}}}",
            f"clusterContainerStatuses: {{namespaces: [{other}], {PASSES}}}",
            "textAnalyze: {fileName: cluster-resources/services/default.json, regex: ServiceList,"
            " outcomes: [pass: {when: 'true'}]}",
            collectors=[{"secret": {"name": "s", "namespace": other}}, {"configMap": {"name": "read-by-no-analyzer"}}],
        )
    )
    cluster.api.within(other).create("Secret", "s")
    cluster.api.add(catalog.crd(f"neighbourof{plural}"))
    (tmp_path / "config.yaml").write_text(f"""
        version: 1
        steps:
          - upgradeCheck: {{namespace: {other}, annotation: v, target: "1"}}
          - crds: {{paths: [crd.yaml]}}
          - preflight: {{specs: [spec.yaml]}}
    """)
    cluster.api.patch("Namespace", other, metadata={"annotations": {"v": "1"}})
    rendered_hook = hook("config.yaml")
    assert [rule["resourceNames"] for _, rule in rendered_hook.rules() if rule["resources"] == ["secrets"]] == [["s"]]
    # First while the CRD is absent: its name is checked against the others only when it is new.
    for _, rule in rendered_hook.rules():
        result = rendered_hook.under(without=rule)("--config=config.yaml", "--dry-run")
        result.process.wait(60)
        assert f"may not {rule['verbs'][0]}" in result.stdout or "may not get" in result.stdout, rule
        assert rule["resources"][0] in result.stdout
    command = rendered_hook.under()
    assert "may not" not in command("--config=config.yaml").ends(0).stdout
    rendered_hook.check_all_was_used(command)


def test_the_role_of_a_subscription_is_enough_and_no_rule_can_go(cluster, olm, hook, tmp_path):
    name = f"op{secrets.token_hex(4)}"
    rbac = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
    bundle = {
        "objects": (
            catalog.crd(f"{name}s"),
            {
                "kind": "ClusterRole",
                "metadata": {"name": name},
                "rules": [{"nonResourceURLs": ["/x"], "verbs": ["get"]}],
            },
            {"kind": "ClusterRoleBinding", "metadata": {"name": name}, "roleRef": rbac},
        ),
        "properties": ({"type": "olm.maxOpenShiftVersion", "value": "4.99"},),
    }
    old, new = f"{name}.v1.0.0", f"{name}.v1.1.0"
    olm.catalog = Catalog(
        [Release(name, "1.0.0", old, **bundle), Release(name, "1.1.0", new, old, fault="never-starts", **bundle)]
    )
    olm.install(old)
    olm.pin(name, new)
    rendered_hook = hook(subscriptions(tmp_path / "s.yaml", (name, olm.api.namespace, "0")))
    # What a dry run never uses, or can do without unsaid.
    unmissed = ("events", "pods", "jobs")
    with crds.as_openshift(cluster.api, "4.16.0"):
        for _, rule in rendered_hook.rules():
            if rule["resources"][0] not in unmissed:
                result = rendered_hook.under(without=rule)("approve", "--dry-run")
                result.process.wait(60)
                assert f"may not {rule['verbs'][0]} {rule['resources'][0]}" in result.stdout, rule

        command = rendered_hook.under()
        with olm.running(pace=0.1):
            waiting = command("approve", HOOK_JOB="wavegate", WAVEGATE_SETTLE="1")
            eventually(lambda: olm.phases().get(new) == "Installing", "the new CSV")
            olm.api.set_status("ClusterServiceVersion", new, phase="Succeeded")
            assert waiting.ends(0).messages("warn") == []
    rendered_hook.check_all_was_used(command)


@pytest.mark.parametrize(("resource", "verb"), [("events", "create"), ("pods", "list")])
def test_the_rules_that_matter_after_an_approval_are_missed_too(olm, hook, tmp_path, resource, verb):
    olm.subscribe("broken", "broken.v1.0.0")
    rendered_hook = hook(subscriptions(tmp_path / "s.yaml", ("broken", olm.api.namespace, "0")), "--inspect=false")
    [rule] = [rule for _, rule in rendered_hook.rules() if rule["resources"] == [resource]]
    rule["verbs"].remove(verb)
    with olm.running():
        rendered_hook.under(without=None if rule["verbs"] else rule)("approve").logs(f"may not {verb} {resource}")
