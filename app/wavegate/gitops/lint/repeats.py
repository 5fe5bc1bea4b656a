"""Says each finding once, and gathers those that differ only in their objects."""

from collections import Counter
from collections.abc import Iterable

from wavegate.core.results import Level, Result
from wavegate.core.text import listing
from wavegate.gitops.lint.findings import LintFinding
from wavegate.gitops.model.builds import Build
from wavegate.gitops.model.files import KUSTOMIZATIONS

_FEWEST_GROUPED = 3


def once(findings: Iterable[LintFinding], builds: list[Build]) -> list[LintFinding]:
    """A base's mistake is the same in each of its overlays. Name those that have it, unless all do."""
    same: dict[object, list[LintFinding]] = {}
    for each in findings:
        same.setdefault((each.name, each.place, each.message, each.level), []).append(each)
    users = Counter(file for build in builds for file in build.files)
    found = []
    for together in same.values():
        roots = tuple(dict.fromkeys(root for each in together for root in each.roots))
        is_partial = 0 < len(roots) < users[together[0].place.file]
        names = listing((each.replace(f"/{KUSTOMIZATIONS[0]}", "") for each in roots), limit=3)
        found.append(together[0]._replace(roots=roots, overlays=f" (in {names})" if is_partial else ""))
    return sorted(found, key=lambda each: (each.place, each.name))


def grouped(findings: list[LintFinding]) -> list[Result]:
    groups: dict[object, list[LintFinding]] = {}
    for index, each in enumerate(findings):
        shape = each.message
        for one in each.about:
            shape = shape.replace(one.title, one.kind)
        groups.setdefault(index if each.level is Level.PASS else (each.name, each.level, shape), []).append(each)
    results = []
    for first, *rest in groups.values():
        if 1 + len(rest) < _FEWEST_GROUPED:
            results += [each.result for each in (first, *rest)]
        else:
            places = ", ".join(dict.fromkeys(str(each.place) for each in rest))
            where = "in other overlays" if places == str(first.place) else f"at {places}"
            results.append(first.result._replace(message=f"{first.result.message} ({len(rest)} more {where})"))
    return results
