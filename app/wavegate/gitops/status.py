"""The `status` command: where each root's operators stand."""

from typing import NamedTuple

from wavegate.config import options
from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import aligned, counted, listing
from wavegate.gitops import markdown
from wavegate.gitops.catalogs import places, reading
from wavegate.gitops.catalogs.forecast import forecast, staying, what_is_given_up, why_no_route
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.catalogs.packages import newer_channels, open_channels
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.model import repository
from wavegate.gitops.model.manifests import VERSIONS
from wavegate.steps.context import Report

_HEADINGS = ("Root", "Package", "Channel", "Pin", "Newest", "Behind", "Notes")


class _Standing(NamedTuple):
    newest: str | None = None
    """None if it was not checked."""
    behind: int | None = None
    """How many versions lie between the pin and the newest, that one included."""
    warnings: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


def run(settings: Settings, report: Report) -> None:
    if len(paths := settings[offline.MANIFESTS]) != 1:
        raise UsageError("name one folder or file")
    reading.check_stdin_is_read_once(paths, settings[offline.CATALOG])
    read = repository.read(paths[0])
    if not ((operators := operators_in(read.builds)) or read.failed):
        raise UsageError(f"{paths[0]}: holds no Subscription")
    request = places.CatalogRequest(settings[offline.CATALOG], settings[offline.OPENSHIFT])
    catalogs = places.load_for(operators, request, read.builds, is_whole=not read.failed)
    found = [(each, _standing(each, catalogs)) for each in operators]

    report.results += [each.result for each in read.failed]
    report.results += [Result(Level.WARN, str(each.place), f"not checked: {each.what}") for each in read.gaps]
    for operator, standing in found:
        report.results += [Result(Level.WARN, operator.title, each) for each in standing.warnings]
    report.data = {"operators": [_data(*each) for each in found]}
    rows = [_row(*each) for each in found]
    rows += [(each.title, *[""] * 5, each.result.message) for each in read.failed]
    rows += [(str(each.place), *[""] * 5, f"not checked: {each.what}") for each in read.gaps]
    if settings[options.FORMAT] == "markdown":
        report.output = markdown.table(_HEADINGS, (tuple(map(markdown.code, each)) for each in rows)) + "\n"
    elif settings[options.FORMAT] == "human":
        report.output = "".join(f"{line}\n" for line in aligned([[each.upper() for each in _HEADINGS], *rows]))
    behind = sum(bool(each.behind) for _, each in found)
    report.summaries.append(f"{behind} of {counted(len(found), 'operator')} can be upgraded")


def _standing(operator: Operator, catalogs: Catalogs) -> _Standing:
    if not (catalog := catalogs.of(operator)):
        return _Standing(warnings=(f"not checked: {catalogs.why_none(operator)}",))
    if not (package := catalogs.package_of(operator)):
        return _Standing(warnings=(catalog.why_no_package(operator.package),))
    channel, pin = operator.channel, operator.pin
    if problem := package.why_no_channel(channel):
        return _Standing(warnings=(problem,))
    graph, move = package.graph(channel), staying(operator, catalogs)
    current = pin if operator.is_pinned else graph.head
    warnings = package.deprecations_of(channel, current)
    remarks = [] if operator.is_pinned else ["it is not held at a pin"]
    newest, behind = current, None
    if operator.is_pinned:
        ahead = graph.ahead_of(pin)
        newest = next((each for each in ahead if not forecast(move.to(channel, each)).obstacle), pin)
        behind = len(ahead) - ahead.index(newest) if newest != pin else 0
        warnings += filter(None, [package.why_no_csv(channel, pin)])
        if not graph.leads_on(pin):
            warnings.append(f"a dead end: {why_no_route(package, channel, pin, graph.head)}")
        elif ahead and ahead[0] != newest and (obstacle := forecast(move.to(channel, ahead[0])).obstacle):
            remarks.append(f"{ahead[0]} is out of reach: {obstacle.explain()}")
        if newest != pin and newest in package.versions and not operator.allows(package.versions[newest]):
            remarks.append(f"bump keeps it to {operator.subscription.annotation(VERSIONS)}, by {VERSIONS}")
        if loss := what_is_given_up(move.to(channel, newest)):
            warnings.append(f"{newest} {loss}")
    newer, still_open = newer_channels(package, channel), open_channels(package, channel, current)
    if still_open:
        remarks.append(f"newer versions are in channel {listing(still_open, limit=3)}")
    elif newer:
        warnings.append(f"a dead end: no route leads to the newer channel {listing(newer, limit=3)}")
    return _Standing(newest, behind, tuple(warnings), tuple(remarks))


def _data(operator: Operator, standing: _Standing) -> dict[str, object]:
    return {
        "root": operator.build.title,
        **operator.data,
        "pin": str(operator.pin) if operator.is_pinned else None,
        "newest": standing.newest,
        "behind": standing.behind,
        "notes": [*standing.warnings, *standing.remarks],
    }


def _row(operator: Operator, standing: _Standing) -> tuple[str, ...]:
    pin, behind = operator.pin if operator.is_pinned else "", "" if standing.behind is None else str(standing.behind)
    notes = "; ".join((*standing.warnings, *standing.remarks))
    return operator.build.title, operator.package, operator.channel, pin, standing.newest or "", behind, notes
