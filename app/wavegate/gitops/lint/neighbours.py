"""Rules on roots that meet in a namespace. Nothing says which cluster a root goes to, so these only warn."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.lint.rules import approvals, other_approvers
from wavegate.gitops.model.approvers import Approver, approvers_in
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import Hook, hooks_in
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Manifest, subscriptions_in
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.remote_approvers import remote_approvers_of

_IF = "if both roots go to one cluster"


class _NamespaceUse(NamedTuple):
    """One root's part in one namespace."""

    marks: set[str]
    """The root's files and Subscriptions. Two roots that share one are for different clusters."""
    hooks: list[Hook]
    groups: list[Manifest]
    others: list[Approver]
    """What may approve there, and is no hook."""


def check(builds: list[Build]) -> Iterator[Finding]:
    uses: dict[str, list[_NamespaceUse]] = {}
    for build in builds:
        for namespace, use in _uses_of(build).items():
            uses.setdefault(namespace, []).append(use)
    for namespace, found in uses.items():
        for first, second in combinations(found, 2):
            if namespace and not first.marks & second.marks:
                yield from (_two_hooks(namespace, *pair) for pair in product(first.hooks, second.hooks))
                pairs = product(first.groups, second.groups)
                yield from (_two_groups(one, other) for one, other in pairs if one.name != other.name)
                yield from _beside_wavegate(namespace, first, second)
                yield from _beside_wavegate(namespace, second, first)


def _uses_of(build: Build) -> dict[str, _NamespaceUse]:
    manifests = [each for each in build.manifests if moment_of(each)]
    # Every root may use one copy of wavegate's components.
    marks = {each.place.file for each in manifests if not each.has_our_labels}
    marks |= {each.title for each in subscriptions_in(manifests)}
    found: dict[str, _NamespaceUse] = {}
    for hook in hooks_in(manifests):
        for namespace in {each.namespace for each in hook.intent.targets}:
            found.setdefault(namespace, _NamespaceUse(marks, [], [], [])).hooks.append(hook)
    for group in (each for each in manifests if each.is_olm("OperatorGroup")):
        found.setdefault(group.namespace, _NamespaceUse(marks, [], [], [])).groups.append(group)
    for other in (each for each in (*approvers_in(manifests), *remote_approvers_of(build, Files())) if not each.job):
        for namespace in other.namespaces:
            found.setdefault(namespace, _NamespaceUse(marks, [], [], [])).others.append(other)
    return found


def _beside_wavegate(namespace: str, own: _NamespaceUse, guarded: _NamespaceUse) -> Iterator[Finding]:
    if hook := next((each for each in guarded.hooks if not each.script), None):
        for other in own.others:
            yield warning("two-hooks", other.place, f"{_IF}, {other_approvers.clash(other, hook, namespace)}")


def _two_hooks(namespace: str, first: Hook, second: Hook) -> Finding:
    strict, lax = (first, second) if approvals.bypassed(first, second) else (second, first)
    lost = approvals.bypassed(strict, lax)
    risk = f", and could approve a plan without {listing(lost)}" if lost else ""
    message = (
        f"{_IF}, {lax.job.title} shares namespace {namespace}, and so InstallPlans, with {strict.job.title} at "
        f"{strict.job.place}{risk}; {approvals.ONE_HOOK}"
    )
    return warning("two-hooks", lax.job.place, message)


def _two_groups(first: Manifest, second: Manifest) -> Finding:
    message = f"{_IF}, {second.title} joins {first.title} at {first.place}, so OLM installs nothing there; keep one"
    return warning("several-operator-groups", second.place, message)
