"""Plans are looked into before they are approved, against live CRDs on a real API server."""

import json
import os
import secrets

import pytest
import yaml

from lab import ROOT
from lab.cluster import shipped_rules
from lab.processes import eventually
from lab.stand_in import catalog, crds, objects
from lab.stand_in.catalog import Catalog, Release
from wavegate.steps.approve.inspection.checks.invalid_objects import PAGE_SIZE

READ_SECRETS = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list"]}
READ_NODES = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}
SIZE = {"size": {"type": "integer"}}


@pytest.fixture
def plural():
    return f"w{secrets.token_hex(4)}s"


def offer(olm, before=None, after=None):
    """Version 1.0.0 runs, and 1.1.0 is pinned and pending."""
    old = Release("op", "1.0.0", "op.v1.0.0", **(before or {}))
    new = Release("op", "1.1.0", "op.v1.1.0", "op.v1.0.0", **(after or {}))
    olm.catalog = Catalog([old, new])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    return new


def modes(*supported):
    return {"spec": {"installModes": [{"type": each, "supported": True} for each in supported]}}


def replace_bundle(cluster, release, **fields):
    cluster.api.within(catalog.NAMESPACE).patch(
        "ConfigMap", objects.unpacked_bundle(release, gzipped=True)["metadata"]["name"], **fields
    )


@pytest.mark.parametrize("pointers", [True, False])
def test_a_dropped_stored_version_is_refused_with_the_plan_unapproved(olm, inspecting, pointers):
    olm.pointers = pointers
    olm.install("dropper.v1.0.0")
    olm.pin("dropper", "dropper.v1.1.0")
    inspecting("approve").ends(3, "CRD droppers.lab.example.com drops version v1", "crd-stored-version=warn")
    assert inspecting.writes_but_events() == []
    assert olm.approved() == [["dropper.v1.0.0"]]


@pytest.mark.parametrize(
    ("name", "fragment"),
    [("drops-stored-version", "in which objects may still be stored"), ("cluster-too-old", "minKubeVersion 1.99.0")],
)
def test_the_plans_that_broke_real_olm_are_refused(cluster, olm, inspecting, trace, name, fragment):
    plans = {}
    for raw in (event["object"] for event in trace(name)):
        if raw["kind"] == "ConfigMap":
            bundle = {"metadata": {"annotations": raw["metadata"]["annotations"]}, "binaryData": raw["binaryData"]}
            cluster.api.within(catalog.NAMESPACE).create("ConfigMap", raw["metadata"]["name"], **bundle)
        if raw["kind"] == "InstallPlan" and raw.get("status", {}).get("plan"):
            plans.setdefault(raw["metadata"]["name"], raw)
    *earlier, last = plans.values()
    for step in (step["resource"] for plan in earlier for step in plan["status"]["plan"]):
        if step["kind"] == "CustomResourceDefinition" and step["name"] not in cluster.api.all(step["kind"]):
            manifest = json.loads(step["manifest"])
            cluster.api.add(manifest if manifest["kind"] == step["kind"] else catalog.crd("droppers"))
    [csv] = last["spec"]["clusterServiceVersionNames"]
    source = last["status"]["plan"][0]["resource"]
    spec = {"source": source["sourceName"], "sourceNamespace": source["sourceNamespace"]}
    olm.api.create("Subscription", "op", spec=objects.subscription_spec(csv.partition(".")[0], csv) | spec)
    olm.api.set_status("Subscription", "op", currentCSV=csv, lastUpdated=objects.now())
    olm.api.create("InstallPlan", "recorded", spec=last["spec"])
    olm.api.set_status("InstallPlan", "recorded", **last["status"])
    inspecting("approve").ends(3, fragment)
    assert olm.approved() == []


def test_a_bundle_that_is_not_gzipped_is_read_past_a_key_that_is_no_manifest(cluster, olm, inspecting, plural):
    new = offer(olm, {"objects": (catalog.crd(plural),)}, {"objects": (catalog.crd(plural, scope="Cluster"),)})
    data = {"README": "{not: yaml", **objects.unpacked_bundle(new, gzipped=False)["data"]}
    replace_bundle(cluster, new, metadata={"annotations": None}, binaryData=None, data=data)
    inspecting("approve").ends(3, "changes scope from Namespaced to Cluster")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(objects.packed(b" " * 2**25), "more than the limit of 16 MiB"), ("bm90IGd6aXA=", "is not gzip")],
    ids=["too large", "corrupt"],
)
def test_a_bundle_that_cannot_be_unpacked_is_refused(cluster, olm, inspecting, plural, content, cause):
    replace_bundle(cluster, offer(olm, after={"objects": (catalog.crd(plural),)}), binaryData={"1.yaml": content})
    inspecting("approve").ends(3, "Bundle op.v1.1.0 cannot be read: 1.yaml", cause)


def test_a_crd_that_is_missing_from_its_bundle_is_refused(cluster, olm, inspecting, plural):
    replace_bundle(cluster, offer(olm, after={"objects": (catalog.crd(plural),)}), binaryData={"1.yaml": None})
    inspecting("approve").ends(3, f"holds no readable CustomResourceDefinition {plural}.lab.example.com")


def test_a_repeated_key_does_not_hide_a_crd(cluster, olm, inspecting, plural):
    new = offer(olm, {"objects": (catalog.crd(plural),)}, {"objects": (catalog.crd(plural, "v2"),)})
    text = f"kind: Other\n{yaml.safe_dump(new.objects[0])}"
    replace_bundle(cluster, new, binaryData={"1.yaml": objects.packed(text.encode())})
    inspecting("approve").ends(3, "drops version v1")


def test_a_dependency_that_comes_with_an_upgrade_has_its_permissions_counted(olm, inspecting):
    helper = Release("needed", "1.0.0", "needed.v1.0.0", spec={"clusterPermissions": [READ_SECRETS]})
    newer = Release("op", "1.1.0", "op.v1.1.0", "op.v1.0.0", requires=("needed",))
    olm.catalog = Catalog([helper, Release("op", "1.0.0", "op.v1.0.0"), newer])
    olm.install("op.v1.0.0")
    olm.pin("op", "op.v1.1.0")
    strict = {"WAVEGATE_RULES": "cluster-permissions=refuse"}
    inspecting("approve", "--rules=crd-scope=warn", **strict).ends(3, "CSV needed.v1.0.0 gains cluster-wide")
    inspecting("approve", "--rules=cluster-permissions=warn", "--dry-run", **strict).ends(0, "gains cluster-wide")


@pytest.mark.parametrize("role", ["inspecting", "wavegate"])
def test_a_cluster_that_is_too_old_is_refused_even_if_only_the_channels_head_tells(olm, role, request):
    olm.subscribe("future", "future.v1.0.0")
    olm.settle()
    request.getfixturevalue(role)("approve").ends(3, "CSV future.v1.0.0 has minKubeVersion 1.99.0, but the cluster")
    assert olm.approved() == []


def test_an_install_mode_may_be_mended_within_the_grace_period(olm, inspecting):
    offer(olm, after=modes("OwnNamespace"))
    inspecting("approve", "--grace=0").ends(3, "does not support AllNamespaces, which OperatorGroup operators needs")
    run = inspecting("approve")
    run.logs("does not support AllNamespaces")
    olm.api.patch("OperatorGroup", "operators", spec={"targetNamespaces": [olm.api.namespace]})
    eventually(lambda: ["op.v1.1.0"] in olm.approved(), "the approval")


def test_schema_changes_warn_and_each_rule_can_be_turned(olm, inspecting, plural):
    before = catalog.crd(plural, properties={**SIZE, "old": {"type": "string"}})
    after = catalog.crd(plural, properties={"size": {"type": "string"}, "new": {"type": "string"}}, required=["new"])
    offer(olm, {"objects": (before,)}, {"objects": (after,)})
    warnings = " ".join(inspecting("approve", "--dry-run").ends(0).messages("warn"))
    for fragment in ("removes v1.spec.old", "retypes v1.spec.size from integer to string", "requires v1.spec.new"):
        assert fragment in warnings
    inspecting("approve", "--fail-on-warn").ends(4, "was not approved")
    inspecting("approve", WAVEGATE_RULES="all=off, crd-field-type=refuse").ends(3, "retypes")
    assert inspecting.writes_but_events() == []
    quiet = "crd-field-removed=off,crd-field-type=off,crd-field-required=off,crd-invalid-objects=off"
    assert inspecting("approve", "--dry-run", "--rules", quiet).ends(0).messages("warn") == []
    inspecting("approve", "--rules=crd-scop=off").ends(2, "did you mean crd-scope?")


def offer_with_objects(cluster, olm, plural, size_schema, sizes):
    """Returns the path of the objects, which are named for their place in `sizes`."""
    before, after = (catalog.crd(plural, properties=each) for each in (SIZE, {"size": size_schema}))
    offer(olm, {"objects": (before,)}, {"objects": (after,)})
    path = f"/apis/lab.example.com/v1/namespaces/default/{plural}"
    eventually(lambda: plural in str(cluster.api.call("GET", "/apis/lab.example.com/v1")), "the CRD to be served")
    for index, size in enumerate(sizes):
        head = {"apiVersion": "lab.example.com/v1", "kind": before["spec"]["names"]["kind"]}
        cluster.api.call("POST", path, {**head, "metadata": {"name": f"n{index}"}, "spec": {"size": size}})
    return path


def test_an_object_that_breaks_the_new_schema_is_refused_until_it_is_mended(cluster, olm, inspecting, plural):
    path = offer_with_objects(cluster, olm, plural, {"type": "integer", "maximum": 5}, [5] * PAGE_SIZE + [987654321])
    rule = f'{{apiGroups: ["lab.example.com"], resources: [{plural}], verbs: [list]}}'
    inspecting("approve", "--dry-run", "--fail-on-warn").ends(0, "was not checked", rule)

    cluster.grant(inspecting.namespace, inspecting.account, [yaml.safe_load(rule)], cluster_wide=True)
    fault = f"rejects 1 existing object in v1: default/n{PAGE_SIZE} (spec.size breaks maximum 5)"
    run = inspecting("approve").ends(3, fault, "[crd-invalid-objects]")
    assert "987654321" not in run.log + run.stdout
    assert olm.approved() == [["op.v1.0.0"]]

    [plan] = json.loads(inspecting("pending").ends(0).stdout)["plans"]
    [finding] = plan["findings"]["fail"]
    assert fault in finding["message"]

    cluster.api.call("PATCH", f"{path}/n{PAGE_SIZE}", {"spec": {"size": 5}})
    inspecting("approve", "--fail-on-warn")
    eventually(lambda: ["op.v1.1.0"] in olm.approved(), "the approval")


def test_no_object_is_listed_unless_a_schema_narrows(cluster, olm, admin, plural):
    offer_with_objects(cluster, olm, plural, {"type": "number"}, [9])
    assert admin("approve", "--dry-run").ends(0).messages("warn") == []
    assert ("get", "customresourcedefinitions") in admin.requests()
    assert ("list", plural) not in admin.requests()


def test_only_cluster_wide_permissions_that_are_new_warn(olm, inspecting):
    olm.api.patch("OperatorGroup", "operators", spec={"targetNamespaces": [olm.api.namespace]})
    everything_on_nodes = {**READ_NODES, "verbs": ["*"]}
    offer(
        olm,
        {"spec": {"clusterPermissions": [everything_on_nodes]}},
        {"spec": {"clusterPermissions": [READ_NODES], "permissions": [READ_SECRETS]}},
    )
    assert inspecting("approve", "--dry-run").ends(0).messages("warn") == []
    olm.api.patch("OperatorGroup", "operators", spec={"targetNamespaces": None})
    inspecting("approve", "--dry-run").ends(0, "gains cluster-wide permissions: get/list secrets [cluster-permissions]")


def test_a_binding_that_a_bundle_ships_counts_as_a_permission(olm, inspecting, plural):
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    offer(olm, after={"objects": ({"kind": "ClusterRoleBinding", "metadata": {"name": plural}, "roleRef": role},)})
    inspecting("approve", "--dry-run").ends(0, "gains cluster-wide permissions: all of ClusterRole cluster-admin")


def test_a_deprecated_version_warns(olm, inspecting):
    offer(olm)
    status = olm.api.get("PackageManifest", "op")["status"]
    status["channels"][0]["entries"][0]["deprecation"] = {"message": "it loses data"}
    olm.api.patch("PackageManifest", "op", status=status)
    inspecting("approve", "--rules=deprecated=refuse").ends(3, "CSV op.v1.1.0 is deprecated: it loses data")


@pytest.mark.parametrize("converted", [True, False])
def test_a_conversion_webhook_that_only_the_csv_declares_counts(olm, inspecting, plural, converted):
    before, after = catalog.crd(plural, properties=SIZE), catalog.crd(plural, "v2")
    after["spec"]["versions"].append(before["spec"]["versions"][0] | {"storage": False})
    name = before["metadata"]["name"] if converted else "others.example.com"
    webhook = {"type": "ConversionWebhook", "conversionCRDs": [name]}
    offer(olm, {"objects": (before,)}, {"objects": (after,), "spec": {"webhookdefinitions": [webhook]}})
    inspecting("approve", "--dry-run", "--rules=all=off,crd-conversion=refuse").ends(0 if converted else 3)


def test_a_max_openshift_version_matters_only_on_openshift(cluster, olm, inspecting):
    offer(olm, after={"properties": ({"type": "olm.maxOpenShiftVersion", "value": "4.16"},)})
    assert inspecting("approve", "--dry-run").ends(0).messages("warn") == []
    with crds.as_openshift(cluster.api, "4.16.9"):
        inspecting("approve", "--dry-run").ends(0, "will block the next minor upgrade of OpenShift 4.16.9")


@pytest.mark.parametrize(
    ("pointers", "lacking"),
    [(True, "get configmaps in namespace olm"), (False, "get customresourcedefinitions.apiextensions.k8s.io")],
)
def test_what_may_not_be_read_is_not_checked(olm, wavegate, pointers, lacking):
    olm.pointers = pointers
    olm.install("dropper.v1.0.0")
    olm.pin("dropper", "dropper.v1.1.0")
    wavegate("approve", "--dry-run", "--fail-on-warn").ends(0, "was not checked", lacking)
    wavegate("approve", "--rules=not-checked=refuse").ends(3, lacking)


def test_rules_that_are_off_read_nothing(olm, wavegate):
    offer(olm)
    wavegate("approve", "--dry-run", "--rules=all=off").ends(0)
    assert {verb for verb, _ in wavegate.requests()} == {"list"}


def test_the_set_up_grants_what_inspection_needs(cluster, olm, with_role, tmp_path):
    namespace = olm.api.namespace
    layer = {"namespace": namespace, "resources": [os.path.relpath(ROOT / "kustomize/base", tmp_path)]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(layer))
    cluster.kubectl("apply", "-f", ROOT / "kustomize/cluster/kubernetes/role.yaml")
    cluster.kubectl("apply", "-k", tmp_path)
    olm.install("dropper.v1.0.0")
    olm.pin("dropper", "dropper.v1.1.0")
    with_role(shipped_rules())("approve", **cluster.pod_environment(namespace, "wavegate")).ends(3, "drops version v1")


def test_pending_lists_offers_by_plan_and_writes_nothing(olm, inspecting, plural):
    olm.catalog = Catalog(
        [
            *catalog.STANDARD.releases.values(),
            Release("op", "1.0.0", "op.v1.0.0", objects=(catalog.crd(plural, properties=SIZE),)),
            Release(
                *("op", "2.0.0", "op.v2.0.0", "op.v1.0.0"),
                requires=("helper",),
                spec={"clusterPermissions": [READ_SECRETS], "minKubeVersion": "1.99.0"},
                objects=(catalog.crd(plural, properties={"colour": {"type": "string", "enum": ["red"]}}),),
            ),
        ]
    )
    olm.install("solo.v1.0.0")
    olm.install("op.v1.0.0", "alpha.v1.0.0")
    olm.pin("alpha", "alpha.v1.2.0")
    listed = json.loads(inspecting("pending").ends(0, "2 of 3 Manual Subscriptions").stdout)
    [plan] = listed["plans"]
    assert plan["name"] == olm.plan_for("alpha.v1.1.0", "op.v2.0.0", "helper.v3.0.0")
    assert [list(each.values())[:5] for each in plan["subscriptions"]] == [
        ["alpha", "alpha.v1.0.0", "alpha.v1.2.0", "alpha.v1.1.0", "alpha.v1.1.0"],
        ["op", "op.v1.0.0", "op.v1.0.0", "op.v2.0.0", "op.v2.0.0"],
    ]
    assert plan["others"] == [{"csv": "helper.v3.0.0", "subscription": "", "reason": "a dependency of op.v2.0.0"}]
    assert {level: {each["title"] for each in found} for level, found in plan["findings"].items()} == {
        "fail": {"min-kube-version"},
        "warn": {"crd-field-removed", "cluster-permissions", "major"},
    }
    assert plan["differences"] == {
        f"CRD {plural}.lab.example.com": ["- v1.spec.size: integer", '+ v1.spec.colour: string, enum=["red"]'],
        "Permissions of op.v2.0.0": ["+ cluster-wide: get/list secrets"],
    }
    assert [each["name"] for each in listed["withoutPlan"]] == ["solo"]

    assert yaml.safe_load(inspecting("pending", "--format=yaml").ends(0).stdout) == listed
    table = inspecting("pending", "--format=human").ends(0).stdout
    for fragment in (
        "startingCSV: op.v2.0.0\n",
        "keep the pin",
        "Also in the plan: helper",
        "    - v1.spec.size: integer\n",
    ):
        assert fragment in table
    inspecting("pending", "--fail-on-warn").ends(4, "minKubeVersion")
    inspecting("pending", "-A").ends(3, "may not list subscriptions.operators.coreos.com cluster-wide")
    assert inspecting.writes() == []


def test_pending_in_all_namespaces(olm, new_olm, admin):
    other = new_olm()
    for each in (olm, other):
        each.install("gamma.v0.1.0")
    plans = json.loads(admin("pending", "-A").ends(0).stdout)["plans"]
    assert {olm.api.namespace, other.api.namespace} <= {plan["namespace"] for plan in plans}
