"""lint with a catalog, and against an earlier revision."""

import json
import shutil

import pytest
import yaml

from lab.tools import tool
from tests.support.catalogs import (
    chain,
    constraining,
    entry,
    forked,
    leaping,
    misleading,
    needing,
    package,
    rebuilt,
    requiring,
    with_releases,
    write_catalog,
)
from tests.support.gitops import bash_approver, contents, git, hooked, pinned_at, run, write
from wavegate.core.errors import UsageError
from wavegate.gitops.catalogs.places import CatalogRequest
from wavegate.gitops.lint.rules import pins
from wavegate.gitops.model import repository

CHAIN = package("op", entry("1.0.0"), entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0"), entry("2.0.0", "1.2.0"))
RETIRED = package(
    "op",
    entry("1.0.0"),
    entry("1.1.0", "1.0.0"),
    entry("1.2.0", "1.1.0"),
    deprecations=[("olm.bundle", "op.v1.1.0", "Old")],
)
LEAPING = leaping("op", "1.0.0", "1.1.0", "1.2.0")
RENUMBERED = package("op", entry("2026.5.1"), entry("1.9.0"), entry("2.0.0", "1.9.0", skips=["2026.5.1"]))
CHANNELS = package(
    "op",
    entry("1.0.0", channels=["old"]),
    entry("1.0.1", "1.0.0", channels=["old"]),
    entry("1.1.0", skip_range="<1.1.0", channels=["new"]),
)
DIPPING = chain("op", "0.0.3", "0.1.2", "0.0.5", "0.0.6")
OWN_NAMESPACE = needing("csv.metadata", {"installModes": [{"type": "OwnNamespace", "supported": True}]})


@pytest.fixture
def repo(tmp_path, monkeypatch, with_programs):
    git("init", tmp_path / "repo")
    monkeypatch.chdir(tmp_path / "repo")
    return tmp_path / "repo"


def commit(repo, files):
    write(repo, files)
    git("add", "--all")
    git("commit", "--message=Change")


def judged(repo, *packages, path=".", base="HEAD", source=""):
    """Each finding as `LEVEL NAME: MESSAGE`."""
    catalog = write_catalog(repo.parent / "catalog.yaml", *packages)
    found = sorted(
        pins.judge({path: repository.read(path)}, CatalogRequest([f"{source}{catalog}"]), base)[path],
        key=lambda each: each.place,
    )
    assert {each.name for each in found} <= set(pins.FINDINGS)
    return [f"{each.level} {each.name}: {each.message}" for each in found]


def assert_found(found, *expected):
    """Each expectation is the start of a finding, and after `...` something in the rest."""
    assert len(found) == len(expected), found
    for finding, (start, _, rest) in zip(found, (each.partition("...") for each in expected), strict=True):
        assert finding.startswith(start), found
        assert rest in finding, found


@pytest.mark.parametrize(
    ("catalog", "manifests", "expected"),
    [
        (CHAIN, hooked(pinned_at("1.0.0")), []),
        (CHAIN, hooked(pinned_at("1.0.0", "opp")), ["fail unknown-package...did you mean op?"]),
        (CHAIN, hooked(pinned_at("1.0.0", channel="stabel")), ["fail unknown-channel...did you mean stable?"]),
        (CHAIN, hooked(pinned_at("1.2.1")), ["fail unknown-pin...did you mean op.v1.2.0?"]),
        (CHANNELS, hooked(pinned_at("1.1.0", channel="old")), ["fail unknown-pin...but in new"]),
        (package("op", entry("1.0.0"), entry("1.1.0")), hooked(pinned_at("1.0.0")), ["fail broken-channel...2 heads"]),
        (
            package("op", entry("1.0.0"), deprecations=[("olm.channel", "stable", "Move on")]),
            hooked(pinned_at("1.0.0")),
            ["warn deprecated: channel stable...Move on"],
        ),
        (package("op", entry("1.0.0", properties=OWN_NAMESPACE)), hooked(pinned_at("1.0.0"), watching=["shop"]), []),
        (
            package("op", entry("1.0.0", properties=OWN_NAMESPACE)),
            hooked(pinned_at("1.0.0")),
            ["fail install-mode...does not support AllNamespaces"],
        ),
        (
            CHAIN,
            hooked(pinned_at("1.0.0"), pinned_at("9.0.0", "db", source="other")),
            ["warn not-checked...--catalog other=PATH"],
        ),
    ],
)
def test_a_pin_as_it_stands(repo, catalog, manifests, expected):
    write(repo, {"app.yaml": manifests})
    assert_found(judged(repo, catalog, base="", source="main="), *expected)


ROUTE = "pass route"
UNREACHED = "fail hook-cannot-reach..."


@pytest.mark.parametrize(
    ("catalog", "old", "new", "variables", "expected"),
    [
        (CHAIN, "1.0.0", "1.0.0", {}, []),
        (CHAIN, "1.0.0", "1.1.0", {}, [f"{ROUTE}...op.v1.0.0 -> op.v1.1.0"]),
        (CHAIN, "1.0.0", "1.2.0", {}, [f"{ROUTE}...op.v1.1.0 -> op.v1.2.0"]),
        (
            CHAIN,
            "1.0.0",
            "1.2.0",
            {"step": "false"},
            [f"{UNREACHED}WAVEGATE_STEP is false; remove that setting, or first merge and sync the pin op.v1.1.0"],
        ),
        (CHAIN, "1.2.0", "1.1.0", {}, ["fail downgrade"]),
        (RENUMBERED, "2026.5.1", "2.0.0", {}, [f"{ROUTE}...op.v2026.5.1 -> op.v2.0.0"]),
        (RENUMBERED, "2026.5.1", "1.9.0", {}, ["fail no-route"]),
        (RENUMBERED, "2.0.0", "2026.5.1", {}, ["fail downgrade"]),
        (chain("op", "2026.5.1", "2.0.0", "2.1.0"), "2026.5.1", "2.1.0", {}, [f"{ROUTE}...op.v2.0.0 -> op.v2.1.0"]),
        (DIPPING, "0.1.2", "0.0.5", {}, [ROUTE]),
        (DIPPING, "0.0.5", "0.1.2", {}, ["fail downgrade"]),
        (DIPPING, "0.0.3", "0.0.5", {}, [f"{UNREACHED}first merge and sync the pin op.v0.1.2"]),
        (rebuilt("op"), "1.2.0", "1.2.0-1", {}, [ROUTE]),
        (rebuilt("op"), "1.2.0-1", "1.2.0", {}, ["fail downgrade"]),
        (forked("op"), "1.0.0", "1.3.0", {}, [f"{ROUTE}...op.v1.0.0 -> op.v1.1.0 -> op.v1.3.0"]),
        (forked("op"), "1.2.0", "1.3.0", {}, ["fail no-route"]),
        (
            misleading("op"),
            "1.0.0",
            "1.3.0",
            {},
            [f"{UNREACHED}op.v1.2.0, from which nothing leads to op.v1.3.0; first merge and sync the pin op.v1.1.0"],
        ),
        (CHAIN, "0.9.0", "1.1.0", {}, ["fail no-route...nothing in the channel upgrades from op.v0.9.0"]),
        (CHAIN, "1.2.0", "2.0.0", {}, [f"{ROUTE}...a new major version"]),
        (CHAIN, "1.2.0", "2.0.0", {"major": "refuse"}, [f"{UNREACHED}WAVEGATE_MAJOR=warn"]),
        (RETIRED, "1.0.0", "1.2.0", {}, [f"{ROUTE}...op.v1.1.0 (deprecated)"]),
        (
            RETIRED,
            "1.0.0",
            "1.2.0",
            {"rules": "deprecated=refuse"},
            [f"{UNREACHED}deprecated=warn"],
        ),
        (LEAPING, "1.0.0", "1.1.0", {"steer": "false"}, [f"{UNREACHED}WAVEGATE_STEER is false"]),
        (LEAPING, "1.0.0", "1.1.0", {}, [ROUTE]),
        (LEAPING, "1.0.0", "1.2.0", {}, [ROUTE]),
        (LEAPING, "1.0.0", "1.2.0", {"step": "false", "steer": "false"}, [ROUTE]),
        (CHANNELS, "1.0.0 op old", "1.1.0 op new", {"steer": "false"}, [f"{UNREACHED}WAVEGATE_STEER is false"]),
        (CHANNELS, "1.0.0 op old", "1.1.0 op new", {}, [f"{ROUTE}...now in channel new"]),
        (CHANNELS, "1.0.1 op old", "1.1.0 op new", {"steer": "false"}, [ROUTE]),
        (CHANNELS, "1.0.1 op gone", "1.1.0 op new", {}, [ROUTE]),
        (CHANNELS, "1.1.0 op new", "1.0.1 op old", {}, ["fail downgrade"]),
    ],
)
def test_a_moved_pin(repo, catalog, old, new, variables, expected):
    commit(repo, {"app.yaml": hooked(pinned_at(*old.split()))})
    write(repo, {"app.yaml": hooked(pinned_at(*new.split()), **variables)})
    assert_found(judged(repo, catalog), *expected)


@pytest.mark.parametrize(("old", "new", "expected"), [("2", "10", ROUTE), ("10", "2", "fail downgrade")])
def test_a_pin_moves_between_releases_of_one_version(repo, old, new, expected):
    commit(repo, {"app.yaml": hooked(pinned_at("", startingCSV=f"op-v1.0.0-{old}"))})
    write(repo, {"app.yaml": hooked(pinned_at("", startingCSV=f"op-v1.0.0-{new}"))})
    assert_found(judged(repo, with_releases("op", "1.0.0+2", "1.0.0+9", "1.0.0+10", "1.0.0+11")), expected)


def test_another_approvers_script_takes_no_steps(repo):
    commit(repo, {"app.yaml": pinned_at("1.0.0"), "approver.yaml": bash_approver("op")})
    write(repo, {"app.yaml": pinned_at("1.2.0")})
    assert_found(judged(repo, CHAIN), f"{UNREACHED}replace its script with wavegate migrate, or first merge")


def test_what_was_automatic_could_be_at_any_version(repo):
    commit(repo, {"app.yaml": hooked(pinned_at("1.0.0", installPlanApproval="Automatic"))})
    write(repo, {"app.yaml": hooked(pinned_at("1.0.0"))})
    assert_found(judged(repo, CHAIN), "warn not-checked...git does not tell what is installed")


@pytest.mark.parametrize(
    ("other", "variables", "expected"),
    [
        ("1.0.0", {}, [ROUTE]),
        ("1.0.0", {"steer": "false"}, [ROUTE, "warn not-checked...WAVEGATE_STEER is false"]),
        ("1.1.0", {}, [ROUTE, ROUTE]),
    ],
)
def test_a_held_neighbour_is_in_the_way_only_of_a_hook_that_may_not_steer(repo, other, variables, expected):
    commit(repo, {"app.yaml": hooked(pinned_at("1.0.0"), pinned_at("1.0.0", "db"))})
    write(repo, {"app.yaml": hooked(pinned_at("1.1.0"), pinned_at(other, "db"), **variables)})
    assert_found(judged(repo, CHAIN, leaping("db", "1.0.0", "1.1.0")), *expected)


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        (requiring("db", ">=1.0.0"), requiring("op", "<2.0.0"), [ROUTE]),
        (requiring("db", ">=2.0.0"), [], ["fail dependency...which db.v1.0.0 does not meet"]),
        (constraining("db", ">=2.0.0"), [], ["fail dependency...op.v1.1.0 requires db >=2.0.0"]),
        (constraining("db", ">=2.0.0", under="all"), [], ["fail dependency"]),
        (constraining("db", ">=2.0.0", under="any"), [], [ROUTE]),
        (requiring("cache", ">=1.0.0"), [], [ROUTE, "warn dependency...op.v1.1.0 requires cache"]),
        (
            needing("gvk.required", {"group": "a.io", "version": "v1", "kind": "A"}),
            [],
            [ROUTE, "warn dependency...a.io/v1/A"],
        ),
        ([], requiring("op", "<1.1.0"), ["fail dependency...db.v1.0.0 requires op <1.1.0"]),
    ],
)
def test_pins_that_break_a_required_range_fail_and_other_dependencies_are_doubts(repo, own, others, expected):
    commit(repo, {"app.yaml": hooked(pinned_at("1.0.0"), pinned_at("1.0.0", "db"))})
    write(repo, {"app.yaml": hooked(pinned_at("1.1.0"), pinned_at("1.0.0", "db"))})
    catalog = package("op", entry("1.0.0"), entry("1.1.0", "1.0.0", properties=own))
    assert_found(judged(repo, catalog, package("db", entry("1.0.0", properties=others))), *expected)


def overlay(version):
    patch = f"- {{op: replace, path: /spec/startingCSV, value: op.v{version}}}"
    return {"resources": ["../../base"], "patches": [{"target": {"kind": "Subscription"}, "patch": patch}]}


@pytest.fixture
def overlays(repo):
    files = {
        "base/app.yaml": hooked(pinned_at("1.0.0")),
        "base/kustomization.yaml": {"resources": ["app.yaml"]},
        "clusters/dev/kustomization.yaml": overlay("1.2.0"),
        "clusters/prod/kustomization.yaml": overlay("1.0.0"),
        ".gitattributes": "base export-ignore\n",
    }
    commit(repo, files)
    return repo


def test_a_base_above_the_path_is_read_as_it_was_and_nothing_is_touched(overlays, monkeypatch):
    write(overlays, {"clusters/prod/kustomization.yaml": {"resources": ["../../base"]}})
    git("commit", "--all", "--message=Follow the base")
    write(overlays, {"base/app.yaml": hooked(pinned_at("1.1.0"))})
    before = contents(overlays)
    monkeypatch.chdir("clusters/prod")
    assert_found(judged(overlays, CHAIN), f"{ROUTE}...op.v1.0.0 -> op.v1.1.0")
    assert contents(overlays) == before


@pytest.mark.parametrize("path", [".", "sites", "sites/prod"])
def test_a_renamed_root_is_compared_with_what_it_was(overlays, path):
    shutil.move("clusters", "sites")
    write(overlays, {"sites/prod/kustomization.yaml": overlay("1.2.0")})
    assert_found(judged(overlays, CHAIN, path=path), f"{ROUTE}...compared with clusters/prod")


def test_a_new_root_is_a_first_install_unless_the_operator_was_elsewhere(overlays):
    write(
        overlays, {"db/app.yaml": hooked(pinned_at("1.0.0", "db")), "clusters/new/kustomization.yaml": overlay("2.0.0")}
    )
    found = judged(overlays, CHAIN, leaping("db", "1.0.0"))
    assert_found(found, "warn not-checked...taken for a first install", f"{ROUTE}...a first install of db.v1.0.0")


def test_a_file_that_was_broken_is_not_taken_for_a_new_operator(repo):
    commit(repo, {"app.yaml": "apiVersion: operators.coreos.com/v1alpha1\nkind: [\n"})
    write(repo, {"app.yaml": hooked(pinned_at("1.1.0"))})
    assert_found(judged(repo, CHAIN), "warn not-checked...did not build")


def test_a_base_in_a_submodule_is_read_at_the_commit_that_was_recorded(repo):
    write(repo, {"base/app.yaml": hooked(pinned_at("1.0.0")), "base/kustomization.yaml": {"resources": ["app.yaml"]}})
    for command in (["init"], ["add", "--all"], ["commit", "--message=First"]):
        git("-C", "base", *command)
    commit(repo, {"kustomization.yaml": {"resources": ["base"]}})
    write(repo, {"base/app.yaml": hooked(pinned_at("1.1.0"))})
    assert_found(judged(repo, CHAIN), f"{ROUTE}...op.v1.0.0 -> op.v1.1.0")


def test_a_partial_clone_is_not_filled_in(repo):
    commit(repo, {"app.yaml": hooked(pinned_at("1.0.0"))})
    commit(repo, {"app.yaml": hooked(pinned_at("1.1.0"))})
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", repo.as_uri(), "../partial")
    with pytest.raises(UsageError, match="without --filter"):
        judged(repo, CHAIN, path="../partial", base="HEAD~1")


def test_a_revision_that_cannot_be_read_is_bad_input(overlays, monkeypatch):
    for base, message in (
        ("nowhere", "no such commit"),
        ("--output=x", "not a git revision"),
        ("^HEAD", "not a git revision"),
        ("HEAD:base", "no such"),
    ):
        with pytest.raises(UsageError, match=message):
            judged(overlays, CHAIN, base=base)
    commit(overlays, {"note.txt": "more"})
    git("clone", "--depth=1", overlays.as_uri(), "../shallow")
    with pytest.raises(UsageError, match="the clone is shallow"):
        judged(overlays, CHAIN, path="../shallow", base="HEAD~1")
    monkeypatch.setenv("PATH", str(tool("kustomize").parent))
    with pytest.raises(UsageError, match="needs git"):
        judged(overlays, CHAIN)


def test_the_command_shows_a_fine_route_and_fails_on_another(overlays):
    flags = ["--catalog", write_catalog(overlays.parent / "catalog.yaml", CHAIN), "--base=HEAD"]
    images = [{"name": "wavegate", "newName": "example.com/wavegate"}]
    write(overlays, {"clusters/prod/kustomization.yaml": overlay("1.1.0")})
    for path in overlays.glob("clusters/*/kustomization.yaml"):
        path.write_text(path.read_text() + yaml.safe_dump({"images": images}))
    assert "op.v1.0.0 -> op.v1.1.0" in run(overlays, "lint", ".", *flags, "--fail-on-warn", code=0).stdout
    write(overlays, {"clusters/dev/kustomization.yaml": overlay("1.1.0")})
    findings = json.loads(run(overlays, "lint", ".", *flags, "--format=json", code=3).stdout)["findings"]
    assert [(each["name"], each["file"]) for each in findings if each["level"] == "fail"] == [
        ("downgrade", "clusters/dev/kustomization.yaml")
    ]
    assert "needs --catalog" in run(overlays, "lint", ".", "--base=HEAD", code=2).stderr


WITH_WIDGETS = package(
    "op", entry("1.0.0", properties=needing("gvk", {"group": "a.io", "version": "v1", "kind": "Widget"}))
)
LATER_WAVE = {"argocd.argoproj.io/sync-wave": "1"}
NO_DRY_RUN = {"argocd.argoproj.io/sync-options": "Replace=true,SkipDryRunOnMissingResource=true"}


def widget(annotations, api_version="a.io/v1"):
    return {"apiVersion": api_version, "kind": "Widget", "metadata": {"name": "w", "annotations": annotations}}


@pytest.mark.parametrize(
    ("operand", "lacking"),
    [
        (widget({}), 'sync-wave: "1" and argocd.argoproj.io/sync-options'),
        (widget(NO_DRY_RUN | {"argocd.argoproj.io/sync-wave": "-1"}), 'with argocd.argoproj.io/sync-wave: "1"'),
        (widget(LATER_WAVE), "with argocd.argoproj.io/sync-options"),
        (widget(LATER_WAVE | NO_DRY_RUN), ""),
        (widget(NO_DRY_RUN | {"argocd.argoproj.io/hook": "PostSync"}), ""),
        (widget({}, "b.io/v1"), ""),
    ],
)
def test_an_operand_must_wait_for_its_operator(repo, operand, lacking):
    write(repo, {"app.yaml": [*hooked(pinned_at("1.0.0")), operand]})
    assert_found(judged(repo, WITH_WIDGETS, base=""), *[f"fail early-operand: Widget w...{lacking}"] * bool(lacking))


def test_an_application_may_skip_the_dry_run_for_all_its_objects(repo):
    spec = {
        "source": {"repoURL": "own", "path": "app"},
        "syncPolicy": {"syncOptions": ["SkipDryRunOnMissingResource=true"]},
    }
    named = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}, "spec": spec}
    write(repo, {"app/all.yaml": [*hooked(pinned_at("1.0.0")), widget(LATER_WAVE)], "argocd/a.yaml": named})
    assert judged(repo, WITH_WIDGETS, base="") == []


def test_a_removed_subscription_leaves_its_operator_running_and_a_moved_one_is_not_removed(repo):
    commit(
        repo, {"a/app.yaml": hooked(pinned_at("1.0.0")), "b/app.yaml": hooked(pinned_at("1.0.0", "gone", source="old"))}
    )
    git("mv", "a", "c")
    git("rm", "-r", "b")
    catalog = write_catalog(repo.parent / "catalog.yaml", CHAIN)
    done = run(
        repo,
        "lint",
        ".",
        f"--catalog=main={catalog}",
        f"--catalog=old={catalog}",
        "--base=HEAD",
        "--format=json",
        code=0,
    )
    [warning] = json.loads(done.stdout)["warn"]
    assert warning["title"].endswith(": removed")
    assert warning["message"].startswith(
        "Subscription shop/gone is no longer in b, but OLM leaves its operator running"
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"spec": pinned_at("1.0.0", installPlanApproval="Automatic")["spec"]}, "OLM goes on to op.v2.0.0"),
        ({"metadata": {"name": "new", "namespace": "shop"}}, "was called op at HEAD"),
    ],
)
def test_a_change_that_leaves_the_pin_as_it_is(repo, change, expected):
    catalog = f"--catalog={write_catalog(repo.parent / 'c.yaml', CHAIN)}"
    commit(repo, {"a.yaml": hooked(pinned_at("1.0.0"))})
    write(repo, {"a.yaml": hooked(pinned_at("1.0.0") | change)})
    done = run(repo, "lint", ".", catalog, "--base=HEAD", "--fail-on-warn")
    assert (done.returncode > 0, expected in done.stdout) == (True, True)


def deployed_to(cluster, path):
    spec = {"source": {"repoURL": "https://git.example.com/gitops.git", "path": path}, "destination": {"name": cluster}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": path}, "spec": spec}


@pytest.mark.parametrize(
    ("needs", "other", "finding"),
    [
        (requiring("lib", ">=2.0.0"), [pinned_at("1.0.0", "lib")], "which lib.v1.0.0 does not meet"),
        (OWN_NAMESPACE, hooked(pinned_at("1.0.0", "lib")), "fail install-mode"),
        ((), hooked(subscriptions="op", step="false"), "fail hook-cannot-reach"),
    ],
    ids=["neighbour", "group", "hook"],
)
@pytest.mark.parametrize("cluster", ["east", "west"])
def test_another_root_bears_on_an_operator_only_in_the_same_cluster(repo, cluster, needs, other, finding):
    versions = entry("1.0.0"), entry("1.1.0", "1.0.0"), entry("1.2.0", "1.1.0", properties=needs)
    applications = [deployed_to("east", "a"), deployed_to(cluster, "b")]
    commit(repo, {"applications.yaml": applications, "a/all.yaml": pinned_at("1.0.0"), "b/all.yaml": other})
    write(repo, {"a/all.yaml": pinned_at("1.2.0")})
    found = judged(repo, package("op", *versions), chain("lib", "1.0.0", "2.0.0"))
    assert (finding in str(found), "passes through" in str(found)) == (cluster == "east", False), found
