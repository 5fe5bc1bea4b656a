"""Chooses between a pod's credentials and a kubeconfig, and applies kubectl's flags over either."""

import ssl
from collections.abc import Mapping
from urllib.parse import urlsplit

from wavegate.config import options, troubleshoot
from wavegate.config.settings import Settings
from wavegate.core.deadline import Deadline
from wavegate.core.errors import UsageError
from wavegate.core.scalars import unquoted
from wavegate.core.tls import trusting
from wavegate.kube.client import Client
from wavegate.kube.endpoint import Endpoint, impersonating, in_cluster

_CHOICE = (options.KUBECONFIG, options.CONTEXT, options.SERVICE_ACCOUNT_DIR)


class Endpoints:
    """Remembers each one, so that a credential plugin runs once however many steps there are."""

    def __init__(self, environment: Mapping[str, str], deadline: Deadline) -> None:
        self._environment = environment
        self.deadline = deadline
        self._found: dict[tuple[str, ...], Endpoint] = {}

    def client(self, settings: Settings) -> Client:
        deadline = self.deadline.within(settings[options.TIMEOUT])
        endpoint = self.find(settings)._replace(request_seconds=settings[options.REQUEST_TIMEOUT])
        return Client(endpoint, deadline, patience=settings[options.RETRY_FOR])

    def find(self, settings: Settings) -> Endpoint:
        choice = tuple(settings[option] for option in _CHOICE)
        if choice not in self._found:
            self._found[choice] = _overridden(self._load(settings), settings)
        return self._found[choice]

    def variable(self, name: str) -> str:
        return unquoted(self._environment.get(name, ""))

    def _load(self, settings: Settings) -> Endpoint:
        paths = settings[options.KUBECONFIG] or self.variable("KUBECONFIG")
        context, cluster, user = settings[options.CONTEXT], settings[troubleshoot.CLUSTER], settings[troubleshoot.USER]
        if not (paths or context or cluster or user):
            # A pod's token is for its own cluster, so another server is never sent it.
            if settings[troubleshoot.SERVER]:
                return Endpoint("", trusting(), lambda: "")
            if host := self.variable("KUBERNETES_SERVICE_HOST"):
                port = self.variable("KUBERNETES_SERVICE_PORT") or "443"
                return in_cluster(host, port, settings[options.SERVICE_ACCOUNT_DIR])
        from wavegate.kube.kubeconfig import from_kubeconfig

        return from_kubeconfig(paths or "~/.kube/config", context, cluster=cluster, user=user)


def _overridden(endpoint: Endpoint, settings: Settings) -> Endpoint:
    if token := settings[troubleshoot.TOKEN]:
        endpoint = endpoint._replace(authorization=lambda: f"Bearer {token}")
    server = settings[troubleshoot.SERVER]
    url = (server if "://" in server else f"https://{server}") if server else endpoint.url
    try:
        if not urlsplit(url).hostname or urlsplit(url).port == 0:
            raise ValueError("it has no host")
        if settings[troubleshoot.AUTHORITY]:
            endpoint.tls.load_verify_locations(settings[troubleshoot.AUTHORITY])
        if settings[troubleshoot.INSECURE]:
            endpoint.tls.check_hostname, endpoint.tls.verify_mode = False, ssl.CERT_NONE
        if certificate := settings[troubleshoot.CLIENT_CERTIFICATE]:
            endpoint.tls.load_cert_chain(certificate, settings[troubleshoot.CLIENT_KEY] or None)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot connect to {url} as asked: {error}") from error
    acting_as = impersonating(
        settings[troubleshoot.AS_USER], settings[troubleshoot.AS_UID], settings[troubleshoot.AS_GROUPS]
    )
    return endpoint._replace(
        url=url,
        server_name=settings[troubleshoot.SERVER_NAME] or endpoint.server_name,
        impersonation=acting_as or endpoint.impersonation,
    )
