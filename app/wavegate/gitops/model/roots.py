"""What one build deploys, sorted into Subscriptions, hooks and other approvers."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from wavegate.gitops.model.approvers import Approver, approvers_in
from wavegate.gitops.model.files import Files
from wavegate.gitops.model.hooks import Hook, hooks_in
from wavegate.gitops.model.index import Indexed
from wavegate.gitops.model.kustomize import Build, Unevaluated
from wavegate.gitops.model.manifests import Manifest, subscriptions_in
from wavegate.gitops.model.ordering import moment_of
from wavegate.gitops.model.remote_approvers import remote_approvers_of


class Root(NamedTuple):
    """What one kustomization or one plain folder deploys."""

    manifests: list[Manifest]
    subscriptions: list[Manifest]
    hooks: list[Hook]
    approvers: list[Approver]
    """Whatever approves besides wavegate, or may. The Jobs that are seen to are also among the hooks."""
    unread: list[Unevaluated]
    """The remote resources, charts and generators, except those that are among the approvers."""
    grouped_elsewhere: Collection[str] = ()
    """The namespaces to which another root brings an OperatorGroup."""
    approved_elsewhere: Mapping[str, Approver] = MappingProxyType({})
    """What another root has that may approve a Subscription with no hook here, by the Subscription's title."""


def root_of(build: Build, shared_roles: Collection[str] = ()) -> Root:
    """`shared_roles` are the ClusterRoles of other builds that may write InstallPlans."""
    manifests = Indexed(each for each in build.manifests if moment_of(each) or each.kind == "Job")
    approvers = approvers_in(manifests, shared_roles)
    hooks = hooks_in(manifests, approvers)
    approvers += remote_approvers_of(build, Files())
    named = {each.place for each in approvers}
    unread = [each for each in build.unevaluated if each.is_unread_source and each.place not in named]
    return Root(manifests, Indexed(subscriptions_in(manifests)), hooks, approvers, unread)
