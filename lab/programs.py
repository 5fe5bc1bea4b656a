"""Kubernetes, etcd and other servers from conda-forge, installed into the checkout with no conda and no root."""

import asyncio
import fcntl
import os
from collections.abc import Sequence
from pathlib import Path

from lab import CACHE

KUBERNETES_VERSION = os.environ.get("LAB_KUBERNETES", "1.34.3")

_KUBERNETES = ("etcd", f"kubernetes-server=={KUBERNETES_VERSION}", f"kubernetes-client=={KUBERNETES_VERSION}")
_KUBERNETES_FOLDER = f"kubernetes-{KUBERNETES_VERSION}"


def program(name: str) -> Path:
    return from_conda_forge(_KUBERNETES_FOLDER, _KUBERNETES) / name


def from_conda_forge(folder: str, packages: Sequence[str]) -> Path:
    """The folder that holds their programs."""
    prefix = CACHE / folder
    CACHE.mkdir(exist_ok=True)
    # Test workers start together.
    with (CACHE / "programs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "ready").exists():
            asyncio.run(_install(packages, prefix))
            (prefix / "ready").touch()
    return prefix / "bin"


async def _install(packages: Sequence[str], prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    gateway = Gateway(cache_dir=CACHE / "downloads")
    records = await solve(["conda-forge"], packages, gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=CACHE / "downloads", show_progress=False)
