"""Whether a CSV that has been approved, or already exists, is running."""

from wavegate.core.text import listing
from wavegate.rules.severities import Rule, Severity, summarised
from wavegate.steps.approve.decision import frozen, health, remedies
from wavegate.steps.approve.decision.findings import Answer, Finding, Situation, refuse, refuse_if_it_lasts, wait
from wavegate.steps.approve.decision.plan_checks import deprecations
from wavegate.steps.approve.decision.snapshot import Bundle, Csv, Plan, Snapshot, Subscription, dependencies

_HANDOVER_SECONDS = 2.0
"""Deleting the old CSV can take the new one through Failed and back within a second."""

_FAULTS_OF_THE_BUNDLE = frozenset({"InvalidInstallModes", "InvalidInstallStrategy", "InvalidWebhookDescription"})
_NEEDS_A_PERSON = frozenset(
    {
        "CannotModifyStaticOperatorGroupProvidedAPIs",
        "InterOperatorGroupOwnerConflict",
        "NoOperatorGroup",
        "OperatorConditionNotUpgradeable",
        "OwnerConflict",
        "TooManyOperatorGroups",
        "UnsupportedOperatorGroup",
    }
)


def arrival(situation: Situation, subscription: Subscription, target: str) -> Finding:
    """Done, or what is still missing, for a target that needs no more approving."""
    snapshot = situation.snapshot
    # OLM fails the CSV for this, but only some time after a sync has added the second group.
    if problem := frozen.operator_group_problem(snapshot):
        return problem
    if leaving := other_version_arriving(situation, subscription, target):
        return leaving
    named = target in (subscription.current_csv, subscription.installed_csv)
    if not named and target in snapshot.csvs and not snapshot.plan_installing(target):
        return frozen.unclaimed(snapshot, snapshot.csvs[target])
    if finding := obstacle(situation, subscription, target):
        return finding
    if subscription.installed_csv != target:
        return wait(f"{target} is installed, but the Subscription does not name it as its installedCSV yet")

    warnings = [*_catalog_warnings(snapshot, subscription, target)]
    if snapshot.request.severities[Rule.DEPRECATED] is not Severity.OFF:
        warnings[:0] = (each.message for each in summarised(deprecations.in_conditions(subscription)))
    if not snapshot.sees_csvs:
        return Finding(Answer.DONE, f"{target} is installed", warnings=(unverified(snapshot), *warnings))
    if plan := _troubled_plan(snapshot, target):
        warnings.append(f"{target} runs, but its InstallPlan {plan.name} did not complete: {plan.error or plan.phase}")
    offer = subscription.current_csv
    resting = f"; {offer} is on offer and stays unapproved" if offer and offer != target else ""
    # The right to list pods is optional, and the lack of it must not fail every strict run.
    advisories = (health.pods_unchecked(snapshot),) if _has_unseen_pods(snapshot, snapshot.csvs[target]) else ()
    return Finding(Answer.DONE, f"{target} is running{resting}", warnings=tuple(warnings), advisories=advisories)


def other_version_arriving(situation: Situation, subscription: Subscription, target: str) -> Finding | None:
    """A step toward the pin, or a plan that someone else approved, has to finish before anything else is judged."""
    snapshot, offer, installed = situation.snapshot, subscription.current_csv, subscription.installed_csv
    if offer not in ("", target, installed) and snapshot.is_past_approval(subscription, offer):
        return obstacle(situation, subscription, offer) or wait(f"waiting for OLM to record {offer} as installed")
    return step_starting(situation, subscription) if installed == offer != target else None


def step_starting(situation: Situation, subscription: Subscription) -> Finding | None:
    snapshot, installed = situation.snapshot, subscription.installed_csv
    return step_obstacle(situation, subscription) if installed in snapshot.csvs and snapshot.is_hop(installed) else None


def step_obstacle(situation: Situation, subscription: Subscription) -> Finding | None:
    """Say what keeps the installed version, which is a step toward the pin, from counting as running."""
    snapshot, name = situation.snapshot, subscription.installed_csv
    finding = obstacle(situation, subscription, name)
    if finding and not finding.fix and subscription.manual and health.is_broken(snapshot, snapshot.csvs[name]):
        go_on = f"pin the next and {snapshot.request.wording.advise('step', 'false')} for one sync"
        skip = remedies.reinstall(snapshot, subscription)
        return finding._replace(fix=f"fix that intermediate version; or {go_on}; or, to skip it, {skip}")
    return finding


def obstacle(situation: Situation, subscription: Subscription, csv_name: str) -> Finding | None:
    """What keeps this CSV, or a dependency installed with it, from counting as running."""
    snapshot = situation.snapshot
    names = [csv_name, *_installed_with(snapshot, csv_name)]
    all_exist = all(name in snapshot.csvs for name in names)
    if finding := _plan_obstacle(situation, subscription, csv_name, all_exist=all_exist):
        return finding
    if not snapshot.sees_csvs:
        return None
    # Dependencies first: they are often why the operator itself is Pending.
    findings = [finding for name in reversed(names) if (finding := _csv_obstacle(snapshot, name))]
    if findings:
        return min(findings, key=lambda finding: (finding.answer is not Answer.REFUSE, not finding.cause))
    return _not_yet_steady(situation, [snapshot.csvs[name] for name in names])


def _not_yet_steady(situation: Situation, csvs: list[Csv]) -> Finding | None:
    """With no readiness probe, a CSV is Succeeded between its container's crashes. The first CSV is the operator's."""
    snapshot, memory, timers = situation.snapshot, situation.memory, situation.timers
    name = csvs[0].name
    # Every timer is asked, so that they all run at once.
    young = [
        pod
        for csv in csvs
        for pod in snapshot.pods_of(csv)
        if pod.up_since is not None
        and not timers.lasted(
            f"pod {pod.name} up since {pod.up_since}",
            health.uptime_needed(snapshot, pod),
            head_start=health.uptime(snapshot, pod),
        )
    ]
    replaced = any(csv.name in memory.replacements for csv in csvs)
    hold = _HANDOVER_SECONDS if replaced else 0.0
    for csv in csvs:
        is_new = csv.name in memory.started or csv.name in memory.approved
        if is_new and (snapshot.pods_of(csv) or _has_unseen_pods(snapshot, csv)):
            hold = max(hold, snapshot.request.steady)
    if timers.reached(max(memory.succeeded_since[csv.name] for csv in csvs) + hold) and not young:
        return None
    if restarted := [pod for pod in young if pod.restarts]:
        return wait(f"{name} is not steady: {health.describe_crash(restarted[0])}")
    return wait(f"{name} has {'replaced its predecessor' if replaced else 'started'}; making sure that it stays up")


def _has_unseen_pods(snapshot: Snapshot, csv: Csv) -> bool:
    return "pods" in snapshot.unreadable and bool(csv.deployments)


def failed_plan(snapshot: Snapshot, subscription: Subscription, csv_name: str) -> Finding | None:
    plan = _troubled_plan(snapshot, csv_name)
    # A failure from before the Subscription was made again is no longer OLM's answer.
    if plan is None or plan.phase != "Failed":
        return None
    if not (subscription.current_csv or subscription.installed_csv):
        return None
    return refuse(
        f"InstallPlan {plan.name} for {csv_name} failed: {plan.error or 'OLM gave no reason'}",
        remedies.retry_failed_plan(snapshot, subscription, plan, csv_name),
    )


def unverified(snapshot: Snapshot) -> str:
    return f"whether the operator runs was not checked: {snapshot.unreadable['csvs']}"


def _plan_obstacle(
    situation: Situation, subscription: Subscription, csv_name: str, *, all_exist: bool
) -> Finding | None:
    snapshot = situation.snapshot
    csv = snapshot.csvs.get(csv_name)
    # Once a CSV is past Pending, an old plan's trouble is history, unless it is this run's doing or left a gap.
    if csv and all_exist and csv.phase not in ("", "Pending") and csv_name not in situation.memory.approved:
        return None
    if failed := failed_plan(snapshot, subscription, csv_name):
        return failed
    if (plan := _troubled_plan(snapshot, csv_name)) and plan.under_way:
        return frozen.operator_group_problem(snapshot) or wait(f"InstallPlan {plan.name} is stuck: {plan.error}")
    if csv is None and (plan := snapshot.plan_installing(csv_name)):
        if not plan.phase:
            # What approving too early leaves behind. OLM will never carry it out.
            problem = f"InstallPlan {plan.name} is approved, but has no status"
            return refuse_if_it_lasts(f"{plan.name} empty", problem, remedies.refresh_plan(snapshot, plan.name))
        return wait(f"InstallPlan {plan.name} is installing {csv_name}")
    return None


def _troubled_plan(snapshot: Snapshot, csv_name: str) -> Plan | None:
    """The last plan that OLM tried for this CSV, if it failed or is failing."""
    tried = (plan for plan in snapshot.plans_holding(csv_name) if plan.approved or plan.phase == "Failed")
    plan = next(tried, None)
    return plan if plan and (plan.phase == "Failed" or (plan.under_way and plan.error)) else None


def _csv_obstacle(snapshot: Snapshot, name: str) -> Finding | None:
    csv = snapshot.csvs.get(name)
    if csv is None:
        return wait(f"CSV {name} does not exist")
    predecessor = snapshot.csvs.get(csv.bundle.replaces)
    if csv.succeeded:
        if down := [pod for pod in snapshot.pods_of(csv) if pod.down]:
            return wait(f"CSV {name} is Succeeded, but {health.describe_crash(down[0])}")
        trouble = health.pod_trouble(snapshot, csv)
        if trouble and all(pod.up_since is None for pod in snapshot.pods_of(csv)):
            return wait(f"CSV {name} is Succeeded, but {trouble}")
        return wait(f"CSV {name} is Succeeded, but {predecessor.name} is not gone yet") if predecessor else None

    state = health.describe(snapshot, csv)
    if csv.reason == "InstallComponentFailedNoRetry":
        return refuse(state, f"OLM will not try again: fix the cause, then {remedies.reinstall_csv(snapshot, csv)}")
    final = csv.reason in _FAULTS_OF_THE_BUNDLE or csv.cluster_too_old
    if final or csv.reason in _NEEDS_A_PERSON:
        return refuse_if_it_lasts(f"{name} {csv.reason}", state, "OLM cannot fix this by itself", final=final)
    if csv.phase == "Pending" and predecessor and predecessor.phase not in ("Succeeded", "Replacing", "Deleting"):
        return refuse_if_it_lasts(
            f"{name} behind {predecessor.name}",
            f"CSV {name} stays Pending because the one it replaces cannot hand over: "
            + health.describe(snapshot, predecessor),
            remedies.delete_predecessors(snapshot, csv),
        )
    return wait(state)


def _installed_with(snapshot: Snapshot, csv_name: str) -> list[str]:
    """Dependencies that came in the CSV's plan. OLM keeps five plans, so its generated Subscriptions count too."""
    if (csv := snapshot.csvs.get(csv_name)) is None:
        return []
    plans = [plan for plan in snapshot.plans_holding(csv_name) if plan.approved]
    planned = {name: bundle for plan in plans for name, bundle in plan.bundles.items()}
    if not (csv.bundle.requires or planned.get(csv_name, csv.bundle).requires):
        return []
    packages = {bundle.package for bundle in planned.values()}
    packages |= {each.package for each in snapshot.subscriptions.values() if each.generated}
    packages -= {"", csv.bundle.package}
    replaced = {each.bundle.replaces for each in snapshot.csvs.values()}
    candidates = [
        planned.get(name, each.bundle)
        for name, each in snapshot.csvs.items()
        if (name in planned or each.bundle.package in packages) and name not in replaced
    ]
    # A complete plan created all of its CSVs, so one that is absent now was upgraded, or removed with its Subscription.
    present = {each.bundle.package for each in snapshot.csvs.values()}
    awaited = [bundle for plan in plans if plan.phase != "Complete" for bundle in plan.bundles.values()]
    awaited += [
        Bundle(each.current_csv or each.pin, each.package, provides=frozenset({each.package}))
        for each in snapshot.subscriptions.values()
        if each.generated
    ]
    candidates += [each for each in awaited if each.name not in snapshot.csvs and each.package not in present]
    return [
        name for name in dependencies([csv.bundle, planned.get(csv_name, csv.bundle)], candidates) if name != csv_name
    ]


def _catalog_warnings(snapshot: Snapshot, subscription: Subscription, target: str) -> list[str]:
    channel = snapshot.channel_of(subscription)
    if not channel.unknown and channel.lacks(target):
        return [f"{target} has left its channel, so a fresh install would fail; on offer: {listing(channel.versions)}"]
    failure = subscription.conditions.get("ResolutionFailed")
    # Other resolution failures come and go during a healthy upgrade.
    if failure and "no operators found" in failure.message:
        return [f"{target} is installed, but OLM cannot resolve the namespace: {failure.message}"]
    return []
