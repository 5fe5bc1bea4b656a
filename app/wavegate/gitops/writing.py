"""Shows edits as a diff, or makes them: all of them, or none."""

import contextlib
import difflib
import os
import shutil
import tempfile

from wavegate.gitops.editing import EditError, lines_of
from wavegate.gitops.model.files import Edits, Files, folder_of


def diff(edits: Edits, files: Files, top: str) -> str:
    """Return a unified diff from `files` to the edits, which `git apply` or `patch -p1` takes in `top`."""
    lines: list[str] = []
    for path, new in edits.items():
        old = files.read(path) if os.path.exists(path) else None
        name = os.path.relpath(path, top)
        if " " in name:
            # The tab tells patch where the name ends.
            name += "\t"
        labels = (os.devnull if old is None else f"a/{name}", os.devnull if new is None else f"b/{name}")
        lines += difflib.unified_diff(lines_of((old or b"").decode()), lines_of((new or b"").decode()), *labels)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def write(edits: Edits) -> None:
    """Make every edit, or raise EditError and make none. The old files are only moved aside until all is in place."""
    if not edits:
        return
    model = next(iter(edits))
    try:
        with (
            tempfile.TemporaryDirectory(prefix=".wavegate-", dir=folder_of(model)) as stage,
            contextlib.ExitStack() as undo,
        ):
            for number, (path, data) in enumerate(edits.items()):
                if data is not None:
                    with open(staged := os.path.join(stage, f"new-{number}"), "wb") as file:
                        file.write(data)
                    if os.path.exists(like := path if os.path.exists(path) else model):
                        shutil.copymode(like, staged)
            for number, (path, data) in enumerate(edits.items()):
                if os.path.exists(path):
                    _move(path, os.path.join(stage, f"old-{number}"), undo)
                if data is not None:
                    _move(os.path.join(stage, f"new-{number}"), path, undo)
            undo.pop_all()
    except OSError as error:
        raise EditError(f"its files cannot be written: {error.strerror}") from error


def _move(source: str, target: str, undo: contextlib.ExitStack) -> None:
    def back() -> None:
        if not os.path.exists(source):
            os.replace(target, source)

    # Noted first, as a signal may come between the two.
    undo.callback(back)
    os.replace(source, target)
