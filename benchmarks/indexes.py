"""Reading a large index image, beside `curl | tar`, and `status` from the cache, beside building its roots."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import catalogs, metering
from lab import pushing
from lab.processes import eventually, free_ports, run, running

_LAYER_MB, _LOWER_LAYERS = 335, 4


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, host = Path(name), f"127.0.0.1:{free_ports(1)[0]}"
        storage = {"filesystem": {"rootdirectory": f"{folder}/storage"}}
        (folder / "config.yml").write_text(json.dumps({"version": 0.1, "storage": storage, "http": {"addr": host}}))
        with running(["docker-registry", "serve", "config.yml"], log := folder / "log"):
            eventually(lambda: "listening" in log.read_text(), "the registry")
            _compare(folder, host, _push(folder, host))


def _push(folder: Path, host: str) -> list[str]:
    """1.4 GB unpacked, which packs to about a third, as programs do. No layer deletes, so all must be read."""
    catalogs.write_catalog(folder / "configs", "json", range(catalogs.PACKAGES))
    chance, layers = random.Random(1), []
    for number in range(_LOWER_LAYERS):
        files = {f"usr/{number}/{each}": chance.randbytes(33_000) + bytes(67_000) for each in range(_LAYER_MB * 10)}
        layers.append(pushing.layer(files))
    configs = {str(each.relative_to(folder)): each.read_bytes() for each in folder.glob("configs/*/*")}
    layers.insert(-1, pushing.layer(configs))
    pushing.Pusher(host).push("index:v1", layers)
    return [pushing.described(each, "")["digest"] for each in layers]


def _compare(folder: Path, host: str, digests: list[str]) -> None:
    started_at = time.monotonic()
    for digest in digests:
        # tar complains of each layer that has no such folder.
        pipe = f"curl -s http://{host}/v2/index/blobs/{digest} | tar -xz -C {folder} configs 2>/dev/null"
        subprocess.run(["sh", "-c", pipe], check=False)
    theirs = time.monotonic() - started_at
    flag, cache = f"--catalog=docker://{host}/index:v1", {"XDG_CACHE_HOME": f"{folder}/cache"}
    ours = metering.offline("route", "operator-0", "--from=operator-0.v1.0.0", flag, environment=cache)
    times = f"{ours.seconds:.1f} s and {ours.peak_mib:.0f} MiB, curl | tar {theirs:.1f} s"
    print(f"Reading the image: {times}, a ratio of {ours.seconds / theirs:.2f}")

    repository = catalogs.write_repository(folder / "repository")
    build = f"from wavegate.gitops.model import repository; repository.read({str(repository)!r})"
    started_at = time.monotonic()
    run(sys.executable, "-c", build, environment=metering.offline_environment())
    building = time.monotonic() - started_at
    status = metering.offline("status", repository, flag, environment=cache).seconds
    print(
        f"From the cache: status {status:.1f} s, building its roots {building:.1f} s, so {status - building:.1f} s more"
    )


if __name__ == "__main__":
    main()
