"""`make practice`: a shell for docs/tutorial.md, with a real API server and stand-ins for OLM, Argo CD and the kubelet.

With a folder as its argument, this is that shell's `lab-sync` command.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import yaml

from lab import ROOT
from lab.api import Api, Object
from lab.cluster import Cluster, control_plane
from lab.processes import eventually, inherited
from lab.programs import program
from lab.stand_in import crds
from lab.stand_in.catalog import Catalog, Release
from lab.stand_in.controller import StandIn
from lab.sync import SyncError, sync

NAMESPACE = "espresso"


def _release(version: str, channel: str, *upgrades_from: str) -> Release:
    replaces, *older = [f"espresso.v{each}" for each in upgrades_from] or [""]
    return Release("espresso", version, f"espresso.v{version}", replaces, tuple(older), channels=(channel,))


CATALOG = Catalog(
    [
        _release("1.0.0", "stable"),
        _release("1.0.1", "stable", "1.0.0"),
        _release("1.0.2", "stable", "1.0.1"),
        _release("1.1.0", "fast", "1.0.2", "1.0.1"),
        _release("1.1.1", "fast", "1.1.0"),
        _release("1.1.2", "fast", "1.1.1", "1.1.0"),
    ]
)


def _entry(release: Release) -> Object:
    entry = {"name": release.name, "replaces": release.replaces}
    if release.skip_range:
        oldest = CATALOG.releases[release.skip_range[-1]]
        entry["skipRange"] = f">={oldest.version} <{release.version}"
    return entry


def write_catalog(repository: Path) -> None:
    """Leave a copy of the catalog in .catalog, as the recipes expect one."""
    documents: list[Object] = [{"schema": "olm.package", "name": "espresso", "defaultChannel": "stable"}]
    for channel, releases in CATALOG.channels("espresso").items():
        entries = [_entry(each) for each in releases]
        documents.append({"schema": "olm.channel", "package": "espresso", "name": channel, "entries": entries})
    for release in CATALOG.releases.values():
        version = {"type": "olm.package", "value": {"packageName": "espresso", "version": release.version}}
        documents.append({"schema": "olm.bundle", "package": "espresso", "name": release.name, "properties": [version]})
    (repository / ".catalog").mkdir()
    (repository / ".catalog/espresso.yaml").write_text(yaml.safe_dump_all(documents))


@contextlib.contextmanager
def practice_cluster(folder: Path) -> Iterator[dict[str, str]]:
    """The variables of a shell in which `kubectl`, `wavegate` and `lab-sync` reach a new cluster."""
    with control_plane(folder / "cluster") as cluster:
        crds.install(cluster.api)
        commands = {
            "kubectl": [str(program("kubectl")), f"--cache-dir={cluster.folder}/kubectl"],
            "wavegate": [sys.executable, "-m", "wavegate"],
            "lab-sync": ["env", f"PYTHONPATH={ROOT}", sys.executable, "-m", "lab.practice"],
        }
        (folder / "bin").mkdir()
        for name, command in commands.items():
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (folder / "bin" / name).chmod(0o755)
        with StandIn(cluster.api.within(NAMESPACE), CATALOG).running():
            yield {
                **inherited("HOME", "LANG", "NO_COLOR", "TERM", "TZ"),
                "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
                "KUBECONFIG": str(cluster.kubeconfig),
                "LAB_CLUSTER": str(cluster.folder),
                "CHECKOUT": str(ROOT),
            }


class _RunningCluster(Cluster):
    """The cluster that `practice_cluster` has started, as another process finds it."""

    def __init__(self, folder: Path) -> None:
        kubeconfig = yaml.safe_load((folder / "kubeconfig").read_text())
        super().__init__(folder, int(kubeconfig["clusters"][0]["cluster"]["server"].rpartition(":")[2]))
        self.admin_token = kubeconfig["users"][0]["user"]["token"]
        self.api = Api(self.url, self.ca_file, self.admin_token)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        # There are no pods to have logs. A hook's output goes straight to the terminal.
        return "" if "logs" in arguments else super().kubectl(*arguments, stdin=stdin)


def lab_sync(kustomization: Path) -> int:
    cluster = _RunningCluster(Path(os.environ["LAB_CLUSTER"]))
    olm = StandIn(cluster.api.within(NAMESPACE), CATALOG)
    hooks: list[Future[None]] = []

    def applying(manifest: Object) -> None:
        if manifest["kind"] != "Job":
            return
        api, name = cluster.api.within(manifest["metadata"]["namespace"]), manifest["metadata"]["name"]
        if name in api.all("Job"):
            # No garbage collector runs, so only this kind of deletion ever finishes.
            cluster.kubectl("-n", api.namespace, "delete", "job", name, "--cascade=background")
        if not olm.api.all("PackageManifest"):
            olm.publish("espresso")
        hooks.append(kubelet.submit(_run_job, cluster, api, name))

    failure = ""
    with ThreadPoolExecutor() as kubelet:
        try:
            sync(cluster, kustomization, applying)
        except (SyncError, RuntimeError) as error:
            failure = str(error).strip()
    for hook in hooks:
        hook.result()
    print(f"Sync failed: {failure}" if failure else "Sync succeeded")
    return 1 if failure else 0


def _run_job(cluster: Cluster, api: Api, name: str) -> None:
    """Run the Job's container as a local process, with its arguments, variables and ServiceAccount."""
    pod = eventually(lambda: api.all("Job").get(name), f"Job {name}", seconds=20)["spec"]["template"]
    (container,) = pod["spec"]["containers"]
    environment = {
        **inherited("NO_COLOR", "TERM", "TZ"),
        **cluster.pod_environment(api.namespace, pod["spec"]["serviceAccountName"]),
    }
    for variable in container.get("env", []):
        environment[variable["name"]] = re.sub(
            r"\$\((\w+)\)", lambda match: environment.get(match[1], match[0]), variable.get("value", "")
        )
    started = _now()
    command = [sys.executable, "-m", "wavegate", *container.get("args", [])]
    exit_code = subprocess.run(command, env=environment, check=False).returncode
    kinds = ("FailureTarget", "Failed") if exit_code else ("SuccessCriteriaMet", "Complete")
    message = f"Job {name} ended with exit code {exit_code}"
    conditions = [{"type": kind, "status": "True", "message": message} for kind in kinds]
    api.set_status("Job", name, startTime=started, completionTime=None if exit_code else _now(), conditions=conditions)


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def open_shell() -> None:
    print("Starting a Kubernetes API server on loopback. The first time, it is fetched from conda-forge.", flush=True)
    with tempfile.TemporaryDirectory(prefix="wavegate-practice-") as name, practice_cluster(Path(name)) as variables:
        (repository := Path(name) / "gitops").mkdir()
        write_catalog(repository)
        print("Follow docs/tutorial.md in this shell. `exit` removes the cluster and this folder.", flush=True)
        # A start-up file could point KUBECONFIG at a real cluster.
        subprocess.run(["bash", "--norc"], cwd=repository, env={**variables, "PS1": "practice$ "}, check=False)


if __name__ == "__main__":
    if "LAB_CLUSTER" not in os.environ:
        open_shell()
    elif len(sys.argv) == 2 and Path(sys.argv[1]).is_dir():
        sys.exit(lab_sync(Path(sys.argv[1])))
    else:
        sys.exit("usage: lab-sync FOLDER")
