"""States from which OLM does not move on by itself, each with the way out."""

from wavegate.core.text import listing
from wavegate.steps.approve.decision import health, remedies
from wavegate.steps.approve.decision.findings import Finding, refuse_if_it_lasts, wait
from wavegate.steps.approve.decision.snapshot import CONSTRAINT, Csv, Snapshot, Subscription


def is_frozen(snapshot: Snapshot) -> bool:
    """OLM stops resolving a namespace while every Subscription there has a plan pending."""
    return all(each.awaits_plan for each in snapshot.subscriptions.values())


def stays_frozen(snapshot: Snapshot, subscription: Subscription) -> bool:
    """Tell whether it is frozen, and no plan that is being installed or that a neighbour may approve will thaw it."""
    for each in snapshot.subscriptions.values():
        if snapshot.is_past_approval(each, each.current_csv):
            return False
        if each.plan_name != subscription.plan_name and each.manual and each.current_csv == each.pin:
            return False
    return is_frozen(snapshot)


def operator_group_problem(snapshot: Snapshot) -> Finding | None:
    """Counted directly, because with any number but one OLM stops and says nothing."""
    groups = snapshot.operator_groups
    if "operator_groups" in snapshot.unreadable or len(groups) == 1:
        return None
    if not groups:
        return refuse_if_it_lasts(
            "no OperatorGroup",
            f"namespace {snapshot.namespace} has no OperatorGroup",
            "add one, in the Subscription's sync wave or an earlier one",
        )
    return refuse_if_it_lasts(
        "several OperatorGroups",
        f"namespace {snapshot.namespace} has {len(groups)} OperatorGroups ({listing(groups)})",
        "OLM needs exactly one: delete the others",
        final=True,
    )


def served_from_elsewhere(snapshot: Snapshot, subscription: Subscription, target: str) -> Finding | None:
    """A copy holds the CSV's name, so OLM cannot create it, and takes the copy for the installed operator."""
    for copy in snapshot.copies:
        if copy.bundle.name in (target, subscription.installed_csv):
            return refuse_if_it_lasts(
                f"copy {copy.bundle.name}",
                f"{copy.bundle.name} already serves this namespace from namespace {copy.namespace}, "
                "and OLM cannot install it twice",
                f"remove this Subscription from git, or uninstall the operator in {copy.namespace}",
                final=True,
            )
    return None


def left_constraint(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    """For a run that does not steer, and so may not remove it."""
    if snapshot.steers or not (snapshot.constraint or subscription.blames_constraint):
        return None
    return refuse_if_it_lasts(
        "constraint",
        f"OLM is held back by CSV {CONSTRAINT}, with which a hook steers another upgrade",
        remedies.delete_constraint(snapshot, subscription),
    )


def lost_generated_plan(snapshot: Snapshot) -> Finding | None:
    lost = [
        each
        for _, each in sorted(snapshot.subscriptions.items())
        if each.generated_by and not each.plan_name and each.generated_by not in snapshot.plans
    ]
    if not lost:
        return None
    return refuse_if_it_lasts(
        f"lost plan {lost[0].name}",
        f"OLM has stopped resolving the namespace: generated Subscription {lost[0].name} "
        f"looks for InstallPlan {lost[0].generated_by}, which is gone",
        remedies.release_generated(snapshot, [each for each in lost if not each.installed_csv]),
        final=True,
    )


def dangling_reference(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    plan_name = subscription.plan_name
    if subscription.state != "UpgradePending" or not plan_name or plan_name in snapshot.plans:
        return None
    return refuse_if_it_lasts(
        f"dangling {plan_name}",
        f"it waits for InstallPlan {plan_name}, which no longer exists",
        remedies.refresh_plan(snapshot, plan_name),
        # OLM clears the reference only together with this condition.
        final="InstallPlanPending" not in subscription.conditions,
    )


def deleted_csv(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    installed = subscription.installed_csv
    if not installed or snapshot.has_csv(subscription, installed):
        return None
    plan = snapshot.plans.get(subscription.plan_name)
    remains = any(subscription in snapshot.owners_of(csv.bundle) for csv in snapshot.csvs.values())
    if plan and plan.approvable and not remains:
        fix = remedies.refresh_plan(snapshot, plan.name)
    else:
        fix = remedies.reinstall(snapshot, subscription)
    return refuse_if_it_lasts(
        "deleted CSV",
        f"its CSV {installed} was deleted, and OLM does not install it again",
        fix,
        final=stays_frozen(snapshot, subscription),
    )


def half_done_upgrade(snapshot: Snapshot, subscription: Subscription) -> Finding | None:
    """While an old CSV and its successor both exist, OLM can resolve nothing in the namespace."""
    unfinished = [
        csv
        for _, csv in sorted(snapshot.csvs.items())
        if csv.bundle.replaces in snapshot.csvs and not csv.succeeded and not snapshot.has_successor(csv.name)
    ]
    if not unfinished:
        return None
    csv = next((each for each in unfinished if each.name == subscription.installed_csv), unfinished[0])
    if csv.name == subscription.installed_csv:
        fix = remedies.reinstall(snapshot, subscription)
    elif health.is_starting_well(snapshot, csv):
        return wait(f"OLM plans nothing else until {csv.name} has started: {health.describe(snapshot, csv)}")
    else:
        fix = f"fix that operator, or {remedies.delete_predecessors(snapshot, csv)}"
    return refuse_if_it_lasts(
        f"half done {csv.name}",
        f"the upgrade from {csv.bundle.replaces} to {csv.name} is half done, "
        f"and OLM plans nothing else until it ends: {health.describe(snapshot, csv)}",
        fix,
        final=health.is_overdue(snapshot, csv),
    )


def is_orphan(snapshot: Snapshot, csv_name: str) -> bool:
    """OLM also calls a CSV unreferenced while it is being replaced, or is about to be claimed."""
    for each in snapshot.subscriptions.values():
        if csv_name in (each.current_csv, each.installed_csv):
            return False
        if each.generated and each.pin == csv_name and not each.current_csv:
            return False
    csv = snapshot.csvs.get(csv_name)
    if csv and csv.deleting:
        return False
    return not snapshot.has_successor(csv_name) and snapshot.plan_installing(csv_name) is None


def unclaimed(snapshot: Snapshot, csv: Csv) -> Finding:
    """For a CSV that no Subscription names."""
    if is_orphan(snapshot, csv.name):
        return orphan(snapshot, csv.name)
    if half_done := next(
        filter(None, (half_done_upgrade(snapshot, each) for each in snapshot.owners_of(csv.bundle))), None
    ):
        return half_done
    return refuse_if_it_lasts(f"unclaimed {csv.name}", f"{health.state_of(csv)}, and no Subscription names it yet")


def orphan(snapshot: Snapshot, csv_name: str) -> Finding:
    csv = snapshot.csvs.get(csv_name)
    owners = snapshot.owners_of(csv.bundle) if csv else []
    # An Automatic plan can create the CSV before the Subscription's status names it.
    just_planned = any(each.uid in plan.owner_uids for each in owners for plan in snapshot.plans_holding(csv_name))
    return refuse_if_it_lasts(
        f"orphan {csv_name}",
        f"CSV {csv_name} is an orphan: it exists, but no Subscription owns it, and OLM never adopts one",
        remedies.delete_orphan(snapshot, csv_name),
        final=bool(owners) and not just_planned,
    )
