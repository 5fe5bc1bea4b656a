"""Rules on which hook approves which Subscription, and when."""

from collections.abc import Iterator
from itertools import combinations

from wavegate.core.text import listing, suggestion
from wavegate.gitops.lint.findings import Finding, Root, error, warning
from wavegate.gitops.model.hooks import Hook
from wavegate.gitops.model.intent import Target
from wavegate.gitops.model.manifests import Manifest, dig, is_manual, may_share_namespace, pin_of
from wavegate.gitops.model.ordering import HELM_HOOK, HOOK, WAVE, Moment, moment_of

ONE_HOOK = "use one hook for the namespace (wavegate render), or a namespace for each operator"


def check(root: Root) -> Iterator[Finding]:
    hooks, subscriptions = root.hooks, root.subscriptions
    for hook in hooks:
        for target in hook.intent.targets:
            yield from _target(hook, target, subscriptions)
    for subscription in subscriptions:
        yield from _approvers(subscription, hooks)
    for first, second in combinations([each for each in hooks if each.moment], 2):
        yield from _sharing_a_namespace(first, second)


def _target(hook: Hook, target: Target, subscriptions: list[Manifest]) -> Iterator[Finding]:
    covered = [each for each in subscriptions if target.covers(each)]
    if target.name and not covered:
        elsewhere = [each.namespace for each in subscriptions if each.name == target.name]
        hint = (
            f" (there is one in {elsewhere[0]})"
            if elsewhere
            else suggestion(target.name, [each.name for each in subscriptions])
        )
        message = (
            f"{hook.job.title} names Subscription {target.name}, which is not deployed with it in "
            f"{target.namespace or 'its namespace'}{hint}; correct the name, or remove the Job"
        )
        yield error("unknown-subscription", hook.place_of(target.name), message, is_about_missing_object=True)
    # With no Subscription at all, this is a base that waits for an overlay.
    elif subscriptions and not covered:
        message = f"{hook.job.title} finds no pinned Manual Subscription in its namespace; pin one, or move the Job"
        yield error("unknown-subscription", hook.job.place, message, is_about_missing_object=True)
    pins = [pin_of(each) for each in covered]
    for expected in target.expected if covered else ():
        if expected not in pins:
            has = listing(
                f"{each.title} pins {pin_of(each) or 'nothing'} at {each.at(pin_of(each))}" for each in covered
            )
            message = (
                f"{hook.job.title} expects {expected}, but {has}; make them equal, "
                "and where the expectation is copied from the pin, edit the pin itself and do not patch it"
            )
            yield error("expect-mismatch", hook.place_of(expected), message, is_about_missing_object=not target.name)


def _approvers(subscription: Manifest, hooks: list[Hook]) -> Iterator[Finding]:
    if (due := moment_of(subscription)) is None:
        return
    covering = [
        (hook, moment, any(each.name for each in targets))
        for hook in hooks
        if (moment := hook.moment) and (targets := [each for each in hook.intent.targets if each.covers(subscription)])
    ]
    # Such a hook has its own finding, and may well be this Subscription's.
    obscure = any(
        (hook.unknown or hook.fault) and may_share_namespace(hook.job.namespace, subscription.namespace)
        for hook in hooks
    )
    if is_manual(subscription) and not covering and not obscure:
        message = (
            f"{subscription.title} is Manual and no hook approves it, so it never installs; "
            "add wavegate's approve component, or the output of wavegate render"
        )
        place = subscription.at(dig(subscription.data, "spec", "installPlanApproval"))
        yield error("no-approver", place, message, is_about_missing_object=True)
    served = obscure or any(moment == due for _, moment, _ in covering)
    for hook, moment, by_name in covering:
        if (moment < due and (by_name or not served)) or (moment > due and is_manual(subscription) and not served):
            yield _deadlock(hook.job, moment, subscription, due)


def _deadlock(job: Manifest, moment: Moment, subscription: Manifest, due: Moment) -> Finding:
    cause = "a first install waits for an approval that never starts" if moment > due else "it never sees a new one"
    wave = job.annotation(WAVE) or job.name
    place = job.at(wave if moment.phase == due.phase else job.annotation(HOOK) or job.annotation(HELM_HOOK))
    message = (
        f"{job.title} runs in {moment}, {'after' if moment > due else 'before'} {subscription.title} in {due}, "
        f"so {cause}; make it a {due.phase.name} hook in wave {due.wave}"
    )
    if moment > due and job.annotation(HELM_HOOK) and not job.annotation(HOOK):
        return warning("wave-deadlock", place, f"right for Helm, but under Argo CD {message}")
    return error("wave-deadlock", place, message)


def bypassed(strict: Hook, lax: Hook) -> list[str]:
    """List what one hook demands before an approval, and the other does not."""
    shared = {each.identity for each in lax.intent.guards}
    lost = sorted({each.name for each in strict.intent.guards if each.identity not in shared})
    return lost + sorted(f"the check that {each} drops" for each in lax.intent.waivers - strict.intent.waivers)


def _sharing_a_namespace(first: Hook, second: Hook) -> Iterator[Finding]:
    left, right = ({target.namespace for target in each.intent.targets} for each in (first, second))
    if not (shared := sorted(left & right)):
        return
    where = f"namespace {shared[0]}" if shared[0] else "one namespace"
    for strict, lax in ((first, second), (second, first)):
        lost = bypassed(strict, lax)
        # A refusal ends the sync, so a hook in a later wave bypasses nothing.
        if lost and lax.moment and strict.moment and lax.moment <= strict.moment:
            message = (
                f"{lax.job.title} shares {where}, and so InstallPlans, with {strict.job.title} at {strict.job.place}, "
                f"and could approve a plan without {listing(lost)}; {ONE_HOOK}"
            )
            yield error("two-hooks", lax.job.place, message)
            return
    message = f"{second.job.title} and {first.job.title} both approve in {where}, where plans are shared; {ONE_HOOK}"
    yield warning("two-hooks", second.job.place, message)
