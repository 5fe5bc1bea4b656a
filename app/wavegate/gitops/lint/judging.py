"""Applies every rule to each build, and takes back the certainty that a gap in the build undoes."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.gitops.lint import neighbours
from wavegate.gitops.lint.findings import Finding, Root, error, qualified, warning
from wavegate.gitops.lint.rules import RULES
from wavegate.gitops.model import jobs
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import hooks_in
from wavegate.gitops.model.kustomize import Build, Unevaluated
from wavegate.gitops.model.manifests import Manifest, Place, is_manual, subscriptions_in, text_at
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.remote_approvers import remote_approvers_of
from wavegate.gitops.model.repository import Repository


class _Outline(NamedTuple):
    """What one build means to the others: where its Subscriptions are written, and three sets of namespaces."""

    sources: set[Place]
    grouped: set[str]
    without_hook: set[str]
    hook_alone: set[str]


def judge_repository(repository: Repository) -> list[Finding]:
    outlines = {build: _outline(build) for build in repository.builds}
    folders = {build: outlines[build] for build in repository.folders}
    found: list[Finding] = []
    for build, own in outlines.items():
        if build.is_component:
            found += _not_included(
                [each for each in build.manifests if not jobs.wavegate_container(each)], certain=False
            )
            continue
        # Several Applications may share a namespace, of which one brings the OperatorGroup. Overlays of one base are
        # different clusters, and lend each other nothing.
        grouped = {name for other in outlines.values() if not own.sources & other.sources for name in other.grouped}
        found += judge(build, grouped, _related_folders(own, folders) if build in folders else [])
    found += neighbours.check([each for each in repository.builds if not each.is_component])
    found += _not_included(repository.not_included, certain=True)
    found += [warning("not-evaluated", gap.place, f"not checked: {gap.what}") for gap in repository.unread]
    # A base's mistake is the same in each of its overlays.
    return sorted(dict.fromkeys(found), key=lambda each: (each.place, each.name))


def judge(build: Build, grouped: set[str], further_gaps: list[Unevaluated]) -> list[Finding]:
    """Apply the rules to one build. `grouped` are the namespaces that get an OperatorGroup from elsewhere."""
    manifests = [each for each in build.manifests if moment_of(each) or each.kind == "Job"]
    subscriptions, hooks = subscriptions_in(manifests), hooks_in(manifests)
    approvers = [*approvers_in(manifests), *remote_approvers_of(build, Files())]
    root = Root(manifests, subscriptions, hooks, grouped, approvers)
    found = [finding for check in RULES for finding in check(root)]
    found = [qualified(each, [*build.unevaluated, *further_gaps]) for each in found]
    found += [
        error("component-misused", place, f"the approve component {why}") for place, why in build.component_errors
    ]
    for gap in build.unevaluated:
        if gap.fails_kustomize or (gap.may_change_objects and (subscriptions or hooks)):
            message = f"not evaluated: {gap.what}; to be sure, pipe in the output of kustomize build"
            found.append(warning("not-evaluated", gap.place, message))
    return found


def _outline(build: Build) -> _Outline:
    subscriptions = subscriptions_in(build.manifests)
    operated = {each.namespace for each in subscriptions}
    hooked = {each.job.namespace for each in hooks_in(build.manifests)}
    grouped = {each.namespace for each in build.manifests if each.is_olm("OperatorGroup") and each.namespace}
    return _Outline({each.place for each in subscriptions}, grouped, operated - hooked, hooked - operated)


def _related_folders(own: _Outline, folders: dict[Build, _Outline]) -> list[Unevaluated]:
    """An Application may take in plain folders recursively, and nothing in them says so."""
    return [
        Unevaluated(folder.manifests[0].place, "whether one Application also takes in the folder")
        for folder, other in folders.items()
        if own.without_hook & other.hook_alone or own.hook_alone & other.without_hook
    ]


def _not_included(manifests: list[Manifest], *, certain: bool) -> Iterator[Finding]:
    scripts = {each.place: each.container for each in approvers_in(manifests) if each.job}
    for each in manifests:
        message = f"no kustomization includes {each.title}, so it is never applied; include it, or delete it"
        # A patch that nothing uses has no image.
        if (container := scripts.get(each.place) or jobs.wavegate_container(each)) and text_at(container, "image"):
            yield (error if certain else warning)("not-included", each.place, message)
        elif each.is_olm("Subscription") and is_manual(each):
            yield warning("not-included", each.place, message)
