"""`providers init`: read the cluster, plan, review, and only then write."""

from collections.abc import Iterable
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import MASK, listing
from wavegate.formats import yamldoc
from wavegate.rules.severities import Severities
from wavegate.steps.context import Context
from wavegate.steps.providers import (
    applying,
    availability,
    cert_manager,
    cluster_state,
    inventory,
    permissions,
    planning,
    redaction,
    review,
    server_dry_run,
    validation,
)
from wavegate.steps.providers.inventory import Installed
from wavegate.steps.providers.kinds import Kinds
from wavegate.steps.providers.naming import CORE, Wanted
from wavegate.steps.providers.planning import Package
from wavegate.steps.providers.selection import ProviderSelection

_NEXT_STEPS = (
    "the management cluster is set up; make a workload cluster with: "
    "clusterctl generate cluster NAME --kubernetes-version VERSION | kubectl apply -f -"
)


class InitOptions(NamedTuple):
    target_namespace: str
    validate: bool
    wait_seconds: float | None
    severities: Severities


def run(context: Context, selection: ProviderSelection, options: InitOptions) -> None:
    report, kinds = context.report, Kinds(context.client)
    found = cluster_state.read(context)
    satisfied, missing, other_versions = validation.sort_out(
        selection.wanted, found.installed, options.target_namespace
    )
    if not _goes_on(context, _results(other_versions, Level.FAIL)):
        return

    packages = _cert_manager(context, selection, found, kinds)
    findings = list(_passed_over(selection, satisfied))
    if missing:
        providers, problems = _plan(context, selection, options, found, missing, kinds)
        packages += providers
        findings += _results(problems, Level.FAIL if options.validate else Level.WARN)
    findings += review.of_live_crds(context.client, found, packages, options.severities, context.wording)
    if not _goes_on(context, findings):
        return

    report.results += [Result(Level.PASS, _title(each), f"already installed: {each}") for each in satisfied]
    new = [package.entry for package in packages if package.entry]
    if context.dry_run:
        _show(context, found, packages)
        return
    if packages:
        _goes_on(context, list(server_dry_run.warnings(context.client, kinds, packages)))
        _install(context, selection, found, kinds, packages)
    if options.wait_seconds is not None:
        availability.wait(context, [*satisfied, *new], options.wait_seconds)
    if any(each.provider.type == CORE for each in new):
        report.results.append(Result(Level.PASS, "Next steps", _NEXT_STEPS))
    report.summaries.append(
        f"installed {_named(packages)}" if packages else f"{len(satisfied)} providers are installed"
    )


def _cert_manager(
    context: Context, selection: ProviderSelection, found: cluster_state.ClusterState, kinds: Kinds
) -> list[Package]:
    if found.cert_manager is cert_manager.State.PRESENT or selection.configuration.cert_manager.external:
        return []
    package = planning.cert_manager(selection.repositories, selection.configuration, kinds)
    manifests = [each.manifest for each in package.documents]
    return [] if cert_manager.would_overwrite(context.client, kinds, manifests) else [package]


def _plan(
    context: Context,
    selection: ProviderSelection,
    options: InitOptions,
    found: cluster_state.ClusterState,
    missing: list[Wanted],
    kinds: Kinds,
) -> tuple[list[Package], list[validation.Problem]]:
    repositories, stored = selection.repositories, cluster_state.stored_contract(context)
    core = next((each for each in found.installed if each.provider.type == CORE), None)
    contract = stored or (repositories.contract(core.provider, core.version) if core else "")
    choices, contract = planning.choose(repositories, missing, contract)
    packages = planning.providers(
        repositories, selection.configuration, choices, kinds, options.target_namespace, context.wording
    )
    contracts = {each.entry: choice.contract for each, choice in zip(packages, choices, strict=True) if each.entry}
    return packages, list(review.as_clusterctl_does(found, packages, contracts, contract, stored))


def _install(
    context: Context,
    selection: ProviderSelection,
    found: cluster_state.ClusterState,
    kinds: Kinds,
    packages: list[Package],
) -> None:
    client = context.client
    providers = {package.entry: package for package in packages if package.entry}
    if providers and str(inventory.RESOURCE) not in found.crds:
        applying.wait_for_crds(
            context, [client.apply(permissions.CRDS, "", inventory.definition(), permissions.FIELD_MANAGER)]
        )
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
    context.client.apply(inventory.PROVIDERS, entry.namespace, inventory.record(entry), permissions.FIELD_MANAGER)
    context.report.pending.pop(_title(entry), None)
    _announce(context, _title(entry), f"installed {entry}")


def _show(context: Context, found: cluster_state.ClusterState, packages: list[Package]) -> None:
    records = [inventory.record(each.entry) for each in packages if each.entry]
    definition = [inventory.definition()] if records and str(inventory.RESOURCE) not in found.crds else []
    objects = [*definition, *redaction.objects(packages), *sorted(records, key=lambda each: each["type"] == CORE)]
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
    warnings = at_level(findings, Level.WARN)
    for warning in warnings:
        log.warning(warning.line)
    if context.may_write(findings):
        return True
    if at_level(findings, Level.FAIL):
        return False
    raise WarnedError(f"nothing was installed ({context.wording.name('fail-on-warn')}): {warnings[0].line}")


def _results(problems: Iterable[validation.Problem], level: Level) -> list[Result]:
    return [Result(level, f"Provider {each.subject}", each.message) for each in problems]


def _announce(context: Context, title: str, message: str) -> None:
    context.report.results.append(Result(Level.PASS, title, message))
    log.info(f"{title}: {message}")


def _title(entry: Installed) -> str:
    return f"Provider {entry.provider.label}"


def _named(packages: list[Package]) -> str:
    return listing(f"{each.label} {each.version}" for each in packages)
