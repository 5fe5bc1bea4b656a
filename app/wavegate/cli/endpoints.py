"""Chooses between a pod's credentials and a kubeconfig."""

from collections.abc import Mapping

from wavegate.cli import options
from wavegate.cli.settings import Settings
from wavegate.kube.endpoint import Endpoint, in_cluster


class Endpoints:
    """Remembers each one, so that a credential plugin runs once however many steps there are."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._found: dict[tuple[str, str, str], Endpoint] = {}

    def find(self, settings: Settings) -> Endpoint:
        paths = settings[options.KUBECONFIG] or self._environment.get("KUBECONFIG", "")
        choice = (paths, settings[options.CONTEXT], settings[options.SERVICE_ACCOUNT_DIR])
        if choice not in self._found:
            self._found[choice] = self._load(*choice)
        return self._found[choice]

    def _load(self, paths: str, context: str, account_directory: str) -> Endpoint:
        if (host := self._environment.get("KUBERNETES_SERVICE_HOST")) and not paths and not context:
            return in_cluster(host, self._environment.get("KUBERNETES_SERVICE_PORT") or "443", account_directory)
        from wavegate.kube.kubeconfig import from_kubeconfig

        return from_kubeconfig(paths or "~/.kube/config", context)
