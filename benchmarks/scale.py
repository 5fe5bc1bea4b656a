"""CPU and memory with many Subscriptions and nothing to do: `python -m benchmarks.scale [COUNT...]`."""

import json
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import metering
from lab.api import Api, Object
from lab.cluster import Cluster, control_plane
from lab.stand_in import catalog, crds, objects

_CSV_BYTES = 300 * 2**10
_ROUNDS = 3


def main() -> None:
    counts = [int(each) for each in sys.argv[1:]] or [1, 100, 1000]
    print("| Layout | Subscriptions | CPU, s | Times that of the first | Peak MiB |\n" + "|---" * 5 + "|", flush=True)
    for layout, shared in (("One namespace", True), ("A namespace each", False)):
        with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
            crds.install(cluster.api)
            metering.make_admin(cluster)
            first = 0.0
            for made, count in zip([0, *counts], counts, strict=False):
                populate(cluster, range(made, count), shared=shared)
                costs = [metering.wavegate(cluster, *arguments(count, shared=shared)) for _ in range(_ROUNDS)]
                cpu = statistics.median(each.cpu_seconds for each in costs)
                first = first or cpu
                peak = max(each.peak_mib for each in costs)
                print(
                    f"| {layout} | {count} | {cpu:.2f} | {cpu / first:.1f} | {peak:.0f} |",
                    flush=True,
                )


def arguments(count: int, *, shared: bool) -> list[str]:
    """With no --expect, so that the run also goes through its wait for stale Subscriptions."""
    return ["approve", "--settle=1", *dict.fromkeys(f"{_namespace(each, shared)}/" for each in range(count))]


def populate(cluster: Cluster, numbers: range, *, shared: bool) -> None:
    for name in {_namespace(each, shared) for each in numbers} - cluster.api.all("Namespace").keys():
        cluster.new_namespace(name).create("OperatorGroup", "operators", spec={})
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda each: _install(cluster.api.within(_namespace(each, shared)), each), numbers))


def _namespace(number: int, shared: bool) -> str:
    return "operators" if shared else f"operator-{number}"


def _install(api: Api, number: int) -> None:
    """An operator at rest on its pin with a newer version on offer, beside the copy of somebody else's CSV."""
    installed, offered = catalog.chain(f"op{number}", "1.0.0", "1.1.0")
    api.add(objects.package_manifest({catalog.CHANNEL: [offered, installed]}))
    api.create("Subscription", installed.package, spec=objects.subscription_spec(installed.package, installed.name))
    api.set_status(
        "Subscription", installed.package, installedCSV=installed.name, currentCSV=offered.name, state="UpgradePending"
    )
    api.add(_of_real_size(objects.csv(installed)))
    api.set_status("ClusterServiceVersion", installed.name, phase="Succeeded")
    copy = _of_real_size(objects.csv(catalog.chain(f"everywhere{number}", "1.0.0")[0]))
    copy["metadata"]["labels"] = {"olm.copiedFrom": "elsewhere"}
    api.add(copy)
    # OLM keeps five plans in a namespace.
    if api.namespace != "operators" or number < 5:
        spec = {"approval": "Manual", "approved": False, "clusterServiceVersionNames": [offered.name]}
        api.create("InstallPlan", f"install-{number}", spec=spec)
        api.set_status(
            "InstallPlan", f"install-{number}", **objects.plan_status([offered], [], approved=False, pointers=True)
        )


def _of_real_size(csv: Object) -> Object:
    """As in real ones, the bulk is an icon, examples, and descriptors of fields."""
    descriptor = {
        "description": "What this field is for, in a sentence of the usual length. " * 2,
        "displayName": "Field",
        "path": "a.b.c",
    }
    owned = {"name": "things.example.com", "version": "v1", "kind": "Thing", "specDescriptors": [descriptor] * 900}
    csv["metadata"]["annotations"]["alm-examples"] = json.dumps([{"spec": descriptor}] * 200, indent=2)
    csv["spec"] |= {"customresourcedefinitions": {"owned": [owned]}, "description": "Words.\n" * 2000}
    csv["spec"]["icon"] = [{"base64data": "A" * (_CSV_BYTES - len(json.dumps(csv))), "mediatype": "image/png"}]
    return csv


if __name__ == "__main__":
    main()
