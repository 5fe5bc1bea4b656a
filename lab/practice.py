"""`make practice`: a shell for docs/tutorial.md, with a real API server, git and Argo CD.

With a folder as its argument, this is that shell's `lab-sync` command.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from lab import ROOT, gitops
from lab.api import Api, Object
from lab.application import Repository
from lab.processes import inherited
from lab.programs import program
from lab.stand_in.catalog import Catalog, Release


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
    """The variables of a shell in which `kubectl`, `wavegate` and `lab-sync` reach a new cluster.

    Its git repository is `gitops` in the folder.
    """
    repository = Repository(folder / "gitops")
    write_catalog(repository.folder)
    with gitops.whole_cluster(folder / "cluster", CATALOG) as (cluster, _):
        commands = {
            "kubectl": [str(program("kubectl")), f"--cache-dir={cluster.folder}/kubectl"],
            "wavegate": [sys.executable, "-m", "wavegate"],
            "lab-sync": ["env", f"PYTHONPATH={ROOT}", sys.executable, "-m", "lab.practice"],
        }
        (folder / "bin").mkdir()
        for name, command in commands.items():
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (folder / "bin" / name).chmod(0o755)
        yield {
            **inherited("HOME", "LANG", "NO_COLOR", "TERM", "TZ"),
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
            "KUBECONFIG": str(cluster.kubeconfig),
            "LAB_PRACTICE": str(folder),
        }


def lab_sync(practice: Path, folder: Path) -> int:
    repository, cluster = Repository(practice.resolve() / "gitops"), practice / "cluster"
    if not folder.resolve().is_relative_to(repository.folder):
        sys.exit(f"lab-sync: {folder} is not in the practice repository")
    kubeconfig = yaml.safe_load((cluster / "kubeconfig").read_text())
    server, token = kubeconfig["clusters"][0]["cluster"]["server"], kubeconfig["users"][0]["user"]["token"]
    path = str(folder.resolve().relative_to(repository.folder))
    state = gitops.commit_and_show(Api(server, cluster / "ca.crt", token), cluster, repository, path)
    return 0 if state.phase == "Succeeded" and not state.problem else 1


def open_shell() -> None:
    print("Starting Kubernetes and Argo CD. The first time, they are fetched from conda-forge.", flush=True)
    with tempfile.TemporaryDirectory(prefix="wavegate-practice-") as name, practice_cluster(Path(name)) as variables:
        print("Follow docs/tutorial.md in this shell. `exit` removes the cluster and this folder.", flush=True)
        # A start-up file could point KUBECONFIG at a real cluster.
        subprocess.run(
            ["bash", "--norc"], cwd=Path(name, "gitops"), env={**variables, "PS1": "practice$ "}, check=False
        )


if __name__ == "__main__":
    if "LAB_PRACTICE" not in os.environ:
        open_shell()
    elif len(sys.argv) == 2 and Path(sys.argv[1]).is_dir():
        with contextlib.suppress(KeyboardInterrupt):
            sys.exit(lab_sync(Path(os.environ["LAB_PRACTICE"]), Path(sys.argv[1])))
        sys.exit("\nArgo CD goes on with the sync.")
    else:
        sys.exit("usage: lab-sync FOLDER")
