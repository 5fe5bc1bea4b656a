"""Finds the bash approvers below a path, and migrates them kustomization by kustomization."""

import os

from wavegate.config import options
from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import RefusedError, UsageError, WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import planning
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Files,
    canonical,
    checkout_of,
    folder_of,
    is_within,
    kustomization_in,
)
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build, is_remote
from wavegate.gitops.model.manifests import Manifest, Place
from wavegate.gitops.model.repository import Repository, read_folder
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    if len(settings[migrate.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    [path], goal = settings[migrate.REPOSITORY], planning.Goal(settings[migrate.COMPONENT], settings[migrate.IMAGE])
    if not os.path.exists(path):
        raise UsageError(f"{path}: there is no such folder or file")
    _check_component(goal.component)
    scope = canonical(folder_of(path) if os.path.basename(path) in KUSTOMIZATIONS else path)
    # The whole checkout is read, as an overlay elsewhere in it may patch a Job that is here.
    top, disk = checkout_of(scope), Files()
    repository = read_folder(disk, top)
    listed, unlisted = _approvers(repository, disk, scope)
    report.results += [_left_alone(place, why) for place, why in unlisted]

    # All is planned before anything is written, so that bad input stops the run with nothing done.
    files, everything, plans = disk, [*repository.builds, Build(top, repository.not_included)], {}
    for kustomization, approvers in listed.items():
        try:
            if not is_within(kustomization, scope if os.path.isdir(scope) else top):
                raise LeftAloneError(f"{kustomization} lists it, and is outside {path}")
            plans[kustomization] = planning.plan(kustomization, files, approvers, everything, goal)
        except planning.MissingFlagError:
            raise
        except (LeftAloneError, EditError, UsageError) as reason:
            report.results.append(_left_alone(approvers[0].place, f"{reason}{_others(approvers)}"))
            continue
        files = files.edited(plans[kustomization].edits)
        everything = [build(files, each.root) if kustomization in each.input_files else each for each in everything]

    write = settings[migrate.WRITE] and not settings[options.DRY_RUN]
    _carry_out(plans, disk, top, report, write=write)
    # Not left to the CLI, whose words would hide that files have been changed.
    if settings[options.FAIL_ON_WARN] and (warnings := at_level(report.results, Level.WARN)):
        raise WarnedError(f"{report.summaries[-1]}; {warnings[0].line}")


def _carry_out(plans: dict[str, planning.Plan], disk: Files, top: str, report: Report, *, write: bool) -> None:
    diff = "".join(writing.diff(each.edits, disk, top) for each in plans.values())
    report.data |= {"diff": diff, "written": write}
    for kustomization, plan in plans.items():
        try:
            if write:
                writing.write(plan.edits)
        except EditError as reason:
            raise RefusedError(f"{kustomization} is unchanged, as {reason}; mend that and run this again") from reason
        report.results.append(
            Result(Level.PASS, kustomization, f"{'now uses' if write else 'would use'} {plan.summary}")
        )
    report.text = "" if write else diff
    # The diff has stdout to itself.
    for each in report.results if report.text else ():
        (log.warning if each.level is Level.WARN else log.info)(each.line)
    count, warnings = len(plans), at_level(report.results, Level.WARN)
    done = f"{'migrated' if write else '--write would migrate'} {count} kustomization{'' if count == 1 else 's'}"
    report.summaries.append(f"{done}, {len(warnings)} left alone" if report.results else "found no bash approver")


def _check_component(component: str) -> None:
    if not component:
        return
    if path := kustomization_in(component):
        is_ours = settings_of(Files(), path).get("kind") == "Component"
    else:
        is_ours = is_remote(component) and shipped.component_named_by(component) == shipped.APPROVE
    if not is_ours:
        raise UsageError(f"--component {component}: not the folder or git URL of kustomize/components/approve")


def _approvers(
    repository: Repository, files: Files, scope: str
) -> tuple[dict[str, list[Manifest]], list[tuple[Place, str]]]:
    """Return the bash approvers that each kustomization lists, and the others with the reason to leave them."""
    listed: dict[str, list[Manifest]] = {}
    pairs = {(owner, file) for root in repository.roots for file, owners in root.listed_by.items() for owner in owners}
    for owner, file in sorted(pairs):
        try:
            manifests = files.manifests(file) if is_within(file, scope) else []
        except UsageError:
            continue
        if found := [each.job for each in approvers_in(manifests) if each.job]:
            listed.setdefault(owner, []).extend(found)
    plain = "it is in no kustomization; replace it with the output of wavegate render"
    rest = [
        *(
            (each, "no kustomization includes it; include it and run this again, or delete it")
            for each in repository.not_included
        ),
        *((each, plain) for folder in repository.folders for each in folder.manifests),
    ]
    unlisted = [(each.place, why) for each, why in rest if approvers_in([each])]
    # A Component that nothing uses has nothing to patch or copy from.
    gaps = [
        gap
        for root in repository.roots
        for gap in root.unevaluated
        if not (root.is_component and gap.may_change_objects)
    ]
    broken = [gap for gap in gaps if gap.fails_kustomize]
    unlisted += [(gap.place, f"not read: {gap.what}") for gap in dict.fromkeys((*repository.unread, *broken))]
    return listed, [(place, why) for place, why in unlisted if is_within(place.file, scope)]


def _others(approvers: list[Manifest]) -> str:
    return f" (a kustomization's {len(approvers)} approvers go together)" if len(approvers) > 1 else ""


def _left_alone(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)
