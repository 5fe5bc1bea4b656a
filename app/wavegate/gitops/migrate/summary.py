"""What `hook` and `migrate` say of their plans, and of what they left alone or could not read."""

from collections import Counter

from wavegate.config.settings import Settings
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops import finishing
from wavegate.gitops.migrate.placing import EditPlan, edits_in
from wavegate.gitops.model.files import is_within
from wavegate.gitops.model.manifests import Place
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report


def left_alone(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)


def carry_out(plans: dict[str, EditPlan], top: str, settings: Settings, report: Report, done: str, idle: str) -> None:
    """`plans` are by kustomization. `done` or `idle` starts the summary."""
    uses = "now uses" if finishing.will_write(settings) else "would use"
    results = [Result(Level.PASS, path, f"{uses} {plan.summary}") for path, plan in plans.items()]
    finishing.carry_out(edits_in(plans), top, settings, report, stops_at_a_warning=False, done=results)
    warnings = at_level(report.results, Level.WARN)
    counts = Counter(each.title.rpartition(": ")[2] for each in warnings)
    left = counts.pop("left alone", 0)
    others = "".join(f", {number} {what}" for what, number in counts.items())
    report.summaries.append(f"{done}, {left} left alone{others}" if report.results else idle)
    # Not left to the CLI, whose words would hide that files have been changed.
    report.stop_at_a_warning(warnings, report.summaries[-1])


def not_read(repository: Repository, scope: str) -> list[Result]:
    failures = [(each.failure.place, each.failure.cause) for each in repository.failed if each.failure]
    gaps = [each for each in dict.fromkeys([*failures, *repository.gaps]) if is_within(each[0].file, scope)]
    return [Result(Level.WARN, f"{place}: not read", what) for place, what in gaps]
