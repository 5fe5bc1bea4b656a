"""A repository as it is, with its kustomizations followed."""

import os

import pytest
import yaml

from lab import ROOT
from tests.support.gitops import (
    ABSENT_REMOTE,
    APPROVE,
    REMOTE,
    bash_approver,
    built,
    group,
    homelab,
    lint,
    marked,
    run,
    subscription,
    write,
)

EXAMPLES = sorted(path.parent for path in ROOT.glob("kustomize/examples/*/kustomization.yaml"))
BASH_HABITS = "--skip=delete-policy,restart-policy,deadline-order"


def test_the_four_mistakes_are_the_only_errors(tmp_path):
    homelab(tmp_path)
    assert [each[1:3] for each in lint(tmp_path) if each[0] == "fail"] == [
        ("unknown-subscription", "op00/base/approver.yaml"),
        ("no-approver", "op00/base/operator.yaml"),
        ("wave-deadlock", "op01/base/approver.yaml"),
        ("no-approver", "op02/base/operator.yaml"),
        ("not-included", "op03/base/approver.yaml"),
        ("no-approver", "op03/base/operator.yaml"),
    ]


def test_our_own_manifests_are_clean(tmp_path):
    outputs = {f"{each.name}.yaml": built(each) for each in EXAMPLES}
    write(tmp_path, outputs)
    assert outputs
    assert lint(tmp_path, *outputs, *EXAMPLES, ROOT / "kustomize", ROOT / "manifests") == []


def bump(pin):
    return {"target": {"kind": "Subscription"}, "patch": f"- {{op: replace, path: /spec/startingCSV, value: {pin}}}"}


def app(**settings):
    return {
        "operator.yaml": [group(), subscription()],
        "kustomization.yaml": {"resources": ["operator.yaml"], **settings},
    }


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def cases(local):
    """`local` leads from a case's folder to the component."""
    base = below("base", app(components=[REMOTE]))
    bash = {"approver.yaml": bash_approver(namespace="other", wave=3)}
    both = ["operator.yaml", "approver.yaml"]
    to_manual = {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "Subscription",
        "metadata": {"name": "widgets", "namespace": "shop"},
        "spec": {"installPlanApproval": "Manual"},
    }
    preflights = REMOTE.replace("approve", "preflights-from-secret")
    return {
        "remote-component": (app(components=[REMOTE]), []),
        "patched-here": (app(components=[REMOTE], patches=[bump("widgets.v2.0.0")]), []),
        "patched-below": (
            below("base", app(patches=[bump("widgets.v2.0.0")]))
            | {"kustomization.yaml": {"bases": ["base"], "components": [local]}},
            [],
        ),
        "two-subscriptions": (
            app(components=[REMOTE]) | {"operator.yaml": [group(), subscription(), subscription("gears")]},
            ["fail component-misused"],
        ),
        "each-root-alone": (
            base | {f"{name}/kustomization.yaml": {"resources": ["../base"]} for name in ("east", "west")},
            [],
        ),
        "bypass-across-bases": (
            base
            | below("gears", app(components=[REMOTE, preflights]) | {"operator.yaml": [subscription("gears")]})
            | {"kustomization.yaml": {"resources": ["base", "gears"]}},
            ["fail two-hooks", "warn missing-mount"],
        ),
        "stamped": (
            bash | app(resources=both, namespace="mall", commonAnnotations={"argocd.argoproj.io/sync-wave": "5"}),
            [],
        ),
        "renamed": (app(components=[REMOTE], namePrefix="new-"), []),
        "manual-by-patch": (
            app(patchesStrategicMerge=["manual.yaml"])
            | {"operator.yaml": [group(), subscription(installPlanApproval="Automatic")], "manual.yaml": to_manual},
            ["fail no-approver"],
        ),
        "remote-base": (app(resources=["operator.yaml", ABSENT_REMOTE]), ["fail build-failed"]),
        "chart": (app(helmCharts=[{"name": "hook"}]), ["fail build-failed"]),
        "transformer": (app(components=[REMOTE], transformers=["plugin.yaml"]), ["fail build-failed"]),
        "missing-file": (app(resources=["operator.yaml", "gone.yaml"]), ["fail build-failed"]),
        "cycle": (
            below("a", app(resources=["operator.yaml", "../b"])) | {"b/kustomization.yaml": {"resources": ["../a"]}},
            ["fail build-failed"],
        ),
        "other-yaml": (
            app(components=[REMOTE])
            | {
                "values.yaml": "size: 3",
                "play.yml": "- hosts: all",
                "t.yaml": "{{- if .x }}\na: b",
                "list.json": "[1]",
                "odd.yaml": "kind: [1]\napiVersion: 1",
            },
            [],
        ),
        "template": (
            app(components=[REMOTE]) | {"t.yaml": "{{ if .x }}\napiVersion: operators.coreos.com/v1alpha1"},
            ["warn not-evaluated"],
        ),
        "plain-folder": (
            {"operator.yaml": [group(), subscription()], "approver.yaml": bash_approver(wave=1)},
            ["fail wave-deadlock"],
        ),
        "plain-subfolders": (
            {"a/operator.yaml": [group(), subscription()], "b/approver.yaml": bash_approver()},
            ["warn no-approver", "warn unknown-subscription"],
        ),
        "group-from-another-app": (
            below("a", app(components=[REMOTE]))
            | below("b", app(components=[REMOTE]) | {"operator.yaml": [subscription("gears")]}),
            [],
        ),
    }


def test_kustomizations(tmp_path):
    table = cases(os.path.relpath(APPROVE, tmp_path / "case"))
    for name, (files, _) in table.items():
        write(tmp_path / name, files)
    found = lint(tmp_path, *table, BASH_HABITS)
    by_case = {
        name: sorted(f"{each[0]} {each[1]}" for each in found if each[2].startswith(f"{name}/")) for name in table
    }
    assert by_case == {name: expected for name, (_, expected) in table.items()}
    assert len(found) == sum(map(len, by_case.values()))


@pytest.mark.parametrize("remote", [False, True])
def test_rbac_that_a_namespace_line_spoils(tmp_path, remote):
    def operator(name, component, *more):
        used = [
            REMOTE.replace("approve", each) if remote else os.path.relpath(APPROVE.with_name(each), tmp_path / name)
            for each in ("approve", component)
        ]
        own = [group(namespace=name), subscription(namespace=name, sourceNamespace="openshift-marketplace"), *more]
        kustomization = {"resources": ["operator.yaml"], "components": used}
        write(tmp_path / name, {"operator.yaml": own, "kustomization.yaml": kustomization})

    by_hand = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "by-hand"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": "ServiceAccount", "name": "wavegate-widgets", "namespace": "base"}],
    }
    operator("own", "cluster-reader")
    operator("base", "cluster-reader", by_hand)
    write(tmp_path, {"right/kustomization.yaml": {"resources": ["../own"], "namespace": "market"}})
    write(tmp_path, {"subject/kustomization.yaml": {"resources": ["../base"], "namespace": "mall"}})
    found = lint(tmp_path, "right", "subject")
    assert [each[:2] for each in found] == [("warn", "misplaced-rbac")]
    assert "by-hand names ServiceAccount wavegate-widgets in base, but Job mall/" in found[0][-1]


def test_links_to_folders_charts_and_other_encodings(tmp_path):
    unapproved = yaml.safe_dump_all([group(), subscription()])
    write(tmp_path, {"outside/operator.yaml": unapproved})
    repository = tmp_path / "repository"
    write(repository, app(components=[REMOTE]) | {"node_modules/a.yaml": unapproved, ".hidden/a.yaml": unapproved})
    write(
        repository / "chart",
        {"Chart.yaml": "name: a\nversion: 1.0.0", "values.yaml": "{}", "templates/a/b.yaml": unapproved},
    )
    (repository / "link").symlink_to(tmp_path / "outside")
    (repository / "latin.yaml").write_bytes("a: café".encode("latin-1"))
    (repository / "wide.yaml").write_bytes(unapproved.encode("utf-16-le"))
    assert [each[1:3] for each in lint(repository)] == [
        ("no-approver", ".hidden/a.yaml"),
        ("no-approver", "chart/templates/a/b.yaml"),
        ("not-evaluated", "wide.yaml"),
    ]


def test_a_rendered_catalog_role_that_is_moved(tmp_path):
    write(tmp_path, {"operator.yaml": [group(), marked(subscription())]})
    kustomization = {"resources": ["operator.yaml", "hook.yaml"], "namespace": "shop"}
    write(tmp_path, {"hook.yaml": run(tmp_path, "render", ".").stdout, "kustomization.yaml": kustomization})
    assert [each[:3] for each in lint(tmp_path)] == [("warn", "misplaced-rbac", "kustomization.yaml")]


def test_roots_that_meet_in_a_namespace(tmp_path):
    def root(folder, name, *more):
        used = os.path.relpath(APPROVE, tmp_path / folder)
        kustomization = {"resources": ["operator.yaml", *more], "components": [used]}
        own = [group(folder[-1]), subscription(name)]
        write(tmp_path / folder, {"operator.yaml": own, "kustomization.yaml": kustomization})

    common = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    write(
        tmp_path / "overlays/base", {"namespace.yaml": common, "kustomization.yaml": {"resources": ["namespace.yaml"]}}
    )
    for letter, name in (("a", "widgets"), ("b", "gears")):
        root(f"apps/{letter}", name)
        root(f"overlays/{letter}", name, "../base")
        root(f"copies/{letter}", "widgets")
    assert [each[:2] for each in lint(tmp_path, "apps")] == [("warn", "several-operator-groups")]
    assert lint(tmp_path, "overlays", "copies") == []
