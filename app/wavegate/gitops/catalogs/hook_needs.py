"""What a hook lacks to take an operator from one version to another."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from wavegate.core.wording import Wording
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.operators import Approver
from wavegate.gitops.steering import Reach
from wavegate.rules.upgrade_graph import UpgradeGraph
from wavegate.rules.versions import changes_major


class Passage(NamedTuple):
    hops: list[str]
    added: tuple[str, ...]
    """Which of `step` and `steer` the hook must be given."""
    reach: Reach
    """With those."""


def passage(graph: UpgradeGraph, start: str, pin: str, reach: Reach) -> Passage | None:
    """Find the hops that a hook takes with the fewest further settings. None if no settings do it in one sync."""
    added = graph.settings_needed(start, pin, step=reach.steps, steer=reach.steer)
    if added is None:
        return None
    wider = reach._replace(step="true") if "step" in added else reach
    wider = wider._replace(replan=True, steer=True) if "steer" in added else wider
    return Passage(graph.hops_of_a_hook(start, pin, step=wider.steps, steer=wider.steer), added, wider)


def offers(package: Package | None, channel: str, installed: str) -> list[str] | None:
    """List what a pending plan may hold: today's offer, then earlier days'. None if the catalog cannot tell."""
    if package is None or not package.is_usable(channel):
        return None
    return package.graph(channel).successors(installed)


def plans_in_the_way(pending: Sequence[str], package: Package, channel: str, pin: str, reach: Reach) -> list[str]:
    """OLM does not replace a pending plan. Name the CSVs whose plan the hook could neither use nor delete."""
    if reach.replan:
        return []
    graph, entries = package.graph(channel), package.entries_of(channel)

    def is_a_step(name: str) -> bool:
        return reach.steps and name in entries and pin in graph.hops_of_a_hook(name, pin, step=True, steer=False)

    return [each for each in pending if each != pin and not is_a_step(each)]


def crosses_major(graph: UpgradeGraph, names: Sequence[str]) -> bool:
    versions = [version for each in names if (version := graph.version_of(each)) is not None]
    return any(changes_major(*pair) for pair in pairwise(versions))


def stops(approver: Approver, package: Package, channel: str, start: str, hops: Sequence[str]) -> dict[str, str]:
    """Name the settings that stop this hook on these hops, each with what it stops at. By default it only warns."""
    found: dict[str, str] = {}
    if crosses_major(package.graph(channel), [start, *hops]):
        if approver.refuses_major:
            found["major"] = "a new major version"
        if approver.fails_on_warn:
            found["fail-on-warn"] = "a new major version"
    if deprecated := [what for each in hops for what, _ in package.deprecations_of(channel, each)]:
        if approver.refuses_deprecated:
            found["rules"] = f"the deprecated {deprecated[0]}"
        if approver.fails_on_warn:
            found["fail-on-warn"] = f"the deprecated {deprecated[0]}"
    return found


def advice(approver: Approver | None, settings: Collection[str]) -> str:
    """Say how to change these settings of the hook. Steering includes replanning."""
    given = approver.hook.given if approver else ()
    flags = frozenset(each[2:].partition("=")[0] for each in given if each.startswith("--"))
    wording = Wording(in_pod=True, given_as_flags=flags)
    ways = {
        "step": wording.advise("step"),
        "steer": wording.advise_component("steer"),
        "replan": "" if "steer" in settings else wording.advise_component("replan"),
        "major": wording.advise("major", "warn"),
        "rules": wording.advise("rules", "deprecated=warn"),
        "fail-on-warn": wording.advise("fail-on-warn", "false"),
    }
    text = " and ".join(way for name, way in ways.items() if way and name in settings)
    if text and approver and approver.hook.script:
        return f"replace its script with wavegate migrate, then {text}"
    return text
