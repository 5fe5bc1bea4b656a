"""What a sync would do with an operator: the hops that its hook approves, or what is in the way."""

import functools
from collections.abc import Iterator, Sequence

from wavegate.core.text import listing, suggestion
from wavegate.gitops.catalogs import dependencies, hook_limits
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.moves import Forecast, Move, Obstacle, ObstacleKind, Position
from wavegate.gitops.catalogs.operators import OperatorGroup
from wavegate.steps.approve.decision.plan_checks import install_mode


def forecast(move: Move, neighbours: Sequence[Move] = ()) -> Forecast:
    """`neighbours` are the namespace's other operators, in the same sync.

    Of several obstacles it gives the one that no setting removes, so that the remedy works.
    """
    package, channel, pin, _ = move.after
    assert package is not None
    if obstacle := _absent(package, channel, pin):
        return Forecast([], obstacle)
    graph = package.graph(channel)
    if move.before is None:
        first = pin or graph.head
        return Forecast([first], _misfit(move, [first]) or dependencies.clash_of_pins(move, neighbours))
    start = move.before.csv
    if not move.is_pinned:
        if not graph.offered(start) and start not in package.entries_of(channel):
            return Forecast([], _no_route(package, channel, start, graph.head))
        return Forecast(graph.offered(start), _misfit(move, graph.offered(start)))
    if graph.is_behind(pin, start):
        return Forecast([], _downgrade(start, pin))

    barred = dependencies.barred(package, neighbours)
    allowed = package.graph(channel, barred.names)
    if (hops := hook_limits.hops(move.approvers, allowed, start, pin)) is not None:
        obstacle = _misfit(move, hops) or dependencies.clash_of_pins(move, neighbours)
        return Forecast(hops, obstacle or hook_limits.settings_in_the_way(move, hops))
    way = hook_limits.hops((), graph, start, pin) or graph.route(start, pin).hops
    if not way:
        is_back = any(_leads(each, pin, start) for each in (move.after, move.before))
        return Forecast([], _downgrade(start, pin) if is_back else _no_route(package, channel, start, pin))
    obstacle = _misfit(move, way) or dependencies.clash_of_pins(move, neighbours)
    if not obstacle and barred.names and not allowed.route(start, pin).hops:
        obstacle = next(barred.obstacles[each] for each in way if each in barred.names)
    unreached = Obstacle(ObstacleKind.HOOK, lambda: hook_limits.why_unreached(move.approvers, allowed, start, pin))
    return Forecast([], obstacle or unreached)


def doubts(move: Move, hops: Sequence[str], neighbours: Sequence[Move]) -> Iterator[tuple[ObstacleKind, str]]:
    """Say what could make a forecast with no obstacle untrue."""
    if not hops:
        # The sync passes, but git no longer shows why the next one will not.
        if stale := hook_limits.stale_plan(move, hops):
            yield ObstacleKind.NOT_CHECKED, stale
        return
    names = [each.after.package.name if each.after.package else each.after.csv for each in neighbours if each.is_pinned]
    if names and not all(each.steers for each in move.approvers):
        cause, _ = hook_limits.switched_off(move.approvers, ["steer"])
        yield (
            ObstacleKind.NOT_CHECKED,
            f"{cause}, so the sync fails if OLM's plan also takes {listing(names)} past its pin",
        )
    yield from dependencies.doubts(move, hops, neighbours)


def _absent(package: CatalogPackage, channel: str, pin: str) -> Obstacle | None:
    if problem := package.why_no_channel(channel):
        is_unknown = channel and channel not in package.channels
        return Obstacle(ObstacleKind.UNKNOWN_CHANNEL if is_unknown else ObstacleKind.BROKEN_CHANNEL, lambda: problem)
    if pin and pin not in package.entries_of(channel):
        return Obstacle(ObstacleKind.UNKNOWN_PIN, lambda: package.why_no_csv(channel, pin))
    return None


def _leads(position: Position, start: str, end: str) -> bool:
    package, channel, *_ = position
    if not (package and package.is_usable(channel) and end in package.graph(channel).targets):
        return False
    return not package.graph(channel).is_behind(end, start) and bool(package.graph(channel).route(start, end).hops)


def _downgrade(start: str, pin: str) -> Obstacle:
    reason = f"it goes back from {start} to {pin}, but OLM only upgrades; restore the pin, or reinstall"
    return Obstacle(ObstacleKind.DOWNGRADE, lambda: reason)


def _no_route(package: CatalogPackage, channel: str, start: str, end: str) -> Obstacle:
    return Obstacle(ObstacleKind.NO_ROUTE, lambda: why_no_route(package, channel, start, end))


def why_no_route(package: CatalogPackage, channel: str, start: str, end: str) -> str:
    graph = package.graph(channel)
    if end not in graph.targets:
        return f"{_why_closed(package, channel, end)}, so it can be installed, but is never upgraded to"
    last = [start, *graph.offered(start)][-1]
    if last == start:
        hint = "" if start in package.releases else suggestion(start, package.releases)
        reason = f"nothing in the channel upgrades from {start}{hint}"
    else:
        reason = f"no upgrades lead from {start} to {end}; it can go to {listing(graph.successors(start), limit=5)}"
    if closed := graph.closed_to(last):
        reason += f"; {closed[0]} has an edge from {last}, but {_why_closed(package, channel, closed[0])}"
    others = [each for each in sorted(package.channels) if each != channel and package.is_usable(each)]
    if ways_on := [each for each in others if _leads(Position(package, each, ""), start, package.graph(each).head)]:
        remedy = f"bump --to-channel {package.name}={ways_on[0]}"
        reason += f"; channel {listing(ways_on, limit=3)} leads on from {start} ({remedy})"
    return reason


def _why_closed(package: CatalogPackage, channel: str, csv_name: str) -> str:
    if csv_name in package.withdrawn:
        return package.why_no_csv(channel, csv_name)
    if skipping := package.graph(channel).skipping(csv_name):
        return f"{skipping[0]} skips {csv_name}"
    return f"{csv_name} is off the chain of `replaces` from the channel's head"


def _misfit(move: Move, hops: Sequence[str]) -> Obstacle | None:
    misfits = _misfits(move.after.package, move.group) if move.group else {}
    if not misfits or misfits.keys().isdisjoint(hops):
        return None
    name = next(each for each in hops if each in misfits)
    remedy = "change the OperatorGroup's targetNamespaces, or use another namespace"
    return Obstacle(ObstacleKind.INSTALL_MODE, lambda: f"{name} {misfits[name]}; {remedy}")


@functools.cache
def _misfits(package: CatalogPackage, group: OperatorGroup) -> dict[str, str]:
    # With no namespace given, the operator may go to a watched one or to any other.
    homes = [group.namespace] if group.namespace else ["", *group.watched[:1]]
    found = {}
    for name, release in package.releases.items():
        if (supported := release.needs.install_modes) is not None:
            details = [install_mode.misfit(group.name, home, group.watched or ("",), supported) for home in homes]
            if all(details):
                found[name] = details[0]
    return found
