"""Finds the approvers below a path, and migrates them kustomization by kustomization."""

import os
from collections.abc import Iterator

from wavegate.config.commands import offline
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.text import counted
from wavegate.gitops import finishing, shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.hooking import placing, trial
from wavegate.gitops.hooking.command import carry_out_plans, left_alone_at, not_read
from wavegate.gitops.hooking.placing import Layout
from wavegate.gitops.migrate import replacing
from wavegate.gitops.migrate.replacing import OldApprover, Replacement
from wavegate.gitops.model import failures, repository
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import canonical, checkout_of, is_within, kustomization_in, scope_of
from wavegate.gitops.model.hooks import root_of
from wavegate.gitops.model.kustomizations import is_remote
from wavegate.gitops.model.manifests import Indexed, Manifest, Place
from wavegate.gitops.model.repository import Repository
from wavegate.steps.context import Report

_PARTS = {"Job", "ServiceAccount", "Role", "RoleBinding"}
_BARE_KEYS = {"apiVersion", "kind", "resources"}


def run(settings: Settings, report: Report) -> None:
    if len(settings[offline.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    [path] = settings[offline.REPOSITORY]
    scope = scope_of(path)
    # The whole checkout is read, as an overlay elsewhere in it may patch a Job that is here.
    top = checkout_of(scope)
    with writing.recovered(top, report, will_write=finishing.will_write(settings)):
        _migrate(path, scope, top, settings, report)


def _migrate(path: str, scope: str, top: str, settings: Settings, report: Report) -> None:
    before = repository.read(top, also=trial.MAY_DEPEND_ON_AN_APPROVER)
    before.require_parsed(scope)
    layout = Layout(before)
    candidates = _candidates(layout, scope)
    # A repository with nothing to replace needs no component.
    replacement = _replacement(settings, top) if settings[offline.COMPONENT] or candidates else Replacement("", "")
    policies = Indexed(each for build in before.builds for each in build.manifests if each.kind == "NetworkPolicy")

    plans, reasons = {}, {}
    for kustomization, own in before.builder.kustomizations(list(candidates)).items():
        try:
            if not is_within(kustomization, scope if os.path.isdir(scope) else top):
                raise EditError(f"{kustomization} lists it, and is outside {path}")
            plan = replacing.plan(own, candidates[kustomization], layout, policies, replacement)
            placing.check_writable(plan.edits, top)
            plans[kustomization] = plan
        except (EditError, UsageError) as reason:
            reasons[kustomization] = str(reason)
    outcome = trial.run(before, plans)
    reasons |= {each: f"with wavegate in its place, {why}" for each, why in outcome.refused.items()}
    plans = {each: plan for each, plan in plans.items() if each not in reasons}

    named = {one.place for found in candidates.values() for each in found for one in (each.job, *each.carried)}
    rest = _the_rest(before)
    report.results += [
        left_alone_at(at, why) for at, why in rest.items() if at not in named and is_within(at.file, scope)
    ]
    for kustomization, approvers in ((each, found) for each, found in candidates.items() if each in reasons):
        together = f" (a kustomization's {len(approvers)} approvers go together)" if approvers[1:] else ""
        report.results += [left_alone_at(each.place, reasons[kustomization] + together) for each in approvers]
    report.results += [*not_read(before, scope), *outcome.to_do]

    migrated = "migrated" if finishing.will_write(settings) else "--write would migrate"
    done = f"{migrated} {counted(len(plans), 'kustomization')}"
    carry_out_plans(plans, top, settings, report, done, "found no approver")


def _replacement(settings: Settings, top: str) -> Replacement:
    component, image = settings[offline.COMPONENT] or placing.init_folder_in(top), settings[offline.MIGRATE_IMAGE]
    if placing.is_init_folder(component):
        if image:
            log.warning(f"--image is not used, as {kustomization_in(component)} names the image")
        return Replacement(canonical(component), "", settings[offline.OTHER_SCRIPTS])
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
    return Replacement(component, image, settings[offline.OTHER_SCRIPTS])


def _candidates(layout: Layout, scope: str) -> dict[str, list[OldApprover]]:
    """Give the approvers by the kustomization in which each would be replaced."""
    found: dict[str, dict[Place, OldApprover]] = {}
    for root in layout.repository.builds:
        for job in (each.job for each in root_of(root).approvers if each.job and root.kustomizations):
            for path, old in _uses_of(job, root, layout):
                if is_within(old.place.file, scope):
                    found.setdefault(path, {})[old.place] = old
    return {path: list(found[path].values()) for path in sorted(found)}


def _uses_of(job: Manifest, root: Build, layout: Layout) -> Iterator[tuple[str, OldApprover]]:
    if job.source is None:
        carried = tuple(each for each in root.manifests if each.place == job.place)
        remote = [
            one for each in root.kustomizations for one in each.included if one.is_remote and one.place == job.place
        ]
        if remote and _is_one_approver(carried):
            yield job.place.file, OldApprover(job, remote[0], carried)
        return
    waiting = [(each, OldApprover(job.source)) for each in layout.listers(job.place.file)]
    for path, old in waiting:
        if (carried := _if_bare(path, layout)) and (listers := layout.listers(path)):
            references = (one for each in listers for one in layout.known[each].included if one.kustomization == path)
            waiting += [(each.place.file, OldApprover(job.source, each, carried)) for each in references]
        else:
            yield path, old


def _if_bare(path: str, layout: Layout) -> tuple[Manifest, ...]:
    """Give a kustomization's objects, if they are one approver and nothing else."""
    own = layout.known[path]
    references = [one for each in layout.known.reached_from(own) for one in each.included if not one.kustomization]
    # A Component may also change the objects of the kustomization that lists it.
    if any(each.is_remote for each in references) or (
        own.settings.get("kind") == "Component" and own.settings.keys() - _BARE_KEYS
    ):
        return ()
    objects = tuple(one for each in references for one in layout.files.manifests(each.path))
    return objects if _is_one_approver(objects) else ()


def _is_one_approver(objects: tuple[Manifest, ...]) -> bool:
    kinds = [each.kind for each in objects]
    return set(kinds) <= _PARTS and kinds.count("Job") == 1


def _the_rest(repository: Repository) -> dict[Place, str]:
    """Give every approver the reason that holds if no plan was tried for it."""
    plain = "it is in no kustomization; replace it with the output of wavegate render"
    groups = [
        (
            approvers_in(repository.not_included),
            "no kustomization includes it; include it and run this again, or delete it",
        ),
        (
            approvers_in(repository.unused),
            "it is in a Component that nothing uses; use it and run this again, or delete it",
        ),
        *((root_of(each).approvers, "" if each.kustomizations else plain) for each in repository.builds),
    ]
    return {
        each.place: why if each.job and why else f"{each.title} {each.evidence}; only a known Job can be converted"
        for approvers, why in groups
        for each in reversed(approvers)
    }
