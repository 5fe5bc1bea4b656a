"""What Argo CD's Applications and ApplicationSets deploy from this repository, and with which tool and settings."""

import contextlib
import fnmatch
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.formats.go_templates.execution import render
from wavegate.gitops.model.builds import Destination, Recipe
from wavegate.gitops.model.files import CHART, FileView, documents_in
from wavegate.gitops.model.manifests import (
    UNKNOWN,
    Gap,
    Manifest,
    Place,
    dig,
    has_labels,
    list_at,
    mapping_at,
    merged,
    text_at,
    texts_at,
)
from wavegate.gitops.model.sources import RootSource

_ACTION = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_IN_CLUSTER = re.compile(r"in-cluster|https://kubernetes\.default\.svc.*")

Parameters = dict[str, Any]


class Application(NamedTuple):
    name: str
    namespace: str
    """Its destination. Empty if that is not known."""
    sources: list[dict[str, Any]]
    written_in: tuple[str, ...]
    """Its own file first, and then those that may have given it values."""
    parent: str = ""
    """The root that deploys it."""
    doubt: str = ""
    """Why its sources cannot be told."""
    sync_options: tuple[str, ...] = ()
    cluster: Destination | None = None


class Tree:
    """The files and folders of a checkout, spelt from its top as Argo CD spells them."""

    def __init__(self, files: FileView, top: str, paths: list[str]) -> None:
        self.files, self.top = files, top
        self.paths = [os.path.relpath(each, top) for each in paths]
        parts = [each.split("/") for each in self.paths]
        self.folders = sorted({"/".join(each[:depth]) for each in parts for depth in range(1, len(each))})

    def locate(self, path: str) -> str:
        return self.files.locate(self.top, path.lstrip("/"))


def is_application(manifest: Manifest) -> bool:
    is_argo = text_at(manifest.data, "apiVersion").startswith("argoproj.io/")
    return is_argo and manifest.kind in ("Application", "ApplicationSet")


def applications_of(manifest: Manifest, tree: Tree) -> Iterator[Application]:
    if manifest.kind == "Application":
        yield _application(manifest.data, (manifest.place.file,))
        return
    spec = mapping_at(manifest.data, "spec")
    is_go = text_at(spec, "goTemplate").lower() == "true"
    for generator in list_at(spec, "generators"):
        own: Any = next((each["template"] for each in mapping_at(generator).values() if dig(each, "template")), {})
        for parameters, read in _generated(generator, tree, is_go=is_go):
            data = _filled(merged(mapping_at(spec, "template"), own), parameters, is_go=is_go)
            try:
                patch = text_at(spec, "templatePatch")
                patch = render(patch, parameters).replace("<no value>", UNKNOWN) if is_go else patch
                data, doubt = merged(data, mapping_at(next(iter(documents_in(patch.encode(), "")), {}))), ""
            except (UsageError, ValueError):
                doubt = "its templatePatch takes more than wavegate can fill in"
            yield from _guessed(_application(data, (manifest.place.file, *read))._replace(doubt=doubt), tree)


def _application(data: Any, written_in: tuple[str, ...]) -> Application:
    spec = mapping_at(data, "spec")
    sources = list_at(spec, "sources") or [spec.get("source") or dig(spec, "sourceHydrator", "drySource")]
    namespace = text_at(spec, "destination", "namespace")
    return Application(
        text_at(data, "metadata", "name"),
        "" if UNKNOWN in namespace else namespace,
        [each for each in sources if isinstance(each, dict)],
        written_in,
        sync_options=tuple(texts_at(spec, "syncPolicy", "syncOptions")),
        cluster=_destination(mapping_at(spec, "destination")),
    )


def _destination(settings: dict[str, Any]) -> Destination | None:
    """Each cluster may run an Argo CD of its own, so its name for that one tells nothing."""
    for key in ("server", "name"):
        value = text_at(settings, key).rstrip("/")
        if value and UNKNOWN not in value and "{{" not in value and not _IN_CLUSTER.fullmatch(value):
            return Destination(key, value)
    return None


def _guessed(application: Application, tree: Tree) -> Iterator[Application]:
    """Where only the cluster knows parts of a path, such as its own name, try all the values that lead somewhere."""
    fitting: dict[str, set[tuple[str, ...]]] = {}
    for source in application.sources:
        folder = text_at(source, "path")
        for text in (each for each in (folder, *texts_at(source, "helm", "valueFiles")) if UNKNOWN in each):
            path = text.partition("/")[2] if text.startswith(("$", "/")) else os.path.join(folder, text)
            pattern = re.escape(os.path.normpath(folder if text is folder else path)).replace(UNKNOWN, "([^/]+)")
            found = (re.fullmatch(pattern, each) for each in (tree.folders if text is folder else tree.paths))
            fitting[text] = {each.groups()[-text.count(UNKNOWN) :] for each in found if each}
    choices = {frozenset(values) for each in fitting.values() for values in each}
    if not choices:
        yield application

    def known(text: str, chosen: frozenset[str]) -> str:
        for value in min((each for each in fitting.get(text, ()) if chosen.issuperset(each)), default=()):
            text = text.replace(UNKNOWN, value, 1)
        return text

    widest = [each for each in choices if len(each) > 1]
    for chosen in sorted((each for each in choices if not any(each < one for one in widest)), key=sorted):
        sources = []
        for source in application.sources:
            filled: dict[str, Any] = {"path": known(text_at(source, "path"), chosen)}
            if files := texts_at(source, "helm", "valueFiles"):
                filled["helm"] = {"valueFiles": [known(each, chosen) for each in files]}
            sources.append(merged(source, filled))
        yield application._replace(name=application.name.replace(UNKNOWN, "-".join(sorted(chosen))), sources=sources)


def _generated(generator: Any, tree: Tree, *, is_go: bool) -> list[tuple[Parameters, tuple[str, ...]]]:
    """Give each set of parameters, with the files that it came from. A generator that asks a server gives one."""
    found: list[tuple[Parameters, tuple[str, ...]]] = [({}, ())]
    if "list" in mapping_at(generator):
        elements = list_at(generator, "list", "elements")
        with contextlib.suppress(UsageError):
            written = documents_in(text_at(generator, "list", "elementsYaml").encode(), "")
            elements = [*elements, *(one for each in written for one in (each if isinstance(each, list) else [{}]))]
        found = [(mapping_at(each), ()) for each in elements]
    elif git := mapping_at(generator, "git"):
        found = [*_git_folders(git, tree), *_git_files(git, tree)]
    elif parts := list_at(generator, "matrix", "generators"):
        for part in parts:
            found = [
                (merged(second, first), (*read, *more))
                for first, read in found
                for second, more in _generated(_filled(part, first, is_go=is_go, keep=True), tree, is_go=is_go)
            ]
    elif parts := list_at(generator, "merge", "generators"):
        keys = [each.split(".") for each in texts_at(generator, "merge", "mergeKeys")]
        found, *others = (_generated(each, tree, is_go=is_go) for each in parts)
        for other in others:
            for index, (own, more) in product(range(len(found)), other):
                if all(dig(found[index][0], *key) == dig(own, *key) for key in keys):
                    found[index] = merged(found[index][0], own), (*found[index][1], *more)
    found = [(each, read) for each, read in found if not each or has_labels(dig(generator, "selector"), each)]
    for values in filter(None, (mapping_at(each, "values") for each in mapping_at(generator).values())):
        found = [(each | {"values": _filled(values, each, is_go=is_go)}, read) for each, read in found]
    return found


def _git_folders(git: Any, tree: Tree) -> Iterator[tuple[Parameters, tuple[str, ...]]]:
    def matches(path: str, pattern: str) -> bool:
        # A star stops at a slash, and Argo CD lists no hidden folder.
        return path.count("/") == pattern.count("/") and fnmatch.fnmatchcase(path, pattern) and "/." not in f"/{path}"

    for folder in tree.folders:
        if _is_chosen([each for each in list_at(git, "directories") if matches(folder, _pattern_of(each))]):
            yield _path_parameters(git, folder), ()


def _git_files(git: Any, tree: Tree) -> Iterator[tuple[Parameters, tuple[str, ...]]]:
    for path in tree.paths:
        if _is_chosen([each for each in list_at(git, "files") if fnmatch.fnmatchcase(path, _pattern_of(each))]):
            file = tree.locate(path)
            with contextlib.suppress(UsageError):
                content: Any = next(iter(documents_in(tree.files.read(file), file)), {})
                where = _path_parameters(git, os.path.dirname(path), os.path.basename(path))
                for each in content if isinstance(content, list) else [content]:
                    yield mapping_at(each) | where, (file,)


def _pattern_of(entry: Any) -> str:
    return os.path.normpath(text_at(entry, "path")).replace(UNKNOWN, "*")


def _is_chosen(matching: list[Any]) -> bool:
    return bool(matching) and not any(text_at(each, "exclude").lower() == "true" for each in matching)


def _path_parameters(git: Any, folder: str, filename: str = "") -> Parameters:
    path: Parameters = {"path": folder or ".", "segments": folder.split("/")}
    for key, name in (("basename", os.path.basename(folder)), ("filename", filename)):
        path |= {key: name, f"{key}Normalized": re.sub("[^-a-z0-9.]", "-", name.lower()).strip("-.")}
    prefix = text_at(git, "pathParamPrefix")
    return {prefix: {"path": path}} if prefix else {"path": path}


def _filled(data: Any, parameters: Parameters, *, is_go: bool, keep: bool = False) -> Any:
    """With `keep`, what these parameters leave open is left for the next generator."""
    if isinstance(data, dict):
        return {
            key: each if keep and key == "values" else _filled(each, parameters, is_go=is_go, keep=keep)
            for key, each in data.items()
        }
    if isinstance(data, list):
        return [_filled(each, parameters, is_go=is_go, keep=keep) for each in data]
    if not isinstance(data, str) or "{{" not in data:
        return data
    if is_go:
        with contextlib.suppress(ValueError):
            return render(data, parameters).replace("<no value>", UNKNOWN)
    return _ACTION.sub(lambda action: _value_of(action[1].strip(" -."), parameters), data)


def _value_of(name: str, parameters: Parameters) -> str:
    """Look up a name such as `cluster.name`, `path` or `path[1]`."""
    name, _, index = name.removesuffix("]").partition("[")
    value = parameters.get(name, dig(parameters, *name.split(".")))
    if isinstance(value, dict):
        segments = dict(enumerate(list_at(value, "segments")))
        value = segments.get(int(index)) if index.isdecimal() else value.get("path")
    return value if isinstance(value, str) else UNKNOWN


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
    """Choose the tool and its settings as Argo CD does. None if it deploys nothing from here."""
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
    name, namespace, _, written_in, parent, _, sync_options, cluster = application
    if not sources:
        return None
    return Recipe(sources, namespace, name, written_in, parent, sync_options=sync_options, cluster=cluster)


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
