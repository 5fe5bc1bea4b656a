"""`python -m lab.installs`: `init` and `approve` from a wheel and a git URL, on the oldest and newest Python.

Both hold the last commit. Their dependencies are resolved afresh, as a user's are, and not from `requirements/`.
"""

import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from lab import ROOT
from lab.cluster import Cluster, control_plane, shipped_rules
from lab.processes import inherited, run
from lab.programs import from_conda_forge
from lab.stand_in import crds
from lab.stand_in.controller import StandIn

_PIN = "solo.v1.0.0"
_INSTALL_SECONDS = 600


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="wavegate-installs-") as name, control_plane(Path(name, "lab")) as cluster:
        folder, url = Path(name), f"git+{ROOT.as_uri()}"
        crds.install(cluster.api)
        _pip(Path(sys.executable), "wheel", "--no-deps", f"--wheel-dir={folder}", url)
        [wheel] = folder.glob("*.whl")
        for version in _oldest_and_newest():
            python = from_conda_forge(f"python-{version}", [f"python={version}"]) / "python"
            for kind, source in (("wheel", str(wheel)), ("git", url)):
                home = folder / f"{kind}-{version.replace('.', '-')}"
                run(python, "-m", "venv", home)
                _pip(home / "bin/python", "install", "--no-compile", source)
                run(home / "bin/wavegate", "init", home / "hook", "--image=registry.example.com/wavegate")
                cluster.kubectl("apply", "--dry-run=server", "-k", home / "hook/cluster/kubernetes")
                _approve(cluster, home)
                print(f"{run(python, '--version').strip()}, from {kind}: approved {_PIN}", flush=True)


def _oldest_and_newest() -> tuple[str, str]:
    classifiers = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["classifiers"]
    minors = [int(minor) for minor in re.findall(r"Python :: 3\.(\d+)", "\n".join(classifiers))]
    return f"3.{min(minors)}", f"3.{max(minors)}"


def _pip(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    subprocess.run(command, check=True, timeout=_INSTALL_SECONDS)


def _approve(cluster: Cluster, home: Path) -> None:
    """Once as in a pod, and once more through a kubeconfig and with JSON logs, which load other libraries."""
    olm = StandIn(cluster.new_namespace(home.name))
    olm.add_operator_group()
    olm.subscribe("solo", _PIN)
    cluster.grant(home.name, "hook", shipped_rules())
    command = [str(home / "bin/wavegate"), "approve", f"--expect={_PIN}", "--timeout=300"]
    as_on_a_laptop = [f"--kubeconfig={cluster.kubeconfig}", f"--namespace={home.name}", "--log-format=json"]
    with olm.running():
        for flags, variables in (([], cluster.pod_environment(home.name, "hook")), (as_on_a_laptop, {})):
            done = subprocess.run(
                command + flags, cwd=home, env=inherited() | variables, capture_output=True, text=True, timeout=330
            )
            if done.returncode or olm.phases() != {_PIN: "Succeeded"}:
                sys.exit(f"{home.name}: exit {done.returncode}, with the CSVs {olm.phases()}\n{done.stderr}")


if __name__ == "__main__":
    main()
