"""Works out one kustomization's edits, and tries them in memory on every root that includes it."""

import os
import re
from collections import Counter
from typing import NamedTuple

from wavegate import __version__
from wavegate.core.errors import UsageError
from wavegate.core.results import Level
from wavegate.gitops import shipped
from wavegate.gitops.editing import Editor
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.lint.judging import judge
from wavegate.gitops.migrate import image_names, leftovers
from wavegate.gitops.migrate.inclusions import Inclusion, check_unpatched
from wavegate.gitops.migrate.recognition import LeftAloneError, has_known_script, subscription_named_by
from wavegate.gitops.model.files import Edits, Files, canonical, folder_of, is_within
from wavegate.gitops.model.hooks import hooks_in
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build, is_remote
from wavegate.gitops.model.manifests import (
    Manifest,
    find,
    is_manual,
    may_share_namespace,
    pin_of,
    subscriptions_in,
    text_at,
    texts_at,
)
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.render import hooks, printing

RENDERED = "wavegate.yaml"
_HEADER = """\
# After adding a Subscription, replace this file with the output of:
#   kustomize build . | wavegate render - --pins=false{}
"""


class MissingFlagError(UsageError):
    """Unlike a fault in one kustomization, this stops them all."""


class Goal(NamedTuple):
    component: str
    image: str
    image_folder: str = ""
    """Of the Component that names the image, if there is to be one."""
    inspect: bool = False
    other_scripts: bool = False


class Plan(NamedTuple):
    edits: Edits
    summary: str


def plan(
    path: str, files: Files, approvers: list[Manifest], included: list[Inclusion], everything: list[Build], goal: Goal
) -> Plan:
    """Plan to replace these approvers, given as their files have them. Raises LeftAloneError or EditError."""
    own = build(files, path)
    roots = [each for each in everything if path in each.input_files]
    carried = [each for one in included for each in one.manifests]
    scripts = [*approvers, *(each for each in carried if each.kind == "Job")]
    names = [subscription_named_by(job) for job in scripts]
    places = [job.place for job in scripts]
    _check_undisturbed(approvers, path, [own, *roots], everything)
    _check_unpatched(carried, [own, *roots])
    built = [next(each for each in own.manifests if each.place == place) for place in places]
    wanted = [(job.namespace, name) for job, name in zip(built, names, strict=True)]
    if any(not each.manifests for each in included):
        check_unpatched([own, *roots], files)
        wanted.append((text_at(settings_of(files, path), "namespace"), ""))
    subscriptions = [each for namespace, name in wanted for each in _subscriptions(namespace, name, own)]
    unique = list({each.place: each for each in subscriptions}.values())
    unread = [gap for gap in own.unevaluated if gap.place not in {each.place for each in included}]
    _check_pinned(unique, roots or [own])
    if not all(map(has_known_script, scripts)):
        _check_other_script(unique, goal)
    if not all(name for _, name in wanted):
        if unread:
            raise LeftAloneError(f"it also approves for {unread[0].what} at {unread[0].place}, which was not read")
        _check_serves_no_other(unique, roots, everything)
    rbac = leftovers.rbac_of(built[: len(approvers)], own, [own, *everything])
    _check_undisturbed(rbac, path, [own, *roots], everything)
    leftovers.check_carried(carried, [own, *roots])
    for job in (each for root in roots or [own] for each in root.manifests if each.place in places):
        leftovers.check_unselected(job, everything)
    if not goal.image:
        raise MissingFlagError("say where wavegate's image is, with --image; none is published")

    # What was not read may hold a second Subscription.
    is_alone = len(subscriptions_in(own.manifests)) == 1 and not unread
    # approve copies the pin before any patch of it, so where that fails, a hook that names no pin may serve.
    for component in (shipped.APPROVE, shipped.APPROVE_LIVE, "") if is_alone else ("",):
        edits = _edits(path, files, [*approvers, *rbac], included, component or unique, goal._replace(inspect=False))
        if not (problem := _new_problem(roots, everything, files.edited(edits))):
            summary = f"the {component} component" if component else f"a rendered hook in {RENDERED}"
            if goal.inspect:
                inspecting = _edits(path, files, [*approvers, *rbac], included, component or unique, goal)
                if problem := _new_problem(roots, everything, files.edited(inspecting), strict=("misplaced-rbac",)):
                    summary += f", without plan inspection, as {problem}"
                else:
                    edits, summary = inspecting, f"{summary}, with plan inspection"
            if {moment_of(each) for each in built} - {moment_of(each) for each in subscriptions}:
                summary += ", which runs in its Subscription's wave, as the Job did not"
            return Plan(edits, summary)
    raise LeftAloneError(f"with wavegate in its place, {problem}")


def _check_other_script(subscriptions: list[Manifest], goal: Goal) -> None:
    if len(subscriptions) > 1:
        raise LeftAloneError("its script only approves, but for which of several Subscriptions cannot be told")
    if not goal.other_scripts:
        raise LeftAloneError("its script differs from the known ones, but only approves; --other-scripts replaces it")


def _check_pinned(subscriptions: list[Manifest], roots: list[Build]) -> None:
    """The overlays decide, as a base may leave the pin to them."""
    for subscription in subscriptions:
        deployed = [each for root in roots for each in root.manifests if each.place == subscription.place]
        manual = [each for each in deployed if is_manual(each)]
        if not all(map(pin_of, manual)) or (not manual and len(subscriptions) == 1):
            raise LeftAloneError(f"{subscription.title} is not Manual with a startingCSV")


def _check_serves_no_other(subscriptions: list[Manifest], roots: list[Build], everything: list[Build]) -> None:
    """A Job that approves for a whole namespace may be all that an overlay's or a neighbour's operator has."""
    places = {each.place for each in subscriptions}
    namespaces = {each.namespace for root in roots for each in root.manifests if each.place in places}
    for other in everything:
        targets = [target for hook in hooks_in(other.manifests) for target in hook.intent.targets]
        for each in subscriptions_in(other.manifests):
            is_served = any(target.covers(each) and (target.name or other not in roots) for target in targets)
            is_near = each.namespace in namespaces and (each.namespace or other in roots)
            if is_manual(each) and is_near and each.place not in places and not is_served:
                raise LeftAloneError(f"it also approves for {each.title} at {each.place}")


def _check_unpatched(going: list[Manifest], roots: list[Build]) -> None:
    for root in roots:
        if each := next((each for each in going if each.place in root.patched_by), None):
            raise LeftAloneError(f"the patch or replacement at {root.patched_by[each.place]} depends on {each.title}")


def _check_undisturbed(going: list[Manifest], path: str, roots: list[Build], everything: list[Build]) -> None:
    for root in roots:
        if gap := next((each for each in root.unevaluated if each.may_change_objects or each.fails_kustomize), None):
            raise LeftAloneError(f"{gap.what} at {gap.place} could not be evaluated")
    _check_unpatched(going, roots)
    for file in {each.place.file for each in going}:
        if others := sorted({one for each in everything for one in each.listed_by.get(file, ())} - {path}):
            raise LeftAloneError(f"{others[0]} also lists {file}")
        if not is_within(file, folder_of(path)):
            raise LeftAloneError(f"{file} is outside the kustomization's folder")


def _subscriptions(namespace: str, name: str, own: Build) -> list[Manifest]:
    held = subscriptions_in(own.manifests)
    if not name:
        if found := [each for each in held if may_share_namespace(each.namespace, namespace)]:
            return found
        raise LeftAloneError("its kustomization holds no Subscription in its namespace")
    if named := find(held, "Subscription", name, namespace):
        return [named]
    raise LeftAloneError(f"it names Subscription {name}, which its kustomization does not hold")


def _edits(
    path: str, files: Files, going: list[Manifest], included: list[Inclusion], hook: str | list[Manifest], goal: Goal
) -> Edits:
    """`hook` is the name of a component, or the Subscriptions to render a hook for."""
    folder, settings = folder_of(path), settings_of(files, path)
    if os.path.islink(path):
        raise LeftAloneError(f"{path} is a link")
    kustomization = Editor(files.read(path), path)
    edits: Edits = {}
    if isinstance(hook, str):
        for name in (hook, "inspect-plans") if goal.inspect else (hook,):
            reference = re.sub(r"approve(?=/?(\?.*)?$)", name, _reference(goal.component, folder), count=1)
            kustomization.add_entry("components", reference)
    else:
        target = canonical(os.path.join(folder, RENDERED))
        if os.path.lexists(os.path.join(folder, RENDERED)):
            raise LeftAloneError(f"{target} is in the way of the rendered hook")
        edits[target] = _rendered(hook, inspect=goal.inspect).replace("\n", kustomization.newline).encode()
        kustomization.add_entry("resources", RENDERED)
    if not image_names.is_named_in(settings):
        if goal.image_folder:
            kustomization.add_entry("components", os.path.relpath(os.path.realpath(goal.image_folder), folder))
        else:
            kustomization.add_entry("images", image_names.entry(goal.image))
    for file in dict.fromkeys(each.place.file for each in going):
        source = Editor(files.read(file), file)
        source.remove_documents({each.place.line for each in going if each.place.file == file})
        edits[file] = source.data if source.documents else None
        for key in ("resources", "bases") if edits[file] is None else ():
            for entry in texts_at(settings, key):
                if canonical(os.path.join(folder, entry)) == file:
                    kustomization.remove_entry(key, entry)
    for each in included:
        kustomization.remove_entry(each.key, each.reference)
    return {path: kustomization.data, **edits}


def _reference(component: str, folder: str) -> str:
    if not component:
        raise MissingFlagError(
            "say where wavegate's kustomize/components/approve is, with --component; no URL is published"
        )
    if is_remote(component) and not os.path.exists(component):
        return component
    return os.path.relpath(os.path.realpath(component), folder)


def _rendered(subscriptions: list[Manifest], *, inspect: bool) -> str:
    # No pins, so that a bump stays one edit.
    made = hooks.for_subscriptions(subscriptions, image=f"wavegate:{__version__}", pins=False, inspect=inspect)
    return _HEADER.format("" if inspect else " --inspect=false") + printing.as_text(made, for_helm=False)


def _new_problem(roots: list[Build], everything: list[Build], files: Files, strict: tuple[str, ...] = ()) -> str:
    """The findings named in `strict` count though they are only warnings."""
    others = (each for each in everything if each not in roots)
    taken = {job.title: job.place for each in others for job in each.manifests if job.kind == "Job" and job.namespace}
    for before in roots:
        after = build(files, before.root)
        if gap := next((each for each in after.unevaluated if each.fails_kustomize), None):
            return f"{gap.what} at {gap.place} would fail"
        if twice := _duplicates(after) - _duplicates(before):
            return f"{before.root} would hold {min(twice)} twice"
        added = {each.title for each in after.manifests} - {each.title for each in before.manifests}
        # The component's Job is named after its Subscription, so a twin of it is the same operator on another cluster.
        for each in after.manifests:
            if each.title in added & taken.keys() and os.path.basename(each.place.file) == RENDERED:
                return f"{each.title} would also be deployed from {taken[each.title]}"
        # Not left to lint's errors, which a gap in the build turns into warnings.
        for hook in (each for each in hooks_in(after.manifests) if each.job.title in added):
            for target in hook.intent.targets:
                covered = [each for each in subscriptions_in(after.manifests) if target.covers(each)]
                if not covered or set(target.expected) - {pin_of(each) for each in covered if is_manual(each)}:
                    return f"{before.root} would change Subscription {target.name} after the hook has copied from it"
        old, new = (_errors(each, strict) for each in (before, after))
        known = Counter(each.name for each in old)
        for finding in new:
            known[finding.name] -= 1
            if known[finding.name] < 0:
                return f"{before.root} would have {finding.name}: {finding.message}"
    return ""


def _errors(each: Build, strict: tuple[str, ...]) -> list[Finding]:
    return [finding for finding in judge(each, set(), []) if finding.level is Level.FAIL or finding.name in strict]


def _duplicates(each: Build) -> set[str]:
    return {title for title, count in Counter(one.title for one in each.manifests).items() if count > 1}
