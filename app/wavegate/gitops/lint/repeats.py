"""Says each finding once, and gathers those that differ only in their object."""

import re
from collections.abc import Iterable

from wavegate.core.results import Level, Result
from wavegate.gitops.lint.findings import Finding

_FEWEST_GROUPED = 3
_TITLE = re.compile(r"\b(Job|Subscription|OperatorGroup|ServiceAccount|Role|RoleBinding) [^\s,;:]+")


def once(findings: Iterable[Finding]) -> list[Finding]:
    """A base's mistake is the same in each of its overlays. Keep the one that is surest of it."""
    kept: dict[object, Finding] = {}
    for each in findings:
        key = each.identity
        if key not in kept or _weakness(each) < _weakness(kept[key]):
            kept[key] = each
    return list(kept.values())


def _weakness(finding: Finding) -> tuple[bool, bool]:
    return bool(finding.ignored_because), bool(finding.doubt)


def grouped(findings: list[Finding]) -> list[Result]:
    groups: dict[object, list[Finding]] = {}
    for each in findings:
        shape = each if each.level is Level.PASS else _TITLE.sub(r"\1", each.message + each.doubt)
        groups.setdefault((each.name, each.level, shape), []).append(each)
    results = []
    for first, *rest in groups.values():
        if 1 + len(rest) < _FEWEST_GROUPED:
            results += [each.result for each in (first, *rest)]
        else:
            places = ", ".join(dict.fromkeys(str(each.place) for each in rest))
            where = "in other overlays" if places == str(first.place) else f"at {places}"
            results.append(first.result._replace(message=f"{first.result.message} ({len(rest)} more {where})"))
    return results
