"""Which files a kustomization reads. What comes of them is for kustomize to say."""

import contextlib
import os
import re
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.gitops import shipped
from wavegate.gitops.model.files import FileView, documents_in, folder_of
from wavegate.gitops.model.manifests import Place, every_text, place_of, text_at, texts_at

_INCLUDING_KEYS = ("resources", "bases", "components")
_PLUGIN_KEYS = ("generators", "transformers", "validators")


class KustomizeReference(NamedTuple):
    """An entry in one of a kustomization's lists."""

    key: str
    text: str
    place: Place
    path: str
    """Where it leads, whether or not anything is there."""
    kustomization: str
    """Empty unless that is a folder that has one."""
    is_remote: bool

    @property
    def is_ours(self) -> bool:
        """Whether it leads into a copy of wavegate's kustomize folder."""
        if self.is_remote:
            return bool(shipped.component_named_by(self.text) or re.search(r"wavegate.*/kustomize/base\b", self.text))
        absolute = os.path.abspath(self.path)
        above = (absolute, folder_of(absolute), folder_of(folder_of(absolute)))
        return bool(self.kustomization) and "/examples/" not in absolute and any(map(shipped.is_copy, above))


class Kustomization(NamedTuple):
    path: str
    settings: dict[str, Any]
    references: list[KustomizeReference]
    named: dict[str, str]
    """Each file and folder that it names: the real path, by the path as it is spelt."""
    problem: str = ""
    """Why it cannot be parsed."""

    @property
    def included(self) -> list[KustomizeReference]:
        return [each for each in self.references if each.key in _INCLUDING_KEYS]


def is_remote(reference: str) -> bool:
    return bool(re.match(r"[a-z+]+://|git::|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+[/:].+/", reference))


class Kustomizations:
    """Reads each once, as every root that uses a component reads the same ones."""

    def __init__(self, files: FileView) -> None:
        self.files = files
        self._read: dict[str, Kustomization] = {}

    def __getitem__(self, path: str) -> Kustomization:
        if path not in self._read:
            try:
                self._read[path] = self.described(path, self.files.settings(path))
            except UsageError as error:
                self._read[path] = Kustomization(path, {}, [], {}, str(error))
        return self._read[path]

    def described(self, path: str, settings: dict[str, Any]) -> Kustomization:
        files, folder = self.files, folder_of(path)
        references = []
        # Go reads a field's name in any case.
        for key in (each for each in settings if each.lower() in (*_INCLUDING_KEYS, *_PLUGIN_KEYS)):
            for text in texts_at(settings, key):
                target, place = files.locate(folder, text), place_of(text, Place(path, 1))
                inner = files.kustomization_in(target)
                is_far = is_remote(text) and not (inner or files.is_file(target))
                references.append(KustomizeReference(key.lower(), text, place, target, inner, is_far))
        named = {each.text: each.path for each in references if each.kustomization}
        # Any text may name a file. So no field is missed, and one file too many does no harm.
        plugins = [self.plugins_in(each) for each in references if each.key in _PLUGIN_KEYS]
        for text in (each for each in every_text([settings, plugins]) if "\n" not in each):
            for spelling in {text, text.rpartition("=")[2]}:
                if files.is_file(target := files.locate(folder, spelling)):
                    named[spelling] = target
        if settings.get("helmCharts") or settings.get("helmChartInflationGenerator"):
            home = text_at(settings, "helmGlobals", "chartHome") or "charts"
            charts = files.locate(folder, home)
            for each in files.below(charts, through_links=True):
                named[os.path.join(home, os.path.relpath(each, charts))] = files.locate(os.curdir, each)
        spelt = {os.path.abspath(os.path.join(folder, text)): target for text, target in named.items()}
        return Kustomization(path, settings, references, spelt)

    def plugins_in(self, reference: KustomizeReference) -> list[Any]:
        """Read the settings that an entry under `generators` or the like gives, in a file, a folder or in place."""
        with contextlib.suppress(UsageError):
            if "\n" in reference.text:
                return documents_in(reference.text.encode(), reference.place.file)
            paths = self.files.below(reference.path) if reference.kustomization else [reference.path]
            return [each for path in paths for each in documents_in(self.files.read(path), path)]
        return []

    def reached_from(self, root: Kustomization) -> list[Kustomization]:
        """List the root and all that it includes, the outermost first."""
        found, seen = [root], {root.path}
        for each in found:
            for inner in (reference.kustomization for reference in each.references):
                if inner and inner not in seen:
                    seen.add(inner)
                    found.append(self[inner])
        return found

    def files_of(self, reached: list[Kustomization]) -> list[str]:
        paths = (path for each in reached for path in (each.path, *each.named.values()))
        return list(filter(self.files.is_file, dict.fromkeys(paths)))
