"""Applies every rule to each build, and takes back the certainty that a gap in the build undoes."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.gitops.lint import doubts, ignoring, neighbours, openshift_gitops, overlays, repeats, subjects
from wavegate.gitops.lint.findings import Finding, error, warning
from wavegate.gitops.lint.policy_inputs import PolicyInputs
from wavegate.gitops.lint.rules import NAMES, RULES
from wavegate.gitops.model import jobs, rights
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.kustomize import Build, Unevaluated
from wavegate.gitops.model.manifests import Manifest, Place, is_manual, subscriptions_in, text_at
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.model.roots import Root, root_of


class _Outline(NamedTuple):
    """What one build means to the others: where its Subscriptions are written, and three sets of namespaces."""

    sources: set[Place]
    grouped: set[str]
    without_hook: set[str]
    hook_alone: set[str]


def judge_repository(repository: Repository) -> list[Finding]:
    deployed = [each for each in repository.builds if not each.is_component]
    manifests = [each for build in deployed for each in build.manifests]
    shared_roles = rights.shared_roles_in(manifests)
    roots = {build: root_of(build, shared_roles) for build in repository.builds}
    policy_inputs = PolicyInputs([*manifests, *repository.not_included])
    others = neighbours.Neighbours([roots[each] for each in deployed])
    outlines = {build: _outline(root) for build, root in roots.items()}
    folders = {build: outlines[build] for build in repository.folders}
    bringers: dict[str, list[_Outline]] = {}
    for outline in outlines.values():
        for namespace in outline.grouped:
            bringers.setdefault(namespace, []).append(outline)
    found: list[Finding] = []
    by_build: dict[Build, list[Finding]] = {}
    for build, own in outlines.items():
        if build.is_component:
            found += _not_included(
                [each for each in build.manifests if not jobs.wavegate_container(each)], certain=False
            )
            continue
        # Several Applications may share a namespace, of which one brings the OperatorGroup. Overlays of one base are
        # different clusters, and lend each other nothing.
        grouped = {
            each.namespace
            for each in subscriptions_in(build.manifests)
            if any(own.sources.isdisjoint(other.sources) for other in bringers.get(each.namespace, ()))
        }
        root = roots[build]._replace(grouped_elsewhere=grouped, approved_elsewhere=others.approvers_for(roots[build]))
        by_build[build] = judge(build, root, _related_folders(own, folders) if build in folders else [])
        if not root.hooks and (gap := policy_inputs.gap_for(build)):
            by_build[build] = [doubts.unsure(each, gap) for each in by_build[build]]
    found += overlays.named(by_build)
    across = [
        *others.check(),
        *openshift_gitops.check([roots[each] for each in deployed]),
        *_not_included(repository.not_included, certain=True),
    ]
    titles = subjects.by_title([*manifests, *repository.not_included] if across else [])
    found += [ignoring.applied(each, subjects.named_in(each, titles)) for each in across]
    found += [warning("not-evaluated", gap.place, f"not checked: {gap.what}") for gap in repository.unread]
    return sorted(repeats.once(found), key=lambda each: (each.place, each.name))


def judge(build: Build, root: Root, further_gaps: list[Unevaluated]) -> list[Finding]:
    manifests, subscriptions, hooks = root.manifests, root.subscriptions, root.hooks
    titles, gaps = subjects.by_title(manifests), [*build.unevaluated, *further_gaps]
    found = list(ignoring.check(manifests, NAMES))
    for finding in (each for check in RULES for each in check(root)):
        about = subjects.named_in(finding, titles)
        found.append(ignoring.applied(doubts.qualified(finding, about, manifests, gaps), about))
    if build.component_errors:
        # The component that failed may well be the missing approver, and its error says what to do.
        found = [each for each in found if not (each.name == "no-approver" and each.doubt)]
    doubted = {place for each in (*subscriptions, *(hook.job for hook in hooks)) for place in each.doubts}
    found += [error("component-misused", place, why) for place, why in build.component_errors]
    for gap in build.unevaluated:
        if gap.fails_kustomize or (gap.may_change_objects and gap.place in doubted):
            message = f"not evaluated: {gap.what}; to be sure, pipe in the output of kustomize build"
            found.append(warning("not-evaluated", gap.place, message))
    return found


def _outline(root: Root) -> _Outline:
    operated = {each.namespace for each in root.subscriptions}
    hooked = {each.job.namespace for each in root.hooks}
    grouped = {each.namespace for each in root.manifests if each.is_olm("OperatorGroup") and each.namespace}
    return _Outline({each.place for each in root.subscriptions}, grouped, operated - hooked, hooked - operated)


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
