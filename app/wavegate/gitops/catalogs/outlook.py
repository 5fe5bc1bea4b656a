"""Where an operator can still go after a sync. OLM cannot go back, so a route that is given up is gone for good."""

import functools

from wavegate.core.text import listing
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.moves import Move


@functools.cache
def newer_channels(package: CatalogPackage, channel: str) -> list[str]:
    """List the channels that end later than this one, by an edge or else by their numbers, the nearest first."""
    if not (channel and package.is_usable(channel)):
        return []
    own = package.graph(channel)

    def is_newer(name: str) -> bool:
        other = package.graph(name)
        if other.head in package.entries_of(channel) or own.route(other.head, own.head).hops:
            return False
        return package.versions[other.head] > package.versions[own.head] or bool(other.route(own.head, other.head).hops)

    found = [each for each in sorted(package.channels) if package.is_usable(each) and is_newer(each)]
    return sorted(found, key=lambda each: package.versions[package.graph(each).head])


@functools.cache
def open_channels(package: CatalogPackage, channel: str, csv_name: str) -> list[str]:
    """List the newer channels whose head it can come to, by any way through its own channel and the newer ones."""
    newer, found = newer_channels(package, channel), set[str]()
    reached = {*package.graph(channel).reachable_from(csv_name)} if newer else set()
    while opened := [each for each in newer if each not in found and any(map(package.graph(each).leads_on, reached))]:
        found.update(opened)
        for graph in map(package.graph, opened):
            reached |= graph.reachable_from(*reached)
    return [each for each in newer if each in found]


def what_is_given_up(move: Move) -> str:
    """Continue a sentence that starts with the new pin. Empty if every route stays open."""
    before, (package, channel, pin, _) = move.before, move.after
    if before is None or package is None or before.csv == pin:
        return ""
    graph = package.graph(channel)
    if graph.is_dead_end(before.csv, pin):
        return f"has no route to its channel's head, {graph.head}"
    had = open_channels(package, channel, before.csv)
    if lost := [each for each in had if each not in open_channels(package, channel, pin)]:
        return f"has no route to the newer channel {listing(lost, limit=3)}, as {before.csv} has"
    return ""
