"""Rules on roots that meet in a namespace. Nothing says which cluster a root goes to, so these only warn."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from wavegate.core.text import listing
from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.lint.rules import approvals
from wavegate.gitops.model.hooks import Hook, hooks_in
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Manifest, subscriptions_in
from wavegate.gitops.model.ordering import moment_of

_IF = "if both roots go to one cluster"


class _NamespaceUse(NamedTuple):
    """One root's part in one namespace."""

    marks: set[str]
    """The root's files and Subscriptions. Two roots that share one are for different clusters."""
    hooks: list[Hook]
    groups: list[Manifest]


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


def _uses_of(build: Build) -> dict[str, _NamespaceUse]:
    manifests = [each for each in build.manifests if moment_of(each)]
    # Every root may use one copy of wavegate's components.
    marks = {each.place.file for each in manifests if not each.has_our_labels}
    marks |= {each.title for each in subscriptions_in(manifests)}
    found: dict[str, _NamespaceUse] = {}
    for hook in hooks_in(manifests):
        for namespace in {each.namespace for each in hook.intent.targets}:
            found.setdefault(namespace, _NamespaceUse(marks, [], [])).hooks.append(hook)
    for group in (each for each in manifests if each.is_olm("OperatorGroup")):
        found.setdefault(group.namespace, _NamespaceUse(marks, [], [])).groups.append(group)
    return found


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
