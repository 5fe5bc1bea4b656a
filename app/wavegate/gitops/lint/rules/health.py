"""The rule that the health check for Argo CD is told which Subscriptions have a hook, and is told the truth."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import Finding, warning
from wavegate.gitops.model.hooks import hooks_for, is_obscured
from wavegate.gitops.model.manifests import HOOKED, UNMARKED, is_manual, is_marked_hooked
from wavegate.gitops.model.ordering import HOOK
from wavegate.gitops.model.roots import Root


def check(root: Root) -> Iterator[Finding]:
    for subscription in root.subscriptions:
        hooks = [each for each in hooks_for(subscription, root.hooks) if each.moment]
        if is_marked_hooked(subscription):
            # A Manual one has a graver finding.
            if not (hooks or is_manual(subscription) or is_obscured(subscription, root.hooks)):
                message = (
                    f"{subscription.title} has the annotation {HOOKED}, but no hook waits for it, so Argo CD shows it "
                    "as Healthy before it is installed; remove the annotation, or add a hook"
                )
                place = subscription.at(subscription.annotation(HOOKED))
                yield warning("hooked-annotation", place, message, is_about_missing_object=True)
        elif is_manual(subscription) and any(not each.script and each.job.annotation(HOOK) for each in hooks):
            yield warning("hooked-annotation", subscription.place, f"give {subscription.title} {UNMARKED}")
