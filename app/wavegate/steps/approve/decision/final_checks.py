"""The last checks on an acceptable plan: is now the time, and what should the user know?"""

from wavegate.core.text import listing
from wavegate.rules.severities import Concern, Lasts, Rule, Severity, way_out
from wavegate.steps.approve.decision import frozen, health, ordering, plan_checks, readiness
from wavegate.steps.approve.decision.findings import (
    Answer,
    Approval,
    Finding,
    Situation,
    refuse,
    refuse_if_it_lasts,
    wait,
)
from wavegate.steps.approve.decision.snapshot import Csv, Plan, Snapshot, Subscription


def before_approving(situation: Situation, approval: Approval) -> Finding:
    snapshot, plan = situation.snapshot, approval.plan
    if problem := frozen.operator_group_problem(snapshot):
        return problem
    if plan.unpacking:
        return wait(f"InstallPlan {plan.name} cannot be inspected yet")
    outcomes: list[Finding | str | None] = []
    if why := snapshot.unreadable.get("operator_groups"):
        outcomes.append(_unchecked(snapshot, f"the OperatorGroup was not checked: {why}"))
    if not snapshot.sees_csvs:
        outcomes.append(readiness.unverified(snapshot))
    for bundle in plan.bundles.values():
        if busy := snapshot.plan_installing(bundle.name):
            outcomes.append(
                wait(f"InstallPlan {plan.name} must wait for {busy.name}, which is installing {bundle.name}")
            )
        for owner in snapshot.owners_of(bundle):
            if owner.installed_csv and owner.installed_csv != bundle.name:
                outcomes += [
                    _major_change(snapshot, owner, bundle.name),
                    _predecessor_health(situation, owner),
                    _upgradeable_unknown(snapshot),
                ]
    found = plan_checks.concerns_about(snapshot, plan)
    refusing = [each for each in found if snapshot.request.severities[each.rule] is Severity.REFUSE]
    outcomes.append(_objection(snapshot, plan, refusing))
    outcomes += [each.message for each in found if each.rule is not Rule.NOT_CHECKED]

    if holds := [outcome for outcome in outcomes if isinstance(outcome, Finding)]:
        return next((hold for hold in holds if hold.answer is Answer.REFUSE), holds[0])
    return Finding(
        Answer.APPROVE,
        f"approving InstallPlan {plan.name} for {listing(plan.bundles)}",
        warnings=tuple(dict.fromkeys(outcome for outcome in outcomes if isinstance(outcome, str))),
        approval=approval,
        # Inspection takes roles that are optional, and the lack of them must not fail every strict run.
        advisories=tuple(each.message for each in found if each.rule is Rule.NOT_CHECKED),
    )


def _objection(snapshot: Snapshot, plan: Plan, refusing: list[Concern]) -> Finding | None:
    if not refusing:
        return None
    lasting = [each for each in refusing if each.lasts is Lasts.FOR_GOOD]
    first = (lasting or refusing)[0]
    others = [each.message for each in refusing if each is not first]
    message = f"InstallPlan {plan.name} is not safe to approve: {first.message}"
    fix = way_out(first, snapshot.request.wording) + (f"; also: {listing(others, limit=3)}" if others else "")
    if lasting:
        return refuse(message, fix)
    final = first.lasts is Lasts.UNLESS_THE_SYNC_ENDS_IT
    return refuse_if_it_lasts(f"{first.rule} {first.subject}", message, fix, final=final)


def _unchecked(snapshot: Snapshot, problem: str) -> Finding | str | None:
    problem += f" [{Rule.NOT_CHECKED}]"
    severity = snapshot.request.severities[Rule.NOT_CHECKED]
    if severity is Severity.REFUSE:
        return refuse(problem)
    return problem if severity is Severity.WARN else None


def _major_change(snapshot: Snapshot, owner: Subscription, csv_name: str) -> Finding | str | None:
    refusing = snapshot.request.major == "refuse"
    # Look ahead to the pin, rather than take a few steps and then refuse halfway.
    destination = owner.pin if refusing and owner.binding_pin else csv_name
    if not (problem := ordering.major_change(snapshot, owner, destination)):
        return None
    if not refusing:
        return problem
    return refuse(
        problem, f"read the release notes, then {snapshot.request.wording.advise('major', 'warn')} for one run"
    )


def _predecessor_health(situation: Situation, owner: Subscription) -> Finding | str | None:
    snapshot, name = situation.snapshot, owner.installed_csv
    if (csv := snapshot.csvs.get(name)) is None:
        return None
    if snapshot.is_hop(name) or name in situation.memory.approved:
        return readiness.step_obstacle(situation, owner)
    if health.is_running(snapshot, csv):
        return None
    if csv.phase == "Failed" or health.crashing_pod(snapshot, csv) or _is_stuck(situation, csv):
        return f"the installed {health.describe(snapshot, csv)}; upgrading anyway, as that may be the cure"
    return wait(f"the installed {health.state_of(csv)}; letting it finish before the upgrade")


def _is_stuck(situation: Situation, csv: Csv) -> bool:
    snapshot = situation.snapshot
    if csv.phase_since is not None and snapshot.taken_at - csv.phase_since >= snapshot.request.grace:
        return True
    return situation.timers.lasted(f"{csv.name} not running", snapshot.request.grace)


def _upgradeable_unknown(snapshot: Snapshot) -> Finding | str | None:
    why = snapshot.unreadable.get("not_upgradeable")
    if not why or snapshot.request.severities[Rule.UPGRADEABLE] is Severity.OFF:
        return None
    return _unchecked(snapshot, f"the installed operator's Upgradeable condition was not checked: {why}")
