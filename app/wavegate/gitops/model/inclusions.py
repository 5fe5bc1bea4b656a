"""Which kustomizations include which, known before any is built."""

import contextlib
import functools
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.manifests import Place, data_of, texts_at

DEEPEST = 50
MOST_VISITS = 50_000


class TooLargeError(UsageError):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path}:1: includes more than {MOST_VISITS:,} kustomizations, counting each repeat; "
            "include each base once, or name a smaller folder"
        )


@functools.cache
def parsed(content: bytes, origin: str, place: Place | None = None) -> list[Any]:
    """Every root that uses a component reads the same files and patches. The result is never changed in place."""
    return [data_of(each, place) for each in yamldoc.read_documents(content, origin)]


def settings_of(files: Files, path: str) -> dict[str, Any]:
    settings: Any = next(iter(parsed(files.read(path), path)), {})
    if not isinstance(settings, dict):
        raise UsageError(f"{path}:1: a kustomization is a mapping")
    return settings


def included_by(files: Files, path: str) -> list[str]:
    """List the kustomizations on this disk that one names. A broken one names none, and its build says why."""
    own: dict[str, Any] = {}
    with contextlib.suppress(UsageError):
        own = settings_of(files, path)
    found = []
    for reference in (each for key in ("resources", "bases", "components") for each in texts_at(own, key)):
        with contextlib.suppress(ValueError):
            found.append(files.locate(path, reference).kustomization)
    return list(filter(None, found))


def check_size(files: Files, root: str) -> None:
    """Refuse a build that is too large. Nested diamonds double the work at each level, but not this count of it."""
    sizes: dict[str, int] = {}

    def size_of(path: str, depth: int) -> int:
        if path not in sizes and depth <= DEEPEST:
            sizes[path] = 1  # what a cycle finds
            sizes[path] += sum(size_of(each, depth + 1) for each in included_by(files, path))
        return sizes.get(path, 1)

    if size_of(root, 0) > MOST_VISITS:
        raise TooLargeError(root)
