"""Objects and the server's complaints about them, with no variable's value and no Secret's."""

import re
from collections.abc import Sequence

from wavegate.core.errors import WavegateError
from wavegate.core.text import MASK, listing
from wavegate.kube.errors import NotPermittedError
from wavegate.kube.resources import RawObject
from wavegate.steps.providers.planning import Package

_FAULT = re.compile(
    r"(?<![^\s\[])(\.?(?:spec|metadata|data|stringData|rules|webhooks|subjects)[-\w.]*)\S*?: "
    r"(Invalid value|Required value|Unsupported value|Duplicate value|"
    r"Forbidden|Too long|expected [a-z]+|field not declared)"
)
_STATUS = re.compile(r"the API server answered [0-9]+")


def objects(packages: Sequence[Package]) -> list[RawObject]:
    return [shown(package, index) for package in packages for index in range(len(package.documents))]


def shown(package: Package, index: int) -> RawObject:
    real = package.documents[index].manifest
    manifest = package.showable(index) or {
        "apiVersion": real["apiVersion"],
        "kind": real["kind"],
        "metadata": {"name": MASK},
    }
    if manifest["kind"] != "Secret":
        return manifest
    sections = (key for key in ("data", "stringData") if manifest.get(key))
    return manifest | {
        key: dict.fromkeys(manifest[key], MASK) if isinstance(manifest[key], dict) else MASK for key in sections
    }


def complaint(package: Package, index: int, error: WavegateError) -> str:
    """The server quotes what it was sent, so of a complaint about a hidden value only the fields are kept."""
    place, real = package.documents[index]
    manifest = shown(package, index)
    cause = str(error)
    if manifest != real and not isinstance(error, NotPermittedError) and (status := _STATUS.search(cause)):
        faults = listing(dict.fromkeys(f"{field}: {fault}" for field, fault in _FAULT.findall(cause)), limit=3)
        cause = f"{status[0]}{faults and f' ({faults})'}; its message is hidden, as it may quote a variable or a Secret"
    return f"{place}: {manifest['kind']} {manifest['metadata']['name']}: {cause}"
