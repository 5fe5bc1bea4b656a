"""A channel file, as kubebuilder-declarative-pattern operators ship it: `manifests`, a list of name and version."""

import re

from wavegate.core.text import listing
from wavegate.core.wording import Wording
from wavegate.formats.semantic_version import parse_version
from wavegate.formats.yamldoc import Node, only_document, read_file

_FLAGS = Wording()


def latest(path: str, package: str, wording: Wording = _FLAGS) -> str:
    root = only_document(read_file(path), path)
    manifests = root["manifests"]
    names = [entry["name"].text().strip() for entry in manifests.items()]
    entries = [entry for entry, name in zip(manifests.items(), names, strict=True) if name in ("", package)]
    if not entries:
        others = f"; pass {wording.name('package')} with one of: {listing(dict.fromkeys(names))}" if names else ""
        raise manifests.error(f"has no entry for {package}{others}")
    version = max(entries, key=_rank)["version"]
    if parse_version(version.text()) is None:
        raise version.error(f"{version.text()!r} is not a version such as 1.2.3")
    return version.text().strip()


def _rank(entry: Node) -> tuple[object, ...]:
    """An entry with the package's name beats any without. Leading zeros must not hide the one that will be deployed."""
    version = parse_version(re.sub(r"\b(v?)0+(?=[0-9])", r"\1", entry["version"].text()))
    return bool(entry["name"].text().strip()), *([] if version is None else [version])
