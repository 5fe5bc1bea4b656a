"""Applies every rule that needs no catalog: to each root, and to the roots together."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import LintFinding, check_ignores, error, heeding_ignore, warning
from wavegate.gitops.lint.rules import NAMES, RULES, neighbours, openshift_gitops, operators
from wavegate.gitops.model import annotations, jobs, rights
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.builds import Build, Destination, may_share_cluster
from wavegate.gitops.model.hooks import Root, root_of
from wavegate.gitops.model.manifests import FOLLOWS, Manifest, Place, is_manual, place_of, text_at
from wavegate.gitops.model.repository import Repository


def judge_repository(repository: Repository) -> list[LintFinding]:
    shared_roles = rights.shared_roles_in([each for build in repository.builds for each in build.manifests])
    roots = {each: root_of(each, *shared_roles) for each in repository.builds}
    applied = [root for build, root in roots.items() if build.is_applied]
    others = neighbours.RootNeighbours(applied)
    operated = {(each.namespace, each.name) for root in applied for each in root.subscriptions}
    bringers: dict[str, set[tuple[Destination | None, frozenset[Place]]]] = {}
    for root in applied:
        for group in (each for each in root.manifests if each.is_olm("OperatorGroup") and each.namespace):
            places = frozenset(each.place for each in root.subscriptions)
            bringers.setdefault(group.namespace, set()).add((root.cluster, places))
    found = list(map(_failure, repository.failed))
    for build, root in roots.items():
        # Several Applications may share a namespace, of which one brings the OperatorGroup. Overlays of one base are
        # different clusters, and lend each other nothing.
        own = {each.place for each in root.subscriptions}
        grouped = {
            each.namespace
            for each in root.subscriptions
            if any(
                own.isdisjoint(places) and may_share_cluster(root.cluster, cluster)
                for cluster, places in bringers.get(each.namespace, ())
            )
        }
        elsewhere = others.approvers_for(root) if build.is_applied else {}
        placed = root._replace(grouped_elsewhere=grouped, approved_elsewhere=elsewhere)
        found += judge(build, placed if build.kustomizations else placed._replace(operated_elsewhere=operated))
    across = [
        *others.check(),
        *openshift_gitops.check(applied),
        *_not_included(repository.not_included, certain=True),
        *_not_included([each for each in repository.unused if not jobs.wavegate_container(each)], certain=False),
    ]
    found += _astray(repository)
    gaps = [warning("not-evaluated", each.place, f"not checked: {each.what}") for each in repository.gaps]
    return [*found, *map(heeding_ignore, across), *gaps]


def judge(build: Build, root: Root) -> list[LintFinding]:
    rules = list(RULES) if build.is_applied else [operators.check_channels]
    found = [
        *check_ignores(root.manifests, NAMES),
        *(heeding_ignore(each) for check in rules for each in check(root)),
    ]
    return [each._replace(roots=(build.title,)) for each in found]


def _astray(repository: Repository) -> Iterator[LintFinding]:
    files = repository.files
    for text, path, follower in (each for build in repository.builds for each in annotations.followed_in(build, files)):
        if path == follower or not (files.is_file(path) or files.is_folder(path)):
            message = f"{FOLLOWS} names {text}, which is no other root; give its path from this folder"
            yield error("bad-annotation", place_of(text, Place(follower, 1)), message)
    for each in {one.path: one for build in repository.builds for one in build.kustomizations}.values():
        yield from (error("bad-annotation", *mistake) for mistake in annotations.mistakes_in(each))


def _failure(build: Build) -> LintFinding:
    assert build.failure is not None
    if build.failure.is_misuse:
        finding = error("component-misused", build.failure.place, build.failure.cause)
    else:
        finding = error("build-failed", build.failure.place, f"does not build: {build.failure.cause}")
    return finding._replace(roots=(build.title,))


def _not_included(manifests: list[Manifest], *, certain: bool) -> Iterator[LintFinding]:
    scripts = {each.place: each.container for each in approvers_in(manifests) if each.job}
    for each in manifests:
        message = f"no kustomization includes {each.title}, so it is never applied; include it, or delete it"
        # A patch that nothing uses has no image.
        if (container := scripts.get(each.place) or jobs.wavegate_container(each)) and text_at(container, "image"):
            yield (error if certain else warning)("not-included", each.place, message, each)
        elif each.is_olm("Subscription") and is_manual(each):
            yield warning("not-included", each.place, message, each)
