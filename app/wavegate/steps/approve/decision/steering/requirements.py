"""What the constraint asks of OLM. It names only installed packages, as OLM would install any other."""

from wavegate.steps.approve.decision import ordering, stepping
from wavegate.steps.approve.decision.findings import Situation
from wavegate.steps.approve.decision.snapshot import Snapshot, Subscription
from wavegate.steps.approve.decision.steering.moves import Constrain, Requirement


def constraint_for(situation: Situation, subscription: Subscription) -> Constrain | None:
    """None if there is nothing to require, or the version of the pin is not known."""
    snapshot, requirements = situation.snapshot, []
    if subscription.installed_csv in snapshot.csvs:
        if not (versions := _versions_toward_pin(situation, subscription)):
            return None
        requirements.append(Requirement(subscription.package, versions))
    for _, each in sorted(snapshot.subscriptions.items()):
        if each.package != subscription.package and (versions := _versions_to_hold(snapshot, each)):
            requirements.append(Requirement(each.package, versions))
    if not requirements:
        return None
    return Constrain(subscription.name, subscription.installed_csv, subscription.pin, tuple(requirements))


def _versions_toward_pin(situation: Situation, subscription: Subscription) -> tuple[str, ...]:
    """Without the installed version, which would satisfy OLM as it is."""
    snapshot = situation.snapshot
    if not _version_of(snapshot, subscription, subscription.pin):
        return ()
    names = stepping.present_choice(situation, subscription)
    return tuple(filter(None, (_version_of(snapshot, subscription, name) for name in names)))


def _versions_to_hold(snapshot: Snapshot, neighbour: Subscription) -> tuple[str, ...]:
    """A neighbour stays where it is, or goes to its own pin. Empty for one that may go anywhere."""
    csv = snapshot.csvs.get(neighbour.installed_csv)
    is_free = not (neighbour.manual or neighbour.misspelt_approval) and snapshot.request.automatic_neighbours == "allow"
    if is_free or csv is None or not csv.bundle.version or csv.deleting or neighbour.deleting:
        return ()
    may_move = neighbour.manual and not ordering.is_pin_behind(snapshot, neighbour)
    pinned = _version_of(snapshot, neighbour, neighbour.pin) if may_move else ""
    return tuple(dict.fromkeys(filter(None, (csv.bundle.version, pinned))))


def _version_of(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> str:
    """As the catalog states it. A name is no guide here, as it cannot hold the plus sign of a rebuild."""
    stated = [snapshot.channel_of(subscription).versions.get(csv_name, "")]
    stated += [plan.bundles[csv_name].version for plan in snapshot.plans_holding(csv_name)]
    return next(filter(None, stated), "")
