"""The last checks on an acceptable plan: is now the time, and what should the user know?"""

from wavegate.core.text import listing
from wavegate.steps.approve.decision import diagnosis, ordering, readiness
from wavegate.steps.approve.decision.findings import (
    Answer,
    Approval,
    Finding,
    Situation,
    refuse,
    refuse_if_it_lasts,
    wait,
)
from wavegate.steps.approve.decision.snapshot import Csv, Snapshot, Subscription


def before_approving(situation: Situation, approval: Approval) -> Finding:
    snapshot, plan = situation.snapshot, approval.plan
    if problem := diagnosis.operator_group_problem(snapshot):
        return problem
    outcomes: list[Finding | str | None] = []
    if why := snapshot.unreadable.get("operator_groups"):
        outcomes.append(f"the OperatorGroup was not checked: {why}")
    if not snapshot.sees_csvs:
        outcomes.append(readiness.unverified(snapshot))
    for bundle in plan.bundles.values():
        if busy := snapshot.plan_installing(bundle.name):
            outcomes.append(
                wait(f"InstallPlan {plan.name} must wait for {busy.name}, which is installing {bundle.name}")
            )
        for owner in snapshot.owners_of(bundle):
            outcomes += readiness.deprecations(owner)
            if owner.installed_csv and owner.installed_csv != bundle.name:
                outcomes += [
                    _major_change(snapshot, owner, bundle.name),
                    _predecessor_health(situation, owner),
                    _upgradeable(snapshot, owner),
                ]

    if holds := [outcome for outcome in outcomes if isinstance(outcome, Finding)]:
        return next((hold for hold in holds if hold.answer is Answer.REFUSE), holds[0])
    return Finding(
        Answer.APPROVE,
        f"approving InstallPlan {plan.name} for {listing(plan.bundles)}",
        warnings=tuple(dict.fromkeys(outcome for outcome in outcomes if isinstance(outcome, str))),
        approval=approval,
    )


def _major_change(snapshot: Snapshot, owner: Subscription, csv_name: str) -> Finding | str | None:
    installed = owner.installed_csv
    refusing = snapshot.request.major == "refuse"
    # Look ahead to the pin, rather than take a few steps and then refuse halfway.
    destination = owner.pin if refusing and owner.manual and owner.pin else csv_name
    same = ordering.same_major(snapshot, owner, installed, destination)
    if same is None:
        problem = f"the major version was not checked: the version of {installed} or {destination} is unknown"
    elif not same:
        problem = f"{installed} to {destination} changes the major version"
    else:
        return None
    return refuse(problem, "read the release notes, then run once with --major=warn") if refusing else problem


def _predecessor_health(situation: Situation, owner: Subscription) -> Finding | str | None:
    snapshot, name = situation.snapshot, owner.installed_csv
    if (csv := snapshot.csvs.get(name)) is None:
        return None
    if snapshot.is_hop(name) or name in situation.memory.approved:
        return readiness.obstacle(situation, owner, name)
    if csv.succeeded:
        return None
    if csv.phase == "Failed" or _is_stuck(situation, csv):
        return f"the installed {readiness.state_of(csv)}; upgrading anyway, as that may be the cure"
    return wait(f"the installed {readiness.state_of(csv)}; letting it finish before the upgrade")


def _is_stuck(situation: Situation, csv: Csv) -> bool:
    snapshot = situation.snapshot
    if csv.phase_since is not None and snapshot.taken_at - csv.phase_since >= snapshot.request.grace:
        return True
    return situation.timers.lasted(f"{csv.name} not running", snapshot.request.grace)


def _upgradeable(snapshot: Snapshot, owner: Subscription) -> Finding | str | None:
    """OLM would apply the new CRDs all the same, and hold back only the new CSV."""
    if why := snapshot.unreadable.get("not_upgradeable"):
        return f"the installed operator's Upgradeable condition was not checked: {why}"
    if (reason := snapshot.not_upgradeable.get(owner.installed_csv)) is None:
        return None
    return refuse_if_it_lasts(
        f"{owner.installed_csv} not upgradeable",
        f"{owner.installed_csv} says it is not Upgradeable: {reason}",
        "do what the operator asks, then sync again",
    )
