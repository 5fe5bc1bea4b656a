"""Builds images with podman. Needs root, but no image registry."""

import fcntl
import json
import os
import resource
import shutil
import ssl
import tempfile
from pathlib import Path

from lab import CACHE, ROOT
from lab.processes import run

BASE = "localhost/wavegate-lab/debian:bookworm-slim"
"""A stand-in for debian:bookworm-slim, made from Debian's packages."""
PAUSE = "localhost/wavegate-lab/pause:1"
WAVEGATE = "localhost/wavegate:lab"

# What Debian's slim images leave out. They keep the licence texts.
_SLIM = ("/usr/share/doc/*", "/usr/share/info/*", "/usr/share/locale/*", "/usr/share/man/*")


def why_unavailable(*more_programs: str) -> str:
    if os.geteuid():
        return "needs root"
    absent = [name for name in ("podman", "runc", "mmdebstrap", *more_programs) if not shutil.which(name)]
    return f"needs {', '.join(absent)}" if absent else ""


def podman_environment() -> dict[str, str]:
    folder = CACHE / "podman"
    folder.mkdir(parents=True, exist_ok=True)
    settings = folder / "containers.conf"
    if not settings.exists():
        settings.write_text(
            f"[containers]\ndefault_ulimits = {json.dumps(_ulimits())}\n"
            '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\nexit_command_delay = 1\n'
        )
    return {**os.environ, "CONTAINERS_CONF": str(settings), "BUILDAH_RUNTIME": "runc"}


def podman(*arguments: str | Path, stdin: str = "") -> str:
    return run("podman", *arguments, stdin=stdin, environment=podman_environment())


def build_wavegate() -> str:
    """From the shipped Dockerfile."""
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "images.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _ensure_base()
        podman("build", "--network=host", "--pull=never", f"--build-arg=BASE={BASE}", f"--tag={WAVEGATE}", ROOT)
    return WAVEGATE


def build_with(tag: str, program: Path) -> str:
    """The base image with one more program on its PATH."""
    _ensure_base()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(program, folder)
        Path(folder, "Dockerfile").write_text(f"FROM {BASE}\nCOPY {program.name} /usr/local/bin/\nUSER 65532\n")
        podman("build", "--network=none", "--pull=never", f"--tag={tag}", folder)
    return tag


def build_pause() -> str:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "pause.tar")
        run("tar", "-C", Path(shutil.which("busybox") or "").parent, "-chf", archive, "busybox")
        podman("import", '--change=ENTRYPOINT=["/busybox","sleep","999999"]', archive, PAUSE)
    return PAUSE


def _ulimits() -> list[str]:
    """podman's defaults are above the hard limits of some machines."""
    kinds = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
    limits = {name: min(resource.getrlimit(kind)[1] % 2**63, 16384) for name, kind in kinds.items()}
    return [f"{name}={limit}:{limit}" for name, limit in limits.items()]


def _ensure_base() -> None:
    if podman("images", "--quiet", BASE):
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "base.tar")
        # The build must trust what this machine trusts, to reach the package indexes the way it does.
        trusted = "/usr/local/share/ca-certificates"
        run(
            "mmdebstrap",
            "--variant=apt",
            *(f"--dpkgopt=path-exclude={pattern}" for pattern in _SLIM),
            "--dpkgopt=path-include=/usr/share/doc/*/copyright",
            f'--customize-hook=mkdir -p "$1{trusted}"',
            f"--customize-hook=upload {_trusted_certificates()} {trusted}/builder.crt",
            "bookworm",
            archive,
        )
        podman(
            "import", "--change=ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", archive, BASE
        )


def _trusted_certificates() -> str:
    return ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt"
