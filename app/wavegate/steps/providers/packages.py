"""Fetches each provider and makes its objects, before anything is written. What is shown of them holds no secret."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from wavegate.core import inputs, log
from wavegate.core.errors import UsageError, WavegateError
from wavegate.core.scalars import is_quoted
from wavegate.core.text import MASK, concealing, listing
from wavegate.core.wording import Wording
from wavegate.formats import envsubst
from wavegate.kube.errors import NotPermittedError
from wavegate.kube.resources import NAMESPACE_PATTERN, RawObject
from wavegate.steps.context import Report
from wavegate.steps.providers import manifests
from wavegate.steps.providers.api import Kinds
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.manifests import ComponentsDocument
from wavegate.steps.providers.naming import CORE, Provider, Wanted
from wavegate.steps.providers.releases import (
    CERT_MANAGER,
    NEWEST_CONTRACT,
    ProviderSelection,
    ReleaseFile,
    RepositoryClient,
)

_FAULT = re.compile(
    r"(?<![^\s\[])(\.?(?:spec|metadata|data|stringData|rules|webhooks|subjects)[-\w.]*)\S*?: "
    r"(Invalid value|Required value|Unsupported value|Duplicate value|"
    r"Forbidden|Too long|expected [a-z]+|field not declared)"
)
_STATUS = re.compile(r"the API server answered [0-9]+")


class InstallPackage(NamedTuple):
    """Objects that are installed together, in their order."""

    label: str
    version: str
    documents: list[ComponentsDocument]
    showable: Callable[[int], RawObject | None]
    """The object at an index with no variable's value in it, if it can be had."""
    entry: Installed | None = None
    """For the inventory. cert-manager has none."""
    contract: str = ""


class VersionChoice(NamedTuple):
    provider: Provider
    version: str
    contract: str


class ComponentsTemplate(NamedTuple):
    """A provider's file, to be filled in with its variables, or with none of their values, for showing."""

    label: str
    origin: str
    template: envsubst.Template
    configuration: Configuration

    @property
    def values(self) -> list[str]:
        return list(filter(None, map(self.configuration.variable, set(envsubst.names(self.template)))))

    def filled(self) -> list[ComponentsDocument]:
        try:
            return self._documents(envsubst.expand, self.configuration.variable)
        except UsageError as error:
            if not self.values:
                raise
            cause = concealing(str(error).removeprefix(self.origin), self.values)
            raise UsageError(f"{self.origin}{cause} (after substitution, which adds no quotes)") from None

    def masked(self) -> list[ComponentsDocument]:
        """Raises UsageError if the file has no shape without the values."""
        return self._documents(envsubst.expand_masked, self.configuration.variable)

    def with_placeholders(self) -> list[ComponentsDocument]:
        """Filled in as far as can be, with `<NAME>` for each missing variable."""
        variable = self.configuration.variable
        placeholders = {name: f"<{name}>" for name in envsubst.missing(self.template, variable)}
        return self._documents(envsubst.expand, lambda name: placeholders.get(name) or variable(name))

    def _documents(
        self, expand: Callable[[envsubst.Template, envsubst.Lookup], str], lookup: envsubst.Lookup
    ) -> list[ComponentsDocument]:
        try:
            text = expand(self.template, lookup)
        except envsubst.LimitError as error:
            raise UsageError(f"{self.origin}: {error}") from error
        return manifests.documents(text.encode(errors="replace"), self.origin, self.label, self.configuration.images)


def choose_versions(
    repositories: RepositoryClient, missing: Sequence[Wanted], contract: str
) -> tuple[list[VersionChoice], str]:
    """The versions to install, and the core's contract. `contract` is the cluster's, or empty."""
    choices = []
    for each in missing:
        version = each.version or repositories.default_version(each.provider, contract or NEWEST_CONTRACT)
        choices.append(VersionChoice(each.provider, version, repositories.contract(each.provider, version)))
        # The core comes first, and the others follow it.
        if each.provider.type == CORE:
            contract = choices[-1].contract
    return choices, contract


def provider_packages(
    selection: ProviderSelection,
    choices: Sequence[VersionChoice],
    kinds: Kinds,
    target_namespace: str,
    wording: Wording,
) -> list[InstallPackage]:
    files = [_fetched(selection, each) for each in choices]
    _require_variables(files)
    packages = []
    for choice, file in zip(choices, files, strict=True):
        found = file.filled()
        kinds.learn(each.manifest for each in found)
        if not (namespace := target_namespace or manifests.own_namespace(found)):
            raise UsageError(f"{file.origin}: has no Namespace; {wording.advise('target-namespace', 'NAME')}")
        if not re.fullmatch(NAMESPACE_PATTERN, namespace):
            raise UsageError(f"{file.origin}: its Namespace's name is malformed")
        placed = partial(
            manifests.for_provider, label=file.label, namespace=namespace, is_namespaced=partial(_is_namespaced, kinds)
        )
        documents = placed(found)
        entry = Installed(choice.provider, choice.version, namespace)
        packages.append(
            InstallPackage(
                file.label, choice.version, documents, _showable(file, documents, placed), entry, choice.contract
            )
        )
    return packages


def cert_manager_package(selection: ProviderSelection, kinds: Kinds) -> InstallPackage:
    """It has no variables, and stays in its namespaces."""
    file = selection.repositories.cert_manager()
    found = manifests.documents(file.data, file.origin, CERT_MANAGER, selection.configuration.images)
    kinds.learn(each.manifest for each in found)
    documents = manifests.for_cert_manager(found, file.version, partial(_is_namespaced, kinds))
    return InstallPackage(CERT_MANAGER, file.version, documents, lambda index: documents[index].manifest)


def list_images(selection: ProviderSelection, report: Report) -> None:
    """`providers images`: what a first `providers init` would pull. It needs no cluster."""
    repositories, configuration = selection.repositories, selection.configuration
    found: set[str] = set()
    if not configuration.cert_manager.external:
        file = repositories.cert_manager()
        found |= _images(manifests.documents(file.data, file.origin, CERT_MANAGER, configuration.images))
    choices, _ = choose_versions(repositories, selection.wanted, "")
    for choice in choices:
        found |= _images(_fetched(selection, choice).with_placeholders())
    report.text = "".join(f"{image}\n" for image in sorted(found))
    report.data = {"images": sorted(found)}
    report.summaries.append(f"{len(found)} images")


def _images(documents: list[ComponentsDocument]) -> set[str]:
    found = set()
    for place, manifest in documents:
        for image in manifests.images_in(manifest):
            if "<" in image:
                raise UsageError(f"{place}: the image {image} needs a variable that is not set")
            found.add(image)
    return found


def _fetched(selection: ProviderSelection, choice: VersionChoice) -> ComponentsTemplate:
    file = selection.repositories.components(choice.provider, choice.version)
    return template_of(file, choice.provider.label, selection.configuration)


def template_of(file: ReleaseFile, label: str, configuration: Configuration) -> ComponentsTemplate:
    try:
        template = envsubst.parse(inputs.decode(file.data, file.origin))
    except envsubst.MalformedError as error:
        raise UsageError(f"{file.origin}:{error.line}: {error}") from error
    except envsubst.LimitError as error:
        raise UsageError(f"{file.origin}: {error}") from error
    # Kept, as clusterctl keeps them: a value may need them to stay text.
    if quoted := sorted(
        each for each in set(envsubst.names(template)) if is_quoted(configuration.variable(each) or "")
    ):
        log.warning(f"{file.origin}: the quotes around the value of {listing(quoted)} are inserted as part of it")
    return ComponentsTemplate(label, file.origin, template, configuration)


def _require_variables(templates: Sequence[ComponentsTemplate]) -> None:
    lacking = [
        f"{listing(names, limit=len(names))} (for {each.label})"
        for each in templates
        if (names := envsubst.missing(each.template, each.configuration.variable))
    ]
    if lacking:
        raise UsageError(f"variables are not set: {'; '.join(lacking)}; set them in the environment or clusterctl.yaml")


def _is_namespaced(kinds: Kinds, manifest: RawObject) -> bool:
    if (kind := kinds.of(manifest)) is None:
        raise ValueError(
            f"neither the cluster nor this run has the kind {manifest['kind']} of {manifest['apiVersion']}"
        )
    return kind.namespaced


def _showable(
    file: ComponentsTemplate,
    documents: list[ComponentsDocument],
    placed: Callable[[list[ComponentsDocument]], list[ComponentsDocument]],
) -> Callable[[int], RawObject | None]:
    @cache
    def masked() -> list[ComponentsDocument]:
        try:
            return placed(file.masked()) if file.values else documents
        except UsageError:
            return []

    return lambda index: masked()[index].manifest if len(masked()) == len(documents) else None


def shown_objects(packages: Sequence[InstallPackage]) -> list[RawObject]:
    """The objects with no variable's value in them, and no Secret's."""
    return [_shown(package, index) for package in packages for index in range(len(package.documents))]


def _shown(package: InstallPackage, index: int) -> RawObject:
    real = package.documents[index].manifest
    manifest = package.showable(index) or {
        "apiVersion": real["apiVersion"],
        "kind": real["kind"],
        "metadata": {"name": MASK},
    }
    if manifest["kind"] != "Secret":
        return manifest
    sections = (key for key in ("data", "stringData") if manifest.get(key))
    return manifest | {
        key: dict.fromkeys(manifest[key], MASK) if isinstance(manifest[key], dict) else MASK for key in sections
    }


def complaint(package: InstallPackage, index: int, error: WavegateError) -> str:
    """The server quotes what it was sent, so of a complaint about a hidden value only the fields are kept."""
    place, real = package.documents[index]
    manifest = _shown(package, index)
    cause = str(error)
    if manifest != real and not isinstance(error, NotPermittedError) and (status := _STATUS.search(cause)):
        faults = listing(dict.fromkeys(f"{field}: {fault}" for field, fault in _FAULT.findall(cause)), limit=3)
        cause = f"{status[0]}{faults and f' ({faults})'}; its message is hidden, as it may quote a variable or a Secret"
    return f"{place}: {manifest['kind']} {manifest['metadata']['name']}: {cause}"
