"""Rules on a change of pin, channel or source: there is a route, and the hook takes it."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.results import Level
from wavegate.gitops.catalogs import passage
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.neighbours import Neighbour, dependency_doubts, range_conflicts
from wavegate.gitops.catalogs.operators import Operator
from wavegate.gitops.catalogs.route import why_no_route
from wavegate.gitops.lint.findings import Finding, error, warning
from wavegate.gitops.lint.pins import standing
from wavegate.gitops.model.manifests import Manifest, Place


class Move(NamedTuple):
    old: Operator
    new: Operator
    package: Package
    """It has the new channel and pin."""
    old_package: Package | None
    neighbours: list[Neighbour]
    group: Manifest | None

    @property
    def place(self) -> Place:
        old, new = self.old, self.new
        changed = [now for before, now in zip(_course(old), _course(new), strict=True) if before != now]
        return new.subscription.at(next(iter(changed), new.pin))

    @property
    def switches(self) -> bool:
        """Whether OLM is to look somewhere else for upgrades."""
        return (self.old.channel, self.old.source) != (self.new.channel, self.new.source)


def _course(operator: Operator) -> tuple[str, str, str]:
    return operator.pin, operator.channel, operator.source


def differs(old: Operator, new: Operator) -> bool:
    return _course(old) != _course(new) or (new.is_manual and not old.is_manual)


def check(move: Move) -> Iterator[Finding]:
    old, new, title = move.old, move.new, move.new.subscription.title
    if not (old.is_manual and old.pin):
        message = (
            f"{title} was not Manual with a pin, so git does not tell what is installed; try wavegate route --from CSV"
        )
        yield warning("not-checked", move.place, message)
    elif not (new.is_manual and new.pin):
        yield from _let_go(move)
    elif old.pin == new.pin:
        yield Finding("route", Level.PASS, move.place, f"{title} stays at {new.pin}{_in_channel(move)}")
    else:
        yield from _upgrade(move)


def _in_channel(move: Move) -> str:
    return (
        f", now in channel {move.new.channel or '(any)'} of {move.new.source or 'its source'}" if move.switches else ""
    )


def _let_go(move: Move) -> Iterator[Finding]:
    start, channel = move.old.pin, move.new.channel
    offered = move.package.graph(channel).offered(start)
    if offered or start in move.package.entries_of(channel):
        message = f"{move.new.subscription.title} is no longer held at a pin; OLM goes on to {[start, *offered][-1]}"
        yield warning("not-checked", move.place, message)
    else:
        yield error(
            "no-route", move.place, f"{move.new.subscription.title}: nothing in the channel upgrades from {start}"
        )


def _upgrade(move: Move) -> Iterator[Finding]:
    start, pin, title = move.old.pin, move.new.pin, move.new.subscription.title
    graph = move.package.graph(move.new.channel)
    route = graph.route(start, pin).hops
    if graph.is_behind(pin, start) or (not route and _has_a_route_back(move)):
        message = f"{title} goes back from {start} to {pin}, but OLM only upgrades; restore the pin, or reinstall"
        yield error("downgrade", move.place, message)
        return
    if not route:
        yield error("no-route", move.place, f"{title}: {why_no_route(move.package, move.new.channel, start, pin)}")
        return
    if (hops := passage.hops(move.new.approvers, graph, start, pin)) is None:
        yield _unreached(move, passage.why_unreached(move.new.approvers, graph, start, pin))
        return

    shown = [f"{each} (deprecated)" if each in move.package.release_deprecations else each for each in hops]
    major = "; a new major version" if passage.crosses_major(graph, [start, *hops]) else ""
    yield Finding("route", Level.PASS, move.place, f"{title}: {' -> '.join([start, *shown])}{_in_channel(move)}{major}")
    yield from _hooks(move, hops)
    for each in hops[:-1]:
        yield from standing.install_mode(move.new, move.package, each, move.group)
    yield from _dependencies(move, hops)


def _has_a_route_back(move: Move) -> bool:
    for package, channel in ((move.package, move.new.channel), (move.old_package, move.old.channel)):
        if package and package.is_usable(channel) and package.graph(channel).route(move.new.pin, move.old.pin).hops:
            return True
    return False


def _unreached(move: Move, why: str) -> Finding:
    message = f"{move.new.subscription.title} cannot go from {move.old.pin} to {move.new.pin} in one sync: {why}"
    return error("hook-cannot-reach", move.place, message)


def _hooks(move: Move, hops: list[str]) -> Iterator[Finding]:
    old, new, title = move.old, move.new, move.new.subscription.title
    if not new.approvers:
        why = "its hook's settings cannot be told" if new.unclear_hooks else "no hook of its root approves it"
        yield warning("not-checked", move.place, f"{title}: {why}, so one with the default settings was assumed")
    for approver in new.approvers:
        if stops := passage.stops(approver, move.package, new.channel, old.pin, hops):
            what = " and ".join(dict.fromkeys(stops.values()))
            yield _unreached(move, f"{approver.hook.job.title} stops at {what}; {passage.advice(approver, stops)}")
    # A plan from another catalog is refused, whatever it holds.
    wanted = hops[0] if old.source == new.source else ""
    if why := passage.stale_plan(new.approvers, passage.offer_of(move.old_package, old.channel, old.pin), wanted):
        yield _unreached(move, why)
    if doubt := passage.doubt_of_neighbours(new, [each.operator for each in move.neighbours]):
        yield warning("not-checked", move.place, f"{title}: {doubt}")


def _dependencies(move: Move, hops: list[str]) -> Iterator[Finding]:
    conflicts = list(range_conflicts(move.new, move.package.releases[move.new.pin], move.neighbours))
    for conflict in conflicts:
        yield error("dependency", move.place, f"{conflict}; choose pins that fit together")
    if not conflicts:
        for doubt in dependency_doubts(move.package, move.old.pin, hops, move.neighbours):
            yield warning("dependency", move.place, f"OLM may not take this route: {doubt}")
