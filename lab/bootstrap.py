"""Makes a virtual environment with pip in it, also where Debian has split ensurepip off from Python."""

import hashlib
import importlib.util
import re
import subprocess
import sys
import tempfile
import urllib.request
import venv
from pathlib import Path
from urllib.parse import urljoin

PIP_RELEASE = "https://pypi.org/simple/pip/"
PIP_WHEEL = "pip-24.3.1-py3-none-any.whl"
PIP_SHA256 = "3790624780082365f47549d032f3770eeb2b1e8bd1f7b2e02dace1afa361b4ed"


def main(target: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything else has checked
        sys.exit("wavegate needs Python 3.11 or newer; name one with: make PYTHON=python3.12 ...")
    has_ensurepip = importlib.util.find_spec("ensurepip") is not None
    venv.create(target, with_pip=has_ensurepip, symlinks=True)
    if has_ensurepip:
        return
    with tempfile.TemporaryDirectory() as folder:
        wheel = Path(folder, PIP_WHEEL)
        wheel.write_bytes(_download_pip())
        subprocess.run([f"{target}/bin/python", f"{wheel}/pip", "install", "--quiet", "--no-index", wheel], check=True)


def _download_pip() -> bytes:
    with urllib.request.urlopen(PIP_RELEASE, timeout=60) as page:
        link = re.search(rf'href="([^"#]*{re.escape(PIP_WHEEL)})', page.read().decode())
    if link is None:
        sys.exit(f"{PIP_WHEEL} is not on the index; install your distribution's python3-venv instead")
    with urllib.request.urlopen(urljoin(PIP_RELEASE, link[1]), timeout=60) as response:
        wheel: bytes = response.read()
    if hashlib.sha256(wheel).hexdigest() != PIP_SHA256:
        sys.exit(f"{PIP_WHEEL} does not have the expected hash")
    return wheel


if __name__ == "__main__":
    main(sys.argv[1])
