"""A real Argo CD, as processes beside an API server: the application controller, the repo server and Redis."""

import base64
import contextlib
import json
import os
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from lab import CACHE, ROOT
from lab.api import api_version_and_plural
from lab.cluster import Cluster, kubeconfig_for
from lab.processes import eventually, free_ports, inherited, running
from lab.programs import from_conda_forge, program
from lab.stand_in import crds
from lab.tools import tool

VERSION = os.environ.get("LAB_ARGOCD", "3.4.3")
NAMESPACE = "argocd"

_FOLDER = f"argocd-{VERSION}"
_PART_OF = {"labels": {"app.kubernetes.io/part-of": "argocd"}}
_SETTINGS = {
    "cluster.inClusterEnabled": "false",
    # As Argo CD's own manifests have it: a change of status counts only if it changes the health.
    "resource.customizations.ignoreResourceUpdates.all": "jsonPointers: [/status]",
}
_REFRESH_SECONDS = 10
"""In place of three minutes."""


def install_programs() -> list[Path]:
    """The folders that hold them. The first call needs the network."""
    servers = from_conda_forge(_FOLDER, (f"argocd-cli=={VERSION}", "redis-server"))
    return [servers, tool("kustomize").parent, tool("helm").parent]


@contextlib.contextmanager
def running_for(cluster: Cluster, token: str, *, notifies: bool = False, time_zone: str = "UTC") -> Iterator[None]:
    """It deploys to the cluster with that token. Call `install` first."""
    folders = install_programs()
    (folder := cluster.folder / "argocd").mkdir()
    _register(cluster, token)
    redis, repo_server = free_ports(2)
    environment = {
        **inherited(),
        "PATH": os.pathsep.join([*map(str, folders[1:]), os.environ["PATH"]]),
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "TZ": time_zone,
        "ARGOCD_GPG_ENABLED": "false",
        # In its own folder. By default, every repo server on the machine takes the same path.
        "ARGOCD_ASK_PASS_SOCK": "ask-pass.sock",
    }
    kubeconfig = kubeconfig_for(cluster, {"token": cluster.admin_token}, namespace=NAMESPACE)
    (folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    in_cluster = [f"--kubeconfig={folder}/kubeconfig", "--metrics-port=0"]
    with contextlib.ExitStack() as stack:

        def start(name: str, *flags: str) -> None:
            variables = {**environment, "ARGOCD_BINARY_NAME": f"argocd-{name}"}
            stack.enter_context(running([folders[0] / "argocd", *flags], folder / f"{name}.log", variables))

        redis_flags = ["--bind", "127.0.0.1", "--port", str(redis), "--save", ""]
        stack.enter_context(running([folders[0] / "redis-server", *redis_flags], folder / "redis.log"))
        start(
            "repo-server",
            *("--address=127.0.0.1", f"--port={repo_server}", "--disable-tls", f"--redis=127.0.0.1:{redis}"),
            *("--metrics-address=127.0.0.1", "--metrics-port=0"),
        )
        eventually(lambda: _listens(redis) and _listens(repo_server), f"Argo CD's repo server (see {folder})")
        start(
            "application-controller",
            *in_cluster,
            *(f"--redis=127.0.0.1:{redis}", f"--repo-server=127.0.0.1:{repo_server}", "--repo-server-plaintext"),
            *("--persist-resource-health", f"--app-resync={_REFRESH_SECONDS}", "--app-resync-jitter=0"),
        )
        if notifies:
            repository = (f"--argocd-repo-server=127.0.0.1:{repo_server}", "--argocd-repo-server-plaintext")
            start("notifications", *in_cluster, *repository)
        yield


@contextlib.contextmanager
def needed_controllers(cluster: Cluster) -> Iterator[None]:
    """For a cluster with no node. Argo CD waits for the garbage collector when it deletes a hook."""
    flags = [f"--kubeconfig={cluster.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
    flags.append("--controllers=garbagecollector,clusterrole-aggregation")
    with running([program("kube-controller-manager"), *flags], cluster.folder / "controllers.log"):
        yield


def are_installed() -> bool:
    return (CACHE / _FOLDER / "ready").exists()


def install(cluster: Cluster) -> None:
    """Argo CD's kinds and settings, with wavegate's health checks and notifications."""
    for kind in ("Application", "AppProject"):
        cluster.api.add(crds.accepting_anything(kind, *api_version_and_plural(kind)))
        crds.await_served(cluster.api, *api_version_and_plural(kind))
    api = cluster.new_namespace(NAMESPACE)
    checks = _shipped("subscription-health", "application-health")
    api.create("ConfigMap", "argocd-cm", metadata=_PART_OF, data={**_SETTINGS, **checks})
    api.create("ConfigMap", "argocd-notifications-cm", metadata=_PART_OF, data=_shipped("notifications"))
    api.create("Secret", "argocd-secret", metadata=_PART_OF, stringData={"server.secretkey": "lab"})
    api.create("Secret", "argocd-notifications-secret", metadata=_PART_OF)
    anything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    api.create("AppProject", "default", spec=anything)


def _register(cluster: Cluster, token: str) -> None:
    authority = base64.b64encode(cluster.ca_file.read_bytes()).decode()
    login = {"bearerToken": token, "tlsClientConfig": {"caData": authority}}
    cluster.api.within(NAMESPACE).create(
        "Secret",
        "cluster",
        metadata={"labels": {"argocd.argoproj.io/secret-type": "cluster"}},
        stringData={"name": "lab", "server": cluster.url, "config": json.dumps(login)},
    )


def _shipped(*names: str) -> Mapping[str, str]:
    patches = [yaml.safe_load((ROOT / f"manifests/argocd/{name}.yaml").read_text()) for name in names]
    return {key: value for patch in patches for key, value in patch["data"].items()}


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
