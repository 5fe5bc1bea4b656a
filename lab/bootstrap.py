"""Makes a virtual environment with pip in it, also where Debian has split ensurepip off from Python."""

import subprocess
import sys
import venv
from importlib.util import find_spec


def main(target: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything else has checked
        sys.exit("wavegate needs Python 3.11 or newer; name one with: make PYTHON=python3.12 ...")
    if find_spec("ensurepip"):
        venv.create(target, with_pip=True, symlinks=True)
    elif find_spec("pip"):
        venv.create(target, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", f"{target}/bin/python"]
        subprocess.run([*pip, "install", "--quiet", "pip"], check=True)
    else:
        sys.exit("This Python has neither ensurepip nor pip; on Debian and Ubuntu they are in python3-venv.")


if __name__ == "__main__":
    main(sys.argv[1])
