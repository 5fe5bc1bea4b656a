"""The approvers of a repository, by the kustomization in which each would be replaced."""

from collections.abc import Iterator
from typing import NamedTuple

from wavegate.gitops.migrate.layout import Layout
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import is_within
from wavegate.gitops.model.kustomizations import KustomizeReference
from wavegate.gitops.model.manifests import Manifest, Place
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.model.roots import root_of

_PARTS = {"Job", "ServiceAccount", "Role", "RoleBinding"}
_BARE_KEYS = {"apiVersion", "kind", "resources"}


class Old(NamedTuple):
    """An approver Job, as it is written."""

    job: Manifest
    reference: KustomizeReference | None = None
    """Set if it is taken in whole: by URL, or as a folder that holds nothing else."""
    carried: tuple[Manifest, ...] = ()
    """All that such a reference brings."""

    @property
    def place(self) -> Place:
        return self.reference.place if self.reference else self.job.place


def candidates(layout: Layout, scope: str) -> dict[str, list[Old]]:
    found: dict[str, dict[Place, Old]] = {}
    for root in layout.repository.builds:
        for job in (each.job for each in root_of(root).approvers if each.job and root.kustomizations):
            for path, old in _uses_of(job, root, layout):
                if is_within(old.place.file, scope):
                    found.setdefault(path, {})[old.place] = old
    return {path: list(found[path].values()) for path in sorted(found)}


def _uses_of(job: Manifest, root: Build, layout: Layout) -> Iterator[tuple[str, Old]]:
    if job.source is None:
        carried = tuple(each for each in root.manifests if each.place == job.place)
        remote = [
            one for each in root.kustomizations for one in each.included if one.is_remote and one.place == job.place
        ]
        if remote and _is_one_approver(carried):
            yield job.place.file, Old(job, remote[0], carried)
        return
    waiting = [(each, Old(job.source)) for each in layout.listers(job.place.file)]
    for path, old in waiting:
        if (carried := _if_bare(path, layout)) and (listers := layout.listers(path)):
            references = (one for each in listers for one in layout.known[each].included if one.kustomization == path)
            waiting += [(each.place.file, Old(job.source, each, carried)) for each in references]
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


def the_rest(repository: Repository) -> dict[Place, str]:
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
