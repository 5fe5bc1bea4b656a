"""The contents of a PATH: a file, the files of a folder, or stdin."""

import os
import sys
from collections.abc import Iterator

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError
from wavegate.core.text import listing

STDIN = "-"

_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")


def contents(path: str) -> Iterator[tuple[bytes, str]]:
    """Each with the name to show for it."""
    if path != STDIN:
        yield from ((inputs.read_file(each), each) for each in (_files_in(path) if os.path.isdir(path) else [path]))
    elif sys.stdin is None or sys.stdin.isatty():
        raise UsageError("stdin: nothing is piped in; pipe CRDs in, or name a file or a folder")
    else:
        yield sys.stdin.buffer.read(inputs.MAX_BYTES + 1), "stdin"


def _files_in(folder: str) -> list[str]:
    try:
        # A mounted ConfigMap holds every file again, in the hidden folders that its links point to.
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        raise UsageError(f"{folder}: cannot be read: {error.strerror}") from error
    folders = [name for name in names if os.path.isdir(os.path.join(folder, name))]
    files = [name for name in names if name.lower().endswith(_SUFFIXES) and name not in (*folders, *_KUSTOMIZATIONS)]
    if not files:
        hint = f"; folders inside it are read only if named: {listing(folders, limit=3)}" if folders else ""
        raise UsageError(f"{folder}: holds no .yaml, .yml or .json file of CRDs{hint}")
    if folders:
        log.info(f"{folder}: folders inside it are read only if named: {listing(folders, limit=3)}")
    if any(name in _KUSTOMIZATIONS for name in names):
        log.info(f"{folder}: its kustomization is not applied; for that, pipe in the output of kustomize build")
    return [os.path.join(folder, name) for name in files]
