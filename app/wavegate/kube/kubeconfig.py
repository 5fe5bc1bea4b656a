"""Kubeconfigs, with their exec and OIDC plugins. Imported only outside a pod: `kubernetes` is slow to load."""

import logging
import os
import re
import ssl
import threading
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from kubernetes.client import Configuration
from kubernetes.config import ConfigException, kube_config
from requests.utils import should_bypass_proxies

from wavegate.core.errors import UsageError, WavegateError
from wavegate.core.text import listing
from wavegate.core.tls import trusting
from wavegate.core.web import is_loopback
from wavegate.formats import yamldoc
from wavegate.kube.endpoint import Endpoint, bearer_from, impersonating

_library: Any = kube_config  # has no annotations

_SECTIONS = ("clusters", "contexts", "users")
_SWITCHES = ("insecure-skip-tls-verify", "disable-compression", "provideClusterInfo")


def from_kubeconfig(paths: str, context: str, *, cluster: str = "", user: str = "") -> Endpoint:
    """Read the files that `paths` names, as in KUBECONFIG. They are never written to."""
    try:
        return _load(paths, context, {key: name for key, name in (("cluster", cluster), ("user", user)) if name})
    except WavegateError:
        raise
    except (ConfigException, OSError) as error:
        # The library names an entry by printing all of it, credentials included.
        cause = re.sub(r"/?\{.*", "", str(error), flags=re.DOTALL)
        raise UsageError(f"kubeconfig {paths}: {cause}") from error
    except Exception as error:
        raise UsageError(f"kubeconfig {paths}: not a valid kubeconfig ({type(error).__name__})") from error


def _load(paths: str, context: str, overrides: dict[str, str]) -> Endpoint:
    merged = _merged(paths)
    contexts = [entry["name"] for entry in merged.value["contexts"]]
    context = context or merged.value.get("current-context") or ""
    if context not in contexts:
        raise UsageError(f"kubeconfig {paths}: no context {context!r}; pass --context with one of: {listing(contexts)}")
    if "user" in overrides and merged["users"].get_with_name(overrides["user"], safe=True) is None:
        raise UsageError(f"kubeconfig {paths}: no user {overrides['user']!r}")
    merged["contexts"].get_with_name(context).value["context"].update(overrides)
    loader = _library.KubeConfigLoader(merged, active_context=context, config_base_path=None)
    user = merged["users"].get_with_name(loader.current_context["context"].get("user"), safe=True)
    credentials = user["user"].value if user else {}

    settings = Configuration(host="")
    _sign_in(loader, settings)
    url = urlsplit(settings.host)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise UsageError(f"kubeconfig {paths}: the server of context {context} is not an https:// address")

    lock = threading.Lock()

    def authorization() -> str:
        with lock:
            return settings.get_api_key_with_prefix("BearerToken") or ""

    token_file = credentials.get("tokenFile")
    return Endpoint(
        url=settings.host,
        tls=_tls(settings),
        # The library reads a tokenFile only once.
        authorization=bearer_from(os.path.join(os.path.dirname(user.path), token_file))
        if token_file
        else authorization,
        namespace=loader.current_context["context"].get("namespace") or "default",
        proxy=_proxy(getattr(loader, "proxy", ""), settings.host),
        server_name=settings.tls_server_name or "",
        impersonation=impersonating(
            credentials.get("as", ""), credentials.get("as-uid", ""), credentials.get("as-groups", ())
        ),
    )


def _merged(paths: str) -> Any:
    """The library's own reader has no limits, decodes by the locale, and takes a quoted "false" for true."""
    files = [path for each in paths.split(os.pathsep) if os.path.exists(path := os.path.expanduser(each))]
    if not files:
        raise UsageError(f"kubeconfig {paths}: no such file; pass --kubeconfig, or run in a pod")
    sections: dict[str, dict[str, Any]] = {key: {} for key in _SECTIONS}
    current = ""
    for path in files:
        config = _read(path)
        # As in kubectl, the first file that sets something wins.
        current = current or config.get("current-context") or ""
        for key, entries in sections.items():
            for entry in config.get(key) or ():
                entries.setdefault(entry["name"], _library.ConfigNode(f"{path}/{key}", entry, path))
    value = {key: list(entries.values()) for key, entries in sections.items()} | {"current-context": current}
    return _library.ConfigNode(files[0], value, files[0])


def _read(path: str) -> dict[str, Any]:
    try:
        if not (documents := yamldoc.read_file(path)):
            raise UsageError(f"{path}: is empty")
        root = yamldoc.only_document(documents, path)
        if not root.is_mapping:
            raise root.error("expected a mapping")
        return dict(_plain(root))
    except UsageError as error:
        raise UsageError(f"kubeconfig {error}") from error


def _plain(node: yamldoc.Node, key: str = "") -> Any:
    """Scalars stay text, so that a namespace may be 2024 and a context 1.10."""
    if key == "extension":
        return node.data()
    if node.is_mapping:
        pairs = dict(node.pairs())
        return {name: _plain(each, name) for name, each in (node.mapping() if "<<" in pairs else pairs).items()}
    if node.is_list:
        return [_plain(each) for each in node.items()]
    if key in _SWITCHES:
        return node.boolean()
    if node.is_null:
        return None
    return node.text().strip() if key in ("server", "namespace") else node.text()


def _sign_in(loader: Any, settings: Configuration) -> None:
    """The library only logs a failing exec plugin, and would carry on as the anonymous user."""
    failures: list[str] = []

    def capture(record: logging.LogRecord) -> bool:
        failures.append(record.getMessage())
        return False

    logging.root.addFilter(capture)
    try:
        loader.load_and_set(settings)
    finally:
        logging.root.removeFilter(capture)
    if failures:
        raise WavegateError(f"the kubeconfig's credential plugin failed: {failures[0]}")


def _tls(settings: Configuration) -> ssl.SSLContext:
    tls = trusting(settings.ssl_ca_cert, verify=settings.verify_ssl)
    if settings.cert_file:
        tls.load_cert_chain(settings.cert_file, settings.key_file)
    return tls


def _proxy(configured: str, server: str) -> str:
    """As kubectl chooses: the cluster's proxy-url, else the environment's, but never that for loopback."""
    url = urlsplit(server)
    proxy = configured
    if not proxy and not is_loopback(url.hostname or ""):
        proxy = "" if should_bypass_proxies(server, no_proxy=None) else getproxies().get(url.scheme, "")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    if proxy and not proxy.startswith("http://"):
        raise UsageError(f"proxy {proxy}: only http:// proxies are supported")
    return proxy
