"""What a sync would do with an operator: the hops that its hooks approve, or what is in the way.

That may be the channel, the cluster's release, the OperatorGroup, a hook's settings, or a neighbour.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from wavegate.core.text import listing, suggestion
from wavegate.core.wording import Wording
from wavegate.gitops.catalogs.operators import CoveringHook, Operator, OperatorGroup
from wavegate.gitops.catalogs.packages import CatalogPackage, Release, open_channels
from wavegate.gitops.catalogs.places import Catalogs
from wavegate.gitops.catalogs.platforms import Platform
from wavegate.gitops.model.hooks import Strictness
from wavegate.rules import olm_ranges
from wavegate.rules.severities import Rule
from wavegate.rules.upgrade_graph import UpgradeGraph
from wavegate.steps.approve.decision.plan_checks import install_mode

_LENIENT = {"major": "warn", "rules": "deprecated=warn", "fail-on-warn": "false"}
"""The value to advise for each setting that can stop a hook."""


class Position(NamedTuple):
    package: CatalogPackage | None
    """None if no catalog has it."""
    channel: str
    csv: str
    source: str = ""


class Move(NamedTuple):
    """One operator before a sync, and as git wants it after."""

    before: Position | None
    """None for a first install."""
    after: Position
    approvers: tuple[CoveringHook, ...] = ()
    """With none, a hook with the default settings is assumed."""
    group: OperatorGroup | None = None
    is_pinned: bool = True
    """Otherwise OLM goes as far as it can."""
    platform: Platform | None = None

    def to(self, channel: str, csv_name: str) -> "Move":
        return self._replace(after=self.after._replace(channel=channel, csv=csv_name))


def position_of(operator: Operator, catalogs: Catalogs) -> Position:
    return Position(catalogs.package_of(operator), operator.channel, operator.pin, operator.source)


def staying(operator: Operator, catalogs: Catalogs) -> Move:
    position = position_of(operator, catalogs)
    return Move(position, position, operator.approvers, operator.group, operator.is_pinned, catalogs.platform)


class ObstacleKind(StrEnum):
    """By the names of lint's findings."""

    UNKNOWN_CHANNEL = "unknown-channel"
    BROKEN_CHANNEL = "broken-channel"
    UNKNOWN_PIN = "unknown-pin"
    DOWNGRADE = "downgrade"
    NO_ROUTE = "no-route"
    INSTALL_MODE = "install-mode"
    MIN_KUBE_VERSION = "min-kube-version"
    DEPENDENCY = "dependency"
    HOOK = "hook-cannot-reach"
    NOT_CHECKED = "not-checked"


class Obstacle(NamedTuple):
    kind: ObstacleKind
    explain: Callable[[], str]
    """Gives the cause and the remedy. A search meets many obstacles and shows few, and some take long to explain."""
    settings: tuple[str, ...] = ()
    """The hook's settings to change, if nothing else is in the way."""
    too_new: CatalogPackage | None = None
    """Of two operators that do not fit together, the one for which an earlier version would do."""


class Forecast(NamedTuple):
    hops: list[str]
    """What the sync approves, or would but for a hook's settings."""
    obstacle: Obstacle | None = None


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
        return Forecast([first], _misfit(move, [first]) or clash_of_pins(move, neighbours))
    start = move.before.csv
    if not move.is_pinned:
        if not graph.offered(start) and start not in package.entries_of(channel):
            return Forecast([], _no_route(package, channel, start, graph.head))
        return Forecast(graph.offered(start), _misfit(move, graph.offered(start)))
    if graph.is_behind(pin, start):
        return Forecast([], _downgrade(start, pin))

    barred = _barred_beside(package, neighbours)
    allowed = package.graph(channel, barred.names)
    if (hops := _approved_hops(move.approvers, allowed, start, pin)) is not None:
        obstacle = _misfit(move, hops) or clash_of_pins(move, neighbours)
        return Forecast(hops, obstacle or _settings_in_the_way(move, hops))
    way = _approved_hops((), graph, start, pin) or graph.route(start, pin).hops
    if not way:
        is_back = any(_leads(each, pin, start) for each in (move.after, move.before))
        return Forecast([], _downgrade(start, pin) if is_back else _no_route(package, channel, start, pin))
    obstacle = _misfit(move, way) or clash_of_pins(move, neighbours)
    if not obstacle and barred.names and not allowed.route(start, pin).hops:
        obstacle = next(barred.obstacles[each] for each in way if each in barred.names)
    unreached = Obstacle(ObstacleKind.HOOK, lambda: _why_unreached(move.approvers, allowed, start, pin))
    return Forecast([], obstacle or unreached)


def doubts(move: Move, hops: Sequence[str], neighbours: Sequence[Move]) -> Iterator[tuple[ObstacleKind, str]]:
    """Say what could make a forecast with no obstacle untrue."""
    if not hops:
        # The sync passes, but git no longer shows why the next one will not.
        if stale := _stale_plan(move, hops):
            yield ObstacleKind.NOT_CHECKED, stale
        return
    names = [each.after.package.name if each.after.package else each.after.csv for each in neighbours if each.is_pinned]
    if names and not all(each.target.steer for each in move.approvers):
        cause, _ = switched_off(move.approvers, ["steer"])
        risk = f"the sync fails if OLM's plan also takes {listing(names)} past its pin"
        yield ObstacleKind.NOT_CHECKED, f"{cause}, so {risk}"
    yield from _doubts_of_dependencies(move, hops, neighbours)


def what_is_given_up(move: Move) -> str:
    """OLM cannot go back, so a route that is given up is gone for good. Empty if every route stays open.

    It continues a sentence that starts with the new pin.
    """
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
    """Find a version on the way that the cluster or the OperatorGroup rules out."""
    package = move.after.package
    by_kind = {
        ObstacleKind.MIN_KUBE_VERSION: _too_new(package, move.platform) if move.platform else {},
        ObstacleKind.INSTALL_MODE: _in_the_wrong_mode(package, move.group) if move.group else {},
    }
    for kind, reasons in by_kind.items():
        if reasons and not reasons.keys().isdisjoint(hops):
            return Obstacle(kind, next(reasons[each] for each in hops if each in reasons).__str__)
    return None


@functools.cache
def _too_new(package: CatalogPackage, platform: Platform) -> dict[str, str]:
    remedy = "pin an earlier version, or upgrade the cluster first"
    return {name: f"{why}; {remedy}" for name, each in package.releases.items() if (why := platform.rules_out(each))}


@functools.cache
def _in_the_wrong_mode(package: CatalogPackage, group: OperatorGroup) -> dict[str, str]:
    # With no namespace given, the operator may go to a watched one or to any other.
    homes = [group.namespace] if group.namespace else ["", *group.watched[:1]]
    remedy = "change the OperatorGroup's targetNamespaces, or use another namespace"
    found = {}
    for name, release in package.releases.items():
        if (supported := release.needs.install_modes) is not None:
            details = [install_mode.misfit(group.name, home, group.watched or ("",), supported) for home in homes]
            if all(details):
                found[name] = f"{name} {details[0]}; {remedy}"
    return found


def _powers(approvers: Sequence[CoveringHook]) -> dict[str, bool]:
    """Each hook must pass, so the weakest counts."""
    return {"step": all(each.target.step for each in approvers), "steer": all(each.target.steer for each in approvers)}


def _approved_hops(approvers: Sequence[CoveringHook], graph: UpgradeGraph, start: str, pin: str) -> list[str] | None:
    """List what one sync approves. None if that does not end at the pin."""
    approved = graph.hops_of_a_hook(start, pin, **_powers(approvers))
    return approved if (approved[-1] if approved else start) == pin else None


def _why_unreached(approvers: Sequence[CoveringHook], graph: UpgradeGraph, start: str, pin: str) -> str:
    """Give the cause and the remedy, for a pin that has a route which the hooks do not take."""
    powers = _powers(approvers)
    pins = graph.pins_of_a_hook(start, pin, **powers)
    remedy = f"first merge and sync the pin {_in_turn(pins[:-1])}" if pins else ""
    if settings := _settings_at_fault(powers, graph, start, pin, is_shut_out=not pins):
        route = graph.route(start, pin)
        need = "OLM would offer another version" if route.needs_steering else f"it is {len(route.hops)} hops away"
        cause, cure = switched_off(approvers, settings)
        return f"{need}, and {cause}; {cure}" + (f", or {remedy}" if remedy else "")

    approved = graph.hops_of_a_hook(start, pin, **powers)
    if not approved:
        cause = f"a hook sees no edges, and cannot tell that the way from {start} leads to {pin}"
    elif graph.route(approved[-1], pin).hops:
        cause = f"a hook sees no edges, and would approve {listing(approved)} and stop there"
    else:
        cause = f"a hook sees no edges, and would approve {listing(approved)}, from which nothing leads to {pin}"
    if not remedy and (pins := graph.pins_of_a_hook(start, pin, **powers | {"step": False})):
        no_steps = _wording(approvers[0] if approvers else None).advise("step", "false")
        remedy = f"{no_steps}, and merge and sync the pin {_in_turn(pins)}"
    if not remedy:
        reached = (each for each in graph.ahead_of(start) if _approved_hops(approvers, graph, start, each))
        other = next((each for each in reached if not graph.is_dead_end(start, each)), start)
        remedy = f"no series of pins gets there, so pin {other} instead"
    return f"{cause}; {remedy}"


def _in_turn(pins: list[str]) -> str:
    return ", then ".join(pins[:10]) + (", and so on" if pins[10:] else "")


def _settings_at_fault(
    powers: dict[str, bool], graph: UpgradeGraph, start: str, pin: str, *, is_shut_out: bool
) -> list[str]:
    """Name the fewest settings without whose `false` a hook would get to the pin, in one sync or else in several."""
    for settings in (["step"], ["steer"], ["step", "steer"]):
        if graph.hops_of_a_hook(start, pin, **powers | dict.fromkeys(settings, True))[-1:] == [pin]:
            return settings
    return ["steer"] if is_shut_out and graph.pins_of_a_hook(start, pin, **powers | {"steer": True}) else []


def switched_off(approvers: Sequence[CoveringHook], settings: Collection[str]) -> tuple[str, str]:
    """Say why the hooks lack these of `step` and `steer`, in their own spelling, and what would cure that."""
    for each in approvers:
        if each.hook.script:
            return f"{each.hook.job.title} only approves what OLM offers", "replace its script with wavegate migrate"
    names = [_wording(each).name(name) for each in approvers for name in settings if not _powers([each])[name]]
    return " and ".join(f"{name} is false" for name in dict.fromkeys(names)), "remove that setting"


def _settings_in_the_way(move: Move, way: Sequence[str]) -> Obstacle | None:
    settings: dict[str, None] = {}
    reasons = []
    for approver in move.approvers if way else ():
        if stops := _stops(approver.target.strictness, move, way):
            settings |= dict.fromkeys(stops)
            advice = " and ".join(_wording(approver).advise(name, _LENIENT[name]) for name in stops)
            reasons.append(
                f"{approver.hook.job.title} stops at {' and '.join(dict.fromkeys(stops.values()))}; {advice}"
            )
    if way and (stale := _stale_plan(move, way)):
        settings["steer"] = None
        reasons.append(stale)
    return Obstacle(ObstacleKind.HOOK, lambda: "; ".join(reasons), tuple(settings)) if reasons else None


def _stops(strictness: Strictness, move: Move, way: Sequence[str]) -> dict[str, str]:
    """Name the settings that stop a hook on this way, each with what it stops at. By default it only warns."""
    package, channel, *_ = move.after
    assert package is not None
    assert move.before is not None
    found = {}
    if (strictness.refuses_major or strictness.fails_on_warn) and crosses_major(package, [move.before.csv, *way]):
        if strictness.refuses_major:
            found["major"] = "a new major version"
        if strictness.fails_on_warn:
            found["fail-on-warn"] = "a new major version"
    csv_name = next((each for each in way if each in package.release_deprecations), way[0])
    if deprecated := next(iter(package.deprecated(channel, csv_name)), ""):
        if strictness.refuses(Rule.DEPRECATED):
            found["rules"] = f"the deprecated {deprecated}"
        if strictness.fails_on_warn:
            found["fail-on-warn"] = f"the deprecated {deprecated}"
    return found


def crosses_major(package: CatalogPackage, names: Sequence[str]) -> bool:
    return len({version.major for each in names if (version := package.version_of(each)) is not None}) > 1


def _stale_plan(move: Move, way: Sequence[str]) -> str:
    """OLM does not replace a pending plan, so a hook that may not delete it stays before it."""
    if move.before is None or _powers(move.approvers)["steer"]:
        return ""
    pending = _offer(move.before, move.before.csv)
    wanted = way[0] if way else _offer(move.after, move.before.csv)
    # A plan from another catalog is refused, whatever it holds.
    if not pending or (pending == wanted and move.before.source == move.after.source):
        return ""
    cause, cure = switched_off(move.approvers, ["steer"])
    return f"OLM keeps its pending plan for {pending}, and {cause}; {cure}"


def _offer(position: Position, installed: str) -> str:
    package, channel, *_ = position
    return package.graph(channel).offer(installed) if package and package.is_usable(channel) else ""


def _wording(approver: CoveringHook | None) -> Wording:
    given = approver.hook.given if approver else ()
    flags = frozenset(each[2:].partition("=")[0] for each in given if each.startswith("--"))
    return Wording(in_pod=True, given_as_flags=flags)


class _Way(NamedTuple):
    """The versions that a pinned neighbour runs during the sync."""

    package: CatalogPackage
    csv_names: tuple[str, ...]


class _Barred(NamedTuple):
    names: frozenset[str]
    obstacles: dict[str, Obstacle]


def _barred_beside(package: CatalogPackage, neighbours: Sequence[Move]) -> _Barred:
    """Find the versions that OLM cannot install at any moment of the sync."""
    return _barred(package, _ways(package, neighbours))


@functools.cache
def _barred(package: CatalogPackage, ways: tuple[_Way, ...]) -> _Barred:
    found = {}
    for other, csv_names in ways:
        for name in package.releases:
            clashes = (_clash(package, name, other, each) for each in csv_names)
            if all(clashes) and (last := _clash(package, name, other, csv_names[-1])):
                found[name] = last
    return _Barred(frozenset(found), found)


def clash_of_pins(move: Move, neighbours: Sequence[Move]) -> Obstacle | None:
    package, _, pin, _ = move.after
    assert package is not None
    ways = _ways(package, neighbours) if move.is_pinned else ()
    return next(filter(None, (_clash(package, pin, each.package, each.csv_names[-1]) for each in ways)), None)


def lags_behind(one: CatalogPackage, own: str, other: CatalogPackage, theirs: str) -> bool:
    """Tell whether the two do not fit together, and a later version of the first is the cure."""
    of_mine, of_theirs = _unmet_range(one, own, other, theirs), _unmet_range(other, theirs, one, own)
    return bool((of_mine and of_mine.too_new) or (of_theirs and not of_theirs.too_new))


def _ways(package: CatalogPackage, neighbours: Sequence[Move]) -> tuple[_Way, ...]:
    found = []
    for each in neighbours:
        other, channel, pin, _ = each.after
        if (
            other
            and each.is_pinned
            and (other.name in package.required_packages or package.name in other.required_packages)
        ):
            start = each.before.csv if each.before else pin
            hops = _approved_hops(each.approvers, other.graph(channel), start, pin) if other.is_usable(channel) else ()
            found.append(_Way(other, tuple(dict.fromkeys([start, *(hops or ()), pin]))))
    return tuple(found)


def _clash(one: CatalogPackage, own: str, other: CatalogPackage, theirs: str) -> Obstacle | None:
    return _unmet_range(one, own, other, theirs) or _unmet_range(other, theirs, one, own)


def _unmet_range(needing: CatalogPackage, own: str, provider: CatalogPackage, theirs: str) -> Obstacle | None:
    release, version = needing.releases.get(own), provider.version_of(theirs)
    for name, wanted in release.required_ranges if release else ():
        if name == provider.name and version is not None and not olm_ranges.holds(wanted, version):
            _, highest = olm_ranges.span(wanted)
            reason = f"{own} requires {name} {wanted}, which {theirs} does not meet; choose pins that fit together"
            return Obstacle(
                ObstacleKind.DEPENDENCY, reason.__str__, too_new=provider if highest and highest <= version else None
            )
    return None


def _doubts_of_dependencies(
    move: Move, hops: Sequence[str], neighbours: Sequence[Move]
) -> Iterator[tuple[ObstacleKind, str]]:
    """OLM may install or move another operator to meet a requirement, or take another route."""
    package = move.after.package
    assert package is not None
    for other, csv_names in _ways(package, neighbours):
        # Steering lets a neighbour stay, or go to its pin.
        ends, passed = (csv_names[0], csv_names[-1]), csv_names[1:-1]
        lone = next((hop for hop in hops if all(_clash(package, hop, other, each) for each in ends)), "")
        if lone and passed:
            yield (
                ObstacleKind.NOT_CHECKED,
                f"{lone} fits only a version that {other.name} passes through; pin both there first",
            )
    others = list(filter(None, map(_release_of, neighbours)))
    before = package.releases.get(move.before.csv) if move.before else None
    found: dict[str, str] = {}
    # From the pin back, so that a requirement of several hops is told once, of the last.
    for release in (package.releases[each] for each in reversed(hops)):
        provided = {name for each in (release, *others) for name in each.bundle.provides}
        for name in sorted(release.bundle.requires - provided):
            found.setdefault(name, f"{release.bundle.name} requires {name}, which no operator beside it provides")
        for each in others if before else ():
            if before and (lost := each.bundle.requires & (before.bundle.provides - release.bundle.provides)):
                reason = f"{each.bundle.name} requires {listing(sorted(lost))}, which {release.bundle.name} drops"
                found.setdefault(each.bundle.name, reason)
    for neighbour in (each for each in neighbours if not each.is_pinned):
        provider, head = neighbour.after.package, _release_of(neighbour)
        if provider and head and (clash := _clash(package, hops[-1], provider, head.bundle.name)):
            found[provider.name] = clash.explain()
    yield from ((ObstacleKind.DEPENDENCY, f"OLM may not take this route: {each}") for each in list(found.values())[:3])


def _release_of(neighbour: Move) -> Release | None:
    """One with no pin follows its channel to the head."""
    package, channel, pin, _ = neighbour.after
    if not (package and package.is_usable(channel)):
        return None
    return package.releases.get(pin if neighbour.is_pinned else package.graph(channel).head)
