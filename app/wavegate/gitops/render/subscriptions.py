"""Groups Subscriptions by the hook that can look after them, and refuses those that no hook could."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wavegate.core import log
from wavegate.core.errors import UsageError
from wavegate.gitops import shipped
from wavegate.gitops.model import jobs
from wavegate.gitops.model.manifests import (
    Manifest,
    is_manual,
    is_marked_hooked,
    is_valid_name,
    mapping_at,
    marks_for,
    pin_of,
    text_at,
)
from wavegate.gitops.model.ordering import Moment, helm_weight_of, moment_of
from wavegate.kube.resources import NAMESPACE_PATTERN, OWN, Permission
from wavegate.rules import approval_mode, marks
from wavegate.steps.approve import permissions


class SubscriptionGroup(NamedTuple):
    """The Manual Subscriptions of one namespace and wave."""

    namespace: str
    moment: Moment
    members: list[Manifest]

    @property
    def catalog_namespaces(self) -> set[str]:
        return {text_at(each.data, "spec", "sourceNamespace") for each in self.members}

    @property
    def helm_weight(self) -> int:
        """Helm runs one hook at a time, so the Job must come after a Subscription that is a hook itself."""
        weights = [weight + 1 for each in self.members if (weight := helm_weight_of(each)) is not None]
        return max([self.moment.wave, *weights])

    def variables(self, *, pins: bool) -> dict[str, str]:
        found = {"WAVEGATE_SUBSCRIPTIONS": ",".join(each.name for each in self.members)}
        if pins:
            found["WAVEGATE_EXPECT"] = ",".join(f"{each.name}={pin_of(each)}" for each in self.members)
        return found | {"WAVEGATE_REQUIRE_VERIFIED": "true"}

    def permissions(self, *, inspect: bool) -> list[Permission]:
        return permissions.needed([OWN], sorted(self.catalog_namespaces) if inspect else None)


def grouped(subscriptions: Iterable[Manifest]) -> list[SubscriptionGroup]:
    groups: dict[tuple[str, Moment], list[Manifest]] = {}
    for each in subscriptions:
        _check_field(each, "metadata", "name")
        spec = mapping_at(each.data, "spec")
        if mistake := approval_mode.misspelling(spec):
            raise UsageError(f"{each.place}: Subscription {each.name} {mistake}; {approval_mode.FIX}")
        if pin_of(each) and not spec.get(approval_mode.KEY):
            log.warning(f"Subscription {each.name} {approval_mode.UNSTATED}; {approval_mode.FIX}")
        elif not is_manual(each):
            log.info(f"Subscription {each.name} is not Manual, and needs no approver")
        elif (moment := moment_of(each)) is None:
            log.info(f"Subscription {each.name} is a hook that no sync applies, and needs no approver")
        else:
            if each.namespace:
                _check_field(each, "metadata", "namespace", is_namespace=True)
            _check_field(each, "spec", "startingCSV")
            _check_field(each, "spec", "sourceNamespace", is_namespace=True)
            members = groups.setdefault((each.namespace, moment), [])
            if twin := next((other for other in members if other.name == each.name), None):
                raise UsageError(f"Subscription {each.name} is given twice, at {twin.place} and at {each.place}")
            members.append(each)
    return [SubscriptionGroup(namespace, moment, groups[namespace, moment]) for namespace, moment in sorted(groups)]


def warn_of_unmarked(groups: Sequence[SubscriptionGroup], image: str) -> None:
    """With no groups, the hook's config names Subscriptions that were not given."""
    advice = f"the annotations {marks_for(image)}, or Argo CD never hears the hook's verdict"
    if is_placeholder := jobs.is_placeholder(image):
        advice += f"; so that `images:` changes them too, {shipped.FOLLOW_IMAGES}"
    if not groups:
        log.warning(f"give each Subscription that the hook approves {advice}")
    for each in (member for group in groups for member in group.members):
        named = each.annotation(marks.IMAGE)
        # In the output of kustomize, `images:` has replaced the placeholder already.
        if not (is_marked_hooked(each) and (named == image or (named and is_placeholder))):
            log.warning(f"{each.place}: give Subscription {each.name} {advice}")


def _check_field(subscription: Manifest, *path: str, is_namespace: bool = False) -> None:
    """Each of these fields holds the name of an object."""
    text = text_at(subscription.data, *path)
    if not is_valid_name(text) or (is_namespace and not re.fullmatch(NAMESPACE_PATTERN, text)):
        title = f"Subscription {subscription.name}".strip()
        problem = f"malformed: {text!r}" if text else "missing"
        raise UsageError(f"{subscription.at(text)}: {title}: {'.'.join(path)} is {problem}")
