"""What a CI job needs of lint: ignoring, grouping, formats and bounded work."""

import json
import shutil

from lab import ROOT
from tests.support.gitops import REMOTE, WAVE, group, lint, run, subscription, write


def thing(kind, name, metadata=None, **spec):
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop", **(metadata or {})},
        "spec": spec,
    }


def ignoring(text):
    made = subscription()
    made["metadata"]["annotations"] = {"wavegate/ignore": text}
    return made


def app(*more, own=None, **settings):
    return {
        "o.yaml": [group(), own or subscription(), *more],
        "kustomization.yaml": {"resources": ["o.yaml"], **settings},
    }


def test_findings(tmp_path):
    hooked = {"components": [REMOTE], "images": [{"name": "wavegate", "newName": "example.com/wavegate"}]}
    deny = thing("NetworkPolicy", "deny", podSelector={}, policyTypes=["Egress"])
    argo = thing("Application", "a", {"namespace": "openshift-gitops"})
    managed = {"labels": {"argocd.argoproj.io/managed-by": "openshift-gitops"}}
    scoped = {"labels": {"argocd.argoproj.io/managed-by": "team"}, "annotations": {WAVE: "-1"}}
    catalog = thing("CatalogSource", "c", {"namespace": "catalogs", "annotations": {WAVE: "1"}})
    other = {
        "p/a.yaml": thing("ServiceAccount", "a"),
        "p/kustomization.yaml": {"resources": ["a.yaml"], "transformers": ["t"]},
    }
    table = {
        "image": (app(components=[REMOTE]), ["warn placeholder-image"]),
        "denied": (app(deny, **hooked), ["fail blocked-egress"]),
        "let-out": (app(deny, **hooked | {"components": [REMOTE, REMOTE.replace("approve", "network-policy")]}), []),
        "catalog": (app(catalog, own=subscription(source="c"), **hooked), ["fail wave-deadlock"]),
        "openshift": (app(argo, thing("Namespace", "shop"), **hooked), ["warn argocd-rights"]),
        "labelled": (app(argo, thing("Namespace", "shop", managed | {"annotations": {WAVE: "-1"}}), **hooked), []),
        "labelled-late": (app(argo, thing("Namespace", "shop", managed), **hooked), ["warn argocd-rights"]),
        "namespace-scoped": (app(argo, thing("Namespace", "shop", scoped), **hooked), ["warn argocd-rights"]),
        "plain-argo": (app(thing("Namespace", "shop"), **hooked), []),
        "ignored": (app(own=ignoring("no-approver: by hand")), []),
        "no-reason": (app(own=ignoring("no-approver")), ["fail bad-ignore", "fail no-approver"]),
        "broken-part": (app(resources=["o.yaml", "p"]) | other, ["fail build-failed"]),
        "generator": (app(configMapGenerator=[{"name": "a", "literals": ["a=b"]}]), ["fail no-approver"]),
        "copy": (
            app(own=subscription(), **hooked | {"components": ["wavegate/components/approve"]}) | {"o.yaml": [group()]},
            ["fail component-misused"],
        ),
    }
    for name, (files, _) in table.items():
        write(tmp_path / name, files)
    shutil.copytree(ROOT / "kustomize", tmp_path / "copy/wavegate")
    found = lint(tmp_path, *table, images=True)
    by_case = {
        name: sorted(f"{each[0]} {each[1]}" for each in found if each[2].startswith(f"{name}/")) for name in table
    }
    assert by_case == {name: expected for name, (_, expected) in table.items()}


def test_formats(tmp_path):
    write(tmp_path, {"a,b %.yaml": [group(), *(subscription(name) for name in ("x", "y", "z\n::error::"))]})
    lines = run(tmp_path, "lint", ".", "--format=github", code=3).stdout.splitlines()
    assert [each.partition(",line=")[0] for each in lines] == ["::error file=a%2Cb %25.yaml"] * 4
    [only] = json.loads(run(tmp_path, "lint", ".", "--format=sarif", code=3).stdout)["runs"]
    assert only["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%20%25.yaml"


def test_repeats_are_grouped(tmp_path):
    write(tmp_path, {"a.yaml": [group(), *(subscription(name) for name in "xyz")]})
    text = run(tmp_path, "lint", ".", code=3).stdout
    assert text.count("FAIL") == 1
    assert "(2 more at a.yaml:" in text


def test_a_build_that_never_ends_is_stopped(tmp_path):
    """Each level doubles the work."""
    for level in range(40):
        both = {"resources": [f"../a{level + 1}", f"../b{level + 1}"]}
        write(tmp_path, {f"{side}{level}/kustomization.yaml": both for side in "ab"})
    empty = {"namespace": "shop", "commonAnnotations": {"startingCSV": "none"}}
    write(tmp_path, {f"{side}40/kustomization.yaml": empty for side in "ab"})
    assert "timed out" in run(tmp_path, "lint", ".", "--timeout=2", code=5).stderr


def test_a_broken_kustomization_is_an_error_that_hides_no_other(tmp_path):
    write(tmp_path, {"a/kustomization.yaml": "resources: [", "b/all.yaml": [group(), subscription()]})
    assert [each[:4] for each in lint(tmp_path)] == [
        ("fail", "build-failed", "a/kustomization.yaml", 2),
        ("fail", "no-approver", "b/all.yaml", 15),
    ]


def test_ignoring_reaches_only_its_own_root(tmp_path):
    for name, own in (("dev", ignoring("not-included: later")), ("prod", subscription())):
        write(
            tmp_path / name,
            {"stray.yaml": own, "group.yaml": group(), "kustomization.yaml": {"resources": ["group.yaml"]}},
        )
    assert [each[1:3] for each in lint(tmp_path)] == [("not-included", "prod/stray.yaml")]


def test_a_finding_has_its_roots_and_objects_as_data(tmp_path):
    write(tmp_path / "base", app())
    write(tmp_path, {f"{name}/kustomization.yaml": {"resources": ["../base"]} for name in ("east", "west")})
    [finding] = json.loads(run(tmp_path, "lint", ".", "--format=json", code=3).stdout)["findings"]
    assert finding["roots"] == ["east/kustomization.yaml", "west/kustomization.yaml"]
    assert finding["objects"] == [{"kind": "Subscription", "namespace": "shop", "name": "widgets"}]
