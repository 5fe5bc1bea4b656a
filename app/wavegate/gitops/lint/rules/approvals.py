"""Rules on which hook approves which Subscription, and when."""

from collections.abc import Iterator
from itertools import permutations

from wavegate.core.text import listing, suggestion
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.lint.rules.other_approvers import is_loose, is_loose_beside_wavegate
from wavegate.gitops.model.hooks import ApprovalTarget, HookJob, Root, hooks_for, is_obscured
from wavegate.gitops.model.manifests import Manifest, dig, is_manual, mapping_at, pin_of
from wavegate.gitops.model.ordering import HELM_HOOK, HOOK, WAVE, Moment, moment_of
from wavegate.rules import approval_mode
from wavegate.rules.severities import Rule, Severity, for_plans

ONE_HOOK = "use one hook for the namespace (wavegate render), or a namespace for each operator"

_USUALLY_REFUSED = {rule for rule, severity in for_plans().items() if severity is Severity.REFUSE}


def check(root: Root) -> Iterator[LintFinding]:
    by_namespace: dict[str, list[HookJob]] = {}
    for hook in root.hooks:
        for namespace in {target.namespace for target in hook.intent.targets}:
            by_namespace.setdefault(namespace, []).append(hook)
        for target in hook.intent.targets:
            yield from _target(hook, target, root)
    for subscription in root.subscriptions:
        yield from _approvers(subscription, root)
    for namespace, together in by_namespace.items():
        yield from _crowd(namespace, [each for each in together if each.moment])


def _target(hook: HookJob, target: ApprovalTarget, root: Root) -> Iterator[LintFinding]:
    subscriptions = root.subscriptions
    covered = target.chosen_from(subscriptions)
    if target.name and not covered:
        is_elsewhere = any((each, target.name) in root.operated_elsewhere for each in (target.namespace, ""))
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
        level = (
            warning
            if is_elsewhere or (root.operated_elsewhere and not target.namespace and not subscriptions)
            else error
        )
        yield level("unknown-subscription", hook.place_of(target.name), message, hook.job)
    # With no Subscription at all, this is a base that waits for an overlay.
    elif subscriptions and not covered and not hook.script:
        message = f"{hook.job.title} finds no pinned Manual Subscription in its namespace; pin one, or move the Job"
        yield error("unknown-subscription", hook.job.place, message, hook.job)
    pins = [pin_of(each) for each in covered]
    for each in covered if hook.script else ():
        copies = hook.expects(each)
        if copies and is_manual(each) and pin_of(each) not in copies:
            message = f"{hook.job.title} names {copies[-1]}, but {each.title} pins {pin_of(each)}; make them equal"
            yield error("expect-mismatch", hook.place_of(copies[-1]), message, hook.job, each)
    for expected in target.expected if covered else ():
        if automatic := [each for each in covered if target.name and not is_manual(each)]:
            yield from _expecting_automatic(hook, expected, automatic[0])
        elif expected not in pins:
            has = listing(
                f"{each.title} pins {pin_of(each) or 'nothing'} at {each.at(pin_of(each))}" for each in covered
            )
            message = f"{hook.job.title} expects {expected}, but {has}; make them equal, or expect nothing"
            yield error("expect-mismatch", hook.place_of(expected), message, hook.job, *covered)


def _expecting_automatic(hook: HookJob, expected: str, subscription: Manifest) -> Iterator[LintFinding]:
    spec = mapping_at(subscription.data, "spec")
    # A misspelt Manual has a finding of its own.
    if approval_mode.misspelling(spec):
        return
    mode = spec.get(approval_mode.KEY)
    fix = "expect nothing" if mode else approval_mode.FIX
    message = (
        f"{hook.job.title} expects {expected}, but {subscription.title} is not Manual and so has no pin, "
        f"which the hook refuses in every sync; {fix}"
    )
    yield error("expect-mismatch", subscription.at(mode), message, hook.job, subscription)


def _approvers(subscription: Manifest, root: Root) -> Iterator[LintFinding]:
    if (due := moment_of(subscription)) is None:
        return
    covering = [
        (hook, moment, any(each.name and each.covers(subscription) for each in hook.intent.targets))
        for hook in hooks_for(subscription, root.hooks)
        if (moment := hook.moment)
    ]
    # Such a hook has its own finding, and may well be this Subscription's.
    obscure = is_obscured(subscription, root.hooks)
    if is_manual(subscription) and not covering and not obscure:
        yield from _unattended(subscription, root)
    served = obscure or any(moment == due for _, moment, _ in covering)
    for hook, moment, by_name in covering:
        if (moment < due and (by_name or not served)) or (moment > due and is_manual(subscription) and not served):
            yield _deadlock(hook.job, moment, subscription, due)


def _unattended(subscription: Manifest, root: Root) -> Iterator[LintFinding]:
    """Judge a Manual Subscription that no hook covers, by what else may approve in its namespace."""
    # What a Job approves in a namespace that it names is known, and this is not among it.
    others = [each for each in root.approvers if each.reaches(subscription.namespace) and (each.roams or not each.job)]
    if any(each.is_certain and not each.job and subscription.namespace in each.namespaces for each in others):
        return
    if elsewhere := root.approved_elsewhere.get(subscription.title):
        others.append(elsewhere)
    place = subscription.at(dig(subscription.data, "spec", "installPlanApproval"))
    fix = "run wavegate hook, or add the output of wavegate render"
    if others:
        message = (
            f"whether anything approves {subscription.title} is unknown: {others[0].title} at {others[0].place} "
            f"{others[0].evidence}; if it does not, {fix}"
        )
        yield warning("no-approver", place, message, subscription, others[0].manifest)
    else:
        message = f"{subscription.title} is Manual and no hook approves it, so it never installs; {fix}"
        yield error("no-approver", place, message, subscription)


def _deadlock(job: Manifest, moment: Moment, subscription: Manifest, due: Moment) -> LintFinding:
    cause = "a first install waits for an approval that never starts" if moment > due else "it never sees a new one"
    wave = job.annotation(WAVE) or job.name
    place = job.at(wave if moment.phase == due.phase else job.annotation(HOOK) or job.annotation(HELM_HOOK))
    fix = f"make it a {due.phase.name} hook in wave {due.wave}"
    if job.is_from_kustomization:
        fix += ", or write the wave in the Subscription's own file, as the component copies it before any patch"
    message = (
        f"{job.title} runs in {moment}, {'after' if moment > due else 'before'} {subscription.title} in {due}, "
        f"so {cause}; {fix}"
    )
    if moment > due and job.annotation(HELM_HOOK) and not job.annotation(HOOK):
        return warning("wave-deadlock", place, f"right for Helm, but under Argo CD {message}", job, subscription)
    return error("wave-deadlock", place, message, job, subscription)


def bypassed(strict: HookJob, lax: HookJob) -> list[str]:
    """List what one hook demands before an approval, and the other does not."""
    shared = {each.identity for each in lax.intent.guards}
    lost = {each.name for each in strict.intent.guards if each.identity not in shared}
    lost |= _stricter_flags(strict) - _stricter_flags(lax)
    dropped = _laxer_flags(lax) - _laxer_flags(strict)
    return sorted(lost) + sorted(f"the check that {each} drops" for each in dropped)


def _stricter_flags(hook: HookJob) -> set[str]:
    """Spell the settings that demand more than the defaults."""
    found = set()
    for each in hook.intent.strictness:
        is_set = {
            "--major=refuse": each.refuses_major,
            "--automatic-neighbours=refuse": each.refuses_automatic_neighbours,
            "--fail-on-warn": each.fails_on_warn,
        }
        found |= {flag for flag in is_set if is_set[flag]}
        found |= {f"--rules {rule}=refuse" for rule in Rule if each.refuses(rule) and rule not in _USUALLY_REFUSED}
    return found


def _laxer_flags(hook: HookJob) -> set[str]:
    """Spell the settings that give up a default."""
    found = set()
    for each in hook.intent.strictness:
        if each.allows_unpinned:
            found.add("--allow-unpinned")
        for rule, severity in each.rules:
            if rule in _USUALLY_REFUSED and severity is not Severity.REFUSE:
                found.add(f"--rules {rule}={severity}")
    return found


def get_along(first: HookJob, second: HookJob) -> bool:
    """Each of wavegate's hooks checks a whole plan against every pin, so two may share one if they demand the same."""
    if first.script or second.script or bypassed(first, second) or bypassed(second, first):
        return False
    names = [{each.name for each in hook.intent.targets} for hook in (first, second)]
    return all("" not in each for each in names) and names[0].isdisjoint(names[1])


def _crowd(namespace: str, hooks: list[HookJob]) -> Iterator[LintFinding]:
    """Compare each hook with the first of each sort before it. To name every pair would say no more."""
    firsts: dict[object, HookJob] = {}
    for hook in hooks:
        for first in firsts.values():
            if not (get_along(first, hook) or is_loose_beside_wavegate(first, hook)):
                yield from _sharing_a_namespace(first, hook, namespace)
        sort = (hook.intent.guards, hook.intent.strictness, hook.moment, hook.script and is_loose(hook.script))
        firsts.setdefault(sort, hook)


def _sharing_a_namespace(first: HookJob, second: HookJob, namespace: str) -> Iterator[LintFinding]:
    where = f"namespace {namespace}" if namespace else "one namespace"
    for strict, lax in permutations((first, second)):
        lost = bypassed(strict, lax)
        # A refusal ends the sync, so a hook in a later wave bypasses nothing.
        if lost and lax.moment and strict.moment and lax.moment <= strict.moment:
            message = (
                f"{lax.job.title} shares {where}, and so InstallPlans, with {strict.job.title} at {strict.job.place}, "
                f"and could approve a plan without {listing(lost)}; {ONE_HOOK}"
            )
            yield error("two-hooks", lax.job.place, message, lax.job, strict.job)
            return
    message = f"{second.job.title} and {first.job.title} both approve in {where}, where plans are shared; {ONE_HOOK}"
    yield warning("two-hooks", second.job.place, message, second.job, first.job)
