"""Rules on what the health check for Argo CD needs: to know which Subscriptions have a hook, and to hear from it."""

from collections.abc import Iterator

from wavegate.gitops import shipped
from wavegate.gitops.lint.findings import LintFinding, error
from wavegate.gitops.model import jobs
from wavegate.gitops.model.hooks import HookJob, Root, hooks_for, is_obscured
from wavegate.gitops.model.manifests import Manifest, is_manual, is_marked_hooked, marks_for
from wavegate.gitops.model.ordering import HOOK, moment_of
from wavegate.rules import marks


def check_marks(root: Root) -> Iterator[LintFinding]:
    for subscription in root.subscriptions:
        hooks = _our_hooks(subscription, root)
        if is_marked_hooked(subscription):
            if not hooks and _is_surely_unhooked(subscription, root):
                message = (
                    f"{subscription.title} has the annotation {marks.HOOKED}, but no wavegate hook waits for it, so "
                    "Argo CD shows it as Degraded for want of a verdict; remove the annotation, or add a hook"
                )
                place = subscription.at(subscription.annotation(marks.HOOKED))
                yield error("hooked-annotation", place, message, subscription)
        elif is_manual(subscription) and (jobs_under_argo := [each.job for each in hooks if each.job.annotation(HOOK)]):
            message = (
                f"{subscription.title} is not marked as hooked, so Argo CD never hears its hook's verdict; "
                f"give it the annotations {marks_for(jobs.image_of(jobs_under_argo[0]))}"
            )
            yield error("hooked-annotation", subscription.place, message, subscription)


def check_hooks(root: Root) -> Iterator[LintFinding]:
    # Argo CD moves a Namespace ahead of whatever is in it.
    moments = (moment_of(each) for each in root.manifests if each.kind != "Namespace")
    last = max(filter(None, moments), default=None)
    for subscription in filter(is_marked_hooked, root.subscriptions):
        hooks = [each for each in _our_hooks(subscription, root) if each.job.annotation(HOOK)]
        # One finding, as one step mends all that such a hook lacks.
        if outdated := [each.job for each in hooks if _is_outdated(each.job, root)]:
            yield from (_upgrade(each) for each in outdated)
            continue
        for hook in hooks:
            yield from _image(hook.job, subscription)
        if hooks and (due := moment_of(subscription)) and due == last:
            message = (
                f"nothing comes after {subscription.title} in {due}, so Argo CD reads its old health and fails the "
                f"sync that cures a refusal; put wavegate's ConfigMap, or an empty one, in {due.next_wave}"
            )
            yield error("silent-hook", subscription.place, message, subscription)


def _our_hooks(subscription: Manifest, root: Root) -> list[HookJob]:
    return [each for each in hooks_for(subscription, root.hooks) if each.moment and not each.script]


def _is_surely_unhooked(subscription: Manifest, root: Root) -> bool:
    if is_obscured(subscription, root.hooks) or subscription.title in root.approved_elsewhere:
        return False
    # A Manual one that nothing approves has a graver finding.
    return not is_manual(subscription) or any(each.reaches(subscription.namespace) for each in root.approvers)


def _is_outdated(job: Manifest, root: Root) -> bool:
    values, unknown = jobs.environment_of(job, jobs.wavegate_container(job), root.manifests)
    return job.has_our_labels and marks.IMAGE_VARIABLE not in (*values, *unknown)


def _upgrade(job: Manifest) -> LintFinding:
    if job.is_from_kustomization:
        step = "run `wavegate init` again"
    else:
        step = "run `wavegate render` again, or `wavegate init` for copied components, or update the chart"
    message = (
        f"{job.title} has no {marks.IMAGE_VARIABLE}, so it is from an earlier wavegate's manifests and cannot tell "
        f"Argo CD its verdict; {step}"
    )
    return error("silent-hook", job.place, message, job)


def _image(job: Manifest, subscription: Manifest) -> Iterator[LintFinding]:
    image, named = jobs.image_of(job), subscription.annotation(marks.IMAGE)
    if named == image:
        return
    cause = f"names the image {named}, not that of" if named else "does not name the image of"
    fix = f'annotate it {marks.IMAGE}: "{image}"'
    if jobs.is_placeholder(named):
        fix += f", or, so that `images:` changes it, {shipped.FOLLOW_IMAGES}"
    message = f"{subscription.title} {cause} {job.title}, so a commit that corrects the image starts no sync; {fix}"
    yield error("silent-hook", subscription.at(named), message, subscription, job)
