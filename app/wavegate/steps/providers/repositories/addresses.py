"""Tells from a provider's URL which kind of repository it is in."""

import re
from urllib.parse import unquote, urlsplit

from wavegate.core.errors import UsageError
from wavegate.core.web import is_loopback, shown
from wavegate.formats.envsubst import Lookup
from wavegate.rules.versions import is_full_version
from wavegate.steps.providers.repositories.github import SITE, GitHub
from wavegate.steps.providers.repositories.gitlab import GitLab
from wavegate.steps.providers.repositories.local import Folder
from wavegate.steps.providers.repositories.remote import Web
from wavegate.steps.providers.repositories.store import Address, Store

_GITHUB = r"/([-\w.]+/[-\w.]+)/releases/(?:download/)?([^/]+)/(?:download/)?([^/?#]+)"
"""clusterctl's notation, and both forms of a real download link."""
_GITLAB = r"(https?://[^/@]+/api/v4/projects/[^/]+/packages)/generic/([^/]+)/([^/]+)/([^/?#]+)"


def is_secure(url: str) -> bool:
    """What is downloaded is applied with every permission, so only loopback may do without TLS."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))
    )


def parse(url: str, label: str, web: Web, variable: Lookup, github_site: str) -> Address:
    store: Store
    if found := re.fullmatch(f"(?:{re.escape(SITE)}|{re.escape(github_site)}){_GITHUB}", url):
        store = GitHub(web._replace(token_name="GITHUB_TOKEN"), github_site, found[1], _token(variable, "GITHUB_TOKEN"))
    elif (found := re.fullmatch(_GITLAB, url)) and _is_gitlab(url):
        name = "GITLAB_ACCESS_TOKEN"
        store = GitLab(web._replace(token_name=name), found[1], found[2], _token(variable, name))
    elif found := re.fullmatch(rf"(?:file://)?((?:/.*)?/{re.escape(label)})/([^/]+)/([^/]+)", url):
        store = Folder(unquote(found[1]) if url.startswith("file://") else found[1])
    else:
        raise UsageError(
            f"the URL of {label}, {shown(url)}, has none of these forms: /FOLDER/{label}/VERSION/FILE, "
            f"{SITE}/OWNER/REPOSITORY/releases/VERSION/FILE, "
            "https://gitlab.DOMAIN/api/v4/projects/PROJECT/packages/generic/PACKAGE/VERSION/FILE"
        )
    version, file = map(unquote, found.groups()[-2:])
    if version != "latest" and not is_full_version(version):
        raise UsageError(f"the URL of {label} has {version!r} in place of `latest` or a version such as v1.2.3")
    return Address(store, "" if version == "latest" else version, file)


def _is_gitlab(url: str) -> bool:
    if not is_secure(url):
        return False
    host = urlsplit(url).hostname or ""
    return host.startswith("gitlab.") or is_loopback(host)


def _token(variable: Lookup, name: str) -> str:
    token = (variable(name) or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{name} holds characters that no token has")
    return token
