"""Sorts a folder into what Argo CD would deploy, root by root, and what is left over."""

import os
import re
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.model.files import CHART, KUSTOMIZATIONS, Files, canonical, folder_of, is_within, walk
from wavegate.gitops.model.inclusions import included_by
from wavegate.gitops.model.kustomize import Build, Unevaluated, build
from wavegate.gitops.model.manifests import Manifest, Place, manifests_in, subscriptions_in

_RELEVANT = re.compile(r"(?i)operators\.coreos\.com/v1|installplan|startingCSV|WAVEGATE_|\x00")
"""What a file that holds a Subscription or a hook would contain. One with a zero byte could hide anything."""
_TEMPLATE = re.compile(r"\{[{%]")
_OUR_FOLDERS = ("base", "components", "examples", "internal")


class Repository(NamedTuple):
    roots: list[Build]
    """The kustomizations that no other includes."""
    folders: list[Build]
    """Plain folders of manifests."""
    not_included: list[Manifest]
    """Beside or below a kustomization, and included by none."""
    unread: list[Unevaluated]
    """Templates and broken files that seem to hold a Subscription or a hook."""

    @property
    def builds(self) -> list[Build]:
        return [*self.roots, *self.folders]


def read(path: str) -> Repository:
    """Read a folder, a kustomization, a file of manifests, or stdin for `-`."""
    if path != inputs.STDIN and os.path.isdir(path):
        repository = read_folder(Files(), path)
        if not any(repository):
            raise UsageError(f"{path}: holds no manifests and no kustomization")
        return repository
    if os.path.basename(path) in KUSTOMIZATIONS and os.path.isfile(path):
        return Repository([build(Files(), canonical(path))], [], [], [])
    [(origin, data)] = inputs.read(path)
    # Else a kustomize build that failed would pass for a clean one.
    if not (manifests := manifests_in(yamldoc.read_documents(data, origin))):
        raise UsageError(f"{origin}: holds no manifests")
    return Repository([Build(origin, manifests)], [], [], [])


def read_folder(files: Files, top: str) -> Repository:
    return read_paths(files, without_our_copies(walk(top), top))


def read_paths(files: Files, paths: list[str]) -> Repository:
    kustomizations = [path for path in paths if os.path.basename(path) in KUSTOMIZATIONS]
    included = {each for path in kustomizations for each in included_by(files, path) if each != path}
    roots = [build(files, path) for path in kustomizations if path not in included]
    # The members of a cycle include each other, and must still be reported.
    used = {path for each in roots for path in each.input_files}
    for path in kustomizations:
        if path not in used:
            roots.append(build(files, path))
            used |= roots[-1].input_files
    governed = {folder_of(path) for path in kustomizations}

    loose: dict[str, Build] = {}
    unread = []
    for path in paths:
        if path in used or os.path.basename(path) in KUSTOMIZATIONS:
            continue
        folder = loose.setdefault(folder_of(path), Build(folder_of(path)))
        if gap := _read_into(folder, files, path):
            folder.unevaluated.append(gap)
            unread.append(gap)

    folders, not_included = [], []
    tops = tuple(os.path.join(os.path.abspath(each), "") for each in governed)
    for name, folder in loose.items():
        below = os.path.abspath(name).startswith(tops)
        if name in governed or (below and not subscriptions_in(folder.manifests)):
            not_included += folder.manifests
        elif folder.manifests:
            folders.append(folder)
    return Repository(roots, folders, not_included, unread)


def without_our_copies(paths: list[str], top: str) -> list[str]:
    """A copy of our kustomize folder counts only as far as something includes it, unless it is what was named."""
    parents = {folder_of(folder_of(path)) for path in paths if os.path.basename(folder_of(path)) == "base"}
    copies = [each for each in parents if shipped.is_copy(each) and not is_within(canonical(top), each)]
    ours = tuple(os.path.join(each, name, "") for each in copies for name in _OUR_FOLDERS)
    return [path for path in paths if not path.startswith(ours)]


def require_readable(repository: Repository) -> None:
    """Refuse an included file that cannot be parsed, if it could hide a Subscription or a hook and is no template."""
    files = Files()
    for path, problem in (each for root in repository.roots for each in root.broken.items()):
        matters = os.path.basename(path) in KUSTOMIZATIONS or _may_hold_olm_objects(files, path)
        if matters and not is_template(files, path):
            raise UsageError(problem)


def is_template(files: Files, path: str) -> bool:
    return bool(_TEMPLATE.search(files.text(path)))


def _read_into(folder: Build, files: Files, path: str) -> Unevaluated | None:
    if os.path.basename(path) == CHART:
        templates = walk(inner) if os.path.isdir(inner := os.path.join(folder.root, "templates")) else ()
        matters = any(_may_hold_olm_objects(files, each) for each in templates)
        what = "a Helm chart; to check it, pipe the output of helm template into wavegate lint -"
        return Unevaluated(Place(path, 1), what) if matters else None
    try:
        folder.manifests += files.manifests(path)
    except UsageError as error:
        if _may_hold_olm_objects(files, path):
            line, _, problem = str(error).removeprefix(f"{path}:").partition(" ")
            number = int(line[:-1]) if line[:-1].isdecimal() else 1
            return Unevaluated(Place(path, number), f"a template or a broken file ({problem})")
    return None


def _may_hold_olm_objects(files: Files, path: str) -> bool:
    try:
        return bool(_RELEVANT.search(files.text(path)))
    except UsageError:
        return True
