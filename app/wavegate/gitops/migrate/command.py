"""Finds the approvers below a path, and migrates them kustomization by kustomization."""

import os

from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import counted
from wavegate.gitops import finishing, shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import placing, planning, summary, survey, trial
from wavegate.gitops.migrate.layout import Layout
from wavegate.gitops.migrate.planning import Replacement
from wavegate.gitops.migrate.summary import left_alone
from wavegate.gitops.model import failures, repository
from wavegate.gitops.model.files import canonical, checkout_of, is_within, kustomization_in, scope_of
from wavegate.gitops.model.index import Indexed
from wavegate.gitops.model.kustomizations import is_remote
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    if len(settings[migrate.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    [path] = settings[migrate.REPOSITORY]
    scope = scope_of(path)
    # The whole checkout is read, as an overlay elsewhere in it may patch a Job that is here.
    top = checkout_of(scope)
    with writing.recovered(top, report, will_write=finishing.will_write(settings)):
        _migrate(path, scope, top, settings, report)


def _migrate(path: str, scope: str, top: str, settings: Settings, report: Report) -> None:
    before = repository.read(top, also=trial.MAY_DEPEND_ON_AN_APPROVER)
    before.require_parsed(scope)
    layout = Layout(before)
    candidates = survey.candidates(layout, scope)
    # A repository with nothing to replace needs no component.
    goal = _goal(settings, top) if settings[migrate.COMPONENT] or candidates else Replacement("", "")
    policies = Indexed(each for build in before.builds for each in build.manifests if each.kind == "NetworkPolicy")

    plans, reasons = {}, {}
    for kustomization, own in before.builder.kustomizations(list(candidates)).items():
        try:
            if not is_within(kustomization, scope if os.path.isdir(scope) else top):
                raise EditError(f"{kustomization} lists it, and is outside {path}")
            plan = planning.plan(own, candidates[kustomization], layout, policies, goal)
            placing.check_writable(plan.edits, top)
            plans[kustomization] = plan
        except (EditError, UsageError) as reason:
            reasons[kustomization] = str(reason)
    outcome = trial.run(before, plans)
    reasons |= {each: f"with wavegate in its place, {why}" for each, why in outcome.refused.items()}
    plans = {each: plan for each, plan in plans.items() if each not in reasons}

    named = {one.place for found in candidates.values() for each in found for one in (each.job, *each.carried)}
    rest = survey.the_rest(before)
    report.results += [left_alone(at, why) for at, why in rest.items() if at not in named and is_within(at.file, scope)]
    for kustomization, approvers in ((each, found) for each, found in candidates.items() if each in reasons):
        together = f" (a kustomization's {len(approvers)} approvers go together)" if approvers[1:] else ""
        report.results += [left_alone(each.place, reasons[kustomization] + together) for each in approvers]
    report.results += [*summary.not_read(before, scope), *outcome.to_do]

    migrated = "migrated" if finishing.will_write(settings) else "--write would migrate"
    done = f"{migrated} {counted(len(plans), 'kustomization')}"
    summary.carry_out(plans, top, settings, report, done, "found no approver")


def _goal(settings: Settings, top: str) -> Replacement:
    component, image = settings[migrate.COMPONENT] or placing.init_folder_in(top), settings[migrate.IMAGE]
    if placing.is_init_folder(component):
        if image:
            log.warning(f"--image is not used, as {kustomization_in(component)} names the image")
        return Replacement(canonical(component), "", settings[migrate.OTHER_SCRIPTS])
    if step := failures.removal(component, component):
        raise UsageError(f"--component {component}: {step}")
    reference = os.path.realpath(component) if kustomization_in(component) else component
    is_usable = kustomization_in(component) or is_remote(component)
    if not is_usable or shipped.component_named_by(reference) != shipped.APPROVE:
        raise UsageError(
            f"--component {component}: not the folder that wavegate init wrote, nor kustomize/components/approve"
        )
    if not image:
        raise UsageError(f"{component} names no image; give one with --image, or name the folder that init wrote")
    return Replacement(component, image, settings[migrate.OTHER_SCRIPTS])
