"""The programs that check what ships beside the image, from conda-forge."""

import os
from pathlib import Path

from lab.programs import from_conda_forge

_PACKAGES = {
    "actionlint": ("actionlint", "shellcheck"),
    "checkov": ("checkov",),
    "helm": (f"kubernetes-helm=={os.environ.get('LAB_HELM', '4.2.0')}",),
    "kustomize": ("kustomize",),
}


def tool(name: str) -> Path:
    """Installs it at first use, which needs the network: ask before entering that of lab.node."""
    packages = _PACKAGES[name]
    return from_conda_forge(packages[0].replace("==", "-"), packages) / name


def search_path() -> str:
    """A PATH on which the offline commands find kustomize, Helm and git."""
    return os.pathsep.join([str(tool("kustomize").parent), str(tool("helm").parent), os.defpath])
