"""Builds roots, several at once."""

import functools
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.model import failures, programs, provenance, sources
from wavegate.gitops.model.failures import Failure
from wavegate.gitops.model.files import FileView, folder_of, is_kustomization
from wavegate.gitops.model.kustomizations import Kustomization, Kustomizations
from wavegate.gitops.model.manifests import (
    UNKNOWN,
    Gap,
    Manifest,
    Place,
    manifests_in,
    merged,
    texts_at,
)
from wavegate.gitops.model.programs import TaskOutcome
from wavegate.gitops.model.sources import Prepared, RootSource

_CLUSTER_KINDS = re.compile(r"Namespace|Cluster.*|CustomResourceDefinition|.*AdmissionPolicy(Binding)?")


class Destination(NamedTuple):
    """A cluster, as an Application names it."""

    key: str
    """`server` or `name`."""
    value: str


def may_share_cluster(one: Destination | None, other: Destination | None) -> bool:
    """None stands for a cluster that is not known."""
    return one is None or other is None or one.key != other.key or one == other


class Recipe(NamedTuple):
    """How one root is built."""

    sources: tuple[RootSource, ...]
    namespace: str = ""
    application: str = ""
    written_in: tuple[str, ...] = ()
    """The files that hold its Application, or may give that values."""
    parent: str = ""
    """The root that deploys its Application."""
    is_applied: bool = True
    """False for what is not applied as it stands, such as a PolicyGenerator's inputs. No rule on hooks judges it."""
    sync_options: tuple[str, ...] = ()
    """Its Application's."""
    cluster: Destination | None = None

    @property
    def root(self) -> str:
        """A chart goes by the last of its values files."""
        source = next((each for each in self.sources if each.path), self.sources[0])
        values = texts_at(source.settings, "helm", "valueFiles") if source.is_chart else []
        return [source.path or self.written_in[0], *values][-1]


class Build:
    """What one root deploys."""

    def __init__(self, root: str, manifests: list[Manifest] | None = None, application: str = "") -> None:
        self.root = self.title = root
        """The title tells it from other roots of the same path, and in two readings of one repository."""
        self.application, self.parent = application, ""
        self.manifests = manifests or []
        self.is_applied, self.has_chart = True, False
        self.sync_options: tuple[str, ...] = ()
        self.cluster: Destination | None = None
        self.failure: Failure | None = None
        self.gaps: list[Gap] = []
        self.files: list[str] = []
        """All that go into it."""
        self.settings_files: list[str] = []
        """Those that hold no objects of its own, but can change them. Of two that do, the one that wins comes first."""
        self.kustomizations: list[Kustomization] = []

    @property
    def path_parts(self) -> set[str]:
        """Roots of one cluster tend to share more of these than roots of two."""
        return set(self.root.split(os.sep))

    @property
    def result(self) -> Result:
        """Of one that failed."""
        assert self.failure is not None
        return Result(
            Level.FAIL, f"{self.failure.place}: build-failed", f"{self.title} does not build: {self.failure.cause}"
        )


class Builder:
    def __init__(self, files: FileView, *, reads_anywhere: bool = False) -> None:
        """`reads_anywhere` lets a kustomization name files outside its folder, as Argo CD may be told to."""
        self.files = files
        self.known = Kustomizations(files)
        self.reads_anywhere = reads_anywhere
        self._prepared: dict[str, list[Prepared]] = {}

    def prepared(self, recipe: Recipe) -> list[Prepared]:
        if (key := repr(recipe[:2])) not in self._prepared:
            self._prepared[key] = [
                sources.prepare(each, recipe.namespace, self.known, reads_anywhere=self.reads_anywhere)
                for each in recipe.sources
            ]
        return self._prepared[key]

    def kustomizations(self, paths: Sequence[str]) -> dict[str, Build]:
        """Build each as if it were a root."""
        return dict(zip(paths, self.build([Recipe((RootSource(each, {}),)) for each in paths]), strict=True))

    def build(self, recipes: Sequence[Recipe]) -> list[Build]:
        tasks = []
        for recipe in recipes:
            for task in (each.task for each in self.prepared(recipe) if each.task):
                programs.command_for(task.program, recipe.root)
                if "--enable-helm" in task.arguments:
                    programs.command_for("helm", recipe.root)
                tasks.append(task)
        outcomes = iter(programs.run_all(tasks))
        return [
            self._assembled(each, [next(outcomes) if one.task else TaskOutcome() for one in self.prepared(each)])
            for each in recipes
        ]

    def _assembled(self, recipe: Recipe, outcomes: list[TaskOutcome]) -> Build:
        result = Build(recipe.root, application=recipe.application)
        result.is_applied, result.parent, result.files = recipe.is_applied, recipe.parent, list(recipe.written_in)
        result.sync_options, result.has_chart = recipe.sync_options, any(each.is_chart for each in recipe.sources)
        result.cluster = recipe.cluster
        objects_from: set[str] = set()
        start = Place(next(iter(recipe.written_in), recipe.root), 1)
        for source, prepared, outcome in zip(recipe.sources, self.prepared(recipe), outcomes, strict=True):
            result.files += prepared.files
            result.kustomizations += prepared.reached
            result.gaps += prepared.gaps
            if source.settings.get("plugin") is not None:
                result.gaps.append(Gap(start, f"what the plugin of Application {recipe.application} does"))
            objects_from.update(one.path for each in prepared.reached for one in each.included)
            objects_from.update(() if prepared.task else prepared.files)
            found = self._objects(source, prepared, outcome, start)
            if isinstance(found, Failure):
                result.failure = result.failure or failures.without_secrets(found, result.files, self.files)
            else:
                # Of an object that two sources give, Argo CD takes the last.
                own = [_sent_to(recipe.namespace, each) for each in found]
                titles = {each.title for each in own}
                result.manifests = [*(each for each in result.manifests if each.title not in titles), *own]
        result.files = list(dict.fromkeys(result.files))
        ours = _files_of_our_components(result.kustomizations) | {each for each in result.files if each.endswith(".md")}
        result.settings_files = [each for each in result.files if each not in objects_from and each not in ours]
        search = provenance.Search(self.files, result.settings_files)
        result.manifests = [each._replace(search=search) for each in result.manifests]
        return result

    def _objects(
        self, source: RootSource, prepared: Prepared, outcome: TaskOutcome, start: Place
    ) -> list[Manifest] | Failure:
        if prepared.task is None:
            found = []
            for path in prepared.files:
                if isinstance(own := plain_objects(path, self.files), Failure):
                    return own
                found += own
            return found
        if is_kustomization(source.path):
            if outcome.complaint:
                return failures.of_kustomize(outcome.complaint, prepared.reached, self.files)
            built = [each for _, found in _documents(outcome.output) for each in found]
            return provenance.of_kustomize(built, prepared.reached, self.files)
        if outcome.complaint:
            return failures.of_helm(outcome.complaint, prepared.files, self.files, start)
        return [
            each._replace(place=provenance.template_of(document, each, source.path, self.files, start))
            for document, found in _documents(outcome.output)
            for each in found
        ]


def plain_objects(path: str, files: FileView) -> list[Manifest] | Failure:
    """Read a file of manifests. One that cannot be parsed matters only if it may hold an operator or an Application."""
    try:
        return files.manifests(path)
    except UsageError as error:
        matters = files.holds(path, sources.MAY_HOLD_OPERATOR) or files.holds(path, sources.MAY_HOLD_APPLICATION)
        return failures.of_syntax(str(error), path) if matters else []


def _files_of_our_components(reached: list[Kustomization]) -> set[str]:
    """The top of the folder that init writes is the user's own."""
    folders = {one.kustomization for each in reached for one in each.included if one.is_ours}
    inner = [each for each in reached if each.path in folders and not shipped.is_copy(folder_of(each.path))]
    return {path for each in inner for path in (each.path, *each.named.values())}


def _documents(output: bytes) -> list[tuple[bytes, list[Manifest]]]:
    return [(each, _parsed(each)) for each in re.split(rb"(?m)^---\n", output)]


@functools.cache
def _parsed(document: bytes) -> list[Manifest]:
    """Overlays share most of their objects. A schema is most of the bytes, and no rule reads it."""
    if re.search(rb"(?m)^kind: CustomResourceDefinition$", document):
        document = re.sub(rb"(?ms)^spec:\n.*?(?=^\w|\Z)", b"", document)
    return manifests_in(yamldoc.read_documents(document, "a build's output"), is_built=True)


def _sent_to(namespace: str, manifest: Manifest) -> Manifest:
    """An object with no namespace goes to the Application's."""
    if manifest.namespace == UNKNOWN:
        return manifest._replace(data=_without_unknown(manifest.data))
    if manifest.namespace or not namespace or _CLUSTER_KINDS.fullmatch(manifest.kind):
        return manifest
    return manifest._replace(data=merged(manifest.data, {"metadata": {"namespace": namespace}}))


def _without_unknown(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_unknown(each) for key, each in data.items()}
    if isinstance(data, list):
        return list(map(_without_unknown, data))
    return "" if data == UNKNOWN else data
