"""Why a root does not build, at the line to mend."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.config import removed
from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.text import abridged, concealing, listing
from wavegate.gitops import shipped
from wavegate.gitops.model.files import CHART, FileView, documents_in, folder_of
from wavegate.gitops.model.kustomizations import Kustomization, KustomizeReference
from wavegate.gitops.model.manifests import Place, list_at, place_of, text_at
from wavegate.gitops.model.provenance import Search

_STEP_DOWN = re.compile(r"(?:recursed \w+ \w+ path|make target for path) '(.*?)': ")
_QUOTED_INPUT = re.compile(
    r"(?s) with config: `.*`| from \[patch: .*| \[[^]]*\](?=: invalid literal)|(?<=literal source) .*"
)
"""It could be a secret."""
_VALUE = r"""\\?["']?\s*[:=] *\\?["'*&]*([^\s"',}\\]+)"""
_SECRET_VALUE = re.compile(rf"(?i)(?:pass|pwd|token|secret|key|credential)[-\w]*{_VALUE}")
_ANY_VALUE = re.compile(rf"\b(?!(?:kind|name|namespace|apiVersion|path|op)\b)[-.\w]+{_VALUE}")
_LACKS_VALUES = re.compile(r"execution error at|nil pointer evaluating")
_LONGEST_CAUSE = 800
_SEVERAL = "finds several Subscriptions; run `wavegate hook . --write`, which gives each its own"
_MISUSES = {
    "multiple matches for selector Subscription": _SEVERAL,
    "nothing selected by Subscription": "finds no Subscription; list it beside one",
    "nothing selected by": "needs the hook; list it after the hook's component",
    "multiple matches": "needs exactly one hook; list it beside each Subscription",
    "already registered id": "adds its objects a second time; list it once",
}
_REMEDIES = {
    "external plugins disabled": "wavegate runs no plugin, so build it yourself and pipe that into wavegate lint -",
    "is not in or below": "if Argo CD has LoadRestrictionsNone, keep that setting in this repository",
}


class Failure(NamedTuple):
    place: Place
    cause: str
    is_misuse: bool = False
    """Whether one of wavegate's components is listed wrongly there."""
    is_syntax: bool = False
    """A file that cannot be parsed could name any other."""
    needs_values: bool = False

    @property
    def needs_a_hook_each(self) -> bool:
        return self.is_misuse and self.cause.endswith(_SEVERAL)


def without_secrets(failure: Failure, paths: Sequence[str], files: FileView) -> Failure:
    """Both programs quote their input. Mask what the root's files hold that may be secret."""
    texts = [files.read(each).decode(errors="replace") for each in paths if files.is_file(each)]
    values = [one for each in texts for one in _SECRET_VALUE.findall(each)]
    # A patch's value and a Secret's data may stand under any key.
    patches = (each for each in texts if re.search(r"(?i)kind\W+Secret|/(string)?data/", each))
    values += [one for each in patches for one in _ANY_VALUE.findall(each)]
    cause = failure.cause if failure.is_misuse else concealing(failure.cause, values, shortest=6)
    return failure._replace(cause=abridged(cause, _LONGEST_CAUSE))


def of_syntax(error: str, path: str) -> Failure:
    line, _, problem = error.removeprefix(f"{path}:").partition(" ")
    return Failure(Place(path, int(line[:-1]) if line[:-1].isdecimal() else 1), problem, is_syntax=True)


def _in_files(paths: Sequence[str], files: FileView) -> Failure | None:
    for path in filter(inputs.is_yaml_or_json, paths):
        try:
            documents_in(files.read(path), path)
        except UsageError as error:
            return of_syntax(str(error), path)
    return None


def of_helm(complaint: str, paths: Sequence[str], files: FileView, place: Place) -> Failure:
    named = [each for each in paths if "/templates/" not in f"/{each}" and os.path.basename(each) in complaint]
    cause = complaint.partition("Error: ")[2].partition("\n\nUse --debug")[0] or complaint
    if "no cached repository for" in cause:
        cause = f"the repository of a dependency cannot be reached: {listing(_repositories_in(paths, files))}"
    # wavegate's own chart requires no value, so it fails only on one that was given.
    is_ours = "has been removed: " in cause or "wavegate/templates/" in cause
    failure = Failure(place, f"helm: {cause}", needs_values=bool(_LACKS_VALUES.search(cause)) and not is_ours)
    return _in_files(named, files) or failure


def _repositories_in(paths: Sequence[str], files: FileView) -> list[str]:
    charts = (files.settings(each) for each in paths if os.path.basename(each) == CHART)
    named = (text_at(each, "repository") for chart in charts for each in list_at(chart, "dependencies"))
    return [each for each in dict.fromkeys(named) if each.startswith("http")]


def of_kustomize(complaint: str, reached: Sequence[Kustomization], files: FileView) -> Failure:
    for each in reached:
        if each.problem:
            return of_syntax(each.problem, each.path)
        if failure := next(
            filter(None, (_of_reference(one, files) for one in each.references if "\n" not in one.text)), None
        ):
            return failure
    *chain, cause = _STEP_DOWN.split(complaint.partition("Error: ")[2] or complaint)
    cause = _QUOTED_INPUT.sub("", cause).rstrip('\\"')
    by_folder = {os.path.abspath(folder_of(each.path)): each for each in reached}
    own = reached[0]
    for folder in chain[1::2]:
        leading = [each for each in own.included if _leads_to(each, folder)]
        if leading and leading[-1].is_ours and (mistake := _advice(cause, _MISUSES)):
            return Failure(leading[-1].place, f"{leading[-1].text} {mistake}", is_misuse=True)
        own = by_folder.get(folder, own)
    mentioned = [each.place for each in own.references if f"'{each.text}'" in cause or f'"{each.text}"' in cause]
    if remote := [each.text for each in own.references if each.is_remote and f"'{each.text}'" in cause]:
        # kustomize tries it as a file, and then as a repository.
        attempts = cause.partition(f"'{remote[0]}': ")[2].split("': ")
        cause = f"{remote[0]} cannot be fetched: {attempts[0 if inputs.is_yaml_or_json(remote[0]) else -1]}"
    if unmatched := re.search(r"no matches for Id [^/ ]*/([-.\w]+)\.[^.; ]*", cause):
        cause = f"a patch has no target: {unmatched[0]}"
        patches = [own.path, *(each for each in own.named.values() if each not in [one.path for one in own.included])]
        mentioned = [place_of(Search(files, patches)(unmatched[1], "name"), Place(own.path, 1))]
    cause = re.sub(r"^(accumulating \w+: |accumulation err=')+", "", cause).replace(os.getcwd() + os.sep, "")
    remedy = _advice(cause, _REMEDIES)
    failure = Failure(next(iter(mentioned), Place(own.path, 1)), f"kustomize: {cause}" + (remedy and f"; {remedy}"))
    named = [path for path in own.named.values() if files.is_file(path) and os.path.basename(path) in complaint]
    return _in_files(named, files) or failure


def _advice(cause: str, by_words: dict[str, str]) -> str:
    return next((advice for words, advice in by_words.items() if words in cause), "")


def _leads_to(reference: KustomizeReference, folder: str) -> bool:
    if reference.is_remote:
        return shipped.component_named_by(reference.text) == os.path.basename(folder)
    return os.path.abspath(reference.path) == folder


def _of_reference(reference: KustomizeReference, files: FileView) -> Failure | None:
    if step := removal(reference.text, reference.path):
        return Failure(reference.place, step, is_misuse=True)
    name = shipped.component_named_by(reference.text if reference.is_remote else os.path.abspath(reference.path))
    if reference.key != "components" and (name or shipped.is_copy(reference.path)):
        return Failure(reference.place, f"{reference.text} is a component; list it under components", is_misuse=True)
    if not (reference.is_remote or reference.kustomization or files.is_file(reference.path)):
        lack = "holds no kustomization" if files.is_folder(reference.path) else "does not exist"
        return Failure(reference.place, f"{reference.text} {lack}")
    return None


def removal(reference: str, path: str) -> str:
    """Give the upgrade step, if a reference that leads to this path is to a component that wavegate no longer has."""
    match = re.fullmatch(r"(.*)/components/([-\w]+)/?(?:\?.*)?", os.path.abspath(path))
    if not (match and match[2] in removed.COMPONENTS):
        return ""
    is_url = "/kustomize/components/" in reference and not os.path.exists(match[1])
    if is_url or shipped.is_copy(match[1]):
        return f"the {match[2]} component has been removed: {removed.COMPONENTS[match[2]]}"
    return ""
