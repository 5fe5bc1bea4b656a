"""Decides whether one kustomization's approvers can be replaced, and plans that."""

from typing import NamedTuple

from wavegate.gitops.migrate import leftovers, placing, replacing, trial
from wavegate.gitops.migrate.inclusions import Inclusion, check_unpatched
from wavegate.gitops.migrate.neighbourhood import Neighbourhood, serves
from wavegate.gitops.migrate.placing import Plan
from wavegate.gitops.migrate.recognition import (
    LeftAloneError,
    has_known_script,
    subscription_named_by,
    subscriptions_read_by,
)
from wavegate.gitops.migrate.replacing import Goal
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import hooks_in
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import (
    Manifest,
    Place,
    find,
    is_manual,
    may_share_namespace,
    pin_of,
    subscriptions_in,
    text_at,
)
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.roots import root_of


class _Work(NamedTuple):
    """What one kustomization loses, and what the new hook must serve."""

    going: list[Manifest]
    jobs: list[Manifest]
    """The approvers as the kustomization builds them."""
    subscriptions: list[Manifest]


def plan(
    path: str, files: Files, approvers: list[Manifest], included: list[Inclusion], near: Neighbourhood, goal: Goal
) -> Plan:
    """Plan to replace these approvers, given as their files have them. Raises LeftAloneError or EditError."""
    work = _work(path, files, approvers, included, near, goal)
    roots, titles = near.holding(path), [each.title for each in work.subscriptions]
    edits = replacing.removal(path, files, work.going, included)
    edits |= replacing.naming(goal.image, path, files.edited(edits))
    hooking, summary = placing.hooks_for(path, files.edited(edits), titles, goal.component, near)
    edits |= hooking
    trial.check(roots, files.edited(edits), "with wavegate in its place")
    if {moment_of(each) for each in work.jobs} - {moment_of(each) for each in work.subscriptions}:
        summary += ", which runs in its Subscription's wave, as the Job did not"
    return Plan(edits, summary)


def _work(
    path: str, files: Files, approvers: list[Manifest], included: list[Inclusion], near: Neighbourhood, goal: Goal
) -> _Work:
    """Raises LeftAloneError if anything else depends on the approvers."""
    own, roots = build(files, path), near.holding(path)
    carried = [each for one in included for each in one.manifests]
    if all(each.is_component for each in roots):
        raise LeftAloneError("it is in a Component that nothing uses; use it and run this again, or delete it")
    scripts = [*approvers, *(each for each in carried if each.kind == "Job")]
    names = [subscription_named_by(job) for job in scripts]
    places = [job.place for job in scripts]
    _check_undisturbed(approvers, path, [own, *roots], near)
    _check_unpatched(carried, [own, *roots])
    built = [next(each for each in own.manifests if each.place == place) for place in places]
    wanted = [(job.namespace, name) for job, name in zip(built, names, strict=True)]
    if any(not each.manifests for each in included):
        check_unpatched([own, *roots], files)
        wanted.append((text_at(settings_of(files, path), "namespace"), ""))
    served = {each.place: each for namespace, name in wanted for each in _subscriptions(namespace, name, own)}
    subscriptions = list(served.values())
    manual = _pinned(subscriptions, roots or [own])
    for job in (each for each in scripts if not has_known_script(each)):
        _check_other_script(job, subscriptions, goal)
    if not all(name for _, name in wanted):
        _check_serves_no_other(manual, roots, near)
    rbac = leftovers.rbac_of(built[: len(approvers)], own)
    leftovers.check_unused([*rbac, *carried], places, [own, *roots], near)
    _check_undisturbed(rbac, path, [own, *roots], near)
    for job in (each for root in roots or [own] for each in root.manifests if each.place in places):
        leftovers.check_unselected(job, near.with_network_policies(job.namespace))
    return _Work([*approvers, *rbac], built, manual)


def _check_other_script(job: Manifest, subscriptions: list[Manifest], goal: Goal) -> None:
    if len(subscriptions) > 1:
        raise LeftAloneError("its script only approves, but for which of several Subscriptions cannot be told")
    if strangers := subscriptions_read_by(job) - set(subscriptions[0].names):
        raise LeftAloneError(f"its script reads Subscription {min(strangers)}, which its kustomization does not hold")
    if not goal.other_scripts:
        raise LeftAloneError("its script differs from the known ones, but only approves; --other-scripts replaces it")


def _pinned(subscriptions: list[Manifest], roots: list[Build]) -> list[Manifest]:
    """List those that need a hook. The overlays decide, as a base may leave the pin to them."""
    found = []
    for subscription in subscriptions:
        deployed = [(root, each) for root in roots for each in root.manifests if each.place == subscription.place]
        for root, each in deployed:
            if is_manual(each) and not pin_of(each):
                raise LeftAloneError(f"{each.title} is not Manual with a startingCSV in {root.root}")
        if is_manual(subscription) or any(is_manual(each) for _, each in deployed):
            found.append(subscription)
    if not found:
        raise LeftAloneError(f"{subscriptions[0].title} is not Manual with a startingCSV")
    return found


def _check_serves_no_other(subscriptions: list[Manifest], roots: list[Build], near: Neighbourhood) -> None:
    """A Job that approves for a whole namespace may be all that an overlay's or a neighbour's operator has."""
    places = {each.place for each in subscriptions}
    for root in roots:
        for namespace in sorted({each.namespace for each in root.manifests if each.place in places}):
            for gap in (each for part in near.with_unread_sources(root) for each in root_of(part).unread):
                if may_share_namespace(gap.namespace, namespace):
                    raise LeftAloneError(f"it may also approve for {gap.what} at {gap.place}, which was not read")
            for other in (root, *near.with_unhooked_subscriptions(namespace, root)):
                _check_served(other, namespace, places, loses_the_job=other in roots)


def _check_served(other: Build, namespace: str, kept: set[Place], *, loses_the_job: bool) -> None:
    hooks = hooks_in(other.manifests)
    if loses_the_job:
        hooks = [hook for hook in hooks if all(each.name for each in hook.intent.targets)]
    for each in subscriptions_in(other.manifests):
        if may_share_namespace(each.namespace, namespace) and each.place not in kept and not serves(hooks, each):
            why = "" if is_manual(each) else ", whose plans need approval beside a Manual one; pin it as Manual"
            raise LeftAloneError(f"it also approves for {each.title} at {each.place}{why}")


def _check_unpatched(going: list[Manifest], roots: list[Build]) -> None:
    for root in roots:
        if each := next((each for each in going if each.place in root.patched_by), None):
            raise LeftAloneError(f"the patch or replacement at {root.patched_by[each.place]} depends on {each.title}")


def _check_undisturbed(going: list[Manifest], path: str, roots: list[Build], near: Neighbourhood) -> None:
    for root in roots:
        if gap := next((each for each in root.unevaluated if each.may_change_objects or each.fails_kustomize), None):
            raise LeftAloneError(f"{gap.what} at {gap.place} could not be evaluated")
    _check_unpatched(going, roots)
    for file in {each.place.file for each in going}:
        placing.check_own(file, path, near.holding(file))


def _subscriptions(namespace: str, name: str, own: Build) -> list[Manifest]:
    held = subscriptions_in(own.manifests)
    if not name:
        if found := [each for each in held if may_share_namespace(each.namespace, namespace)]:
            return found
        raise LeftAloneError("its kustomization holds no Subscription in its namespace")
    if named := find(held, "Subscription", name, namespace):
        return [named]
    raise LeftAloneError(f"it names Subscription {name}, which its kustomization does not hold")
