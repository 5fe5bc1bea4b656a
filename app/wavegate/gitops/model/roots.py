"""What one build deploys, sorted into Subscriptions, hooks and other approvers."""

import functools
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from wavegate.gitops.model.approvers import OtherApprover, approvers_in
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.hooks import HookJob, hooks_in
from wavegate.gitops.model.index import Indexed
from wavegate.gitops.model.manifests import Manifest, subscriptions_in
from wavegate.gitops.model.ordering import moment_of


class Root(NamedTuple):
    manifests: list[Manifest]
    subscriptions: list[Manifest]
    hooks: list[HookJob]
    approvers: list[OtherApprover]
    """Whatever approves besides wavegate, or may. The Jobs that are seen to are also among the hooks."""
    grouped_elsewhere: Collection[str] = ()
    """The namespaces to which another root brings an OperatorGroup."""
    approved_elsewhere: Mapping[str, OtherApprover] = MappingProxyType({})
    """What another root has that may approve a Subscription with no hook here, by the Subscription's title."""
    operated_elsewhere: Collection[tuple[str, str]] = ()
    """The namespace and name of each Subscription that may be deployed with a chart or a plain folder."""


@functools.cache
def root_of(build: Build, *shared_roles: str) -> Root:
    """`shared_roles` are the ClusterRoles of other builds that may write InstallPlans."""
    manifests = Indexed(each for each in build.manifests if moment_of(each) or each.kind == "Job")
    approvers = approvers_in(manifests, shared_roles)
    return Root(manifests, Indexed(subscriptions_in(manifests)), hooks_in(manifests, approvers), approvers)
