"""How an operator's hooks take it from one version to another, or why they do not.

Each hook must pass, so the weakest counts. With none in sight, one with the default settings is assumed.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from wavegate.core.text import listing
from wavegate.core.wording import Wording
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.operators import Approver, Operator
from wavegate.rules.upgrade_graph import UpgradeGraph
from wavegate.rules.versions import changes_major

CHART_VALUES = "Values"
"""The kind of a hook's Job, where only the chart's values tell of it."""

_LENIENT = {"major": "warn", "rules": "deprecated=warn", "fail-on-warn": "false", "steer": "true"}


def steps(approvers: Sequence[Approver]) -> bool:
    return all(each.steps for each in approvers)


def steers(approvers: Sequence[Approver]) -> bool:
    return all(each.steers for each in approvers)


def hops(approvers: Sequence[Approver], graph: UpgradeGraph, start: str, pin: str) -> list[str] | None:
    """List what one sync approves. None if that does not end at the pin."""
    approved = graph.hops_of_a_hook(start, pin, step=steps(approvers), steer=steers(approvers))
    return approved if [start, *approved][-1] == pin else None


def why_unreached(approvers: Sequence[Approver], graph: UpgradeGraph, start: str, pin: str) -> str:
    """Give the cause and the remedy, for a pin that has a route which the hooks do not take."""
    step, steer = steps(approvers), steers(approvers)
    pins = graph.pins_of_a_hook(start, pin, step=step, steer=steer)
    remedy = f"first merge and sync the pin {', then '.join(pins[:-1])}" if pins else ""
    if settings := _settings_at_fault(approvers, graph, start, pin):
        route = graph.route(start, pin)
        need = "OLM would offer another version" if route.needs_steering else f"it is {len(route.hops)} hops away"
        cause, cure = switched_off(approvers, settings)
        return f"{need}, and {cause}; {cure}" + (f", or {remedy}" if remedy else "")

    approved = graph.hops_of_a_hook(start, pin, step=step, steer=steer)
    if not approved:
        cause = f"a hook sees no edges, and cannot tell that the way from {start} leads to {pin}"
    elif graph.route(approved[-1], pin).hops:
        cause = f"a hook sees no edges, and would approve {listing(approved)} and stop there"
    else:
        cause = f"a hook sees no edges, and would approve {listing(approved)}, from which nothing leads to {pin}"
    if not remedy and (pins := graph.pins_of_a_hook(start, pin, step=False, steer=steer)):
        no_steps = _wording(approvers[0] if approvers else None).advise("step", "false")
        remedy = f"{no_steps}, and merge and sync the pin {', then '.join(pins)}"
    if not remedy:
        reached = (each for each in graph.ahead_of(start) if hops(approvers, graph, start, each))
        other = next((each for each in reached if not graph.is_dead_end(start, each)), start)
        remedy = f"no series of pins gets there, so pin {other} instead"
    return f"{cause}; {remedy}"


def _settings_at_fault(approvers: Sequence[Approver], graph: UpgradeGraph, start: str, pin: str) -> list[str]:
    """Name the fewest settings without whose `false` a hook would get to the pin, in one sync or else in several."""
    step, steer = steps(approvers), steers(approvers)
    for settings in (["step"], ["steer"], ["step", "steer"]):
        found = graph.hops_of_a_hook(start, pin, step=step or "step" in settings, steer=steer or "steer" in settings)
        if found[-1:] == [pin]:
            return settings
    is_shut_out = not graph.pins_of_a_hook(start, pin, step=step, steer=steer)
    return ["steer"] if is_shut_out and graph.pins_of_a_hook(start, pin, step=step, steer=True) else []


def switched_off(approvers: Sequence[Approver], settings: Collection[str]) -> tuple[str, str]:
    """Say why the hooks lack these of `step` and `steer`, in their own spelling, and what would cure that."""
    for each in approvers:
        if each.hook.script:
            return f"{each.hook.job.title} only approves what OLM offers", "replace its script with wavegate migrate"
    names = [
        f"approver.{setting}" if each.hook.job.kind == CHART_VALUES else _wording(each).name(setting)
        for each in approvers
        for setting, is_on in (("step", each.target.step), ("steer", each.target.steer))
        if setting in settings and not is_on
    ]
    return " and ".join(f"{name} is false" for name in dict.fromkeys(names)), "remove that setting"


def offer_of(package: Package | None, channel: str, installed: str) -> str:
    """Name the CSV for which OLM has a plan pending. Empty if there is none, or the catalog cannot tell."""
    if package is None or not package.is_usable(channel):
        return ""
    return next(iter(package.graph(channel).successors(installed)), "")


def stale_plan(approvers: Sequence[Approver], pending: str, wanted: str) -> str:
    """OLM does not replace a pending plan, so a hook that may not delete it stays before it."""
    if pending in ("", wanted) or steers(approvers):
        return ""
    cause, cure = switched_off(approvers, ["steer"])
    return f"OLM keeps its pending plan for {pending}, and {cause}; {cure}"


def doubt_of_neighbours(operator: Operator, neighbours: Sequence[Operator]) -> str:
    names = [each.subscription.name for each in neighbours if each.is_manual]
    if not names or steers(operator.approvers):
        return ""
    cause, _ = switched_off(operator.approvers, ["steer"])
    return f"{cause}, so the sync fails if OLM's plan also takes {listing(dict.fromkeys(names))} past its pin"


def crosses_major(graph: UpgradeGraph, names: Sequence[str]) -> bool:
    versions = [version for each in names if (version := graph.version_of(each)) is not None]
    return any(changes_major(*pair) for pair in pairwise(versions))


def stops(approver: Approver, package: Package, channel: str, start: str, way: Sequence[str]) -> dict[str, str]:
    """Name the settings that stop this hook on this way, each with what it stops at. By default it only warns."""
    found: dict[str, str] = {}
    if crosses_major(package.graph(channel), [start, *way]):
        if approver.refuses_major:
            found["major"] = "a new major version"
        if approver.fails_on_warn:
            found["fail-on-warn"] = "a new major version"
    if deprecated := [what for each in way for what, _ in package.deprecations_of(channel, each)]:
        if approver.refuses_deprecated:
            found["rules"] = f"the deprecated {deprecated[0]}"
        if approver.fails_on_warn:
            found["fail-on-warn"] = f"the deprecated {deprecated[0]}"
    return found


def advice(approver: Approver, settings: Collection[str]) -> str:
    """Say how to put these settings of the hook back to their defaults."""
    if settings and approver.hook.script:
        return switched_off([approver], settings)[1]
    return " and ".join(_wording(approver).advise(name, value) for name, value in _LENIENT.items() if name in settings)


def _wording(approver: Approver | None) -> Wording:
    given = approver.hook.given if approver else ()
    flags = frozenset(each[2:].partition("=")[0] for each in given if each.startswith("--"))
    return Wording(in_pod=True, given_as_flags=flags)
