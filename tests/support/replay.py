"""Turns a recording of real OLM into the snapshots that a hook would have taken."""

import itertools

from tests.support.scenes import GRACE, Timeline, scene
from wavegate.steps.approve import constraint, parsing
from wavegate.steps.approve.decision.snapshot import CONSTRAINT

_PARSERS = {
    "Subscription": parsing.subscription,
    "InstallPlan": parsing.plan,
    "ClusterServiceVersion": lambda raw: None if raw["metadata"]["name"] == CONSTRAINT else parsing.csv(raw),
}
AS_SHIPPED = {"step": "checked", "steer": True}


def snapshots(events, **settings):
    """Yields (time, snapshot) after each event. Only a hook that steps or steers is shown the channels."""
    raws, parsed = {}, {}
    for event in events:
        raw = event["object"]
        kind, name = raw["kind"], raw["metadata"]["name"]
        raws[kind, name] = None if event["type"] == "DELETED" else raw
        if kind in _PARSERS:
            parsed[kind, name] = raws[kind, name] and _PARSERS[kind](raw)
            snapshot = scene(*parsed.values(), **settings)
            if ours := raws.get(("ClusterServiceVersion", CONSTRAINT)):
                snapshot = snapshot._replace(constraint=constraint.parse(ours))
            if snapshot.request.stepping or snapshot.request.steer:
                snapshot = snapshot._replace(channels=_channels(snapshot, raws))
            yield event["t"], snapshot


def _channels(snapshot, raws):
    listed = {name: raws.get(("PackageManifest", each.package)) for name, each in snapshot.subscriptions.items()}
    return {name: parsing.channel(raw, snapshot.subscriptions[name]) for name, raw in listed.items() if raw}


def replay(events, **settings):
    """Yields (time, snapshot, decision) after each event, and once more long after the last."""
    timeline = Timeline()
    for now, snapshot in snapshots(events, **settings):
        yield now, snapshot, timeline.at(now, snapshot)
    yield now + GRACE + 1, snapshot, timeline.at(now + GRACE + 1, snapshot)


def last_decision(events, **settings):
    *_, (_, _, last) = replay(events, **settings)
    return last


def approvals(events, **settings):
    """The CSVs of each plan that it would approve at some moment."""
    plans = [decision.approval.plan for _, _, decision in replay(events, **settings) if decision.approval]
    return [" ".join(plan.bundles) for plan in {plan.name: plan for plan in plans}.values()]


def before(moment, events):
    """The events up to the first for which `moment` holds."""
    earlier = list(itertools.takewhile(lambda event: not moment(event), events))
    assert len(earlier) < len(events), "the recording has no such moment"
    return earlier


def approval_of(csv_name):
    def holds(event):
        spec = event["object"].get("spec", {})
        return spec.get("approved") and csv_name in spec["clusterServiceVersionNames"]

    return holds


def a_deletion(event):
    return event["type"] == "DELETED" or "deletionTimestamp" in event["object"]["metadata"]
