"""A repository as it was at a git revision, copied out without touching the work tree or the index."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import IO, NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.gitops.model.files import FileView, canonical, folder_of, is_within
from wavegate.gitops.model.programs import GIT_LOCATIONS

_LINK, _SUBMODULE = "120000", "160000"
# A partial clone would otherwise download what it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class _TreeEntry(NamedTuple):
    mode: str
    object_name: str
    path: str


@contextlib.contextmanager
def copied(path: str, ref: str) -> Iterator[FileView]:
    """Copy all of the git repository that holds the path, as a kustomization's bases may be anywhere in it."""
    if ref.startswith(("-", "^")) or not ref.isprintable():
        raise UsageError(f"--base {ref!r}: not a git revision; give a branch, a tag or a commit")
    real = os.path.realpath(path)
    folder = real if os.path.isdir(real) else folder_of(real)
    top = os.path.realpath(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    commit = _commit(top, ref)
    with tempfile.TemporaryDirectory(prefix="wavegate-") as temporary:
        copy = os.path.realpath(temporary)
        try:
            _copy(top, commit, copy)
        except UsageError as error:
            raise UsageError(
                f"{error}; a clone made with --filter lacks old files, so clone without --filter"
            ) from error
        except OSError as error:
            raise UsageError(f"--base {ref}: cannot be copied to a temporary folder: {error.strerror}") from error
        yield FileView(top, copy)


def _commit(top: str, ref: str) -> str:
    try:
        return _git(top, "rev-parse", "--verify", f"{ref}^{{commit}}").strip()
    except UsageError as error:
        is_shallow = _git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
        fix = "the clone is shallow, so fetch it first" if is_shallow else "check its name, or fetch it first"
        raise UsageError(f"--base {ref}: git has no such commit in {top}; {fix}") from error


def _copy(top: str, commit: str, copy: str) -> None:
    """`git archive` would leave out what is marked export-ignore, and a checkout would run the repository's filters."""
    entries = _entries(top, commit)
    blobs = [each for each in entries if each.mode != _SUBMODULE]
    links = {}
    with tempfile.TemporaryFile() as contents:
        _git(top, "cat-file", "--batch", given="".join(f"{each.object_name}\n" for each in blobs), output=contents)
        contents.seek(0)
        for each in blobs:
            size = contents.readline().split()[-1]
            if not size.isdigit():
                raise UsageError(f"--base: the clone lacks {each.path} at that revision")
            data = contents.read(int(size) + 1)[:-1]
            target = os.path.join(copy, each.path)
            os.makedirs(folder_of(target), exist_ok=True)
            if each.mode == _LINK:
                links[target] = os.fsdecode(data)
            else:
                with open(target, "wb") as file:
                    file.write(data)
    for each in entries:
        # One that is not at hand fails the builds that use it.
        if each.mode == _SUBMODULE and os.path.exists(os.path.join(top, each.path, ".git")):
            with contextlib.suppress(UsageError):
                _copy(os.path.join(top, each.path), each.object_name, os.path.join(copy, each.path))
    # Last, so that nothing is written through one. One that leads outside would show today's files as the old ones.
    for link, destination in links.items():
        if is_within(os.path.join(folder_of(link), destination), copy):
            os.symlink(destination, link)


def _entries(top: str, commit: str) -> list[_TreeEntry]:
    found = []
    for line in _git(top, "ls-tree", "-r", "-z", "--long", "--full-tree", commit).split("\0")[:-1]:
        details, _, path = line.partition("\t")
        mode, _, object_name, size = details.split()
        is_too_large = size.isdecimal() and int(size) > inputs.MAX_BYTES
        if not is_too_large and not {"", os.pardir} & set(path.split("/")):
            found.append(_TreeEntry(mode, object_name, path))
    return found


def _git(folder: str, *arguments: str, given: str = "", output: IO[bytes] | int = subprocess.PIPE) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in GIT_LOCATIONS} | _OFFLINE
    command = ["git", "-C", folder, *arguments]
    try:
        done = subprocess.run(
            command, input=given.encode(), stdout=output, stderr=subprocess.PIPE, env=environment, check=False
        )
    except OSError as error:
        raise UsageError(f"--base needs git, which cannot be run here ({error.strerror}); install it") from error
    if done.returncode:
        raise UsageError(f"--base: git cannot read {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout or b"")


def has_commits(top: str) -> bool:
    return bool(_git(top, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"))


def uncommitted(top: str) -> list[str]:
    """List the files of a work tree that differ from HEAD, new ones too."""
    status = _git(top, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return [canonical(os.path.join(top, line[3:])) for line in status.split("\0")[:-1]]
