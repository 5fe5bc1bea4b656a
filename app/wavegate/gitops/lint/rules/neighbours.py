"""Rules on roots that meet in a namespace. Git seldom proves that they go to one cluster, so these only warn."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.lint.findings import LintFinding, warning
from wavegate.gitops.lint.rules import approvals, other_approvers
from wavegate.gitops.model.approvers import OtherApprover
from wavegate.gitops.model.builds import Destination, may_share_cluster
from wavegate.gitops.model.hooks import HookJob, Root, hooks_for
from wavegate.gitops.model.manifests import Manifest, is_manual, is_marked_hooked

_IF = "if both roots go to one cluster"


class _Marks(NamedTuple):
    """What shows that two roots are for different clusters: their destinations, or what they have in common."""

    subscriptions: set[str]
    files: set[str]
    cluster: Destination | None

    def is_unrelated(self, other: "_Marks") -> bool:
        """A shared file is only a hint. It is enough to spare a remark, but not to overlook an approver."""
        return self.may_meet(other) and self.files.isdisjoint(other.files)

    def may_meet(self, other: "_Marks") -> bool:
        if self is other or not may_share_cluster(self.cluster, other.cluster):
            return False
        return self.subscriptions.isdisjoint(other.subscriptions)


class _NamespaceUse(NamedTuple):
    """One root's part in one namespace."""

    marks: _Marks
    hooks: list[HookJob]
    groups: list[Manifest]
    others: list[OtherApprover]
    """What may approve there, and does not keep to pins as a hook does."""

    @property
    def sort(self) -> object:
        """Two uses of one sort give the same findings beside a third."""
        hooks = frozenset((each.intent.guards, each.intent.strictness, bool(each.script)) for each in self.hooks)
        return hooks, bool(self.groups), bool(self.others)


class RootNeighbours:
    def __init__(self, roots: list[Root]) -> None:
        self._uses: dict[str, list[_NamespaceUse]] = {}
        self._roaming: list[tuple[_Marks, OtherApprover]] = []
        self._guards: list[tuple[_Marks, HookJob]] = []
        for root in roots:
            marks = _marks_of(root)
            self._guards += [(marks, each) for each in root.hooks if _is_ours(each)]
            self._roaming += [(marks, each) for each in root.approvers if each.roams]
            for namespace, use in _uses_of(root, marks).items():
                if namespace:
                    self._uses.setdefault(namespace, []).append(use)

    def check(self) -> Iterator[LintFinding]:
        for namespace, uses in self._uses.items():
            for first, second in _meetings(uses):
                for one, other in product(first.hooks, second.hooks):
                    if not (approvals.get_along(one, other) or other_approvers.is_loose_beside_wavegate(one, other)):
                        yield _two_hooks(namespace, one, other)
                pairs = product(first.groups, second.groups)
                yield from (_two_groups(one, other) for one, other in pairs if one.name != other.name)
            guards = [(use.marks, hook) for use in uses for hook in use.hooks if _is_ours(hook)]
            for use in (each for each in uses if each.others):
                if hook := next((hook for its, hook in guards if use.marks.may_meet(its)), None):
                    yield from (_beside_wavegate(each, hook, namespace) for each in use.others if not each.roams)
        for marks, approver in self._roaming:
            if hook := next((hook for its, hook in self._guards if marks.may_meet(its)), None):
                yield _beside_wavegate(approver, hook, hook.intent.targets[0].namespace)

    def approvers_for(self, root: Root) -> dict[str, OtherApprover]:
        """Find what another root has that may approve a Subscription with no hook. The keys are their titles."""
        needy = [each for each in root.subscriptions if is_manual(each) or is_marked_hooked(each)]
        waiting = [each for each in needy if not hooks_for(each, root.hooks)]
        if not waiting:
            return {}
        marks = _marks_of(root)
        found = {each.title: next(self._approvers_of(each, marks), None) for each in waiting}
        return {
            title: each._replace(evidence=f"{each.evidence}, in another root") for title, each in found.items() if each
        }

    def _approvers_of(self, subscription: Manifest, marks: _Marks) -> Iterator[OtherApprover]:
        for use in self._uses.get(subscription.namespace, ()):
            if marks.is_unrelated(use.marks):
                yield from (each for each in use.others if not each.job)
                for hook in hooks_for(subscription, use.hooks):
                    yield OtherApprover(hook.job, (), "approves in its namespace")
        yield from (each for its, each in self._roaming if marks.is_unrelated(its))


def _marks_of(root: Root) -> _Marks:
    # Every root may use one copy of wavegate's components.
    files = {each.place.file for each in root.manifests if not each.has_our_labels}
    return _Marks({each.title for each in root.subscriptions}, files, root.cluster)


def _uses_of(root: Root, marks: _Marks) -> dict[str, _NamespaceUse]:
    found: dict[str, _NamespaceUse] = {}

    def use_of(namespace: str) -> _NamespaceUse:
        return found.setdefault(namespace, _NamespaceUse(marks, [], [], []))

    for hook in (each for each in root.hooks if each.moment):
        for namespace in {each.namespace for each in hook.intent.targets}:
            use_of(namespace).hooks.append(hook)
    for group in (each for each in root.manifests if each.is_olm("OperatorGroup")):
        use_of(group.namespace).groups.append(group)
    for other in filter(other_approvers.is_loose, root.approvers):
        for namespace in other.namespaces:
            use_of(namespace).others.append(other)
    return found


def _meetings(uses: list[_NamespaceUse]) -> Iterator[tuple[_NamespaceUse, _NamespaceUse]]:
    """Pair each root with the first of each sort before it that may go to its cluster. Every pair would say no more."""
    earlier: dict[object, list[_NamespaceUse]] = {}
    for use in uses:
        for alike in earlier.values():
            if first := next((each for each in alike if each.marks.is_unrelated(use.marks)), None):
                yield first, use
        earlier.setdefault(use.sort, []).append(use)


def _is_ours(hook: HookJob) -> bool:
    return bool(hook.moment and hook.intent.targets and not hook.script)


def _beside_wavegate(other: OtherApprover, hook: HookJob, namespace: str) -> LintFinding:
    return warning(
        "two-hooks", other.place, f"{_IF}, {other_approvers.clash(other, hook, namespace)}", other.manifest, hook.job
    )


def _two_hooks(namespace: str, first: HookJob, second: HookJob) -> LintFinding:
    strict, lax = (second, first) if approvals.bypassed(second, first) else (first, second)
    lost = approvals.bypassed(strict, lax)
    risk = f", and could approve a plan without {listing(lost)}" if lost else ""
    message = (
        f"{_IF}, {lax.job.title} shares namespace {namespace}, and so InstallPlans, with {strict.job.title} at "
        f"{strict.job.place}{risk}; {approvals.ONE_HOOK}"
    )
    return warning("two-hooks", lax.job.place, message, lax.job, strict.job)


def _two_groups(first: Manifest, second: Manifest) -> LintFinding:
    message = f"{_IF}, {second.title} joins {first.title} at {first.place}, so OLM installs nothing there; keep one"
    return warning("several-operator-groups", second.place, message, second, first)
