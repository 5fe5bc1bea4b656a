"""Rules on pins and OperatorGroups."""

import re
from collections.abc import Iterator

from wavegate.core.text import listing, shorten
from wavegate.gitops.catalogs.operators import group_of
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import annotations, policies
from wavegate.gitops.model.hooks import HookJob, Root, hooks_for
from wavegate.gitops.model.manifests import (
    BUILT_IN_GROUPS,
    SUBSCRIPTION_API,
    Indexed,
    Manifest,
    dig,
    is_manual,
    is_number,
    is_valid_name,
    of_kind,
    pin_of,
    text_at,
)
from wavegate.rules import approval_mode


def check_subscriptions(root: Root) -> Iterator[LintFinding]:
    for subscription in root.subscriptions:
        yield from _approval(subscription)
        yield from _pin(subscription, root.hooks)
        yield from _shape(subscription)
        yield from (error("bad-annotation", *each, subscription) for each in annotations.mistakes_on(subscription))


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


def check_twins(root: Root) -> Iterator[LintFinding]:
    groups = Indexed(each for each in root.manifests if each.is_olm("OperatorGroup"))
    by_package: dict[str, list[Manifest]] = {}
    for each in (one for one in root.subscriptions if one.namespace):
        if package := text_at(each.data, "spec", "name"):
            by_package.setdefault(package, []).append(each)
    for package, subscriptions in by_package.items():
        everywhere = next((each for each in subscriptions if _watches_everything(each, groups)), None)
        by_namespace: dict[str, Manifest] = {}
        for each in subscriptions:
            first = by_namespace.setdefault(each.namespace, each)
            if first is not each:
                cause = f"{first.title} installs {package} there already, and OLM cannot resolve both"
            elif everywhere is not None and everywhere is not each:
                first = everywhere
                cause = f"{first.title} has {package} watch all namespaces, and OLM lets only one own its APIs"
            else:
                continue
            yield warning("installed-twice", each.place, f"{each.title}: {cause}; keep one", each, first)


def _watches_everything(subscription: Manifest, groups: list[Manifest]) -> bool:
    group = group_of(subscription, groups)
    return group is not None and not group.watched


def _shape(subscription: Manifest) -> Iterator[LintFinding]:
    """One with no package is taken for a patch of a Subscription that the cluster has."""
    title, version = subscription.title, text_at(subscription.data, "apiVersion")
    if version != SUBSCRIPTION_API:
        message = f"{title} has apiVersion {version}, which no cluster serves; write {SUBSCRIPTION_API}"
        yield error("invalid-subscription", subscription.at(version), message, subscription)
    missing = [f"spec.{key}" for key in ("source", "sourceNamespace") if dig(subscription.data, "spec", key) is None]
    if missing and dig(subscription.data, "spec", "name"):
        message = f"{title} has no {' and no '.join(missing)}, so the API server refuses it; name its CatalogSource"
        yield error("invalid-subscription", subscription.place, message, subscription)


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
