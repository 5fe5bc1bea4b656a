"""Fetches what a run needs from the configured repositories, each thing once."""

from functools import cache
from typing import NamedTuple

from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.steps.providers import releases
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.naming import Provider
from wavegate.steps.providers.repositories import addresses
from wavegate.steps.providers.repositories.local import Folder
from wavegate.steps.providers.repositories.remote import Web
from wavegate.steps.providers.repositories.store import Address, Store

CERT_MANAGER = "cert-manager"

_CERT_MANAGER_VERSION = "v1.21.1"
_METADATA = "metadata.yaml"


class File(NamedTuple):
    origin: str
    version: str
    data: bytes


class RepositoryClient:
    def __init__(self, configuration: Configuration, web: Web, github_site: str) -> None:
        self._configuration = configuration
        self._web = web
        self._github_site = github_site
        # The core and both kubeadm providers share a repository.
        self._versions = cache(lambda store: store.versions())
        self._read = cache(lambda store, version, name: store.read(version, name))

    def until(self, deadline: Deadline) -> "RepositoryClient":
        return RepositoryClient(self._configuration, self._web._replace(deadline=deadline), self._github_site)

    def address(self, provider: Provider) -> Address:
        """Parse the provider's URL, or raise UsageError. This makes no request."""
        return self._address(self._configuration.url_of(provider), provider.label)

    def cert_manager_address(self) -> Address:
        return self._address(self._configuration.cert_manager.url, CERT_MANAGER)

    def default_version(self, provider: Provider, contract: str) -> str:
        address = self.address(provider)
        found = address.version or releases.latest(
            self._versions(address.store), contract, lambda tag: self._metadata(provider, tag)
        )
        if not found:
            raise UsageError(f"{address.store} has no recent release of {provider.label} with a {_METADATA}")
        return found

    def contract(self, provider: Provider, version: str) -> str:
        """Empty if the provider's metadata does not list the version's series."""
        if (metadata := self._metadata(provider, version)) is None:
            raise self._absent(self.address(provider), provider.label, version, _METADATA)
        return metadata.get(releases.series_of(version), "")

    def components(self, provider: Provider, version: str) -> File:
        return self._required(self.address(provider), provider.label, version)

    def cert_manager(self) -> File:
        address = self.cert_manager_address()
        version = self._configuration.cert_manager.version or address.version or _CERT_MANAGER_VERSION
        return self._required(address, CERT_MANAGER, version)

    def _address(self, url: str, label: str) -> Address:
        return addresses.parse(url, label, self._web, self._configuration.variable, self._github_site)

    def _metadata(self, provider: Provider, version: str) -> releases.Contracts | None:
        file = self._file(self.address(provider).store, provider.label, version, _METADATA)
        return None if file is None else releases.parse_metadata(file.data, file.origin)

    def _required(self, address: Address, label: str, version: str) -> File:
        if (file := self._file(address.store, label, version, address.file)) is None:
            raise self._absent(address, label, version, address.file)
        return file

    def _file(self, store: Store, label: str, version: str, name: str) -> File | None:
        folder = self._configuration.overrides_folder
        for each in (Folder(f"{folder}/{label}"), store) if folder else (store,):
            if (data := self._read(each, version, name)) is not None:
                return File(f"{each}/{version}/{name}", version, data)
        return None

    def _absent(self, address: Address, label: str, version: str, name: str) -> UsageError:
        hint = "" if version.startswith("v") else f" (did you mean v{version}?)"
        return UsageError(f"{label} {version}: {address.store} has no {name} for that version{hint}")
