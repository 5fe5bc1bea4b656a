"""Finds and reads clusterctl.yaml: providers' URLs, variables, image overrides and cert-manager."""

import os
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.scalars import parse_duration
from wavegate.core.text import listing, suggestion
from wavegate.formats import envsubst
from wavegate.formats.yamldoc import Node, only_document, read_documents
from wavegate.kube.resources import NAME_PATTERN
from wavegate.rules.versions import is_full_version
from wavegate.steps.providers import manifests, naming
from wavegate.steps.providers.naming import CORE, CORE_NAME, FLAGS, Provider

_SECTIONS = ("providers", "images", "cert-manager", "overridesfolder")
_CERT_MANAGER_URL = "https://github.com/cert-manager/cert-manager/releases/latest/cert-manager.yaml"
_CERT_MANAGER_SECONDS = 600.0


class CertManager(NamedTuple):
    url: str = _CERT_MANAGER_URL
    version: str = ""
    timeout: float = _CERT_MANAGER_SECONDS
    external: bool = False


class Configuration(NamedTuple):
    urls: Mapping[Provider, str]
    variables: Mapping[str, str]
    """The file's and the environment's, by their names in the environment."""
    images: manifests.ImageOverrides
    cert_manager: CertManager
    overrides_folder: str

    def variable(self, name: str) -> str | None:
        return self.variables.get(_variable_name(name))

    def url_of(self, provider: Provider) -> str:
        if url := self.urls.get(provider):
            return url
        flags = [f"--{FLAGS[each.type]}" for each in self.urls if each.name == provider.name]
        hint = suggestion(provider.name, (each.name for each in self.urls if each.type == provider.type))
        raise UsageError(
            f"--{FLAGS[provider.type]} {provider.name}: unknown provider{hint}; "
            + (f"that name goes with {listing(flags)}" if flags else "add it under `providers` in clusterctl.yaml")
        )


def folders(environment: Mapping[str, str]) -> list[str]:
    home = environment.get("HOME") or os.path.expanduser("~")
    xdg = environment.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    return [os.path.join(xdg, "cluster-api"), os.path.join(home, ".cluster-api")]


def default_path(environment: Mapping[str, str]) -> str:
    paths = (
        os.path.join(each, f"clusterctl.{ending}")
        for each in folders(environment)
        for ending in ("yaml", "yml", "json")
    )
    return next(filter(os.path.exists, paths), "")


def parse(data: bytes, origin: str, environment: Mapping[str, str]) -> Configuration:
    root = only_document(read_documents(data, origin) or read_documents(b"{}", origin), origin)
    sections = _fields(root, _SECTIONS, others=True)
    variables = {
        _variable_name(key): node.text()
        for key, node in root.mapping().items()
        if key.lower() not in _SECTIONS and not (node.is_null or node.is_list or node.is_mapping)
    }
    usual = [os.path.join(each, "overrides") for each in folders(environment)]
    return Configuration(
        urls=naming.builtin_urls() | dict(_provider(each, environment) for each in sections["providers"].items()),
        variables={**variables, **environment},
        images={key.lower(): _image_override(node) for key, node in sections["images"].mapping().items()},
        cert_manager=_cert_manager(sections["cert-manager"], environment),
        overrides_folder=_expanded(sections["overridesfolder"], environment) or next(filter(os.path.isdir, usual), ""),
    )


def _provider(entry: Node, environment: Mapping[str, str]) -> tuple[Provider, str]:
    fields = _fields(entry, ("name", "type", "url"))
    provider = Provider(fields["type"].text().strip(), fields["name"].text().strip())
    if provider.type not in FLAGS:
        raise fields["type"].error(
            f"{provider.type!r} is not one of {listing(FLAGS)}{suggestion(provider.type, FLAGS)}"
        )
    if not re.fullmatch(NAME_PATTERN, provider.name):
        raise fields["name"].error(f"{provider.name!r} is not a name of lower-case letters, digits, hyphens and dots")
    if (provider.type == CORE) != (provider.name == CORE_NAME):
        raise entry.error(f"the name {CORE_NAME} and the type {CORE} only go together")
    if not (url := _expanded(fields["url"], environment)):
        raise fields["url"].error("has no value")
    return provider, url


def _image_override(node: Node) -> dict[str, str]:
    fields = _fields(node, ("repository", "name", "tag"))
    return {key: text for key, field in fields.items() if (text := field.text().strip())}


def _cert_manager(node: Node, environment: Mapping[str, str]) -> CertManager:
    fields = _fields(node, ("url", "version", "timeout", "externallyprovisioned"))
    if (version := fields["version"].text().strip()) and not is_full_version(version):
        raise fields["version"].error(f"{version!r} is not a version such as v1.21.1")
    timeout = _CERT_MANAGER_SECONDS
    try:
        timeout = parse_duration(fields["timeout"].text() or "0") or timeout
    except ValueError as error:
        log.warning(f"{fields['timeout'].place}: {error}; using 10m, as clusterctl does")
    url = _expanded(fields["url"], environment) or _CERT_MANAGER_URL
    return CertManager(url, version, timeout, fields["externallyprovisioned"].boolean())


def _fields(node: Node, known: Collection[str], *, others: bool = False) -> dict[str, Node]:
    """clusterctl ignores the case of keys. It ignores unknown ones too, which would hide a misspelt mirror."""
    given = {key.lower(): child for key, child in node.mapping().items()}
    for key, child in given.items():
        if key not in known and not others:
            raise child.error(f"unknown key{suggestion(key, known)}")
    return {key: given.get(key) or node[key] for key in known}


def _expanded(node: Node, environment: Mapping[str, str]) -> str:
    template = node.parsed(lambda text: envsubst.parse(text.strip()))
    if unset := envsubst.missing(template, environment.get):
        raise node.error(f"not set in the environment: {listing(unset)}")
    return node.parsed(lambda _: envsubst.expand(template, environment.get))


def _variable_name(key: str) -> str:
    return key.upper().replace("-", "_")
