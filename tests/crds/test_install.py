"""The command against a real API server."""

import base64
import json
import signal

import pytest
import yaml

from lab.api import ApiError
from lab.processes import eventually
from tests.crds.samples import KIND, TEXT, crd, fields_of, saved, version, webhook
from tests.support.command import Run
from tests.support.shared import shared


def exists(cluster, name):
    try:
        return bool(cluster.api.get(KIND, name))
    except ApiError as error:
        if error.status != 404:
            raise
        return False


def established(cluster, manifest):
    """Made by somebody else."""
    cluster.api.add(manifest)

    def conditions():
        return cluster.api.get(KIND, manifest["metadata"]["name"])["status"]["conditions"] or ()

    eventually(lambda: any(each["type"] == "Established" for each in conditions()), "a verdict on the CRD")


def rerun_is_silent(hook, *arguments):
    before = hook.writes()
    assert set(hook("crds", *arguments).ends(0).messages("pass")) == {"unchanged"}
    return hook.writes() == before


def test_crds_are_created_and_served_and_a_second_run_sends_no_write(cluster, hook, group, tmp_path):
    odd = {
        "text": TEXT | {"description": "\N{ROCKET} \x85 \u2028 \x7f", "nullable": False, "enum": ["", "="]},
        "number": {"type": "number", "minimum": 0, "maximum": 1e18, "default": 0, "description": ""},
        "properties": {"type": "object", "properties": {}, "required": [], "default": {}},
    }
    versions = [version(fields=odd, deprecated=False, subresources={"status": {}}), version("v2", storage=False)]
    metadata = {"annotations": {}, "labels": {"empty": ""}, "creationTimestamp": None}
    widget = crd(group, versions=versions, metadata=metadata, preserveUnknownFields=False) | {"status": {}}
    path = saved(tmp_path, widget, crd(group, "Gadget"))
    run = hook("crds", path).ends(0, "CRDs: 2 created")
    assert json.loads(run.stdout) == {
        "pass": [{"title": f"CRD {plural}.{group}", "message": "created"} for plural in ("widgets", "gadgets")]
    }
    assert [each["name"] for each in cluster.api.call("GET", f"/apis/{group}/v2")["resources"]] == ["widgets"]
    assert fields_of(cluster.api.get(KIND, f"widgets.{group}"))["text"]["description"] == odd["text"]["description"]
    assert rerun_is_silent(hook, path)


def test_stdin_and_the_field_manager(cluster, hook, group):
    stdin = json.dumps({"apiVersion": "v1", "kind": "List", "items": [crd(group)]})
    run = Run(["crds", "-", "--field-manager=platform"], hook.environment, stdin=stdin)
    run.ends(0, "1 created").stop()
    entries = cluster.api.get(KIND, f"widgets.{group}")["metadata"]["managedFields"]
    assert [each["manager"] for each in entries if each["operation"] == "Apply"] == ["platform"]


def test_as_a_config_step(hook, group, tmp_path):
    config = tmp_path / "config"
    config.write_text(yaml.dump({"version": 1, "steps": [{"crds": {"paths": [str(saved(tmp_path, crd(group)))]}}]}))
    hook("run", "--config", config).ends(0, "1 created")


def test_bad_input_anywhere_stops_before_any_request(hook, group, tmp_path):
    hook("crds", saved(tmp_path, crd(group), {"apiVersion": "v1", "kind": "Namespace"})).ends(2, "Namespace")
    assert hook.requests() == []


def test_drift_and_dropped_fields_are_applied_and_foreign_labels_stay(cluster, hook, group, tmp_path):
    name = f"widgets.{group}"
    path = saved(tmp_path, crd(group, short=["wd"], metadata={"labels": {"a": "1", "b": "2"}}))
    hook("crds", path).ends(0)
    drifted = [version(fields={"colour": TEXT | {"maxLength": 0}})]
    cluster.api.patch(KIND, name, metadata={"labels": {"theirs": "3"}}, spec={"versions": drifted})
    hook("crds", path).ends(0, "1 configured")
    assert fields_of(cluster.api.get(KIND, name)) == {"colour": TEXT}
    for short in (["wd"], []):
        saved(tmp_path, crd(group, short=short, metadata={"labels": {"a": "1"}}))
        hook("crds", path).ends(0, "1 configured")
        live = cluster.api.get(KIND, name)
        assert live["metadata"]["labels"] == {"a": "1", "theirs": "3"}
        assert live["status"]["acceptedNames"].get("shortNames", []) == short
    assert rerun_is_silent(hook, path)


def test_a_dry_run_changes_nothing(cluster, hook, group, tmp_path):
    established(cluster, crd(group))
    path = saved(tmp_path, crd(group, fields={"colour": TEXT, "size": TEXT}), crd(group, "Gadget"))
    run = hook("crds", path, "--dry-run").ends(0, "1 created, 1 configured (dry run)")
    assert run.messages("pass") == ["would be configured", "would be created"]
    assert fields_of(cluster.api.get(KIND, f"widgets.{group}")) == {"colour": TEXT}
    assert not exists(cluster, f"gadgets.{group}")


def test_an_unsafe_change_stops_the_whole_set_until_its_rule_is_turned_down(cluster, hook, group, tmp_path):
    established(cluster, crd(group))
    path = saved(tmp_path, crd(group, "Gadget"), crd(group, fields={"size": TEXT}))
    hook("crds", path).ends(
        3, f"CRD widgets.{group}", "removes v1.spec.colour", "WAVEGATE_RULES=crd-field-removed=warn"
    )
    hook("crds", path, "--rules=crd-field-removed=warn", "--fail-on-warn").ends(4, "removes v1.spec.colour")
    assert hook.writes() == []
    hook("crds", path, "--rules=crd-field-removed=warn").ends(0, "1 created, 1 configured", "warning")


def test_what_the_server_would_refuse_is_found_before_the_first_write(cluster, hook, group, tmp_path):
    established(cluster, crd(group))
    path = saved(tmp_path, crd(group, "Gadget"), crd(group, versions=[version("v2")]), crd(group, "Gizmo", scop="x"))
    hook("crds", path).ends(3, "drops version v1")
    stored, misspelt = hook("crds", path, "--rules=all=off").ends(3, f"widgets.{group}").messages("fail")
    assert "status.storedVersions" in stored
    assert ".spec.scop" in misspelt
    assert not exists(cluster, f"gadgets.{group}")


def test_a_mistyped_value_is_refused_though_the_server_calls_it_its_own_fault(cluster, hook, group, tmp_path):
    established(cluster, crd(group))
    path = saved(tmp_path, crd(group, fields={"colour": TEXT | {"maxLength": "5"}}))
    hook("crds", path).ends(3, "answered 500", "maxLength", f"correct {path}:1")


def test_a_crd_too_large_for_client_side_apply(cluster, hook, group, tmp_path):
    path = saved(tmp_path, crd(group, fields={"colour": TEXT | {"description": "word " * 60_000}}))
    hook("crds", path).ends(0, "1 created")
    assert "annotations" not in cluster.api.get(KIND, f"widgets.{group}")["metadata"]
    assert rerun_is_silent(hook, path)


def test_a_placeholder_bundle_is_left_out_and_an_injected_one_stays(cluster, hook, group, tmp_path):
    name, injected = f"widgets.{group}", base64.b64encode(cluster.ca_file.read_bytes()).decode()
    path = saved(tmp_path, crd(group, conversion=webhook("Cg==")))
    hook("crds", path).ends(0, "1 created")
    cluster.api.patch(KIND, name, spec={"conversion": {"webhook": {"clientConfig": {"caBundle": injected}}}})
    assert rerun_is_silent(hook, path)
    hook("crds", saved(tmp_path, crd(group, short=["wd"], conversion=webhook("Cg==")))).ends(0, "1 configured")
    assert cluster.api.get(KIND, name)["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"] == injected


def test_a_name_in_use_is_refused_before_writing_unless_the_set_frees_it(cluster, hook, group, tmp_path):
    hook("crds", saved(tmp_path, crd(group, short=["x"]))).ends(0)
    before, gadget = hook.writes(), crd(group, "Gadget", short=["x"])
    hook("crds", saved(tmp_path, gadget)).ends(3, f"the name x conflicts with CRD widgets.{group}")
    assert hook.writes() == before
    hook("crds", saved(tmp_path, gadget, crd(group))).ends(0, "1 created, 1 configured")


def test_a_conflict_that_cannot_be_foreseen_fails_with_the_servers_words(cluster, with_verbs, group, tmp_path):
    established(cluster, crd(group, short=["x"]))
    established(cluster, crd(group, "Gadget"))
    run = with_verbs(["get", "create", "patch"])("crds", saved(tmp_path, crd(group, "Gadget", short=["x"])))
    run.ends(3, "configured, but", "ShortNamesConflict", '"x" is already in use')
    [warning] = run.messages("warn")
    assert "not checked: may not list" in warning


def test_a_crd_being_deleted_is_waited_out_and_made_anew(cluster, hook, group, tmp_path):
    name = f"widgets.{group}"
    established(cluster, crd(group, metadata={"finalizers": ["example.com/hold"]}))
    cluster.api.delete(KIND, name)
    path = saved(tmp_path, crd(group))
    hook("crds", path, "--timeout=3").ends(5, name, "being deleted", "example.com/hold")
    run = hook("crds", path)
    run.logs("waiting until the deletion")
    assert hook.writes() == []
    cluster.api.patch(KIND, name, metadata={"finalizers": None})
    run.ends(0, "1 created")
    assert "deletionTimestamp" not in cluster.api.get(KIND, name)["metadata"]


def test_a_run_with_nothing_to_write_still_waits_and_says_for_what(cluster, hook, group, tmp_path):
    name = f"widgets.{group}"
    established(cluster, crd(group, conversion=webhook("Cg==")))
    eventually(lambda: "InvalidCABundle" in str(cluster.api.get(KIND, name)["status"]), "the bundle to be noticed")
    path = saved(tmp_path, crd(group, conversion=webhook("Cg==")))
    stopped, patient = hook("crds", path), hook("crds", path)
    stopped.logs("not Established")
    stopped.process.send_signal(signal.SIGTERM)
    stopped.ends(143, f"still pending: CRD {name}", "InvalidCABundle")
    patient.logs("not Established")
    injected = base64.b64encode(cluster.ca_file.read_bytes()).decode()
    cluster.api.patch(KIND, name, spec={"conversion": webhook(injected)})
    patient.ends(0, "1 unchanged")
    assert hook.writes() == []


@pytest.mark.parametrize("verb", ["get", "create", "patch"])
def test_a_missing_permission_names_the_rule(with_verbs, group, tmp_path, verb):
    hook = with_verbs([each for each in ("get", "list", "create", "patch") if each != verb])
    run = hook("crds", saved(tmp_path, crd(group), crd(group, "Gadget")))
    run.ends(3, f"may not {verb} customresourcedefinitions", "verbs: [get, list, create, patch]", "ClusterRole")


def in_group(path, real_group, group, folder):
    copy = folder / path.name
    copy.write_text(path.read_text().replace(real_group, group))
    return copy


def test_the_real_cluster_api_pair_upgrades(admin, group, tmp_path):
    for release, action in (("v1.10.0", "created"), ("v1.11.0", "configured")):
        [real] = shared(f"install/crd-pair/{release}").iterdir()
        path = in_group(real, "cluster.x-k8s.io", group, tmp_path)
        run = admin("crds", path).ends(0, f"1 {action}")
    assert any("maxLength from 253 to 63" in message for message in run.messages("warn"))
    assert rerun_is_silent(admin, path)


def test_the_real_cozystack_folder(admin):
    folder = shared("install/cozystack-crds")
    admin("crds", folder).ends(0, "2 created")
    assert rerun_is_silent(admin, folder)
