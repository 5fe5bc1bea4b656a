"""CPU and memory of checking existing objects against a narrower schema: `python -m benchmarks.objects`."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import metering
from lab.api import Object
from lab.cluster import Cluster, control_plane
from lab.processes import eventually
from lab.stand_in import catalog, crds
from lab.stand_in.catalog import Catalog, Release
from lab.stand_in.controller import StandIn

_CASES = (("smalls", 10, (0, 1000, 10_000)), ("larges", 15_000, (20,)))
"""The plural, the entries in each object, and the counts of objects."""


def main() -> None:
    print("| Objects | KiB each | Requests | CPU, s | Peak MiB |\n" + "|---" * 5 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        crds.install(cluster.api)
        metering.make_admin(cluster)
        for plural, entries, counts in _CASES:
            _offer_narrower_schema(cluster, plural)
            for made, count in zip([0, *counts], counts, strict=False):
                size = _populate(cluster, plural, range(made, count), entries)
                earlier = len(cluster.requests_by("default", "hook"))
                cost = metering.wavegate(cluster, "approve", "--dry-run", "--settle=0", "--fail-on-warn", "-n", plural)
                requests = len(cluster.requests_by("default", "hook")) - earlier
                row = f"| {count} | {size / 1024:.1f} | {requests} | {cost.cpu_seconds:.2f} | {cost.peak_mib:.0f} |"
                print(row, flush=True)


def _offer_narrower_schema(cluster: Cluster, plural: str) -> None:
    olm = StandIn(cluster.new_namespace(plural))
    olm.add_operator_group()
    old = Release(plural, "1.0.0", f"{plural}.v1.0.0", objects=(_crd(plural, 65535),))
    new = Release(plural, "1.1.0", f"{plural}.v1.1.0", old.name, objects=(_crd(plural, 32767),))
    olm.catalog = Catalog([old, new])
    olm.install(old.name)
    olm.pin(plural, new.name)
    eventually(lambda: plural in str(cluster.api.call("GET", "/apis/lab.example.com/v1")), "the CRD to be served")


def _crd(plural: str, highest_port: int) -> Object:
    fields = {
        "name": {"type": "string", "pattern": "^[a-z][-a-z0-9]*$"},
        "port": {"type": "integer", "maximum": highest_port},
        "protocol": {"type": "string", "enum": ["TCP", "UDP"]},
    }
    entry = {"type": "object", "required": ["name"], "properties": fields}
    return catalog.crd(plural, properties={"entries": {"type": "array", "items": entry}})


def _populate(cluster: Cluster, plural: str, numbers: range, entries: int) -> int:
    """Every object is valid, so that all of it is read. Answer the size of one."""
    spec = {
        "entries": [{"name": f"listener-number-{each}", "port": each, "protocol": "TCP"} for each in range(entries)]
    }
    head = {"apiVersion": "lab.example.com/v1", "kind": plural.removesuffix("s").title()}

    def create(number: int) -> int:
        body = {**head, "metadata": {"name": f"object-{number}"}, "spec": spec}
        created = cluster.api.call("POST", f"/apis/lab.example.com/v1/namespaces/{plural}/{plural}", body)
        return len(json.dumps(created, separators=(",", ":")))

    with ThreadPoolExecutor(4) as pool:
        return max(pool.map(create, numbers), default=0)


if __name__ == "__main__":
    main()
