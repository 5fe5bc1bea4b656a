"""The providers and the clusterctl.yaml that `init` and `images` start from, checked before any is fetched."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wavegate.core import inputs
from wavegate.core.errors import UsageError
from wavegate.core.web import shown
from wavegate.steps.providers import configuration, naming
from wavegate.steps.providers.repositories.addresses import is_secure
from wavegate.steps.providers.repositories.remote import Web
from wavegate.steps.providers.repository_client import RepositoryClient


class ProviderSelection(NamedTuple):
    wanted: list[naming.Wanted]
    configuration: configuration.Configuration
    repositories: RepositoryClient


def prepare(
    texts_by_flag: Mapping[str, Sequence[str]], path: str, github_site: str, web: Web, environment: Mapping[str, str]
) -> ProviderSelection:
    wanted = naming.wanted(texts_by_flag)
    if not is_secure(github_site) or "@" in github_site:
        raise UsageError("--github-url: write https://HOST, with no login")
    # As a file of variables that was saved on Windows leaves them. The rest of a value may be a password's.
    environment = {name: value.removesuffix("\r") for name, value in environment.items()}
    path = path or configuration.default_path(environment)
    settings = configuration.parse(_read(path, web) if path else b"", shown(path), environment)
    repositories = RepositoryClient(settings, web, github_site.rstrip("/"))
    # Parsing each URL now makes a bad one stop the run before its first step.
    repositories.cert_manager_address()
    for each in wanted:
        repositories.address(each.provider)
    return ProviderSelection(wanted, settings, repositories)


def _read(path: str, web: Web) -> bytes:
    if not path.startswith(("http://", "https://")):
        return inputs.read_file(path)
    if (response := web.get(path)) is None:
        raise UsageError(f"{shown(path)}: not found")
    return response.body
