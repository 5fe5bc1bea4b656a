"""Sorts a folder into what Argo CD would deploy, root by root, and what is left over."""

import os
import re
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.gitops.tree.building import Build, Gap, build
from wavegate.gitops.tree.files import KUSTOMIZATIONS, Files, folder_of, walk
from wavegate.gitops.tree.manifests import Manifest, Place, subscriptions_in

_OUR_BUSINESS = re.compile(rb"(?i)operators\.coreos\.com/v1|installplan|WAVEGATE_")


class Repository(NamedTuple):
    roots: list[Build]
    """The kustomizations that no other includes."""
    folders: list[Build]
    """Plain folders of manifests."""
    strays: list[Manifest]
    """Beside or below a kustomization, and included by none."""
    unread: list[Gap]
    """Templates and broken files that seem to hold a Subscription or a hook."""

    @property
    def builds(self) -> list[Build]:
        return [*self.roots, *self.folders]


def survey(files: Files, top: str) -> Repository:
    paths = list(dict.fromkeys(walk(top)))
    builds = [build(files, path) for path in paths if os.path.basename(path) in KUSTOMIZATIONS]
    used = {path for each in builds for path in each.visited - {each.root}}
    # The members of a cycle include each other, and must still be reported.
    roots = [each for each in builds if each.root not in used]
    reached = {path for each in roots for path in each.visited}
    roots += [each for each in builds if each.root not in reached]
    governed = {folder_of(each.root) for each in builds}

    loose: dict[str, Build] = {}
    unread = []
    for path in paths:
        if path in used or os.path.basename(path) in KUSTOMIZATIONS:
            continue
        folder = loose.setdefault(folder_of(path), Build(folder_of(path)))
        if gap := _read_into(folder, files, path):
            folder.gaps.append(gap)
            unread.append(gap)

    folders, strays = [], []
    tops = tuple(os.path.join(os.path.abspath(each), "") for each in governed)
    for name, folder in loose.items():
        below = os.path.abspath(name).startswith(tops)
        if name in governed or (below and not subscriptions_in(folder.manifests)):
            strays += folder.manifests
        elif folder.manifests:
            folders.append(folder)
    return Repository(roots, folders, strays, unread)


def _read_into(folder: Build, files: Files, path: str) -> Gap | None:
    if os.path.basename(path) == "Chart.yaml":
        templates = walk(inner) if os.path.isdir(inner := os.path.join(folder.root, "templates")) else ()
        matters = any(_matters(files, each) for each in templates)
        return Gap(Place(path, 1), "a Helm chart; pipe in the output of helm template") if matters else None
    try:
        folder.manifests += files.manifests(path)
    except UsageError as error:
        if _matters(files, path):
            line, _, problem = str(error).removeprefix(f"{path}:").partition(" ")
            number = int(line[:-1]) if line[:-1].isdecimal() else 1
            return Gap(Place(path, number), f"a template or a broken file ({problem})")
    return None


def _matters(files: Files, path: str) -> bool:
    try:
        return bool(_OUR_BUSINESS.search(files.read(path).replace(b"\0", b"")))
    except UsageError:
        return True
