"""The versions that one operator could move to, and what keeps it from each."""

from collections.abc import Callable
from enum import Enum, auto

from wavegate.gitops.bump.subjects import Goal, Subject
from wavegate.gitops.catalogs import groups, passage
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.route import why_no_route
from wavegate.rules.versions import changes_major, release_of

_SHARED_NUMBERS = {"patch": 2, "minor": 1, "major": 0}
"""How many leading numbers of the version each policy keeps, the strictest first."""


class Limit(Enum):
    POLICY = auto()
    DEPRECATED = auto()
    DEAD_END = auto()
    HOOK = auto()
    SHARED_LINE = auto()
    NEIGHBOUR = auto()


Obstacle = tuple[Limit, Callable[[], str]]
"""The reason is worked out on demand, as few are shown and some take a search of the graph."""


def newer_than(subject: Subject, package: Package, floor: Goal) -> list[str]:
    """List the CSVs of the wanted channel that lie ahead of the floor, nearest the head first."""
    if not package.is_usable(subject.wanted_channel):
        return []
    found = package.graph(subject.wanted_channel).ahead_of(subject.operator.pin)
    if floor.pin in found:
        return found[: found.index(floor.pin)]
    if floor.channel != subject.wanted_channel and floor.pin in package.entries_of(subject.wanted_channel):
        found.append(floor.pin)
    return found


def goal_at(subject: Subject, channel: str, pin: str) -> Goal:
    """It has no hops if the hook cannot get there."""
    if subject.package is None or (channel and channel not in subject.package.channels):
        return Goal(channel, pin)
    hops = passage.hops(subject.operator.approvers, subject.package.graph(channel), subject.installed, pin)
    return Goal(channel, pin, tuple(hops or ()))


def obstacle_to_version(subject: Subject, package: Package, pin: str, policy: str) -> Obstacle | None:
    """Find what rules a version out, whatever the route to it."""
    if pin == subject.operator.pin:
        return None
    if notice := package.release_deprecations.get(pin):
        return Limit.DEPRECATED, lambda: f"it is deprecated: {notice}"
    old, new = subject.version_of(subject.installed), package.versions[pin]
    allowing = [
        name for name, count in _SHARED_NUMBERS.items() if old and release_of(old)[:count] == release_of(new)[:count]
    ] or ["major"]
    # A lower number does not tell how large the change is.
    if old and release_of(new) < release_of(old):
        allowing = ["major"]
    if policy not in allowing:
        return Limit.POLICY, lambda: f"the policy is {policy}; pass --policy {allowing[0]}"
    return None


def obstacle_to_sync(subject: Subject, package: Package, goal: Goal) -> Obstacle | None:
    """Find why the hook would not bring this operator to the goal, were it alone in its namespace."""
    if (subject.installed, *goal.hops)[-1] != goal.pin:
        return Limit.HOOK, lambda: _out_of_reach(subject, package, goal)
    if refusal := _refusal(subject, package, goal) or _plan_left_behind(subject, package, goal):
        return Limit.HOOK, lambda: refusal
    graph = package.graph(goal.channel)
    if graph.is_dead_end(subject.installed, goal.pin):
        return Limit.DEAD_END, lambda: f"no upgrades lead from it to the channel's head, {graph.head}"
    return None


def is_major(subject: Subject, goal: Goal) -> bool:
    old, new = subject.version_of(subject.installed), subject.version_of(goal.pin)
    return old is not None and new is not None and changes_major(old, new)


def deprecations(package: Package, goal: Goal) -> list[str]:
    notices = [each for name in (*goal.hops, goal.pin) for each in package.deprecations_of(goal.channel, name)]
    return [f"{what} is deprecated: {notice}" for what, notice in dict.fromkeys(notices)]


def _out_of_reach(subject: Subject, package: Package, goal: Goal) -> str:
    graph = package.graph(goal.channel)
    if not graph.route(subject.installed, goal.pin).hops:
        return why_no_route(package, goal.channel, subject.installed, goal.pin)
    return passage.why_unreached(subject.operator.approvers, graph, subject.installed, goal.pin)


def _refusal(subject: Subject, package: Package, goal: Goal) -> str:
    if not goal.hops:
        return ""
    if subject.refusal:
        return subject.refusal
    for approver in subject.operator.approvers:
        if stops := passage.stops(approver, package, goal.channel, subject.installed, goal.hops):
            what = " and ".join(dict.fromkeys(stops.values()))
            return f"the hook refuses {what}; for it, {passage.advice(approver, stops)}"
    for name in goal.hops:
        if detail := groups.misfit(package.releases[name], subject.group, subject.operator.subscription.namespace):
            return f"{name} {detail}; change the OperatorGroup's targetNamespaces"
    return ""


def _plan_left_behind(subject: Subject, package: Package, goal: Goal) -> str:
    """OLM does not look at a new channel while the old one's plan is pending.

    That holds if only the channel moves, too: git would then no longer tell the next bump of that plan.
    """
    pending, wanted = (
        passage.offer_of(package, channel, subject.installed) for channel in (subject.subscribed_channel, goal.channel)
    )
    return passage.stale_plan(subject.operator.approvers, pending, wanted)
