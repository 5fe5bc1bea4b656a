"""`lint` and `migrate` on 100 and on 1,000 applications: `python -m benchmarks.repositories APPROVER [COMMAND...]`."""

import argparse
import tempfile
from pathlib import Path

import yaml

from benchmarks import metering
from lab import ROOT
from lab.api import Object

_SIZES = (100, 1000)
_COMMANDS = {
    "lint": (),
    "migrate": ("--image=example.com/wavegate", f"--component={ROOT}/kustomize/components/approve"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approver", type=Path, help="the bash approver's manifest")
    parser.add_argument("commands", nargs="*", default=list(_COMMANDS))
    arguments = parser.parse_args()
    approver = [each for each in yaml.safe_load_all(arguments.approver.read_text()) if each]
    print("| Command | Layout | 100, CPU s | 1,000, CPU s | Ratio | Peak MiB |\n" + "|---" * 6 + "|", flush=True)
    for command in arguments.commands:
        for layout in ("Separate roots", "One root"):
            small, large = (_cost(command, approver, size, one_root=layout == "One root") for size in _SIZES)
            times = f"{small.cpu_seconds:.1f} | {large.cpu_seconds:.1f} | {large.cpu_seconds / small.cpu_seconds:.1f}"
            print(f"| `{command}` | {layout} | {times} | {large.peak_mib:.0f} |", flush=True)


def _cost(command: str, approver: list[Object], size: int, *, one_root: bool) -> metering.Cost:
    [job] = [each for each in approver if each["kind"] == "Job"]
    [named] = [
        each for each in job["spec"]["template"]["spec"]["containers"][0]["env"] if each["name"] == "SUBSCRIPTION"
    ]
    text = yaml.safe_dump_all(approver).replace(job["metadata"]["namespace"], "APP").replace(named["value"], "APP")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(size):
            _write_application(Path(folder, f"app{number}"), text.replace("APP\n", f"app{number}\n"))
        if one_root:
            resources = [f"app{number}/overlay" for number in range(size)]
            Path(folder, "kustomization.yaml").write_text(yaml.safe_dump({"resources": resources}))
        return metering.offline(command, folder, *_COMMANDS[command])


def _write_application(folder: Path, approver: str) -> None:
    """A base with a bash approver, and an overlay."""
    name = folder.name
    metadata = {"name": name, "namespace": name}
    spec = {"name": name, "sourceNamespace": "olm", "installPlanApproval": "Manual", "startingCSV": f"{name}.v1.0.0"}
    group = {"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroup", "metadata": metadata}
    subscription = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription", "metadata": metadata}
    files = {
        "base/approver.yaml": approver,
        "base/operator.yaml": yaml.safe_dump_all([group, subscription | {"spec": spec}]),
        "base/kustomization.yaml": "resources: [operator.yaml, approver.yaml]\n",
        "overlay/kustomization.yaml": "resources: [../base]\n",
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


if __name__ == "__main__":
    main()
