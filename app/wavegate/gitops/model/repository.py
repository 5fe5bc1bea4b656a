"""Finds the roots of a repository, and builds those that may hold an operator or a hook."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.formats import yamldoc
from wavegate.gitops import shipped
from wavegate.gitops.model import applications
from wavegate.gitops.model.applications import Application, Tree, own_names, recipe_of
from wavegate.gitops.model.builds import Build, Builder, Recipe, plain_objects
from wavegate.gitops.model.files import (
    CHART,
    Edits,
    FileView,
    canonical,
    checkout_of,
    documents_in,
    folder_of,
    is_kustomization,
    is_within,
)
from wavegate.gitops.model.manifests import Gap, Manifest, manifests_in, mapping_at, subscriptions_in, text_at, texts_at
from wavegate.gitops.model.sources import MAY_HOLD_APPLICATION, MAY_HOLD_OPERATOR, RootSource, policy_entries

_TEMPLATE = re.compile(rb"\{[{%]")
_ANYTHING = re.compile(rb"")
_POLICY_GENERATOR = re.compile(rb"kind: *PolicyGenerator")
_READS_ANYWHERE = re.compile(rb"LoadRestrictionsNone")
_CHART_FOLDERS = ("templates", "charts", "crds", "files", "ci")
_OUR_FOLDERS = ("base", "components", "examples", "internal")


class Repository(NamedTuple):
    top: str
    """The folder or the file that was read. For an edit, that is the top of the checkout."""
    builds: list[Build]
    failed: list[Build]
    not_included: list[Manifest]
    """Beside or below a kustomization, and included by none."""
    unused: list[Manifest]
    """In a Component that nothing lists."""
    gaps: list[Gap]
    """What may hold an operator, and was not read."""
    builder: Builder
    also: re.Pattern[bytes] = MAY_HOLD_OPERATOR
    """What made further roots worth building."""

    @property
    def files(self) -> FileView:
        return self.builder.files

    @property
    def roots_by_title(self) -> dict[str, Build]:
        """Those that failed too."""
        return {each.title: each for each in (*self.builds, *self.failed)}

    def edited(self, edits: Edits) -> "Repository":
        """Read it again as these edits would leave it. Nothing is written."""
        return read(self.top, self.files.edited(edits), self.also)

    def require_parsed(self, scope: str) -> None:
        """Before any edit. A file that cannot be parsed could name any other, so no edit can be shown to miss it."""
        for failure in (each.failure for each in self.failed if each.failure and each.failure.is_syntax):
            if is_kustomization(failure.place.file) or is_within(failure.place.file, scope):
                raise UsageError(f"{failure.place}: {failure.cause}")


def read(path: str, files: FileView | None = None, also: re.Pattern[bytes] = MAY_HOLD_OPERATOR) -> Repository:
    """Read a folder, a kustomization, a file of manifests, or stdin for `-`. Roots that hold `also` are built too."""
    files = files or FileView()
    if path != inputs.STDIN:
        own = files.locate(os.curdir, folder_of(path) if is_kustomization(path) else path)
        if files.is_folder(own):
            only = files.kustomization_in(own) if is_kustomization(path) else ""
            return _Survey(files, own, also).repository(only)
    [(origin, data)] = (
        [(canonical(path), files.read(own))] if path != inputs.STDIN and files.is_file(own) else inputs.read(path)
    )
    # Else a kustomize build that failed would pass for a clean one.
    if not (manifests := manifests_in(yamldoc.read_documents(data, origin))):
        raise UsageError(f"{origin}: holds no manifests")
    build = Build(origin, manifests)
    build.files = [origin]
    return Repository(origin, [build], [], [], [], [], Builder(files))


class _Survey:
    def __init__(self, files: FileView, scope: str, also: re.Pattern[bytes]) -> None:
        self._files, self._scope, self._also = files, scope, also
        # An Application anywhere in the checkout may deploy something that is here.
        self._tree = Tree(files, top := checkout_of(scope), everything := files.below(top))
        self._everywhere = _manifest_files(everything, files, scope)
        self._here = [each for each in self._everywhere if is_within(each, scope)]
        self._here = self._here or _manifest_files(files.below(scope), files, scope)
        reads_anywhere = any(files.holds(each, _READS_ANYWHERE) for each in self._everywhere)
        self._builder = Builder(files, reads_anywhere=reads_anywhere)
        self._holding: dict[tuple[str, re.Pattern[bytes]], bool] = {}

    def repository(self, only: str) -> Repository:
        """With `only`, that kustomization is the one root, as its Applications deploy it."""
        if not self._here:
            raise UsageError(f"{self._scope}: holds no manifests and no kustomization")
        named, unresolved = self._named()
        named = [each for each in named if self._is_here(each, only)]
        taken = {source.path for each in named for source in each.sources}
        unnamed = [Recipe((RootSource(only, {}),))] if only else self._unnamed(self._here)
        recipes = [*named, *(each for each in unnamed if each.sources[0].path not in taken)]
        recipes += [] if only else self._with_other_values(recipes)
        unused = [each for each in recipes if self._is_component(each)]
        templates = [each for each in recipes if self._is_template(each)]
        recipes = [each for each in recipes if not (self._is_component(each) or self._is_template(each))]
        policy_inputs = tuple(self._policy_inputs())
        used = {path for each in (*recipes, *unused, *templates) for path in self._files_of(each)}
        loose = [] if only else [each for each in self._here if each not in used]
        plain, not_included, gaps = self._plain(loose, policy_inputs)
        recipes = [
            each._replace(is_applied=False) if each.root.startswith(policy_inputs) and not each.application else each
            for each in recipes
        ]
        wanted = [each for each in recipes if self._matters(each) or self._holds(each, self._also)]
        builds, failed = plain, []
        gaps += [each for each in unresolved if is_within(each.place.file, self._scope) and not only]
        for recipe, build in zip(wanted, self._builder.build(wanted), strict=True):
            if not build.failure:
                builds.append(build)
                gaps += build.gaps
            elif build.failure.needs_values and not (recipe.application or recipe.sources[0].settings):
                # Such a chart is judged with the values that are given for it, if any are.
                if sum(each.sources[0].path == recipe.root for each in wanted) == 1:
                    gaps.append(Gap(build.failure.place, f"a chart that lacks values ({build.failure.cause})"))
            elif self._matters(recipe):
                failed.append(build)
        failed += [each for each in builds if each.failure]
        builds = sorted((each for each in builds if not each.failure), key=lambda each: each.root)
        _name_apart([*builds, *failed])
        spare = [one for each in unused for one in self._own_objects(each)]
        gaps = list(dict.fromkeys(gaps))
        return Repository(self._scope, builds, failed, not_included, spare, gaps, self._builder, self._also)

    def _policy_inputs(self) -> Iterator[str]:
        """Give how the paths of PolicyGenerators' inputs start. Under ZTP they lie beside the generator's folder."""
        for path in (each for each in self._everywhere if self._files.holds(each, _POLICY_GENERATOR)):
            with contextlib.suppress(UsageError):
                for entry in policy_entries(documents_in(self._files.read(path), path)):
                    library = re.sub(r"(?<=[^./])/.*", "", text_at(entry, "path"))
                    places = (self._files.locate(folder_of(path), os.path.join(each, library)) for each in (".", ".."))
                    yield from [each for each in places if self._files.is_folder(each) or self._files.is_file(each)][:1]

    def _files_of(self, recipe: Recipe) -> list[str]:
        return [path for each in self._builder.prepared(recipe) for path in each.files]

    def _holds(self, recipe: Recipe, pattern: re.Pattern[bytes]) -> bool:
        for path in self._files_of(recipe):
            if (path, pattern) not in self._holding:
                self._holding[path, pattern] = self._files.holds(path, pattern)
            if self._holding[path, pattern]:
                return True
        return False

    def _may_hold_operator(self, recipe: Recipe) -> bool:
        is_opaque = any(each.is_opaque for each in self._builder.prepared(recipe))
        settings = str([each.settings.get(key) for each in recipe.sources for key in ("helm", "kustomize")])
        return is_opaque or self._holds(recipe, MAY_HOLD_OPERATOR) or bool(MAY_HOLD_OPERATOR.search(settings.encode()))

    def _matters(self, recipe: Recipe) -> bool:
        has_gaps = any(each.gaps for each in self._builder.prepared(recipe))
        return has_gaps or self._may_hold_operator(recipe) or self._holds(recipe, MAY_HOLD_APPLICATION)

    def _is_component(self, recipe: Recipe) -> bool:
        path = recipe.sources[0].path
        return is_kustomization(path) and self._builder.known[path].settings.get("kind") == "Component"

    def _is_template(self, recipe: Recipe) -> bool:
        """Such as Ansible's or Backstage's, which some other program fills in."""
        path = recipe.sources[0].path
        if recipe.application or not is_kustomization(path):
            return False
        return bool(self._builder.known[path].problem) and self._files.holds(path, _TEMPLATE)

    def _is_here(self, recipe: Recipe, only: str) -> bool:
        if only:
            return only in [each.path for each in recipe.sources]
        paths = [recipe.written_in[0], recipe.root, *(each.path for each in recipe.sources if each.path)]
        return any(is_within(each, self._scope) for each in paths)

    def _own_objects(self, recipe: Recipe) -> Iterator[Manifest]:
        for reference in self._builder.known[recipe.root].included:
            with contextlib.suppress(UsageError):
                yield from self._files.manifests(reference.path)

    def _unnamed(self, paths: list[str]) -> list[Recipe]:
        """List the kustomizations and the charts that nothing else includes."""
        known = self._builder.known
        kustomizations = list(filter(is_kustomization, paths))
        included = {one.kustomization for each in kustomizations for one in known[each].references}
        recipes, used = [], set[str]()
        # The members of a cycle include each other, and must still be reported.
        for path in sorted(kustomizations, key=lambda each: each in included):
            if path not in used:
                recipes.append(Recipe((RootSource(path, {}),)))
                used.update(self._files_of(recipes[-1]))
        charts = [
            Recipe((RootSource(each, {}),)) for each in paths if os.path.basename(each) == CHART and each not in used
        ]
        inner = {path for each in charts for path in self._files_of(each) if path != each.root}
        return [*recipes, *(each for each in charts if each.root not in inner)]

    def _with_other_values(self, recipes: list[Recipe]) -> list[Recipe]:
        """A values file that no Application names is for the chart beside it, or those that know most of its keys."""
        sources = [one for each in recipes for one in each.sources if one.path and one.is_chart]
        keys = {each.path: set(self._values(os.path.join(folder_of(each.path), "values.yaml"))) for each in sources}
        given = {path for each in sources for path in texts_at(each.settings, "helm", "valueFiles")}
        used = {path for each in recipes for path in self._files_of(each)}
        folders = {folder_of(each): each for each in keys}
        beside = [
            each
            for each in sorted(used - given)
            if folder_of(each) in folders and os.path.basename(each) != "values.yaml"
        ]
        found = []
        for path in (*beside, *(each for each in self._here if each not in used)):
            if "values" not in os.path.relpath(path, self._tree.top) or not (values := self._values(path)):
                continue
            shared = {chart: len(values.keys() & each) for chart, each in keys.items()}
            likeliest = [each for each in shared if 0 < shared[each] == max(shared.values())]
            helm = {"helm": {"valueFiles": [path]}}
            if path in used:
                found += (
                    [Recipe((RootSource(folders[folder_of(path)], helm),))] if shared[folders[folder_of(path)]] else []
                )
            elif mapping_at(values, "approver").keys() & {"enabled", "expect"}:
                found.append(Recipe((RootSource(os.path.join(shipped.CHART_FOLDER, CHART), helm),), is_applied=False))
            else:
                found += [Recipe((RootSource(each, helm),)) for each in likeliest]
        return found

    def _values(self, path: str) -> dict[str, Any]:
        with contextlib.suppress(UsageError):
            values = self._files.settings(os.path.normpath(path)) if path.endswith((".yaml", ".yml")) else {}
            return {} if {"kind", "apiVersion"} <= values.keys() else values
        return {}

    def _plain(self, paths: list[str], policy_inputs: tuple[str, ...]) -> tuple[list[Build], list[Manifest], list[Gap]]:
        """Sort the files that no root reads into folders of plain manifests, and what a kustomization leaves out."""
        governed = {folder_of(each) for each in self._here if is_kustomization(each)}
        folders: dict[tuple[str, bool], Build] = {}
        gaps = []
        for path in (each for each in paths if self._files.holds(each, _ANYTHING)):
            is_applied = not path.startswith(policy_inputs)
            build = folders.setdefault((folder_of(path), is_applied), Build(folder_of(path)))
            build.is_applied = is_applied
            build.files.append(path)
            found = plain_objects(path, self._files)
            if isinstance(found, list):
                build.manifests += found
            elif build.root in governed or self._files.holds(path, _TEMPLATE):
                gaps.append(Gap(found.place, f"a template or a broken file ({found.cause})"))
            else:
                build.failure = found
        builds, not_included = [], []
        tops = tuple(os.path.join(os.path.abspath(each), "") for each in governed)
        for build in folders.values():
            is_below = os.path.abspath(build.root).startswith(tops) and not subscriptions_in(build.manifests)
            if build.is_applied and not build.failure and (build.root in governed or is_below):
                not_included += build.manifests
            elif build.manifests or build.failure:
                builds.append(build)
        return builds, not_included, gaps

    def _named(self) -> tuple[list[Recipe], list[Gap]]:
        """Follow Applications from the files that hold them, and from the roots that make more of them."""
        holders = [each for each in self._everywhere if self._files.holds(each, MAY_HOLD_APPLICATION)]
        waiting = self._unnamed(self._everywhere) if holders or CHART in map(os.path.basename, self._everywhere) else []
        waiting = [each for each in waiting if not self._is_component(each)]
        used = {path for each in waiting for path in self._files_of(each)}
        # Helm passes over what lies beside a chart's values.
        beside = [each for each in holders if os.path.join(os.path.dirname(each), CHART) in used]
        waiting += [Recipe((RootSource(each, {}),)) for each in holders if each not in used or each in beside]
        found: list[Application] = []
        recipes: dict[str, Recipe] = {}
        resolved: list[Recipe | Gap | None] = []
        while waiting:
            for build in self._builder.build([each for each in waiting if self._holds(each, MAY_HOLD_APPLICATION)]):
                for manifest in filter(applications.is_application, self._declared_by(build)):
                    made = applications.applications_of(manifest, self._tree)
                    found += [
                        each._replace(written_in=(*each.written_in, *build.settings_files), parent=build.root)
                        for each in made
                    ]
            ours = own_names(found, self._tree)
            resolved = [recipe_of(each, ours, self._tree) for each in found]
            known, recipes = recipes, {}
            for recipe in (each for each in resolved if isinstance(each, Recipe)):
                recipes.setdefault(repr((*recipe[:3], recipe.written_in[0])), recipe)
            waiting = [each for key, each in recipes.items() if key not in known]
        return list(recipes.values()), [each for each in resolved if isinstance(each, Gap)]

    def _declared_by(self, build: Build) -> Iterator[Manifest]:
        """If it does not build, its Applications are taken as they are written."""
        yield from build.manifests
        for path in build.files if build.failure else ():
            with contextlib.suppress(UsageError):
                yield from self._files.manifests(path)


def _manifest_files(paths: list[str], files: FileView, scope: str) -> list[str]:
    """Of a chart, only its Chart.yaml and any Application beside that.

    A copy of our kustomize folder counts only where something includes it.
    """
    folders = {folder_of(each) for each in paths if is_kustomization(each)}
    charts = {folder_of(each) for each in paths if os.path.basename(each) == CHART} - folders
    parents = {folder_of(each) for each in folders if os.path.basename(each) == "base"}
    copies = [each for each in parents if shipped.is_copy(each) and not is_within(scope, each)]
    passed_over = tuple(os.path.join(os.path.abspath(each), name, "") for each in copies for name in _OUR_FOLDERS)
    passed_over += tuple(os.path.join(os.path.abspath(each), name, "") for each in charts for name in _CHART_FOLDERS)
    found = []
    for path in paths:
        if folder_of(path) in charts:
            is_application = inputs.is_yaml_or_json(path) and files.holds(path, MAY_HOLD_APPLICATION)
            is_wanted = os.path.basename(path) == CHART or is_application
        else:
            is_wanted = is_kustomization(path) or inputs.is_yaml_or_json(path)
        if is_wanted and not os.path.abspath(path).startswith(passed_over):
            found.append(path if is_kustomization(path) else files.locate(os.curdir, path))
    return list(dict.fromkeys(found))


def _name_apart(builds: list[Build]) -> None:
    for detail in ("Application {0.application}", "Application {0.application} of {0.parent}"):
        counts = Counter(each.title for each in builds)
        for each in (one for one in builds if counts[one.title] > 1 and one.application):
            each.title = f"{each.root} ({detail.format(each)})"
    # Such as a values file that fits two charts.
    seen: Counter[str] = Counter()
    for each in builds:
        seen[each.title] += 1
        each.title += f" ({seen[each.title]})" if seen[each.title] > 1 else ""
