"""What is left to install, and what speaks against it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.kube.resources import RawObject, plural_of
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.kinds import CRD
from wavegate.steps.providers.naming import CORE, CORE_NAME, FLAGS, Wanted

NEWEST_CONTRACT = "v1beta2"

_ADMITS = {"v1beta1": ("v1beta1",), NEWEST_CONTRACT: (NEWEST_CONTRACT, "v1beta1")}
_SKIP_NAME_CHECK = "clusterctl.cluster.x-k8s.io/skip-crd-name-preflight-check"
_IRREGULAR = {
    "child": "children",
    "person": "people",
    "man": "men",
    "foot": "feet",
    "mouse": "mice",
    "ex": "ices",
    "ix": "ices",
    "is": "es",
    "um": "a",
    "on": "a",
    "us": "i",
    "a": "ae",
    "f": "ves",
    "fe": "ves",
}
_UNCOUNTABLE = ("s", "data", "info", "information", "equipment", "ware")


class Problem(NamedTuple):
    subject: str
    message: str


class Sorted(NamedTuple):
    satisfied: list[Installed]
    missing: list[Wanted]
    other_versions: list[Problem]


def sort_out(wanted: Sequence[Wanted], installed: Sequence[Installed], target_namespace: str) -> Sorted:
    first_run = not any(each.provider.type == CORE for each in installed)
    found = Sorted([], [], [])
    for each in wanted:
        instances = [entry for entry in installed if entry.provider == each.provider]
        fitting = [
            entry for entry in instances if each.version.removeprefix("v") in ("", entry.version.removeprefix("v"))
        ]
        placed = [entry for entry in fitting if each.by_default or target_namespace in ("", entry.namespace)]
        if placed:
            found.satisfied.append(placed[0])
        elif instances and not fitting:
            found.other_versions.append(_other_version(each, instances[0]))
        elif first_run or not each.by_default:
            found.missing.append(each)
    return found._replace(satisfied=list(dict.fromkeys(found.satisfied)))


def duplicates(entries: Sequence[Installed]) -> Iterator[Problem]:
    """Find providers that would run twice. The entries are those installed and those about to be."""
    for provider, count in Counter(each.provider for each in entries).items():
        if count > 1:
            places = listing(f"{each.version} in {each.namespace}" for each in entries if each.provider == provider)
            yield Problem(provider.label, f"there would be {count} instances ({places}); a cluster can run only one")
    if len(cores := {each.provider.name for each in entries if each.provider.type == CORE}) != 1:
        yield Problem(CORE_NAME, f"there must be exactly one core provider, not: {listing(sorted(cores)) or 'none'}")


def contracts(new: Mapping[Installed, str], core: str, stored: str) -> Iterator[Problem]:
    """`stored` is the version in which the cluster stores its Cluster objects, if it has that kind."""
    if core not in _ADMITS:
        yield Problem(CORE_NAME, f"its contract is {core or 'unknown'}; supported: {listing(_ADMITS)}")
        return
    if stored not in ("", core):
        yield Problem(CORE_NAME, f"its contract is {core}, but the cluster stores Clusters as {stored}")
    for entry, contract in new.items():
        if contract not in _ADMITS[core]:
            stated = f"has contract {contract}" if contract else "is in no release series of its metadata.yaml"
            yield Problem(
                entry.provider.label,
                f"{entry.version} {stated}, but a {core} core provider accepts only {listing(_ADMITS[core])}; "
                "pin a version that fits",
            )


def crd_names(label: str, manifests: Iterable[RawObject]) -> Iterator[Problem]:
    """Cluster API finds a provider's CRD by making a plural of its kind."""
    for crd in (each for each in manifests if each["kind"] == CRD):
        name, kind, group = crd["metadata"]["name"], crd["spec"]["names"]["kind"], crd["spec"]["group"]
        plurals = _plurals(kind.lower())
        if _SKIP_NAME_CHECK not in crd["metadata"].get("annotations", {}) and name not in (
            f"{each}.{group}" for each in plurals
        ):
            yield Problem(label, f"CRD {name} should be named {plurals[0]}.{group}, or be annotated {_SKIP_NAME_CHECK}")


def _plurals(word: str) -> list[str]:
    """The regular one first, then every form that another pluraliser might choose."""
    irregular = [word.removesuffix(ending) + plural for ending, plural in _IRREGULAR.items() if word.endswith(ending)]
    if word.endswith(_UNCOUNTABLE):
        irregular.append(word)
    return [plural_of(word), f"{word}s", f"{word}es", *irregular]


def _other_version(wanted: Wanted, installed: Installed) -> Problem:
    provider = wanted.provider
    return Problem(
        provider.label,
        f"{wanted.version} is asked for, but {installed.version} is installed in namespace {installed.namespace}, and "
        f"init never upgrades; pin {installed.version}, or run: clusterctl upgrade apply "
        f"--{FLAGS[provider.type]} {provider.name}:{wanted.version}",
    )
