"""Rules on a change of pin, channel or source: there is a route, and the hook takes it."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.core.results import Level
from wavegate.core.text import listing
from wavegate.gitops.catalogs import hook_needs
from wavegate.gitops.catalogs.hook_needs import Passage
from wavegate.gitops.catalogs.model import Package
from wavegate.gitops.catalogs.neighbours import Neighbour, dependency_doubts, unwanted_offer
from wavegate.gitops.catalogs.operators import Approver, Operator
from wavegate.gitops.catalogs.route import why_no_route
from wavegate.gitops.lint.findings import Finding, error, warning
from wavegate.gitops.lint.pins import standing
from wavegate.gitops.model.manifests import Manifest, Place
from wavegate.rules.versions import release_of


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
        yield from _plan_left_behind(move)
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


def _plan_left_behind(move: Move) -> Iterator[Finding]:
    pending = hook_needs.offers(move.old_package, move.old.channel, move.old.pin)
    offered = move.package.graph(move.new.channel).successors(move.new.pin)
    if pending and (pending[:1] != offered[:1] or move.old.source != move.new.source):
        for approver in (each for each in move.new.approvers if not each.reach.replan):
            message = (
                f"OLM keeps its pending plan for {pending[0]}, which will be in the way of the next pin; for "
                f"{approver.hook.job.title}, {hook_needs.advice(approver, ['replan'])}"
            )
            yield warning("pending-plan", move.place, message)


def _upgrade(move: Move) -> Iterator[Finding]:
    start, pin, title = move.old.pin, move.new.pin, move.new.subscription.title
    graph = move.package.graph(move.new.channel)
    before = (move.old_package.versions.get(start) if move.old_package else None) or graph.version_of(start)
    is_lower = before is not None and release_of(move.package.versions[pin]) < release_of(before)
    if is_lower and not graph.is_ahead(start, pin):
        message = f"{title} goes back from {start} to {pin}, which OLM cannot do; restore the pin, or reinstall"
        yield error("downgrade", move.place, message)
        return
    if not (hops := graph.route(start, pin).hops):
        yield error("no-route", move.place, f"{title}: {why_no_route(move.package, move.new.channel, start, pin)}")
        return

    found: list[Finding] = []
    for approver in move.new.approvers:
        if passage := hook_needs.passage(graph, start, pin, approver.reach):
            hops = passage.hops
            found += _hook(move, approver, passage)
        else:
            message = f"no hook goes from {start} to {pin} in one sync; pin each in turn: {listing(hops, limit=99)}"
            found.append(error("hook-cannot-reach", move.place, message))
    if not move.new.approvers:
        why = "its hook's settings cannot be told" if move.new.unclear_hooks else "no hook of its root approves it"
        found.append(warning("not-checked", move.place, f"{title}: {why}, so only the route was checked"))
    for each in hops[:-1]:
        found += standing.install_mode(move.new, move.package, each, move.group)
    for doubt in dependency_doubts(move.package, start, hops, move.neighbours):
        found.append(warning("dependency", move.place, f"OLM may not take this route: {doubt}"))

    shown = [f"{each} (deprecated)" if each in move.package.release_deprecations else each for each in hops]
    major = "; a new major version" if hook_needs.crosses_major(graph, [start, *hops]) else ""
    yield Finding("route", Level.PASS, move.place, f"{title}: {' -> '.join([start, *shown])}{_in_channel(move)}{major}")
    yield from found


def _hook(move: Move, approver: Approver, passage: Passage) -> Iterator[Finding]:
    start, pin, job = move.old.pin, move.new.pin, approver.hook.job.title
    graph = move.package.graph(move.new.channel)
    reasons = {}
    if "step" in passage.added:
        reasons["step"] = f"it takes {len(passage.hops)} hops"
    if "steer" in passage.added:
        pairs = zip([start, *passage.hops], passage.hops, strict=False)
        offer = next(graph.successors(one)[0] for one, following in pairs if graph.successors(one)[0] != following)
        reasons["steer"] = f"OLM would offer {offer} instead"
    for setting, what in hook_needs.stops(approver, move.package, move.new.channel, start, passage.hops).items():
        reasons[setting] = f"it stops at {what}"

    pending = hook_needs.offers(move.old_package, move.old.channel, start)
    stale = hook_needs.plans_in_the_way(pending or [], move.package, move.new.channel, pin, passage.reach)
    if move.old.source != move.new.source and not passage.reach.replan:
        # A plan from another catalog is refused, whatever it holds.
        stale = pending or []
    if move.switches and pending and pending[0] in stale:
        reasons["replan"] = f"OLM keeps the plan for {pending[0]} that is pending from before the change"
    elif stale or (pending is None and not passage.reach.replan):
        message = (
            f"{job} is refused if a plan for {listing(stale, limit=3) or 'another version'} is still pending, as OLM "
            f"does not replace one; see wavegate pending, or {hook_needs.advice(approver, ['replan'])}"
        )
        yield warning("pending-plan", move.place, message)

    if reasons:
        why = ", and ".join(dict.fromkeys(reasons.values()))
        message = f"{job} cannot go from {start} to {pin}: {why}; {hook_needs.advice(approver, reasons)}"
        yield error("hook-cannot-reach", move.place, message)
    if not passage.reach.steer:
        yield from _shared_plan(move, approver, passage)


def _shared_plan(move: Move, approver: Approver, passage: Passage) -> Iterator[Finding]:
    fix = hook_needs.advice(approver, ["steer"])
    for neighbour in (each for each in move.neighbours if each.operator.is_manual):
        other = neighbour.operator
        shares = f"{move.new.pin} shares each plan with {other.subscription.title}"
        if neighbour.package is None or not other.pin:
            message = f"{shares}, which was not checked; if that has an upgrade on offer, {fix}"
            yield warning("shared-plan", move.place, message)
        elif offer := unwanted_offer(neighbour, len(passage.hops), steps=passage.reach.steps):
            message = f"{shares}, for which OLM offers {offer}, not its pin; move that pin too, or {fix}"
            if other.build is move.new.build:
                yield error("shared-plan", move.place, message)
            else:
                yield warning("shared-plan", move.place, f"if both roots go to one cluster, {message}")
