"""`wavegate init`, and what kustomize builds from its folder."""

import errno
import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

import wavegate
from lab import ROOT
from lab.programs import program
from tests.support.gitops import built, contents, run, subscription, write
from wavegate.config import removed
from wavegate.config.settings import Settings
from wavegate.core.errors import RefusedError
from wavegate.gitops import init as command
from wavegate.steps.context import Report

NAME = "registry.example.com:5000/team/wavegate"
DIGEST = "sha256:" + "0" * 64
HEADING = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"


def init(folder, image=NAME, *flags, code=0):
    return run(folder, "init", "wavegate", "--image", image, *flags, code=code)


def app(folder, *more):
    own = {"resources": ["operator.yaml"], "components": ["../wavegate", *more]}
    write(folder / "app", {"operator.yaml": subscription(), "kustomization.yaml": own})
    return folder / "app"


def image_in(folder):
    [job] = [each for each in yaml.safe_load_all(built(app(folder))) if each["kind"] == "Job"]
    return job["spec"]["template"]["spec"]["containers"][0]["image"]


def last_release(folder, listed):
    """What `make components` wrote: other files in the same folders, and components that are gone."""
    paths = [
        "base/job.yaml",
        "internal/join-subscription/kustomization.yaml",
        "internal/copy-pin/kustomization.yaml",
        "components/inspect-plans/rbac.yaml",
        "components/steering-policy/policy.yaml",
        *(f"components/{name}/kustomization.yaml" for name in ("approve", *removed.COMPONENTS)),
    ]
    own = f"{HEADING}components:\n{listed}images:\n  - name: wavegate\n    newName: {NAME}\n"
    write(folder / "wavegate", dict.fromkeys(paths, "old: true\n") | {"kustomization.yaml": own})


def test_it_says_what_to_do_next_with_paths_that_exist(tmp_path):
    done = run(tmp_path, "init", "platform/hook", "--image", NAME, code=0)
    paths = re.findall(r"platform/hook/\S+", done.stdout)
    assert len(set(paths)) == 5
    assert all((tmp_path / each).exists() for each in paths)
    assert "components: [../hook]" in done.stdout
    assert not re.search("step|replan|steer", done.stdout + done.stderr, re.IGNORECASE)
    assert done.stderr.endswith(f"done: wrote {len(contents(tmp_path))} files in platform/hook\n")
    assert built(tmp_path / "platform/hook/cluster") == built(ROOT / "kustomize/cluster")


def test_each_rerun_names_the_image_as_given(tmp_path):
    init(tmp_path)
    first = contents(tmp_path / "wavegate")
    for image in (f"{NAME}:1.10", f"other:2@{DIGEST}", f"{NAME}@{DIGEST}"):
        init(tmp_path, image)
        assert image_in(tmp_path) == image
    init(tmp_path)
    assert image_in(tmp_path) == f"{NAME}:{wavegate.__version__}"
    assert contents(tmp_path / "wavegate") == first


def test_a_rerun_writes_only_what_differs(tmp_path):
    init(tmp_path)
    times = {each: each.stat().st_mtime_ns for each in tmp_path.rglob("*")}
    assert init(tmp_path).stderr.endswith("done: wavegate is up to date\n")
    assert {each: each.stat().st_mtime_ns for each in tmp_path.rglob("*")} == times
    write(tmp_path / "wavegate", {"base/job.yaml": "edited", "mine.yaml": "mine", "components/mine/a.yaml": "mine"})
    result = json.loads(init(tmp_path, NAME, "--format=json").stdout)
    assert (result["written"], result["deleted"]) == (["wavegate/base/job.yaml"], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "images:\r\n- name: other  # first\r\n  newTag: '1'\r\n- name: wavegate\r\n  newName: \"old\"  # ours",
            "images:\r\n- name: other  # first\r\n  newTag: '1'\r\n- name: wavegate\r\n  newName: \"new\"  # ours\r\n"
            "  newTag: v2\r\n",
        ),
        (
            f"images:\n- digest: {DIGEST}\n  name: wavegate\n  newName: old\n\n# mine\npatches: []\n",
            "images:\n- name: wavegate\n  newName: new\n  newTag: v2\n\n# mine\npatches: []\n",
        ),
        (
            f"images: [{{name: wavegate, digest: '{DIGEST}'}}]\n",
            "images: [{name: wavegate, newName: new, newTag: v2}]\n",
        ),
        ("patches: []\n", "patches: []\nimages:\n  - name: wavegate\n    newName: new\n    newTag: v2\n"),
    ],
)
def test_the_users_edits_stay_byte_for_byte(tmp_path, before, after):
    init(tmp_path)
    opening = f"# Ours.\n{HEADING}components: [ components/approve ]\n".replace(
        "\n", "\r\n" if "\r" in before else "\n"
    )
    write(tmp_path, {"wavegate/kustomization.yaml": opening + before})
    init(tmp_path, "new:v2")
    assert (tmp_path / "wavegate/kustomization.yaml").read_bytes().decode() == opening + after


@pytest.mark.parametrize(
    "listed",
    [
        "  - components/approve\n  - components/inspect-plans\n",
        "  - components/approve-live\n  - ./components/steer/\n  - components/replan\n",
    ],
)
def test_it_upgrades_the_last_releases_folder(tmp_path, listed):
    last_release(tmp_path / "old", listed)
    assert "delete --ignore-not-found validatingadmissionpolicy" in init(tmp_path / "old").stdout
    init(tmp_path)
    old, fresh = contents(tmp_path / "old/wavegate"), contents(tmp_path / "wavegate")
    assert fresh.pop("kustomization.yaml").endswith(old.pop("kustomization.yaml"))
    assert dict(old.items() - fresh.items()).keys() == {
        f"components/{name}/kustomization.yaml" for name in removed.COMPONENTS
    }
    assert fresh.keys() <= old.keys()
    assert not (tmp_path / "old/wavegate/internal/copy-pin").exists()
    assert built(app(tmp_path / "old")) == built(app(tmp_path))
    assert "up to date" in init(tmp_path / "old").stderr


def test_a_build_that_lists_a_removed_component_fails_with_its_step(tmp_path):
    last_release(tmp_path, "  - components/approve\n")
    init(tmp_path)
    for name, step in removed.COMPONENTS.items():
        folder = app(tmp_path, f"../wavegate/components/{name}")
        done = subprocess.run([program("kubectl"), "kustomize", folder], capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout) == (1, "")
        assert f"The component {name} has been removed; {step}" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["new"], 2, "name one folder and the image"),
        (["--image", NAME], 2, "name one folder and the image"),
        (["a", "b", "--image", NAME], 2, "name one folder and the image"),
        (["new", "--image", "https://registry.example.com/wavegate"], 2, "is not an image"),
        (["theirs", "--image", NAME], 3, "theirs holds kustomization.yaml, and is not wavegate's"),
        (["theirs/kustomization.yaml", "--image", NAME], 3, "cannot be made"),
        ([ROOT / "kustomize", "--image", NAME], 2, "is wavegate's own"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, code, cause):
    write(tmp_path, {"theirs/kustomization.yaml": "resources: []"})
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    assert cause in run(tmp_path, "init", *arguments, code=code).stderr
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


def test_a_broken_kustomization_or_a_link_stops_the_whole_upgrade(tmp_path):
    last_release(tmp_path, "  - [\n")
    before = contents(tmp_path)
    assert "wavegate/kustomization.yaml" in init(tmp_path, code=2).stderr
    assert contents(tmp_path) == before

    last_release(tmp_path, "  - components/approve\n")
    shutil.move(tmp_path / "wavegate/base", tmp_path / "outside")
    (tmp_path / "wavegate/base").symlink_to("../outside")
    before = contents(tmp_path)
    assert "is behind a link" in init(tmp_path, code=3).stderr
    assert contents(tmp_path) == before


def test_a_failed_write_leaves_no_file(tmp_path, monkeypatch):
    replace = os.replace

    def failing(source, target):
        if target.endswith("role.yaml"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    # A write asks the process to finish regardless of signals, which must not outlast this test.
    monkeypatch.setattr("wavegate.core.signals.finish_regardless", lambda: None)
    with pytest.raises(RefusedError, match=r"unchanged.*No space left"):
        command.run(Settings({"folder": (str(tmp_path),), "image": NAME}), Report())
    assert list(tmp_path.iterdir()) == []
