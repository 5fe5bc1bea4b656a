"""The seven types of provider, and how users name one."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.kube.resources import NAMESPACE_PATTERN
from wavegate.rules.versions import is_full_version

CORE = "CoreProvider"
CORE_NAME = "cluster-api"
FLAGS = {
    CORE: "core",
    "BootstrapProvider": "bootstrap",
    "ControlPlaneProvider": "control-plane",
    "InfrastructureProvider": "infrastructure",
    "IPAMProvider": "ipam",
    "RuntimeExtensionProvider": "runtime-extension",
    "AddonProvider": "addon",
}
"""By type, in the order of installation. A flag's name is also the prefix of its providers' labels."""

_NONE = "-"
_DEFAULTS = {CORE: CORE_NAME, "BootstrapProvider": "kubeadm", "ControlPlaneProvider": "kubeadm"}


class Provider(NamedTuple):
    type: str
    name: str

    @property
    def label(self) -> str:
        return self.name if self.type == CORE else f"{FLAGS.get(self.type, 'unknown')}-{self.name}"


class Wanted(NamedTuple):
    provider: Provider
    version: str = ""
    by_default: bool = False
    """Nobody asked for it, so it is installed only in a first run."""


def wanted(texts_by_flag: Mapping[str, Sequence[str]]) -> list[Wanted]:
    found: list[Wanted] = []
    for provider_type, flag in FLAGS.items():
        texts = texts_by_flag.get(flag, ())
        if provider_type == CORE and _NONE in texts:
            raise UsageError("--core -: a management cluster cannot do without a core provider")
        if not texts and provider_type in _DEFAULTS:
            found.append(Wanted(Provider(provider_type, _DEFAULTS[provider_type]), by_default=True))
        found += (_parse(provider_type, text) for text in texts if text != _NONE)
    pinned = {each.provider for each in found if each.version}
    return [each for each in dict.fromkeys(found) if each.version or each.provider not in pinned]


def _parse(provider_type: str, text: str) -> Wanted:
    name, colon, version = text.partition(":")
    origin = f"--{FLAGS[provider_type]} {text!r}"
    if not re.fullmatch(NAMESPACE_PATTERN, name.lower()):
        raise UsageError(f"{origin}: write NAME or NAME:VERSION, with a name of letters, digits and hyphens")
    if colon and not is_full_version(version):
        raise UsageError(f"{origin}: write a version such as v1.2.3 after the colon, or the name alone for the latest")
    return Wanted(Provider(provider_type, name.lower()), version)
