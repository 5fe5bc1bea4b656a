"""Installing providers, side by side with kubectl: `python -m benchmarks.providers FOLDER... -- FLAGS`.

The folders hold LABEL/VERSION/FILE, cert-manager's among them. The flags are those of `providers init`.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import yaml

from benchmarks import metering
from benchmarks.metering import Cost
from lab.cluster import Cluster
from lab.management import local_repository, management_cluster
from lab.processes import inherited, run

_ROUNDS = 3


def main() -> None:
    if "--" not in sys.argv:
        sys.exit(__doc__)
    split = sys.argv.index("--")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = local_repository(folder / "repository", *map(Path, sys.argv[1:split]))
        init = ["providers", "init", f"--config={config}", *sys.argv[split + 1 :]]
        with management_cluster(folder / "rendering") as management:
            metering.make_admin(management.cluster)
            environment = {**inherited(), **management.cluster.pod_environment("default", "hook")}
            objects = list(
                yaml.safe_load_all(run(sys.executable, "-m", "wavegate", *init, "--dry-run", environment=environment))
            )
        # kubectl needs a kind to be served before it starts, so it gets the inventory's CRD and cert-manager first.
        count = next(at for at, each in enumerate(objects) if "cluster.x-k8s.io/provider" in each["metadata"]["labels"])
        files = folder / "first.yaml", folder / "rest.yaml"
        for file, part in zip(files, (objects[:count], objects[count:]), strict=True):
            file.write_text(yaml.safe_dump_all(part))
        print(
            f"{len(objects)} objects, {sum(each.stat().st_size for each in files) / 2**20:.1f} MiB of YAML.\n",
            flush=True,
        )

        def with_kubectl(cluster: Cluster) -> Cost:
            return metering.kubectl(
                cluster, *(["apply", "--server-side", "--force-conflicts", "-f", str(each)] for each in files)
            )

        tools: list[Callable[[Cluster], Cost]] = [with_kubectl, lambda cluster: metering.wavegate(cluster, *init)]
        rounds = [
            [_twice(tool, folder / f"{turn}-{index}") for index, tool in enumerate(tools)] for turn in range(_ROUNDS)
        ]
    theirs, ours = ([_median([each[tool][again] for each in rounds]) for again in (0, 1)] for tool in (0, 1))
    metering.print_comparison(theirs, ours)


def _twice(tool: Callable[[Cluster], Cost], home: Path) -> list[Cost]:
    with management_cluster(home) as management:
        metering.make_admin(management.cluster)
        return [tool(management.cluster) for _ in range(2)]


def _median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


if __name__ == "__main__":
    main()
