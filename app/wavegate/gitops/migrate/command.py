"""Finds the approvers below a path, and migrates them kustomization by kustomization."""

import os

from wavegate.config import options
from wavegate.config.commands import migrate
from wavegate.config.settings import Settings
from wavegate.core import log
from wavegate.core.errors import RefusedError, UsageError, WarnedError
from wavegate.core.results import Level, Result, at_level
from wavegate.core.text import counted
from wavegate.gitops import shipped, writing
from wavegate.gitops.editing import EditError
from wavegate.gitops.migrate import image_names, planning
from wavegate.gitops.migrate.inclusions import Inclusion, inclusions_of
from wavegate.gitops.migrate.neighbourhood import Neighbourhood
from wavegate.gitops.migrate.parts import parts_of
from wavegate.gitops.migrate.recognition import LeftAloneError
from wavegate.gitops.migrate.replacing import Goal, MissingFlagError
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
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
from wavegate.gitops.model.kustomize import Build, Unevaluated, is_remote
from wavegate.gitops.model.manifests import Manifest, Place, dig, every_text
from wavegate.gitops.model.remote_approvers import remote_approvers_of
from wavegate.gitops.model.repository import Repository, read_folder
from wavegate.steps.context import Report


def run(settings: Settings, report: Report) -> None:
    if len(settings[migrate.REPOSITORY]) != 1:
        raise UsageError("name one folder or file to migrate")
    [path] = settings[migrate.REPOSITORY]
    goal = Goal(
        settings[migrate.COMPONENT],
        settings[migrate.IMAGE],
        settings[migrate.IMAGE_IN],
        inspect=settings[migrate.INSPECT],
        other_scripts=settings[migrate.OTHER_SCRIPTS],
    )
    scope = scope_of(path)
    component = _name_of_component(goal.component)
    # The whole checkout is read, as an overlay elsewhere in it may patch a Job that is here.
    top, disk = checkout_of(scope), Files()
    repository = read_folder(disk, top)
    _check_readable(repository, disk, scope)
    goal = goal._replace(is_live=component == shipped.APPROVE_LIVE or _an_application_patches_pins(repository))
    roots = [part for each in repository.roots for part in parts_of(each, disk)]
    listed, included = _candidates(roots, disk, scope)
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
    rest = _the_rest(repository, disk)
    report.results[:0] = [
        _left_alone(at, why) for at, why in rest.items() if at not in named and is_within(at.file, scope)
    ]
    report.results += [
        Result(Level.WARN, f"{gap.place}: not read", gap.what)
        for gap in _gaps(repository)
        if is_within(gap.place.file, scope)
    ]

    write = settings[migrate.WRITE] and not settings[options.DRY_RUN]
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
    diff = "".join(writing.diff(each, disk, top) for each in (shared, *(plan.edits for plan in plans.values())))
    report.data |= {"diff": diff, "written": write}
    for path in shared if write else ():
        try:
            os.makedirs(folder_of(path), exist_ok=True)
            writing.write(shared)
        except (OSError, EditError) as error:
            raise RefusedError(f"nothing is changed, as {path} cannot be created: {error}") from error
    for kustomization, plan in plans.items():
        try:
            if write:
                writing.write(plan.edits)
        except EditError as reason:
            raise RefusedError(
                f"{kustomization} is unchanged, as {reason}; correct that and run this again"
            ) from reason
        report.results.append(
            Result(Level.PASS, kustomization, f"{'now uses' if write else 'would use'} {plan.summary}")
        )
    report.text = "" if write else diff
    # The diff has stdout to itself.
    for each in report.results if report.text else ():
        (log.warning if each.level is Level.WARN else log.info)(each.line)
    count, warnings = len(plans), at_level(report.results, Level.WARN)
    left = sum(each.title.endswith("left alone") for each in warnings)
    unread = f", {len(warnings) - left} not read" if len(warnings) > left else ""
    done = f"{'migrated' if write else '--write would migrate'} {counted(count, 'kustomization')}"
    report.summaries.append(f"{done}, {left} left alone{unread}" if report.results else "found no approver")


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


def _an_application_patches_pins(repository: Repository) -> bool:
    """An Application's own patches come after every kustomization, so no build shows them."""
    manifests = [*(each for one in repository.builds for each in one.manifests), *repository.not_included]
    specs = [dig(each.data, "spec") for each in manifests if each.kind in ("Application", "ApplicationSet")]
    return any("startingCSV" in text or "installPlanApproval" in text for text in every_text(specs))


def _check_readable(repository: Repository, files: Files, scope: str) -> None:
    """Raise for a kustomization, or a file that one lists, that cannot be parsed: it could hide anything."""
    for root in (each for each in repository.roots if any(gap.fails_kustomize for gap in each.unevaluated)):
        for file in sorted(each for each in root.input_files if is_within(each, scope) and os.path.isfile(each)):
            if os.path.basename(file) in KUSTOMIZATIONS:
                settings_of(files, file)
            elif file in root.broken:
                raise UsageError(root.broken[file])


def _candidates(
    roots: list[Build], files: Files, scope: str
) -> tuple[dict[str, list[Manifest]], dict[str, list[Inclusion]]]:
    """Return the approver Jobs that each kustomization lists in files, and those that it takes in whole."""
    listed: dict[str, dict[Place, Manifest]] = {}
    paths: set[str] = set()
    for root in roots:
        places = [each.place for each in approvers_in(root.manifests) if each.job]
        if places or remote_approvers_of(root, files):
            paths.update(each for each in root.input_files if os.path.basename(each) in KUSTOMIZATIONS)
        for place in (each for each in places if is_within(each.file, scope)):
            for owner in root.listed_by.get(place.file, ()):
                listed.setdefault(owner, {}).update(
                    {e.place: e for e in files.manifests(place.file) if e.place == place}
                )
    included = {path: found for path in paths if is_within(path, scope) and (found := inclusions_of(path, files))}
    # A folder that is only an approver is replaced where it is used.
    carried = {each.place for found in included.values() for one in found for each in one.manifests}
    return {owner: list(found.values()) for owner, found in listed.items() if found.keys() - carried}, included


def _the_rest(repository: Repository, files: Files) -> dict[Place, str]:
    """Give every approver the reason that holds if no plan was tried for it."""
    plain = "it is in no kustomization; replace it with the output of wavegate render"
    groups = [
        (
            approvers_in(repository.not_included),
            "no kustomization includes it; include it and run this again, or delete it",
        ),
        *((approvers_in(each.manifests), plain) for each in repository.folders),
        *(([*approvers_in(each.manifests), *remote_approvers_of(each, files)], "") for each in repository.roots),
    ]
    return {
        each.place: why if each.job and why else f"{each.title} {each.evidence}; only a known Job can be converted"
        for approvers, why in groups
        for each in approvers
    }


def _gaps(repository: Repository) -> list[Unevaluated]:
    # A Component that nothing uses has nothing to patch or copy from.
    broken = [
        gap
        for root in repository.roots
        for gap in root.unevaluated
        if gap.fails_kustomize and not (root.is_component and gap.may_change_objects)
    ]
    return list(dict.fromkeys((*repository.unread, *broken)))


def _left_alone(place: Place, why: str) -> Result:
    return Result(Level.WARN, f"{place}: left alone", why)
