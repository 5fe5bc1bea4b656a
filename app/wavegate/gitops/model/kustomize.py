"""Follows a kustomization as kustomize would, as far as that bears on hooks, and notes what it could not follow."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wavegate.core.errors import UsageError
from wavegate.gitops import shipped
from wavegate.gitops.model import images, own_components, patches, references
from wavegate.gitops.model.files import Files, kustomization_in
from wavegate.gitops.model.inclusions import DEEPEST, MOST_VISITS, TooLargeError, check_size, parsed, settings_of
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    dig,
    every_text,
    list_at,
    mapping_at,
    place_of,
    placed,
    relocated,
    subscriptions_in,
    text_at,
    texts_at,
)

_CLUSTER_KINDS = (
    "Namespace",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
)
_KEEP_THEIR_NAMES = ("Namespace", "CustomResourceDefinition")
_ADDING_FIELDS = ("helmCharts", "helmChartInflationGenerator", "generators")
OWN_FILES = ""
"""At the end of a Build's `only`: all that a kustomization holds besides the folders that it lists."""


class Unevaluated(NamedTuple):
    """A part of a kustomization that was not evaluated, so that the build may differ from kustomize's."""

    place: Place
    what: str
    may_change_objects: bool = False
    """Those that it could have changed have its place among their `doubts`."""
    fails_kustomize: bool = False
    may_add_objects: bool = True
    namespace: str = ""
    """Where a `namespace:` would put whatever it adds."""
    is_unread_source: bool = False
    """Whether it is a remote resource, a chart or a generator."""


def is_remote(reference: str) -> bool:
    return bool(re.match(r"[a-z+]+://|git::|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+/.+/", reference))


class Build:
    """One kustomization's output, or the manifests of a plain folder or file."""

    def __init__(self, root: str, manifests: list[Manifest] | None = None) -> None:
        self.root = root
        self.manifests = manifests or []
        self.only: tuple[str, ...] = ()
        """For a part of a root, the one entry of `resources` that is followed at each level."""
        self.unevaluated: list[Unevaluated] = []
        self.is_component = False
        self.input_files: set[str] = set()
        """Every file that went into it."""
        self.listed_by: dict[str, set[str]] = {}
        """The kustomizations that list each file of resources."""
        self.patched_by: dict[Place, Place] = {}
        """For an object's place, that of a patch that changes it, or of a replacement that reads or changes it."""
        self.stray_patches: list[Place] = []
        """The patches that change what wavegate's objects do, though they are not aimed at them by name or label."""
        self.component_errors: list[tuple[Place, str]] = []
        """Where one of wavegate's components is used wrongly, and how."""
        self.broken: dict[str, str] = {}
        """Why a kustomization, a patch or a file of resources could not be parsed, by its path."""


def build(files: Files, path: str, only: tuple[str, ...] = ()) -> Build:
    """Build the kustomization in this file. What cannot be followed is noted; only too large a build is refused."""
    if not only:
        check_size(files, path)
    result = Build(path)
    result.only = only
    result.manifests = references.finished(_Builder(files, result).kustomize(path, [], (), Place(path, 1)))
    return result


def resources_of(settings: dict[str, Any]) -> list[str]:
    return [*texts_at(settings, "resources"), *texts_at(settings, "bases")]


class _Builder:
    def __init__(self, files: Files, result: Build) -> None:
        self.files = files
        self.result = result
        self.visits = 0

    @contextlib.contextmanager
    def trying(self, what: str, place: Place, *, changes: bool, adds: bool) -> Iterator[None]:
        try:
            yield
        except TooLargeError:
            raise
        except (UsageError, ValueError) as error:
            self.note(place, f"{what} ({error})", changes=changes, adds=adds, fails=True)

    @contextlib.contextmanager
    def parsing(self, path: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            if os.path.isfile(path):
                self.result.broken[path] = str(error)
            raise

    def note(self, place: Place, what: str, *, changes: bool = False, adds: bool = True, fails: bool = False) -> None:
        self.result.unevaluated.append(Unevaluated(place, what, changes, fails, adds))

    def kustomize(self, path: str, inherited: list[Manifest], above: tuple[str, ...], place: Place) -> list[Manifest]:
        """Build one kustomization. A Component inherits what its parent has so far, and may change it."""
        own: dict[str, Any] = {}
        self.visits += 1
        # Cycles can hide work from check_size.
        if self.visits > MOST_VISITS:
            raise TooLargeError(self.result.root)
        gaps = self.result.unevaluated
        first_gap = len(gaps)
        self.result.input_files.add(path)
        with self.trying("a kustomization", place, changes=True, adds=True):
            if path in above or len(above) > DEEPEST:
                raise ValueError(f"{path} includes itself, or is nested too deeply")
            with self.parsing(path):
                own = settings_of(self.files, path)
        self.result.is_component |= not above and own.get("kind") == "Component"
        manifests = list(inherited)
        if len(above) < len(self.result.only):
            own = self.narrowed(path, own, self.result.only[len(above)])
        for reference in resources_of(own):
            manifests += self.resource(path, reference, (*above, path))
        # What a base left unevaluated could change only that base's objects.
        first_own_gap = len(gaps) if own else first_gap
        manifests = self.generated(path, own, manifests)
        for reference in texts_at(own, "configurations"):
            manifests = self.configured(path, reference, manifests)
        for reference in texts_at(own, "components"):
            manifests = self.component(path, reference, manifests, (*above, path))
        for key in (*_ADDING_FIELDS, "transformers", "vars"):
            if own.get(key):
                where = place_of(next(every_text(own[key]), ""), Place(path, 1))
                if key in _ADDING_FIELDS:
                    gaps.append(Unevaluated(where, f"what {key} does", is_unread_source=True))
                else:
                    self.note(where, f"what {key} does", changes=True, adds=False)
        manifests = references.with_new_names(self.transformed(path, own, manifests))
        if namespace := text_at(own, "namespace"):
            gaps[first_gap:] = [each._replace(namespace=namespace) for each in gaps[first_gap:]]
        if doubts := [each.place for each in gaps[first_own_gap:] if each.may_change_objects]:
            return [each._replace(doubts=tuple(dict.fromkeys((*each.doubts, *doubts)))) for each in manifests]
        return manifests

    def narrowed(self, path: str, own: dict[str, Any], wanted: str) -> dict[str, Any]:
        """Take out of a kustomization what belongs to the other parts. What it does to objects stays."""
        if wanted == OWN_FILES:
            files = [each for each in resources_of(own) if not self.files.locate(path, each).kustomization]
            return own | {"resources": files, "bases": []}
        narrow = own | dict.fromkeys(("bases", *_ADDING_FIELDS)) | {"resources": [wanted]}
        for key in ("configMapGenerator", "secretGenerator"):
            narrow[key] = [each for each in list_at(own, key) if text_at(each, "behavior") in ("merge", "replace")]
        return narrow

    def file(self, path: str, reference: str) -> str:
        target = self.files.locate(path, reference).path
        self.result.input_files.add(target)
        return target

    def resource(self, path: str, reference: str, above: tuple[str, ...]) -> list[Manifest]:
        place = place_of(reference, Place(path, 1))
        with self.trying("a resource", place, changes=False, adds=True):
            target = self.file(path, reference)
            inner = self.files.locate(path, reference).kustomization
            if self.is_removed(path, reference, place):
                return []
            if name := shipped.component_named_by(os.path.abspath(target) if inner else reference):
                mistake = f"the {name} component is listed under resources; list it under components"
                self.result.component_errors.append((place, mistake))
                self.note(place, f"the {name} component")
                return []
            if inner:
                return self.kustomize(inner, [], above, place)
            if is_remote(reference) and not os.path.exists(target):
                self.result.unevaluated.append(Unevaluated(place, "a remote resource", is_unread_source=True))
                return []
            self.result.listed_by.setdefault(target, set()).add(path)
            with self.parsing(target):
                return self.files.manifests(target)
        return []

    def component(self, path: str, reference: str, manifests: list[Manifest], above: tuple[str, ...]) -> list[Manifest]:
        place = place_of(reference, Place(path, 1))
        with self.trying("a component", place, changes=True, adds=True):
            target = self.file(path, reference)
            inner = self.files.locate(path, reference).kustomization
            if self.is_removed(path, reference, place):
                return manifests
            if not inner and not is_remote(reference):
                raise ValueError(f"{target} holds no kustomization")
            ours = shipped.component_named_by(os.path.abspath(target) if inner else reference)
            if need := own_components.unmet_need(ours, manifests):
                if subscriptions_in(manifests) or not self.result.unevaluated:
                    self.result.component_errors.append((place, f"the {ours} component {need}"))
                self.note(place, f"the {ours} component")
            elif ours:
                inner = inner or kustomization_in(shipped.component_folder(ours))
                return self.our_component(ours, inner, manifests, above, place)
            elif inner and shipped.is_copy(target):
                return self.our_component("", inner, manifests, above, place)
            elif inner:
                return self.kustomize(inner, manifests, above, place)
            else:
                self.note(place, "a remote component", changes=True)
        return manifests

    def is_removed(self, path: str, reference: str, place: Place) -> bool:
        if mistake := own_components.removal(reference, self.files.locate(path, reference).path):
            self.result.component_errors.append((place, mistake))
            self.note(place, "a removed component")
        return bool(mistake)

    def our_component(
        self, name: str, path: str, manifests: list[Manifest], above: tuple[str, ...], reference: Place
    ) -> list[Manifest]:
        """Apply one of wavegate's components. With no name, it is the user's own at the top of a copy of them.

        What comes from our files is placed at the line that lists the component, which is the one to edit.
        """
        inner, result = Build(path), self.result
        had_gaps = bool(result.unevaluated)
        # So that the inner build knows that objects may be missing.
        inner.unevaluated = result.unevaluated[:1]
        built = _Builder(self.files, inner).kustomize(path, manifests, above, reference)
        gaps = inner.unevaluated[had_gaps:]
        # The line that lists a removed one is itself the one to edit.
        listed = {
            place_of(each, reference)
            for each in texts_at(settings_of(self.files, path), "components")
            if not own_components.removal(each, self.files.locate(path, each).path)
        }

        @functools.cache
        def move(place: Place) -> Place:
            is_ours = place.file in inner.input_files if name else place in listed
            return reference if is_ours else place

        mistake = own_components.repetition(manifests, built)
        if any(each.fails_kustomize for each in gaps) and not had_gaps:
            mistake = own_components.cause_of_failure(manifests)
        if name and mistake:
            result.component_errors.append((reference, f"the {name} component {mistake}"))
            return manifests
        result.input_files |= inner.input_files
        result.broken |= inner.broken
        result.unevaluated += [gap._replace(place=move(gap.place)) for gap in gaps]
        result.component_errors += [(move(place), why) for place, why in inner.component_errors]
        result.patched_by |= dict.fromkeys(inner.patched_by, reference)
        return [
            each._replace(data=relocated(each.data, move), place=move(each.place), doubts=tuple(map(move, each.doubts)))
            for each in built
        ]

    def configured(self, path: str, reference: str, manifests: list[Manifest]) -> list[Manifest]:
        place = place_of(reference, Place(path, 1))
        if is_remote(reference) and not os.path.exists(self.file(path, reference)):
            return manifests
        with self.trying("a configuration", place, changes=False, adds=False):
            entries = [
                each for body in self.bodies(path, {"path": reference}, place) for each in list_at(body, "images")
            ]
            fields = tuple((text_at(each, "kind"), text_at(each, "path")) for each in entries)
            return [each._replace(image_fields=each.image_fields + fields) for each in manifests]
        return manifests

    def generated(self, path: str, own: dict[str, Any], manifests: list[Manifest]) -> list[Manifest]:
        for key, kind in (("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")):
            for entry in list_at(own, key):
                name = text_at(entry, "name")
                place = place_of(name, Place(path, 1))
                annotations = mapping_at(own, "generatorOptions", "annotations") | mapping_at(
                    entry, "options", "annotations"
                )
                metadata = {"name": name, "namespace": dig(entry, "namespace"), "annotations": annotations}
                data = {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": {}}
                earlier_gaps = len(self.result.unevaluated)
                if kind == "ConfigMap":
                    with self.trying("a generator", place, changes=False, adds=False):
                        data["data"] = self.contents(path, entry, place)
                doubts = (place,) if len(self.result.unevaluated) > earlier_gaps else ()
                if (behaviour := text_at(entry, "behavior")) in ("merge", "replace"):
                    data["data"] = mapping_at(data, "data") | {"$patch": behaviour}
                    manifests = [
                        each._replace(doubts=each.doubts + doubts) if each.kind == kind and name in each.names else each
                        for each in self.patched(manifests, data, None, place)
                    ]
                else:
                    manifests = [*manifests, Manifest(data, place, doubts=doubts)]
        return manifests

    def contents(self, path: str, generator: Any, place: Place) -> dict[str, str]:
        def read(reference: str) -> str:
            target = self.file(path, reference)
            if is_remote(reference) and not os.path.exists(target):
                self.note(place, "a generator's remote file", adds=False)
                return ""
            return placed(self.files.text(target), Place(target, 1))

        lines = [line for each in texts_at(generator, "envs") for line in read(each).splitlines()]
        pairs = (each.partition("=") for each in (*lines, *texts_at(generator, "literals")))
        contents = {key: value.strip("\"'") for key, equals, value in pairs if equals and not key.startswith("#")}
        for key, _, reference in (each.rpartition("=") for each in texts_at(generator, "files")):
            contents[key or os.path.basename(reference)] = read(reference)
        return contents

    def transformed(self, path: str, own: dict[str, Any], manifests: list[Manifest]) -> list[Manifest]:
        """Apply patches, names and replacements in kustomize's order, which decides what a copied value holds."""
        strategic = [{"patch" if "\n" in each else "path": each} for each in texts_at(own, "patchesStrategicMerge")]
        for entry in (*strategic, *list_at(own, "patches")):
            manifests = self.patch(path, entry, manifests)
        manifests = [_with_common_metadata(each, own) for each in manifests]
        for entry in list_at(own, "patchesJson6902"):
            manifests = self.patch(path, entry, manifests)
        for entry in list_at(own, "images"):
            fields = {field for each in manifests for field in each.image_fields}
            manifests = [images.renamed(each, entry, fields) for each in manifests]
        for entry in list_at(own, "replacements"):
            place = place_of(next(every_text(entry), ""), Place(path, 1))
            with self.trying("a replacement", place, changes=True, adds=False):
                for found in self.bodies(path, entry, place) if text_at(entry, "path") else [entry]:
                    for replacement in found if isinstance(found, list) else [found]:
                        manifests = self.replace(replacement, manifests, place)
        return manifests

    def bodies(self, path: str, entry: Any, place: Place) -> list[Any]:
        if reference := text_at(entry, "path"):
            target = self.file(path, reference)
            with self.parsing(target):
                return parsed(self.files.read(target), target)
        return parsed(text_at(entry, "patch").encode(), "its text", place)

    def patch(self, path: str, entry: Any, manifests: list[Manifest]) -> list[Manifest]:
        entry = {"path": entry} if isinstance(entry, str) else entry
        place = place_of(dig(entry, "patch") or dig(entry, "path"), Place(path, 1))
        with self.trying("a patch", place, changes=True, adds=False):
            renames = text_at(entry, "options", "allowNameChange") == "true"
            for body in self.bodies(path, entry, place):
                manifests = self.patched(manifests, body, dig(entry, "target"), place, renames=renames)
        return manifests

    def patched(
        self, manifests: list[Manifest], body: Any, target: Any, place: Place, *, renames: bool = False
    ) -> list[Manifest]:
        if target is None and not text_at(body, "kind"):
            raise ValueError("it has no target")
        result = []
        for each in manifests:
            if not patches.selects(target or {"kind": dig(body, "kind"), **mapping_at(body, "metadata")}, each):
                result.append(each)
                continue
            self.result.patched_by[each.place] = place
            if isinstance(body, list) or dig(body, "$patch") != "delete":
                result.append(_with_patch(each, body, renames=renames))
            is_changed = not result or _body_of(result[-1]) != _body_of(each)
            if each.has_our_labels and is_changed and "wavegate" not in str(target or body):
                self.result.stray_patches.append(place)
        return result

    def replace(self, replacement: Any, manifests: list[Manifest], place: Place) -> list[Manifest]:
        targets = list_at(replacement, "targets")
        if not any(patches.is_target(target, each) for target in targets for each in manifests):
            return manifests
        source, value = patches.replacement_source(replacement, manifests)
        if source:
            self.result.patched_by[source.place] = place
        manifests = list(manifests)
        for target in targets:
            for index, each in enumerate(manifests):
                if patches.is_target(target, each) and each.kind != "CustomResourceDefinition":
                    self.result.patched_by[each.place] = place
                    manifests[index] = each.changed(patches.replaced(each, target, value))
        return manifests


def _with_patch(manifest: Manifest, body: Any, *, renames: bool) -> Manifest:
    if isinstance(body, list):
        # Only a CRD's metadata was read.
        if manifest.kind == "CustomResourceDefinition":
            return manifest
        return manifest.changed(patches.json_patched(manifest.data, body, exact=manifest.has_our_labels))
    data = patches.merged(manifest.data, mapping_at(body), by_key=manifest.kind != "Subscription")
    name = text_at(data, "metadata", "name") if renames else manifest.name
    identity = {"name": name, "namespace": manifest.namespace or None}
    kept = {"apiVersion": manifest.data["apiVersion"], "kind": manifest.kind, "metadata": identity}
    return manifest.changed(patches.merged(data, kept))


def _body_of(manifest: Manifest) -> dict[str, Any]:
    return manifest.data | {"metadata": None}


def _with_common_metadata(manifest: Manifest, own: dict[str, Any]) -> Manifest:
    metadata: dict[str, Any] = {}
    is_namespaced = manifest.kind not in _CLUSTER_KINDS or references.is_unfinished(manifest)
    if (namespace := text_at(own, "namespace")) and is_namespaced:
        metadata["namespace"] = namespace
    prefix, suffix = text_at(own, "namePrefix"), text_at(own, "nameSuffix")
    if (prefix or suffix) and manifest.kind not in _KEEP_THEIR_NAMES:
        metadata["name"] = placed(prefix + manifest.name + suffix, manifest.at(manifest.name))
    pairs = [mapping_at(own, "commonLabels"), *(mapping_at(each, "pairs") for each in list_at(own, "labels"))]
    if labels := {key: value for each in pairs for key, value in each.items()}:
        metadata["labels"] = labels
    if annotations := mapping_at(own, "commonAnnotations"):
        metadata["annotations"] = annotations
    patch: dict[str, Any] = {"metadata": metadata}
    if annotations and manifest.kind == "Job":
        patch["spec"] = {"template": {"metadata": {"annotations": annotations}}}
    return manifest.changed(patches.merged(manifest.data, patch)) if metadata else manifest
