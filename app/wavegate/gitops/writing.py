"""Shows edits as a diff, or makes them: all of them, or none.

Each file is replaced by one rename, so it is whole at every moment. Several renames cannot be made one, so a journal
holds each file's old and new content until the last is done. By it, the next run takes back what a killed one began.
"""

import contextlib
import difflib
import errno
import fcntl
import json
import os
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wavegate.core import signals
from wavegate.core.errors import Interruption, RefusedError, WavegateError
from wavegate.core.results import Level, Result
from wavegate.gitops.editing import lines_of
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Edits,
    canonical,
    checkout_of,
    folder_of,
    is_within,
    kustomization_in,
)
from wavegate.steps.context import Report

# Beside the file, as a rename cannot leave its file system. git lists nothing named .git, nor a folder with no more
# than that in it, so it sees no stage at any moment.
_STAGE = os.path.join(".wavegate-writing", ".git")
_STAGED, _JOURNAL = "wavegate-", "wavegate-journal"


class _Change(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None


def diff(edits: Edits, top: str) -> str:
    """Return a unified diff from the disk to the edits, which `git apply` or `patch -p1` takes in `top`."""
    lines: list[str] = []
    for path, new in edits.items():
        old = _read(path)
        name = os.path.relpath(path, top)
        # The tab tells patch where the name ends.
        label = "{}/{}" + "\t" * (" " in name) if name.isprintable() else '"{}/{}"'
        name = name if name.isprintable() else _escaped(name)
        labels = (
            os.devnull if old is None else label.format("a", name),
            os.devnull if new is None else label.format("b", name),
        )
        lines += difflib.unified_diff(lines_of((old or b"").decode()), lines_of((new or b"").decode()), *labels)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _escaped(name: str) -> str:
    """As git quotes a name."""
    return "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name)
    )


def why_not_to_edit(path: str, top: str) -> str:
    """Continue a sentence that starts with the file. Empty if nothing speaks against replacing it."""
    if not os.path.exists(path):
        return ""
    if is_within(path, top) and (inner := checkout_of(path)) != top and os.path.exists(os.path.join(inner, ".git")):
        return f"is in the submodule {inner}, where it must be changed and committed first"
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return "is a link"
    if status.st_nlink > 1:
        return "has a hard link, which would keep the old content"
    return "" if status.st_mode & 0o222 else "is read-only"


@contextlib.contextmanager
def recovered(top: str, report: Report, *, will_write: bool) -> Iterator[None]:
    """Deal with what a killed run left below `top`, before its files are read. A run that only reads only warns."""
    with contextlib.ExitStack() as stack:
        if will_write:
            _wait_for_other_runs(top, stack)
        put_back = _recover(top, report, will_write=will_write)
        note = f"first put back {_names(put_back)}, which a stopped run had changed"
        if put_back:
            report.summaries.append(note)
        try:
            yield
        except (WavegateError, Interruption) as error:
            if put_back:
                error.args = (f"{note}; then {error}",)
            raise


def write(edits: Edits) -> None:
    """Make every edit. Otherwise undo them, and raise an error that says which files are changed, if any."""
    if not edits:
        return
    changes: list[_Change] = []
    new_folders = sorted({folder for path in edits for folder in _missing_above(path)})
    try:
        try:
            for folder in new_folders:
                os.mkdir(folder)
            planned = [_Change(path, _read(path), edits[path], _mode_for(path)) for path in _in_order(edits)]
            _write_journal(planned)
            changes = planned
            _make(changes)
        finally:
            signals.finish_regardless()
    except (OSError, Interruption) as error:
        if not (state := _undo(changes)):
            _clear(map(folder_of, edits))
            for folder in reversed(new_folders):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
            state = "the repository is unchanged"
        if isinstance(error, Interruption):
            raise Interruption(f"{error}; {state}", error.exit_code) from error
        raise RefusedError(
            f"{state}, as its files cannot be written: {error.strerror}; correct that and run this again"
        ) from error
    _clear(map(folder_of, edits))


def _missing_above(path: str) -> Iterator[str]:
    while not os.path.lexists(path := folder_of(path)):
        yield path


def _in_order(edits: Edits) -> list[str]:
    """A file is there before a kustomization lists it, and until none does.

    So no step builds without an object. One that moves out of a file that stays is briefly in both, which fails.
    """
    return sorted(
        edits,
        key=lambda path: (os.path.exists(path), edits[path] is None, os.path.basename(path) not in KUSTOMIZATIONS),
    )


def _mode_for(path: str) -> int | None:
    like = path if os.path.exists(path) else kustomization_in(folder_of(path))
    return stat.S_IMODE(os.stat(like).st_mode) if like else None


def _make(changes: list[_Change]) -> None:
    # All are staged first, so that a full disk shows before any file has changed.
    staged = {
        each.path: _stage(folder_of(each.path), _STAGED + os.urandom(8).hex(), each.new, each.mode)
        for each in changes
        if each.new is not None
    }
    for path, stage in staged.items():
        # Only root may give a file away, and anyone else's stays their own.
        with contextlib.suppress(PermissionError):
            like = os.stat(path if os.path.exists(path) else folder_of(path))
            os.chown(stage, like.st_uid, like.st_gid)
    for each in changes:
        if each.new is None:
            os.unlink(each.path)
        else:
            os.replace(staged[each.path], each.path)
        _sync(folder_of(each.path))


def _undo(changes: list[_Change]) -> str:
    """Put the old files back. If that fails, say which are still changed."""
    with contextlib.suppress(OSError):
        _make([each._replace(old=each.new, new=each.old) for each in reversed(changes) if _read(each.path) == each.new])
        return ""
    try:
        changed = [each.path for each in changes if _read(each.path) != each.old]
    except OSError:
        return f"the repository may be left with changes to {_names(each.path for each in changes)}"
    return f"the repository is left with changes to {_names(changed)} and to no other file" if changed else ""


def _wait_for_other_runs(top: str, stack: contextlib.ExitStack) -> None:
    """The journal of a run that is still writing looks like a killed one's."""
    # Some network file systems cannot lock a folder, which is no reason to write nothing there.
    with contextlib.suppress(OSError):
        descriptor = os.open(top, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _recover(top: str, report: Report, *, will_write: bool) -> list[str]:
    """Return the files that were put back."""
    folders, put_back = list(_folders_with_a_stage(top)), []
    for folder in folders:
        try:
            changes = _read_journal(folder, top)
            now = {each.path: _read(each.path) for each in changes}
        except OSError as error:
            raise RefusedError(
                f"what a stopped run left in {folder} cannot be read: {error.strerror}; correct that and run this again"
            ) from error
        made = [each.path for each in changes if now[each.path] == each.new]
        edited = [each.path for each in changes if now[each.path] not in (each.old, each.new)]
        if len(made) == len(changes) or not (made or edited):
            continue
        if edited or not will_write:
            advice = f"{_names(edited)} changed since, so check them" if edited else "--write starts it afresh"
            message = f"a run was stopped in its change to {_names(now)}; {advice}"
            report.results.append(Result(Level.WARN, f"{folder}: left unfinished", message))
        elif state := _undo(changes):
            raise RefusedError(
                f"{state}, as a stopped run's files cannot be put back; make them writable and run this again"
            )
        else:
            put_back += made
    if will_write:
        _clear(folders)
    return put_back


def _folders_with_a_stage(top: str) -> Iterator[str]:
    for folder, inner, _ in os.walk(top):
        if ".git" in inner:
            inner.remove(".git")
        if os.path.dirname(_STAGE) in inner and not _has_linked_stage(folder):
            yield canonical(folder)


def _has_linked_stage(folder: str) -> bool:
    """A repository can hold a link of that name, which may lead anywhere."""
    return any(os.path.islink(os.path.join(folder, each)) for each in (os.path.dirname(_STAGE), _STAGE))


def _write_journal(changes: list[_Change]) -> None:
    folder = folder_of(changes[0].path)
    # Latin-1 gives every byte a character.
    rows = [each._replace(path=os.path.relpath(each.path, folder)) for each in changes]
    journal = _stage(folder, _JOURNAL, json.dumps(rows, default=lambda data: data.decode("latin-1")).encode(), None)
    stage = folder_of(journal)
    for each in (stage, folder_of(stage), folder):
        _sync(each)


def _read_journal(folder: str, top: str) -> list[_Change]:
    try:
        rows = json.loads(_read(os.path.join(folder, _STAGE, _JOURNAL)) or b"")
    except ValueError:
        # No file is changed until the journal is whole.
        return []
    changes = []
    for name, old, new, mode in rows:
        if not is_within(path := canonical(os.path.join(folder, name)), top):
            raise RefusedError(f"a run was stopped in a change that includes {path}; name a folder that holds that too")
        old, new = (None if text is None else text.encode("latin-1") for text in (old, new))
        changes.append(_Change(path, old, new, mode))
    return changes


def _stage(folder: str, name: str, data: bytes, mode: int | None) -> str:
    stage = os.path.join(folder, _STAGE)
    if _has_linked_stage(folder):
        raise OSError(errno.EEXIST, f"{os.path.dirname(stage)} is in the way")
    for each in (os.path.dirname(stage), stage):
        with contextlib.suppress(FileExistsError):
            # The journal quotes files that others may not be allowed to read.
            os.mkdir(each, 0o700 if each == stage else 0o777)
    with open(path := os.path.join(stage, name), "xb") as file:
        file.write(data)
        file.flush()
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    return path


def _clear(folders: Iterable[str]) -> None:
    """What cannot be removed does no harm, and the next run tries again."""
    for folder in dict.fromkeys(folders):
        if _has_linked_stage(folder):
            continue
        stage = os.path.join(folder, _STAGE)
        with contextlib.suppress(OSError):
            for name in os.listdir(stage):
                if name.startswith(_STAGED):
                    os.unlink(os.path.join(stage, name))
            os.rmdir(stage)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(stage))


def _sync(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Not every file system can sync a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def _names(paths: Iterable[str]) -> str:
    return ", ".join(sorted(paths))
