"""Rules on sync waves: each is a whole number, and what a Subscription needs comes no later than it does."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import LintFinding, error, warning
from wavegate.gitops.model.hooks import Root
from wavegate.gitops.model.manifests import Manifest, find, of_kind, text_at
from wavegate.gitops.model.ordering import WAVE, is_wave, moment_of


def check(root: Root) -> Iterator[LintFinding]:
    for each in (*root.subscriptions, *(hook.job for hook in root.hooks)):
        if (wave := each.annotation(WAVE)) and not is_wave(wave):
            message = f"{each.title} has wave {wave!r}, which Argo CD ignores; write a whole number"
            yield warning("malformed-wave", each.at(wave), message, each)
    for subscription in root.subscriptions:
        for group in of_kind(root.manifests, "OperatorGroup", subscription.namespace):
            if group.is_olm("OperatorGroup") and group.namespace == subscription.namespace:
                yield from _late(group, subscription)
        source, namespace = (text_at(subscription.data, "spec", key) for key in ("source", "sourceNamespace"))
        if catalog := find(root.manifests, "CatalogSource", source, namespace):
            yield from _late(catalog, subscription)


def _late(needed: Manifest, subscription: Manifest) -> Iterator[LintFinding]:
    """Judge the wave of something without which OLM does not install the Subscription."""
    due, moment = moment_of(subscription), moment_of(needed)
    if due and moment and moment > due:
        message = (
            f"{needed.title} comes in {moment}, but {subscription.title} cannot finish {due} without it; "
            f"move it to {due} or earlier"
        )
        yield error("wave-deadlock", needed.at(needed.annotation(WAVE)), message, needed, subscription)
