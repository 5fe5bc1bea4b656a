"""The `route` command: the hops between two versions of an operator."""

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted, one_line
from wavegate.gitops.catalogs import places
from wavegate.gitops.catalogs.forecast import Move, ObstacleKind, Position, forecast
from wavegate.gitops.catalogs.packages import Catalog, CatalogPackage
from wavegate.rules.upgrade_graph import UpgradeGraph
from wavegate.rules.versions import changes_major
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    names, start, channel = settings[offline.PACKAGE], settings[offline.FROM], settings[offline.ROUTE_CHANNEL]
    if len(names) != 1 or not start:
        raise UsageError("write wavegate route PACKAGE --channel NAME --from CSV [--to CSV]")
    catalog = _catalog_for(names[0], settings)
    report.data = {"offered": [], "hops": [], "steer": False}
    if problem := catalog.why_no_package(names[0]) or catalog.packages[names[0]].why_no_channel(channel):
        report.results.append(Result(Level.FAIL, "No route", problem))
        return

    package = catalog.packages[names[0]]
    graph = package.graph(channel)
    offered = graph.offered(start)
    end = settings[offline.TO] or _end_of(graph, start, offered)
    found = graph.route(start, end)
    report.data = {"offered": offered, "hops": found.hops, "steer": found.needs_steering}
    report.text = _drawn("Unaided, OLM offers", package, graph, start, offered)
    hops, obstacle = forecast(Move(Position(package, channel, start), Position(package, channel, end)))
    if obstacle and start != end and not found.hops:
        report.results.append(Result(Level.FAIL, "No route", obstacle.explain()))
        return
    if found.hops != offered and found.hops:
        report.text += "\n" + _drawn(f"The route to {end}", package, graph, start, found.hops)
    summary = f"{counted(len(found.hops), 'hop')} to {end}"
    report.data["settings"] = None if obstacle else []
    if obstacle and obstacle.kind is ObstacleKind.DOWNGRADE:
        summary += ", which is a downgrade: it leads away from the channel's head"
    elif obstacle:
        summary += f", but not in one sync: {obstacle.explain()}"
    elif hops != found.hops:
        report.text += "\n" + _drawn("A hook, which sees no edges, takes", package, graph, start, hops)
    report.summaries.append(summary)


def _end_of(graph: UpgradeGraph, start: str, offered: list[str]) -> str:
    """A `skipRange` can make OLM offer a way back from the head, which is not where anyone wants to end."""
    if not offered or (graph.head in (start, *offered) and graph.is_behind(offered[-1], graph.head)):
        return graph.head
    return offered[-1]


def _catalog_for(name: str, settings: Settings) -> Catalog:
    images = places.known_images([], settings[offline.OPENSHIFT])
    catalogs = list(places.load_until_found(name, settings[offline.CATALOG], images).values())
    if not catalogs:
        raise UsageError("give the catalog with --catalog, or OpenShift's own with --openshift X.Y")
    holding = [each for each in catalogs if name in each.packages]
    if len(holding) > 1:
        raise UsageError(f"several catalogs have package {name}; give only the one that its Subscription names")
    return (holding or catalogs)[0]


def _drawn(heading: str, package: CatalogPackage, graph: UpgradeGraph, start: str, hops: list[str]) -> str:
    lines = [f"{one_line(heading)}:", f"  {one_line(start)}"]
    for before, after in zip([start, *hops], hops, strict=False):
        notes = [graph.reason_for(before, after)]
        if (offer := graph.offer(before)) != after:
            notes.append(f"steered, as OLM would offer {offer}")
        old, new = graph.version_of(before), graph.version_of(after)
        if old is not None and new is not None and changes_major(old, new):
            notes.append("a new major version")
        deprecation = package.release_deprecations.get(after)
        lines += [f"    | {one_line('; '.join(notes))}", "    v"]
        lines.append(f"  {one_line(f'{after} (deprecated: {deprecation})' if deprecation else after)}")
    if not hops:
        lines.append("    (nothing)")
    return "".join(f"{line}\n" for line in lines)
