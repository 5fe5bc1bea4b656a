"""What it costs to refuse input that is past a limit. It needs no cluster.

python -m benchmarks.limits [WORD...] runs the cases whose reader or input has one of the words.
"""

import base64
import gzip
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import metering
from wavegate.core.inputs import MAX_BYTES

_MOST_SECONDS = 2
_MOST_MIB = 128
_FULL = MAX_BYTES - 1000
_RELEASE = "infrastructure-lab/v1.0.0"
_METADATA = f"{_RELEASE}/metadata.yaml"
_COMPONENTS = f"{_RELEASE}/components.yaml"
_IMAGES = "-m wavegate providers images --config {0}/clusterctl.yaml --core cluster-api:v1.0.0 -i lab:v1.0.0"
_PREFLIGHT = "-m wavegate preflight --dry-run {0}/spec.yaml"
_SPEC = "apiVersion: troubleshoot.sh/v1beta3\nkind: Preflight\nspec: {}\n# {{ .Values.a }}\n"
_READ_ALONE = """
import json, os, sys
from wavegate.core.errors import WavegateError
from wavegate.steps.approve.inspection import contents
from wavegate.steps.upgrade_check import channel
kind, path = sys.argv[1:]
try:
    channel.latest_in_channel(path, "a") if kind == "channel" else list(contents.unpack(json.load(open(path)), ()))
except WavegateError as error:
    open(os.environ["WAVEGATE_TERMINATION_LOG"], "w").write(str(error))
    sys.exit(2)
"""
"""For what a command reads only once a cluster has said that it is needed."""

Content = Callable[[], str | bytes]


class Reader(NamedTuple):
    file: str
    arguments: str
    """Python's. {0} is the folder."""


READERS = {
    "config": Reader("input.yaml", "-m wavegate run --config {0}/input.yaml"),
    "spec": Reader("spec.yaml", _PREFLIGHT),
    "values": Reader("input.yaml", _PREFLIGHT + " --values {0}/input.yaml"),
    "CRDs": Reader("input.yaml", "-m wavegate crds {0}/input.yaml"),
    "channel": Reader("input.yaml", "{0}/read.py channel {0}/input.yaml"),
    "clusterctl.yaml": Reader("clusterctl.yaml", _IMAGES),
    "metadata.yaml": Reader(_METADATA, _IMAGES),
    "components": Reader(_COMPONENTS, _IMAGES),
    "lint": Reader("input.yaml", "-m wavegate lint {0}/input.yaml"),
    "render": Reader("input.yaml", "-m wavegate render {0}/input.yaml"),
    "kubeconfig": Reader("input.yaml", "-m wavegate approve --kubeconfig {0}/input.yaml"),
}
_TEMPLATE = Reader("spec.yaml", _PREFLIGHT + " --set a=b")
_PACKED = Reader(f"{_COMPONENTS}.gz", _IMAGES)
_BUNDLE = Reader("bundle.json", "{0}/read.py bundle {0}/bundle.json")


def _aliases(levels: int) -> str:
    return "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, levels))


def _bundle(*files: bytes) -> str:
    packed = {f"{n}.yaml": base64.b64encode(base64.b64encode(each)).decode() for n, each in enumerate(files)}
    return json.dumps({"metadata": {"annotations": {"olm.contentEncoding": "gzip+base64"}}, "binaryData": packed})


def _doubling(step: str) -> Content:
    return lambda: _SPEC + '{{ $a := "ab" }}' + f"{{{{ $a = {step} }}}}" * 60 + "{{ $a }}"


_FOR_EVERY_READER: dict[str, Content] = {
    "size": lambda: "a: " + "x" * 4 * MAX_BYTES,
    "nesting": lambda: "a: " + "[" * _FULL,
    "aliases": lambda: _aliases(60),
    "values": lambda: "a: [" + "0," * (_FULL // 2) + "0]",
    "values as JSON": lambda: '{"a": [' + "[]," * (_FULL // 3) + "0]}",
}
_FOR_ONE_READER: list[tuple[str, Reader, str, Content]] = [
    ("lint", READERS["lint"], "aliases in many documents", lambda: f"{_aliases(15)}---\n" * 10_000),
    ("lint", READERS["lint"], "empty documents", lambda: "---\n" * (_FULL // 4)),
    ("CRDs", READERS["CRDs"], "values, late", lambda: "a: [" + "abcdefg," * (_FULL // 9) + "0," * 800_000 + "0]"),
    ("components", _PACKED, "gzip bomb", lambda: gzip.compress(bytes(16 * MAX_BYTES))),
    ("components", READERS["components"], "repeated variable", lambda: "${LONG}" * 40_000),
    ("components", READERS["components"], "multiplied variable", lambda: "${LONG//x/${LONG//x/${LONG}}}"),
    ("components", READERS["components"], "trimmed variable", lambda: "${LONG##*y}"),
    ("components", READERS["components"], "many variables", lambda: "${A}" * (_FULL // 4)),
    ("bundle", _BUNDLE, "gzip bomb", lambda: _bundle(gzip.compress(bytes(16 * MAX_BYTES)))),
    ("bundle", _BUNDLE, "many large files", lambda: _bundle(*[gzip.compress(b"- a\n" * (_FULL // 4))] * 20)),
    ("template", _TEMPLATE, "doubled text", _doubling("print $a $a")),
    ("template", _TEMPLATE, "squared text", _doubling('replace "a" $a (print $a $a)')),
    ("template", _TEMPLATE, "doubled list", _doubling("list $a $a")),
    ("template", _TEMPLATE, "loops", lambda: _SPEC + "{{ range list 1 2 3 }}" * 30 + "{{ end }}" * 30),
    ("template", _TEMPLATE, "many actions", lambda: _SPEC + "{{.}}" * (_FULL // 5)),
]


def _cases() -> Iterator[tuple[str, Reader, str, Content]]:
    for name, reader in READERS.items():
        yield from ((name, reader, label, content) for label, content in _FOR_EVERY_READER.items())
    yield from _FOR_ONE_READER


def _sound_files(folder: Path) -> dict[str, str]:
    """What a command reads on its way to the file under test."""
    metadata = "releaseSeries: [{major: 1, minor: 0, contract: v1beta1}]"
    # With all those that a first init adds, which would otherwise be fetched from GitHub.
    kinds = {
        "cluster-api": ("cluster-api", "CoreProvider"),
        "bootstrap-kubeadm": ("kubeadm", "BootstrapProvider"),
        "control-plane-kubeadm": ("kubeadm", "ControlPlaneProvider"),
        "infrastructure-lab": ("lab", "InfrastructureProvider"),
    }
    providers = [
        {"name": name, "type": kind, "url": f"{folder}/{label}/v1.0.0/components.yaml"}
        for label, (name, kind) in kinds.items()
    ]
    namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: any}}"
    return {
        "clusterctl.yaml": json.dumps({"providers": providers, "cert-manager": {"externallyProvisioned": True}}),
        **{f"{label}/v1.0.0/metadata.yaml": metadata for label in kinds},
        **{f"{label}/v1.0.0/components.yaml": namespace for label in kinds if not _RELEASE.startswith(label)},
        "spec.yaml": _SPEC,
        "read.py": _READ_ALONE,
    }


def _measure(reader: Reader, content: str | bytes) -> tuple[metering.Cost, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, data in {**_sound_files(folder), reader.file: content, "verdict": ""}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(data.encode() if isinstance(data, str) else data)
        environment = {
            "HOME": name,
            "KUBECONFIG": f"{name}/none",
            "LONG": "x" * 100_000,
            "WAVEGATE_TERMINATION_LOG": f"{name}/verdict",
        }
        cost = metering.refusal(environment, *(each.format(name) for each in reader.arguments.split()))
        return cost, (folder / "verdict").read_text().rpartition(": ")[2]


def main(words: list[str]) -> None:
    print("| Reader | Input | CPU, s | Peak, MiB | Within the target | Cause given |\n" + "|---" * 6 + "|")
    for name, reader, label, content in _cases():
        if not words or any(word in f"{name} {label}" for word in words):
            cost, cause = _measure(reader, content())
            within = "yes" if cost.cpu_seconds <= _MOST_SECONDS and cost.peak_mib <= _MOST_MIB else "NO"
            print(
                f"| {name} | {label} | {cost.cpu_seconds:.2f} | {cost.peak_mib:.0f} | {within} | {cause} |", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
