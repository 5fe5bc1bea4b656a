"""Paths and files, up to the point where a cluster is needed."""

import json

import pytest
import yaml

from tests.crds.samples import KIND, crd, saved
from wavegate.core.errors import UsageError
from wavegate.steps.crds import installation
from wavegate.steps.crds.definitions import load

GROUP = "example.com"
WIDGET, GADGET = crd(GROUP), crd(GROUP, "Gadget")


def plurals(*paths):
    return [each.name.partition(".")[0] for each in load([str(path) for path in paths])]


def test_a_folder_gives_its_own_manifests_in_name_order(tmp_path):
    saved(tmp_path, WIDGET, name="b.yml")
    saved(tmp_path, None, GADGET, name="a.yaml")
    (tmp_path / "c.JSON").write_text(json.dumps(crd(GROUP, "Gizmo"), indent="\t"))
    (tmp_path / "empty.yaml").write_text("# nothing\n")
    (tmp_path / "README.md").write_text("a: [")
    saved(tmp_path, {"resources": ["a.yaml"]}, name="kustomization.yaml")
    (tmp_path / "patches").mkdir()
    saved(tmp_path / "patches", WIDGET)
    assert plurals(tmp_path) == ["gadgets", "widgets", "gizmos"]


def test_a_mounted_config_map_gives_each_file_once(tmp_path):
    (tmp_path / "..2030_01_01").mkdir()
    saved(tmp_path / "..2030_01_01", WIDGET)
    (tmp_path / "..data").symlink_to("..2030_01_01")
    (tmp_path / "crds.yaml").symlink_to("..data/crds.yaml")
    assert plurals(tmp_path) == ["widgets"]


def test_lists_are_opened(tmp_path):
    untyped = {key: GADGET[key] for key in ("metadata", "spec")}
    typed_list = {"apiVersion": GADGET["apiVersion"], "kind": f"{KIND}List", "items": [untyped]}
    assert plurals(saved(tmp_path, {"kind": "List", "items": [WIDGET]}, typed_list)) == ["widgets", "gadgets"]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "crds.yaml: holds no objects"),
        ([{"kind": "List", "items": []}], "holds no objects"),
        (["text"], "crds.yaml:1: not a Kubernetes object"),
        ([{"apiVersion": "v1", "kind": "Secret"}], r"Secret \(v1\) is not an apiextensions.k8s.io/v1"),
        ([{"kind": "List", "items": [WIDGET, {}]}], r"items\[1\]: no kind"),
        ([{"kind": "List", "items": "x"}], "items must be a list"),
        ([WIDGET | {"apiVersion": "apiextensions.k8s.io/v1beta1"}], "convert it"),
        ([WIDGET | {"apiVersion": "example.com/v1"}], "is not an apiextensions"),
        ([WIDGET, GADGET, WIDGET], r"crds.yaml:\d\d: CRD widgets.example.com is a duplicate of .*crds.yaml:1;"),
        ([WIDGET | {"metadata": None}], "metadata.name is missing"),
        ([WIDGET | {"metadata": {"name": "../x"}}], "must be the plural and the group"),
        ([crd(GROUP, versions={"name": "v1"})], "spec.versions must be a list"),
        ([crd(GROUP, metadata={"labels": {"release": 1.1}})], "release must be text"),
        ([WIDGET, crd(GROUP, "Gadget", short=["widget"])], "the name widget conflicts with CRD widgets.example.com"),
        ([WIDGET, crd(GROUP, "WidgetList")], "the kind WidgetList conflicts"),
    ],
)
def test_bad_input_names_its_place_and_cause(tmp_path, documents, message):
    with pytest.raises(UsageError, match=message):
        plurals(saved(tmp_path, *documents))


def test_groups_do_not_share_names(tmp_path):
    assert plurals(saved(tmp_path, WIDGET, crd("example.org"))) == ["widgets", "widgets"]


def test_paths_that_give_nothing(tmp_path):
    (tmp_path / "bases").mkdir()
    for paths, message in (([], "no CRDs were given"), ([tmp_path], "only if named: bases"), (["/no/such"], "be read")):
        with pytest.raises(UsageError, match=message):
            plurals(*paths)


@pytest.mark.parametrize("name", ["", "a\nb", "x" * 129])
def test_a_field_manager_that_the_server_would_refuse(tmp_path, name):
    with pytest.raises(UsageError, match="--field-manager"):
        installation.prepare([str(saved(tmp_path, WIDGET))], name, ())


def test_what_an_export_adds_is_not_sent(tmp_path):
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": "{}", "kept": "yes"}
    metadata = {"uid": "1", "resourceVersion": "7", "creationTimestamp": None, "namespace": "a"}
    path = tmp_path / "export.yaml"
    path.write_text(yaml.dump(crd(GROUP, metadata=metadata | {"annotations": annotations}) | {"status": {"a": 1}}))
    [definition] = load([str(path)])
    assert definition.body() == crd(GROUP, metadata={"annotations": {"kept": "yes"}})
