"""Where the API server is and how to sign in: a pod's ServiceAccount, or a kubeconfig."""

import base64
import json
import os
import ssl
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.core.tls import trusting
from wavegate.kube.errors import UnauthorizedError


class Endpoint(NamedTuple):
    url: str
    tls: ssl.SSLContext
    authorization: Callable[[], str]
    """The header's current value. Asked for on every attempt, because tokens rotate."""
    namespace: str = "default"
    proxy: str = ""
    server_name: str = ""
    impersonation: tuple[tuple[str, str], ...] = ()
    """The Impersonate-* headers to send."""
    request_seconds: float = 0.0
    """The limit for one request. Zero leaves it to the client."""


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


def impersonating(user: str, uid: str, groups: Sequence[str]) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-User", user), ("Impersonate-Uid", uid), *(("Impersonate-Group", each) for each in groups)]
    return tuple((name, value) for name, value in headers if value)


def own_pod_reference(endpoint: Endpoint, namespace: str) -> dict[str, str] | None:
    """Give an owner reference to the pod that we run in. None outside its namespace, where none can point."""
    pod = own_pod(endpoint)
    if pod is None or pod[0] != namespace:
        return None
    return {"apiVersion": "v1", "kind": "Pod", "name": pod[1], "uid": pod[2]}


def own_pod(endpoint: Endpoint) -> tuple[str, str, str] | None:
    """The namespace, name and uid of the pod that we run in. Its token says so, which costs no permission."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(endpoint.authorization().split(".")[1] + "=="))["kubernetes.io"]
        return claims["namespace"], claims["pod"]["name"], claims["pod"]["uid"]
    except (ValueError, LookupError, TypeError):
        return None


def bearer_from(token_file: str) -> Callable[[], str]:
    def authorization() -> str:
        try:
            return f"Bearer {_read(token_file)}"
        except OSError as error:
            raise UnauthorizedError(f"the token in {token_file} cannot be read: {error.strerror}") from error

    return authorization


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read().strip()
