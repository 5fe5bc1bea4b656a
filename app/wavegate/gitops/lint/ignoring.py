"""The annotation that sets an object's findings aside, for a stated reason."""

from collections.abc import Collection, Iterator

from wavegate.core.results import Level
from wavegate.core.text import suggestion
from wavegate.gitops.lint.findings import LintFinding, error
from wavegate.gitops.model.manifests import Manifest, dig
from wavegate.gitops.model.marks import IGNORE, ignored_on


def applied(finding: LintFinding) -> LintFinding:
    for each in finding.about:
        if reason := ignored_on(each).get(finding.name):
            return finding._replace(level=Level.PASS, ignored_because=reason)
    return finding


def check(manifests: list[Manifest], known: Collection[str]) -> Iterator[LintFinding]:
    for each in manifests:
        if (text := dig(each.data, "metadata", "annotations", IGNORE)) is None:
            continue
        for name, reason in (ignored_on(each) or {"": ""}).items():
            start = f"{each.title} ignores {name!r}"
            if name not in known:
                message = f"{start}, which is not a finding{suggestion(name, known)}; write NAME: REASON"
                yield error("bad-ignore", each.at(text), message, each)
            elif not reason:
                yield error("bad-ignore", each.at(text), f"{start} with no reason; write {name}: REASON", each)
