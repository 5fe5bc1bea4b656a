"""`providers init`: read the cluster, plan, review, and only then write."""

from collections.abc import Iterable
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import RefusedError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import MASK, listing
from wavegate.formats import yamldoc
from wavegate.kube.client import Query
from wavegate.kube.resources import RawObject
from wavegate.rules.severities import Severities
from wavegate.rules.versions import parse_release, release_of
from wavegate.steps.context import Context
from wavegate.steps.providers import api, applying, availability, cert_manager, inventory, validation
from wavegate.steps.providers.api import Kinds
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.naming import CORE, Wanted
from wavegate.steps.providers.packages import (
    InstallPackage,
    cert_manager_package,
    choose_versions,
    provider_packages,
    shown_objects,
)
from wavegate.steps.providers.releases import ProviderSelection

_NEXT_STEPS = (
    "the management cluster is set up; make a workload cluster with: "
    "clusterctl generate cluster NAME --kubernetes-version VERSION | kubectl apply -f -"
)
_OLDEST_KUBERNETES = (1, 20, 0)
_CLUSTERS = "clusters.cluster.x-k8s.io"


class InitOptions(NamedTuple):
    target_namespace: str
    validate: bool
    wait_seconds: float | None
    severities: Severities


class _Existing(NamedTuple):
    """What the cluster already has."""

    crds: frozenset[str]
    installed: list[Installed]
    cert_manager: cert_manager.State


def run(context: Context, selection: ProviderSelection, options: InitOptions) -> None:
    report, kinds = context.report, Kinds(context.client)
    found = _read_cluster(context)
    satisfied, missing, other_versions = validation.sort_out(
        selection.wanted, found.installed, options.target_namespace
    )
    if not _goes_on(context, other_versions):
        return

    packages = _cert_manager(context, selection, found, kinds)
    findings = list(_passed_over(selection, satisfied))
    if missing:
        providers, problems = _plan(context, selection, options, found, missing, kinds)
        packages += providers
        findings += problems if options.validate else [each._replace(level=Level.WARN) for each in problems]
    findings += validation.of_live_crds(context.client, found.crds, packages, options.severities, context.wording)
    if not _goes_on(context, findings):
        return

    report.results += [Result(Level.PASS, _title(each), f"already installed: {each}") for each in satisfied]
    new = [package.entry for package in packages if package.entry]
    if context.dry_run:
        _show(context, found, packages)
        return
    if packages:
        _goes_on(context, list(applying.server_dry_run(context.client, kinds, packages)))
        _install(context, selection, found, kinds, packages)
    if options.wait_seconds is not None:
        availability.wait(context, [*satisfied, *new], options.wait_seconds)
    if any(each.provider.type == CORE for each in new):
        report.results.append(Result(Level.PASS, "Next steps", _NEXT_STEPS))
    report.summaries.append(
        f"installed {_named(packages)}" if packages else f"{len(satisfied)} providers are installed"
    )


def _read_cluster(context: Context) -> _Existing:
    client = context.client
    server = client.get_path("/version").get("gitVersion", "")
    if (version := parse_release(server)) and release_of(version) < _OLDEST_KUBERNETES:
        raise RefusedError(f"the cluster is {server}, and Cluster API needs Kubernetes 1.20 or newer")
    crds = client.list(Query(api.CRDS, metadata_only=True), _brief_metadata).items
    installed = []
    if crd := client.find(api.CRDS, "", str(inventory.RESOURCE)):
        inventory.require_usable(crd)
        # Until it is served, a list would answer 404.
        applying.wait_for_crds(context, [crd])
        installed = inventory.read(client)
    return _Existing(frozenset(each["name"] for each in crds), installed, cert_manager.state(client, crds))


def _brief_metadata(crd: RawObject) -> RawObject:
    return {key: crd["metadata"].get(key) for key in ("name", "labels", "annotations")}


def _stored_contract(context: Context) -> str:
    """The installed core's contract is the version in which it stores Clusters. Asking here needs no repository."""
    crd = context.client.find(api.CRDS, "", _CLUSTERS)
    return str(next((each["name"] for each in crd["spec"]["versions"] if each["storage"]), "")) if crd else ""


def _cert_manager(
    context: Context, selection: ProviderSelection, found: _Existing, kinds: Kinds
) -> list[InstallPackage]:
    if found.cert_manager is cert_manager.State.PRESENT or selection.configuration.cert_manager.external:
        return []
    package = cert_manager_package(selection, kinds)
    manifests = [each.manifest for each in package.documents]
    return [] if cert_manager.would_overwrite(context.client, kinds, manifests) else [package]


def _plan(
    context: Context,
    selection: ProviderSelection,
    options: InitOptions,
    found: _Existing,
    missing: list[Wanted],
    kinds: Kinds,
) -> tuple[list[InstallPackage], list[Result]]:
    repositories, stored = selection.repositories, _stored_contract(context)
    core = next((each for each in found.installed if each.provider.type == CORE), None)
    contract = stored or (repositories.contract(core.provider, core.version) if core else "")
    choices, contract = choose_versions(repositories, missing, contract)
    packages = provider_packages(selection, choices, kinds, options.target_namespace, context.wording)
    return packages, list(validation.as_clusterctl_does(found.installed, packages, contract, stored))


def _install(
    context: Context,
    selection: ProviderSelection,
    found: _Existing,
    kinds: Kinds,
    packages: list[InstallPackage],
) -> None:
    client = context.client
    providers = {package.entry: package for package in packages if package.entry}
    if providers and str(inventory.RESOURCE) not in found.crds:
        applying.wait_for_crds(context, [client.apply(api.CRDS, "", inventory.definition(), api.FIELD_MANAGER)])
    for package in (each for each in packages if not each.entry):
        applying.install(context, kinds, package, marked=True)
        _announce(context, package.label, f"installed {package.version}")
    cert_manager.wait_until_it_answers(
        client, context.report, selection.configuration.cert_manager.timeout, ours=len(packages) > len(providers)
    )
    for entry, package in providers.items():
        context.report.wait(_title(entry), f"installing {len(package.documents)} objects")
        applying.install(context, kinds, package)
        if entry.provider.type != CORE:
            _record(context, entry)
    # Last, because a run that finds a core provider adds no defaults.
    for entry in (each for each in providers if each.provider.type == CORE):
        _record(context, entry)


def _record(context: Context, entry: Installed) -> None:
    context.client.apply(inventory.PROVIDERS, entry.namespace, inventory.record(entry), api.FIELD_MANAGER)
    context.report.pending.pop(_title(entry), None)
    _announce(context, _title(entry), f"installed {entry}")


def _show(context: Context, found: _Existing, packages: list[InstallPackage]) -> None:
    records = [inventory.record(each.entry) for each in packages if each.entry]
    definition = [inventory.definition()] if records and str(inventory.RESOURCE) not in found.crds else []
    objects = [*definition, *shown_objects(packages), *sorted(records, key=lambda each: each["type"] == CORE)]
    if any(each["metadata"]["name"] == MASK for each in objects):
        log.warning("only the kind of some objects is shown, as their file cannot be parsed without its variables")
    context.report.data["objects"] = objects
    context.report.text += "".join(f"---\n{yamldoc.dump(each)}" for each in objects)
    context.report.summaries.append(f"dry run: would install {_named(packages) or 'nothing'}")


def _passed_over(selection: ProviderSelection, satisfied: list[Installed]) -> Iterable[Result]:
    unpinned = {each.provider for each in selection.wanted if not each.version}
    for entry in (each for each in satisfied if each.provider in unpinned):
        if (version := selection.repositories.address(entry.provider).version) not in ("", entry.version):
            yield Result(
                Level.WARN, _title(entry), f"its URL names {version}, but {entry.version} is installed and stays"
            )


def _goes_on(context: Context, findings: list[Result]) -> bool:
    """Report the findings, and tell whether the install may go on. A fatal warning raises."""
    context.report.results += findings
    for warning in at_level(findings, Level.WARN):
        log.warning(warning.line)
    context.report.stop_at_a_warning(findings, f"nothing was installed ({context.wording.name('fail-on-warn')})")
    return not at_level(findings, Level.FAIL)


def _announce(context: Context, title: str, message: str) -> None:
    context.report.results.append(Result(Level.PASS, title, message))
    log.info(f"{title}: {message}")


def _title(entry: Installed) -> str:
    return f"Provider {entry.provider.label}"


def _named(packages: list[InstallPackage]) -> str:
    return listing(f"{each.label} {each.version}" for each in packages)
