"""A repository's operators, as every command that reads a catalog sees them."""

from collections.abc import Iterable
from typing import NamedTuple

from wavegate.config import options
from wavegate.config.commands import approve
from wavegate.gitops.model.hooks import Hook, hooks_in
from wavegate.gitops.model.intent import Guard, Target
from wavegate.gitops.model.kustomize import Build
from wavegate.gitops.model.manifests import Manifest, is_manual, pin_of, subscriptions_in, text_at
from wavegate.gitops.model.ordering import moment_of
from wavegate.rules.severities import Rule


class Approver(NamedTuple):
    """A hook that covers a Subscription, and what it may do for that one."""

    hook: Hook
    target: Target

    @property
    def steps(self) -> bool:
        """Another approver's script takes one plan, as OLM offers it."""
        return self.target.step and not self.hook.script

    @property
    def steers(self) -> bool:
        return self.target.steer and not self.hook.script

    @property
    def refuses_major(self) -> bool:
        return Guard(f"{approve.MAJOR.flag}=refuse") in self.hook.intent.guards

    @property
    def refuses_deprecated(self) -> bool:
        return Guard(f"--rules {Rule.DEPRECATED}=refuse") in self.hook.intent.guards

    @property
    def fails_on_warn(self) -> bool:
        return Guard(options.FAIL_ON_WARN.flag) in self.hook.intent.guards


class Operator(NamedTuple):
    """One Subscription as one root deploys it. Each text knows where it is written: see `Manifest.at`."""

    build: Build
    subscription: Manifest
    approvers: tuple[Approver, ...]
    """Empty if no hook of this root is known to cover it."""
    unclear_hooks: tuple[Hook, ...]
    """The root's hooks whose settings cannot be told or are faulty. Any of them may be meant for it."""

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


def operators_in(builds: Iterable[Build]) -> list[Operator]:
    """A base's Subscription is listed once for each overlay. A component that nothing uses deploys none."""
    found = []
    for build in (each for each in builds if not each.is_component):
        deployed = [each for each in build.manifests if moment_of(each)]
        hooks = hooks_in(deployed)
        unclear = tuple(hook for hook in hooks if hook.unknown or hook.fault)
        found += [Operator(build, each, _approvers(each, hooks), unclear) for each in subscriptions_in(deployed)]
    return found


def _approvers(subscription: Manifest, hooks: list[Hook]) -> tuple[Approver, ...]:
    found = []
    for hook in hooks:
        covering = [Approver(hook, each) for each in hook.intent.targets if each.covers(subscription)]
        found += covering[:1]
    return tuple(found)
