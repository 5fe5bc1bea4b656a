"""Finding specs. Whatever was meant as a check either loads or is an error."""

import base64

import pytest
import yaml

from tests.support.specs import PASSING, preflight
from wavegate.core.errors import UsageError
from wavegate.steps.preflight import runner
from wavegate.steps.preflight.loading.origins import Loader, Origins
from wavegate.steps.preflight.loading.values import render_spec

SPEC = preflight(PASSING)
OTHER = "apiVersion: apps/v1\nkind: Deployment\n"


def load(arguments, **more):
    return Loader(Origins(arguments, **more), None).load()


def wrapper(kind, field, text, key="preflight.yaml", **labels):
    return yaml.safe_dump(
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": "checks", "labels": labels}, field: {key: text}}
    )


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (preflight(PASSING, api_version="troubleshoot.replicated.com/v1beta1"), 1),
        (preflight(PASSING, api_version="troubleshoot.sh/v1beta3"), 1),
        (f"{SPEC}--- # next\n{OTHER}---\n{SPEC}".replace("\n", "\r\n"), 2),
        (wrapper("Secret", "stringData", SPEC), 1),
        (wrapper("Secret", "data", base64.encodebytes(SPEC.encode()).decode()), 1),
        (wrapper("ConfigMap", "data", f"{SPEC}---\n{SPEC}", key="preflight-spec"), 2),
        (yaml.safe_dump({"kind": "List", "items": [yaml.safe_load(wrapper("ConfigMap", "data", SPEC))]}), 1),
    ],
)
def test_specs_are_found(tmp_path, text, count):
    (tmp_path / "spec.yaml").write_bytes(text.encode())
    assert len(load([str(tmp_path / "spec.yaml")])) == count


def test_a_mounted_volume_is_loaded_once(tmp_path):
    (tmp_path / "..2026_01_01").mkdir()
    (tmp_path / "..data").symlink_to("..2026_01_01")
    for name in ("a.yaml", "preflight-spec"):
        (tmp_path / "..data" / name).write_text(SPEC)
        (tmp_path / name).symlink_to(f"..data/{name}")
    (tmp_path / "again").symlink_to(".")
    assert len(load([str(tmp_path), str(tmp_path / "a.yaml")])) == 2


def test_a_folder_is_searched_in_depth_and_says_what_it_skips(tmp_path, capsys):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/spec.YML").write_text(SPEC)
    (tmp_path / "README.md").write_text("# not: yaml: at all")
    assert len(load([str(tmp_path)])) == 1
    assert "README.md: skipped" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (OTHER, "holds no troubleshoot.sh Preflight"),
        (f"{SPEC}---\n{SPEC.replace('kind: Preflight', 'kind: Prefligth')}", "did you mean Preflight"),
        (f"{SPEC}---\n{SPEC.replace('kind: Preflight', '')}", "expected Preflight"),
        (f"{SPEC}---\n{SPEC.replace('v1beta2', 'v2')}", "apiVersion"),
        (
            f"{SPEC}---\n{wrapper('Secret', 'stringData', 'a: [')}",
            "Secret checks, key preflight.yaml:2: not valid YAML",
        ),
        (f"{SPEC}---\n{wrapper('Secret', 'stringData', '')}", "Secret checks, key preflight.yaml: is empty"),
        (wrapper("Secret", "data", SPEC), "not valid base64"),
        (
            wrapper("Secret", "stringData", SPEC, key="x", **{"troubleshoot.sh/kind": "preflight"}),
            "labelled as a preflight",
        ),
        (
            wrapper(
                "Secret",
                "stringData",
                preflight(PASSING, collectors=[{"registryImages": {"images": [{"registry/app": None}]}}]),
            ),
            r"Secret checks, key preflight.yaml:\d+: spec.collectors\[0\].registryImages.images\[0\]: expected text",
        ),
        (preflight(), "would check nothing"),
        (preflight("clusterVersion: {outcomes: [pass: {When: '> 9.0.0'}]}"), "did you mean when"),
        (preflight(collectors=[{"data": {}}], analysers=[1]), "did you mean analyzers"),
        (preflight(collectors=[{"run": {}}]), "image: is required"),
        (preflight(collectors=[{"run": {"image": "x", "timeout": "soon"}}]), "not a duration"),
        (preflight(collectors=[{"runPod": {"podSpec": {"containers": "x"}}}]), "expected a list"),
        (preflight(collectors=[{"http": {}}]), "exactly one of get"),
        (preflight(collectors=[{"exec": {"command": ["id"]}}]), "selector: is required"),
        (preflight("clusterVersion: {exclude: perhaps}"), "not true or false"),
        (preflight("clusterVersion: {outcomes: {pass: {}}}"), "expected a list"),
        (preflight("clusterVersion: {outcomes: [fial: {}, pass: {}]}"), "did you mean fail"),
        (preflight("nodeResources: {filters: {memoryCapacity: 8GB}}"), "not a quantity"),
        (preflight("customResourceDefinition: {}"), "expected a name"),
    ],
)
def test_a_broken_spec_is_an_error_that_names_its_place(tmp_path, text, message):
    (tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(UsageError, match=message) as raised:
        runner.prepare(runner.PreflightOptions(Origins([str(tmp_path / "spec.yaml")])), None)
    assert "spec.yaml" in str(raised.value)


def test_a_missing_path_and_an_empty_folder_are_errors(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        load([str(tmp_path / "absent")])
    with pytest.raises(UsageError, match="holds no"):
        load([str(tmp_path)])


TEMPLATE = """\
apiVersion: troubleshoot.sh/v1beta3
kind: Preflight
spec:
  analyzers:
  {{- range $name, $class := .Values.classes }}
  {{- if $class.enabled }}
    - docString: {{ $name }}
      storageClass: {storageClassName: {{ $class.name | default $name | quote }}}
  {{- end }}
  {{- end }}
"""


def test_a_v1beta3_template_is_rendered_from_values_and_never_run_without_them(tmp_path):
    (tmp_path / "spec.yaml").write_text(TEMPLATE)
    (tmp_path / "values.yaml").write_text("classes: {a: {enabled: true}, b: {enabled: true}, c: {name: fast}}")
    path = [str(tmp_path / "spec.yaml")]
    [document] = load(
        path,
        values_files=[str(tmp_path / "values.yaml")],
        assignments=["classes.b.enabled=false,classes.c.enabled=true"],
    )
    assert [each["storageClass"]["storageClassName"] for each in document["spec"]["analyzers"].data()] == ["a", "fast"]
    with pytest.raises(UsageError, match="give it --values or --set"):
        load(path)


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ .Release.Name }} {{ .Release.Namespace }} {{ .Release.IsUpgrade }}", "preflight default false"),
        ("{{ .Chart.Name }}:{{ .Chart.AppVersion }}", "preflight-templating:"),
        ("{{ .Template.BasePath }}{{ .Files.Get `a` }}", "preflight-templating/templates"),
        ("{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }}", "v1.20.0 20"),
        ("{{ .Capabilities.APIVersions.Has `apps/v1` }} {{ `a/v1` | $.Capabilities.APIVersions.Has }}", "true false"),
        ("{{ semverCompare `>=1.19-0` .Capabilities.KubeVersion.Version }}", "true"),
        ("[{{ .Values.queue.tls.name }}] {{ $.Values.queue.size | default 3 }}", "[] 3"),
        ("{{ .Values.queue.enabled }} {{ .Values.a.b.create }} {{ .Values.db.enabled }}", "false false true"),
        ("{{ if .Values.queue }}{{ .Values.queue.size }}{{ else }}off{{ end }}", "off"),
    ],
)
def test_a_template_has_helms_objects_and_the_parents_of_its_values(template, text):
    assert render_spec(template.encode(), "spec", [], ["db.enabled=true"]).decode() == text


def test_a_template_that_names_only_helms_objects_needs_no_values(tmp_path):
    analyzer = "clusterVersion: {checkName: '{{ .Release.Name }}'}"
    (tmp_path / "spec.yaml").write_text(preflight(analyzer, api_version="troubleshoot.sh/v1beta3"))
    [document] = load([str(tmp_path / "spec.yaml")])
    assert document["spec"]["analyzers"].data() == [{"clusterVersion": {"checkName": "preflight"}}]
