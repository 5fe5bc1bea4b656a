"""Rules on pins and OperatorGroups."""

import re
from collections.abc import Iterator

from wavegate.core.text import listing, shorten
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import policies
from wavegate.gitops.model.hooks import HookJob, Root, hooks_for
from wavegate.gitops.model.manifests import (
    BUILT_IN_GROUPS,
    VERSIONS,
    Indexed,
    Manifest,
    dig,
    is_manual,
    is_number,
    is_valid_name,
    of_kind,
    pin_of,
)
from wavegate.rules import approval_mode, olm_ranges


def check_subscriptions(root: Root) -> Iterator[LintFinding]:
    for subscription in root.subscriptions:
        yield from _approval(subscription)
        yield from _pin(subscription, root.hooks)
        if (wanted := subscription.annotation(VERSIONS)) and not olm_ranges.is_valid(wanted):
            fix = 'write it as in "<3.18.0 !3.17.2"'
            message = f"{subscription.title} has {VERSIONS}: {wanted}, which is no range; {fix}"
            yield error("bad-annotation", subscription.at(wanted), message, subscription)


def check_channels(root: Root) -> Iterator[LintFinding]:
    declared = (each for one in root.manifests for each in policies.subscriptions_declared_by(one))
    for subscription in (*root.subscriptions, *declared):
        channel = dig(subscription.data, "spec", "channel")
        # A template may quote what YAML has already made 4.1 of.
        written = subscription.written(channel)
        if is_number(channel) or (written and written != channel):
            message = (
                f"the channel {written} of {subscription.title} is not quoted, so YAML makes a number of it"
                f'{"" if written == channel else f", {channel}"}; write "{written}", and quote it in any template'
            )
            yield error("unquoted-channel", subscription.at(channel), message, subscription)


def check_groups(root: Root) -> Iterator[LintFinding]:
    groups = Indexed(each for each in root.manifests if each.is_olm("OperatorGroup"))
    for namespace, subscription in {each.namespace: each for each in reversed(root.subscriptions)}.items():
        has_one = bool(of_kind(groups, "OperatorGroup", namespace))
        if not (has_one or namespace in BUILT_IN_GROUPS or namespace in root.grouped_elsewhere):
            message = f"{subscription.title} has no OperatorGroup, so OLM makes no plan and does not say why; add one"
            if namespace:
                yield error("no-operator-group", subscription.place, message, subscription)
            else:
                message += ", unless it goes to openshift-operators"
                yield warning("no-operator-group", subscription.place, message, subscription)
    for namespace in dict.fromkeys(each.namespace for each in groups):
        own = [each for each in of_kind(groups, "OperatorGroup", namespace) if each.namespace == namespace]
        names = {each.name for each in own}
        if namespace.startswith("openshift-") and namespace in BUILT_IN_GROUPS:
            names.add(BUILT_IN_GROUPS[namespace])
        if len(names) > 1:
            message = (
                f"{namespace or 'the namespace'} would have {len(names)} OperatorGroups ({listing(sorted(names))}), "
                f"so OLM installs nothing there; remove {own[-1].title}"
            )
            yield error("several-operator-groups", own[-1].place, message, own[-1])


def _approval(subscription: Manifest) -> Iterator[LintFinding]:
    spec = dig(subscription.data, "spec")
    if not isinstance(spec, dict):
        return
    if mistake := approval_mode.misspelling(spec):
        place = subscription.at(spec.get(approval_mode.KEY) or pin_of(subscription))
        yield error("misspelt-approval", place, f"{subscription.title} {mistake}; {approval_mode.FIX}", subscription)
    elif pin_of(subscription) and not spec.get(approval_mode.KEY):
        message = f"{subscription.title} {approval_mode.UNSTATED}; {approval_mode.FIX}, or Automatic if that is meant"
        yield warning("misspelt-approval", subscription.at(pin_of(subscription)), message, subscription)


def _pin(subscription: Manifest, hooks: list[HookJob]) -> Iterator[LintFinding]:
    pin = pin_of(subscription)
    if not pin:
        targets = [each for hook in hooks_for(subscription, hooks) for each in hook.intent.targets]
        waived = any(each.allow_unpinned and each.covers(subscription) for each in targets)
        if is_manual(subscription) and not waived:
            message = (
                f"{subscription.title} is Manual and has no pin, so nothing says what to approve; set spec.startingCSV"
            )
            yield error("missing-pin", subscription.place, message, subscription)
        return
    start = f"{subscription.title} pins {shorten(pin, 100)!r}, which"
    fix = "copy the CSV's whole name from the catalog, as in example-operator.v1.2.3"
    if fault := _fault(pin):
        yield error("malformed-pin", subscription.at(pin), f"{start} {fault}; {fix}", subscription)
    # A CSV may be called anything, so this is only unusual.
    elif not re.search(r"[-._]v?[0-9]+\.[0-9]+\.[0-9]", pin):
        yield warning("malformed-pin", subscription.at(pin), f"{start} holds no full version; {fix}", subscription)


def _fault(pin: str) -> str:
    if not is_valid_name(pin):
        return "is not a name that an object can have"
    if re.match(r"v?[0-9]+(\.[0-9]+|$)", pin):
        return "is a version with no name"
    if re.match(r"[^.]*[a-z0-9]v[0-9]+\.[0-9]+\.[0-9]", pin):
        return "lacks the dot before its version"
    return ""
