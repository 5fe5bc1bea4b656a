"""Installing many CRDs, side by side with kubectl: `python -m benchmarks.crds [FILE...]`.

The CRDs are generated, or are those found in the files, repeated under other groups until there are enough.
"""

import argparse
import itertools
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import yaml

from benchmarks import metering
from benchmarks.metering import Cost
from lab.api import Object
from lab.cluster import Cluster, control_plane

_KIND = "CustomResourceDefinition"
_WORDS = ("the", "name", "of", "a", "resource", "that", "controller", "uses", "when", "field", "is", "not", "set")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "crds")
        folder.mkdir()
        for crd in itertools.islice(_in_new_groups(_read(arguments.files) or _generated()), arguments.count):
            (folder / f"{crd['metadata']['name']}.yaml").write_text(yaml.dump(crd, Dumper=yaml.CSafeDumper))
        size = sum(each.stat().st_size for each in folder.iterdir())
        print(f"{arguments.count} CRDs, {size / 2**20:.1f} MiB of YAML.\n", flush=True)
        theirs, ours = (_twice(tool, Path(name, tool.__name__), folder) for tool in (_kubectl, _wavegate))
    metering.print_comparison(theirs, ours)


def _twice(tool: Callable[[Cluster, Path], Cost], home: Path, folder: Path) -> list[Cost]:
    """On an API server of its own, as one that has held the CRDs before is not the same afterwards."""
    with control_plane(home) as cluster:
        metering.make_admin(cluster)
        return [tool(cluster, folder) for _ in range(2)]


def _kubectl(cluster: Cluster, folder: Path) -> Cost:
    apply = ["apply", "--server-side", "--force-conflicts"]
    commands = ([*apply, "--dry-run=server"], apply, ["wait", "--for=condition=Established", "--timeout=15m"])
    return metering.kubectl(cluster, *([*command, "-f", str(folder)] for command in commands))


def _wavegate(cluster: Cluster, folder: Path) -> Cost:
    return metering.wavegate(cluster, "crds", folder)


def _read(files: Sequence[Path]) -> list[Object]:
    documents = (document for path in files for document in yaml.load_all(path.read_bytes(), yaml.CSafeLoader))
    crds = [document for document in documents if document and document.get("kind") == _KIND]
    if files and not crds:
        sys.exit("The files hold no CRDs.")
    return crds


def _in_new_groups(crds: list[Object]) -> Iterator[Object]:
    for turn in itertools.count():
        for crd in crds:
            # No webhook runs here, and kubectl would wait in vain for a CRD with a placeholder CA.
            spec = {key: value for key, value in crd["spec"].items() if key != "conversion"}
            spec["group"] = f"{spec['group']}.copy{turn}.example.com"
            metadata = {"name": f"{spec['names']['plural']}.{spec['group']}"}
            yield {"apiVersion": crd["apiVersion"], "kind": _KIND, "metadata": metadata, "spec": spec}


def _generated() -> list[Object]:
    """From a few KiB to a few hundred, as operators ship them."""
    chance = random.Random(0)

    def schema(fields: int) -> Object:
        description = " ".join(chance.choices(_WORDS, k=chance.randint(5, 45)))
        if fields <= 1:
            return {"description": description, "type": chance.choice(("string", "integer", "boolean"))}
        width = min(fields, 6)
        properties = {f"field{each}": schema((fields + each) // width) for each in range(width)}
        return {"description": description, "type": "object", "properties": properties, "required": ["field0"]}

    def crd(kind: str, fields: int) -> Object:
        root = {"openAPIV3Schema": {"type": "object", "properties": {"spec": schema(fields)}}}
        spec = {
            "group": "generated",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": root}],
        }
        return {"apiVersion": "apiextensions.k8s.io/v1", "spec": spec}

    return [crd(f"Thing{fields}", fields) for fields in (15, 25, 35, 50, 70, 90, 110, 150, 200, 500)]


if __name__ == "__main__":
    main()
