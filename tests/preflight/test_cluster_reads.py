"""Analyzers and collectors that read objects, against a real API server. The objects' statuses are set by hand."""

import base64
import contextlib
import datetime
import json

import pytest
import trustme

from lab.stand_in import crds
from tests.support.specs import levels, preflight, text_check

POD = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "c", "image": "x"}]}}
PRESENCE = "outcomes: [fail: {}, pass: {}]"


def deployment(api, name, replicas, ready):
    api.create(
        "Deployment", name, spec={"replicas": replicas, "selector": {"matchLabels": {"app": "a"}}, "template": POD}
    )
    api.set_status("Deployment", name, replicas=replicas, readyReplicas=ready, availableReplicas=ready)


def test_workloads_by_name_and_all_at_once(admin, olm):
    where = olm.api.namespace
    deployment(olm.api, "web", 3, 3)
    deployment(olm.api, "queue", 2, 1)
    outcomes = "outcomes: [warn: {when: absent}, fail: {when: '< 2'}, pass: {}]"
    run = admin.check(
        *(f"deploymentStatus: {{name: {name}, namespace: {where}, {outcomes}}}" for name in ("web", "queue", "gone")),
        "statefulsetStatus: {name: db, outcomes: [pass: {}]}",
        f"deploymentStatus: {{namespaces: [{where}]}}",
        f"jobStatus: {{namespace: {where}}}",
    )
    assert levels(run.ends(3).stdout) == "pfwffp"
    assert (
        f"FAIL: {where}/queue Deployment Status\n      --- The deployment {where}/queue has 1/2 replicas" in run.stdout
    )
    assert 'The statefulset "db" was not found' in run.stdout


def test_pods_with_their_events_within_the_namespace_flag(admin, olm, with_role):
    where = olm.api.namespace
    for name, phase in (("fine", "Running"), ("stuck", "Pending")):
        olm.api.create("Pod", name, spec={**POD["spec"], "serviceAccountName": "admin"})
        olm.api.set_status("Pod", name, phase=phase)
    involved = {"kind": "Pod", "name": "stuck", "namespace": where}
    olm.api.create(
        "Event", "e", type="Warning", reason="FailedMount", message="no {{ volume }}", involvedObject=involved
    )
    spec = preflight(
        "clusterPodStatuses: {outcomes: [fail: {when: '!= Healthy'}]}",
        f"event: {{namespace: {where}, reason: failedmount, kind: pod, regex: 'no .*', outcomes: "
        "[warn: {when: true, message: '{{ .InvolvedObject.Name }} {{ .Message }}'}, pass: {when: false}]}",
        f"event: {{namespace: {where}, reason: FailedMount, regex: disk, outcomes: [fail: {{when: true}}, pass: {{when: false}}]}}",
    )
    narrow = with_role([{"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["list"]}])
    run = narrow.preflight("-n", where, "-", stdin=spec).ends(
        3, f"Pod {where}/stuck status is Pending. Message is: no {{{{ volume }}}}"
    )
    assert levels(run.stdout) == "fwp"
    assert "--- stuck no {{ volume }}" in run.stdout
    narrow.preflight("-", stdin=spec).ends(3, "may not list pods cluster-wide")


def test_presence(admin, cluster, olm):
    where = olm.api.namespace
    cluster.api.create("IngressClass", where, spec={"controller": "example.com/none"})
    olm.api.create("Ingress", "web", spec={"defaultBackend": {"service": {"name": "s", "port": {"number": 80}}}})
    logins = json.dumps({"auths": {"first.example": {"auth": "dTpw"}, f"{where}.example": {"auth": "dTpw"}}})
    olm.api.create("Secret", "pull", type="kubernetes.io/dockerconfigjson", stringData={".dockerconfigjson": logins})
    run = admin.check(
        f"ingressClass: {{ingressClassName: {where}}}",
        "ingressClass: {}",
        f"ingress: {{namespace: {where}, ingressName: web}}",
        "ingress: {ingressName: other, outcomes: [warn: {}]}",
        f"imagePullSecret: {{registryName: {where}.example}}",
        "imagePullSecret: {registryName: absent.example}",
        text_check(f"cluster-resources/image-pull-secrets/{where}/pull.json", '"first.example": "u"'),
    )
    assert levels(run.ends(3, "No Default Ingress Class found").stdout) == "pfpwpfp"


def test_secrets_and_config_maps(admin, olm):
    where = olm.api.namespace
    olm.api.create("Secret", "db", stringData={"password": "hunter2"})
    olm.api.create("ConfigMap", "settings", metadata={"labels": {"app": "a"}}, data={"mode": "fast"})
    run = admin.check(
        f"secret: {{secretName: db, namespace: {where}, key: password, {PRESENCE}}}",
        "secret: {secretName: db, key: user}",
        "secret: {secretName: absent}",
        "secret: {secretName: uncollected, outcomes: [warn: {}]}",
        "configMap: {configMapName: settings}",
        f"jsonCompare: {{fileName: configmaps/{where}/settings.json, path: data.mode, value: '\"fast\"', {PRESENCE}}}",
        f"jsonCompare: {{fileName: secrets/{where}/db/password.json, path: value, value: '\"x\"', outcomes: [warn: {{message: 'is {{{{ .value }}}}'}}]}}",
        collectors=[
            {"secret": {"name": "db", "namespace": where, "key": "password", "includeValue": True}},
            {"secret": {"name": "db", "key": "user"}},
            {"secret": {"name": "absent"}},
            {"configMap": {"selector": ["app=a"], "includeAllData": True}},
        ],
    )
    assert levels(run.ends(3).stdout) == "pfffppw"
    assert "it takes a secret collector" in run.stdout
    assert "--- is ***" in run.stdout
    assert "hunter2" not in run.stdout + run.log


def test_certificates(admin, olm):
    now, authority = datetime.datetime.now(datetime.UTC), trustme.CA()
    for name, days in (("good", 400), ("soon", 5), ("expired", -1)):
        issued = authority.issue_cert("web.example", not_after=now + datetime.timedelta(days=days))
        pems = {"tls.crt": issued.cert_chain_pems[0], "tls.key": issued.private_key_pem}
        olm.api.create("Secret", name, data={key: base64.b64encode(pem.bytes()).decode() for key, pem in pems.items()})
    secrets = [{"name": name, "namespaces": [olm.api.namespace]} for name in ("good", "soon", "expired", "absent")]
    run = admin.check(
        "certificates: {outcomes: [pass: {message: is valid}, warn: {when: notAfter < Today + 15 days, message: expires}, fail: {message: has expired}]}",
        text_check("certificates/certificates.json", r'\t"subjectAlternativeNames": \[\s+"web.example"'),
        collectors=[{"certificates": {"secrets": secrets}}],
    )
    assert levels(run.ends(3).stdout) == "pwffp"
    assert f"tls.crt expires in 15 days, obtained from soon secret within {olm.api.namespace} namespace" in run.stdout


def test_cluster_resource_reads_built_in_and_custom_kinds(admin, olm):
    deployment(olm.api, "web", 3, 3)
    olm.install("solo.v1.0.0")

    def resource(fields, outcomes=PRESENCE):
        return f"clusterResource: {{namespace: {olm.api.namespace}, {fields}, {outcomes}}}"

    web, solo = "kind: Deployment, name: web", "name: solo, yamlPath: status.installedCSV"
    run = admin.check(
        resource(f"{web}, yamlPath: spec.replicas, expectedValue: 3"),
        resource(f"{web}, yamlPath: spec.replicas", "outcomes: [warn: {when: '< 4'}, pass: {}]"),
        resource(f"{web}, yamlPath: 'spec.template.spec.containers.[1].name', regex: c"),
        resource("kind: namespace, clusterScoped: true, name: default, yamlPath: kind, expectedValue: Namespace"),
        resource(f"kind: Subscription, {solo}, expectedValue: solo.v1.0.0"),
        resource(
            f"kind: subscriptions.operators.coreos.com, {solo}, regexGroups: 'v(?P<Major>[0-9]+)'",
            "outcomes: [pass: {when: Major == 1}]",
        ),
        resource(f"kind: Subscription, apiVersion: operators.coreos.com/v1alpha1, {solo}, regex: v2"),
        resource("kind: NeverInstalled, name: w"),
        resource("kind: Secret, name: s"),
        resource("kind: pvc, name: absent"),
    )
    assert levels(run.ends(3).stdout) == "pwfpppffff"
    for cause in (
        "there is no item [1]",
        "serves no kind NeverInstalled",
        "only by the secret collector",
        "pvc absent in namespace",
    ):
        assert cause in run.stdout


def test_cluster_resource_searches_yaml_as_go_writes_it(admin, olm):
    olm.api.create("ConfigMap", "site", data={"file": "log:\n  level: info\n", "town": "Malmö", "port": "8080"})
    searches = {"file": r"(?m)^ +level: info$", "town": "^Malmö", "port": '^"8080"'}
    fields = f"kind: ConfigMap, namespace: {olm.api.namespace}, name: site, {PRESENCE}"
    run = admin.check(
        *(f"clusterResource: {{{fields}, yamlPath: data.{key}, regex: '{regex}'}}" for key, regex in searches.items())
    )
    assert levels(run.ends(0).stdout) == "ppp"


def test_the_files_of_the_default_collectors_are_made_on_demand(admin, olm):
    where, root = olm.api.namespace, "cluster-resources"
    deployment(olm.api, "web", 3, 3)
    olm.subscribe("solo", "solo.v1.0.0")
    subscriptions = f"{root}/custom-resources/subscriptions.operators.coreos.com/{where}"
    expectations = {
        "cluster-info/cluster_version.json": r'"string": "v1\.',
        f"{root}/namespaces.json": f'"name": "{where}"',
        f"{root}/deployments/{where}.json": r'"kind": "DeploymentList"(?s:.*)"kind": "Deployment"',
        f"{root}/deployments/{where[:-1]}?.json": '"name": "web"',
        f"{root}/groups.json": '"name": "apps"',
        f"{root}/resources.json": '"groupVersion": "apps/v1"',
        f"{subscriptions}.json": r'^\[(?s:.*)"startingCSV": "solo.v1.0.0"',
        f"{subscriptions}.yaml": r'^\[\n  \{\n    "apiVersion": (?s:.*)"startingCSV": "solo.v1.0.0"',
        f"{root}/auth-cani-list/{where}.json": '"verbs"',
    }
    run = admin.check(*(text_check(path, regex) for path, regex in expectations.items()))
    assert levels(run.ends(0).stdout) == "p" * len(expectations)
    assert {resource for verb, resource in admin.requests() if verb == "list"} == {
        "namespaces",
        "deployments",
        "subscriptions",
    }
    admin.check(text_check(f"{root}/pods", "x")).ends(3, "is a folder")
    admin.check("storageClass: {}", collectors=[{"clusterResources": {"exclude": True}}]).ends(
        3, "excludes the clusterResources"
    )


def test_an_operators_version(wavegate, olm):
    olm.install("alpha.v1.1.0", "broken.v1.0.0")
    outcomes = "outcomes: [warn: {when: absent}, fail: {when: '< 1.1.0'}, pass: {message: '{{ .CSV }} {{ .Version }}'}]"
    run = wavegate.check(
        *(f"operatorVersion: {{subscription: {name}, {outcomes}}}" for name in ("alpha", "broken", "gone")),
        "operatorVersion: {subscription: alpha, outcomes: [pass: {when: 2.x}]}",
    )
    assert levels(run.ends(3, "broken.v1.0.0 is Installing").stdout) == "pfwf"
    assert "alpha.v1.1.0 1.1.0" in run.stdout


def test_openshift_checks_fail_elsewhere_and_read_its_kinds_there(admin, cluster):
    analyzers = [
        "openshiftVersion: {outcomes: [pass: {when: 4.18.x}]}",
        "clusterUpgrade: {}",
        "clusterOperators: {}",
        "machineConfigPools: {}",
    ]
    assert levels(admin.check(*analyzers).ends(3, "is it OpenShift?").stdout) == "ffff"

    statuses = {
        ("ClusterVersion", "config.openshift.io/v1"): {"history": [{"state": "Completed", "version": "4.18.3"}]},
        ("ClusterOperator", "config.openshift.io/v1"): {"conditions": [{"type": "Available", "status": "True"}]},
        ("MachineConfigPool", "machineconfiguration.openshift.io/v1"): {"machineCount": 3, "updatedMachineCount": 2},
    }
    with contextlib.ExitStack() as served:
        for (kind, api_version), status in statuses.items():
            if kind == "MachineConfigPool":
                assert levels(admin.check(*analyzers).ends(4, "there are no pools here").stdout) == "pppw"
                for asked in ("{names: [worker]}", "{outcomes: [pass: {}]}"):
                    admin.check(f"machineConfigPools: {asked}").ends(3, "there are no pools here")
            served.enter_context(crds.serving(cluster.api, kind, api_version, status, "worker"))
        assert levels(admin.check(*analyzers).ends(3, "updating: worker").stdout) == "pppf"


@pytest.mark.parametrize(
    ("analyzer", "needs"),
    [
        ("storageClass: {outcomes: [warn: {}]}", "storageclasses"),
        ("distribution: {outcomes: [warn: {when: eks}, pass: {}]}", "nodes"),
        ("nodeResources: {ignoreIfNoFiles: true, outcomes: [pass: {}]}", "nodes"),
        ("deploymentStatus: {name: x, outcomes: [pass: {when: absent}]}", "deployments"),
        ("clusterContainerStatuses: {outcomes: [pass: {}]}", "pods"),
    ],
)
def test_forbidden_data_fails_the_check_that_reads_it(with_role, analyzer, needs):
    with_role([]).check(analyzer).ends(3, f"may not list {needs}")


def test_merged_specs_neither_hide_nor_narrow_each_others_checks(admin, olm):
    expired = trustme.CA().issue_cert("a.example", not_after=datetime.datetime(2020, 1, 1)).cert_chain_pems[0]
    for name, pem in (("bad", expired), ("good", trustme.CA().cert_pem)):
        olm.api.create("Secret", name, stringData={"tls.crt": pem.bytes().decode()})
    first, second = (
        preflight("certificates: {}", collectors=[{"certificates": {"secrets": [{"name": name}]}}])
        for name in ("bad", "good")
    )
    assert levels(admin.preflight("-", stdin=f"{first}---\n{second}").ends(3).stdout) == "fpfp"

    twins = [{"data": {"name": "f", "data": text}} for text in ("ERROR", "fine")]
    admin.check(text_check("f", "fine"), collectors=twins).ends(3, "two collectors wrote f differently")

    olm.api.create("Pod", "pending", spec={**POD["spec"], "serviceAccountName": "admin"})
    pods = "clusterPodStatuses: {outcomes: [fail: {when: == Pending}]}"
    narrow = {"clusterResources": {"namespaces": ["kube-public"]}}
    admin.check(pods, collectors=[narrow]).ends(0)
    admin.check(pods, collectors=[narrow, {"clusterResources": {}}]).ends(3)
    admin.preflight("-", stdin=preflight(pods), NAMESPACE="kube-public").ends(3)
    assert (
        "pods in kube-public"
        in admin.preflight("-", stdin=preflight(pods), PREFLIGHT_NAMESPACE="kube-public").ends(0).stdout
    )


def test_a_secrets_value_is_masked_as_the_file_spells_it_too(admin, olm):
    olm.api.create("Secret", "db", stringData={"password": "hunter2&more"})
    analyzer = """textAnalyze: {fileName: secrets/*/db/password.json, regexGroups: '"value": "(?P<V>.*)"', outcomes: [pass: {message: 'is {{ .V }}'}]}"""
    run = admin.check(analyzer, collectors=[{"secret": {"name": "db", "key": "password", "includeValue": True}}])
    assert "--- is ***" in run.ends(0).stdout
