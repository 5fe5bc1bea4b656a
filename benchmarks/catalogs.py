"""`bump` on a catalog of Red Hat's size, beside plain parsers: `python -m benchmarks.catalogs`."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import yaml

from benchmarks import metering
from lab import ROOT
from lab.api import Object

PACKAGES, _SUBSCRIPTIONS, _RUNS = 150, 30, 3
_VERSIONS = {"yaml": 30, "json": 23}
"""In each package, to make 60 MB."""


def main() -> None:
    print("| Catalog | Packages | MB | Parser, s | bump, s | Ratio | Peak MiB |\n" + "|---" * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as name:
        repository = write_repository(Path(name, "repository"))
        for kind, parse in (("yaml", _parse_yaml), ("json", _parse_json)):
            catalog = Path(name, kind)
            write_catalog(catalog, kind, range(PACKAGES))
            _compare(repository, catalog, parse)
            write_catalog(catalog, kind, range(PACKAGES, 10 * PACKAGES))
            _compare(repository, catalog, None)


def _compare(repository: Path, catalog: Path, parse: Callable[[str], None] | None) -> None:
    files = sorted(catalog.glob("*/*"))
    theirs, ours = [], []
    for _ in range(_RUNS):
        ours.append(metering.offline("bump", repository, "--catalog", catalog))
        if parse:
            started_at = time.process_time()
            for file in files:
                parse(file.read_text())
            theirs.append(time.process_time() - started_at)
    seconds = median(each.cpu_seconds for each in ours)
    parser, ratio = (f"{median(theirs):.2f}", f"{seconds / median(theirs):.2f}") if theirs else ("", "")
    size = sum(file.stat().st_size for file in files) / 1e6
    peak = max(each.peak_mib for each in ours)
    row = f"| {catalog.name.upper()} | {len(files)} | {size:.0f} | {parser} | {seconds:.2f} | {ratio} | {peak:.0f} |"
    print(row, flush=True)


def _parse_yaml(text: str) -> None:
    list(yaml.load_all(text, yaml.CSafeLoader))


def _parse_json(text: str) -> None:
    decoder, position = json.JSONDecoder(), 0
    while position < len(text):
        position = decoder.raw_decode(text, position)[1] + 1


def write_catalog(folder: Path, kind: str, numbers: range) -> None:
    documents = _package("PACKAGE", _VERSIONS[kind])
    if kind == "yaml":
        text = yaml.dump_all(documents, Dumper=yaml.CSafeDumper, explicit_start=True)
    else:
        text = "".join(f"{json.dumps(each, indent=4)}\n" for each in documents)
    for number in numbers:
        file = folder / f"operator-{number}" / f"catalog.{kind}"
        file.parent.mkdir(parents=True)
        file.write_text(text.replace("PACKAGE", f"operator-{number}"))


def _package(name: str, count: int) -> list[Object]:
    versions = [f"1.{minor}.0" for minor in range(count)]
    entries = [
        {"name": f"{name}.v{version}", "replaces": f"{name}.v{before}", "skipRange": f"<{version}"}
        for before, version in zip(["0.9.0", *versions], versions, strict=False)
    ]
    return [
        {"schema": "olm.package", "name": name, "defaultChannel": "stable"},
        {"schema": "olm.channel", "package": name, "name": "stable", "entries": entries},
        *(_bundle(name, version) for version in versions),
    ]


def _bundle(package: str, version: str) -> Object:
    """Most of a real one is prose, examples, and descriptions of its CRDs."""
    owned = [
        {"name": f"kind{each}s.{package}.example.com", "kind": f"Kind{each}", "version": "v1", "description": "A kind."}
        for each in range(12)
    ]
    examples = [{"kind": each["kind"], "spec": {f"field{number}": number for number in range(8)}} for each in owned]
    metadata = {
        "annotations": {"alm-examples": json.dumps(examples, indent=2), **{f"feature{n}": "true" for n in range(20)}},
        "crdDescriptions": {"owned": owned},
        "description": "It runs things in a cluster, and keeps them running.\n" * 90,
        "installModes": [{"type": "AllNamespaces", "supported": True}],
        "minKubeVersion": "1.25.0",
    }
    apis = [{"group": f"{package}.example.com", "kind": each["kind"], "version": "v1"} for each in owned]
    return {
        "schema": "olm.bundle",
        "package": package,
        "name": f"{package}.v{version}",
        "properties": [
            *({"type": "olm.gvk", "value": each} for each in apis),
            {"type": "olm.package", "value": {"packageName": package, "version": version}},
            {"type": "olm.csv.metadata", "value": metadata},
        ],
        "relatedImages": [{"name": f"part{n}", "image": f"example.com/{package}@sha256:{n:064}"} for n in range(12)],
    }


def write_repository(folder: Path) -> Path:
    """An application for each Subscription, with the shipped hook."""
    folder.mkdir()
    shutil.copytree(ROOT / "kustomize", folder / "wavegate")
    for number in range(_SUBSCRIPTIONS):
        name = f"operator-{number * (PACKAGES // _SUBSCRIPTIONS)}"
        spec = {"name": name, "channel": "stable", "source": "catalog", "sourceNamespace": "olm"}
        subscription = {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "Subscription",
            "metadata": {"name": name},
            "spec": {**spec, "installPlanApproval": "Manual", "startingCSV": f"{name}.v1.0.0"},
        }
        kustomization = {
            "namespace": name,
            "resources": ["subscription.yaml"],
            "components": ["../wavegate/components/approve"],
        }
        (folder / name).mkdir()
        (folder / name / "subscription.yaml").write_text(yaml.safe_dump(subscription))
        (folder / name / "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
    return folder


if __name__ == "__main__":
    main()
