"""`python -m benchmarks.image [IMAGE]`: the image's size as a registry stores it, with each layer gzipped."""

import json
import sys
import tempfile
import zlib
from pathlib import Path

from lab import images

LIMIT_BYTES = 60_000_000


def layer_sizes(image: str) -> list[tuple[int, int]]:
    """The bytes of each layer: as a tar file, and after gzip at its default level."""
    with tempfile.TemporaryDirectory() as folder:
        images.podman("save", "--format=docker-dir", "--uncompressed", f"--output={folder}/image", image)
        layers = json.loads(Path(folder, "image/manifest.json").read_text())["layers"]
        archives = (Path(folder, "image", layer["digest"].partition(":")[2]).read_bytes() for layer in layers)
        return [(len(archive), len(zlib.compress(archive, wbits=31))) for archive in archives]


def main() -> None:
    if reason := images.why_unavailable():
        sys.exit(f"This {reason}.")
    if sys.argv[1:]:
        sizes = layer_sizes(sys.argv[1])
    else:
        print("The base is a stand-in for debian:bookworm-slim, made with mmdebstrap.", flush=True)
        sizes = layer_sizes(images.build_wavegate())
    for number, (plain, compressed) in enumerate(sizes, 1):
        print(f"Layer {number}: {compressed / 1e6:.1f} MB compressed, {plain / 1e6:.1f} MB unpacked")
    total = sum(compressed for _, compressed in sizes)
    print(f"Total: {total / 1e6:.1f} MB compressed, of at most {LIMIT_BYTES / 1e6:.0f} MB")
    sys.exit(total > LIMIT_BYTES)


if __name__ == "__main__":
    main()
