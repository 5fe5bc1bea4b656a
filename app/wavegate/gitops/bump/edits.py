"""Turns goals into edited files, and checks those by building them again."""

from collections.abc import Mapping

from wavegate.gitops.bump import charts
from wavegate.gitops.bump.mentions import expectations
from wavegate.gitops.bump.subjects import Goal, Subject
from wavegate.gitops.catalogs.operators import operators_in
from wavegate.gitops.editing import EditError, Editor
from wavegate.gitops.model.files import Edits, Files, is_within
from wavegate.gitops.model.kustomize import Build, build
from wavegate.gitops.model.manifests import Manifest, Place, every_text
from wavegate.gitops.model.patches import merged

Moves = Mapping[Subject, Goal]


def edits_for(moves: Moves, files: Files, builds: list[Build], scope: str) -> Edits:
    """Raise EditError unless the edited repository differs in these pins and channels, and in nothing else."""
    changes: dict[tuple[Place, str], str] = {}
    for subject, goal in moves.items():
        operator = subject.operator
        if goal.pin != operator.pin:
            changes |= {(each.place, each.prefix + operator.pin): each.prefix + goal.pin for each in subject.mentions}
        if goal.channel != operator.channel:
            if not operator.channel:
                raise EditError("it has no spec.channel to edit; add one")
            changes[subject.channel_place, operator.channel] = goal.channel

    editors: dict[str, Editor] = {}
    for (place, old), new in changes.items():
        if not is_within(place.file, scope):
            raise EditError(f"{place} holds {old}, and is outside {scope}")
        if place.file not in editors:
            editors[place.file] = Editor(files.read(place.file), place.file)
        editors[place.file].replace_scalar(place.line, old, new)
    edits: Edits = {path: editor.data for path, editor in sorted(editors.items())}

    edited = files.edited(edits)
    for before in builds:
        own_files = list(dict.fromkeys(each.place.file for each in before.manifests))
        if before.input_files & edits.keys():
            _check(before, (charts.build if charts.is_chart(before) else build)(edited, before.root), moves)
        elif not before.input_files and edits.keys() & own_files:
            _check(before, Build(before.root, [each for path in own_files for each in edited.manifests(path)]), moves)
    return edits


def _check(before: Build, after: Build, moves: Moves) -> None:
    if gaps := [each for each in after.unevaluated if each not in before.unevaluated]:
        raise EditError(f"the edit would break {gaps[0].what} at {gaps[0].place}")
    if len(before.manifests) != len(after.manifests):
        raise EditError(f"the edit would change what {before.root} deploys")
    here = {id(each.operator.subscription): goal for each, goal in moves.items() if each.operator.build is before}
    expecting = {mention.place for each in moves for mention in each.mentions[1:]}
    # A config that a generator takes from a file is one value, at that file's first line.
    expecting |= {Place(each.file, 1) for each in expecting}
    for old, new in zip(before.manifests, after.manifests, strict=True):
        if goal := here.get(id(old)):
            spec = {"startingCSV": goal.pin} | ({"channel": goal.channel} if goal.channel else {})
            is_as_meant = new.data == merged(old.data, {"spec": spec})
        else:
            is_as_meant = old.data == new.data or _changes_only_expectations(old, new, expecting)
        if not is_as_meant:
            raise EditError(f"the edit would have a further effect on {old.title} in {before.root}")

    for was, now in zip(operators_in([before]), operators_in([after]), strict=True):
        if len(was.approvers) != len(now.approvers):
            raise EditError(f"the edit would change which hooks approve {was.subscription.title}")
        for old_hook, new_hook in zip(was.approvers, now.approvers, strict=True):
            if (was.pin in expectations(old_hook.hook, was)) != (now.pin in expectations(new_hook.hook, now)):
                raise EditError(f"what {old_hook.hook.job.title} in {before.root} expects cannot be kept in step")


def _changes_only_expectations(old: Manifest, new: Manifest, expecting: set[Place]) -> bool:
    was, now = list(every_text(old.data)), list(every_text(new.data))
    return len(was) == len(now) and all(a == b or old.at(a) in expecting for a, b in zip(was, now, strict=True))
