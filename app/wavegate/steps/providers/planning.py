"""Fetches and renders everything that is missing, before anything is written."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.wording import Wording
from wavegate.kube.resources import NAMESPACE_PATTERN, RawObject
from wavegate.steps.providers import components, manifests, validation
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.kinds import Kinds
from wavegate.steps.providers.manifests import Document
from wavegate.steps.providers.naming import CORE, Wanted
from wavegate.steps.providers.repository_client import CERT_MANAGER, RepositoryClient


class Package(NamedTuple):
    """Objects that are installed together, in their order."""

    label: str
    version: str
    documents: list[Document]
    showable: Callable[[int], RawObject | None]
    """The object at an index with no variable's value in it, if it can be had."""
    entry: Installed | None = None


class Choice(NamedTuple):
    wanted: Wanted
    version: str
    contract: str


def choose(repositories: RepositoryClient, missing: Sequence[Wanted], contract: str) -> tuple[list[Choice], str]:
    """The versions to install, and the core's contract. `contract` is the cluster's, or empty."""
    choices = []
    for each in missing:
        version = each.version or repositories.default_version(each.provider, contract or validation.NEWEST_CONTRACT)
        choices.append(Choice(each, version, repositories.contract(each.provider, version)))
        # The core comes first, and the others follow it.
        if each.provider.type == CORE:
            contract = choices[-1].contract
    return choices, contract


def providers(
    repositories: RepositoryClient,
    configuration: Configuration,
    choices: Sequence[Choice],
    kinds: Kinds,
    target_namespace: str,
    wording: Wording,
) -> list[Package]:
    files = [
        components.of(
            repositories.components(each.wanted.provider, each.version), each.wanted.provider.label, configuration
        )
        for each in choices
    ]
    components.require_variables(files)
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
        entry = Installed(choice.wanted.provider, choice.version, namespace)
        packages.append(Package(file.label, choice.version, documents, _showable(file, documents, placed), entry))
    return packages


def cert_manager(repositories: RepositoryClient, configuration: Configuration, kinds: Kinds) -> Package:
    """It has no variables, and stays in its namespaces."""
    file = repositories.cert_manager()
    found = manifests.documents(file.data, file.origin, CERT_MANAGER, configuration.images)
    kinds.learn(each.manifest for each in found)
    documents = manifests.for_cert_manager(found, file.version, partial(_is_namespaced, kinds))
    return Package(CERT_MANAGER, file.version, documents, lambda index: documents[index].manifest)


def _is_namespaced(kinds: Kinds, manifest: RawObject) -> bool:
    if (kind := kinds.of(manifest)) is None:
        raise ValueError(
            f"neither the cluster nor this run has the kind {manifest['kind']} of {manifest['apiVersion']}"
        )
    return kind.namespaced


def _showable(
    file: components.Components, documents: list[Document], placed: Callable[[list[Document]], list[Document]]
) -> Callable[[int], RawObject | None]:
    @cache
    def masked() -> list[Document]:
        try:
            return placed(file.masked()) if file.values else documents
        except UsageError:
            return []

    return lambda index: masked()[index].manifest if len(masked()) == len(documents) else None
