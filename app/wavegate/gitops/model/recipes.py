"""Turns an Application into the recipe of its root, choosing the tool and its settings as Argo CD does."""

import contextlib
import os
import re
from collections import Counter
from typing import Any

from wavegate.core.errors import UsageError
from wavegate.gitops.model.applications import Application, Tree
from wavegate.gitops.model.builds import Recipe
from wavegate.gitops.model.files import CHART
from wavegate.gitops.model.manifests import UNKNOWN, Gap, Place, dig, mapping_at, merged, text_at, texts_at
from wavegate.gitops.model.sources import RootSource


class _UnresolvedError(Exception):
    pass


def own_names(found: list[Application], tree: Tree) -> set[str]:
    """Tell which repository the checkout is. It may be a fork or a mirror, so it is known by its name and its paths."""
    paths: dict[str, set[str]] = {}
    for source in (one for each in found for one in each.sources if not one.get("chart")):
        paths.setdefault(_name_of(source), set()).add(os.path.normpath(text_at(source, "path")))
    # Every repository has the path `.`.
    counts = Counter(
        name for name in paths for each in paths[name] - {os.curdir} if tree.files.is_folder(tree.locate(each))
    )
    best = {name for name, count in counts.items() if count == max(counts.values())}
    return (_remotes_of(tree.top) & paths.keys()) or best or (set(paths) if len(paths) == 1 else set())


def _name_of(source: dict[str, Any]) -> str:
    return re.split("[/:]", text_at(source, "repoURL").rstrip("/").removesuffix(".git"))[-1].lower()


def _remotes_of(top: str) -> set[str]:
    with contextlib.suppress(OSError), open(os.path.join(top, ".git", "config"), errors="replace") as file:
        return {_name_of({"repoURL": each}) for each in re.findall(r"(?m)^\s*url = (\S+)", file.read())}
    return set()


def recipe_of(application: Application, ours: set[str], tree: Tree) -> Recipe | Gap | None:
    """None if it deploys nothing from here."""
    # A URL that a template fills in is most likely this repository's own.
    own = [each for each in application.sources if _name_of(each) in ours or UNKNOWN in _name_of(each)]
    references = {f"${text_at(each, 'ref')}" for each in own}
    charts = [each for each in application.sources if each.get("chart")]
    wanted = [each for each in application.sources if each in charts or (each in own and each.get("path"))]
    try:
        if application.doubt and own:
            raise _UnresolvedError(application.doubt)
        sources = tuple(_source(each, application, references, tree) for each in wanted)
    except _UnresolvedError as error:
        name = application.name.replace(UNKNOWN, "*")
        return Gap(Place(application.written_in[0], 1), f"what Application {name} deploys, as {error}") if own else None
    name, namespace, _, written_in, parent, _, sync_options = application
    return Recipe(sources, namespace, name, written_in, parent, sync_options=sync_options) if sources else None


def _source(settings: dict[str, Any], application: Application, references: set[str], tree: Tree) -> RootSource:
    files, folder, path = tree.files, tree.locate(text_at(settings, "path")), ""
    if not settings.get("chart"):
        if not files.is_folder(folder):
            raise _UnresolvedError(f"there is no folder {text_at(settings, 'path').replace(UNKNOWN, '*')}")
        for name in (".argocd-source.yaml", f".argocd-source-{application.name}.yaml"):
            with contextlib.suppress(UsageError):
                settings = merged(settings, files.settings(files.locate(folder, name)))
        path = _tool_file(settings, folder, tree)
    kept: dict[str, Any] = {key: settings[key] for key in ("kustomize", "directory", "plugin") if key in settings}
    if not RootSource(path, {}).is_chart:
        return RootSource(path, kept)
    helm = {"releaseName": application.name.lower()[:53], **mapping_at(settings, "helm")}
    helm["valueFiles"] = []
    for each in texts_at(settings, "helm", "valueFiles"):
        spelt = re.sub(r"\$\{?ARGOCD_APP_NAMESPACE\b\}?", application.namespace, each)
        spelt = re.sub(r"\$\{?ARGOCD_APP_NAME\b\}?", application.name, spelt)
        start, _, rest = spelt.partition("/")
        if "://" in spelt or (start.startswith("$") and start not in references):
            raise _UnresolvedError(f"its values {spelt} are not in this repository")
        helm["valueFiles"].append(tree.locate(rest) if spelt.startswith(("$", "/")) else files.locate(folder, spelt))
    return RootSource(path, ({} if path else settings) | {"helm": helm})


def _tool_file(settings: dict[str, Any], folder: str, tree: Tree) -> str:
    """Settings for one tool choose it. Otherwise a kustomization counts before a chart."""
    if dig(settings, "directory", "recurse") == "true" or any(
        dig(settings, "directory", each) for each in ("include", "exclude")
    ):
        return folder
    chart, kustomization = os.path.normpath(os.path.join(folder, CHART)), tree.files.kustomization_in(folder)
    if tree.files.is_file(chart) and (settings.get("helm") or not kustomization):
        return chart
    return kustomization or folder
