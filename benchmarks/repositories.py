"""The offline commands on ten times the overlays and ten times the bundles, and `lint` beside kustomize itself."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import yaml

from benchmarks import metering
from lab.api import Object
from lab.processes import run
from lab.tools import tool

_OPERATORS, _RUNS = 30, 3
_SKIP_RANGES: dict[str, Callable[[int], str]] = {
    "a chain": lambda _: "",
    "each from the last minor": lambda index: f">=1.{max(0, index // 10 - 1)}.0 <{_version(index)}",
    "each from all": lambda index: f"<{_version(index)}",
}


def main() -> None:
    print("| Command | Ten times the | Small, CPU s | Large, CPU s | Ratio | Peak MiB |\n" + "|---" * 6 + "|")
    _compare("overlays (30, 300)", (30, 10, "a chain"), (300, 10, "a chain"))
    for shape in _SKIP_RANGES:
        _compare(f"bundles (500, 5,000), {shape}", (1, 500, shape), (1, 5000, shape))
    _beside_kustomize()


def _compare(title: str, small: tuple[int, int, str], large: tuple[int, int, str]) -> None:
    for (command, few), (_, many) in zip(list(_costs(*small)), _costs(*large), strict=True):
        times = f"{few.cpu_seconds:.1f} | {many.cpu_seconds:.1f} | {many.cpu_seconds / few.cpu_seconds:.1f}"
        print(f"| `{command}` | {title} | {times} | {many.peak_mib:.0f} |", flush=True)


def _costs(overlays: int, bundles: int, shape: str) -> Iterator[tuple[str, metering.Cost]]:
    with tempfile.TemporaryDirectory() as name:
        top, catalog, following = (Path(name, each) for each in ("repository", "catalog.json", "next.json"))
        _write_catalog(catalog, range(bundles), shape)
        _write_catalog(following, range(bundles // 2, bundles), shape)
        metering.offline("init", top / "wavegate", "--image=example.com/wavegate")
        _write_operator(top / "base", "op", [])
        for number in range(overlays):
            _write(top / f"clusters/{number}/kustomization.yaml", {"resources": ["../../base"]})
        yield "hook", metering.offline("hook", top, "--write", "--fail-on-warn")
        for words in (["init"], ["add", "."], ["commit", "--message=First"]):
            run("git", "-C", top, "-c", "user.name=Test", "-c", "user.email=test@example.com", *words)
        given = (top, "--catalog", catalog)
        yield "route", metering.offline("route", "op", *given[1:], "--channel=stable", "--from=op.v1.0.0")
        yield "datasource", metering.offline("datasource", *given)
        yield "readiness", metering.offline("readiness", *given, "--next-catalog", following, "--openshift=4.20")
        yield "bump", metering.offline("bump", *given, "--write", "--fail-on-warn")
        yield "lint --base", metering.offline("lint", *given, "--base=HEAD")


def _beside_kustomize() -> None:
    with tempfile.TemporaryDirectory() as name:
        roots = [Path(name, f"op{number}") for number in range(_OPERATORS)]
        metering.offline("init", Path(name, "wavegate"), "--image=example.com/wavegate")
        for each in roots:
            _write_operator(each, each.name, ["../wavegate"])
        theirs, ours = [], []
        for _ in range(_RUNS):
            started_at = time.monotonic()
            for each in roots:
                run(tool("kustomize"), "build", each)
            theirs.append(time.monotonic() - started_at)
            ours.append(metering.offline("lint", name, "--fail-on-warn").seconds)
    times = f"lint {median(ours):.1f} s, kustomize on each in turn {median(theirs):.1f} s"
    print(f"\n{_OPERATORS} operators: {times}, a ratio of {median(ours) / median(theirs):.2f}")


def _version(index: int) -> str:
    return f"1.{index // 10}.{index % 10}"


def _write_catalog(path: Path, indexes: range, shape: str) -> None:
    entries, bundles = [], []
    for each in indexes:
        name, own = f"op.v{_version(each)}", {"packageName": "op", "version": _version(each)}
        entries.append({"name": name, "replaces": f"op.v{_version(each - 1)}", "skipRange": _SKIP_RANGES[shape](each)})
        properties = [{"type": "olm.package", "value": own}]
        bundles.append({"schema": "olm.bundle", "package": "op", "name": name, "properties": properties})
    channel = {"schema": "olm.channel", "package": "op", "name": "stable", "entries": entries}
    path.write_text("\n".join(map(json.dumps, [{"schema": "olm.package", "name": "op"}, channel, *bundles])))


def _write_operator(folder: Path, name: str, components: list[str]) -> None:
    metadata = {"name": name, "namespace": name}
    spec = {"name": name, "channel": "stable", "source": "main", "sourceNamespace": "olm"}
    spec |= {"installPlanApproval": "Manual", "startingCSV": f"{name}.v1.0.0"}
    group = {"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroup", "metadata": metadata}
    subscription = {"apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription", "metadata": metadata}
    _write(folder / "operator.yaml", group, subscription | {"spec": spec})
    _write(folder / "kustomization.yaml", {"resources": ["operator.yaml"], "components": components})


def _write(path: Path, *documents: Object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump_all(documents))


if __name__ == "__main__":
    main()
