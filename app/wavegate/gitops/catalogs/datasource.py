"""The `datasource` command: for Renovate, the versions that each pin of a repository can move to."""

import json
import re
from collections.abc import Sequence

from wavegate.config.commands import lint, route
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import counted
from wavegate.formats.semantic_version import parse_version
from wavegate.gitops.catalogs import absence, groups, passage, reading
from wavegate.gitops.catalogs.model import Catalogs, Package
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.model import repository
from wavegate.gitops.model.kustomize import Build
from wavegate.steps.context import Report

# As the example's regular expression splits a pin. Renovate rewrites the version, and nothing before it.
_PIN = re.compile(
    r"(?P<prefix>(?P<name>[a-z0-9][-a-z0-9]*)(?:\.v?|-v))(?P<version>[0-9]+\.[0-9]+\.[0-9]+[-0-9A-Za-z.]*)"
)


def run(settings: Settings, report: Report) -> None:
    if not (settings[lint.MANIFESTS] and settings[route.CATALOG]):
        raise UsageError("write wavegate datasource PATH --catalog [SOURCE=]PATH")
    builds = [build for path in settings[lint.MANIFESTS] for build in repository.read(path).builds]
    by_name: dict[str, list[Operator]] = {}
    for operator in operators_in(builds):
        if operator.is_manual and (pin := _PIN.fullmatch(operator.pin)):
            by_name.setdefault(pin["name"], []).append(operator)
    if not by_name:
        raise UsageError("found no Manual Subscription with a version in its startingCSV")
    catalogs = reading.load(settings[route.CATALOG], {each.package for same in by_name.values() for each in same})

    operators = {}
    for name, same in sorted(by_name.items()):
        if problem := next(filter(None, (_why_unknown(catalogs, each) for each in same)), ""):
            log.warning(f"Renovate will propose nothing for {name}: {problem}")
        operators[name] = {"releases": [] if problem else _releases(catalogs, same, builds)}
    report.data = {"operators": operators}
    report.text = json.dumps(report.data, indent=2) + "\n"
    report.summaries.append(f"listed the versions of {counted(len(operators), 'operator')}")


def _why_unknown(catalogs: Catalogs, operator: Operator) -> str:
    catalog = catalogs.serving(operator.source)
    if catalog is None:
        return f"source {operator.source} has no catalog, so it was not checked"
    return absence.of_package(catalog, operator.package) or absence.of_channel(
        catalog.packages[operator.package], operator.channel
    )


def _releases(catalogs: Catalogs, operators: Sequence[Operator], builds: Sequence[Build]) -> list[dict[str, object]]:
    """Renovate knows an operator by its name alone, so a version has to suit every pin of that name below it."""
    packages = [
        (each, catalog.packages[each.package]) for each in operators if (catalog := catalogs.serving(each.source))
    ]
    upgrades = {pin: _upgrades(pin, packages, builds) for pin in dict.fromkeys(each.pin for each in operators)}
    for pin, ahead in upgrades.items():
        if ahead and not (_looks_newer(ahead[0], pin) and _is_named_alike(ahead[0], pin)):
            log.warning(f"Renovate cannot go from {pin} to {ahead[0]}, as it goes by names; use wavegate bump")
    releases: list[dict[str, object]] = []
    for csv_name in dict.fromkeys(name for each, package in packages for name in package.entries_of(each.channel)):
        parts = _PIN.fullmatch(csv_name)
        suited = [
            pin for pin, ahead in upgrades.items() if csv_name in (pin, *ahead) and _is_named_alike(csv_name, pin)
        ]
        if parts and suited and all(pin in suited for pin in upgrades if _looks_newer(csv_name, pin)):
            is_deprecated = any(csv_name in package.release_deprecations for _, package in packages)
            releases.append({"version": parts["version"], "isDeprecated": is_deprecated})
    return releases


def _upgrades(pin: str, packages: Sequence[tuple[Operator, Package]], builds: Sequence[Build]) -> list[str]:
    """List what every operator with this pin can take, nearest the head first."""
    lists = [_within_reach(each, package, builds) for each, package in packages if each.pin == pin]
    return [name for name in lists[0] if all(name in each for each in lists)]


def _within_reach(operator: Operator, package: Package, builds: Sequence[Build]) -> list[str]:
    graph, group = package.graph(operator.channel), groups.group_of(operator, builds)
    found = []
    for csv_name in graph.ahead_of(operator.pin):
        hops = passage.hops(operator.approvers, graph, operator.pin, csv_name)
        if hops is None or graph.is_dead_end(operator.pin, csv_name):
            continue
        if any(passage.stops(each, package, operator.channel, operator.pin, hops) for each in operator.approvers):
            continue
        if not any(groups.misfit(package.releases[each], group, operator.subscription.namespace) for each in hops):
            found.append(csv_name)
    return found


def _looks_newer(first: str, second: str) -> bool:
    """By plain semantic versioning of the names, as Renovate compares."""
    left, right = (parts and parse_version(parts["version"]) for parts in map(_PIN.fullmatch, (first, second)))
    return left is not None and right is not None and left > right


def _is_named_alike(first: str, second: str) -> bool:
    """A bundle that gains a `release` also changes from NAME.vVERSION to NAME-vVERSION-RELEASE."""
    left, right = _PIN.fullmatch(first), _PIN.fullmatch(second)
    return left is not None and right is not None and left["prefix"] == right["prefix"]
