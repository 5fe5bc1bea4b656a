"""Finds the approvers below a path, and migrates them kustomization by kustomization."""

import os

from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.core.text import counted
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import finishing, placing, planning, survey, trial
from wavegate.gitops.migrate.finishing import left_alone
from wavegate.gitops.migrate.neighbourhood import Neighbourhood
from wavegate.gitops.migrate.parts import parts_of
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.migrate.replacing import Goal
from wavegate.gitops.model import own_components
from wavegate.gitops.model.files import Files, canonical, checkout_of, is_within, kustomization_in, scope_of
from wavegate.gitops.model.kustomize import Build, is_remote
from wavegate.gitops.model.manifests import Place
from wavegate.gitops.model.repository import read_folder
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    if len(settings[migrate.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    [path] = settings[migrate.REPOSITORY]
    scope = scope_of(path)
    # The whole checkout is read, as an overlay elsewhere in it may patch a Job that is here.
    top = checkout_of(scope)
    write = finishing.will_write(settings)
    with writing.recovered(top, report, will_write=write):
        _migrate(settings, report, scope, top, write=write)


def _migrate(settings: Settings, report: Report, scope: str, top: str, *, write: bool) -> None:
    [path] = settings[migrate.REPOSITORY]
    disk = Files()
    repository = read_folder(disk, top)
    survey.check_readable(repository, disk, scope)
    roots = [part for each in repository.roots for part in parts_of(each, disk)]
    listed, included = survey.candidates(roots, disk, scope)
    # A repository with nothing to replace needs no component.
    given = settings[migrate.COMPONENT]
    goal = _goal(settings, top) if given or listed or included else Goal("", "")
    near = Neighbourhood([*roots, *repository.folders, Build(top, repository.not_included)])

    # All is planned before anything is written, so that bad input stops the run with nothing done.
    files, plans, named = disk, {}, set[Place]()
    for kustomization in sorted({*listed, *included}):
        approvers, taken = listed.get(kustomization, []), included.get(kustomization, [])
        places = [*(each.place for each in approvers), *(each.place for each in taken)]
        named.update(places, (each.place for one in taken for each in one.manifests))
        try:
            if not is_within(kustomization, scope if os.path.isdir(scope) else top):
                raise LeftAloneError(f"{kustomization} lists it, and is outside {path}")
            plans[kustomization] = planning.plan(kustomization, files, approvers, taken, near, goal)
        except (LeftAloneError, EditError, UsageError) as reason:
            together = f" (a kustomization's {len(places)} approvers go together)" if len(places) > 1 else ""
            report.results += [left_alone(place, f"{reason}{together}") for place in places]
            continue
        files = files.edited(plans[kustomization].edits)
        near.rebuild(kustomization, files)
    rest = survey.the_rest(repository, disk)
    report.results[:0] = [
        left_alone(at, why) for at, why in rest.items() if at not in named and is_within(at.file, scope)
    ]
    report.results += survey.not_read(repository, scope)

    split = {each.root for each in roots if each.only}
    for whole in (each for each in repository.roots if each.root in split and each.input_files & plans.keys()):
        for each in trial.errors_of_the_whole(whole, files):
            report.results.append(Result(Level.WARN, f"{each.place}: left to do", f"{each.name}: {each.message}"))

    done = f"{'migrated' if write else '--write would migrate'} {counted(len(plans), 'kustomization')}"
    finishing.carry_out(list(plans.items()), top, settings, report, done, "found no approver")


def _goal(settings: Settings, top: str) -> Goal:
    component, image = settings[migrate.COMPONENT] or placing.init_folder_in(top), settings[migrate.IMAGE]
    if placing.is_init_folder(component):
        if image:
            log.warning(f"--image is not used, as {kustomization_in(component)} names the image")
        return Goal(canonical(component), "", settings[migrate.OTHER_SCRIPTS])
    if step := own_components.removal(component, component):
        raise UsageError(f"--component {component}: {step}")
    reference = os.path.realpath(component) if kustomization_in(component) else component
    is_usable = kustomization_in(component) or is_remote(component)
    if not is_usable or shipped.component_named_by(reference) != shipped.APPROVE:
        raise UsageError(
            f"--component {component}: not the folder that wavegate init wrote, nor kustomize/components/approve"
        )
    if not image:
        raise UsageError(f"{component} names no image; give one with --image, or name the folder that init wrote")
    return Goal(component, image, settings[migrate.OTHER_SCRIPTS])
