"""Finds what each Subscription was at an earlier git revision."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.gitops import revision
from wavegate.gitops.catalogs.operators import Operator, operators_in
from wavegate.gitops.model import repository
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import FileView, checkout_of, is_within, scope_of
from wavegate.gitops.model.manifests import may_share_namespace


class Past(NamedTuple):
    operators: Sequence[Operator] = ()
    """Empty if it is new. Several if it has moved, and could be any of them."""
    former_root: str = ""
    """Where it was, if it has moved."""
    doubt: str = ""
    """Why this may not be what was deployed."""


class _Index:
    """OLM knows an operator by its package and namespace, whatever the Subscription is called."""

    def __init__(self, operators: Iterable[Operator]) -> None:
        self._by_key: dict[tuple[str, object], list[Operator]] = {}
        for each in operators:
            for key in (None, *_keys_of(each.build), *each.build.path_parts):
                self._by_key.setdefault((each.package, key), []).append(each)

    def like(self, operator: Operator, key: object = None) -> list[Operator]:
        namespace, named = operator.subscription.namespace, self._by_key.get((operator.package, key), [])
        exact = [each for each in named if each.subscription.namespace == namespace]
        return exact or [each for each in named if may_share_namespace(each.subscription.namespace, namespace)]

    def in_the_same_root(self, operator: Operator) -> list[Operator]:
        return next(filter(None, (self.like(operator, key) for key in _keys_of(operator.build))), [])

    def in_the_likeliest_root(self, operator: Operator) -> list[Operator]:
        """Of overlays that were moved together, each comes from the one whose path is most like its own."""
        parts = operator.build.path_parts
        shared = [each for each in sorted(parts) if (operator.package, each) in self._by_key]
        rarest = min(shared, key=lambda each: len(self._by_key[operator.package, each]), default=None)
        same = self.like(operator, rarest) or self.like(operator)
        most = max((len(parts & each.build.path_parts) for each in same), default=0)
        return [each for each in same if len(parts & each.build.path_parts) == most]


def _keys_of(build: Build) -> list[tuple[str, ...]]:
    """An Application that is pointed at another folder keeps its cluster, but each cluster may use the same name."""
    if not build.application:
        return [("root", build.root)]
    name, file = build.application, build.files[0]
    return [("both", name, build.root, file), ("path", name, build.root), ("file", name, file), ("root", build.root)]


class History(NamedTuple):
    pasts: list[Past]
    """One for each operator."""
    removed: Sequence[Operator] = ()
    """What was at the path, and is the past of none."""


def compare(operators: Sequence[Operator], path: str, ref: str) -> History:
    """The operators are those that are now at this path."""
    with revision.copied(path, ref) as then:
        earlier, failed = _read(path, then)
        index, were_here = _Index(earlier), earlier
        same = [index.in_the_same_root(each) for each in operators]
        if all(same):
            return _with_removed([Past(each) for each in same], were_here)
        # A root may have come from anywhere, the path itself included.
        if (top := checkout_of(path)) != scope_of(path):
            more, also_failed = _read(top, then)
            earlier, failed = [*earlier, *more], failed | also_failed
    now, scope = _Index(operators), scope_of(path)
    gone = _Index(each for each in earlier if _is_gone(each, now, scope))
    anywhere = _Index({(each.package, each.subscription.namespace, each.pin): each for each in earlier}.values())
    pasts = [
        Past(found) if found else _elsewhere(each, gone, anywhere, failed)
        for each, found in zip(operators, same, strict=True)
    ]
    return _with_removed(pasts, were_here)


def _with_removed(pasts: list[Past], earlier: list[Operator]) -> History:
    continued = {each.key for past in pasts for each in past.operators}
    return History(pasts, [each for each in earlier if each.key not in continued])


def _read(path: str, then: FileView) -> tuple[list[Operator], set[str]]:
    """Also give the roots that failed. The change may be their repair, or the path may be new."""
    if not (then.is_file(path) or then.is_folder(path)):
        return [], set()
    try:
        old = repository.read(path, then)
    except UsageError:
        return [], {path}
    return operators_in(old.builds), {each.root for each in old.failed}


def _is_gone(old: Operator, now: _Index, scope: str) -> bool:
    if is_within(old.build.root, scope):
        return not now.in_the_same_root(old)
    return not (os.path.exists(old.build.root) and os.path.exists(old.subscription.place.file))


def _elsewhere(operator: Operator, gone: _Index, anywhere: _Index, failed: set[str]) -> Past:
    if any(is_within(operator.build.root, each) for each in failed):
        return Past(doubt=f"{operator.build.root} did not build, so git does not tell what is installed")
    if moved := gone.in_the_likeliest_root(operator):
        return Past(moved, " or ".join(dict.fromkeys(each.build.root for each in moved)))
    if old := next((each for each in anywhere.like(operator) if each.pin != operator.pin), None):
        return Past(doubt=f"it is taken for a first install, but {old.build.root} had it at {old.pin or 'no pin'}")
    if vanished := [each for each in sorted(failed) if not os.path.exists(each)]:
        return Past(doubt=f"it seems new, but {vanished[0]} did not build")
    return Past()
