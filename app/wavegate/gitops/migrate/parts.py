"""Splits a root of many applications, so that a change to one of them is tried on that one alone."""

import os

from wavegate.gitops.model.files import Files
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import OWN_FILES, Build, build, resources_of
from wavegate.gitops.model.manifests import subscriptions_in
from wavegate.gitops.model.roots import root_of

_ACROSS_OBJECTS = ("components", "replacements", "transformers", "vars")
"""With these, what a kustomization does to one object can depend on the others."""


def parts_of(whole: Build, files: Files) -> list[Build]:
    """Split at the first kustomization that lists several folders. Each part still gets what the root does to it."""
    if not os.path.isfile(whole.root) or any(each.fails_kustomize for each in whole.unevaluated):
        return [whole]
    if len(subscriptions_in(whole.manifests)) < 2:
        return [whole]
    path, route = whole.root, whole.only
    for reference in route:
        path = files.locate(path, reference).kustomization
    while True:
        settings = settings_of(files, path)
        folders = [each for each in resources_of(settings) if files.locate(path, each).kustomization]
        if not folders or any(settings.get(key) for key in _ACROSS_OBJECTS):
            return [whole]
        if len(folders) > 1:
            break
        path, route = files.locate(path, folders[0]).kustomization, (*route, folders[0])
    parts = [build(files, whole.root, only=(*route, each)) for each in folders]
    # What the kustomizations on the way list as files. Those before `whole.only` are in another part already.
    rest = [
        build(files, whole.root, only=(*route[:depth], OWN_FILES)) for depth in range(len(whole.only), len(route) + 1)
    ]
    # A Subscription that is moved into a folder of its own would be in no part.
    if any(subscriptions_in(each.manifests) for each in rest):
        return [whole]
    if any(map(_approves, rest)) or any(_approves(each) and not subscriptions_in(each.manifests) for each in parts):
        # The approver serves another part, so they must be seen together.
        return [whole]
    return [
        *(each for each in rest if each.manifests or each.unevaluated),
        *(one for each in parts for one in parts_of(each, files)),
    ]


def _approves(part: Build) -> bool:
    root = root_of(part)
    return bool(root.hooks) or any(each.is_certain for each in root.approvers)
