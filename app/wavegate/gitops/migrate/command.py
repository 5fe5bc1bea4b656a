"""Finds the approvers below a path, and migrates them kustomization by kustomization."""

import os
from collections import Counter

from wavegate.config import options
from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import RefusedError, UsageError, WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import counted
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import image_names, planning, survey, trial
from wavegate.gitops.migrate.neighbourhood import Neighbourhood
from wavegate.gitops.migrate.parts import parts_of
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.migrate.replacing import Goal, MissingFlagError
from wavegate.gitops.model.files import (
    Edits,
    Files,
    canonical,
    checkout_of,
    folder_of,
    is_within,
    kustomization_in,
    scope_of,
)
from wavegate.gitops.model.inclusions import settings_of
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
    write = settings[migrate.WRITE] and not settings[options.DRY_RUN]
    with writing.recovered(top, report, will_write=write):
        _migrate(settings, report, scope, top, write=write)


def _migrate(settings: Settings, report: Report, scope: str, top: str, *, write: bool) -> None:
    [path] = settings[migrate.REPOSITORY]
    goal = Goal(
        settings[migrate.COMPONENT],
        settings[migrate.IMAGE],
        settings[migrate.IMAGE_IN],
        inspect=settings[migrate.INSPECT],
        other_scripts=settings[migrate.OTHER_SCRIPTS],
    )
    component = _name_of_component(goal.component)
    disk = Files()
    repository = read_folder(disk, top)
    survey.check_readable(repository, disk, scope)
    goal = goal._replace(is_live=component == shipped.APPROVE_LIVE or survey.an_application_patches_pins(repository))
    roots = [part for each in repository.roots for part in parts_of(each, disk)]
    listed, included = survey.candidates(roots, disk, scope)
    near = Neighbourhood([*roots, *repository.folders, Build(top, repository.not_included)])

    # All is planned before anything is written, so that bad input stops the run with nothing done.
    shared = _image_component(goal, disk, top)
    files, plans, named = disk.edited(shared), {}, set[Place]()
    for kustomization in sorted({*listed, *included}):
        approvers, taken = listed.get(kustomization, []), included.get(kustomization, [])
        places = [*(each.place for each in approvers), *(each.place for each in taken)]
        named.update(places, (each.place for one in taken for each in one.manifests))
        try:
            if not is_within(kustomization, scope if os.path.isdir(scope) else top):
                raise LeftAloneError(f"{kustomization} lists it, and is outside {path}")
            plans[kustomization] = planning.plan(kustomization, files, approvers, taken, near, goal)
        except MissingFlagError:
            raise
        except (LeftAloneError, EditError, UsageError) as reason:
            together = f" (a kustomization's {len(places)} approvers go together)" if len(places) > 1 else ""
            report.results += [_left_alone(place, f"{reason}{together}") for place in places]
            continue
        files = files.edited(plans[kustomization].edits)
        near.rebuild(kustomization, files)
    rest = survey.the_rest(repository, disk)
    report.results[:0] = [
        _left_alone(at, why) for at, why in rest.items() if at not in named and is_within(at.file, scope)
    ]
    report.results += [
        Result(Level.WARN, f"{gap.place}: not read", gap.what)
        for gap in survey.gaps(repository)
        if is_within(gap.place.file, scope)
    ]

    split = {each.root for each in roots if each.only}
    for whole in (each for each in repository.roots if each.root in split and each.input_files & plans.keys()):
        for each in trial.errors_of_the_whole(whole, files):
            report.results.append(Result(Level.WARN, f"{each.place}: left to do", f"{each.name}: {each.message}"))

    _carry_out(plans, shared if plans else {}, disk, top, report, write=write)
    # Not left to the CLI, whose words would hide that files have been changed.
    if settings[options.FAIL_ON_WARN] and (warnings := at_level(report.results, Level.WARN)):
        raise WarnedError(f"{report.summaries[-1]}; {warnings[0].line}")


def _image_component(goal: Goal, files: Files, top: str) -> Edits:
    if not goal.image_folder:
        return {}
    if not is_within(canonical(goal.image_folder), top):
        raise UsageError(f"--image-in {goal.image_folder}: not inside the repository")
    return image_names.shared_component(goal.image_folder, goal.image, files)


def _carry_out(
    plans: dict[str, planning.Plan], shared: Edits, disk: Files, top: str, report: Report, *, write: bool
) -> None:
    parts = (shared, *(plan.edits for plan in plans.values()))
    diff = "".join(writing.diff(each, disk, top) for each in parts)
    report.data |= {"diff": diff, "written": False}
    if write:
        edits = {path: data for each in parts for path, data in each.items()}
        for path in edits:
            try:
                os.makedirs(folder_of(path), exist_ok=True)
            except OSError as error:
                raise RefusedError(f"nothing is changed, as {path} cannot be created: {error}") from error
        writing.write(edits)
        report.data["written"] = True
    for kustomization, plan in plans.items():
        report.results.append(
            Result(Level.PASS, kustomization, f"{'now uses' if write else 'would use'} {plan.summary}")
        )
    report.text = "" if write else diff
    # The diff has stdout to itself.
    for each in report.results if report.text else ():
        (log.warning if each.level is Level.WARN else log.info)(each.line)
    count, warnings = len(plans), at_level(report.results, Level.WARN)
    counts = Counter(each.title.rpartition(": ")[2] for each in warnings)
    left = counts.pop("left alone", 0)
    others = "".join(f", {number} {what}" for what, number in counts.items())
    done = f"{'migrated' if write else '--write would migrate'} {counted(count, 'kustomization')}"
    report.summaries.append(f"{done}, {left} left alone{others}" if report.results else "found no approver")


def _name_of_component(component: str) -> str:
    if not component:
        return ""
    if path := kustomization_in(component):
        is_component = settings_of(Files(), path).get("kind") == "Component"
        name = os.path.basename(os.path.realpath(component)) if is_component else ""
    else:
        name = shipped.component_named_by(component) if is_remote(component) else ""
    if name not in (shipped.APPROVE, shipped.APPROVE_LIVE):
        raise UsageError(f"--component {component}: not the folder or git URL of kustomize/components/approve")
    return name


def _left_alone(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)
