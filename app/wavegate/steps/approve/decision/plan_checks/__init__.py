"""The table of checks that judge a plan by the snapshot alone. Those that read its manifests are in inspection/."""

from collections.abc import Callable, Iterable

from wavegate.rules.severities import Concern, Severity, summarised
from wavegate.steps.approve.decision.plan_checks import deprecations, install_mode, installed_elsewhere, upgradeable
from wavegate.steps.approve.decision.snapshot import Bundle, Inspection, Plan, Snapshot

CHECKS: tuple[Callable[[Snapshot, Plan, Bundle], Iterable[Concern]], ...] = (
    install_mode.check,
    installed_elsewhere.check,
    deprecations.check,
    upgradeable.check,
)


def concerns_about(snapshot: Snapshot, plan: Plan) -> list[Concern]:
    """Gather all that the rules which are turned on hold against the plan, the inspection's findings included."""
    found = list((snapshot.inspection_of(plan) or Inspection()).concerns)
    for bundle in plan.bundles.values():
        for check in CHECKS:
            found += check(snapshot, plan, bundle)
    severities = snapshot.request.severities
    return summarised(each for each in dict.fromkeys(found) if severities[each.rule] is not Severity.OFF)
