"""Kubernetes and etcd from conda-forge, installed into the checkout with no conda and no root."""

import asyncio
import fcntl
import os
from pathlib import Path

from lab import CACHE

KUBERNETES_VERSION = os.environ.get("LAB_KUBERNETES", "1.34.3")

_PREFIX = CACHE / f"kubernetes-{KUBERNETES_VERSION}"
_READY = _PREFIX / "ready"


def are_installed() -> bool:
    return _READY.exists()


def program(name: str) -> Path:
    CACHE.mkdir(exist_ok=True)
    # Test workers start together.
    with (CACHE / "programs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not are_installed():
            asyncio.run(_install())
            _READY.touch()
    return _PREFIX / "bin" / name


async def _install() -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"],
        ["etcd", f"kubernetes-server=={KUBERNETES_VERSION}", f"kubernetes-client=={KUBERNETES_VERSION}"],
        gateway=Gateway(cache_dir=CACHE / "downloads"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, _PREFIX, cache_dir=CACHE / "downloads", show_progress=False)
