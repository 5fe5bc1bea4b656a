"""The annotation that sets an object's findings aside, for a stated reason."""

from collections.abc import Collection, Iterator

from wavegate.core.results import Level
from wavegate.core.text import suggestion
from wavegate.gitops.lint.findings import Finding, error
from wavegate.gitops.model.manifests import Manifest, dig

ANNOTATION = "wavegate/ignore"


def reasons(manifest: Manifest) -> dict[str, str]:
    lines = (each.partition(":") for each in manifest.annotation(ANNOTATION).splitlines() if each.strip())
    return {name.strip(): reason.strip() for names, _, reason in lines for name in names.split(",")}


def applied(finding: Finding) -> Finding:
    for each in finding.about:
        if reason := reasons(each).get(finding.name):
            return finding._replace(level=Level.PASS, ignored_because=reason)
    return finding


def check(manifests: list[Manifest], known: Collection[str]) -> Iterator[Finding]:
    for each in manifests:
        if (text := dig(each.data, "metadata", "annotations", ANNOTATION)) is None:
            continue
        for name, reason in (reasons(each) or {"": ""}).items():
            start = f"{each.title} ignores {name!r}"
            if name not in known:
                message = f"{start}, which is not a finding{suggestion(name, known)}; write NAME: REASON"
                yield error("bad-ignore", each.at(text), message, each)
            elif not reason:
                yield error("bad-ignore", each.at(text), f"{start} with no reason; write {name}: REASON", each)
