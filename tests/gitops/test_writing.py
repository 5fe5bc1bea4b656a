"""`bump --write` and `migrate --write`, killed, stopped and failed at each step of their writing."""

import fcntl
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab.processes import eventually, inherited
from tests.support.catalogs import leaping, write_catalog
from tests.support.command import PROGRAM
from tests.support.gitops import (
    APPROVE,
    built,
    contents,
    group,
    hooked,
    pinned_at,
    programs,
    run,
    script_job,
    subscription,
    write,
)
from wavegate.core.errors import RefusedError
from wavegate.gitops import writing

# The command, with a fault at the Nth of the named calls and, for an error that lasts, at each one after it.
FAULTY = """
import errno, os, signal, sys
from wavegate.__main__ import main

fault, names, nth = sys.argv[1].rstrip("+"), sys.argv[2].split(), int(sys.argv[3])
lasts, seen = sys.argv[1].endswith("+"), 0
del sys.argv[1:4]

def faulty(call):
    def instead(*arguments, **options):
        global seen
        if sys._getframe(1).f_globals["__name__"] != "wavegate.gitops.writing":
            return call(*arguments, **options)
        seen += 1
        if seen == nth or (lasts and seen > nth):
            if not fault.startswith("SIG"):
                raise OSError(getattr(errno, fault), os.strerror(getattr(errno, fault)))
            os.kill(os.getpid(), getattr(signal, fault))
        return call(*arguments, **options)
    return instead

for name in names:
    setattr(os, name, faulty(getattr(os, name)))
main()
"""


class Case:
    """A repository, the command that changes several of its files, and the files before and after."""

    def __init__(self, folder, files, *arguments):
        self.folder, self.original, self.arguments = folder / "repository", folder / "original", arguments
        write(self.original, files)
        for path in self.original.rglob("*.yaml"):
            path.chmod(0o640)
        self.reset()
        self.git("init", "-q", f"--separate-git-dir={folder / 'git'}")
        self.git("add", "-A")
        self.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start")
        shutil.copy(self.folder / ".git", self.original)
        self.old = self.files()
        self.run("--write")
        self.new = self.files()
        self.reset()

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.folder, env=inherited(), text=True)

    def run(self, *flags, code=0):
        return run(self.folder, *self.arguments, *flags, code=code)

    def faulty(self, fault, calls, nth, hangup="default"):
        # Either way, as the tests themselves may be under nohup.
        command = ["env", f"--{hangup}-signal=HUP", sys.executable, "-c", FAULTY, fault, calls, str(nth)]
        return subprocess.run(
            [*command, *self.arguments, "--write", "--format=json"],
            cwd=self.folder,
            env=inherited() | programs(),
            capture_output=True,
            text=True,
        )

    def each_fault(self, fault, calls):
        """Yield the run with the fault at each call in turn, until one gets through."""
        for nth in itertools.count(1):
            self.reset()
            done = self.faulty(fault, calls, nth)
            if done.returncode == 0:
                assert nth > 1
                assert self.files() == self.new
                return
            yield done

    def files(self):
        """All that `git add -A` would see, each with its mode."""
        names = self.git("ls-files", "--cached", "--others").splitlines()
        paths = {name: self.folder / name for name in names if (self.folder / name).exists()}
        return {name: (path.read_bytes(), path.stat().st_mode) for name, path in paths.items()}

    def changed(self):
        """Also checks that each file is whole, and that there is no other."""
        now = self.files()
        names = sorted({*now, *self.old})
        assert [name for name in names if now.get(name) not in (self.old.get(name), self.new.get(name))] == []
        return [name for name in names if now.get(name) != self.old.get(name)]

    def leftovers(self):
        return list(self.folder.rglob(".wavegate*"))

    def kill_half_way(self):
        assert self.faulty("SIGKILL", "replace", 2).returncode == -signal.SIGKILL
        [name] = self.changed()
        return name


@pytest.fixture
def bump(tmp_path):
    """The pin is in one folder, and the hook's copy of it in another."""
    own, pinned, *hook = hooked(pinned_at("1.0.0"), expect="op.v1.0.0")
    write_catalog(tmp_path / "catalog.yaml", leaping("op", "1.0.0", "1.1.0"))
    files = {
        "app/a/operator.yaml": [own, pinned],
        "app/b/hook.yaml": hook,
        "app/kustomization.yaml": {"resources": ["a/operator.yaml", "b/hook.yaml"]},
    }
    return Case(tmp_path, files, "bump", ".", "--catalog", tmp_path / "catalog.yaml")


@pytest.fixture
def migrate(tmp_path):
    """Two files are made in a new folder, one is edited and two are deleted."""
    files = {
        "app/operator.yaml": [group(), subscription("gears", "depot", installPlanApproval="Automatic")],
        "app/widgets.yaml": subscription(),
        "app/approver.yaml": script_job(),
        "app/kustomization.yaml": {"resources": ["operator.yaml", "widgets.yaml", "approver.yaml"]},
    }
    flags = ("--other-scripts", "--image=example.com/wavegate:1", f"--component={APPROVE}")
    case = Case(tmp_path, files, "migrate", ".", *flags)
    assert case.new.keys() - case.old.keys() == {"app/widgets/kustomization.yaml", "app/widgets/subscription.yaml"}
    assert case.old.keys() - case.new.keys() == {"app/approver.yaml", "app/widgets.yaml"}
    return case


@pytest.fixture(params=["bump", "migrate"])
def case(request):
    return request.getfixturevalue(request.param)


def test_a_kill_leaves_whole_files_that_build_and_a_rerun_finishes(case):
    for done in case.each_fault("SIGKILL", "replace unlink rmdir"):
        assert done.returncode == -signal.SIGKILL
        case.changed()
        built(case.folder / "app")
        case.run("--write")
        assert (case.files(), case.leftovers()) == (case.new, [])


def test_an_error_that_lasts_is_reported_with_the_files_that_stay_changed(case):
    for done in case.each_fault("EIO+", "replace"):
        changed = ", ".join(case.changed())
        # A new file is taken back with no rename.
        said = f"changes to {changed} and to no other file" if changed else "the repository is unchanged"
        assert (done.returncode, json.loads(done.stdout)["written"]) == (3, False)
        assert said in done.stderr
        case.run("--write")
        assert (case.files(), case.leftovers()) == (case.new, [])


def test_a_failed_sync_is_undone(bump):
    for done in bump.each_fault("ENOSPC", "fsync"):
        assert "unchanged, as its files cannot be written: No space left on device" in done.stderr
        assert (bump.changed(), bump.leftovers()) == ([], [])


def test_a_failed_write_leaves_no_new_folder(migrate):
    for done in migrate.each_fault("ENOSPC", "mkdir"):
        assert "the repository is unchanged" in done.stderr
        assert not (migrate.folder / "app/widgets").exists()


def test_a_deleted_file_comes_back_with_its_mode(migrate):
    *_, last = (migrate.files() for _ in migrate.each_fault("EIO", "fsync"))
    assert last == migrate.old


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_undoes_the_write(case, number):
    done = case.faulty(number.name, "replace", 2)
    assert (done.returncode, json.loads(done.stdout)["written"]) == (128 + number, False)
    assert f"stopped by {number.name}; the repository is unchanged" in done.stderr
    assert (case.changed(), case.leftovers()) == ([], [])


def test_a_signal_after_the_last_file_is_too_late(bump):
    done = bump.faulty("SIGTERM", "rmdir", 1)
    assert (done.returncode, json.loads(done.stdout)["written"]) == (0, True)
    assert (bump.files(), bump.leftovers()) == (bump.new, [])


def test_under_nohup_a_closed_terminal_stops_nothing(bump):
    assert bump.faulty("SIGHUP", "replace", 2, hangup="ignore").returncode == 0
    assert bump.files() == bump.new


def test_a_run_that_only_reads_warns_of_a_killed_one(case):
    name = case.kill_half_way()
    assert "a run was stopped in its change to app/" in case.run().stderr
    assert case.changed() == [name]
    assert f"first put back {name}, which a stopped run had changed" in case.run("--write").stderr


def test_a_rerun_that_fails_says_what_it_put_back(bump):
    name = bump.kill_half_way()
    assert f"first put back {name}" in bump.run("--write", "--only=other", code=2).stderr
    assert bump.changed() == []


def test_a_rerun_that_cannot_put_files_back_leaves_that_to_the_next(bump):
    name = bump.kill_half_way()
    assert f"changes to {name} and to no other file" in bump.faulty("EIO+", "replace", 1).stderr
    bump.run("--write")
    assert bump.files() == bump.new


def test_a_file_that_was_edited_after_the_kill_is_not_put_back(bump):
    name = bump.kill_half_way()
    with (bump.folder / name).open("a") as file:
        file.write("# Mine.\n")
    before = bump.files()
    assert f"{name} changed since" in bump.run("--write", "--fail-on-warn", code=4).stderr
    assert (bump.files(), bump.leftovers()) == (before, [])


def test_outside_git_only_files_below_the_path_are_put_back(bump):
    (bump.folder / ".git").unlink()
    bump.faulty("SIGKILL", "replace", 2)
    narrow = run(bump.folder, "bump", "app/a", *bump.arguments[2:], "--write", code=3)
    assert "includes app/b/hook.yaml" in narrow.stderr
    bump.run("--write")
    shutil.copy(bump.original / ".git", bump.folder)
    assert (bump.files(), bump.leftovers()) == (bump.new, [])


def test_a_run_waits_for_another_that_is_writing(bump):
    name = bump.kill_half_way()
    other = os.open(bump.folder, os.O_RDONLY)
    fcntl.flock(other, fcntl.LOCK_EX)
    with subprocess.Popen(
        [PROGRAM, *bump.arguments, "--write"], cwd=bump.folder, env=inherited() | programs()
    ) as process:

        def is_waiting():
            with Path("/proc/locks").open() as locks:
                return any("->" in line and f" {process.pid} " in line for line in locks)

        try:
            eventually(lambda: is_waiting() or process.poll() is not None, "the run to wait")
            assert bump.changed() == [name]
        finally:
            os.close(other)
    assert bump.files() == bump.new


def test_a_link_in_the_stages_place_is_not_followed(bump, tmp_path):
    write(tmp_path, {"elsewhere/.git/wavegate-notes": "mine"})
    (bump.folder / "app/b/.wavegate-writing").symlink_to(tmp_path / "elsewhere")
    assert "is in the way" in bump.run("--write", code=3).stderr
    assert contents(tmp_path / "elsewhere") == {".git/wavegate-notes": b"mine"}


def test_a_folder_that_cannot_be_made_leaves_everything_as_it_was(tmp_path):
    write(tmp_path, {"changed": "old", "deleted": "old"})
    edits = {"changed": b"new", "deleted": None, "added": b"new", "a/new/one": b"new", "changed/below/it": b"new"}
    with pytest.raises(RefusedError, match="cannot be written"):
        writing.write({str(tmp_path / name): data for name, data in edits.items()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"changed": "old", "deleted": "old"}
