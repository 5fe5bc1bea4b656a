"""Takes back the certainty of a finding that something unevaluated could reach."""

from wavegate.core.results import Level
from wavegate.gitops.lint.findings import Finding
from wavegate.gitops.model import jobs
from wavegate.gitops.model.kustomize import Unevaluated
from wavegate.gitops.model.manifests import Manifest, find, may_share_namespace, of_kind

_MISSED_KINDS = {
    "no-approver": "Job",
    "hooked-annotation": "Job",
    "unknown-subscription": "Subscription",
    "expect-mismatch": "Subscription",
    "no-operator-group": "OperatorGroup",
    "blocked-egress": "NetworkPolicy",
}
"""A change to any object of this kind could make it the one that the finding misses."""


def qualified(finding: Finding, about: list[Manifest], manifests: list[Manifest], gaps: list[Unevaluated]) -> Finding:
    """`about` are the finding's own objects, and `manifests` all those of the build."""
    if not gaps or finding.name == "not-evaluated":
        return finding
    read = [find(manifests, one.kind, one.name, each.namespace) for each in about for one in jobs.sources_of(each)]
    involved = [*about, *filter(None, read)]
    if finding.is_about_missing_object and finding.name in _MISSED_KINDS:
        involved += of_kind(manifests, _MISSED_KINDS[finding.name], "")
    doubts = {place for each in involved for place in each.doubts}
    namespaces = [each.namespace for each in about] or [""]
    # Any object could be the one in a later wave, whatever its kind and namespace.
    if finding.is_about_missing_object and finding.name == "silent-hook":
        doubts, namespaces = {each.place for each in gaps if each.may_change_objects}, [""]
    for gap in gaps:
        adds_there = gap.may_add_objects and any(may_share_namespace(gap.namespace, each) for each in namespaces)
        if gap.place in doubts or (finding.is_about_missing_object and adds_there):
            return unsure(finding, gap)
    return finding


def unsure(finding: Finding, gap: Unevaluated) -> Finding:
    if finding.ignored_because:
        return finding
    return finding._replace(level=Level.WARN, doubt=f" (unsure: {gap.what} at {gap.place} was not evaluated)")
