"""The `datasource` command: for Renovate, the versions that each pin of a repository can move to."""

import json
import re
from collections.abc import Sequence

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import counted
from wavegate.formats.semantic_version import parse_version
from wavegate.gitops.catalogs import places
from wavegate.gitops.catalogs.forecast import Move, forecast, staying, what_is_given_up
from wavegate.gitops.catalogs.operators import Operator, OperatorNeighbours, operators_in
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.model import repository
from wavegate.steps.context import Report

# As the example's regular expression splits a pin. Renovate rewrites the version, and nothing before it.
_PIN = re.compile(
    r"(?P<prefix>(?P<name>[a-z0-9][-a-z0-9]*)(?:\.v?|-v))(?P<version>[0-9]+\.[0-9]+\.[0-9]+[-0-9A-Za-z.]*)"
)


def run(settings: Settings, report: Report) -> None:
    if not settings[offline.MANIFESTS]:
        raise UsageError("name a folder or a file")
    repositories = [repository.read(path) for path in settings[offline.MANIFESTS]]
    # A version must suit every pin of its name, so an unseen one could make any list untrue.
    if failures := [each.result for one in repositories for each in one.failed]:
        report.results += failures
        return
    everyone = operators_in(builds := [each for one in repositories for each in one.builds])
    by_name: dict[str, list[Operator]] = {}
    for operator in everyone:
        if operator.is_manual and (pin := _PIN.fullmatch(operator.pin)):
            by_name.setdefault(pin["name"], []).append(operator)
    if not by_name:
        raise UsageError("found no Manual Subscription with a version in its startingCSV")
    pinned = [each for same in by_name.values() for each in same]
    request = places.CatalogRequest(settings[offline.CATALOG], settings[offline.OPENSHIFT])
    catalogs, neighbours = places.load_for(pinned, request, builds, others=everyone), OperatorNeighbours(everyone)

    operators = {}
    for name, same in sorted(by_name.items()):
        if problem := next(filter(None, (_why_unknown(catalogs, each) for each in same)), ""):
            log.warning(f"Renovate will propose nothing for {name}: {problem}")
        operators[name] = {"releases": [] if problem else _releases(same, catalogs, neighbours)}
    report.data = {"operators": operators}
    report.text = json.dumps(report.data, indent=2) + "\n"
    report.summaries.append(f"listed the versions of {counted(len(operators), 'operator')}")


def _why_unknown(catalogs: Catalogs, operator: Operator) -> str:
    if not (catalog := catalogs.of(operator)):
        return catalogs.why_none(operator)
    problem = catalog.why_no_package(operator.package)
    return problem or catalog.packages[operator.package].why_no_channel(operator.channel)


def _releases(
    operators: Sequence[Operator], catalogs: Catalogs, neighbours: OperatorNeighbours
) -> list[dict[str, object]]:
    """Renovate knows an operator by its name alone, so a version has to suit every pin of that name below it."""
    upgrades: dict[str, dict[str, None]] = {}
    deprecated: dict[str, bool] = {}
    for operator in operators:
        package = catalogs.package_of(operator)
        assert package is not None
        deprecated |= {each: each in package.release_deprecations for each in package.entries_of(operator.channel)}
        ahead = upgrades.get(operator.pin, package.graph(operator.channel).ahead_of(operator.pin))
        move, others = staying(operator, catalogs), [staying(each, catalogs) for each in neighbours.of(operator)]
        upgrades[operator.pin] = dict.fromkeys(
            each for each in ahead if _suits(operator, move.to(operator.channel, each), others)
        )
    for pin, ahead in upgrades.items():
        if (newest := next(iter(ahead), "")) and not (_looks_newer(newest, pin) and _is_named_alike(newest, pin)):
            log.warning(f"Renovate cannot go from {pin} to {newest}, as it goes by names; use wavegate bump")
    releases: list[dict[str, object]] = []
    for name, is_deprecated in deprecated.items():
        parts = _PIN.fullmatch(name)
        suited = [
            pin for pin, ahead in upgrades.items() if (name == pin or name in ahead) and _is_named_alike(name, pin)
        ]
        if parts and suited and all(pin in suited for pin in upgrades if _looks_newer(name, pin)):
            releases.append({"version": parts["version"], "isDeprecated": is_deprecated})
    return releases


def _suits(operator: Operator, move: Move, neighbours: list[Move]) -> bool:
    package, _, pin, _ = move.after
    if not (package and pin in package.versions and operator.allows(package.versions[pin])):
        return False
    return not forecast(move, neighbours).obstacle and (operator.accepts_dead_ends or not what_is_given_up(move))


def _looks_newer(first: str, second: str) -> bool:
    """By plain semantic versioning of the names, as Renovate compares."""
    left, right = (parts and parse_version(parts["version"]) for parts in map(_PIN.fullmatch, (first, second)))
    return left is not None and right is not None and left > right


def _is_named_alike(first: str, second: str) -> bool:
    """A bundle that gains a `release` also changes from NAME.vVERSION to NAME-vVERSION-RELEASE."""
    left, right = _PIN.fullmatch(first), _PIN.fullmatch(second)
    return left is not None and right is not None and left["prefix"] == right["prefix"]
