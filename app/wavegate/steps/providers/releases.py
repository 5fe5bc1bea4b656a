"""Which release of each provider is meant, and its files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.core.web import shown
from wavegate.formats.semantic_version import parse_version
from wavegate.formats.yamldoc import only_document, read_documents
from wavegate.rules.versions import is_full_version
from wavegate.steps.providers import configuration, naming
from wavegate.steps.providers.configuration import Configuration
from wavegate.steps.providers.naming import Provider
from wavegate.steps.providers.stores import Downloader, Folder, ReleaseAddress, Store, is_secure, parse_url

Series = tuple[int, int]
Contracts = Mapping[Series, str]

CERT_MANAGER = "cert-manager"
NEWEST_CONTRACT = "v1beta2"

_CERT_MANAGER_VERSION = "v1.21.1"
_METADATA = "metadata.yaml"
_API_VERSION = "clusterctl.cluster.x-k8s.io/v1alpha3"
_CANDIDATES = 5


class ReleaseFile(NamedTuple):
    origin: str
    version: str
    data: bytes


class ProviderSelection(NamedTuple):
    """The providers and the clusterctl.yaml that `init` and `images` start from, checked before any is fetched."""

    wanted: list[naming.Wanted]
    configuration: Configuration
    repositories: "RepositoryClient"


def select(
    texts_by_flag: Mapping[str, Sequence[str]],
    path: str,
    github_site: str,
    downloader: Downloader,
    environment: Mapping[str, str],
) -> ProviderSelection:
    wanted = naming.wanted(texts_by_flag)
    if not is_secure(github_site) or "@" in github_site:
        raise UsageError("--github-url: write https://HOST, with no login")
    # As a file of variables that was saved on Windows leaves them. The rest of a value may be a password's.
    environment = {name: value.removesuffix("\r") for name, value in environment.items()}
    path = path or configuration.default_path(environment)
    settings = configuration.parse(_read_configuration(path, downloader) if path else b"", shown(path), environment)
    repositories = RepositoryClient(settings, downloader, github_site.rstrip("/"))
    # Parsing each URL now makes a bad one stop the run before its first step.
    repositories.cert_manager_address()
    for each in wanted:
        repositories.address(each.provider)
    return ProviderSelection(wanted, settings, repositories)


def _read_configuration(path: str, downloader: Downloader) -> bytes:
    if not path.startswith(("http://", "https://")):
        return inputs.read_file(path)
    if (response := downloader.get(path)) is None:
        raise UsageError(f"{shown(path)}: not found")
    return response.body


class RepositoryClient:
    """Fetches what a run needs from the configured repositories, each thing once."""

    def __init__(self, configuration: Configuration, downloader: Downloader, github_site: str) -> None:
        self._configuration = configuration
        self._downloader = downloader
        self._github_site = github_site
        # The core and both kubeadm providers share a repository.
        self._versions = cache(lambda store: store.versions())
        self._read = cache(lambda store, version, name: store.read(version, name))

    def until(self, deadline: Deadline) -> "RepositoryClient":
        return RepositoryClient(self._configuration, self._downloader._replace(deadline=deadline), self._github_site)

    def address(self, provider: Provider) -> ReleaseAddress:
        """Parse the provider's URL, or raise UsageError. This makes no request."""
        return self._address(self._configuration.url_of(provider), provider.label)

    def cert_manager_address(self) -> ReleaseAddress:
        return self._address(self._configuration.cert_manager.url, CERT_MANAGER)

    def default_version(self, provider: Provider, contract: str) -> str:
        address = self.address(provider)
        found = address.version or latest(
            self._versions(address.store), contract, lambda tag: self._metadata(provider, tag)
        )
        if not found:
            raise UsageError(f"{address.store} has no recent release of {provider.label} with a {_METADATA}")
        return found

    def contract(self, provider: Provider, version: str) -> str:
        """Empty if the provider's metadata does not list the version's series."""
        if (metadata := self._metadata(provider, version)) is None:
            raise self._absent(self.address(provider), provider.label, version, _METADATA)
        return metadata.get(_series_of(version), "")

    def components(self, provider: Provider, version: str) -> ReleaseFile:
        return self._required(self.address(provider), provider.label, version)

    def cert_manager(self) -> ReleaseFile:
        address = self.cert_manager_address()
        version = self._configuration.cert_manager.version or address.version or _CERT_MANAGER_VERSION
        return self._required(address, CERT_MANAGER, version)

    def _address(self, url: str, label: str) -> ReleaseAddress:
        return parse_url(url, label, self._downloader, self._configuration.variable, self._github_site)

    def _metadata(self, provider: Provider, version: str) -> Contracts | None:
        file = self._file(self.address(provider).store, provider.label, version, _METADATA)
        return None if file is None else parse_metadata(file.data, file.origin)

    def _required(self, address: ReleaseAddress, label: str, version: str) -> ReleaseFile:
        if (file := self._file(address.store, label, version, address.file)) is None:
            raise self._absent(address, label, version, address.file)
        return file

    def _file(self, store: Store, label: str, version: str, name: str) -> ReleaseFile | None:
        folder = self._configuration.overrides_folder
        for each in (Folder(f"{folder}/{label}"), store) if folder else (store,):
            if (data := self._read(each, version, name)) is not None:
                return ReleaseFile(f"{each}/{version}/{name}", version, data)
        return None

    def _absent(self, address: ReleaseAddress, label: str, version: str, name: str) -> UsageError:
        hint = "" if version.startswith("v") else f" (did you mean v{version}?)"
        return UsageError(f"{label} {version}: {address.store} has no {name} for that version{hint}")


def parse_metadata(data: bytes, origin: str) -> Contracts:
    root = only_document(read_documents(data, origin), origin)
    for key, expected in (("apiVersion", _API_VERSION), ("kind", "Metadata")):
        if root[key].text().strip() not in ("", expected):
            raise root[key].error(f"expected {expected}")
    if not (entries := root["releaseSeries"].items()):
        raise root["releaseSeries"].error("there are none")
    return {(each["major"].integer(), each["minor"].integer()): each["contract"].text().strip() for each in entries}


def _series_of(version: str) -> Series:
    parsed = parse_version(version)
    return (parsed.major, parsed.minor) if parsed else (0, 0)


def latest(tags: Iterable[str], contract: str, metadata_of: Callable[[str], Contracts | None]) -> str | None:
    """The newest release that has its files, in the newest series of this contract if there is such a series."""
    parsed = {tag: version for tag in tags if is_full_version(tag) and (version := parse_version(tag))}
    ranked = sorted(parsed, key=lambda tag: (not parsed[tag].prerelease, parsed[tag]), reverse=True)

    def first_released(candidates: list[str]) -> str | None:
        return next((tag for tag in candidates[:_CANDIDATES] if metadata_of(tag)), None)

    if (newest := first_released(ranked)) is None:
        return None
    fitting = (series for series, named in (metadata_of(newest) or {}).items() if named == contract)
    for series in sorted(fitting, reverse=True):
        # Metadata often lists a series before its first release.
        if found := first_released([tag for tag in ranked if _series_of(tag) == series]):
            return found
    return newest
