"""What is left to install, and what speaks against it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from wavegate.core.results import Level, Result
from wavegate.core.text import listing
from wavegate.core.wording import Wording
from wavegate.kube.client import Client
from wavegate.kube.parallel import in_parallel
from wavegate.kube.resources import RawObject, plural_of
from wavegate.rules import crd_safety
from wavegate.rules.severities import Concern, Severities, as_results
from wavegate.steps.providers import api
from wavegate.steps.providers.api import CRD
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.naming import CORE, CORE_NAME, FLAGS, Wanted
from wavegate.steps.providers.packages import InstallPackage
from wavegate.steps.providers.releases import NEWEST_CONTRACT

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


class Standing(NamedTuple):
    """How the providers that are wanted stand to those that are installed."""

    satisfied: list[Installed]
    missing: list[Wanted]
    other_versions: list[Result]


def sort_out(wanted: Sequence[Wanted], installed: Sequence[Installed], target_namespace: str) -> Standing:
    first_run = not any(each.provider.type == CORE for each in installed)
    found = Standing([], [], [])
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


def _other_version(wanted: Wanted, installed: Installed) -> Result:
    provider = wanted.provider
    return _failure(
        provider.label,
        f"{wanted.version} is asked for, but {installed.version} is installed in namespace {installed.namespace}, and "
        f"init never upgrades; pin {installed.version}, or run: clusterctl upgrade apply "
        f"--{FLAGS[provider.type]} {provider.name}:{wanted.version}",
    )


def as_clusterctl_does(
    installed: Sequence[Installed], providers: Sequence[InstallPackage], core: str, stored: str
) -> Iterator[Result]:
    """`core` is the core provider's contract. `stored` is the version in which the cluster stores Clusters, if any."""
    yield from _duplicates([*installed, *(each.entry for each in providers if each.entry)])
    yield from _contracts(providers, core, stored)
    for package in providers:
        yield from crd_names(package.label, (each.manifest for each in package.documents))


def _duplicates(entries: Sequence[Installed]) -> Iterator[Result]:
    """Find providers that would run twice. The entries are those installed and those about to be."""
    for provider, count in Counter(each.provider for each in entries).items():
        if count > 1:
            places = listing(f"{each.version} in {each.namespace}" for each in entries if each.provider == provider)
            yield _failure(provider.label, f"there would be {count} instances ({places}); a cluster can run only one")
    if len(cores := {each.provider.name for each in entries if each.provider.type == CORE}) != 1:
        yield _failure(CORE_NAME, f"there must be exactly one core provider, not: {listing(sorted(cores)) or 'none'}")


def _contracts(providers: Sequence[InstallPackage], core: str, stored: str) -> Iterator[Result]:
    if core not in _ADMITS:
        yield _failure(CORE_NAME, f"its contract is {core or 'unknown'}; supported: {listing(_ADMITS)}")
        return
    if stored not in ("", core):
        yield _failure(CORE_NAME, f"its contract is {core}, but the cluster stores Clusters as {stored}")
    for package in providers:
        if (contract := package.contract) not in _ADMITS[core]:
            stated = f"has contract {contract}" if contract else "is in no release series of its metadata.yaml"
            yield _failure(
                package.label,
                f"{package.version} {stated}, but a {core} core provider accepts only {listing(_ADMITS[core])}; "
                "pin a version that fits",
            )


def crd_names(label: str, manifests: Iterable[RawObject]) -> Iterator[Result]:
    """Cluster API finds a provider's CRD by making a plural of its kind."""
    for crd in (each for each in manifests if each["kind"] == CRD):
        name, kind, group = crd["metadata"]["name"], crd["spec"]["names"]["kind"], crd["spec"]["group"]
        plurals = _plurals(kind.lower())
        if _SKIP_NAME_CHECK not in crd["metadata"].get("annotations", {}) and name not in (
            f"{each}.{group}" for each in plurals
        ):
            yield _failure(
                label, f"CRD {name} should be named {plurals[0]}.{group}, or be annotated {_SKIP_NAME_CHECK}"
            )


def _plurals(word: str) -> list[str]:
    """The regular one first, then every form that another pluraliser might choose."""
    irregular = [word.removesuffix(ending) + plural for ending, plural in _IRREGULAR.items() if word.endswith(ending)]
    if word.endswith(_UNCOUNTABLE):
        irregular.append(word)
    return [plural_of(word), f"{word}s", f"{word}es", *irregular]


def _failure(label: str, message: str) -> Result:
    return Result(Level.FAIL, f"Provider {label}", message)


def of_live_crds(
    client: Client, live: Collection[str], packages: Sequence[InstallPackage], severities: Severities, wording: Wording
) -> Iterator[Result]:
    """`clusterctl delete` leaves CRDs and their objects behind, and so a first install may be an upgrade of them."""
    replacing = [
        manifest
        for package in packages
        for _, manifest in package.documents
        if manifest["kind"] == CRD and manifest["metadata"]["name"] in live
    ]
    for manifest, (deleting, concerns) in in_parallel(client, _compare, replacing):
        title = f"CRD {manifest['metadata']['name']}"
        if deleting:
            yield Result(Level.FAIL, title, "it is being deleted; run again once it is gone")
        yield from as_results(title, concerns, severities, wording)


def _compare(client: Client, manifest: RawObject) -> tuple[bool, list[Concern]]:
    live = client.find(api.CRDS, "", manifest["metadata"]["name"])
    return ("deletionTimestamp" in live["metadata"], crd_safety.compare(live, manifest)) if live else (False, [])
