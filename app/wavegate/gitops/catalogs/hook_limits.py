"""How far an operator's hooks take it, and which of their settings stop them. Each must pass, so the weakest counts."""

from collections.abc import Collection, Sequence

from wavegate.core.text import listing
from wavegate.core.wording import Wording
from wavegate.gitops.catalogs.model import CatalogPackage
from wavegate.gitops.catalogs.moves import Move, Obstacle, ObstacleKind, Position
from wavegate.gitops.catalogs.operators import CoveringHook
from wavegate.gitops.model.intent import Strictness
from wavegate.rules.severities import Rule
from wavegate.rules.upgrade_graph import UpgradeGraph

_LENIENT = {"major": "warn", "rules": "deprecated=warn", "fail-on-warn": "false"}


def _powers(approvers: Sequence[CoveringHook]) -> dict[str, bool]:
    return {"step": all(each.steps for each in approvers), "steer": all(each.steers for each in approvers)}


def hops(approvers: Sequence[CoveringHook], graph: UpgradeGraph, start: str, pin: str) -> list[str] | None:
    """List what one sync approves. None if that does not end at the pin."""
    approved = graph.hops_of_a_hook(start, pin, **_powers(approvers))
    return approved if (approved[-1] if approved else start) == pin else None


def why_unreached(approvers: Sequence[CoveringHook], graph: UpgradeGraph, start: str, pin: str) -> str:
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
        reached = (each for each in graph.ahead_of(start) if hops(approvers, graph, start, each))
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


def settings_in_the_way(move: Move, way: Sequence[str]) -> Obstacle | None:
    settings: dict[str, None] = {}
    reasons = []
    for approver in move.approvers if way else ():
        if stops := _stops(approver.target.strictness, move, way):
            settings |= dict.fromkeys(stops)
            advice = " and ".join(_wording(approver).advise(name, _LENIENT[name]) for name in stops)
            reasons.append(
                f"{approver.hook.job.title} stops at {' and '.join(dict.fromkeys(stops.values()))}; {advice}"
            )
    if way and (stale := stale_plan(move, way)):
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


def stale_plan(move: Move, way: Sequence[str]) -> str:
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
