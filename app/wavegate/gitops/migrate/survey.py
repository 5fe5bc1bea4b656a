"""What a repository holds that bears on a migration: its approvers, and what could not be read."""

import os

from wavegate.core.errors import UsageError
from wavegate.core.results import Level, Result
from wavegate.gitops.migrate.inclusions import Inclusion, inclusions_of
from wavegate.gitops.model.approvers import approvers_in
from wavegate.gitops.model.files import (
    KUSTOMIZATIONS,
    Files,
    is_within,
)
from wavegate.gitops.model.inclusions import settings_of
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Manifest, Place
from wavegate.gitops.model.remote_approvers import remote_approvers_of
from wavegate.gitops.model.repository import Repository, is_template


def check_readable(repository: Repository, files: Files, scope: str) -> None:
    """Raise for a kustomization, or a file that one lists, that cannot be parsed: it could hide anything."""
    for root in (each for each in repository.roots if any(gap.fails_kustomize for gap in each.unevaluated)):
        for file in sorted(each for each in root.input_files if is_within(each, scope) and os.path.isfile(each)):
            if os.path.basename(file) in KUSTOMIZATIONS:
                settings_of(files, file)
            elif file in root.broken and not is_template(files, file):
                raise UsageError(root.broken[file])


def candidates(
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


def the_rest(repository: Repository, files: Files) -> dict[Place, str]:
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
        for each in reversed(approvers)
    }


def not_read(repository: Repository, scope: str) -> list[Result]:
    # A Component that nothing uses has nothing to patch or copy from.
    broken = [
        gap
        for root in repository.roots
        for gap in root.unevaluated
        if gap.fails_kustomize and not (root.is_component and gap.may_change_objects)
    ]
    gaps = [each for each in dict.fromkeys((*repository.unread, *broken)) if is_within(each.place.file, scope)]
    return [Result(Level.WARN, f"{each.place}: not read", each.what) for each in gaps]
