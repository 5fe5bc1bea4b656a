"""`wavegate hook`, proved by what kustomize builds before and after."""

import json
import shutil
import subprocess

import pytest
import yaml

from tests.support.gitops import (
    WAVE,
    built,
    contents,
    group,
    init_folder,
    lint,
    narrow_group,
    overlay,
    run,
    subscription,
    write,
)
from wavegate.gitops.hooking.command import plan_hooks
from wavegate.gitops.model.hooks import root_of
from wavegate.gitops.model.repository import read

LINE = {"components": ["../wavegate"]}
EAGER = {"installPlanApproval": "Automatic", "startingCSV": None}
TWO = [group(), subscription(), subscription("gears")]


@pytest.fixture
def repository(tmp_path):
    top = tmp_path / "repository"
    init_folder(top / "wavegate")
    (top / ".git").mkdir()
    return top


def app(manifests, folder="app", **settings):
    return {f"{folder}/all.yaml": manifests, f"{folder}/kustomization.yaml": {"resources": ["all.yaml"], **settings}}


def above(*bases, folder="app", **settings):
    return {f"{folder}/kustomization.yaml": {"resources": [f"../{each}" for each in bases], **settings}}


def setting(name, path, value):
    operations = [{"op": "add", "path": path, "value": value}]
    return {"target": {"kind": "Subscription", "name": name}, "patch": json.dumps(operations)}


def hook(folder, *arguments, code=0):
    return run(folder, "hook", *arguments, code=code)


def sorted_out(folder):
    """What kustomize builds besides the hooks and their marks, and each hook's namespace, Subscription and wave."""
    others, hooks = [], []
    for each in yaml.safe_load_all(built(folder)):
        metadata = each["metadata"]
        notes = metadata.pop("annotations", {})
        if each["kind"] == "Job":
            name = each["spec"]["template"]["metadata"]["annotations"]["wavegate/subscription"]
            hooks.append(f"{metadata['namespace']}/{name} {notes[WAVE]}")
        elif metadata.get("labels", {}).get("app.kubernetes.io/name") != "wavegate":
            kept = {key: value for key, value in notes.items() if key not in ("wavegate/hooked", "wavegate/image")}
            others.append((each, {WAVE: "0"} | kept))
    return others, sorted(hooks)


BOTH = ["shop/gears 0", "shop/widgets 0"]
STRATEGIC = {"patch": yaml.safe_dump(subscription("gears", channel="fast"))}
MANUAL = [setting("gears", "/spec/installPlanApproval", "Manual"), setting("gears", "/spec/startingCSV", "g.v1.0.0")]
CASES = {
    "one": (app([group(), subscription()]), ["shop/widgets 0"]),
    "several": (app(TWO), BOTH),
    "beside-an-automatic-one": (app([group(), subscription(), subscription("gears", **EAGER)]), ["shop/widgets 0"]),
    "patches": (app(TWO, patches=[setting("widgets", "/spec/startingCSV", "widgets.v2.0.0"), STRATEGIC]), BOTH),
    "namespace-line": (
        app([group(namespace=None), subscription(namespace=None), subscription("gears", "old")], namespace="shop"),
        BOTH,
    ),
    "prefix-and-labels": (
        app(TWO, namePrefix="p-", labels=[{"pairs": {"team": "a"}}], commonAnnotations={"team": "a"}),
        ["shop/p-gears 0", "shop/p-widgets 0"],
    ),
    "waves-and-namespaces": (
        app(
            [
                narrow_group(wave=-3),
                narrow_group(namespace="mall"),
                subscription(wave=-2),
                subscription(namespace="mall", wave=4),
            ]
        ),
        ["mall/widgets 4", "shop/widgets -2"],
    ),
    "a-file-each": (
        app(group(), resources=["all.yaml", "./a.yaml", "more/b.json"])
        | {"app/a.yaml": subscription(), "app/more/b.json": json.dumps(subscription("gears"))},
        BOTH,
    ),
    "folder-name-in-use": (app(TWO) | {"app/gears/notes.txt": "kept"}, BOTH),
    "two-bases": (app(TWO[:2], "a") | app(TWO[2:], "b") | above("a", "b"), BOTH),
    "beside-bases": (
        app(TWO[:2], "a", **LINE)
        | app([group(namespace="b")], "b")
        | app(TWO[2:], resources=["../a", "../b", "all.yaml"]),
        BOTH,
    ),
    "manual-only-in-the-overlay": (
        app([group(), subscription(), subscription("gears", **EAGER)], "base") | above("base", patches=MANUAL),
        BOTH,
    ),
    "one-base-in-two-namespaces": (
        app([narrow_group(), *TWO[1:]], "base")
        | above("base", folder="a", namespace="a")
        | above("base", folder="b")
        | above("a", "b"),
        ["a/gears 0", "a/widgets 0", *BOTH],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_build_differs_only_by_the_hooks(repository, case):
    files, wanted = CASES[case]
    write(repository, files)
    before, _ = sorted_out(repository / "app")
    hook(repository, ".", "--write", "--fail-on-warn")
    assert sorted_out(repository / "app") == (before, wanted)
    assert lint(repository, images=True) == []
    after = contents(repository)
    assert "no pinned Manual Subscription lacks a hook" in hook(repository, ".", "--write").stderr
    assert contents(repository) == after


@pytest.mark.parametrize("case", ["several", "two-bases", "beside-bases", "manual-only-in-the-overlay"])
def test_a_line_that_kustomize_fails_on_gives_way(repository, case):
    files, wanted = CASES[case]
    write(repository, files)
    before, _ = sorted_out(repository / "app")
    write(repository, {"app/kustomization.yaml": files["app/kustomization.yaml"] | LINE})
    [message] = [each[-1] for each in lint(repository) if each[0] == "fail"]
    assert "run `wavegate hook . --write`" in message
    hook(repository, ".", "--write", "--fail-on-warn")
    assert sorted_out(repository / "app") == (before, wanted)
    assert lint(repository) == []


def test_one_subscription_costs_one_line_in_its_base(repository):
    write(repository, app(TWO[:2], "base") | {"live/kustomization.yaml": overlay()["kustomization.yaml"]})
    before = contents(repository)
    hook(repository, ".", "--write")
    line = before["base/kustomization.yaml"] + b"components:\n- ../wavegate\n"
    assert contents(repository) == before | {"base/kustomization.yaml": line}


@pytest.mark.parametrize("other", [{}, {"patches": MANUAL, **LINE}], ids=["automatic", "hooked-already"])
def test_an_overlay_gets_the_line_where_its_base_must_not(repository, other):
    base = [group(), subscription("gears", **({} if other else EAGER))]
    write(repository, app(base, "base") | above("base", patches=MANUAL) | above("base", folder="other", **other))
    before = built(repository / "other")
    hook(repository, ".", "--write", "--fail-on-warn")
    assert sorted_out(repository / "app")[1] == ["shop/gears 0"]
    assert built(repository / "other") == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_documents_move_byte_for_byte_and_the_diff_makes_the_same_files(repository, newline):
    first = "\ufeff# Licence.\n" + yaml.safe_dump(group())
    widgets = "---  # the first\n# Held back: café.\n" + yaml.safe_dump(subscription()) + "  # Ask first.\n\n"
    middle = "---\nkind:    ConfigMap   # odd spacing\napiVersion: 'v1'\nmetadata: {name: a}\n"
    gears = "---\n" + yaml.safe_dump(subscription("gears")).strip()
    own = "# Shop.\nresources:\n    - all.yaml  # all\n"
    files = {"app/all.yaml": first + widgets + middle + gears, "app/kustomization.yaml": own}
    write(repository, {name: text.replace("\n", newline) for name, text in files.items()})
    patched = shutil.copytree(repository, repository.with_name("patched"), ignore=shutil.ignore_patterns(".git"))
    before, _ = sorted_out(repository / "app")

    diff = hook(repository, "app").stdout
    assert contents(repository) == contents(patched)
    subprocess.run(["git", "apply", "-"], cwd=patched, input=diff.encode(), check=True, capture_output=True)
    hook(repository, "app", "--write")
    assert contents(repository) == contents(patched)

    inner = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
    inner += "resources:\n- subscription.yaml\ncomponents:\n- ../../wavegate\n"
    after = {
        "all.yaml": first + middle,
        "kustomization.yaml": own + "    - widgets\n    - gears\n",
        "widgets/subscription.yaml": widgets,
        "widgets/kustomization.yaml": inner,
        "gears/subscription.yaml": gears,
        "gears/kustomization.yaml": inner,
    }
    assert contents(repository / "app") == {name: text.replace("\n", newline).encode() for name, text in after.items()}
    assert sorted_out(repository / "app") == (before, BOTH)


def test_a_new_image_in_the_users_folder_reaches_every_hook(repository):
    write(repository, app(TWO))
    hook(repository, ".", "--write")
    run(repository, "init", "wavegate", "--image=mirror.example.com/gate:2", code=0)
    jobs = [each for each in yaml.safe_load_all(built(repository / "app")) if each["kind"] == "Job"]
    images = [each["spec"]["template"]["spec"]["containers"][0]["image"] for each in jobs]
    assert images == ["mirror.example.com/gate:2"] * 2


def test_what_needs_no_hook_or_is_outside_the_path_gets_none(repository):
    by_hand = subscription()
    by_hand["metadata"]["annotations"] = {"wavegate/ignore": "no-approver: approved by hand"}
    write(repository / "apps", app([by_hand], "a") | app([subscription(startingCSV=None), subscription("b", **EAGER)]))
    write(repository, app(TWO, "outside"))
    before = contents(repository)
    hook(repository, "apps", "--write", "--fail-on-warn")
    assert contents(repository) == before


def test_what_cannot_be_done_safely_is_left_alone_with_the_reason(repository):
    later = setting("gears", "/metadata/annotations", {WAVE: "3"})
    cases = {
        "wave": (app(TWO, patches=[later]), "in the Subscription's own file"),
        "no-namespace": (app([subscription(namespace=None)]), "give the Subscription a namespace"),
        "list": (app({"apiVersion": "v1", "kind": "List", "items": TWO}), "holds it in a list"),
        "odd-name": (app([*TWO, subscription("../up")]), "not a valid name"),
        "shared-file": (
            app(TWO) | {"kustomization.yaml": {"resources": ["app/all.yaml"]}},
            "kustomization.yaml also lists",
        ),
        "plain": ({"all.yaml": TWO}, "in no kustomization"),
    }
    for name, (files, _) in cases.items():
        write(repository / name, files)
    before = contents(repository)
    said = json.loads(hook(repository, ".", "--write", "--fail-on-warn", "--format=json", code=4).stdout)
    found = {each["title"].split("/")[0]: each["message"] for each in said["warn"]}
    assert {name: found.get(name) for name, (_, why) in cases.items() if why not in found.get(name, "")} == {}
    assert contents(repository) == before


def test_each_subscription_of_one_file_has_its_own_reason(repository):
    """adopt quotes it."""
    write(repository, {"base/all.yaml": [subscription("gears"), subscription()]})
    write(repository, {"base/kustomization.yaml": {"resources": ["all.yaml"]}})
    before = read(str(repository))
    unwanted, wanted = root_of(before.builds[0]).subscriptions
    (repository / "base/all.yaml").chmod(0o444)
    hooks = plan_hooks(before, str(repository / "wavegate"), before.top, lambda each: each.name == wanted.name)
    assert (hooks.why_none(unwanted), "is read-only" in hooks.why_none(wanted)) == ("", True)


def test_no_folder_is_added_that_a_generator_would_deploy(repository):
    template = {"metadata": {"name": "{{path.basename}}"}, "spec": {"source": {"repoURL": "own", "path": "{{path}}"}}}
    generator = {"git": {"directories": [{"path": "ops/*"}, {"path": "ops/*/*"}]}}
    spec = {"generators": [generator], "template": template}
    named = {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "a"}, "spec": spec}
    write(repository, app(TWO, "ops/shop") | {"set.yaml": named})
    before = contents(repository)
    assert "a new Application" in hook(repository, ".", "--write", "--fail-on-warn", code=4).stdout
    assert contents(repository) == before


def test_a_failing_line_stays_until_each_subscription_can_have_its_hook(repository):
    write(repository, app(TWO, "base") | above("base", **LINE))
    before = contents(repository)
    assert "belongs to the base base/kustomization.yaml" in hook(repository, "app", "--write").stdout
    assert contents(repository) == before


def test_bad_input_stops_it_before_any_write(repository):
    write(repository, app(TWO) | app("startingCSV: b\n  c: d\n", "broken"))
    init_folder(repository / "second")
    before = contents(repository)
    for arguments, complaint in (
        ([], "name one folder"),
        (["app/all.yaml"], "name one folder"),
        (["nowhere"], "no such folder"),
        (["app"], "(second, wavegate); choose one with --component"),
        (["app", "--component=wavegate/components/approve"], "not a folder that wavegate init wrote"),
        ([".", "--component=second"], "broken/all.yaml:2"),
    ):
        assert complaint in hook(repository, *arguments, "--write", code=2).stderr
    assert contents(repository) == before
    assert "+- ../../second" in hook(repository, "app", "--component=second", "--write", "--dry-run").stdout
    assert contents(repository) == before


def test_with_no_folder_from_init_it_says_to_run_that(tmp_path):
    write(tmp_path, app(TWO))
    assert "holds no folder that wavegate init wrote" in hook(tmp_path, ".", code=2).stderr
