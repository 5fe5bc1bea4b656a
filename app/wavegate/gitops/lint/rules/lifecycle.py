"""Rules on a hook's Job: whether it can start, whether it ends in time, and what is left of it."""

from collections.abc import Iterator

from wavegate.core.scalars import format_duration
from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model import jobs
from wavegate.gitops.model.hooks import HookJob, Root
from wavegate.gitops.model.manifests import Manifest, dig, list_at, text_at, texts_at
from wavegate.gitops.model.ordering import (
    DELETE_POLICY,
    HELM_DELETE_POLICY,
    HELM_HOOK,
    HELM_TIMEOUT,
    HOOK,
    SYNC_OPTIONS,
    delete_policies,
    is_hook,
)

_SUFFIX_BESIDE_PHASE = len("1a2b3c4--1700000000")
_SHORTEST_TTL = 3600
_DEFAULT_BACKOFF_LIMIT = 6


def check_settings(root: Root) -> Iterator[LintFinding]:
    for hook in root.hooks:
        job = hook.job
        if hook.fault:
            yield error("bad-settings", job.place, f"{job.title} would exit 2: {hook.fault}", job)
        if hook.unknown:
            yield warning(
                "not-evaluated", job.place, f"what {job.title} approves was not checked, as {hook.unknown}", job
            )
        # With these, Argo CD makes a plain Job anew in each sync.
        is_remade = all(each in job.annotation(SYNC_OPTIONS) for each in ("Force=true", "Replace=true"))
        if hook.intent.targets and not ((is_hook(job) or is_remade) and hook.moment):
            fate = "runs once, and not for the next pin" if hook.moment else "does not run in a sync"
            yield warning(
                "not-a-hook", job.at(job.annotation(HOOK)), f"{job.title} {fate}; annotate it {HOOK}: Sync", job
            )


def check_jobs(root: Root) -> Iterator[LintFinding]:
    for hook in root.hooks:
        yield from _name(hook)
        yield from _deletion(hook.job)
        yield from _restarts(hook.job)
        yield from _deadlines(hook)


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 19 else None


def _name(hook: HookJob) -> Iterator[LintFinding]:
    job = hook.job
    name = job.name or text_at(job.data, "metadata", "generateName")
    suffix = 0 if job.name or not hook.moment else _SUFFIX_BESIDE_PHASE + len(hook.moment.phase.name)
    if (length := len(name) + suffix) > jobs.LONGEST_JOB_NAME:
        message = (
            f"{job.title} has a name of {length} characters{' with the suffix that Argo CD adds' if suffix else ''}, "
            f"and the API server allows {jobs.LONGEST_JOB_NAME}; shorten it"
        )
        yield error("job-name-too-long", job.at(name), message, job)


def _deletion(job: Manifest) -> Iterator[LintFinding]:
    if not is_hook(job):
        return
    policies = delete_policies(job)
    place = job.at(job.annotation(DELETE_POLICY) or job.annotation(HELM_DELETE_POLICY))
    ttl = _number(ttl_text := text_at(job.data, "spec", "ttlSecondsAfterFinished"))
    fix = "use BeforeHookCreation alone, with no TTL"
    if job.name and not policies & {"BeforeHookCreation", "HookFailed"}:
        message = f"{job.title} stays after a failure, and blocks the next sync"
        if ttl is None:
            yield error("delete-policy", place, f"{message}; {fix}", job)
        else:
            yield warning("delete-policy", place, f"{message} for {format_duration(ttl)}; {fix}", job)
    elif "HookFailed" in policies:
        yield warning("delete-policy", place, f"{job.title} is deleted with its log when a sync fails; {fix}", job)
    elif job.name and "BeforeHookCreation" in policies and ttl is not None and ttl < _SHORTEST_TTL:
        message = f"{job.title} is deleted with its log {format_duration(ttl)} after it ends; {fix}"
        yield warning("delete-policy", job.at(ttl_text), message, job)


def _restarts(job: Manifest) -> Iterator[LintFinding]:
    policy = text_at(jobs.pod_of(job), "restartPolicy")
    start = f"{job.title} has restartPolicy {policy or 'Always'}"
    if policy == "OnFailure" and not dig(job.data, "spec", "podFailurePolicy"):
        yield warning(
            "restart-policy", job.at(policy), f"{start}, so a failed pod is deleted with its log; use Never", job
        )
    elif policy != "Never":
        yield error("restart-policy", job.at(policy), f"{start}, which the API server refuses here; use Never", job)


def _deadlines(hook: HookJob) -> Iterator[LintFinding]:
    job, timeout, settle = hook.job, hook.intent.timeout, hook.intent.settle
    texts = {
        "Job": text_at(job.data, "spec", "activeDeadlineSeconds"),
        "pod": text_at(jobs.pod_of(job), "activeDeadlineSeconds"),
    }
    limits = {owner: seconds for owner, text in texts.items() if (seconds := _number(text)) is not None}
    need, what = (settle, "sleep") if timeout is None else (timeout, "timeout")
    for owner, limit in limits.items():
        start = (
            f"{job.title} has a {what} of {format_duration(need)} and a {owner} deadline of {format_duration(limit)}"
        )
        if need >= limit:
            message = (
                f"{start}, so it is killed before it can say why; raise activeDeadlineSeconds, or lower the {what}"
            )
            yield error("deadline-order", job.at(texts[owner]), message, job)
        elif owner == "Job" and timeout and (attempts := _attempts(job)) * timeout >= limit:
            message = f"{start}, too short for {attempts} attempts; raise activeDeadlineSeconds, or lower backoffLimit"
            yield warning("deadline-order", job.at(texts[owner]), message, job)
    if timeout and settle >= timeout:
        message = (
            f"{job.title} settles for {format_duration(settle)}, which uses up its timeout; lower --settle or SLEEP"
        )
        yield error("deadline-order", job.place, message, job)
    if timeout and timeout >= HELM_TIMEOUT and job.annotation(HELM_HOOK):
        message = f"{job.title} may take {format_duration(timeout)}, and Helm gives up after 5m; lower WAVEGATE_TIMEOUT"
        yield warning("deadline-order", job.at(job.annotation(HELM_HOOK)), message, job)
    if list(limits) == ["pod"]:
        message = (
            f"{job.title} has a deadline only on its pod, so a pod that never starts hangs the sync; put it on the Job"
        )
        yield warning("deadline-order", job.at(texts["pod"]), message, job)


def _attempts(job: Manifest) -> int:
    """Count the attempts that may each use up the whole timeout."""
    for rule in list_at(job.data, "spec", "podFailurePolicy", "rules"):
        operator, codes = text_at(rule, "onExitCodes", "operator"), texts_at(rule, "onExitCodes", "values")
        if text_at(rule, "action") == "FailJob" and operator == ("In" if "5" in codes else "NotIn"):
            return 1
    limit = _number(text_at(job.data, "spec", "backoffLimit"))
    return 1 + (_DEFAULT_BACKOFF_LIMIT if limit is None else limit)
