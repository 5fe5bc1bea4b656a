"""Turns a path, with what an Application says of it, into the call of kustomize or Helm that Argo CD would make."""

import contextlib
import fnmatch
import json
import os
import re
from typing import Any, NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.gitops.model import jobs, programs
from wavegate.gitops.model.files import CHART, FileView, folder_of, is_kustomization
from wavegate.gitops.model.kustomizations import Kustomization, Kustomizations, KustomizeReference
from wavegate.gitops.model.manifests import UNKNOWN, Gap, dig, list_at, mapping_at, text_at, texts_at, typed
from wavegate.gitops.model.programs import Task

MAY_HOLD_OPERATOR = re.compile(
    rb"operators\.coreos\.com/v1|(?i:installplan)|startingCSV|WAVEGATE_|OperatorPolicy|argocd-application-controller"
)
MAY_HOLD_APPLICATION = re.compile(rb"""kind["']?: *["']?(Application|ArgoCD)""")

_OPERATOR_CHART = re.compile(r"(?i)operators?\b|\bolm\b|subscription|approver|wavegate|installplan|csv\b")
"""What the name or the values of a remote chart would say, if it held an operator or a hook."""
_OLM_APIS = ("v1", "v1alpha1", "v1/OperatorGroup", "v1alpha1/Subscription")


class RootSource(NamedTuple):
    """One part of a root."""

    path: str
    """A kustomization, a Chart.yaml, a folder or a file. Empty for a chart that Helm fetches."""
    settings: dict[str, Any]
    """Its entry in an Application, with the values files' paths resolved."""

    @property
    def is_chart(self) -> bool:
        return os.path.basename(self.path) in (CHART, "")


class Prepared(NamedTuple):
    files: list[str]
    """All that it reads. Of two that set a value, the one that wins comes first."""
    task: Task | None = None
    """None for plain manifests."""
    reached: tuple[Kustomization, ...] = ()
    is_opaque: bool = False
    """Whether it takes in something that is not at hand, and may be an operator."""
    gaps: tuple[Gap, ...] = ()


def prepare(source: RootSource, namespace: str, known: Kustomizations, *, reads_anywhere: bool) -> Prepared:
    if is_kustomization(source.path):
        return _kustomize(source, known, reads_anywhere=reads_anywhere)
    if source.is_chart:
        return _helm(source, namespace, known.files)
    return Prepared(_plain_files(source, known.files))


def _plain_files(source: RootSource, files: FileView) -> list[str]:
    if files.is_file(source.path):
        return [source.path]
    options = mapping_at(source.settings, "directory")

    def matches(name: str, key: str) -> bool:
        patterns = text_at(options, key).strip("{}").split(",")
        return any(fnmatch.fnmatchcase(name, each.strip()) for each in patterns)

    found = []
    for path in filter(inputs.is_yaml_or_json, files.below(source.path)):
        name = os.path.relpath(path, source.path)
        is_near = os.sep not in name or text_at(options, "recurse").lower() == "true"
        if is_near and not matches(name, "exclude") and (matches(name, "include") or not options.get("include")):
            found.append(files.locate(os.curdir, path))
    return found


def _kustomize(source: RootSource, known: Kustomizations, *, reads_anywhere: bool) -> Prepared:
    root, rewritten = known[source.path], {}
    if (overrides := mapping_at(source.settings, "kustomize")) and not root.problem:
        if text_at(overrides, "ignoreMissingComponents") == "true":
            places = {
                each: known.files.locate(folder_of(root.path), each) for each in texts_at(overrides, "components")
            }
            overrides = overrides | {"components": [each for each in places if known.files.is_folder(places[each])]}
        root = known.described(root.path, _overridden(root.settings, overrides))
        rewritten[root.path] = root.settings
    reached = known.reached_from(root)
    paths = known.files_of(reached)
    gaps = []
    for each in reached:
        left_out = [one for one in each.references if one.key == "generators" and _is_understood(one, known)]
        if left_out:
            kept = [one for one in texts_at(each.settings, "generators") if one not in [it.text for it in left_out]]
            rewritten[each.path] = each.settings | {"generators": kept}
        for reference in left_out:
            patches = [dig(entry, "patches") for entry in policy_entries(known.plugins_in(reference))]
            if re.search("channel|startingCSV|'source'|'versions'", str(patches)):
                gaps.append(Gap(reference.place, "what a PolicyGenerator's patches do to an operator"))
    contents = {os.path.abspath(path): known.files.read(path) for path in paths}
    contents |= {os.path.abspath(path): json.dumps(typed(own)).encode() for path, own in rewritten.items()}
    links = {
        spelt: real
        for each in reached
        for spelt, path in each.named.items()
        if spelt != (real := os.path.abspath(path))
    }
    arguments = [programs.inside(folder_of(root.path))]
    if any(key.startswith("helmChart") for each in reached for key in each.settings):
        arguments.append("--enable-helm")
    if reads_anywhere:
        arguments.append("--load-restrictor=LoadRestrictionsNone")
    task = Task("kustomize", tuple(arguments), contents, links)
    is_opaque = any(_is_opaque(each, known.files) for each in reached)
    return Prepared(paths, task, tuple(reached), is_opaque, tuple(gaps))


def _is_opaque(kustomization: Kustomization, files: FileView) -> bool:
    is_absent = any(not (each.kustomization or files.is_file(each.path)) for each in kustomization.included)
    remote_charts = [each for each in list_at(kustomization.settings, "helmCharts") if text_at(each, "repo")]
    has_chart = any(_OPERATOR_CHART.search(str(each)) for each in remote_charts)
    return bool(kustomization.problem) or is_absent or has_chart


def _is_understood(generator: KustomizeReference, known: Kustomizations) -> bool:
    """No plugin is run. KSOPS only decrypts the files that it lists, and a PolicyGenerator's are read as they stand."""
    folder, plugins = folder_of(generator.place.file), known.plugins_in(generator)
    secrets = [known.files.locate(folder, path) for each in plugins for path in texts_at(each, "files")]
    if any(known.files.holds(each, MAY_HOLD_OPERATOR) for each in secrets):
        return False
    return bool(plugins) and all(text_at(each, "kind") in ("ksops", "PolicyGenerator") for each in plugins)


def policy_entries(plugins: list[Any]) -> list[Any]:
    return [entry for each in plugins for policy in list_at(each, "policies") for entry in list_at(policy, "manifests")]


def _overridden(own: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Argo CD edits the kustomization itself, before it builds it."""
    result = own | {key: overrides[key] for key in ("namePrefix", "nameSuffix", "namespace") if overrides.get(key)}
    for key in ("commonAnnotations", "commonLabels"):
        if added := mapping_at(overrides, key):
            result[key] = mapping_at(own, key) | added
    for key in ("patches", "components"):
        if more := list_at(overrides, key):
            result[key] = [*list_at(own, key), *more]
    for image in texts_at(overrides, "images"):
        name, _, new = image.rpartition("=")
        entry = image_entry(name, new)
        result["images"] = [*(each for each in list_at(result, "images") if dig(each, "name") != entry["name"]), entry]
    return result


def image_entry(name: str, image: str) -> dict[str, str]:
    """Give the entry under `images` that puts this image in place of the named one, or of another version of itself."""
    repository = jobs.repository_of(image)
    tag, _, digest = image.removeprefix(repository).removeprefix(":").partition("@")
    fields = {"name": name or repository, "newName": repository, "newTag": tag, "digest": digest}
    return {key: value for key, value in fields.items() if value}


def _helm(source: RootSource, namespace: str, files: FileView) -> Prepared:
    helm = mapping_at(source.settings, "helm")
    own = _chart_files(source.path, files) if source.path else []
    given = texts_at(helm, "valueFiles")
    if text_at(helm, "ignoreMissingValueFiles").lower() == "true":
        given = list(filter(files.is_file, given))
    # A link is laid out under its own name, and read and edited where it leads.
    real = {each: files.locate(os.curdir, each) for each in (*reversed(given), *own)}
    contents = {os.path.abspath(each): files.read(path) for each, path in real.items() if files.is_file(path)}
    paths = list(filter(files.is_file, dict.fromkeys(real.values())))
    arguments = [f"--values={programs.inside(each)}" for each in given]
    inline = json.dumps(typed(helm["valuesObject"])) if helm.get("valuesObject") else text_at(helm, "values")
    if inline:
        contents["/inline-values.yaml"] = inline.encode()
        arguments.append("--values=inline-values.yaml")
    for each in list_at(helm, "parameters"):
        flag = "--set-string" if text_at(each, "forceString").lower() == "true" else "--set"
        value = text_at(each, "value")
        escaped = value if re.fullmatch(r"\{.*\}", value) else re.sub(r"(?<!\\),", r"\,", value)
        arguments.append(f"{flag}={text_at(each, 'name')}={escaped}")
    arguments += [f"--namespace={text_at(helm, 'namespace') or namespace or UNKNOWN}", "--dependency-update"]
    arguments += [f"--api-versions=operators.coreos.com/{each}" for each in _OLM_APIS]
    more = [f"--api-versions={each}" for each in texts_at(helm, "apiVersions")]
    more += [f"--kube-version={version}"] if (version := text_at(helm, "kubeVersion")) else []
    more += ["--skip-schema-validation"] if text_at(helm, "skipSchemaValidation") == "true" else []
    release = text_at(helm, "releaseName") or "release"
    if source.path:
        chart = ["--", release, programs.inside(folder_of(source.path))]
    else:
        chart = _remote_chart(source.settings, release)
    words = " ".join([text_at(source.settings, "chart"), *arguments[: -len(_OLM_APIS)], inline])
    with contextlib.suppress(UsageError):
        words += "".join(str(files.settings(each)) for each in given)
        words += str(files.settings(source.path).get("dependencies")) if source.path else ""
    is_fetched = not source.path or _lacks_dependencies(source.path, files)
    task = Task("helm", (*arguments, *more, *chart), contents, {})
    return Prepared(paths, task, is_opaque=is_fetched and bool(_OPERATOR_CHART.search(words)))


def _remote_chart(settings: dict[str, Any], release: str) -> list[str]:
    url, name = text_at(settings, "repoURL"), text_at(settings, "chart")
    version = f"--version={text_at(settings, 'targetRevision')}"
    if url.startswith(("http://", "https://")):
        return [version, f"--repo={url}", "--", release, name]
    return [version, "--", release, f"oci://{url.removeprefix('oci://')}/{name}".removesuffix("/")]


def _dependencies_of(chart: str, files: FileView) -> list[str]:
    with contextlib.suppress(UsageError):
        return [text_at(each, "repository") for each in list_at(files.settings(chart), "dependencies")]
    return []


def _lacks_dependencies(chart: str, files: FileView) -> bool:
    """Or has them packed, so that their text cannot be searched."""
    return any(each and not each.startswith("file://") for each in _dependencies_of(chart, files))


def _chart_files(chart: str, files: FileView) -> list[str]:
    """List a chart's files, and those of the charts on this disk that it depends on."""
    charts = [chart]
    for each in charts:
        for url in (one for one in _dependencies_of(each, files) if one.startswith("file://")):
            inner = files.locate(folder_of(each), os.path.join(url.removeprefix("file://"), CHART))
            charts += [] if inner in charts else [inner]
    return [path for each in charts for path in files.below(folder_of(each), through_links=True)]
