"""What one run has seen so far: the only state, and it dies with the process."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from wavegate.steps.approve.decision.snapshot import EMPTY, Plan, Snapshot, Subscription

Hop = tuple[str, str, str]
"""A Subscription, its installed CSV and its pin."""


def hop_of(subscription: Subscription) -> Hop:
    return subscription.name, subscription.installed_csv, subscription.pin


class Memory(NamedTuple):
    started_at: float
    """When Argo CD created the Job, or else when the run began."""
    first_pins: Mapping[str, tuple[str, str, bool]] | None = None
    """The uid, pin and approval mode of each Subscription at the first look."""
    first_plans: frozenset[str] | None = None
    """The plans that were there once git's Subscriptions had arrived. Before that, plans are not even read."""
    updated: frozenset[str] = frozenset()
    """Subscriptions that appeared, or whose pin changed, since then."""
    replacements: frozenset[str] = frozenset()
    """CSVs whose predecessor was seen."""
    started: frozenset[str] = frozenset()
    """CSVs that were seen before they succeeded."""
    succeeded_since: Mapping[str, float] = EMPTY
    """For each CSV that is Succeeded and whose predecessor is gone, since when that has been seen without a break."""
    approved: frozenset[str] = frozenset()
    """CSVs in the plans that this run approved."""
    rehearsed: Mapping[str, str] = EMPTY
    """In a dry run, the plan that would have been approved, by the name of each CSV in it."""
    replans: Mapping[Hop, int] = MappingProxyType({})
    """How many plans this run has deleted."""
    rounds: Mapping[Hop, int] = MappingProxyType({})
    """How many constraints it has created."""
    failed_choices: Mapping[Hop, int] = MappingProxyType({})
    """For how many choices of steps OLM could make no plan."""
    unaided_offers: Mapping[Hop, str] = MappingProxyType({})
    """The last offer, if any, of each hop that has been seen with no constraint."""
    between_constraints: str = ""
    """The Subscription whose constraint this run has just lifted, to replace it."""
    refusals: Mapping[Hop, str] = MappingProxyType({})
    """Those that were reached under a constraint. A neighbour that comes to its pin can open a route, and ends them."""
    at_their_pins: frozenset[str] = frozenset()
    wakes: int = 0
    """Since the last approval."""
    timers: Mapping[str, float] = EMPTY
    paused_at: float | None = None

    def rehearsing(self, plan: Plan) -> "Memory":
        return self._replace(rehearsed={**self.rehearsed, **dict.fromkeys(plan.bundles, plan.name)})

    def seeing(self, snapshot: Snapshot, now: float) -> "Memory":
        subscriptions = snapshot.subscriptions.values()
        pins = {each.name: (each.uid, each.pin, each.manual) for each in subscriptions}
        first_pins = pins if self.first_pins is None else self.first_pins
        successors = {csv.name for csv in snapshot.csvs.values() if csv.bundle.replaces in snapshot.csvs}
        for each in subscriptions:
            if each.installed_csv in snapshot.csvs:
                successors |= {each.pin if each.manual else "", each.current_csv} - {each.installed_csv, ""}
        at_their_pins = {each.name for each in subscriptions if each.pin and each.installed_csv == each.pin}
        has_one_arrived = self.first_pins is not None and not at_their_pins <= self.at_their_pins
        offers = dict(self.unaided_offers)
        for each in subscriptions:
            if snapshot.constraint is None and not each.mark:
                offer = each.current_csv if each.current_csv != each.installed_csv else ""
                offers[hop_of(each)] = offer or offers.get(hop_of(each), "")
        return self._replace(
            first_pins=first_pins,
            unaided_offers=offers,
            refusals={} if has_one_arrived else self.refusals,
            at_their_pins=self.at_their_pins | at_their_pins,
            updated=self.updated | {name for name, pin in pins.items() if first_pins.get(name) != pin},
            replacements=self.replacements | successors,
            started=self.started | {csv.name for csv in snapshot.csvs.values() if not csv.succeeded},
            succeeded_since={
                csv.name: self.succeeded_since.get(csv.name, now)
                for csv in snapshot.csvs.values()
                if csv.succeeded and csv.bundle.replaces not in snapshot.csvs
            },
        )


class Timers:
    """Collects the timers of one decision. A timer that is not asked about is forgotten, and so starts again."""

    def __init__(self, memory: Memory, now: float, *, paused: bool) -> None:
        self._earlier = memory.timers
        self._now = now
        self._pause = 0.0 if memory.paused_at is None else now - memory.paused_at
        self.paused_at = now if paused else None
        self.running: dict[str, float] = {}
        self.wake_at = math.inf

    def reached(self, moment: float) -> bool:
        if self._now < moment:
            self.wake_at = min(self.wake_at, moment)
        return self._now >= moment

    def lasted(self, state: str, seconds: float, *, head_start: float = 0.0) -> bool:
        """Whether `state` has been asked about in every decision of the last `seconds`, less its head start."""
        self.running[state] = self._earlier.get(state, self._now - head_start)
        return self.reached(self.running[state] + seconds)

    def outlasted_grace(self, cause: str, seconds: float) -> bool:
        """As `lasted`, but time during which a bundle unpacks does not count."""
        self.running[cause] = self._earlier[cause] + self._pause if cause in self._earlier else self._now
        return self.paused_at is None and self.reached(self.running[cause] + seconds)
