"""Finds what each Subscription was at an earlier git revision."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from wavegate.gitops import revision
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.model.files import canonical, is_within
from wavegate.gitops.model.manifests import may_share_namespace
from wavegate.gitops.model.repository import Repository
from wavegate.gitops.revision import Revision


class Past(NamedTuple):
    operators: Sequence[Operator] = ()
    """None if it is new. Several if it has moved, and could be any of them."""
    former_root: str = ""
    """Where it was, if it has moved."""
    doubt: str = ""
    """Why this may not be what was deployed."""


def pasts_of(operators: Sequence[Operator], path: str, ref: str) -> list[Past]:
    """Give one for each of the operators, which are those at this path."""
    with revision.copied(path, ref) as then:
        earlier = operators_in(then.read(path).builds)
        found = [_in_the_same_root(each, earlier, then) for each in operators]
        if all(found):
            return [each for each in found if each]
        # A root may have come from anywhere, the path itself included.
        whole = then.read(then.top)
        anywhere = [*earlier, *operators_in(whole.builds)]
        gone = [each for each in anywhere if _is_gone(each, operators, path, then)]
        return [
            past or _moved(each, gone, then) or _new(each, anywhere, whole, then)
            for each, past in zip(operators, found, strict=True)
        ]


def _same(operator: Operator, candidates: Sequence[Operator]) -> list[Operator]:
    """OLM knows an operator by its package and namespace, whatever the Subscription is called."""
    namespace = operator.subscription.namespace
    named = [each for each in candidates if each.package == operator.package]
    exact = [each for each in named if each.subscription.namespace == namespace]
    return exact or [each for each in named if may_share_namespace(each.subscription.namespace, namespace)]


def _in_the_same_root(operator: Operator, earlier: Sequence[Operator], then: Revision) -> Past | None:
    root = canonical(operator.build.root)
    same = _same(operator, [each for each in _of_package(operator, earlier) if then.path_now(each.build.root) == root])
    return Past(same, doubt=_unread_patch(same, then)) if same else None


def _of_package(operator: Operator, candidates: Sequence[Operator]) -> list[Operator]:
    return [each for each in candidates if each.package == operator.package]


def _is_gone(old: Operator, operators: Sequence[Operator], path: str, then: Revision) -> bool:
    root = then.path_now(old.build.root)
    if is_within(root, os.path.realpath(path)):
        return not _same(old, [each for each in _of_package(old, operators) if canonical(each.build.root) == root])
    return not (os.path.exists(root) and os.path.exists(then.path_now(old.subscription.place.file)))


def _moved(operator: Operator, gone: Sequence[Operator], then: Revision) -> Past | None:
    """Of several overlays that were moved together, each comes from the one whose path is most like its own."""
    parts = set(canonical(operator.build.root).split(os.sep))

    def likeness(old: Operator) -> int:
        return len(parts & set(then.path_now(old.build.root).split(os.sep)))

    if not (same := _same(operator, gone)):
        return None
    most = max(map(likeness, same))
    likeliest = [each for each in same if likeness(each) == most]
    roots = " or ".join(dict.fromkeys(then.path_now(each.build.root) for each in likeliest))
    return Past(likeliest, roots, _unread_patch(likeliest, then))


def _new(operator: Operator, anywhere: Sequence[Operator], whole: Repository, then: Revision) -> Past:
    for old in _same(operator, anywhere):
        if old.pin != operator.pin:
            root = then.path_now(old.build.root)
            return Past(doubt=f"it is taken for a first install, but {root} had it at {old.pin or 'no pin'}")
    root = canonical(operator.build.root)
    gaps = [gap for gap in whole.unread if then.path_now(gap.place.file) == canonical(operator.subscription.place.file)]
    for build in whole.builds:
        if (old_root := then.path_now(build.root)) == root or not os.path.exists(old_root):
            gaps += build.unevaluated
    if gaps:
        return Past(doubt=f"it seems new, but {then.path_now(gaps[0].place.file)} could not be evaluated in full")
    return Past()


def _unread_patch(earlier: Sequence[Operator], then: Revision) -> str:
    gaps = [gap for each in earlier for gap in each.build.unevaluated if gap.may_change_objects]
    return (
        f"its pin may have been another, as {then.path_now(gaps[0].place.file)} could not be evaluated in full"
        if gaps
        else ""
    )
