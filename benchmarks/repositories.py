"""`lint` and `migrate` on 100 and on 1,000 applications: `python -m benchmarks.repositories APPROVER [COMMAND...]`."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import metering
from lab import ROOT
from lab.api import Object

_SIZES = (100, 1000)
_COMMANDS = {
    "lint": (),
    # So that a run which leaves the Jobs alone is no measurement.
    "migrate": ("--fail-on-warn", "--image=example.com/wavegate", f"--component={ROOT}/kustomize/components/approve"),
}


class _Layout(NamedTuple):
    root: Object | None = None
    """What the one root does, besides listing the applications."""
    namespace: str = ""
    """If they all share one."""


_LAYOUTS = {
    "Separate roots": _Layout(),
    "One root": _Layout({}),
    "Separate roots, one namespace": _Layout(None, "openshift-operators"),
    "One root that adds a label, one namespace": _Layout({"labels": [{"pairs": {"team": "a"}}]}, "openshift-operators"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approver", type=Path, help="the bash approver's manifest")
    parser.add_argument("commands", nargs="*", default=list(_COMMANDS))
    arguments = parser.parse_args()
    approver = [each for each in yaml.safe_load_all(arguments.approver.read_text()) if each]
    print("| Command | Layout | 100, CPU s | 1,000, CPU s | Ratio | Peak MiB |\n" + "|---" * 6 + "|", flush=True)
    for command in arguments.commands:
        for name, layout in _LAYOUTS.items():
            small, large = (_cost(command, approver, size, layout) for size in _SIZES)
            times = f"{small.cpu_seconds:.1f} | {large.cpu_seconds:.1f} | {large.cpu_seconds / small.cpu_seconds:.1f}"
            print(f"| `{command}` | {name} | {times} | {large.peak_mib:.0f} |", flush=True)


def _cost(command: str, approver: list[Object], size: int, layout: _Layout) -> metering.Cost:
    [job] = [each for each in approver if each["kind"] == "Job"]
    [named] = [
        each for each in job["spec"]["template"]["spec"]["containers"][0]["env"] if each["name"] == "SUBSCRIPTION"
    ]
    text = yaml.safe_dump_all(approver).replace(job["metadata"]["namespace"], "SPACE").replace(named["value"], "APP")
    # In one namespace, each object needs a name of its own.
    for each in approver:
        own = each["metadata"]["name"].replace(job["metadata"]["namespace"], "SPACE")
        text = text.replace(f": {own}\n", f": {own}-APP\n")
    with tempfile.TemporaryDirectory() as folder:
        for name in (f"app{number}" for number in range(size)):
            namespace = layout.namespace or name
            filled = text.replace("APP\n", f"{name}\n").replace("SPACE-", "").replace(": SPACE\n", f": {namespace}\n")
            _write_application(Path(folder, name), namespace, filled)
        if layout.root is not None:
            resources = [f"app{number}/overlay" for number in range(size)]
            Path(folder, "kustomization.yaml").write_text(yaml.safe_dump({"resources": resources} | layout.root))
        return metering.offline(command, folder, *_COMMANDS[command])


def _write_application(folder: Path, namespace: str, approver: str) -> None:
    """A base with a bash approver, and an overlay."""
    name = folder.name
    metadata = {"name": name, "namespace": namespace}
    spec = {"name": name, "sourceNamespace": "olm", "installPlanApproval": "Manual", "startingCSV": f"{name}.v1.0.0"}
    group = {"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroup", "metadata": metadata}
    subscription = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription", "metadata": metadata}
    groups = [group] if namespace == name else []
    files = {
        "base/approver.yaml": approver,
        "base/operator.yaml": yaml.safe_dump_all([*groups, subscription | {"spec": spec}]),
        "base/kustomization.yaml": "resources: [operator.yaml, approver.yaml]\n",
        "overlay/kustomization.yaml": "resources: [../base]\n",
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


if __name__ == "__main__":
    main()
