"""A repository's operators, as every command that reads a catalog sees them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from semver import Version

from wavegate.gitops.model import policies
from wavegate.gitops.model.builds import Build, Destination, may_share_cluster
from wavegate.gitops.model.hooks import ApprovalTarget, HookJob, hooks_for, root_of
from wavegate.gitops.model.manifests import (
    BUILT_IN_GROUPS,
    DEAD_END,
    UNKNOWN,
    VERSIONS,
    Indexed,
    Manifest,
    ignored_on,
    is_manual,
    mapping_at,
    may_share_namespace,
    of_kind,
    pin_of,
    text_at,
    texts_at,
)
from wavegate.rules import olm_ranges

OperatorKey = tuple[str, str, str]
"""Tells an operator in two readings of one repository."""


class CoveringHook(NamedTuple):
    """A hook that covers a Subscription, and what it may do for that one."""

    hook: HookJob
    target: ApprovalTarget
    build: Build


class OperatorGroup(NamedTuple):
    """An OperatorGroup."""

    name: str
    namespace: str
    watched: tuple[str, ...]
    """Empty for all namespaces."""


@dataclass(frozen=True, eq=False)
class Operator:
    """One Subscription as one root deploys it. Each text knows where it is written: see `Manifest.at`."""

    build: Build
    subscription: Manifest
    approvers: tuple[CoveringHook, ...] = ()
    unclear_hooks: tuple[HookJob, ...] = ()
    """The root's hooks whose settings cannot be told or are faulty. Any of them may be meant for it."""
    group: OperatorGroup | None = None
    """None if only the cluster can tell."""
    policy: Manifest | None = None
    """The ACM policy that declares it, if one does."""

    @property
    def title(self) -> str:
        return f"{self.subscription.title} in {self.build.title}"

    @property
    def key(self) -> OperatorKey:
        return self.build.title, self.subscription.title, self.policy.title if self.policy else ""

    @property
    def data(self) -> dict[str, object]:
        return {
            "namespace": str(self.subscription.namespace),
            "subscription": str(self.subscription.name),
            "package": str(self.package),
            "channel": str(self.channel),
        }

    @property
    def source(self) -> str:
        return text_at(self.subscription.data, "spec", "source")

    @property
    def package(self) -> str:
        return text_at(self.subscription.data, "spec", "name")

    @property
    def channel(self) -> str:
        return text_at(self.subscription.data, "spec", "channel")

    @property
    def pin(self) -> str:
        return pin_of(self.subscription)

    @property
    def is_manual(self) -> bool:
        return is_manual(self.subscription)

    @property
    def is_pinned(self) -> bool:
        return self.is_manual and bool(self.pin)

    @property
    def accepts_dead_ends(self) -> bool:
        return bool(ignored_on(self.subscription).get(DEAD_END))

    def allows(self, version: Version) -> bool:
        """By its annotation. A range that does not parse allows nothing."""
        wanted = self.subscription.annotation(VERSIONS)
        return not wanted or olm_ranges.holds(wanted, version)

    @property
    def is_legible(self) -> bool:
        return not any(UNKNOWN in each or "{{" in each for each in (self.source, self.package, self.channel, self.pin))


def operators_in(builds: Sequence[Build]) -> list[Operator]:
    """A base's Subscription is listed once for each overlay."""
    roots = {each: root_of(each) for each in builds}
    # A hook may be a root of its own, as the chart is.
    homes = {id(hook): build for build, root in roots.items() if not root.subscriptions for hook in root.hooks}
    distant = Indexed(hook for root in roots.values() for hook in root.hooks if id(hook) in homes and hook.moment)
    groups: dict[str, set[tuple[Destination | None, OperatorGroup | None]]] = {}
    for build, root in roots.items():
        for each in (one for one in root.manifests if one.is_olm("OperatorGroup")):
            groups.setdefault(each.namespace, set()).add((build.cluster, _group(each, each.namespace)))
    found = []
    for build, root in roots.items():
        unclear = tuple(hook for hook in root.hooks if hook.unknown or hook.fault)
        for each in root.subscriptions:
            approvers = [_approver(hook, each, build) for hook in hooks_for(each, root.hooks) if hook.moment]
            others = [_approver(hook, each, homes[id(hook)]) for hook in hooks_for(each, distant)]
            others = [one for one in others if may_share_cluster(one.build.cluster, build.cluster)]
            approvers += [one for one in others if _is_meant(one, each, is_needed=not approvers)]
            lent = (its for cluster, its in groups.get(each.namespace, ()) if may_share_cluster(cluster, build.cluster))
            found.append(Operator(build, each, tuple(approvers), unclear, group_of(each, root.manifests, lent)))
        for policy in root.manifests:
            found += [Operator(build, each, policy=policy) for each in policies.subscriptions_declared_by(policy)]
    return found


def _approver(hook: HookJob, subscription: Manifest, build: Build) -> CoveringHook:
    return CoveringHook(hook, next(each for each in hook.intent.targets if each.covers(subscription)), build)


def _is_meant(distant: CoveringHook, subscription: Manifest, *, is_needed: bool) -> bool:
    """Another root's hook counts if it expects this very pin, or else names the Subscription or its namespace."""
    if expected := distant.hook.expects(subscription):
        return pin_of(subscription) in expected
    return is_needed and bool(distant.target.name or distant.target.namespace)


def group_of(
    subscription: Manifest, own: list[Manifest], lent: Iterable[OperatorGroup | None] = ()
) -> OperatorGroup | None:
    """The one in its own root, or else the only one that other roots lend to its namespace."""
    namespace = subscription.namespace
    near = [each for each in of_kind(own, "OperatorGroup", namespace) if each.is_olm("OperatorGroup")]
    found = {_group(each, namespace) for each in [one for one in near if one.namespace == namespace] or near}
    if not found and namespace:
        found = set(lent)
    if not found and BUILT_IN_GROUPS.get(namespace) == "global-operators":
        return OperatorGroup("global-operators", namespace, ())
    return next(iter(found)) if len(found) == 1 else None


def _group(manifest: Manifest, namespace: str) -> OperatorGroup | None:
    watched = tuple(dict.fromkeys(texts_at(manifest.data, "spec", "targetNamespaces")))
    has_selector = any(mapping_at(manifest.data, "spec", "selector").values())
    return None if has_selector and not watched else OperatorGroup(manifest.name, namespace, watched)


_ByCluster = dict[Destination | None, Operator]


class OperatorNeighbours:
    """Finds the operators that share a namespace, and so OLM's plans."""

    def __init__(self, operators: Sequence[Operator]) -> None:
        self._by_build: dict[Build, list[Operator]] = {}
        for each in operators:
            self._by_build.setdefault(each.build, []).append(each)
        # Of overlays that are alike, one stands for all.
        self._by_namespace: dict[str, dict[tuple[frozenset[str], object], _ByCluster]] = {}
        for together in self._by_build.values():
            packages = frozenset(each.package for each in together)
            for each in (one for one in together if one.subscription.namespace):
                state = each.package, each.source, each.channel, each.pin, each.is_manual
                alike = self._by_namespace.setdefault(each.subscription.namespace, {}).setdefault((packages, state), {})
                alike.setdefault(each.build.cluster, each)

    def of(self, operator: Operator) -> list[Operator]:
        """Another root counts if it names the namespace, unless it has this operator too: it is another cluster's."""
        namespace = operator.subscription.namespace
        own = [each for each in self._by_build[operator.build] if each.package != operator.package]
        found = [each for each in own if may_share_namespace(each.subscription.namespace, namespace)]
        for (packages, _), alike in self._by_namespace.get(namespace, {}).items():
            if operator.package not in packages and (other := _on_cluster(alike, operator.build.cluster)):
                found.append(other)
        return found


def _on_cluster(alike: _ByCluster, cluster: Destination | None) -> Operator | None:
    return alike.get(cluster) or next((each for its, each in alike.items() if may_share_cluster(its, cluster)), None)
