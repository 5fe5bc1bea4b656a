"""What the chart renders. tests/container/test_helm.py installs it."""

import base64
import re

import pytest
import yaml

import wavegate
from lab import ROOT
from lab.cluster import set_up_rules, shipped_rules
from tests.shipped.charts import CHART, EXAMPLE, helm, of_kind, parent_chart, rendered, with_preflight
from tests.support.gitops import WAVE
from tests.support.shared import shared
from tests.support.specs import PASSING
from wavegate.config import removed
from wavegate.core.scalars import parse_duration
from wavegate.formats.yamldoc import read_documents
from wavegate.rules import marks
from wavegate.steps.preflight import rbac, spec
from wavegate.steps.preflight.analyzers import ANALYZERS
from wavegate.steps.preflight.collectors import COLLECTORS
from wavegate.steps.preflight.model.builtin_kinds import BY_FILE_NAME

HELM_PATIENCE = 300
POD = "podSpec: {containers: [{name: c, image: i}]}"
DATABASES = ("clickhouse", "mssql", "mysql", "postgres", "redis")
FIELDS = {
    "clusterResource": "kind: Node, name: n",
    "configMap": "configMapName: c",
    "customResourceDefinition": "customResourceDefinitionName: a.example.com",
    "distribution": "outcomes: [pass: {when: == eks}]",
    "event": "reason: Evicted",
    "imagePullSecret": "registryName: r",
    "ingress": "ingressName: i",
    "jsonCompare": "fileName: f, value: '1'",
    "operatorVersion": "subscription: s",
    "secret": "secretName: s",
    "textAnalyze": "fileName: f, regex: r",
    "yamlCompare": "fileName: f, value: '1'",
}
ANALYZER_SAMPLES = [
    *(f"{kind}: {{{FIELDS.get(kind, '')}}}" for kind in ANALYZERS),
    "deploymentStatus: {name: d}",
    "deploymentStatus: {name: d, namespace: away}",
    "clusterPodStatuses: {namespaces: [home], outcomes: [fail: {when: '!= Healthy'}]}",
    "clusterPodStatuses: {outcomes: [fail: {when: '!= Healthy', message: '{{ .Status.Message }}'}]}",
    "clusterPodStatuses: {outcomes: [fail: {when: '!= Healthy', message: unwell}]}",
    "clusterResource: {kind: pvc, name: n}",
    "clusterResource: {kind: widgets.example.com, name: n}",
    "textAnalyze: {fileName: cluster-resources/nodes.json, regex: r}",
    "textAnalyze: {fileName: cluster-resources/pods/home.json, regex: r}",
    "textAnalyze: {fileName: cluster-resources/pods/*.json, regex: r}",
    "textAnalyze: {fileName: cluster-resources/custom-resources/widgets.example.com/away.json, regex: r}",
    "nodeResources: {exclude: true}",
]
COLLECTOR_SAMPLES = [
    *(f"{kind}: {{uri: '{kind}://db', tls: {{secret: {{name: s, namespace: away}}}}}}" for kind in DATABASES),
    "certificates: {secrets: [{name: s, namespaces: [home, away]}], configMaps: [{name: c}]}",
    "clusterInfo:",
    "configMap: {selector: [a=b], namespace: away}",
    "data: {name: d, data: d}",
    "exec: {selector: [a=b], command: [c]}",
    "http: {get: {url: 'https://example.com', tls: {secret: {name: s}}}}",
    "logs: {selector: [a=b]}",
    "logs: {selector: [a=b], namespace: away}",
    "nodeMetrics: {}",
    "registryImages: {images: [i], imagePullSecret: {name: s}}",
    "run: {image: i, imagePullSecret: {data: {.dockerconfigjson: e30=}}}",
    f"runDaemonSet: {{name: d, {POD}}}",
    f"runPod: {{namespace: away, {POD}}}",
    "s3Status: {bucketName: b}",
    "secret: {name: s}",
    "sysctl: {image: i}",
]


def spec_text(secret):
    return base64.b64decode(secret["data"]["preflight.yaml"])


def container(job):
    return job["spec"]["template"]["spec"]["containers"][0]


def variables(job):
    return {each["name"]: each.get("value") for each in container(job)["env"]}


def approver(**settings):
    return rendered({"approver": {"enabled": True, **settings}})


def granted(roles):
    """Namespace, group, resource, verb and object. An empty namespace or object is all."""
    return {
        (role["metadata"].get("namespace", ""), *rule["apiGroups"], resource, verb, name)
        for role in roles
        for rule in role["rules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        for name in rule.get("resourceNames", [""])
    }


def needed(secret):
    merged = spec.merge(read_documents(spec_text(secret), "spec"))
    return {
        (namespace or "home" if each.namespaces else "", each.resource.group, each.resource.plural, verb, name)
        for each in rbac.of(merged, "home", "", narrows=False)
        for namespace in each.namespaces or [""]
        for verb in each.verbs
        for name in each.names or [""]
    }


@pytest.fixture(scope="module")
def example():
    return rendered(EXAMPLE)


@pytest.fixture(scope="module")
def by_sample():
    """One release with a preflight for each sample."""
    samples = {each: {"analyzers": [yaml.safe_load(PASSING), yaml.safe_load(each)]} for each in ANALYZER_SAMPLES}
    samples |= {each: {"collectors": [yaml.safe_load(each)]} for each in COLLECTOR_SAMPLES}
    manifests = rendered({"preflights": {f"p{index}": each for index, each in enumerate(samples.values())}})
    return {
        sample: [each for each in manifests if re.search(rf"-p{index}\b", each["metadata"]["name"])]
        for index, sample in enumerate(samples)
    }


def test_it_lints_and_has_the_products_version():
    done = helm("lint", "--strict", CHART, values=EXAMPLE)
    assert done.returncode == 0, done.stdout
    heading, values = (yaml.safe_load((CHART / name).read_text()) for name in ("Chart.yaml", "values.yaml"))
    assert (heading["appVersion"], values["image"]) == (wavegate.__version__, f"wavegate:{wavegate.__version__}")


def test_what_is_not_enabled_renders_nothing():
    assert rendered() == rendered(with_preflight(PASSING, enabled=False)) == []


@pytest.mark.parametrize("sample", [*ANALYZER_SAMPLES, *COLLECTOR_SAMPLES])
def test_a_preflight_gets_what_its_parts_declare(by_sample, sample):
    [secret] = of_kind(by_sample[sample], "Secret")
    wanted, given = needed(secret), granted(of_kind(by_sample[sample], "Role", "ClusterRole"))
    if sample in ANALYZER_SAMPLES:
        # An analyzer's namespace may not exist, and so hold no Role.
        wanted = {("home" if namespace == "home" else "", *rest) for namespace, *rest in wanted}
    # A Role in a namespace can grant reading that one Namespace.
    assert {("", *each[1:]) if each[2] == "namespaces" else each for each in given} == wanted


def test_the_samples_and_the_charts_table_leave_no_kind_out():
    assert {each.partition(":")[0] for each in COLLECTOR_SAMPLES} >= set(COLLECTORS)
    kinds = yaml.safe_load((CHART / "permissions.yaml").read_text())["kinds"]
    assert {name: (row["kind"], row["resource"], "namespaced" in row) for name, row in kinds.items()} == {
        name: (each.kind, str(each.permission.resource), each.namespaced) for name, each in BY_FILE_NAME.items()
    }


def test_rules_can_be_added_by_hand():
    rule = {"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list"]}
    manifests = rendered(with_preflight(PASSING, rules=[rule], clusterRules=[{**rule, "verbs": ["get"]}]))
    assert granted(of_kind(manifests, "Role", "ClusterRole")) == {
        ("home", "example.com", "widgets", "list", ""),
        ("", "example.com", "widgets", "get", ""),
    }


def test_the_approver_may_list_objects_in_named_groups():
    manifests = approver(inspectObjects=["example.com"], catalogNamespace="olm")
    [bundles] = [each for each in of_kind(manifests, "Role") if each["metadata"]["namespace"] == "olm"]
    assert bundles["rules"] == [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]
    more = granted(of_kind(manifests, "ClusterRole")) - granted(of_kind(approver(), "ClusterRole"))
    assert more == {("", "example.com", "*", "list", "")}


def test_the_approver_may_look_inside_plans_and_read_only_the_catalogs_config_maps():
    base = {"metadata": {"namespace": "home"}, "rules": shipped_rules()}
    reads = {
        ("openshift-marketplace" if resource == "configmaps" else "", group, resource, verb, name)
        for _, group, resource, verb, name in granted([{"metadata": {}, "rules": set_up_rules()}])
        if verb == "get"
    }
    assert granted(of_kind(approver(), "Role", "ClusterRole")) == granted([base]) | reads


def test_a_preflight_is_given_no_flag_that_wavegate_warns_of():
    [job] = of_kind(rendered(with_preflight(PASSING)), "Job")
    assert container(job)["command"] == ["preflight", "/preflights/preflight.yaml"]


def test_the_approver_has_the_bases_role_where_its_subscriptions_are():
    own = [{"name": "WAVEGATE_TIMEOUT", "value": "1m"}]
    manifests = approver(**EXAMPLE["approver"], namespace="away", env=own, inspectPlans=False)
    base = {"metadata": {"namespace": "away"}, "rules": shipped_rules()}
    # Its Job is in the release's namespace.
    wanted = {("home", *each[1:]) if each[2] == "jobs" else each for each in granted([base])}
    assert granted(of_kind(manifests, "Role", "ClusterRole")) == wanted
    [binding] = [each for each in manifests if each.get("roleRef", {}).get("kind") == "ClusterRole"]
    assert (binding["kind"], binding["metadata"]["namespace"]) == ("RoleBinding", "away")
    assert binding["subjects"] == [{"kind": "ServiceAccount", "name": "shop-wavegate-approver", "namespace": "home"}]
    [job] = of_kind(manifests, "Job")
    assert [tuple(each.values()) for each in container(job)["env"]] == [
        ("WAVEGATE_EXPECT", "cluster-logging=cluster-logging.v6.6.0"),
        ("WAVEGATE_NAMESPACE", "away"),
        ("WAVEGATE_REQUIRE_VERIFIED", "true"),
        ("WAVEGATE_SUBSCRIPTIONS", "cluster-logging"),
        (marks.IMAGE_VARIABLE, {"fieldRef": {"fieldPath": f"metadata.annotations['{marks.IMAGE}']"}}),
        (marks.JOB_VARIABLE, {"fieldRef": {"fieldPath": "metadata.labels['job-name']"}}),
        ("WAVEGATE_TIMEOUT", "1m"),
    ]


@pytest.mark.parametrize(("settings", "image"), [({}, "shared:1"), ({"image": "own@sha256:1"}, "own@sha256:1")])
def test_only_the_approver_is_told_its_image(settings, image):
    manifests = rendered({**with_preflight(PASSING), "image": "shared:1", "approver": {"enabled": True, **settings}})
    jobs = {each["metadata"]["labels"]["app.kubernetes.io/component"]: each for each in of_kind(manifests, "Job")}
    assert container(jobs["approver"])["image"] == image
    assert jobs["approver"]["spec"]["template"]["metadata"]["annotations"] == {marks.IMAGE: image}
    assert "annotations" not in jobs["preflight"]["spec"]["template"]["metadata"]
    assert marks.IMAGE_VARIABLE not in variables(jobs["preflight"])


@pytest.mark.parametrize("wave", [-1, 2, 1_000_000])
def test_a_plain_config_map_is_in_the_wave_after_the_approver(wave):
    manifests = approver(wave=wave)
    [after] = of_kind(manifests, "ConfigMap")
    assert after["metadata"]["annotations"] == {WAVE: str(wave + 1)}
    assert {each["metadata"]["annotations"][WAVE] for each in manifests if each is not after} == {str(wave)}


def test_that_config_map_changes_with_the_approver_and_not_otherwise():
    def checksum(manifests):
        [after] = of_kind(manifests, "ConfigMap")
        return after["data"]["checksum"]

    edits = [{}, {"image": "other:1"}, {"expect": {"a": "a.v1"}}, {"timeoutSeconds": 60}, {"inspectPlans": False}]
    checksums = [checksum(approver(**each)) for each in edits]
    assert len(set(checksums)) == len(edits)
    assert checksum(rendered({**with_preflight(PASSING), "approver": {"enabled": True}})) == checksums[0]


def test_helm_and_argo_cd_each_get_their_phase_and_both_keep_only_the_jobs(example):
    phases = {"preflight": ("pre-install,pre-upgrade", "PreSync"), "approver": ("post-install,post-upgrade", "Sync")}
    [after] = of_kind(example, "ConfigMap")
    for each in (each for each in example if each is not after):
        notes, is_job = each["metadata"]["annotations"], each["kind"] == "Job"
        component = each["metadata"]["labels"]["app.kubernetes.io/component"]
        assert (notes["helm.sh/hook"], notes["argocd.argoproj.io/hook"]) == phases[component]
        is_away = each["metadata"].get("namespace", "home") != "home"
        assert notes["helm.sh/hook-weight"] == ("-5" if is_job else "-7" if is_away else "-6")
        assert notes["argocd.argoproj.io/sync-wave"] == (
            "0" if component == "approver" else notes["helm.sh/hook-weight"]
        )
        policies = "BeforeHookCreation" if is_job else "BeforeHookCreation,HookSucceeded,HookFailed"
        assert notes["argocd.argoproj.io/hook-delete-policy"] == policies
        assert notes["helm.sh/hook-delete-policy"].title().replace("-", "") == policies


def test_the_jobs_are_as_confined_as_the_bases_and_end_before_helm_gives_up(example):
    base = yaml.safe_load((ROOT / "kustomize/base/job.yaml").read_text())
    jobs = of_kind(example, "Job")
    assert len(jobs) == 3
    for job in jobs:
        assert parse_duration(variables(job)["WAVEGATE_TIMEOUT"]) < job["spec"]["activeDeadlineSeconds"] < HELM_PATIENCE
        assert job["spec"]["podFailurePolicy"] == base["spec"]["podFailurePolicy"]
        for field in ("securityContext", "resources"):
            assert container(job)[field] == container(base)[field]


def test_a_specs_text_stays_text():
    texts = [
        '{{ .Version }} {{ fail "no" }}',
        "<no value>",
        "a\n---\nkind: Pod",
        " 'é' \"😀\"\t# $(HOME)",
        "yes",
        "z\n",
    ]
    collectors = [{"data": {"data": text}} for text in texts]
    analyzers = [{"clusterContainerStatuses": {"restartCount": 10_000_000}}]
    [secret] = of_kind(rendered({"preflights": {"p": {"collectors": collectors, "analyzers": analyzers}}}), "Secret")
    [document] = read_documents(spec_text(secret), "spec")
    assert document["spec"].data() == {"collectors": collectors, "analyzers": analyzers}


def test_names_fit_and_stay_distinct_however_long_or_odd():
    preflights = {key: {"analyzers": [{"nodeResources": {}}]} for key in ("one", "two", "camelCase", "camelcase")}
    releases = [("r" * 52 + "a", "home"), ("r" * 52 + "b", "home"), ("1.5", "home"), ("1.5", "away")]
    manifests = [
        each
        for release, namespace in releases
        for each in rendered({"preflights": preflights}, release=release, namespace=namespace)
    ]
    identities = {(each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]) for each in manifests}
    assert len(identities) == len(manifests) == 4 * 4 * 5
    for job in of_kind(manifests, "Job"):
        assert re.fullmatch("[a-z0-9][-a-z0-9]{0,61}[a-z0-9]", job["metadata"]["name"])


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        (with_preflight(PASSING, analysers=[]), "analysers"),
        (with_preflight(PASSING, enabled="no"), "enabled"),
        (with_preflight(), "would check nothing"),
        ({"troubleshoot": {"preflight": {}}}, "preflight"),
        ({"approver": {"enabled": True, "expect": {"alpha": ""}}}, "expect"),
        ({"approver": {"enabled": True, "inspectObjects": ["*"]}}, "inspectObjects"),
        (
            {"approver": {"enabled": True, "inspectObjects": ["a.b"], "inspectPlans": False}},
            "leave approver.inspectPlans",
        ),
        ({"approver": {"replan": False}}, f"approver.replan has been removed: {removed.SETTINGS['replan']}"),
        ({"steeringPolicy": True}, f"steeringPolicy has been removed: {removed.COMPONENTS['steering-policy']}"),
        ({"timeoutSeconds": "4m"}, "timeoutSeconds"),
    ],
)
def test_a_mistake_in_the_values_is_refused(values, complaint):
    done = helm("template", CHART, values=values)
    assert done.returncode == 1
    assert complaint in done.stdout


def test_a_parent_passes_values_under_the_charts_name(tmp_path, example):
    assert rendered({"wavegate": EXAMPLE, "global": {"a": 1}}, chart=parent_chart(tmp_path)) == example


def test_the_originals_values_reach_it_unchanged_under_an_alias(tmp_path):
    text = shared("../seeds/helm-preflight-hook.txt").read_text()
    values = yaml.safe_load(text[text.index("troubleshoot:") : text.index("\noutput")].replace("....", ""))
    manifests = rendered(values, chart=parent_chart(tmp_path, alias="troubleshoot"))
    [original] = values["troubleshoot"]["preflights"].values()
    [secret], [job] = of_kind(manifests, "Secret"), of_kind(manifests, "Job")
    assert yaml.safe_load(spec_text(secret))["spec"] == {key: original[key] for key in ("collectors", "analyzers")}
    assert container(job)["image"] == original["image"]
    assert granted(of_kind(manifests, "Role", "ClusterRole")) == needed(secret)
