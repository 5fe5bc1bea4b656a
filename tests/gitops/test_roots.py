"""Roots are what Argo CD deploys, and the real kustomize and Helm build them."""

import json
import os
import shutil
import subprocess

import pytest

from lab import ROOT
from lab.processes import inherited
from lab.programs import program
from tests.support import servers
from tests.support.catalogs import leaping, write_catalog
from tests.support.command import PROGRAM
from tests.support.gitops import (
    REMOTE_GEARS,
    commit,
    contents,
    git,
    group,
    hooked,
    lint,
    overlay,
    pinned_at,
    run,
    write,
)
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.model import programs, repository

pytestmark = pytest.mark.usefixtures("with_programs")

URL = "https://git.example.com/shop/gitops.git"
"""Only ever compared, as an Application's path is read from the checkout."""
BASE = {"base/all.yaml": [group(), pinned_at("1.0.0")], "base/kustomization.yaml": {"resources": ["all.yaml"]}}
TEMPLATE = """\
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: op, namespace: "{{ .Release.Namespace }}"}
spec:
  name: op
  source: main
  channel: {{ .Values.channel }}
  installPlanApproval: Manual
  startingCSV: {{ .Values.pin }}
"""
CHART = {
    "chart/Chart.yaml": {"apiVersion": "v2", "name": "op", "version": "1.0.0"},
    "chart/values.yaml": {"channel": "stable", "pin": "op.v1.0.0"},
    "chart/templates/op.yaml": TEMPLATE,
}


def application(name="a", namespace="shop", **source):
    spec = {"source": {"repoURL": URL, **source}, "destination": {"namespace": namespace}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name}, "spec": spec}


def application_set(generator, name, *, go=False, **source):
    template = {key: application(name, **source)[key] for key in ("metadata", "spec")}
    spec = {"generators": [generator], "template": template, "goTemplate": go}
    return application() | {"kind": "ApplicationSet", "spec": spec}


def pinning(version):
    return {"patches": overlay(startingCSV=f"op.v{version}")["kustomization.yaml"]["patches"]}


def clusters(*versions):
    return {f"clusters/c{each}/kustomization.yaml": {"resources": ["../../base"], **pinning(each)} for each in versions}


def values(version):
    return {"pin": f"op.v{version}"}


MANY_SOURCES = application()
MANY_SOURCES["spec"]["sources"] = [
    {"repoURL": URL, "path": "chart", "helm": {"valueFiles": ["$own/env/prod.yaml"]}},
    {"repoURL": URL, "ref": "own"},
]
LISTED = {"list": {"elements": [{"env": "a", "v": "1.1.0"}, {"env": "b", "v": "1.2.0"}]}}
FOLDERS = {"git": {"directories": [{"path": "clusters/*"}, {"path": "clusters/c1.2.0", "exclude": True}]}}
PIN_PARAMETER = {"parameters": [{"name": "pin", "value": "op.v{{ .v }}"}]}
LAYOUTS = {
    "a base that is also deployed": (BASE | clusters("1.1.0"), application(path="base"), {"a": "1.0.0", "": "1.1.0"}),
    "a patch": (BASE, application(path="base", kustomize=pinning("1.1.0")), {"a": "1.1.0"}),
    "a hidden folder": (
        BASE | {".prod/kustomization.yaml": overlay()["kustomization.yaml"]},
        application(path=".prod"),
        {"a": "1.0.0"},
    ),
    "plain folders": (
        {"x/y/op.yaml": pinned_at("1.0.0")},
        application(path="x", directory={"recurse": True}),
        {"a": "1.0.0"},
    ),
    "a values file": (
        CHART | {"env/prod.yaml": values("1.1.0")},
        application(path="chart", helm={"valueFiles": ["../env/prod.yaml"]}),
        {"a": "1.1.0"},
    ),
    "values of another source": (CHART | {"env/prod.yaml": values("1.1.0")}, MANY_SOURCES, {"a": "1.1.0"}),
    "inline values": (CHART, application(path="chart", helm={"values": "pin: op.v1.1.0"}), {"a": "1.1.0"}),
    "a values object": (CHART, application(path="chart", helm={"valuesObject": values("1.1.0")}), {"a": "1.1.0"}),
    "a list": (
        BASE,
        application_set(LISTED, "{{env}}", path="base", kustomize=pinning("{{v}}")),
        {"a": "1.1.0", "b": "1.2.0"},
    ),
    "a list in Go": (
        CHART,
        application_set(LISTED, "{{ .env }}", go=True, path="chart", helm=PIN_PARAMETER),
        {"a": "1.1.0", "b": "1.2.0"},
    ),
    "git folders": (
        BASE | clusters("1.1.0", "1.2.0"),
        application_set(FOLDERS, "{{path.basename}}", path="{{path}}"),
        {"c1.1.0": "1.1.0", "": "1.2.0"},
    ),
    "git files": (
        CHART | {"sites/east/site.json": '{"v": "1.1.0"}'},
        application_set(
            {"git": {"files": [{"path": "sites/**/site.json"}]}},
            "{{ .path.basename }}",
            go=True,
            path="chart",
            helm=PIN_PARAMETER,
        ),
        {"east": "1.1.0"},
    ),
    "a matrix with clusters": (
        BASE | clusters("1.1.0"),
        application_set({"matrix": {"generators": [{"clusters": {}}, FOLDERS]}}, "{{path.basename}}", path="{{path}}"),
        {"c1.1.0": "1.1.0"},
    ),
    "a list written as YAML": (
        BASE,
        application_set({"list": {"elementsYaml": "- {env: a}"}}, "{{env}}", path="base", kustomize=pinning("1.1.0")),
        {"a": "1.1.0"},
    ),
    "a path of which only the cluster knows two parts": (
        BASE | {"envs/prod/east/kustomization.yaml": {"resources": ["../../../base"]}},
        application_set(
            {"clusters": {}}, "a", path="envs/{{metadata.labels.env}}/{{name}}", kustomize=pinning("1.1.0")
        ),
        {"a": "1.1.0"},
    ),
    "a kustomization beside a chart": (
        BASE | {"base/Chart.yaml": CHART["chart/Chart.yaml"]},
        application(path="base", kustomize=pinning("1.1.0")),
        {"a": "1.1.0"},
    ),
    "Argo CD's file of overrides": (
        CHART | {"chart/.argocd-source-a.yaml": {"helm": {"parameters": [{"name": "pin", "value": "op.v1.1.0"}]}}},
        application(path="chart"),
        {"a": "1.1.0"},
    ),
    "a chart that requires its values": (
        CHART | {"chart/templates/op.yaml": TEMPLATE.replace(".Values.pin", 'required "a pin" .Values.own')},
        application(path="chart", helm={"valuesObject": {"own": "op.v1.1.0"}}),
        {"a": "1.1.0"},
    ),
    "a version that a dependency has too": (
        CHART
        | {
            "chart/Chart.yaml": CHART["chart/Chart.yaml"]
            | {"dependencies": [{"name": "lib", "version": "1.0.0", "repository": "file://../lib"}]},
            "chart/values.yaml": {"channel": "stable", "version": "1.0.0"},
            "chart/templates/op.yaml": TEMPLATE.replace("{{ .Values.pin }}", "op.v{{ .Values.version }}"),
            "lib/Chart.yaml": {"apiVersion": "v2", "name": "lib", "version": "1.0.0"},
        },
        application(path="chart"),
        {"a": "1.0.0"},
    ),
}


def deployed(folder):
    read = repository.read(str(folder))
    assert [each.failure for each in read.failed] == []
    return {each.build.application: each.pin.removeprefix("op.v") for each in operators_in(read.builds)}


@pytest.mark.parametrize(("files", "named", "pins"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_root_is_found_and_bump_moves_it(tmp_path, files, named, pins):
    folder = tmp_path / "repository"
    write(folder, files | {"argocd/app.yaml": named})
    assert deployed(folder) == pins
    catalog = write_catalog(tmp_path / "catalog.yaml", leaping("op", "1.0.0", "1.1.0", "1.2.0", "1.3.0"))
    run(folder, "bump", ".", "--catalog", catalog, "--write", "--fail-on-warn", code=0)
    assert deployed(folder) == dict.fromkeys(pins, "1.3.0")


def test_a_finding_points_into_the_application_or_the_values(tmp_path):
    write(tmp_path, CHART | BASE | {"env/prod.yaml": "# Production.\npin: 1.1.0\n"})
    named = [
        application("a", path="chart", helm={"valueFiles": ["/env/prod.yaml"]}),
        application(
            "b", path="base", kustomize={"patches": overlay(startingCSV="2.0.0")["kustomization.yaml"]["patches"]}
        ),
    ]
    write(tmp_path, {"apps.yaml": named})
    lines = [
        (file, (tmp_path / file).read_text().splitlines()[line - 1])
        for _, name, file, line, _ in lint(tmp_path)
        if name == "malformed-pin"
    ]
    assert [(file, version in text) for (file, text), version in zip(lines, ("2.0.0", "1.1.0"), strict=True)] == [
        ("apps.yaml", True),
        ("env/prod.yaml", True),
    ]


def test_a_linked_file_is_edited_where_it_is_and_the_link_stays(tmp_path, bump):
    write(tmp_path / "r", CHART | {"shared.yaml": values("1.0.0")})
    write(tmp_path / "r", {"app.yaml": application(path="chart", helm={"valueFiles": ["prod.yaml"]})})
    (link := tmp_path / "r/chart/prod.yaml").symlink_to("../shared.yaml")
    bump("--fail-on-warn")
    assert (link.is_symlink(), deployed(tmp_path / "r")) == (True, {"a": "1.1.0"})


def test_two_applications_of_one_name_and_path_are_two_roots(tmp_path, bump):
    named = application(path="chart", helm={"valuesObject": values("1.0.0")})
    write(
        tmp_path / "r", CHART | {"chart/values.yaml": {"channel": "stable"}, "dev/a.yaml": named, "prod/a.yaml": named}
    )
    bump("--fail-on-warn")
    assert ["op.v1.1.0" in (tmp_path / "r" / each / "a.yaml").read_text() for each in ("dev", "prod")] == [True, True]


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ({"path": "absent"}, "there is no folder absent"),
        ({"path": "chart", "helm": {"valueFiles": ["$other/values.yaml"]}}, "are not in this repository"),
    ],
)
def test_an_application_that_cannot_be_followed_does_not_pass(tmp_path, source, why):
    write(tmp_path, CHART | {"app.yaml": application(**source)})
    assert [(each[2], why in each[4]) for each in lint(tmp_path) if each[1] == "not-evaluated"] == [("app.yaml", True)]


def test_an_application_that_does_not_parse_does_not_pass(tmp_path):
    write(tmp_path, BASE | {"apps/a.yaml": "kind: Application\nspec:\n\tsource: {path: base}\n"})
    assert ("fail", "build-failed", "apps/a.yaml", 3) in [each[:4] for each in lint(tmp_path)]


def test_nor_does_one_in_a_folder_that_another_application_deploys(tmp_path):
    broken = {"apps/a.yaml": "kind: Application\nspec:\n\tsource: {path: base}\n"}
    write(tmp_path, BASE | broken | {"root.yaml": application("root", path="apps")})
    assert ("fail", "build-failed", "apps/a.yaml", 3) in [each[:4] for each in lint(tmp_path)]


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"steeringPolicy": True}, "has been removed"),
        ({"preflights": {"empty": {"enabled": True}}}, "would check nothing"),
    ],
)
def test_a_value_that_our_chart_refuses_is_not_taken_for_a_missing_one(tmp_path, own, cause):
    write(tmp_path, CHART | {"chart/values.yaml": CHART["chart/values.yaml"] | {"wavegate": own}})
    shutil.copytree(ROOT / "charts/wavegate", tmp_path / "chart/charts/wavegate")
    assert cause in run(tmp_path, "lint", ".", code=3).stdout


def test_a_builds_complaint_quotes_no_secret(tmp_path):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  p: {{ .Values.password }}\n"
    own = CHART["chart/values.yaml"] | {"password": "*open-sesame"}
    write(tmp_path, CHART | {"chart/templates/secret.yaml": secret, "chart/values.yaml": own})
    done = run(tmp_path, "lint", ".", code=3)
    assert ("unknown anchor" in done.stdout, "open-sesame" in done.stdout + done.stderr) == (True, False)


def test_a_remote_base_is_fetched(tmp_path):
    write(tmp_path, {"kustomization.yaml": {"resources": [REMOTE_GEARS]}})
    assert {each[1:4] for each in lint(tmp_path)} == {
        (name, "kustomization.yaml", 2) for name in ("no-approver", "no-operator-group")
    }


def with_only(folder, *names):
    (folder / ".bin").mkdir(exist_ok=True)
    for name in names:
        (folder / ".bin" / name).symlink_to(program("kubectl"))
    return subprocess.run(
        [PROGRAM, "lint", "."],
        cwd=folder,
        env=inherited() | {"PATH": str(folder / ".bin")},
        capture_output=True,
        text=True,
    )


def test_a_missing_program_is_named_where_it_is_needed(tmp_path):
    write(
        tmp_path,
        {"plain/all.yaml": group(), "web/kustomization.yaml": {"resources": ["a.yaml"]}, "web/a.yaml": "kind: Service"},
    )
    assert with_only(tmp_path).returncode == 0
    write(tmp_path, BASE)
    done = with_only(tmp_path)
    assert (done.returncode, "needs kustomize, kubectl or oc; install one" in done.stderr) == (2, True)
    assert "no-approver" in with_only(tmp_path, "kubectl").stdout
    write(tmp_path, CHART)
    done = with_only(tmp_path)
    assert (done.returncode, "needs helm; install it" in done.stderr) == (2, True)


def test_no_exec_function_is_run(tmp_path):
    note = {"config.kubernetes.io/function": "exec: {path: ./run.sh}"}
    function = {"apiVersion": "a/v1", "kind": "Run", "metadata": {"name": "run", "annotations": note}}
    own = {"resources": ["all.yaml"], "transformers": ["run.yaml"]}
    write(
        tmp_path,
        BASE
        | {
            "base/run.yaml": function,
            "base/run.sh": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n",
            "base/kustomization.yaml": own,
        },
    )
    (tmp_path / "base/run.sh").chmod(0o755)
    [(_, name, _, _, message)] = lint(tmp_path)
    assert (name, "runs no plugin" in message, (tmp_path / "ran").exists()) == ("build-failed", True, False)


def test_a_root_that_takes_too_long_fails(tmp_path, monkeypatch):
    write(tmp_path, CHART | {".bin/helm": "#!/bin/sh\nexec sleep 600\n"})
    (tmp_path / ".bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/.bin", prepend=os.pathsep)
    monkeypatch.setattr(programs, "TIME_LIMIT", 0.5)
    causes = [each.failure.cause for each in repository.read(str(tmp_path / "chart")).failed]
    assert causes == ["helm: it did not end within 0.5 seconds"]


@pytest.fixture
def bump(tmp_path):
    catalog = write_catalog(tmp_path / "catalog.yaml", leaping("op", "1.0.0", "1.1.0"))
    return lambda *flags, code=0: (
        run(tmp_path / "r", "bump", ".", "--catalog", catalog, "--write", *flags, code=code).stdout
    )


def test_a_root_that_fails_stops_only_the_edits_that_reach_it(tmp_path, bump):
    broken = {"prod/kustomization.yaml": {"resources": ["../base", "gone.yaml"]}}
    write(
        tmp_path / "r",
        BASE
        | broken
        | {
            "test/kustomization.yaml": {"resources": ["../base"]},
            "other/op.yaml": pinned_at("1.0.0", namespace="mall"),
        },
    )
    before = contents(tmp_path / "r")
    assert "prod/kustomization.yaml also reads base/all.yaml, and does not build" in bump(code=3)
    assert [name for name, data in contents(tmp_path / "r").items() if data != before[name]] == ["other/op.yaml"]


@pytest.mark.parametrize("why", ["is read-only", "has a hard link", "is in the submodule base"])
def test_a_file_that_should_not_be_replaced_stays(tmp_path, bump, why):
    write(tmp_path / "r", BASE)
    file = tmp_path / "r/base/all.yaml"
    if "read" in why:
        file.chmod(0o444)
    elif "link" in why:
        os.link(file, tmp_path / "twin")
    else:
        commit(file.parent)
        commit(tmp_path / "r")
    assert why in bump()
    assert "op.v1.0.0" in file.read_text()


def test_an_edited_file_keeps_its_owner(tmp_path, bump):
    if os.geteuid():
        pytest.skip("needs root")
    write(tmp_path / "r", BASE)
    os.chown(file := tmp_path / "r/base/all.yaml", 1234, 1234)
    bump()
    assert ("op.v1.1.0" in file.read_text(), file.stat().st_uid) == (True, 1234)


def test_a_control_character_in_a_name_reaches_no_terminal(tmp_path, bump):
    write(tmp_path / "r", {"a\x1b[31m/op.yaml": pinned_at("1.0.0")})
    assert "\x1b" not in run(tmp_path / "r", "lint", ".", "--format=github", code=3).stdout
    (tmp_path / "change.diff").write_text(diff := bump("--dry-run"))
    assert "\x1b" not in diff
    git("-C", tmp_path / "r", "apply", "../change.diff")
    assert json.loads(bump("--format=json"))["bumps"] == []


def test_the_body_for_many_overlays_fits_a_pull_request(tmp_path, bump):
    write(tmp_path / "r", {f"{'long' * 40}{number}/op.yaml": pinned_at("1.0.0") for number in range(400)})
    body = bump("--format=markdown")
    assert len(body) < 65_536
    assert "more; `--format json` lists all" in body


@pytest.mark.parametrize(
    ("one", "other", "is_lent"),
    [
        ({"name": "east"}, {"name": "west"}, False),
        ({"server": "https://east.example.com"}, {"server": "https://west.example.com"}, False),
        ({"name": "east"}, {"name": "east"}, True),
        ({"name": "east"}, {"server": "https://east.example.com"}, True),
        ({"server": "https://kubernetes.default.svc"}, {"server": "https://east.example.com"}, True),
    ],
)
def test_a_root_lends_nothing_to_another_cluster(tmp_path, one, other, is_lent):
    write(tmp_path, {"a/all.yaml": hooked(pinned_at("1.0.0")), "b/all.yaml": pinned_at("1.0.0", "other")})
    for name, destination in (("a", one), ("b", other)):
        own = application(name, path=name)
        own["spec"]["destination"] |= destination
        write(tmp_path, {f"apps/{name}.yaml": own})
    errors = {each[1] for each in lint(tmp_path) if each[0] == "fail"}
    assert errors == (set() if is_lent else {"no-approver", "no-operator-group"})


def test_two_clusters_applications_of_one_name_are_each_compared_with_their_own_past(tmp_path):
    write(tmp_path / "r", BASE)
    for name, version in (("test", "1.2.0"), ("prod", "1.1.0")):
        write(tmp_path / "r", {f"{name}/app.yaml": application(path="base", kustomize=pinning(version))})
    commit(tmp_path / "r")
    catalog = write_catalog(tmp_path / "c.yaml", leaping("op", "1.0.0", "1.1.0", "1.2.0"))
    assert {each[1] for each in lint(tmp_path / "r", ".", f"--catalog={catalog}", "--base=HEAD")} == {"no-approver"}


def test_a_chart_that_nothing_deploys_may_lack_a_nested_value(tmp_path):
    write(tmp_path, CHART | {"chart/templates/op.yaml": TEMPLATE.replace(".Values.pin", ".Values.op.pin")})
    assert [each[:2] for each in lint(tmp_path)] == [("warn", "not-evaluated")]
    write(tmp_path, {"app.yaml": application(path="chart")})
    assert [each[:2] for each in lint(tmp_path)] == [("fail", "build-failed")]


def test_a_charts_repository_that_does_not_answer_is_named(tmp_path):
    with servers.web({}) as server:
        needs = {"dependencies": [{"name": "other", "version": "1.0.0", "repository": server.url}]}
        write(tmp_path / "r", CHART | {"chart/Chart.yaml": CHART["chart/Chart.yaml"] | needs})
        done = run(tmp_path / "r", "lint", ".", code=3, variables={"HOME": str(tmp_path)})
    assert f"the repository of a dependency cannot be reached: {server.url}" in done.stdout
