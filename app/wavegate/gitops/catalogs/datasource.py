"""The `datasource` command: for Renovate, the versions that each pin of a repository can move to."""

import json
import re
from collections.abc import Sequence

from wavegate.config.commands import lint, route
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import counted
from wavegate.gitops.catalogs import absence, groups, hook_needs, reading
from wavegate.gitops.catalogs.model import Catalogs, Package
from wavegate.gitops.catalogs.operators import Approver, Operator, operators_in
from wavegate.gitops.model import repository
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.steering import Reach
from wavegate.rules.versions import version_in_name
from wavegate.steps.context import Report

# As the example's regular expression splits a pin. Renovate rewrites the version, and nothing before it.
_PIN = re.compile(r"(?P<prefix>(?P<name>[a-z0-9][-a-z0-9]*)\.v?)(?P<version>[0-9]+\.[0-9]+\.[0-9]+[-0-9A-Za-z.]*)")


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
    releases: list[dict[str, object]] = []
    for csv_name in dict.fromkeys(name for each, package in packages for name in package.entries_of(each.channel)):
        parts = _PIN.fullmatch(csv_name)
        if parts is None or not any(each.pin.startswith(parts["prefix"]) for each in operators):
            continue
        below = [(each, package) for each, package in packages if _looks_older(each.pin, csv_name)]
        is_pinned = any(each.pin == csv_name for each in operators)
        if (below or is_pinned) and all(_can_take(each, package, csv_name, builds) for each, package in below):
            is_deprecated = any(csv_name in package.release_deprecations for _, package in packages)
            releases.append({"version": parts["version"], "isDeprecated": is_deprecated})
    return releases


def _looks_older(first: str, second: str) -> bool:
    """By plain semantic versioning of the names, as Renovate compares."""
    left, right = version_in_name(first), version_in_name(second)
    return left is not None and right is not None and left < right


def _can_take(operator: Operator, package: Package, csv_name: str, builds: Sequence[Build]) -> bool:
    graph, group = package.graph(operator.channel), groups.group_of(operator, builds)
    approvers: Sequence[Approver | None] = operator.approvers or [None]
    for approver in approvers:
        reach = approver.reach if approver else Reach()
        hops = graph.hops_of_a_hook(operator.pin, csv_name, step=reach.steps, steer=reach.steer)
        if hops[-1:] != [csv_name]:
            return False
        if approver and hook_needs.stops(approver, package, operator.channel, operator.pin, hops):
            return False
        if any(groups.misfit(package.releases[each], group, operator.subscription.namespace) for each in hops):
            return False
    return True
