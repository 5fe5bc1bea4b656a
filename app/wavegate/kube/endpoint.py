"""Where the API server is and how to sign in: a pod's ServiceAccount, or a kubeconfig."""

import os
import ssl
from collections.abc import Callable
from typing import NamedTuple

from wavegate.core.errors import UsageError


class Endpoint(NamedTuple):
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str]
    """The header's current value. Asked for on every attempt, because tokens rotate."""
    namespace: str = "default"
    proxy: str = ""
    server_name: str = ""


def in_cluster(host: str, port: str, directory: str) -> Endpoint:
    """Use a pod's own credentials. Proxy variables are ignored: they are meant for traffic that leaves the cluster."""
    token_file = os.path.join(directory, "token")
    try:
        _read(token_file)
        tls = trusting(os.path.join(directory, "ca.crt"))
    except OSError as error:
        raise UsageError(
            f"{directory}: no usable ServiceAccount token and CA ({error.strerror}); "
            "set automountServiceAccountToken: true on the pod, or pass --kubeconfig"
        ) from error
    try:
        namespace = _read(os.path.join(directory, "namespace"))
    except OSError:
        namespace = "default"
    url = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Endpoint(url, tls, bearer_from(token_file), namespace)


def trusting(ca_file: str | None) -> ssl.SSLContext:
    """Verify the server against one CA file, or against the system's."""
    # Not create_default_context: from Python 3.13 it rejects cluster CAs that kubectl accepts.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file:
        tls.load_verify_locations(ca_file)
    else:
        tls.load_default_certs()
    return tls


def bearer_from(token_file: str) -> Callable[[], str]:
    return lambda: f"Bearer {_read(token_file)}"


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read().strip()
