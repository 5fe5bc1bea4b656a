"""`lint` and `migrate` on 100 and on 1,000 applications: `python -m benchmarks.repositories [COMMAND...]`."""

import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks import metering
from tests.support.gitops import REMOTE, bash_approver, group, subscription, write

_SIZES = (100, 1000)
_COMMANDS = {"lint": (), "migrate": ("--image=example.com/wavegate", f"--component={REMOTE}")}


def main() -> None:
    print("| Command | Layout | 100, CPU s | 1,000, CPU s | Ratio | Peak MiB |\n" + "|---" * 6 + "|", flush=True)
    for command in sys.argv[1:] or _COMMANDS:
        for layout in ("Separate roots", "One root"):
            small, large = (_cost(command, size, one_root=layout == "One root") for size in _SIZES)
            times = f"{small.cpu_seconds:.1f} | {large.cpu_seconds:.1f} | {large.cpu_seconds / small.cpu_seconds:.1f}"
            print(f"| `{command}` | {layout} | {times} | {large.peak_mib:.0f} |", flush=True)


def _cost(command: str, size: int, *, one_root: bool) -> metering.Cost:
    with tempfile.TemporaryDirectory() as folder:
        for number in range(size):
            _write_application(Path(folder, f"app{number}"))
        if one_root:
            resources = [f"app{number}/overlay" for number in range(size)]
            Path(folder, "kustomization.yaml").write_text(yaml.safe_dump({"resources": resources}))
        return metering.offline(command, folder, *_COMMANDS[command])


def _write_application(folder: Path) -> None:
    """A base with a bash approver, and an overlay."""
    name = folder.name
    files = {
        "base/approver.yaml": bash_approver(name, name),
        "base/operator.yaml": [group(namespace=name), subscription(name, name)],
        "base/kustomization.yaml": {"resources": ["operator.yaml", "approver.yaml"]},
        "overlay/kustomization.yaml": {"resources": ["../base"]},
    }
    write(folder, files)


if __name__ == "__main__":
    main()
