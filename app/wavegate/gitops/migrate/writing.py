"""Shows edits as a diff, or makes them: all of them, or none."""

import contextlib
import difflib
import os
import re
import shutil
import tempfile

from wavegate.gitops.migrate.planning import Edits
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.tree.files import Files, folder_of


def diff(edits: Edits, files: Files, top: str) -> str:
    """With paths from `top`, where `git apply` or `patch -p1` takes it."""
    lines: list[str] = []
    for path, new in edits.items():
        old = files.read(path) if os.path.exists(path) else None
        name = os.path.relpath(path, top) + "\t" * (" " in path)
        labels = (os.devnull if old is None else f"a/{name}", os.devnull if new is None else f"b/{name}")
        lines += difflib.unified_diff(_lines(old), _lines(new), *labels)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(data: bytes | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", (data or b"").decode())


def write(edits: Edits) -> None:
    """Everything is staged first, and the old files are only moved aside until all is in place."""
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
                    shutil.copymode(path if os.path.exists(path) else model, staged)
            for number, (path, data) in enumerate(edits.items()):
                if os.path.exists(path):
                    _move(path, os.path.join(stage, f"old-{number}"), undo)
                if data is not None:
                    _move(os.path.join(stage, f"new-{number}"), path, undo)
            undo.pop_all()
    except OSError as error:
        raise LeftAloneError(f"its files cannot be written: {error.strerror}") from error


def _move(source: str, target: str, undo: contextlib.ExitStack) -> None:
    def back() -> None:
        if not os.path.exists(source):
            os.replace(target, source)

    # Noted first, as a signal may come between the two.
    undo.callback(back)
    os.replace(source, target)
