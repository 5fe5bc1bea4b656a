"""The rule that the wave of a Subscription or a hook is a whole number."""

from collections.abc import Iterator

from wavegate.gitops.lint.findings import LintFinding, warning
from wavegate.gitops.model.ordering import WAVE, is_wave
from wavegate.gitops.model.roots import Root


def check(root: Root) -> Iterator[LintFinding]:
    for each in (*root.subscriptions, *(hook.job for hook in root.hooks)):
        if (wave := each.annotation(WAVE)) and not is_wave(wave):
            message = f"{each.title} has wave {wave!r}, which Argo CD ignores; write a whole number"
            yield warning("malformed-wave", each.at(wave), message, each)
